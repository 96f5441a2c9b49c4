-- $1 is a JSON array of model.Assumption, and the result has a statement.Definition for each, in order.
-- Each branch of "found" serves the kinds that its heading names. OIDs from 16384 are not PostgreSQL's own.
-- To spell out a view or a function's body takes a lock on each of its tables, so those have no digest unless $2 is true.
WITH uncompiled AS MATERIALIZED ( -- the functions in SQL or the like
    SELECT oid FROM pg_proc WHERE oid >= 16384 AND prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
), unnamed (oid, version, role, function, arguments) AS MATERIALIZED ( -- those of them that PostgreSQL can call by itself
    SELECT oid, xmin, 'class of ', amproc::oid, ARRAY[amproclefttype] FROM pg_amproc WHERE oid >= 16384 AND amproc IN (TABLE uncompiled)
    UNION ALL
    SELECT m.oid, m.xmin, 'class of ', oprcode, ARRAY[amoplefttype] FROM pg_amop AS m JOIN pg_operator AS o ON o.oid = amopopr
    WHERE m.oid >= 16384 AND oprcode IN (TABLE uncompiled)
    UNION ALL
    -- The negators and commutators of a user's own operator belong to the assumption about its function.
    SELECT other.oid, own.xmin, 'substitute ', other.oprcode, array_remove(ARRAY[other.oprleft, other.oprright], 0)
    FROM (SELECT * FROM pg_operator WHERE oid >= 16384 AND oprcode IN (TABLE uncompiled) OFFSET 0) AS other -- filtered first, as the join is slow
    JOIN pg_operator AS own ON other.oid IN (own.oprnegate, own.oprcom)
    WHERE own.oprcode NOT IN (TABLE uncompiled)
        OR EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = own.oprcode AND deptype = 'e')
)
SELECT coalesce(jsonb_agg(jsonb_build_object(
    'Revision', coalesce(found.revision, ''),
    'Retyped', changed.retyped,
    'Digest', CASE WHEN $2::boolean OR found.locks IS NOT TRUE THEN left(encode(sha256(convert_to(coalesce(found.definition::text, ''), 'UTF8')), 'hex'), 16) END
) ORDER BY place), '[]')::text
FROM ROWS FROM (jsonb_to_recordset($1::text::jsonb)
        AS ("Kind" text, "Schema" name, "Name" text, "Only" text[], "Forms" text[], "Mentions" text[], "Calls" text[], "Types" name[], "Harmless" text[]))
    WITH ORDINALITY AS assumed (kind, space, name, only_these, forms, mentions, calls, other_types, harmless, place)
