package compat

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/test/system/compat/peer"
	pinned "github.com/hotrepo/hotrepo/test/system/compat/pinned"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A world is a database as the release set it up, and one Redis.
type world struct {
	*testing.T
	url   string
	pool  *pgxpool.Pool
	redis *redis.Client
}

func newWorld(t *testing.T) *world {
	url := testenv.Database(t, pinned.SchemaSQL, seedSQL, pinned.SupportSQL)
	return &world{t, url, testenv.Pool(t, url), newRedis(t)}
}

func newRedis(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func (w *world) redisAddr() string { return w.redis.Options().Addr }

// deploy applies b's support objects, as a migration would, and opens b.
func (w *world) deploy(b *build, servers ...string) *process {
	w.Helper()
	testenv.Exec(w, w.url, b.supportSQL)
	return w.open(b, servers...)
}

// open starts b on the given Redis servers, or else on the world's own.
func (w *world) open(b *build, servers ...string) *process {
	w.Helper()
	if servers == nil {
		servers = []string{w.redisAddr()}
	}
	c, err := b.open(w.T, w.url, servers)
	check(w.T, err)
	p := &process{w.T, b.name, c, sync.OnceFunc(c.Close)}
	w.Cleanup(p.close)
	return p
}

// text returns the one value that a query gives.
func (w *world) text(query string) (value string) {
	w.Helper()
	check(w.T, w.pool.QueryRow(w.Context(), query).Scan(&value))
	return value
}

// rootMark stands for the start of every key, which holds the database's identity.
const rootMark = "ROOT"

func (w *world) root() string { return w.text(`SELECT terms->>'root' FROM hotrepo_roster LIMIT 1`) }

// untouchedCell returns the cached value of a row that no write reaches. Its token
// tells whether it has been loaded again.
func (w *world) untouchedCell() string {
	w.Helper()
	cell, err := w.redis.Get(w.Context(), w.root()+":{00}:author:row:3").Result()
	check(w.T, err)
	return cell
}

func (w *world) awaitEmptyJournal() {
	w.Helper()
	testenv.Eventually(w, "the journal is drained", func() bool { return w.text(`SELECT count(*)::text FROM hotrepo_journal`) == "0" })
}

// A process is an open build.
type process struct {
	t     *testing.T
	name  string
	conn  conn
	close func()
}

func (p *process) send(r peer.Request) peer.Reply {
	p.t.Helper()
	reply, err := p.conn.Do(p.t.Context(), r)
	check(p.t, err)
	if strings.HasPrefix(reply.Answer, "error") {
		p.t.Fatalf("%s: %s: %s", p.name, r.Call, reply.Answer)
	}
	return reply
}

func (p *process) do(call string) peer.Reply {
	p.t.Helper()
	return p.send(peer.Request{Call: call})
}

func (p *process) truth(read string) string {
	p.t.Helper()
	return p.send(peer.Request{Call: read, Bypass: true}).Answer
}

// survey makes every read and checks it against PostgreSQL. It returns the answers,
// and the reads that the cache did not answer.
func (p *process) survey() (answers string, missed []string) {
	p.t.Helper()
	for _, read := range reads {
		got := p.do(read)
		if want := p.truth(read); got.Answer != want {
			p.t.Fatalf("%s: %s is stale:\ngot  %s\nwant %s", p.name, read, got.Answer, want)
		}
		if !got.Cached {
			missed = append(missed, read)
		}
		answers += fmt.Sprintf("%s\n\t%s\n", read, got.Answer)
	}
	return answers, missed
}

// warm surveys until the cache gives every answer, and returns them.
func (p *process) warm() (answers string) {
	p.t.Helper()
	testenv.Eventually(p.t, p.name+" reads only the cache", func() bool {
		var missed []string
		answers, missed = p.survey()
		return missed == nil
	})
	return answers
}

// awaitLocalTier waits for news of another process's write, which the local tier
// may lag behind.
func (p *process) awaitLocalTier() {
	p.t.Helper()
	for _, read := range reads {
		if strings.HasPrefix(read, "Topic.") {
			testenv.Eventually(p.t, p.name+" has a current "+read, func() bool { return p.do(read).Answer == p.truth(read) })
		}
	}
}
