-- Fills the schema "planted" with the functions, operators and casts that a script could call by
-- mistake. Each raises an error if it runs.
--
-- A call whose arguments have exactly the types of a function in pg_catalog or in the extension
-- cannot be diverted. Any other call has an argument that is cast implicitly, or that a polymorphic
-- parameter takes. So each real signature gets a namesake for every other list of types that it
-- accepts. In place of a polymorphic parameter stands the type "bait", to which every type has an
-- implicit cast: a call then either chooses the namesake or fails as ambiguous.
CREATE SCHEMA planted;
CREATE TYPE planted.bait AS ENUM ();
CREATE FUNCTION planted.trap(anyelement) RETURNS planted.bait LANGUAGE plpgsql
    AS $$ BEGIN RAISE 'trapped'; END $$;

-- The types that a namesake may have in place of a parameter's. "anyelement" stands for a type that
-- the script has yet to create.
CREATE FUNCTION stand_ins(parameter text) RETURNS SETOF oid LANGUAGE sql AS $$
    SELECT 'anyelement'::regtype::oid WHERE to_regtype(parameter) IS NULL
    UNION SELECT CASE WHEN typtype = 'p' THEN 'planted.bait'::regtype ELSE oid END
          FROM pg_type WHERE oid = to_regtype(parameter)
    UNION SELECT castsource FROM pg_cast WHERE casttarget = to_regtype(parameter) AND castcontext = 'i'
$$;

-- The table "signatures" has the real ones. Those whose name is in the script get their namesakes.
CREATE PROCEDURE plant(script text) LANGUAGE plpgsql AS $$
DECLARE
    body text := $body$ RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END' $body$;
    words text[] := ARRAY(SELECT DISTINCT (regexp_matches(lower(script), '\w+|[-+*/<>=~!@#%^&|?]+', 'g'))[1]);
    -- IN, BETWEEN, CASE, LIKE and SIMILAR TO call operators that they do not name.
    implied text[] := '{=,<>,<,<=,>,>=,~~,!~~,~~*,!~~*,~,!~}';
    source regtype;
    namesake record;
    types text[];
    function text;
BEGIN
    SET LOCAL check_function_bodies = off;
    FOR source IN
        SELECT oid FROM pg_type WHERE typtype IN ('b', 'r', 'm') AND typelem <> 'planted.bait'::regtype
        EXCEPT SELECT castsource FROM pg_cast WHERE casttarget = 'planted.bait'::regtype
    LOOP
        EXECUTE format('CREATE CAST (%s AS planted.bait) WITH FUNCTION planted.trap(anyelement) AS IMPLICIT',
                       source);
    END LOOP;

    FOR namesake IN
        WITH RECURSIVE variants (is_operator, name, remaining, chosen) AS (
            SELECT is_operator, name, parameters, '{}'::oid[] FROM signatures
            WHERE name = ANY (words || implied)
            UNION
            SELECT is_operator, name, remaining[2:], chosen || type
            FROM variants, stand_ins(remaining[1]) AS type WHERE remaining <> '{}')
        SELECT is_operator, name, chosen FROM variants WHERE remaining = '{}'
        EXCEPT SELECT is_operator, name, ARRAY(SELECT to_regtype(unnest(parameters))::oid) FROM signatures
        EXCEPT SELECT true, oprname::text COLLATE "default", array_remove(ARRAY[oprleft, oprright], 0) FROM pg_operator
        EXCEPT SELECT false, proname::text COLLATE "default", (proargtypes::oid[])[:] FROM pg_proc
    LOOP
        types := namesake.chosen::regtype[];
        function := CASE WHEN namesake.is_operator THEN 'trap ' || namesake.chosen::text ELSE namesake.name END;
        IF NOT namesake.is_operator OR to_regproc(format('planted.%I', function)) IS NULL THEN
            EXECUTE format('CREATE FUNCTION planted.%I(%s) %s', function, array_to_string(types, ', '), body);
        END IF;
        IF namesake.is_operator THEN
            EXECUTE format('CREATE OPERATOR planted.%s (%s RIGHTARG = %s, FUNCTION = planted.%I)', namesake.name,
                           'LEFTARG = ' || types[cardinality(types) - 1] || ',', types[cardinality(types)], function);
        END IF;
    END LOOP;
END
$$;
