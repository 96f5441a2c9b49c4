package engine

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime/codec"
)

// An End is one side of a foreign key.
type End[R any] struct {
	layout *layout
	decode func([]string) ([]R, error)
	lookup *Lookup
	key    func(*Key, R)
}

// End returns the side at t, whose rows l finds by the values that key takes from one.
func (t *Table[R, K]) End(l *Lookup, key func(*Key, R)) End[R] {
	return End[R]{t.layout, t.decodeAll, l, key}
}

// A Relation is a foreign key from rows C to rows P.
type Relation[C, P any] struct {
	Child  End[C]
	Parent End[P]
}

// Parents returns the parent of each of rows, or nil if it has none that is live.
func (r Relation[C, P]) Parents(ctx context.Context, s *Session, rows []C) ([]*P, error) {
	groups, err := across(ctx, s, "Load", r.Child.lookup.Name, r.Child, r.Parent, rows)
	if err != nil {
		return nil, err
	}
	parents := make([]*P, len(rows))
	for i, g := range groups {
		if len(g) > 0 {
			parents[i] = &g[0]
		}
	}
	return parents, nil
}

// Children returns the live children of each of parents.
func (r Relation[C, P]) Children(ctx context.Context, s *Session, parents []P) ([][]C, error) {
	return across(ctx, s, "ListBy", r.Child.lookup.Name, r.Parent, r.Child, parents)
}

// across returns, for each of rows, those at the other end that it is linked to.
func across[A, B any](ctx context.Context, s *Session, verb, noun string, from End[A], to End[B], rows []A) (_ [][]B, err error) {
	c := s.begin(ctx, to.layout)
	defer c.end(ctx, verb, noun, &err)
	ids := idsOf(from.key, rows...)
	for i, id := range ids {
		ids[i] = recode(id, from.lookup.parts, to.lookup.parts)
	}
	groups, err := c.find(ctx, to.lookup, ids)
	if err != nil {
		return nil, err
	}
	linked := make([][]B, len(rows))
	for i, g := range groups {
		if linked[i], err = to.decode(g.rows); err != nil {
			return nil, err
		}
	}
	return linked, nil
}

// recode returns the values of id in the types of other parts, or "" if those
// cannot hold them.
func recode(id string, from, to []part) string {
	var out []byte
	for i, f := range split(make([]codec.Field, 0, 4), id) {
		if from[i].format != to[i].format {
			text, err := from[i].format.Text(f.Data)
			if err == nil {
				f.Data, err = to[i].format.Parse(text)
			}
			if err != nil {
				return ""
			}
		}
		out = f.Append(out)
	}
	return string(out)
}
