package fleet

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A QueryAssumptions says whether the catalog is still as one query's analysis saw it.
type QueryAssumptions struct {
	spec      *model.QuerySpec
	watcher   *CatalogWatcher
	cacheable bool                   // it is cached while its assumptions hold
	proof     *tenantProof           // nil if it has no premises
	assumed   []model.Assumption     // those of spec that always count
	indexes   []int                  // of those, among the watcher's
	version   atomic.Pointer[string] // nil while it may not be cached

	// Only the watcher's task uses the rest.
	indexesIfRetyped []int                  // of the proof's other premises
	seen             []statement.Definition // by the last reading without locks
	judged           bool                   // it has been judged since seen changed
	tried            time.Duration          // when judgeWithLocks was last called
	spoiled          string                 // the last version under which results of another catalog may have been stored
	warning          string                 // what the log was last told
}

// Version reports whether q may be cached, and returns a part of the names of its results.
// That changes with any definition that q assumes, so that none of these is served later:
//
//  1. A view is replaced by one that reads another column.
//  2. Before this process notices, it stores a result that no change to that column drops.
//  3. The view is put back.
func (q *QueryAssumptions) Version() (string, bool) {
	version := q.version.Load()
	unconfirmed := q.indexes != nil && q.watcher.unread.Load()
	if version == nil || unconfirmed {
		return "", false
	}
	return *version, true
}

// compare takes a reading of all the watcher's assumptions, and reports whether q cannot be judged without locks.
func (q *QueryAssumptions) compare(ctx context.Context, all []statement.Definition) (needsLocks bool) {
	found := pick(all, q.indexes)
	if q.proof != nil {
		q.proof.notePoll(q.assumed, found, pick(all, q.indexesIfRetyped))
	}
	if !q.cacheable {
		return false
	}
	if !slices.Equal(found, q.seen) {
		q.seen = found
		q.judged = false
		version := q.version.Swap(nil)
		if version != nil {
			q.spoiled = *version
		}
	}
	if q.judged {
		return false
	}
	if slices.ContainsFunc(found, func(d statement.Definition) bool { return d.Digest == "" }) {
		return true
	}
	q.judge(ctx, found)
	return false
}

func pick(all []statement.Definition, indexes []int) []statement.Definition {
	picked := make([]statement.Definition, len(indexes))
	for i, index := range indexes {
		picked[i] = all[index]
	}
	return picked
}

func (q *QueryAssumptions) judgeWithLocks(ctx context.Context) {
	q.tried = task.Now()
	var found []statement.Definition
	err := q.watcher.conn.Send(ctx, catalogTimeout, func(b *pgx.Batch) { statement.QueueDefinitions(b, q.assumed, true, &found) })
	if err == nil {
		q.judge(ctx, found)
	} else if ctx.Err() == nil {
		q.warn("the definitions of its views and functions cannot be read yet: " + err.Error())
	}
}

// judge lets q be cached if its assumptions are what was found.
func (q *QueryAssumptions) judge(ctx context.Context, found []statement.Definition) {
	var revisions, changed []string
	for i, a := range q.assumed {
		revisions = append(revisions, found[i].Revision)
		if found[i].Digest != a.Digest {
			changed = append(changed, "the "+a.String())
		}
	}
	if changed != nil {
		q.judged = true
		q.warn(disagreement(changed))
		return
	}
	// A change can come and go with no trace in the revisions, as when a table inherits from one of q's for a while.
	version := model.Hash(strings.Join(revisions, ","))[:16]
	if version == q.spoiled {
		err := q.flush(ctx)
		if err != nil {
			q.warn("its tables must be flushed first: " + err.Error())
			return
		}
	}
	q.judged = true
	q.version.Store(&version)
	if q.warning != "" {
		q.warning = ""
		q.watcher.backend.Logger.Info("hotrepo: a query is cached again", "query", q.spec.Name)
	}
}

func (q *QueryAssumptions) flush(ctx context.Context) error {
	b := q.watcher.backend
	for _, read := range model.Followed([]*model.QuerySpec{q.spec}) {
		err := b.Clear(ctx, b.Keys.Table(read.Table).Epochs())
		if err != nil {
			return err
		}
	}
	return nil
}

// warn logs why q is not cached, unless that was the last thing said of it.
func (q *QueryAssumptions) warn(reason string) {
	if reason != q.warning {
		q.warning = reason
		q.watcher.backend.Logger.Warn("hotrepo: a query is not cached; reading from PostgreSQL", "query", q.spec.Name, "reason", reason)
	}
}
