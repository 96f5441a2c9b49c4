package repo

import (
	"context"
	"slices"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/store"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	// maxAudits limits the audits under way. A sample that finds no room is skipped.
	maxAudits = 16
	// auditDelay is longer than any promise lets an outdated value be served.
	auditDelay = 2 * time.Second
)

// A sample is a value that a call was served.
type sample struct {
	cache.Entry
	copy *store.Copy // set if the local tier served it
}

// audit compares the hits among entries with PostgreSQL, in the background.
func (r reader) audit(ctx context.Context, entries []cache.Entry) {
	var samples []sample
	var names []string
	for _, e := range entries {
		if e.State != cache.Hit {
			continue
		}
		s := sample{Entry: e}
		if isLocal(&e) {
			s.copy = r.t.tier.Get(ctx, []byte(e.Name), r.Began, r.stripes)
			if s.copy == nil || s.copy.Value != e.Value {
				continue
			}
		}
		samples = append(samples, s)
		names = append(names, e.Name)
	}
	if samples == nil {
		return
	}
	select {
	case r.t.audits <- struct{}{}:
	default:
		return
	}
	// Its own call has no stripes, so it takes nothing from the cache that it audits.
	auditor := &Read{Call: Call{Session: r.Session}, t: r.t}
	r.DB.Backend.Tasks.Detach(ctx, func(ctx context.Context) {
		defer func() { <-r.t.audits }()
		fresh, err := r.entrySource.load(ctx, auditor, auditor.Query, names)
		expired := func(s sample) bool { return r.state.policy.IsPastItsMoment(s.Value, task.Now()) }
		if err == nil && !slices.ContainsFunc(samples, expired) {
			r.t.compare(ctx, r.state.entryKind, samples, fresh)
		}
	})
}

// compare reports the samples that differ from fresh and are still being served.
// A write that came between the hit and the query explains a difference, and will
// have removed the value by then. Tokens and copies never come back.
func (t *Table) compare(ctx context.Context, k *entryKind, samples []sample, fresh []cache.LoadedValue) {
	waited := false
	for i, s := range samples {
		if !k.agree(s.Value, fresh[i].Value) {
			if !waited && !task.Sleep(ctx, auditDelay+t.Cache.MaxStale) {
				return
			}
			waited = true
			if t.stillServes(ctx, s) {
				t.mismatch(ctx, s)
			}
		}
		t.compared.Add(1)
	}
}

func (t *Table) stillServes(ctx context.Context, s sample) bool {
	if s.copy != nil {
		allowed := t.permissions(task.Now())
		return allowed.useLocalTier && allowed.stripes == cache.AllStripes && t.tier.Outlives(ctx, s.copy)
	}
	return t.permissions(task.Now()).stripes == cache.AllStripes && t.db.Backend.Cache.Holds(ctx, s.Entry)
}

func (t *Table) mismatch(ctx context.Context, s sample) {
	key := s.Key
	if s.copy != nil {
		key = s.copy.Key
	}
	err := t.db.Backend.Clear(ctx, []string{key})
	t.mismatched.Add(1)
	t.db.Backend.Logger.ErrorContext(ctx, "hotrepo: the audit found a stale value; was a table with capture: false written from outside?",
		"table", t.Name, "entry", cache.ShortKey(key), "dropped", err == nil)
}
