-- PostgreSQL's indexes: a B-tree on each key, the quantity and the discount.
CREATE INDEX ON lineorder (lo_custkey);
CREATE INDEX ON lineorder (lo_partkey);
CREATE INDEX ON lineorder (lo_suppkey);
CREATE INDEX ON lineorder (lo_orderdate);
CREATE INDEX ON lineorder (lo_quantity);
CREATE INDEX ON lineorder (lo_discount);
