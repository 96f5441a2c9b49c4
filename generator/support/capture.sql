BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        INSERT INTO hotrepo_journal (relation) VALUES (TG_ARGV[0]);
    ELSIF TG_LEVEL = 'ROW' THEN
        INSERT INTO hotrepo_journal (relation, old, new, same) SELECT TG_ARGV[0],
            CASE WHEN TG_OP <> 'INSERT' THEN {{.Values "OLD"}} END,
            CASE WHEN TG_OP <> 'DELETE' THEN {{.Values "NEW"}} END,
            CASE WHEN TG_OP = 'UPDATE' THEN {{.Same "OLD" "NEW"}} END;
    ELSIF EXISTS (SELECT FROM hotrepo_rows OFFSET {{.MaxRows}}) THEN
        INSERT INTO hotrepo_journal (relation) VALUES (TG_ARGV[0]);
    ELSIF TG_OP = 'UPDATE' THEN
        -- A row whose key changed has no partner, and is journalled on each side.
        INSERT INTO hotrepo_journal (relation, old, new, same)
        SELECT TG_ARGV[0], coalesce(c.before, c.after), coalesce(c.after, c.before), c.same FROM (SELECT
            CASE WHEN o.{{.FirstKey}} IS NOT NULL THEN {{.Values "o"}} END AS before,
            CASE WHEN n.{{.FirstKey}} IS NOT NULL THEN {{.Values "n"}} END AS after,
            {{.Same "o" "n"}} AS same
            FROM hotrepo_old AS o FULL JOIN hotrepo_rows AS n ON {{.Join}}) AS c;
    ELSE
        INSERT INTO hotrepo_journal (relation, old, new)
        SELECT TG_ARGV[0], CASE WHEN TG_OP = 'DELETE' THEN c.data END, CASE WHEN TG_OP = 'INSERT' THEN c.data END FROM (SELECT
            {{.Values "r"}} AS data
            FROM hotrepo_rows AS r) AS c;
    END IF;
    RETURN NULL;
END
