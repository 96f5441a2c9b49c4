CREATE VIEW place AS SELECT code FROM zone;
CREATE VIEW team AS SELECT id, org_id FROM member;
CREATE FUNCTION doubled(n bigint) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT n + n';
CREATE DOMAIN handle AS text CHECK (VALUE <> '');
CREATE TYPE form AS (handle handle);
CREATE FUNCTION scaled(integer) RETURNS bigint IMMUTABLE RETURN $1 * 10;
CREATE FUNCTION scaled(bigint) RETURNS bigint STABLE RETURN (SELECT max(id) FROM member);
CREATE FUNCTION alike(text, text) RETURNS boolean IMMUTABLE RETURN lower($1) = lower($2);
CREATE OPERATOR ~= (LEFTARG = text, RIGHTARG = text, FUNCTION = alike);
