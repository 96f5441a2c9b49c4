package fleet

import (
	"cmp"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// noticeDelay is how long a table's cache may be off before the log says so.
const noticeDelay = 1500 * time.Millisecond

// Off returns why all or part of the cache of the table at index is not being read,
// and the error behind that if there is one. The reason is empty if it is in full use.
func (h *Heartbeat) Off(index int) (reason string, cause error) {
	h.mu.Lock()
	serverError := cmp.Or(h.serverErrors...)
	failure := h.failure
	h.mu.Unlock()
	view := h.membership.View()
	whyUncached := h.catalog.WhyUncached(index)
	settings := h.backend.Tables[index].Cache
	if settings == nil {
		return "", nil
	}
	table := view.Tables[index]
	hasLocalTier := h.backend.Invalidations != nil && settings.LocalRows > 0
	switch {
	case h.backend.Tasks.Closed():
		return "the DB is closed", nil
	case whyUncached != "":
		return whyUncached, nil
	case serverError != nil:
		return "a Redis server is out of use", serverError
	case view.Elsewhere != 0:
		return "another process on this database uses another Redis server or database number; unless the cache is being moved, give them all the same", nil
	case view.Self == nil || h.backend.Trust.Readable(task.Now()) != cache.AllStripes:
		return "the journal is not being drained", failure
	case table.Disputed != 0:
		return "another process keeps it elsewhere, or not at all; that ends when one of the two has gone, and the writes then running have ended", nil
	case !table.PlanKnown || hasLocalTier && !table.LocalTier:
		return "its lists, lookups or local tier wait for the writes that were running when this process started; look for an open transaction in pg_stat_activity", nil
	}
	return "", nil
}

// notices are what the log has been told.
type notices struct {
	since   map[notice]time.Duration // when each began, or logged
	outage  bool                     // the last beat found PostgreSQL down
	alarmed bool                     // a warning has been logged, and its end has not
}

// logged stands in place of the time of a notice that has been logged.
const logged = -1

// A notice is a reason why the cache of a table is off.
type notice struct {
	table  int
	reason string
}

// notify logs each condition once, when it has lasted, and then its end.
func (h *Heartbeat) notify(outage bool, cause error) {
	log := h.backend.Logger
	now := task.Now()
	if outage && !h.notices.outage {
		log.Warn("hotrepo: PostgreSQL is unreachable; serving what is cached", "cause", cause)
		h.notices.alarmed = true
	}
	since := map[notice]time.Duration{}
	due := map[string][]string{}
	causes := map[string]error{}
	for i, t := range h.backend.Tables {
		reason, cause := h.Off(i)
		if reason == "" {
			continue
		}
		n := notice{i, reason}
		since[n] = cmp.Or(h.notices.since[n], now)
		if since[n] != logged && now-since[n] >= noticeDelay {
			since[n] = logged
			due[reason] = append(due[reason], t.Name)
			causes[reason] = cause
		}
	}
	for reason, tables := range due {
		attributes := []any{"tables", tables, "reason", reason}
		if causes[reason] != nil {
			attributes = append(attributes, "cause", causes[reason])
		}
		log.Warn("hotrepo: the cache is off; reading from PostgreSQL", attributes...)
		h.notices.alarmed = true
	}
	h.notices.since = since
	h.notices.outage = outage
	if h.notices.alarmed && !outage && len(since) == 0 {
		log.Info("hotrepo: the cache is in full use again")
		h.notices.alarmed = false
	}
}
