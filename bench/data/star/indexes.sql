-- One index on the keys, the quantity, the discount and the three measures.
CREATE INDEX ON lineorder USING bitmap (lo_custkey, lo_partkey, lo_suppkey, lo_orderdate, lo_quantity, lo_discount,
  lo_extendedprice, lo_revenue, lo_supplycost);
VACUUM ANALYZE lineorder;
