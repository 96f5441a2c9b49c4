-- What hotrepo's runtime keeps in PostgreSQL. This file is safe to apply again.

-- The database's identity, which is part of every cache key.
CREATE TABLE IF NOT EXISTS hotrepo_cache (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    identity uuid NOT NULL DEFAULT gen_random_uuid()
);
INSERT INTO hotrepo_cache DEFAULT VALUES ON CONFLICT DO NOTHING;

-- Invalidations that are still owed. A row with neither old nor new stands for
-- a change to any row of its table.
CREATE TABLE IF NOT EXISTS hotrepo_journal (
    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    relation text NOT NULL,
    old jsonb,
    new jsonb,
    same text[]
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX IF NOT EXISTS hotrepo_journal_xid ON hotrepo_journal (xid);
-- A publication of all tables would otherwise refuse its deletes.
ALTER TABLE hotrepo_journal REPLICA IDENTITY FULL;

-- The processes that use the cache, and how each of them does.
CREATE TABLE IF NOT EXISTS hotrepo_roster (
    id text PRIMARY KEY,
    terms jsonb NOT NULL,
    ready boolean NOT NULL DEFAULT false,
    gone boolean NOT NULL DEFAULT false,
    seen timestamptz NOT NULL DEFAULT now()
);
CREATE SEQUENCE IF NOT EXISTS hotrepo_roster_stamp;
