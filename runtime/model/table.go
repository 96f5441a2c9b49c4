package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/codec"
)

// StampSQL is an expression for the roster's stamp. The stamp is kept in a
// sequence, so even a transaction with an old snapshot reads its present value.
// The function costs a write less than a subquery would.
const StampSQL = `coalesce(pg_sequence_last_value('hotrepo_roster_stamp'), 1)`

// A Spec describes one table.
type Spec struct {
	Name          string
	From          string // its name in SQL
	Select        string // the SQL for its columns, in a statement that calls it t
	SelectSecrets string // likewise for its secrets as themselves
	View          bool
	Shared        bool // the schema lets every tenant see whatever it shows
	Columns       []Ref
	ByID          *Lookup   // nil if there is no key
	Unique        []*Lookup // the other unique keys
	Children      []*Lookup // the foreign keys
	Order         []string  // the default order, as in [PageRequest]
	Guards        []string  // what a trigger must check of a tenant's writes
	Cache         *Cache    // nil if it is not cached
}

// A Lookup finds rows by the values of some columns.
type Lookup struct {
	Name  string // follows GetBy, UpsertBy or ListBy in the name of a method
	Parts []Ref
	SQL   string // as package statement writes it

	// Set by [NewTable]:
	On     []Part
	Exact  bool      // it is unique, and each of its values has one key text
	Used   []*Column // they decide which rows it finds, and in what order
	Secret bool      // it has a secret part
	// HasTenantPart is true if the tenant column has been added to Parts. The session's tenant is its value.
	HasTenantPart bool
	Prefix        string // tells its names from those of any other read
}

// Cache holds a table's cache settings, as the schema names them.
type Cache struct {
	RowTTL, ListTTL, NullTTL time.Duration
	Jitter                   float64
	LockTTL, LockWait        time.Duration
	RefreshAhead             time.Duration
	RefreshShare             float64
	Capture                  bool

	ExpireAt   time.Duration // since midnight in ExpireZone
	ExpireZone string        // empty without expire_at

	LocalRows int // 0 without the local tier
	// The local tier has one of these.
	Lease, MaxStale time.Duration
}

// A Table is a Spec with its references resolved.
type Table struct {
	Spec
	Columns, Key             []*Column
	Order                    []Sort
	Deleted, Version, Tenant *Column // nil if there is none
	Auto, Secrets            []*Column

	named map[string]*Column
	sorts map[string]Sort
}

// A Sort is one term of an order.
type Sort struct {
	*Column
	Desc bool
}

// NewTable completes the columns and lookups of spec, which belong to no other table.
func NewTable(spec Spec) *Table {
	t := &Table{Spec: spec, named: map[string]*Column{}, sorts: map[string]Sort{}}
	for i, ref := range spec.Columns {
		c := ColumnOf(ref)
		c.Index = i
		c.Quoted = pgx.Identifier{c.Name}.Sanitize()
		t.Columns = append(t.Columns, c)
		t.named[c.Name] = c
		t.addSorts(c)
		switch {
		case c.Is(DeletedAt):
			t.Deleted = c
		case c.Is(RowVersion):
			t.Version = c
		case c.Is(Tenant):
			t.Tenant = c
		case c.Is(Secret):
			t.Secrets = append(t.Secrets, c)
		}
	}
	t.Auto = t.Having(func(c *Column) bool {
		return c.Is(CreatedAt | UpdatedAt | DeletedAt | CreatedBy | UpdatedBy | RowVersion)
	})
	for _, name := range spec.Order {
		t.Order = append(t.Order, t.sorts[name])
	}
	if t.ByID != nil {
		t.ByID.resolve(true, nil)
		t.Key = t.ByID.Used
	}
	for _, l := range t.Unique {
		l.resolve(true, nil)
	}
	for _, l := range t.Children {
		hasTenant := slices.ContainsFunc(l.Parts, func(ref Ref) bool { return ColumnOf(ref) == t.Tenant })
		l.HasTenantPart = t.Tenant != nil && !hasTenant
		if l.HasTenantPart {
			l.Parts = append(l.Parts, t.Tenant)
		}
		l.resolve(false, t.Order)
	}
	return t
}

// addSorts gives t the names by which an order can refer to c.
func (t *Table) addSorts(c *Column) {
	name := c.PublicName()
	t.sorts["+"+name] = Sort{Column: c}
	t.sorts["-"+name] = Sort{Column: c, Desc: true}
	if strings.IndexAny(name, "+-") != 0 { // a name that begins like a direction must always be given one
		t.sorts[name] = Sort{Column: c}
	}
}

// Lookups returns t's lookups: by its key, by its other unique keys, and by its foreign keys.
func (t *Table) Lookups() []*Lookup {
	if t.ByID == nil {
		return slices.Concat(t.Unique, t.Children)
	}
	return slices.Concat([]*Lookup{t.ByID}, t.Unique, t.Children)
}

// Having returns the columns that keep is true of.
func (t *Table) Having(keep func(*Column) bool) []*Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return !keep(c) })
}

func (l *Lookup) resolve(unique bool, order []Sort) {
	l.Exact = unique
	for _, ref := range l.Parts {
		p := ref.part()
		l.On = append(l.On, p)
		l.Used = append(l.Used, p.Column)
		l.Exact = l.Exact && p.Exact() && p.Plain()
		l.Secret = l.Secret || p.Is(Secret)
	}
	for _, s := range order {
		l.Used = append(l.Used, s.Column)
	}
	l.Prefix = fmt.Sprintf("\x00%x ", xxhash.Sum64String(l.SQL))
}

// Admits reports whether a row could have the values of id.
func (l *Lookup) Admits(id string, enforced Enforced) bool {
	if id == "" {
		return false
	}
	for _, p := range l.On {
		var f codec.Field
		f, id, _ = codec.Cut(id)
		if !p.admits(f.Data, enforced) {
			return false
		}
	}
	return true
}
