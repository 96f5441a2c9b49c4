{{.Coverage.Comment}}DECLARE
    news text := current_setting('hotrepo.news', true);
    was jsonb;
    becomes jsonb;
    same text[];
BEGIN
    {{- /* The tally has one character for each row that the transaction has changed in this table (count.sql).
    Up to MaxRows, each row is reported. After that, or for a whole statement, was and becomes stay NULL,
    which reports the whole table. Among rows, hotrepo_reported lets only the first do so. */}}
    IF TG_LEVEL = 'ROW' AND octet_length(current_setting({{.Tally}}, true)) <= {{.MaxRows}} THEN
{{- if .Exact}}
        BEGIN
            was := CASE WHEN TG_OP <> 'INSERT' THEN {{.Values "OLD"}} END;
            becomes := CASE WHEN TG_OP <> 'DELETE' THEN {{.Values "NEW"}} END;
            same := CASE WHEN TG_OP = 'UPDATE' THEN {{.Same}} END;
        EXCEPTION WHEN OTHERS THEN -- a column has changed, so report the whole table
            was := NULL;
            becomes := NULL;
        END;
{{- else}}
        NULL; -- equal keys can be spelled differently, so report the whole table
{{- end}}
    ELSIF TG_LEVEL = 'ROW' AND hotrepo_reported({{.Tally}}) THEN
        RETURN NULL;
    END IF;
    {{- /* The change joins the news as a line of JSON. The first word of the news becomes "shut" once it has
    32 kB, and later changes then go to the journal. */}}
    IF starts_with(news, 'open') THEN
        news := set_config('hotrepo.news', pg_catalog.concat(CASE WHEN octet_length(news) < 32768 THEN 'open' ELSE 'shut' END, substr(news, 5),
            chr(10), pg_catalog.json_build_object('relation', {{.Relation}}, 'old', was, 'new', becomes, 'same', same)), true);
        RETURN NULL;
    END IF;
    INSERT INTO hotrepo_journal (relation, old, new, same) VALUES ({{.Relation}}, was, becomes, same);
    {{- /* About one insert in 997, chosen by the clock, checks whether the journal needs condensing. */}}
    IF date_part('microseconds', clock_timestamp())::integer % 997 = 0 THEN
        PERFORM hotrepo_condense();
    END IF;
    RETURN NULL;
END
