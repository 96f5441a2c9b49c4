-- name: Feed :many
-- Feed returns the newest articles of those whom the viewer follows.
SELECT sqlc.embed(a), u.username
FROM follow f
JOIN article a ON a.author_id = f.followee_id
JOIN account u ON u.id = a.author_id
WHERE f.follower_id = @viewer
ORDER BY a.created_at DESC, a.id DESC LIMIT @page_size;

-- name: GetAccount :one
SELECT * FROM account WHERE username = $1;

-- name: ArticlesOf :many
SELECT * FROM article WHERE author_id = $1 ORDER BY id;

-- name: Usernames :many
SELECT username FROM account WHERE id = ANY(@ids::bigint[]) ORDER BY id;

-- name: Totals :many
SELECT u.id, count(a.id), coalesce(sum(a.votes), 0)::bigint AS votes, max(a.rank), 1 + 1
FROM account u LEFT JOIN article a ON a.author_id = u.id
GROUP BY u.id ORDER BY u.id;

-- name: NotesWithAuthors :many
SELECT sqlc.embed(n), sqlc.embed(u), n.id, u.id
FROM note n LEFT JOIN account u ON u.id = n.author_id
WHERE n.article_id = sqlc.arg(article) ORDER BY n.id;

-- name: Search :many
SELECT id, ts_rank(to_tsvector('english', title), q) AS rank
FROM article, websearch_to_tsquery('english', @words) AS q
WHERE to_tsvector('english', title) @@ q AND (sqlc.narg(author)::bigint IS NULL OR author_id = sqlc.narg(author))
ORDER BY id;

-- name: Profile :one
-- not null: articles
SELECT mood, secret, tags.list AS tags,
  (SELECT coalesce(jsonb_agg(jsonb_build_object('id', id, 'title', title) ORDER BY id), '[]') FROM article WHERE author_id = u.id) AS titles,
  (SELECT count(*) FROM article WHERE author_id = u.id LIMIT 1) AS articles
FROM account u, LATERAL (SELECT array_agg(DISTINCT tag) AS list FROM article, unnest(tags) AS tag WHERE author_id = u.id) AS tags
WHERE u.id = $1 AND mood = $2;

-- name: WronglyNotNull :one
-- not null: bio
SELECT bio FROM account WHERE id = $1;

-- name: Numbers :many
SELECT n FROM generate_series(1, @most::integer) AS n;

-- name: Bodies :many
SELECT body FROM article ORDER BY id;

-- name: TopTags :many
-- cache: max_stale 1h
SELECT tag, count(*) AS uses FROM article, unnest(tags) AS tag WHERE created_at <= now() GROUP BY tag ORDER BY uses DESC, tag;

-- name: RecentVisits :one
-- cache: max_stale 200ms
SELECT count(*) FROM visit;

-- name: Visits :one
SELECT count(*) FROM visit;

-- name: Fresh :one
-- cache: false
SELECT count(*) FROM account;

-- name: NextNote :one
SELECT * FROM note ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;

-- name: Everything :one
SELECT @small::smallint AS small, @real::real AS real, @amount::numeric AS amount, @at::timestamptz AS at, @day::date AS day,
  @span::interval AS span, @id::uuid AS id, @data::bytea AS data, @doc::jsonb AS doc, @host::inet AS host,
  @flags::boolean[] AS flags, @moods::mood[] AS moods, @range::int4range AS range, @padded::char(3) AS padded;

-- name: Byline :one
SELECT name FROM byline WHERE id = $1;

-- name: Greeting :one
-- not null: greeting
SELECT 'hi ' ### name_of(@who) AS greeting;

-- name: LastDay :one
-- not null: day
SELECT last_day() AS day;

-- name: Published :one
SELECT count(*) FROM article WHERE created_at <= 'now';

-- name: Badges :one
-- Without this query, badge would not be cached, as it has no key. The random queries need it to be.
SELECT count(*) FROM badge WHERE account_id = @account_id;
