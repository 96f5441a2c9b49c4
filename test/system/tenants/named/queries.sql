-- name: Team :many
SELECT id FROM team WHERE org_id = @tenant ORDER BY id;

-- name: Doubles :many
-- cache: false
SELECT doubled(id) FROM member WHERE org_id = @tenant;

-- name: CopyTeam :exec
INSERT INTO badge SELECT id::text, org_id FROM team WHERE org_id = @tenant;

-- name: Bosses :many
SELECT b.id FROM member m JOIN member b ON b.id = m.boss WHERE m.org_id = @tenant;

-- name: Lowered :many
SELECT lower(org_id) FROM member WHERE org_id = @tenant;

-- name: Places :many
SELECT code FROM place;

-- name: Everyone :many
SELECT id FROM team ORDER BY id;

-- name: Shouted :many
SELECT upper(id) FROM org ORDER BY id;

-- name: Holders :many
SELECT (SELECT count(*) FROM member m WHERE m.org_id = b.org_id AND code <> '') FROM badge b WHERE b.org_id = @tenant;

-- name: Filled :many
SELECT json_populate_record(NULL::form, to_json(m))::text FROM (SELECT org_id AS handle FROM member WHERE org_id = @tenant) m;

-- name: Tiers :many
SELECT cardinality(ARRAY[name] || '{x}') FROM tier WHERE name = 'gold';

-- name: Scaled :many
SELECT scaled(rank) FROM tier;

-- name: WholeTiers :many
SELECT to_json(s)::text FROM (SELECT * FROM tier) s;

-- name: Replaced :many
SELECT replace(name::text, 'a', 'b'), unaccent(name::text), cents(rank), gen_salt('md5'), round(rank::float8, 1)::text FROM tier
WHERE name = 'gold' OR name::text % 'gold' OR name::text ~= 'gold';

-- name: TierNames :many
SELECT t.name FROM tier t;

-- name: Remarked :many
SELECT b.note FROM remark r JOIN badge b ON b.code = r.badge WHERE r.org_id = @tenant;

-- name: ClearNotes :exec
UPDATE badge SET note = NULL::text WHERE org_id = @tenant;

-- name: Unlike :many
-- cache: false
SELECT id FROM tier WHERE NOT (name ~= 'gold');

-- name: Qualified :many
SELECT util.scaled(rank), util.soundex(name::varchar) FROM tier;

-- name: LastName :many
SELECT max(name::varchar), max(similarity(name, 'gold')) FROM tier;

-- name: Letters :many
SELECT chr(rank), rank::boolean FROM tier;

-- name: Aged :many
SELECT weighed(since - since) AND util.weighed(since - since) FROM tier;

-- name: Hexed :many
SELECT to_hex(rank), abs('1') FROM tier;

-- name: Graded :many
SELECT 'a'::grade ## rank FROM tier;

-- name: Untied :many
SELECT id FROM tier WHERE NOT (rank === 1);

-- name: Repeated :many
SELECT repeat(name, rank) FROM tier;

-- name: Parcels :many
SELECT weighed((json_populate_record(NULL::parcel, '{"weight": 1}')).weight);

-- name: Masses :many
SELECT weighed('1'::mass);

-- name: PlainTiers :many
SELECT id FROM plain_tier;

-- name: SinceAndAll :many
SELECT t.since::text, to_json(t)::text FROM tier t;

-- name: Scores :many
SELECT is_high((NULL::score).points);

-- name: Imported :many
SELECT weighed(r.rank) FROM json_populate_recordset(NULL::tier, '[{"id": 1, "rank": 1}]') r JOIN tier t ON t.id = r.id;

-- name: Ranks :many
SELECT weighed(id) FROM opening;

-- name: Described :many
SELECT described(rank, NULL) FROM tier;

-- name: Helped :many
SELECT zone_id('a'), title(t) FROM tier t WHERE rank > 0 AND name > 'a'::util.code;

-- name: Sizes :many
SELECT quote_literal('1'::util.size) FROM tier;

-- name: BothGrades :many
SELECT 'a'::grade::text FROM tier WHERE name > 'a'::util.grade;

-- name: Sorted :many
SELECT sorted(NULL::mass) FROM tier;

-- name: Recast :many
SELECT (NULL::card).owner::known::text;

-- name: Owners :many
SELECT owners(ARRAY[NULL::card])::text;

-- name: AreaRows :many
SELECT to_json(ROW(z.*)::area)::text FROM zone z;

-- name: Areas :many
SELECT to_json(a)::text FROM areas() a;

-- name: Zones :many
SELECT to_json(z)::text FROM zones() z;

-- name: Nicknames :many
SELECT (NULL::sender).nickname::text, rank FROM tier;

-- name: Inks :many
SELECT rank::ink::text FROM tier;

-- name: WholeAndScaled :many
SELECT to_json(t)::text, scaled(rank) FROM tier t;

-- name: Listed :many
SELECT n::text FROM tier t (i, n);

-- name: ListedTiers :many
SELECT n::text FROM (SELECT * FROM tier) t (i, n);

-- name: Joined :many
SELECT weighed(span) FROM tier NATURAL JOIN (SELECT 1 AS span) s;

-- name: Heights :many
SELECT weighed(t.height) FROM tier t;

-- name: WeighedRows :many
SELECT weighed(t) FROM tier t;

-- name: WeighedBy :many
SELECT weighed_by(1);

-- name: LastFields :many
SELECT weighed((ROW(t.*)).f3) FROM tier t;

-- name: Namesakes :many
SELECT s.since::text, to_json(t)::text FROM tier t, (SELECT 1 AS since) s;
