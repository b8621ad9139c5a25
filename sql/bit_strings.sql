-- Casts between sets and bit strings.
\pset format unaligned
\pset tuples_only on

-- The leftmost bit is id 0, and zeros at the right end are not kept.
SELECT B'1'::bitmap, B'01100000100'::bitmap, B'000'::bitmap, B''::bitmap, X'8001'::varbit::bitmap;
SELECT b::varbit, length(b::varbit) FROM unnest('{"{}","{0}","{7}","{8}","{1,2,9}"}'::bitmap[]) AS b;

-- A stated length works as on any bit string: it cuts, and bit(n) also pads.
SELECT b::varbit(4), b::varbit(20), b::varbit::bit(12), b::varbit::bit(12)::bitmap
FROM (VALUES ('{1,2,9}'::bitmap)) AS t (b);

-- Every kind of container and lengths around a chunk's, against get_bit().
SELECT bool_and(bits::bitmap = expected), bool_and(expected::varbit::text = rtrim(bits::text, '0'))
FROM unnest(ARRAY[65535, 65536, 65537, 140001]) AS length,
     unnest(ARRAY[1, 3, 50, 30000]) AS step,
     LATERAL (SELECT substr(repeat(rpad('1', step, '0'), length / step + 1), 1, length)::varbit
              OFFSET 0) AS s (bits),
     LATERAL (SELECT bitmap_agg(i) FROM generate_series(0, length - 1) AS i
              WHERE get_bit(bits, i) = 1) AS e (expected);

-- The limits.
SELECT length('{2147483639}'::bitmap::varbit);
SELECT '{2147483640}'::bitmap::varbit;
SELECT '{-1,5}'::bitmap::varbit;

-- The casts are explicit.
SELECT castsource::regtype, casttarget::regtype, castcontext FROM pg_cast
WHERE castfunc::regproc::text LIKE 'bitmap%varbit' ORDER BY castsource::regtype::text COLLATE "C";
