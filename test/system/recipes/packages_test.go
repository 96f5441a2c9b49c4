package recipes

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/system/recipes/first"
	"github.com/hotrepo/hotrepo/test/system/tenants"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// drainedSQL keeps each row of the journal that another transaction than its own removes.
const drainedSQL = `CREATE TABLE drained (relation text);
	CREATE FUNCTION keep_drained() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN INSERT INTO drained VALUES (OLD.relation); RETURN NULL; END';
	CREATE TRIGGER keep_drained AFTER DELETE ON hotrepo_journal
		FOR EACH ROW WHEN (OLD.xid <> pg_current_xact_id()) EXECUTE FUNCTION keep_drained()`

func TestTwoPackagesShareADatabase(t *testing.T) {
	lapse.Repeat(t, func() error {
		url := testenv.Database(t, first.SchemaSQL, first.SupportSQL, tenants.SchemaSQL, tenants.SupportSQL)
		client := newRedis(t)
		// A commit uses the journal once a server has been silent.
		return lapse.OfServers(func() error { return shareADatabase(t, url, client) }, url, client.Options().Addr)
	})
}

// shareADatabase commits a transaction of both packages through each of them.
func shareADatabase(t *testing.T, url string, client *redis.Client) error {
	pool := testenv.Pool(t, url)
	patient := runtime.WithRedisTimeout(time.Minute) // a fence that timed out would use the journal
	notes := must(first.Open(ctx, pool, client, patient))
	defer notes.Close()
	apart, err := tenants.Open(ctx, pool, client)
	if err == nil {
		apart.Close()
		return errors.New("a second prefix was not refused")
	}
	if !strings.Contains(err.Error(), "runtime.WithPrefix") {
		t.Fatalf("with two prefixes: %v", err)
	}
	orgs := must(tenants.Open(ctx, pool, client, runtime.WithPrefix("app:store"), patient))
	defer orgs.Close()

	// It reads until the cache answers, since PostgreSQL's answer proves nothing.
	expectCounts := func(want int64) {
		count := func(ctx context.Context) {
			got := [2]int64{must(notes.Note.Count(ctx, first.NoteWhere{})), must(orgs.Queries.CountOrgs(ctx))}
			if got != [2]int64{want, want} {
				t.Fatalf("after %d transactions, the counts are %v", want, got)
			}
		}
		testenv.Eventually(t, "both are cached", func() bool { return querytest.Count(ctx, count) == 0 })
	}
	expectCounts(0)
	testenv.Eventually(t, "the journal is empty", func() (empty bool) {
		check(pool.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM hotrepo_journal)`).Scan(&empty))
		return empty
	})
	testenv.Exec(t, url, drainedSQL)

	for i, committer := range []string{"orgs", "notes"} {
		n := int64(i + 1)
		pg := must(pool.Begin(ctx))
		defer func() { _ = pg.Rollback(ctx) }()
		inNotes, inOrgs := notes.Join(pg), orgs.Join(pg)
		must(inNotes.Note.Add(ctx, first.NoteAdd{Title: committer}))
		must(inOrgs.Org.Add(ctx, tenants.OrgAdd{ID: n}))
		if committer == "orgs" {
			check(inOrgs.Commit(ctx))
		} else {
			check(inNotes.Commit(ctx))
		}
		expectCounts(n)

		// With nothing to drain, only the commit can have reached the caches.
		var left []string
		check(pool.QueryRow(ctx, `SELECT array(SELECT relation FROM hotrepo_journal UNION ALL TABLE drained)`).Scan(&left))
		if len(left) > 0 {
			return fmt.Errorf("the commit through %s left %q to a heartbeat", committer, left)
		}
	}
	return nil
}
