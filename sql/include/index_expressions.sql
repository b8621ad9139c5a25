-- The families "expressions" and "rows": arithmetic on several columns, buckets of time, and every kind of
-- aggregate. Only RISKY can fail: other products are of small factors, and other divisions are guarded.

CALL rules('plus', '+', '-');
CALL rules('factor', 'small', 'small', 'qty', 'qty', 'grade', '(id % 50)', 'flag::integer', 'length(brand)');
CALL rules('int', '#factor', '#factor', '(#factor * #factor)', '(#int #plus #factor)', '(#int #plus 7)', '(- #int)',
           '(small * small)', '(small #plus 3::smallint)', '(#int / 3)', '(#int % -4)', 'abs(#int)', '(#factor & #factor)',
           '(#int / nullif(#factor, 0))', 'CASE WHEN small <> 0 THEN #int / small END', 'coalesce(#int, #factor, 0)',
           'CASE small WHEN 0 THEN #factor WHEN 1 THEN NULL ELSE qty % small END', 'least(#int, #factor)',
           'greatest(#int, #factor, 2)', 'CASE WHEN #comparison THEN #int ELSE #factor END', '(day - wall::date)',
           '(#factor + OUTER)');
CALL rules('bigint', 'big', '(#int::bigint * #int)', '(big / 2 #plus #int)', '(big % 1000 * #factor)',
           '(big / nullif(grade, 0))', 'CASE WHEN big BETWEEN -1e12 AND 1e12 THEN big * #factor END',
           'coalesce(big, #int)', '(id * 4000000000 #plus #int)');
CALL rules('decimal', 'price', 'amount', '(price * #int)', '(amount * #factor)', '(price * amount)',
           '(#decimal #plus price)', '(#decimal #plus amount)', '(price * (1 - small / 10.0))', '(#decimal * 0.125)',
           '(#decimal / nullif(#factor, 0))', 'CASE WHEN price <> 0 THEN amount / price END', 'round(#decimal, small)',
           'trunc(#decimal, 1)', 'floor(#decimal)', 'abs(#decimal)', '(- #decimal)', '(#decimal % 7)',
           'coalesce(amount, price)', 'CASE WHEN #comparison THEN #decimal ELSE 0 END', '(price * #bigint)',
           '(big::numeric * big)', '(price * #factor)::numeric(12, 1)');

-- These are multiples of a small power of two, so that their sums are the same in any order.
CALL rules('float', 'ratio', 'weight::float8', '(ratio * weight)', '(weight * #factor)', '(#float #plus ratio)',
           '(#float #plus #factor)', '(ratio / 4)', '(- #float)', 'abs(#float)', 'floor(#float)', 'round(#float)',
           'coalesce(ratio, weight)', 'CASE WHEN #comparison THEN #float END');
CALL rules('inexact', '(#float / 3)', '(weight * 0.1::real)', '(weight / nullif(ratio, 0))', '(price * ratio)',
           'sqrt(abs(#float))', '(big + weight)', 'price::real');

