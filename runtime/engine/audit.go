package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/local"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	// maxAudits limits the audits under way. A sample that finds no room is skipped.
	maxAudits = 16
	// auditDelay is longer than any promise lets an outdated value be served.
	auditDelay = 2 * time.Second
)

type auditCounts struct{ audits, mismatches atomic.Uint64 }

// A sample is a value that a call was served.
type sample struct {
	cell.Entry
	copy *local.Copy // set if the local tier served it
}

// startAudit compares the hits among entries with PostgreSQL, in the background.
func (c *call) startAudit(ctx context.Context, entries []cell.Entry, fetch fetcher) {
	var samples []sample
	var names []string
	for _, e := range entries {
		s := sample{Entry: e}
		if e.Key == "" {
			s.copy = c.tier.Get([]byte(e.Name), c.now)
		}
		if e.State == cell.Hit && (e.Key != "" || s.copy != nil && s.copy.Value == e.Value) {
			samples, names = append(samples, s), append(names, e.Name)
		}
	}
	if samples == nil {
		return
	}
	select {
	case c.db.audits <- struct{}{}:
	default:
		return
	}
	// Its own call has no view, so it takes nothing from the cache that it audits.
	auditor := &call{table: c.table}
	c.db.keeper.Tasks.Detach(ctx, func(ctx context.Context) {
		defer func() { <-auditor.db.audits }()
		if fresh, err := fetch(ctx, auditor, auditor.query, names); err == nil {
			auditor.compare(ctx, samples, fresh)
		}
	})
}

// compare reports the samples that differ from fresh and are still being served.
// A write that came between the hit and the query explains a difference, and will
// have removed the value by then. Tokens and copies never come back.
func (t *table) compare(ctx context.Context, samples []sample, fresh []string) {
	waited := false
	for i, s := range samples {
		if s.Value != fresh[i] {
			if !waited && !task.Sleep(ctx, auditDelay+t.Cache.MaxStale) {
				return
			}
			if waited = true; t.stillServes(ctx, s) {
				t.mismatch(ctx, s)
			}
		}
		t.audited.audits.Add(1)
	}
}

func (t *table) stillServes(ctx context.Context, s sample) bool {
	o := t.outlook()
	if s.copy != nil {
		return o.near && t.tier.Serves(s.copy, o.now)
	}
	if o.view == nil || o.view.Tables[t.index].Disputed != 0 {
		return false
	}
	again := []cell.Entry{s.Entry}
	again[0].State = cell.Unread
	t.db.keeper.Cache.Read(ctx, again)
	return again[0].State == cell.Hit && again[0].Token() == s.Token() && again[0].Value == s.Value
}

func (t *table) mismatch(ctx context.Context, s sample) {
	key := s.Key
	if s.copy != nil {
		key = s.copy.Key
	}
	err := t.db.keeper.Clear(ctx, []string{key})
	t.audited.mismatches.Add(1)
	t.db.logger.ErrorContext(ctx, "hotrepo: the audit found a stale value; was the table written from outside, without capture?",
		"table", t.Name, "entry", keys.Short(key), "dropped", err == nil)
}
