package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// Query returns what is known of the assumptions of one of the queries that the process was opened with.
func (w *CatalogWatcher) Query(spec *model.QuerySpec) *QueryAssumptions { return w.queries[spec] }

func (w *CatalogWatcher) addQueries(ctx context.Context, specs []*model.QuerySpec) (err error) {
	config := w.conn.Pool.Config()
	w.SessionSettings.varied = config.PrepareConn != nil || config.BeforeAcquire != nil //nolint:staticcheck // programs still set it
	w.queries = map[*model.QuerySpec]*QueryAssumptions{}
	for _, spec := range specs {
		q := &QueryAssumptions{spec: spec, watcher: w, cacheable: spec.Cached, proof: newTenantProof(spec)}
		q.assumed = slices.DeleteFunc(slices.Clone(spec.Assumes), func(a model.Assumption) bool { return a.IfRetyped })
		w.queries[spec] = q
		if spec.Cached && spec.Localized && w.SessionSettings.varied {
			q.cacheable = false
			q.warn("its result follows the session's time zone or formats, which the pool's PrepareConn or BeforeAcquire may set for each caller")
		}
		if q.cacheable || q.proof != nil {
			w.watch(q)
		}
		if q.proof != nil && q.proof.mayCheckEachCall() && w.premiseConn == nil {
			w.premiseConn, err = openControlConn(ctx, w.conn.Pool)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watch adds q's assumptions to those that each check reads.
func (w *CatalogWatcher) watch(q *QueryAssumptions) {
	if len(q.assumed) == 0 {
		q.version.Store(new(""))
		return
	}
	w.watched = append(w.watched, q)
	q.indexes = w.indexesOf(q.assumed)
	if q.proof != nil {
		q.indexesIfRetyped = w.indexesOf(q.proof.ifRetyped.assumed)
	}
}

// indexesOf returns where each of assumed is among the watcher's assumptions, to which it adds any that are new.
func (w *CatalogWatcher) indexesOf(assumed []model.Assumption) (indexes []int) {
	for _, a := range assumed {
		if !slices.ContainsFunc(w.assumed, a.HasSameSubject) {
			w.assumed = append(w.assumed, a)
		}
		indexes = append(indexes, slices.IndexFunc(w.assumed, a.HasSameSubject))
	}
	return indexes
}

// checkQueries reads the catalog without locks, and then judges each query for which it has
// changed. It begins no judgement that needs locks once budget is spent.
func (w *CatalogWatcher) checkQueries(ctx context.Context, budget time.Duration) {
	if w.watched == nil {
		return
	}
	began := task.Now()
	var session string
	var found []statement.Definition
	err := w.conn.Send(ctx, catalogTimeout, func(b *pgx.Batch) {
		w.Clock.queueReading(b)
		b.Queue(statement.SessionSQL).QueryRow(func(row pgx.Row) error { return row.Scan(&session) })
		statement.QueueDefinitions(b, w.assumed, false, &found)
	})
	if err != nil {
		w.queriesUnread(ctx, err)
		return
	}
	w.SessionSettings.notice(session)
	var locking []*QueryAssumptions
	for _, q := range w.watched {
		needsLocks := q.compare(ctx, found)
		if needsLocks {
			locking = append(locking, q)
		}
	}
	wasUnread := w.unread.Swap(false)
	if wasUnread {
		w.backend.Logger.Info("hotrepo: the catalog is being read again, and queries are cached")
	}
	// Those that were tried longest ago go first, so that one locked view keeps no other waiting.
	slices.SortFunc(locking, func(a, b *QueryAssumptions) int { return cmp.Compare(a.tried, b.tried) })
	for _, q := range locking {
		if task.Now()-began < budget {
			q.judgeWithLocks(ctx)
		}
	}
}

// queriesUnread stops the caching of queries, unless PostgreSQL is down. Nobody can then change the catalog.
func (w *CatalogWatcher) queriesUnread(ctx context.Context, cause error) {
	if ctx.Err() != nil || w.conn.Down(ctx) {
		return
	}
	wasUnread := w.unread.Swap(true)
	if !wasUnread {
		w.backend.Logger.Warn("hotrepo: the catalog cannot be read, so queries are not cached; reading from PostgreSQL", "cause", cause)
	}
}
