package repo

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/store"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// Limits are what the tables of one DB share.
type Limits struct {
	auditShare float64
	loads      loadGate
	audits     chan struct{} // a semaphore
	hints      hintCache
	history    history
	copies     *store.Budget
}

// NewLimits allows so many loads at once and so much memory, and audits a share of calls.
func NewLimits(loads int, memory settings.MemoryBytes, auditShare float64) *Limits {
	forHistory := memory.ForHints() / 32
	return &Limits{
		auditShare: auditShare,
		loads:      loadGate{free: loads},
		audits:     make(chan struct{}, maxAudits),
		hints:      newHintCache(memory.ForHints() - forHistory),
		history:    newHistory(forHistory),
		copies:     store.NewBudget(memory.ForValues()),
	}
}

// A Table is a table as one DB reads and writes it.
type Table struct {
	*reach.Table
	*Limits
	db    *DB
	index int // among the process's tables
	keys  *cache.TableKeys

	shape    uint64
	expireAt *cache.Daily
	states   sync.Map         // from *entryKind to *kindState
	rowState *kindState       // the busiest of them
	tier     *store.LocalTier // nil without the local tier
	shared   task.Next[sharedKey, []Record]

	counters counters

	compared, mismatched atomic.Uint64 // by audits
}

// NewTable returns the table that is at index among those of db's process.
func NewTable(db *DB, index int, table *reach.Table, limits *Limits) (*Table, error) {
	t := &Table{Table: table, Limits: limits, db: db, index: index, keys: db.Backend.Keys.Table(table.Name)}
	c := t.Cache
	if c == nil {
		return t, nil
	}
	if c.ExpireZone != "" {
		zone, err := time.LoadLocation(c.ExpireZone)
		if err != nil {
			return nil, err
		}
		t.expireAt = &cache.Daily{Hour: int(c.ExpireAt / time.Hour), Minute: int(c.ExpireAt % time.Hour / time.Minute), Zone: zone}
	}
	if db.Backend.Invalidations != nil && c.LocalRows > 0 {
		t.tier = store.NewLocalTier(db.Backend.Invalidations, limits.copies, c, len(t.Columns))
	}
	// Pools whose search_path finds different tables share keys, and not values.
	t.shape = t.Shape()
	if db.Catalog.Opened.Tables[index].Schema != "" {
		t.shape ^= xxhash.Sum64String(db.Catalog.Opened.Tables[index].Schema)
	}
	t.rowState = t.stateOf(&rowKind)
	return t, nil
}
