package repo

import (
	"context"
	"strconv"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

var countKind = entryKind{needsPlan: true, statsIn: func(s *runtime.TableStats) *runtime.ReadStats { return &s.Counts }}

// A countSource is the [entrySource] of one entry, which every page and order of its filter shares.
type countSource struct{ *model.Filter }

func (countSource) kind() *entryKind { return &countKind }

// name begins with a zero, as no row's id does.
func (n countSource) name() string { return string(n.AppendName([]byte{0, 'c'})) }

func (n countSource) place(t *Table, name string) cache.Place {
	return t.keys.PlaceOfList(name, t.Seeds(n.Conditions, nil))
}

func (n countSource) load(ctx context.Context, c *Read, run runner, _ []string) ([]cache.LoadedValue, error) {
	records, err := run(ctx, statement.Count(c.t.Model(), n.Filter))
	if err != nil {
		return nil, err
	}
	return loadedCount(records[0].Extras[0]), nil
}

func loadedCount(count int64) []cache.LoadedValue {
	return []cache.LoadedValue{{Value: strconv.FormatInt(count, 10)}}
}

// Count returns how many live rows match f.
func (c *Read) Count(ctx context.Context, f *model.Filter) (int64, error) {
	if err := c.t.Invalid(f.Errs...); err != nil {
		return 0, err
	}
	c.RestrictToTenant(c.t.Model(), f)
	r := c.readerOf(countSource{f})
	name := countSource{f}.name()
	r.skipUnlessPaying(name)
	defer r.settleCredit()
	value, err := r.value(ctx, name)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(value, 10, 64)
}
