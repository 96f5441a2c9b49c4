package repo

import (
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// The misses that have no details. Nobody changes them.
var (
	beingWritten = runtime.Miss{Reason: runtime.MissBeingWritten}
	tooLarge     = runtime.Miss{Reason: runtime.MissTooLarge}
	notPaying    = runtime.Miss{Reason: runtime.MissNotPaying}

	inTransaction = neverCached("it is in a transaction")
	bypassed      = neverCached("its context is from runtime.Bypass")
	tableUncached = neverCached("the table is not cached")
	wholeTable    = neverCached("it goes through the whole table")
	readsSecrets  = neverCached("it reads secrets")
	inexactSecret = neverCached("it looks up a secret whose equal values can be spelled differently")
)

func neverCached(why string) runtime.Miss {
	return runtime.Miss{Reason: runtime.MissNeverCached, Why: why}
}

func unavailable(why string) *runtime.Miss {
	return &runtime.Miss{Reason: runtime.MissUnavailable, Why: why}
}

// noteMiss records that c goes to PostgreSQL, and why. Only the first reason is kept.
func (c *Call) noteMiss(why *runtime.Miss) {
	c.noteSource(runtime.SourceDatabase)
	if c.miss == nil {
		c.miss = why
	}
}

// skipCache keeps c from using the cache. Only the first reason is kept.
func (c *Read) skipCache(why *runtime.Miss) {
	c.useCache = false
	if c.skipped == nil {
		c.skipped = why
	}
}

// whyUncached returns why c does not use the cache at all.
func (c *Read) whyUncached() *runtime.Miss {
	switch {
	case c.Tx != nil:
		return &inTransaction
	case c.Options.Bypass:
		return &bypassed
	case c.skipped != nil:
		return c.skipped
	case c.t.Cache == nil:
		return &tableUncached
	default:
		return unavailable(c.DB.Catalog.WhyUncached(c.t.index))
	}
}

// whyMissed returns why e, which has been read, is no hit.
func (r reader) whyMissed(e *cache.Entry) runtime.Miss {
	miss := runtime.Miss{Reason: e.Miss}
	switch {
	case e.Blamed != "":
		miss.Table, miss.Column = cache.Subject(e.Blamed)
		miss.Flushed = e.Miss == runtime.MissDropped && cache.IsEpoch(e.Blamed)
	case e.Miss == runtime.MissNone: // the call may not read it
		miss.Reason = runtime.MissUnavailable
	case e.Miss == runtime.MissFirstRead:
		miss = r.whyAbsent(e.Name)
	}
	return miss
}

// whyAbsent returns what the history suggests has become of the entry called name.
func (r reader) whyAbsent(name string) runtime.Miss {
	past, _ := r.recall(name)
	switch {
	case past.refreshAt == 0:
		return runtime.Miss{Reason: runtime.MissFirstRead}
	case r.state.byValue && cache.NowMilli()/1000 < int64(past.refreshAt):
		return runtime.Miss{Reason: runtime.MissDropped, Table: r.t.Name}
	default:
		return runtime.Miss{Reason: runtime.MissExpired}
	}
}
