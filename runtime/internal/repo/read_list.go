package repo

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A List is some rows at one moment.
type List struct {
	Rows  []string
	Count int64 // of all the rows that match, if it was asked for
	More  bool  // there are rows after these
}

// A listSource is an [entrySource] whose values are encoded lists.
type listSource interface {
	entrySource
	// columns returns those that decide a list's members and their order.
	columns() []*model.Column
	// fetch is load for lists that will not be stored.
	fetch(ctx context.Context, c *Read, run runner, names []string) ([]List, error)
}

// narrowed returns run for the load of a list, which needs no more of its rows than their
// keys and the columns that it uses.
func (c *Read) narrowed(run runner, used []*model.Column) runner {
	return func(ctx context.Context, s statement.Statement) ([]Record, error) {
		return run(ctx, s.Only(slices.Concat(c.t.Key, used)))
	}
}

// lists returns the lists called names.
func (c *Read) lists(ctx context.Context, from listSource, names []string) ([]List, error) {
	r := c.readerOf(from)
	if !c.useCache {
		return from.fetch(ctx, c, r.uncachedRunner(), names)
	}
	assembled, err := r.assemble(ctx, names, []memberField{{c.readerOf(rowSource{}), from.columns()}}, c.t.parseList)
	if err != nil {
		return nil, err
	}

	found := make([]List, len(names))
	var lacking []int
	var lackingNames []string
	for i, a := range assembled {
		if a.parsedValue != nil {
			found[i] = List{Rows: a.memberRows, Count: a.count, More: a.more}
		} else {
			lacking = append(lacking, i)
			lackingNames = append(lackingNames, names[i])
		}
	}
	if lacking == nil {
		return found, nil
	}
	fetched, err := from.fetch(ctx, c, r.uncachedRunner(), lackingNames)
	for i, list := range fetched {
		found[lacking[i]] = list
	}
	return found, err
}

// listHeadSize is that of a list's first byte and its count.
const listHeadSize = 1 + 8

// encode returns the value of l: its first byte, its count, and then for each member a
// field that holds its id, and its digest.
func (l List) encode(key, used []*model.Column) string {
	if len(l.Rows) > runtime.MaxPageSize {
		return string(tooLong)
	}
	value := []byte{lastPage}
	if l.More {
		value[0] = morePages
	}
	value = binary.BigEndian.AppendUint64(value, uint64(l.Count))
	for _, row := range l.Rows {
		value = codec.Field{Data: string(model.Project(nil, row, key))}.Append(value)
		value = binary.BigEndian.AppendUint64(value, digestOf(row, used))
	}
	return string(value)
}

// parseList is the [parser] of t's lists.
func (t *Table) parseList(value string) *parsedValue {
	parsed := &parsedValue{value: value, members: make([][]member, 1)}
	if value == "" {
		return parsed
	}
	if len(value) < listHeadSize {
		return nil
	}
	parsed.more = value[0] == morePages
	parsed.count = int64(uint64At(value[1:]))
	for rest := value[listHeadSize:]; rest != ""; rest = rest[digestSize:] {
		var id codec.Field
		id, rest, _ = codec.Cut(rest)
		if len(rest) < digestSize || !model.WellFormed(id.Data, t.Key) {
			return nil
		}
		parsed.members[0] = append(parsed.members[0], t.newMember(id.Data, uint64At(rest)))
	}
	return parsed
}
