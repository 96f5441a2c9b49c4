package engine

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// An End is one side of a foreign key.
type End[R any] struct {
	table     *model.Table
	startRead func(context.Context, *Session) *repo.Read
	decode    func([]string) ([]R, error)
	lookup    *Lookup
	key       func(*Key, R)
}

// End returns the side at t, whose rows l finds by the values that key takes from one.
func (t *Table[R, K]) End(l *Lookup, key func(*Key, R)) End[R] {
	return End[R]{t.model, t.startRead, t.decodeAll, l, key}
}

// A Relation is a foreign key from rows C to rows P.
type Relation[C, P any] struct {
	Child  End[C]
	Parent End[P]
}

// Parents returns the parent of each of rows, or nil if it has none that is live.
func (r Relation[C, P]) Parents(ctx context.Context, s *Session, rows []C) ([]*P, error) {
	linked, err := across(ctx, s, "Load", r.Child.lookup.Name, r.Child, r.Parent, model.ParentID, rows)
	if err != nil {
		return nil, err
	}
	parents := make([]*P, len(rows))
	for i, found := range linked {
		if len(found) > 0 {
			parents[i] = &found[0]
		}
	}
	return parents, nil
}

// Children returns the live children of each of parents.
func (r Relation[C, P]) Children(ctx context.Context, s *Session, parents []P) ([][]C, error) {
	return across(ctx, s, "ListBy", r.Child.lookup.Name, r.Parent, r.Child, model.ChildrenID, parents)
}

// A recoder turns an id for one lookup into that for the other end's.
type recoder func(id string, from, to *Lookup) (string, error)

// across returns, for each of rows, those at the other end that it is linked to.
func across[A, B any](ctx context.Context, s *Session, verb, noun string, from End[A], to End[B], recode recoder, rows []A) (_ [][]B, err error) {
	c := to.startRead(ctx, s)
	defer c.End(ctx, verb, noun, &err)
	ids, err := idsOf(s, from.table, from.key, rows)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		ids[i], err = recode(id, from.lookup, to.lookup)
		if err != nil {
			return nil, err
		}
	}
	found, err := c.Find(ctx, to.lookup, ids)
	if err != nil {
		return nil, err
	}
	linked := make([][]B, len(rows))
	for i, list := range found {
		linked[i], err = to.decode(list.Rows)
		if err != nil {
			return nil, err
		}
	}
	return linked, nil
}
