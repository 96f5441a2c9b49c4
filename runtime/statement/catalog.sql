-- $1 is a JSON array of assumptions. To spell out a view or a function's body takes a lock on
-- each of its tables, so those have no digest unless $2 is true.
WITH class_member AS MATERIALIZED ( -- the functions of operator classes, unless they are compiled
    SELECT member.* FROM (
        SELECT oid, xmin, amproc::oid, amproclefttype FROM pg_amproc WHERE oid >= 16384
        UNION ALL
        SELECT oid, xmin, (SELECT oprcode::oid FROM pg_operator WHERE oid = amopopr), amoplefttype FROM pg_amop WHERE oid >= 16384
    ) AS member (oid, version, function, type)
    WHERE (SELECT lanname FROM pg_proc AS p JOIN pg_language AS l ON l.oid = prolang WHERE p.oid = member.function) NOT IN ('c', 'internal')
)
SELECT coalesce(jsonb_agg(jsonb_build_object(
    'Stamp', coalesce(found.stamp, ''),
    'Digest', CASE WHEN $2::boolean OR found.locks IS NOT TRUE THEN left(encode(sha256(convert_to(coalesce(found.definition::text, ''), 'UTF8')), 'hex'), 16) END
) ORDER BY place), '[]')::text
FROM ROWS FROM (jsonb_to_recordset($1::text::jsonb) AS ("Kind" text, "Schema" name, "Name" text, "Only" text[], "Calls" name[]))
    WITH ORDINALITY AS assumed (kind, space, name, parts, calls, place)
