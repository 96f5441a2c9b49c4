package service

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/store"
)

// HotWordService is what the application does with [store.HotWord].
type HotWordService struct{ *Core }

// List returns one page of rows.
func (s HotWordService) List(ctx context.Context, q store.HotWordQuery) (runtime.Page[store.HotWord], error) {
	if err := s.authorize(ctx, rest.ActionRead, store.HotWordREST.Table); err != nil {
		return runtime.Page[store.HotWord]{}, err
	}
	return s.DB.HotWord.List(ctx, q)
}

// Get returns a row.
func (s HotWordService) Get(ctx context.Context, id store.HotWordID) (store.HotWord, error) {
	if err := s.authorize(ctx, rest.ActionRead, store.HotWordREST.Table); err != nil {
		return store.HotWord{}, err
	}
	return s.DB.HotWord.GetByID(ctx, id)
}

// Add adds a row.
func (s HotWordService) Add(ctx context.Context, add store.HotWordAdd) (store.HotWord, error) {
	if err := s.authorize(ctx, rest.ActionAdd, store.HotWordREST.Table); err != nil {
		return store.HotWord{}, err
	}
	row, err := s.DB.HotWord.Add(ctx, add)
	if err == nil {
		s.record(ctx, rest.Added(store.HotWordREST, row))
	}
	return row, err
}

// Edit changes a row.
func (s HotWordService) Edit(ctx context.Context, id store.HotWordID, edit store.HotWordEdit) (store.HotWord, error) {
	if err := s.authorize(ctx, rest.ActionEdit, store.HotWordREST.Table); err != nil {
		return store.HotWord{}, err
	}
	row, err := s.DB.HotWord.Edit(ctx, id, edit)
	if err == nil {
		s.record(ctx, rest.Edited(store.HotWordREST, id, edit))
	}
	return row, err
}

// Remove removes a row.
func (s HotWordService) Remove(ctx context.Context, id store.HotWordID, options ...runtime.RowOption) error {
	if err := s.authorize(ctx, rest.ActionRemove, store.HotWordREST.Table); err != nil {
		return err
	}
	err := s.DB.HotWord.Remove(ctx, id, options...)
	if err == nil {
		s.record(ctx, rest.Removed(store.HotWordREST, 1, id))
	}
	return err
}

// RemoveMany removes those of the rows that exist, and returns their number.
func (s HotWordService) RemoveMany(ctx context.Context, ids []store.HotWordID) (int64, error) {
	if err := s.authorize(ctx, rest.ActionRemove, store.HotWordREST.Table); err != nil {
		return 0, err
	}
	n, err := s.DB.HotWord.RemoveMany(ctx, ids)
	if err == nil && n > 0 {
		s.record(ctx, rest.Removed(store.HotWordREST, n, ids...))
	}
	return n, err
}
