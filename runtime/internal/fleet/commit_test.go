package fleet

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// A process that has joined since the writer last read the roster may cache lists that the
// writer's fences miss. Only the journal reaches those.
func TestCommitJournalsWhileItsRosterIsOutOfDate(t *testing.T) {
	lapse.Repeat(t, func() error {
		f, addr := open(t), testenv.Redis(t).Addr()
		// A commit uses the journal too once a server has been silent.
		return lapse.OfServers(func() error { return f.commitUnderEachRoster(addr) }, f.pool.Config().ConnString(), addr)
	})
}

// commitUnderEachRoster commits with a current roster, and then with an old one.
func (f fixture) commitUnderEachRoster(addr string) error {
	t := f.T
	p := f.openProcess(addr)
	if got := f.commitChange(p); got.journalRows != 0 || got.unfenced != 0 {
		return fmt.Errorf("with a current roster: %+v, want fences alone", got)
	}

	// No reading of the roster gets past this member, so the view stays behind the stamp.
	f.send(func(b *pgx.Batch) {
		b.Queue(`INSERT INTO hotrepo_roster (id, terms) VALUES ('newcomer', '{"tables": "unreadable"}')`)
		queueNewStamp(b)
	})
	if got := f.commitChange(p); got.journalRows != 1 || got.unfenced == 0 {
		t.Errorf("with an old roster: %+v, want a journal row and a wait for its drain", got)
	}
	if got := f.tables(""); len(got) != 1 || got[0] != "note" {
		t.Errorf("the journal has changes to %q, want one to note", got)
	}

	f.send(func(b *pgx.Batch) { b.Queue(`DELETE FROM hotrepo_roster WHERE id = 'newcomer'`) })
	testenv.Eventually(t, "the row is drained once the roster can be read", func() bool { return f.tables("") == nil })
	return nil
}

// openProcess returns a process that caches the table note, once it uses the Redis at addr.
func (f fixture) openProcess(addr string) *Process {
	id := &model.Column{Name: "id", Cast: "integer", Format: codec.Int32.Format}
	note := model.NewTable(model.Spec{
		Name: "note", From: "note", Columns: []model.Ref{id}, ByID: &model.Lookup{Parts: []model.Ref{id}}, Cache: &model.Cache{},
	})
	client := redis.NewClient(&redis.Options{Addr: addr})
	f.Cleanup(func() { client.Close() })
	options := settings.Defaults[runtime.Event]("test:fleet", 4).CacheOptions
	options.Logger = slog.New(slog.DiscardHandler)
	options.RedisTimeout = time.Minute

	p, err := Open(f.Context(), f.pool, client, options, []*reach.Table{reach.New([]*model.Table{note})["note"]})
	f.must(err)
	f.Cleanup(p.Close)
	testenv.Eventually(f.T, "Redis is in use", func() bool {
		self := p.membership.View().Self
		return p.Backend.Trust.inUse() == cache.AllStripes && self != nil && self.Ready
	})
	return p
}

// committed is what a commit left to the journal.
type committed struct {
	journalRows int // as of just before COMMIT, when no drain can have taken any
	unfenced    cache.StripeSet
}

// commitChange commits a transaction that has changed all of note.
func (f fixture) commitChange(p *Process) (got committed) {
	tx, err := f.pool.Begin(f.Context())
	f.must(err)
	defer func() { _ = tx.Rollback(f.Context()) }()
	set := &Changeset{Changes: []reach.Change{{Table: "note"}}}
	set.Confirm = func() error {
		return tx.QueryRow(f.Context(), `SELECT count(*) FROM hotrepo_journal`).Scan(&got.journalRows)
	}
	outcome, err := p.Committer.Commit(f.Context(), tx, set)
	f.must(err)
	got.unfenced = outcome.unfenced
	return got
}