LEFT JOIN LATERAL (
    SELECT oid, reltype, relkind, relpersistence, relrowsecurity FROM pg_class
    WHERE kind NOT IN ('function', 'overloads of', 'checks of') AND relname = assumed.name::name
        AND CASE space WHEN '' THEN pg_table_is_visible(oid) ELSE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = space) END
) AS c ON true
CROSS JOIN LATERAL ( -- the types of the columns that are new or have a new type
    -- "altered" is false if columns have only been added, and the query has no name for them. If it builds whole rows, 'checks of' covers those.
    SELECT array_agg(atttypid) AS types, count(*) > 0 AS retyped,
        bool_or(mentions && ARRAY[attname::text, '*'] OR attname = ANY (calls) OR NOT array_remove(only_these, '*') <@ ARRAY(
            SELECT attname || ' ' || format_type(atttypid, -1) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)) IS TRUE AS altered
    FROM pg_attribute
    WHERE kind = 'columns of' AND attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        AND EXISTS (SELECT FROM unnest(only_these) AS listed WHERE listed = '*' OR starts_with(listed, attname || ' '))
        AND attname || ' ' || format_type(atttypid, -1) <> ALL (only_these)
) AS changed
-- OFFSET 0 has each of the next three worked out once, and not at each of its uses.
CROSS JOIN LATERAL ( -- the types that the assumption is about
    SELECT CASE kind
        WHEN 'checks of' THEN ARRAY(SELECT oid FROM pg_type WHERE typname = assumed.name::name
            AND CASE space WHEN '' THEN pg_type_is_visible(oid) ELSE typnamespace = (SELECT oid FROM pg_namespace WHERE nspname = space) END)
        WHEN 'overloads of' THEN ARRAY(SELECT oid FROM pg_type WHERE typname = ANY (only_these::name[]))
        ELSE coalesce(changed.types, '{}') END AS types
    OFFSET 0
) AS outermost
CROSS JOIN LATERAL ( -- what the query uses: the names that it calls, and those types with their arrays and the types within them
    SELECT coalesce(calls, string_to_array(CASE kind WHEN 'overloads of' THEN assumed.name END, ' ')) AS names,
        CASE outermost.types WHEN '{}' THEN '{}' ELSE ARRAY(
            WITH RECURSIVE inside (type) AS (
                SELECT unnest(outermost.types)
                UNION
                SELECT unnest(ARRAY[typelem, typarray, typbasetype] || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)
                    || ARRAY(SELECT rngsubtype FROM pg_range WHERE whole.oid IN (rngtypid, rngmultitypid)))
                FROM inside JOIN pg_type AS whole ON whole.oid = type)
            SELECT type FROM inside WHERE type <> 0) END AS types
    OFFSET 0
) AS used
CROSS JOIN LATERAL ( -- the user-defined types of which it may have values
    -- A column's new type can change that of any expression, so the query's other types count too.
    SELECT used.types || CASE WHEN changed.altered THEN ARRAY(
            SELECT unnest(ARRAY[oid, typarray]) FROM pg_type WHERE typname = ANY (other_types)) END AS types,
        -- An overload may also take these: domains and others to which PostgreSQL casts unasked, and what extensions' functions give.
        CASE WHEN changed.altered THEN ARRAY(
            SELECT unnest(ARRAY[oid, typarray]) FROM pg_type
            WHERE oid >= 16384 AND (typtype = 'd' OR typtype = 'b' AND typcategory <> 'A'
                OR oid IN (SELECT casttarget FROM pg_cast WHERE castcontext = 'i'))) END AS argument_types
    OFFSET 0
) AS possible
LEFT JOIN LATERAL (
    -- 'table' and 'relation'
    SELECT false AS locks,
        concat_ws(' ', c.oid, attributes.revision, ARRAY(SELECT xmin::text FROM pg_inherits WHERE inhparent = c.oid ORDER BY inhrelid)) AS revision,
        jsonb_build_array(translate(c.relkind::text, 'p', 'r'), c.relpersistence, attributes.definition,
            kind = 'relation' AND c.relrowsecurity, -- the check of the schema's tables covers theirs
            EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid),
            c.relkind <> 'p' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)) AS definition
    FROM (
        SELECT jsonb_object_agg(attname, jsonb_build_array(format_type(atttypid, NULL), k.collisdeterministic)) AS definition,
            -- To rename a label of an enum, or add a field to a composite, changes rows and writes none.
            string_agg(concat(a.xmin, CASE WHEN t.oid >= 16384 THEN ARRAY(
                WITH RECURSIVE inside (type) AS (
                    SELECT t.oid
                    UNION
                    SELECT unnest(ARRAY[typelem, typbasetype] || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0))
                    FROM inside JOIN pg_type AS whole ON whole.oid = type)
                SELECT unnest(ARRAY(SELECT xmin::text FROM pg_enum WHERE enumtypid = type)
                    || ARRAY(SELECT xmin::text FROM pg_attribute WHERE attrelid = (SELECT typrelid FROM pg_type WHERE oid = type) AND attnum > 0))
                FROM inside ORDER BY 1) END), ' ' ORDER BY attnum) AS revision
        FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = atttypid LEFT JOIN pg_collation AS k ON k.oid = attcollation
        WHERE attrelid = c.oid AND attnum > 0 AND only_these && ARRAY[attname::text, '*']
    ) AS attributes
    WHERE kind IN ('table', 'relation')
    UNION ALL
    -- 'view'
    SELECT true, concat_ws(' ', c.oid, r.xmin), jsonb_build_array(c.relkind, CASE WHEN $2 THEN pg_get_viewdef(c.oid) END)
    FROM pg_rewrite AS r WHERE kind = 'view' AND ev_class = c.oid AND ev_type = '1'
    UNION ALL
    -- 'foreign key of'
    SELECT false, NULL, jsonb_agg(DISTINCT jsonb_build_array(confrelid::regclass::text,
        ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey) ORDER BY array_position(confkey, attnum)),
        -- A join must match the rows that the key does, so it counts how the columns compare. Widening one leaves that alone.
        ARRAY(SELECT DISTINCT concat_ws(' ', attname, format_type(atttypid, NULL), k.collisdeterministic) COLLATE "C"
            FROM pg_attribute LEFT JOIN pg_collation AS k ON k.oid = attcollation
            WHERE (attrelid = conrelid AND attnum = ANY (conkey) OR attrelid = confrelid AND attnum = ANY (confkey))
                AND (NOT k.collisdeterministic OR atttypid <> ALL ('{int2,int4,int8,text,varchar}'::regtype[]::oid[]))
            ORDER BY 1)))
    FROM pg_constraint
    WHERE kind = 'foreign key of' AND conrelid = c.oid AND contype = 'f'
        AND (convalidated OR starts_with(conname, 'hotrepo_successor_')) -- see model.SuccessorPrefix; a key that is not enforced is not valid
        AND only_these = ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (conkey) ORDER BY array_position(conkey, attnum))
        AND NOT EXISTS (SELECT FROM pg_class WHERE oid = confrelid AND relispartition AND conparentid <> 0)
    HAVING count(*) > 0
    UNION ALL
    -- 'function'. Another of the same name could take over a call, so all of them count.
    SELECT bool_or(prosqlbody IS NOT NULL), string_agg(concat_ws(' ', p.oid, p.xmin, operators.revision, casts.revision), ' ' ORDER BY p.oid),
        jsonb_object_agg(p.oid::regprocedure::text, jsonb_build_array(
            pg_get_function_arguments(p.oid), pg_get_function_result(p.oid), provolatile, proisstrict, prosecdef, proconfig, lanname,
            CASE WHEN prosqlbody IS NULL THEN prosrc WHEN $2 THEN pg_get_function_sqlbody(p.oid) END,
            (SELECT ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]::text[] || agginitval FROM pg_aggregate WHERE aggfnoid = p.oid),
            operators.definition, casts.definition))
    FROM pg_proc AS p JOIN pg_language AS l ON l.oid = prolang,
        LATERAL (SELECT string_agg(xmin::text, ' ' ORDER BY oid) AS revision,
                jsonb_object_agg(oid::regoperator::text, ARRAY[oprnegate, oprcom]::regoperator[]::text) AS definition
            FROM pg_operator WHERE oid >= 16384 AND oprcode = p.oid) AS operators,
        LATERAL (SELECT string_agg(xmin::text, ' ' ORDER BY oid) AS revision, jsonb_object_agg(concat_ws(' ', castsource::regtype, casttarget::regtype), castcontext) AS definition
            FROM pg_cast WHERE oid >= 16384 AND castfunc = p.oid) AS casts
    WHERE kind = 'function' AND proname = assumed.name::name AND p.oid >= 16384 AND (only_these IS NULL OR oidvectortypes(proargtypes) = only_these[1])
        AND CASE space WHEN '' THEN pg_function_is_visible(p.oid) ELSE pronamespace = (SELECT oid FROM pg_namespace WHERE nspname = space) END
    HAVING count(*) > 0
    UNION ALL
    -- 'new columns of'
    SELECT false, NULL, jsonb_agg(attname ORDER BY attname) FROM pg_attribute
    WHERE kind = 'new columns of' AND attrelid = c.oid AND attname = ANY (only_these)
    HAVING count(*) > 0
    UNION ALL
    -- 'order of'
    SELECT false, NULL, to_jsonb((array_agg(attname ORDER BY attnum))[:coalesce(cardinality(only_these), count(*))]) FROM pg_attribute
    WHERE kind = 'order of' AND attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    HAVING count(*) > 0
    UNION ALL
    -- 'overloads of', 'checks of' and 'columns of'. A risk is something that the query could come to read or run
    -- without naming it. One that reads no table changes the revision and not the digest. So results are dropped,
    -- the query is not refused, and two databases need not have the same extensions.
    SELECT false, string_agg(concat_ws(' ', risk.oid, risk.version), ' ' ORDER BY risk.oid),
        jsonb_agg(risk.signature ORDER BY risk.signature COLLATE "C") FILTER (WHERE NOT risk.reads_no_table)
    FROM (
        -- A view may have taken a table's name. The name of a lost column may mean a function, or another table's column.
        SELECT c.oid, NULL::xid, 'not a table', false WHERE kind = 'columns of' AND c.relkind IN ('v', 'm')
        UNION ALL
        SELECT c.oid, NULL, 'lost ' || listed, false FROM unnest(only_these) AS listed
        WHERE kind = 'columns of' AND listed <> '*'
            AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND starts_with(listed, attname || ' '))
            AND ('*' <> ALL (only_these) -- a whole row may lose a column, unless the query mentions it, or t.name could then mean name(t)
                OR EXISTS (SELECT FROM unnest(mentions) AS mentioned WHERE mentioned = '*' OR starts_with(listed, mentioned || ' '))
                OR EXISTS (SELECT FROM pg_proc AS p JOIN pg_type AS t ON t.oid = proargtypes[0]
                    WHERE p.oid >= 16384 AND starts_with(listed, proname || ' ') AND (c.reltype IN (t.oid, typbasetype) OR typtype = 'p')))
        UNION ALL
        -- A type can be made again as another kind, or over another type, and keep its name.
        SELECT t.oid, NULL, made.form, false
        FROM pg_type AS t LEFT JOIN pg_range ON t.oid IN (rngtypid, rngmultitypid),
            concat_ws(' ', format_type(t.oid, -1) || ':', typtype, format_type(coalesce(rngsubtype, nullif(typbasetype, 0)), -1)) AS made (form)
        WHERE kind = 'overloads of' AND t.oid = ANY (outermost.types) AND made.form <> ALL (forms)
            AND EXISTS (SELECT FROM unnest(forms) AS listed WHERE starts_with(listed, format_type(t.oid, -1) || ': '))
        UNION ALL
        -- An overload reads no table if it is immutable, and is compiled or an extension's. Every aggregate claims the first two.
        SELECT overload.oid, overload.version, overload.signature,
            provolatile = 'i' AND (lanname IN ('c', 'internal') AND prokind <> 'a' OR in_extension)
        FROM (
            -- The last column has the deciding arguments. One match among those can make PostgreSQL choose
            -- the overload, since a literal or a parameter takes whatever type the others ask for.
            -- It prefers any kind of string for those, so each kind counts as text.
            SELECT oid, f.xmin, oid::regprocedure::text, oid, proargtypes::oid[],
                ARRAY(SELECT CASE typcategory WHEN 'S' THEN 'text'::regtype::oid ELSE oid END FROM pg_type WHERE oid = ANY (proargtypes))
            FROM unnest(used.names) AS called JOIN pg_proc AS f ON proname IN (called::name, split_part(called, '.', -1)::name)
            WHERE oid >= 16384
                AND (proname = called AND pg_function_is_visible(oid) OR called = (SELECT nspname FROM pg_namespace WHERE oid = pronamespace) || '.' || proname)
                -- No change of type can lead away from the only function of a name.
                AND (kind = 'overloads of' OR changed.altered AND EXISTS (
                    SELECT FROM pg_proc WHERE proname = f.proname AND oid <> f.oid AND (pronamespace = f.pronamespace OR pg_function_is_visible(oid))))
            UNION ALL
            -- Between text and a literal, PostgreSQL prefers its own operator.
            SELECT oid, xmin, oid::regoperator::text, oprcode::oid, operands, array_remove(operands, 'text'::regtype::oid)
            FROM pg_operator, array_remove(ARRAY[oprleft, oprright], 0) AS operands
            WHERE oprname = ANY (used.names::name[]) AND oid >= 16384 AND pg_operator_is_visible(oid)
            UNION ALL
            SELECT oid, version, role || function::regprocedure::text, function, arguments, '{}' FROM unnamed
            UNION ALL
            SELECT oid, xmin, concat_ws('::', castsource::regtype, casttarget::regtype), castfunc, ARRAY[castsource, casttarget], '{}'
            FROM pg_cast WHERE oid >= 16384
        ) AS overload (oid, version, signature, function, arguments, deciding)
        JOIN pg_proc AS p ON p.oid = overload.function JOIN pg_language AS l ON l.oid = prolang,
        LATERAL (SELECT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')) AS extension (in_extension),
        LATERAL ( -- whether the query has values for it; it may have those of any built-in type
            SELECT NOT EXISTS (SELECT FROM unnest(arguments) AS type WHERE type >= 16384 AND type <> ALL (possible.types))
                OR EXISTS (SELECT FROM unnest(deciding) AS type WHERE type < 16384 OR type = ANY (possible.types || possible.argument_types))) AS fit (callable)
        WHERE (kind = 'overloads of' OR changed.retyped) AND CASE
            WHEN kind = 'overloads of' THEN callable
            WHEN p.oid::regprocedure::text = ANY (harmless) THEN false
            -- It takes a user-defined type that is new to a column.
            WHEN EXISTS (SELECT FROM unnest(arguments) AS type WHERE type >= 16384 AND type = ANY (used.types)) THEN true
            -- It may have been there all along.
            ELSE callable AND NOT in_extension AND (changed.altered OR arguments && used.types)
            END
        UNION ALL
        -- A check reads no table if its tree has only the nodes listed here, calls only compiled, immutable
        -- functions, and makes no array, row, enum or range of the user's.
        SELECT oid, xmin, pg_get_expr(conbin, 0), NOT (
            EXISTS (
                SELECT FROM regexp_matches(conbin::text, '[{]([A-Z]+)', 'g') AS node
                WHERE regexp_replace(node[1], 'EXPR$', '') NOT IN ('COERCETODOMAINVALUE', 'CONST', 'RELABELTYPE', 'COERCEVIAIO', 'COLLATE',
                    'FUNC', 'OP', 'SCALARARRAYOP', 'DISTINCT', 'NULLIF', 'BOOL', 'NULLTEST', 'BOOLEANTEST', 'COALESCE',
                    'CASE', 'WHEN', 'CASEWHEN', 'CASETEST', 'ARRAY', 'ARRAYCOERCE'))
            OR EXISTS (
                SELECT FROM regexp_matches(conbin::text, 'resulttype ([0-9]+)', 'g') AS made
                JOIN pg_type AS t ON t.oid = made[1]::oid WHERE t.oid >= 16384 AND typcategory IN ('A', 'C', 'E', 'R'))
            OR EXISTS (
                SELECT FROM regexp_matches(conbin::text, 'funcid ([0-9]+)', 'g') AS called
                JOIN pg_proc AS p ON p.oid = called[1]::oid JOIN pg_language AS l ON l.oid = prolang
                WHERE NOT (provolatile = 'i' AND lanname IN ('c', 'internal'))))
        FROM pg_constraint
        -- After a change of type, PostgreSQL may have to cast to any of the query's domains, where it had such a value already.
        WHERE (kind = 'checks of' OR changed.altered) AND contype = 'c' AND contypid >= 16384 AND contypid = ANY (possible.types)
            AND format_type(contypid, -1) <> ALL (coalesce(harmless, '{}'))
    ) AS risk (oid, version, signature, reads_no_table)
    WHERE kind IN ('overloads of', 'checks of', 'columns of')
    HAVING count(*) > 0
) AS found ON true
