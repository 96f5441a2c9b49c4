CREATE VIEW place AS SELECT code FROM zone;
CREATE VIEW team AS SELECT id, org_id FROM member;
CREATE FUNCTION doubled(n bigint) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT n + n';
CREATE DOMAIN handle AS text CHECK (VALUE <> '');
CREATE TYPE form AS (handle handle);