LEFT JOIN LATERAL (
    SELECT oid, relkind, relpersistence, relrowsecurity FROM pg_class
    WHERE kind NOT IN ('function', 'overloads of', 'checks of') AND relname = assumed.name::name
        AND CASE space WHEN '' THEN pg_table_is_visible(oid) ELSE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = space) END
) AS c ON true
CROSS JOIN LATERAL ( -- the types by which the query could meet code that it does not name
    SELECT CASE kind
        WHEN 'checks of' THEN ARRAY(SELECT oid FROM pg_type WHERE typname = assumed.name::name
            AND CASE space WHEN '' THEN pg_type_is_visible(oid) ELSE typnamespace = (SELECT oid FROM pg_namespace WHERE nspname = space) END)
        WHEN 'overloads of' THEN ARRAY(SELECT oid FROM pg_type WHERE typname = ANY (parts::name[]))
        WHEN 'column types of' THEN ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
            AND EXISTS (SELECT FROM unnest(parts) AS part WHERE part = '*' OR starts_with(part, attname || ' '))
            AND attname || ' ' || format_type(atttypid, -1) <> ALL (parts))
        ELSE '{}' END AS types
    OFFSET 0
) AS outermost
CROSS JOIN LATERAL (
    SELECT coalesce(calls, string_to_array(CASE kind WHEN 'overloads of' THEN assumed.name END, ' ')::name[]) AS names,
        kind = 'column types of' AND outermost.types <> '{}' AS retyped,
        CASE outermost.types WHEN '{}' THEN '{}' ELSE ARRAY(
            WITH RECURSIVE inside (type) AS (
                SELECT unnest(outermost.types)
                UNION
                SELECT unnest(ARRAY[typelem, typarray, typbasetype] || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)
                    || ARRAY(SELECT rngsubtype FROM pg_range WHERE whole.oid IN (rngtypid, rngmultitypid)))
                FROM inside JOIN pg_type AS whole ON whole.oid = type)
            SELECT type FROM inside) END AS types
    OFFSET 0
) AS met
LEFT JOIN LATERAL (
    SELECT false AS locks,
        concat_ws(' ', c.oid, attributes.stamp, ARRAY(SELECT xmin::text FROM pg_inherits WHERE inhparent = c.oid ORDER BY inhrelid)) AS stamp,
        jsonb_build_array(translate(c.relkind::text, 'p', 'r'), c.relpersistence, attributes.definition,
            kind = 'relation' AND c.relrowsecurity, -- the checkup follows that of the schema's tables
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
                FROM inside ORDER BY 1) END), ' ' ORDER BY attnum) AS stamp
        FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = atttypid LEFT JOIN pg_collation AS k ON k.oid = attcollation
        WHERE attrelid = c.oid AND attnum > 0 AND parts && ARRAY[attname::text, '*']
    ) AS attributes
    WHERE kind IN ('table', 'relation')
    UNION ALL
    SELECT true, concat_ws(' ', c.oid, r.xmin), jsonb_build_array(c.relkind, CASE WHEN $2 THEN pg_get_viewdef(c.oid) END)
    FROM pg_rewrite AS r WHERE kind = 'view' AND ev_class = c.oid AND ev_type = '1'
    UNION ALL
    SELECT false, NULL, jsonb_agg(DISTINCT jsonb_build_array(confrelid::regclass::text,
        ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey) ORDER BY array_position(confkey, attnum))))
    FROM pg_constraint
    WHERE kind = 'foreign key of' AND conrelid = c.oid AND contype = 'f' AND convalidated -- one that is not enforced is not valid
        AND parts = ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (conkey) ORDER BY array_position(conkey, attnum))
        AND NOT EXISTS (SELECT FROM pg_class WHERE oid = confrelid AND relispartition AND conparentid <> 0)
    HAVING count(*) > 0
    UNION ALL
    -- Another function of the same name could take over a call, so all of them count.
    SELECT bool_or(prosqlbody IS NOT NULL), string_agg(concat_ws(' ', p.oid, p.xmin, operators.stamp, casts.stamp), ' ' ORDER BY p.oid),
        jsonb_object_agg(p.oid::regprocedure::text, jsonb_build_array(
            pg_get_function_arguments(p.oid), pg_get_function_result(p.oid), provolatile, proisstrict, prosecdef, proconfig, lanname,
            CASE WHEN prosqlbody IS NULL THEN prosrc WHEN $2 THEN pg_get_function_sqlbody(p.oid) END,
            (SELECT ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]::text[] || agginitval FROM pg_aggregate WHERE aggfnoid = p.oid),
            operators.definition, casts.definition))
    FROM pg_proc AS p JOIN pg_language AS l ON l.oid = prolang,
        LATERAL (SELECT string_agg(xmin::text, ' ' ORDER BY oid) AS stamp,
                jsonb_object_agg(oid::regoperator::text, ARRAY[oprnegate, oprcom]::regoperator[]::text) AS definition
            FROM pg_operator WHERE oid >= 16384 AND oprcode = p.oid) AS operators,
        LATERAL (SELECT string_agg(xmin::text, ' ' ORDER BY oid) AS stamp, jsonb_object_agg(concat_ws(' ', castsource::regtype, casttarget::regtype), castcontext) AS definition
            FROM pg_cast WHERE oid >= 16384 AND castfunc = p.oid) AS casts
    WHERE kind = 'function' AND proname = assumed.name::name AND p.oid >= 16384 AND (parts IS NULL OR oidvectortypes(proargtypes) = parts[1])
        AND CASE space WHEN '' THEN pg_function_is_visible(p.oid) ELSE pronamespace = (SELECT oid FROM pg_namespace WHERE nspname = space) END
    HAVING count(*) > 0
    UNION ALL
    SELECT false, NULL, jsonb_agg(attname ORDER BY attname) FROM pg_attribute
    WHERE kind = 'new columns of' AND attrelid = c.oid AND attname = ANY (parts)
    HAVING count(*) > 0
    UNION ALL
    -- Code that is plain reads no table. It changes the stamp alone, so results are dropped and
    -- then cached again, and two databases need not have the same extensions.
    SELECT false, string_agg(concat_ws(' ', code.oid, code.version), ' ' ORDER BY code.oid),
        jsonb_agg(code.signature ORDER BY code.signature COLLATE "C") FILTER (WHERE NOT code.plain)
    FROM (
        -- An overload is plain if it is immutable, and is compiled or an extension's.
        SELECT overload.oid, overload.version, overload.signature, provolatile = 'i' AND (lanname IN ('c', 'internal')
            OR EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'))
        FROM (
            SELECT oid, xmin, oid::regprocedure::text, oid, proargtypes::oid[], true FROM pg_proc AS f
            WHERE proname = ANY (met.names) AND oid >= 16384 AND pg_function_is_visible(oid)
                AND EXISTS (SELECT FROM pg_proc WHERE proname = f.proname AND oid <> f.oid)
            UNION ALL
            SELECT oid, xmin, oid::regoperator::text, oprcode::oid, array_remove(ARRAY[oprleft, oprright], 0), true FROM pg_operator
            WHERE oprname = ANY (met.names) AND oid >= 16384 AND pg_operator_is_visible(oid)
            UNION ALL
            SELECT oid, version, 'class of ' || function::regprocedure::text, function, ARRAY[type], false FROM class_member
            UNION ALL
            SELECT oid, xmin, concat_ws('::', castsource::regtype, casttarget::regtype), castfunc, ARRAY[castsource, casttarget], false
            FROM pg_cast WHERE oid >= 16384
        ) AS overload (oid, version, signature, function, arguments, named)
        JOIN pg_proc AS p ON p.oid = overload.function JOIN pg_language AS l ON l.oid = prolang,
        LATERAL (SELECT count(*) FROM unnest(arguments) AS type WHERE type >= 16384 AND type <> ALL (met.types)) AS unmet (count)
        WHERE (kind = 'overloads of' OR met.retyped) AND (unmet.count = 0
            OR named AND unmet.count < cardinality(arguments) -- a literal takes the type that the overload asks for
            OR met.retyped AND EXISTS (SELECT FROM unnest(arguments) AS type WHERE type >= 16384 AND type = ANY (met.types)))
        UNION ALL
        -- A check is plain if its tree has only the nodes listed here, calls only compiled, immutable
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
        WHERE (kind = 'checks of' OR met.retyped) AND contype = 'c' AND contypid >= 16384 AND contypid = ANY (met.types)
    ) AS code (oid, version, signature, plain)
    WHERE kind IN ('overloads of', 'checks of') OR met.retyped
    HAVING count(*) > 0
) AS found ON true