CALL rules('date', '(day #plus #factor)', 'at::date', 'least(day, wall::date)', '(#time)::date');
CALL rules('time', 'at', '(at #plus span)', $$(at #plus #factor * interval '17 minutes')$$, 'wall::timestamptz',
           '(wall AT TIME ZONE #zone)', 'coalesce(at, wall)', '(wall + span)', '(day + wall::time)',
           'greatest(at, day)', '(at AT TIME ZONE #zone)');
CALL rules('interval', 'span', 'span', '(span * small)', '(wall - logged)', '(- span)', '(wall - day)',
           'CASE WHEN isfinite(at) THEN at - wall END', $$(span #plus qty * interval '1 hour')$$, '(span / 7)');
CALL rules('string', $$(brand || code)$$, $$concat(small, ':', padded)$$, 'coalesce(nullif(code, $x$$x$), brand)',
           'left(brand, small)', $$(token || repeat('long', 30) || id % 300)$$, 'amount::text', 'upper(nick)');

CALL rules('clock', 'at', 'at', 'wall', 'logged', 'wall::timestamptz', '(at AT TIME ZONE #zone)',
           '(wall AT TIME ZONE #zone)', $$(at + interval '1 day')$$, $$(wall - interval '1 month')$$, 'day::timestamptz');
CALL rules('seconds', '60', '900', '3600', '86400');
CALL rules('bucket', 'date_trunc(#unit, #clock)', '#clock::date', 'date_trunc(#unit, #clock)::date',
           'floor(extract(epoch FROM #clock) / #seconds1) * #seconds1',
           'to_timestamp(floor(extract(epoch FROM #clock) / #seconds1) * #seconds1)',
           $$floor(date_part('epoch', #clock) / #seconds)$$, 'extract(epoch FROM wall)::bigint / #seconds',
           'ceil(extract(epoch FROM #clock) / -#seconds)', 'round(extract(epoch FROM #clock) / #seconds)',
           $$date_trunc('week', #clock + interval '1 day') - interval '1 day'$$,
           $$date_bin('25 minutes', #clock, '2001-01-01')$$, 'date_trunc(#unit, #clock) AT TIME ZONE #zone',
           $$to_char(#clock, 'YYYY-MM-DD')$$, $$to_char(#clock, 'YYYY-MM-DD HH24')$$, $$to_char(#clock, 'HH12 TZ')$$,
           $$to_char(date_trunc(#unit, #clock), 'Mon DD, HH24:MI')$$, $$to_char(#clock, 'IYYY-IW')$$,
           'extract(year FROM #clock)', 'extract(day FROM #clock)', 'extract(hour FROM #clock)');

CALL rules('comparison', '#factor #compares #factor', '#int #compares #factor', 'price #compares #int',
           '#decimal #compares 50', 'ratio #compares small', 'flag');
CALL rules('formula', '#comparison', '#comparison', '#int #compares #int', '#bigint #compares #int',
           '#decimal #compares #decimal', '#float #compares #decimal', '#inexact #compares weight', '#int #is NULL',
           '#time #compares #time', '#date #compares #day', '#time #compares #instant', '#interval #compares #span',
           '#int BETWEEN small AND qty', '#int IN (1, 2, small, grade)', '#int IS DISTINCT FROM #factor',
           '(small, qty) #compares (#small, #qty)', '(brand, id) > (#brand, 100)', '(small, qty) #is NULL',
           '(small, grade) IN ((1, 5), (0, 10), (2, NULL))', '#string #compares brand', 'qty = ANY (sizes)',
           '(small <> 0 AND qty / small > 3)', '(grade = 0 OR price / grade > 1)', 'NOT (#formula)',
           '(#formula OR #condition)', '(#formula AND #search)');
CALL rules('sieve', '', '', 'WHERE #formula', 'WHERE #formula', 'WHERE #search AND #formula', 'WHERE #formula AND #formula',
           '#where');
CALL rules('risky_sieve', '#sieve', '#sieve', '#sieve', '#sieve', '#sieve', '#risky_where', 'WHERE #formula OR RISKY > 3');

-- Equal values of an exact key are identical. Those of a loose key are not, and go through spelled().
CALL rules('exact', '#int', '#int', '#bigint', '#bucket', '#bucket', '#bucket', '#date', '#string', '(#formula)', 'small',
           'brand', 'mood', 'RISKY');
CALL rules('loose', '#decimal', '#decimal', '#float', '#inexact', '#interval', 'nick', 'amount', 'ratio', 'span');
CALL rules('many', 'id', 'token', 'big', 'at', 'price', 'id * 4000000000 + qty', 'id / 2', '#string');

-- The spread of floats depends on the order of the rows, in its last digits.
CREATE FUNCTION roughly(float8) RETURNS real LANGUAGE sql RETURN $1 + 1.1;

CALL rules('summable', '#int', '#int', '#bigint', '#decimal', '#decimal', '#interval', 'RISKY', 'RISKY', 'RISKY');
CALL rules('spread', 'stddev', 'stddev_pop', 'stddev_samp', 'variance', 'var_pop', 'var_samp');
CALL rules('fraction', '0', '0.5', '0.5', '0.95', '1', 'NULL::float8');
CALL rules('way', '', '', ' DESC');
CALL rules('only', '', '', '', ' FILTER (WHERE #formula)', ' FILTER (WHERE #condition)');
CALL rules('measure', 'count(*)#only', 'count(#summable)#only', '#total(#summable)#only', '#total(#summable)#only',
           '#total(#summable)#only', '#total(#summable)', 'spelled(#total(#float)#only)', '#extreme(#int)#only',
           '#extreme(#bigint)', '#extreme(#time)#only', '#extreme(#date)', '#extreme(#string)', '#extreme(RISKY)#only',
           'spelled(#extreme(#loose)#only)', 'bool_and(#formula)#only', 'bool_or(#formula)', '#spread(#int)#only',
           '#spread(#bigint)', '#spread(#decimal)#only', 'roughly(#spread(#float)#only)',
           'percentile_cont(#fraction) WITHIN GROUP (order by #int#way)#only',
           'spelled(percentile_cont(#fraction) WITHIN GROUP (order by #float#way))',
           'percentile_cont(ARRAY[0.9, NULL, 0.1]) WITHIN GROUP (order by price)#only',
           'percentile_cont(#fraction) WITHIN GROUP (order by wall - logged)',
           'percentile_disc(#fraction) WITHIN GROUP (order by #exact#way)#only',
           'percentile_disc(ARRAY[0.25, 0.75]) WITHIN GROUP (order by #ordered)',
           'spelled(percentile_disc(#fraction) WITHIN GROUP (order by #loose#way))',
           'mode() WITHIN GROUP (order by #exact#way)#only', 'spelled(mode() WITHIN GROUP (order by #loose))',
           'count(DISTINCT #exact)#only', 'count(DISTINCT #loose)#only', 'count(DISTINCT #many)',
           'count(DISTINCT (#exact, #loose))#only', 'count(DISTINCT (small, flag))', '#total(DISTINCT #int)#only',
           '#total(DISTINCT price)', 'spelled(sum(DISTINCT #decimal)#only)', '#spread(DISTINCT #int)',
           '#extreme(DISTINCT #bigint)', 'bitmap_agg(DISTINCT #int)#only');

-- What PostgreSQL's own Agg computes
CREATE AGGREGATE product_of_signs(integer) (SFUNC = int4mul, STYPE = integer);
CALL rules('other_measure', 'bit_or(#int)#only', 'bit_xor(#bigint)', 'array_agg(#exact order by id)#only',
           'array_agg(DISTINCT #int)', $$string_agg(#string, ',' order by id DESC)$$, $$string_agg(DISTINCT code, '')$$,
           'jsonb_object_agg(id, amount)#only', 'regr_count(#int, #float)', 'roughly(covar_pop(qty, weight))',
           'rank(5) WITHIN GROUP (order by #int)', 'product_of_signs(sign(small)::integer)#only',
           'range_agg(int4range(qty, qty + grade))', 'array_agg(amount order by id)', 'max(sizes)');
CALL rules('measures', '#measure', '#measure', '#measure, #measure', '#measure, #measure, #aggregate');

CALL rules('top', 'LIMIT 1', 'LIMIT 10', 'LIMIT 10 OFFSET 5', 'LIMIT 300');
CALL rules('score', 'count(*)', 'count(*)', 'sum(#int)', 'sum(price)', 'avg(qty)', 'max(at)', 'count(DISTINCT small)');
CALL rules('expressions',
    'SELECT #measures FROM SOURCE #risky_sieve',
    'SELECT #measures, #measure FROM SOURCE #risky_sieve',
    'SELECT #exact, #measures FROM SOURCE #risky_sieve GROUP BY 1',
    'SELECT #exact, #measures FROM SOURCE #risky_sieve GROUP BY 1 #having',
    'SELECT #bucket, #measures FROM SOURCE #risky_sieve GROUP BY 1',
    'SELECT #exact, #exact, #measures FROM SOURCE #risky_sieve GROUP BY 1, 2',
    'SELECT spelled(k), m FROM (SELECT #loose, #measure FROM SOURCE #risky_sieve GROUP BY 1) AS g (k, m)',
    'SELECT e, spelled(k), m FROM (SELECT #exact, #loose, #measure FROM SOURCE #sieve GROUP BY 1, 2) AS g (e, k, m)',
    'SELECT #bucket, small, #measures FROM SOURCE #sieve GROUP BY ROLLUP (1, 2)',
    'SELECT DISTINCT #exact, #exact FROM SOURCE #risky_sieve',
    'SELECT #many, #measure FROM SOURCE #sieve GROUP BY 1',
    'SELECT #many, #score, #measure FROM SOURCE #sieve GROUP BY 1 ORDER BY 2#way, 1 #top',
    'SELECT #many, #many, #score FROM SOURCE #sieve GROUP BY 1, 2 HAVING count(*) < 3 ORDER BY 3 DESC, 1#way, 2 #top',
    'SELECT #many, #score FROM SOURCE #sieve GROUP BY 1 ORDER BY 1#way #top',
    'SELECT #many, count(*) FROM SOURCE #sieve GROUP BY 1 order by 2 DESC FETCH FIRST 3 ROWS WITH TIES',
    'SELECT #measures FROM (SELECT * FROM SOURCE #sieve OFFSET 0) AS wrapped',
    'SELECT k, sum(v) FROM (SELECT #exact, #summable FROM SOURCE #sieve OFFSET 0) AS wrapped (k, v) GROUP BY 1',
    'SELECT tag, count(*), sum(v) FROM (SELECT unnest(tags), #int FROM SOURCE #sieve) AS wrapped (tag, v) GROUP BY 1',
    'SELECT count(*) FROM (SELECT 1 FROM SOURCE #sieve #top) AS capped',
    'SELECT count(*) FROM (SELECT DISTINCT #many FROM SOURCE #sieve) AS wrapped');

CALL rules('outputs', '#scalar', '#scalar, #scalar, #scalar', 'id, #exact, #loose', '#list, #scalar', 'RISKY, #scalar', 'id, RISKY',
           'amount, ratio, nick, span, padded', '#summable, #time', '#scalar, note');
CALL rules('rows',
    'SELECT #outputs FROM SOURCE #risky_sieve',
    'SELECT #outputs FROM SOURCE WHERE #search AND #formula',
    'SELECT #other_measure FROM SOURCE #risky_sieve',
    'SELECT #exact, #other_measure, #measure FROM SOURCE #risky_sieve GROUP BY 1',
    'SELECT id, sum(#int) OVER (PARTITION BY #scalar order by id) FROM SOURCE #sieve',
    'SELECT DISTINCT ON (small) small, id, #scalar FROM SOURCE #sieve ORDER BY small, id#way',
    'SELECT * FROM (SELECT #int FROM SOURCE #sieve EXCEPT ALL SELECT #int FROM SOURCE #sieve) AS remaining',
    'SELECT n, EXISTS (SELECT FROM SOURCE WHERE qty = n AND #formula) FROM generate_series(0, 300, 60) AS n',
    'SELECT n, ARRAY(SELECT id FROM SOURCE WHERE small = n AND #formula order by 1) FROM generate_series(-1, 2) AS n');

INSERT INTO family (name, may_fail, least_used, least_aggregated)
VALUES ('expressions', true, 0.8, 0.6), ('rows', true, 0.7, 0);
