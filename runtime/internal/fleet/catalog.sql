-- $1 is a JSON array of the tables, each with its name in the journal and its name in SQL.
WITH inequalities AS MATERIALIZED (
    SELECT string_agg(oid::text, '|') AS oids FROM pg_operator
    WHERE oprname IN ('<', '<=', '>', '>=') AND oprnamespace = 'pg_catalog'::regnamespace AND oprleft IN (20, 21, 23) AND oprright IN (20, 21, 23)
)
SELECT
    -- The oids tell a database that was restored from a dump from the original. The number
    -- is that of the protocol, so that builds which differ in it share no key.
    left(encode(sha256(convert_to(concat_ws(' ', 3, cache.identity, cache.tableoid::oid,
        (SELECT oid FROM pg_database WHERE datname = current_database())), 'UTF8')), 'hex'), 12),
    cache.identity::text,
    pg_is_in_recovery(),
    current_setting('client_encoding'),
    row_security_active('hotrepo_journal') OR row_security_active('hotrepo_roster'),
    (SELECT coalesce(jsonb_agg(jsonb_build_object(
            'Schema', CASE WHEN cardinality(name) = 1 THEN nullif(c.relnamespace, support.relnamespace)::regnamespace::text END,
            'Columns', columns.names,
            'Virtual', columns.virtual,
            'Guarded', columns.guarded,
            'RowSecurity', c.relrowsecurity,
            'Triggered', family.triggered,
            'Capture', family.capture,
            'Coverage', (SELECT split_part(prosrc, chr(10) || 'DECLARE', 1) FROM pg_proc WHERE oid = family.function),
            'Untruncatable', family.untruncatable,
            'Guard', family.guards,
            'Types', columns.types,
            'Signature', left(encode(sha256(convert_to(concat_ws(' ', c.relrowsecurity, family.signature, columns.signature), 'UTF8')), 'hex'), 12),
            'Plain', c.relkind = 'r' AND NOT (c.relhasrules OR c.relhassubclass OR c.relrowsecurity OR c.relispartition)
                AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND NOT starts_with(lower(tgname), 'hotrepo_'))
        ) ORDER BY n), '[]')::text
        FROM ROWS FROM (jsonb_to_recordset($1::text::jsonb) AS (relation text, sql text)) WITH ORDINALITY AS given (relation, sql, n)
        CROSS JOIN parse_ident(sql) AS name
        LEFT JOIN LATERAL (
            SELECT oid, relnamespace, relkind, relrowsecurity, relhasrules, relhassubclass, relispartition FROM pg_class
            WHERE relname = name[cardinality(name)]::name AND CASE cardinality(name)
                WHEN 1 THEN pg_table_is_visible(oid)
                ELSE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = name[1]::name) END
            LIMIT 1
        ) AS c ON true
        -- The table, its partitions and its heirs. The xmin of a catalog's row changes whenever
        -- the row does, even if it is changed back.
        CROSS JOIN LATERAL (
            WITH RECURSIVE members AS (
                SELECT c.oid AS member, '' AS attached
                UNION ALL SELECT inhrelid, pg_inherits.xmin::text FROM members JOIN pg_inherits ON inhparent = member
            )
            SELECT
                -- The bits are those of ROW, INSERT, DELETE and UPDATE, and then that of TRUNCATE.
                bool_and((news.enabled AND news.events & 29 = 29 AND (member <> c.oid OR news.events & 32 = 32)) IS TRUE) AS triggered,
                bool_or(news.events & 32 = 0 AND m.relkind <> 'f') AS untruncatable,
                bool_and(news.capture) AS capture,
                min(news.function) AS function,
                -- The checks of tenants' writes that every member makes of each row.
                (SELECT string_agg(split_part(prosrc, chr(10) || 'DECLARE', 1), '') FROM pg_proc WHERE oid = ANY (ARRAY(
                    SELECT tgfoid FROM members JOIN pg_trigger ON tgrelid = member
                    WHERE starts_with(tgname, 'Hotrepo_row_') AND tgenabled IN ('A', 'O')
                    GROUP BY tgfoid HAVING count(*) = (SELECT count(*) FROM members)))) AS guards,
                string_agg(concat_ws(' ', member, attached, versions, m.relfilenode), ' ' ORDER BY member, attached) AS signature
            -- A trigger's arguments are the table's name and its writers, each with a zero after it.
            FROM members JOIN pg_class AS m ON m.oid = member, decode('00', 'hex') AS zero,
                LATERAL (SELECT convert_to(relation, getdatabaseencoding()) || zero) AS first (argument),
                LATERAL (
                    -- A trigger that is not ENABLE ALWAYS misses logical replication.
                    SELECT bit_or(tgtype) AS events, bool_and(tgenabled = 'A') AS enabled, min(tgfoid) AS function,
                        bool_and(tgargs = argument || 'all' || zero) AS capture, string_agg(xmin::text, ' ' ORDER BY oid) AS versions
                    FROM pg_trigger
                    WHERE tgrelid = member AND starts_with(tgname, 'hotrepo_') AND tgargs IN (argument || 'all' || zero, argument || 'own' || zero)
                ) AS news
        ) AS family
        -- Expressions are searched as PostgreSQL stores them, since pg_get_expr would lock the table.
        CROSS JOIN LATERAL (
            SELECT
                array_agg(attname) AS names,
                -- A domain has the output function of its base type.
                jsonb_object_agg(attname, (
                    SELECT CASE
                        WHEN NOT (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation) THEN 'nondeterministic'
                        WHEN typoutput = 'varcharout'::regproc THEN 'text'
                        ELSE regexp_replace(typoutput::text, '[248]?_?out$', '') END
                    FROM pg_type WHERE oid = atttypid)) AS types,
                jsonb_object_agg(attname, ARRAY(
                    SELECT source.attname FROM pg_attrdef JOIN pg_attribute AS source ON source.attrelid = adrelid
                    WHERE adrelid = c.oid AND adnum = a.attnum AND adbin::text LIKE '%:varattno ' || source.attnum || ' %'
                )) FILTER (WHERE attgenerated = 'v') AS virtual,
                array_agg(attname) FILTER (WHERE CASE WHEN atttypid IN (20, 21, 23) THEN
                    EXISTS (SELECT FROM pg_attrdef WHERE adrelid = c.oid AND adbin::text LIKE mention)
                    OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion)
                        AND (attnum = ANY (indkey) OR concat(indexprs, indpred) LIKE mention))
                    OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('c', 'f') AND (attnum = ANY (conkey) OR 0 = ANY (conkey))
                        AND (contype = 'f' OR cardinality(conkey) > 1 OR NOT convalidated
                            OR conbin::text ~ concat('[{](?!VAR |CONST |BOOLEXPR :boolop and |OPEXPR :opno (', (TABLE inequalities), ') )')))
                    ELSE true END) AS guarded,
                string_agg(concat_ws(' ', attnum, attname, atttypid, attcollation,
                    CASE WHEN attgenerated = 'v' THEN (SELECT xmin::text FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum) END,
                    CASE WHEN atttypid >= 16384 THEN (
                        SELECT string_agg(enumlabel, ' ' ORDER BY e.oid) FROM pg_type AS t JOIN pg_enum AS e ON enumtypid IN (t.oid, typelem, typbasetype)
                        WHERE t.oid = atttypid) END
                ), ' ' ORDER BY attnum) AS signature
            FROM pg_attribute AS a, concat('%:varattno ', attnum, ' %') AS mention
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        ) AS columns)
FROM hotrepo_cache AS cache JOIN pg_class AS support ON support.oid = cache.tableoid
