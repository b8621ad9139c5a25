-- A user's aggregate gives its own result, however much of a built-in one it borrows.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

CREATE TABLE t AS
SELECT n % 2 AS g, nullif(n % 10, 0) AS x, n % 10 > 0 AS flag, n % 10 / 4.0::float8 AS f FROM generate_series(1, 1000) AS n;
CREATE INDEX ON t USING bitmap (g, x, flag, f);
VACUUM ANALYZE t;

CREATE AGGREGATE m(integer) (SFUNC = int4larger, STYPE = integer, FINALFUNC = "numeric", SORTOP = >);
CREATE AGGREGATE max_negated(integer) (SFUNC = int4larger, STYPE = integer, FINALFUNC = int4um, SORTOP = >);
CREATE AGGREGATE max_from_50(integer) (SFUNC = int4larger, STYPE = integer, INITCOND = 50, SORTOP = >);
CREATE AGGREGATE min_as_max(integer) (SFUNC = int4smaller, STYPE = integer, SORTOP = >);
CREATE AGGREGATE sum_as_max(integer) (SFUNC = int4pl, STYPE = integer, SORTOP = >);
CREATE AGGREGATE sum_from_7(integer) (SFUNC = int4_sum, STYPE = bigint, INITCOND = 7, COMBINEFUNC = int8pl);
CREATE AGGREGATE sum_as_text(integer) (SFUNC = int4_sum, STYPE = bigint, FINALFUNC = pg_size_pretty);
CREATE AGGREGATE count_from_7(*) (SFUNC = int8inc, STYPE = bigint, INITCOND = 7);
CREATE AGGREGATE count_negated("any") (SFUNC = int8inc_any, STYPE = bigint, INITCOND = 0, FINALFUNC = int8um);
CREATE AGGREGATE avg_state(integer) (SFUNC = int4_avg_accum, STYPE = bigint[], INITCOND = '{0,0}');
CREATE AGGREGATE avg_with_prior(integer) (SFUNC = int4_avg_accum, STYPE = bigint[], INITCOND = '{100,0}', FINALFUNC = int8_avg);
CREATE AGGREGATE float_from_7(float8) (SFUNC = float8pl, STYPE = float8, INITCOND = 7);
CREATE AGGREGATE all_as_integer(boolean) (SFUNC = booland_statefunc, STYPE = boolean, FINALFUNC = int4, SORTOP = <);

-- These borrow only a name.
CREATE AGGREGATE plan_test.sum(integer) (SFUNC = int4smaller, STYPE = integer);
CREATE AGGREGATE plan_test.count(*) (SFUNC = int8dec, STYPE = bigint, INITCOND = 0);
CREATE AGGREGATE plan_test.bitmap_agg(integer) (SFUNC = int4larger, STYPE = integer);

SELECT call, checked(format('SELECT g, %s FROM t GROUP BY 1', call)),
       fault(format('SELECT %s, max(x), count(*) FROM t WHERE g = 1', call)),
       fault(format('SELECT %s FILTER (WHERE x > 99) FROM t', call))
FROM unnest(ARRAY[
    'm(x)', 'm(DISTINCT x)', 'max_negated(x)', 'max_from_50(x)', 'min_as_max(x)', 'sum_as_max(x)', 'sum_from_7(x)',
    'sum_as_text(x)', 'count_from_7(*)', 'count_negated(x)', 'count_negated(DISTINCT x)', 'avg_state(x)',
    'avg_with_prior(x)', 'float_from_7(f)', 'all_as_integer(flag)', 'plan_test.sum(x)', 'plan_test.count(*)',
    'plan_test.bitmap_agg(x)']) AS call;

DROP SCHEMA plan_test CASCADE;
