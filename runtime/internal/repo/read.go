package repo

import (
	"context"
	"fmt"
	"math"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// Every read takes the one path in this file. It names some entries, and gets each from the nearest
// tier that has it. The local tier, the claim, the audit and the statistics are all on that path.
// A kind of read is an [entrySource], in a file of its own; read_count.go has the smallest.

// An entrySource is a family of entries, each of which has a name that no other entry of
// the table has.
type entrySource interface {
	kind() *entryKind
	place(t *Table, name string) cache.Place
	// load returns what is to be stored in the entries called names. It sends its SQL through run.
	load(ctx context.Context, c *Read, run runner, names []string) ([]cache.LoadedValue, error)
}

// A runner runs a statement. Callers may share the records, and never change them.
type runner func(context.Context, statement.Statement) ([]Record, error)

// A reader is a call's use of an [entrySource].
type reader struct {
	*Read
	entrySource entrySource
	state       *kindState // nil if the table is not cached
}

// readerOf returns the reader of one of the table's entry sources.
func (c *Read) readerOf(s entrySource) reader { return reader{c, s, c.t.stateOf(s.kind())} }

// value returns the value of the entry called name.
func (r reader) value(ctx context.Context, name string) (string, error) {
	r.open(ctx, &r.single[0], name, nil, "")
	err := r.get(ctx, r.single[:])
	return r.single[0].Value, err
}

// open makes e the entry called name. It is a hit at once if the local tier has a copy, and otherwise
// gets its key and seeds. A caller with a hint gives the entry's place as at, and the late seeds that
// it last had as last. Others give nil and "".
func (r reader) open(ctx context.Context, e *cache.Entry, name string, at *cache.Place, last cache.PackedSeeds) {
	*e = cache.Entry{Name: name, State: cache.Uncacheable}
	if !r.useCache {
		return
	}
	if r.useLocalTier {
		found := r.t.tier.Get(ctx, []byte(name), r.Began, r.stripes)
		if found != nil && !r.state.policy.IsPastItsMoment(found.Value, r.Began) {
			e.State = cache.Hit
			e.Value = found.Value
			e.RefreshAt = math.MaxInt64 // a copy is never refreshed; it expires instead
			return
		}
	}
	r.locate(e, at, last)
}

// isLocal reports whether e, which is a hit, came from the local tier. Such an entry is given no key.
func isLocal(e *cache.Entry) bool { return e.Key == "" }

// locate works out the key and seeds of e from its name. It is left unread, or uncacheable if
// this call may not ask the cache for it. at is its place and last its last late seeds, if the
// caller knows them.
func (r reader) locate(e *cache.Entry, at *cache.Place, last cache.PackedSeeds) {
	if at == nil {
		at = new(r.entrySource.place(r.t, e.Name))
	}
	e.Key = at.Key
	e.Seeds = at.Seeds
	e.Policy = &r.state.policy
	e.State = cache.Uncacheable
	writersReachIt := r.planKnown || !r.state.needsPlan
	if writersReachIt && r.stripes.Covers(at.Stripes) {
		e.State = cache.Unread
		e.Late = at.NewLateSeedState(last, r.stripes)
	}
}

// get gives each of the open entries its value, from PostgreSQL if the cache cannot.
func (r reader) get(ctx context.Context, entries []cache.Entry) error {
	err := r.resolve(ctx, entries)
	if err != nil {
		return err
	}
	var names []string
	for i := range entries {
		if !entries[i].Found() {
			names = append(names, entries[i].Name)
		}
	}
	if names == nil {
		return nil
	}
	loaded, err := r.entrySource.load(ctx, r.Read, r.uncachedRunner(), names)
	if err != nil {
		return err
	}
	for i := range entries {
		if !entries[i].Found() {
			entries[i].Value = loaded[0].Value
			loaded = loaded[1:]
		}
	}
	return nil
}

// resolve leaves each of the open entries found or uncacheable.
func (r reader) resolve(ctx context.Context, entries []cache.Entry) error {
	if !r.useCache {
		return nil
	}
	r.claimFirstReads(entries)
	r.DB.Backend.Cache.ReadEntries(ctx, entries)
	r.countHitsAndMisses(entries)
	if !allResolved(entries) {
		err := r.loadMisses(ctx, entries)
		if err != nil {
			return err
		}
	}
	for i := range entries {
		e := &entries[i]
		if !e.Found() || isLocal(e) {
			continue
		}
		r.noteInHistory(e)
		if r.useLocalTier {
			r.t.tier.Keep(e, r.invalidationsAt)
		}
	}
	if r.audited {
		r.audit(ctx, entries)
	}
	return nil
}

func allResolved(entries []cache.Entry) bool {
	now := cache.NowMilli()
	for i := range entries {
		if !entries[i].Resolved(now) {
			return false
		}
	}
	return true
}

// loadMisses has the cache load the entries that were no hits, and refresh those that are due.
func (r reader) loadMisses(ctx context.Context, entries []cache.Entry) error {
	err := r.AvoidPoolDeadlock(ctx)
	if err != nil {
		return err
	}
	for i := range entries {
		if r.useLocalTier && entries[i].Late != nil {
			entries[i].OnValidated = func(e *cache.Entry) { r.t.tier.Keep(e, r.invalidationsAt) }
		}
	}
	return r.DB.Backend.Cache.Resolve(ctx, entries, func(ctx context.Context, names []string) ([]cache.LoadedValue, error) {
		return r.entrySource.load(ctx, r.Read, r.runQueued, names)
	})
}

// runQueued is the runner for misses, which wait for their turn at the [loadGate].
func (r reader) runQueued(ctx context.Context, s statement.Statement) (records []Record, err error) {
	err = r.t.loads.run(ctx, func(ctx context.Context) (err error) {
		records, err = r.runCounted(ctx, s)
		return err
	})
	return records, err
}

// runCounted is the runner that counts a load, and its time.
func (r reader) runCounted(ctx context.Context, s statement.Statement) ([]Record, error) {
	done := r.state.beginLoad()
	defer done()
	return r.Query(ctx, s)
}

// uncachedRunner records why the call goes to PostgreSQL, and returns the runner for what will not be stored.
func (r reader) uncachedRunner() runner {
	if r.useCache {
		r.noteMiss(&beingWritten) // only the first reason is kept, so any other stands
		return r.runShared
	}
	why := r.whyUncached()
	r.noteMiss(why)
	if r.state == nil || !r.isCounted() {
		return r.Query // which is neither counted nor shared
	}
	if !r.state.countsCalls {
		r.state.misses[why.Reason].Add(1)
	}
	return r.runCounted
}

// runShared is the runner for what the cache would have answered. Callers that want the same
// at once share one query. None joins a query that has begun, which could be older than a write.
func (r reader) runShared(ctx context.Context, s statement.Statement) ([]Record, error) {
	err := r.AvoidPoolDeadlock(ctx)
	if err != nil {
		return nil, err
	}
	key := sharedKey{r.state, fmt.Sprintf("%s%q", s.SQL, s.Args)}
	return r.t.shared.Do(ctx, r.DB.Backend.Tasks, key, func(ctx context.Context) ([]Record, error) {
		return r.runQueued(ctx, s)
	})
}

// A sharedKey names what callers may share. The statement's text is not enough, since two queries
// can have the same SQL and yet encode its rows for different Go types.
type sharedKey struct {
	state     *kindState
	statement string
}
