package service

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/store"
)

// UserService is what the application does with [store.User].
type UserService struct{ *Core }

// List returns one page of rows.
func (s UserService) List(ctx context.Context, q store.UserQuery) (runtime.Page[store.User], error) {
	if err := s.authorize(ctx, rest.ActionRead, store.UserREST.Table); err != nil {
		return runtime.Page[store.User]{}, err
	}
	return s.DB.User.List(ctx, q)
}

// Get returns a row.
func (s UserService) Get(ctx context.Context, id store.UserID) (store.User, error) {
	if err := s.authorize(ctx, rest.ActionRead, store.UserREST.Table); err != nil {
		return store.User{}, err
	}
	return s.DB.User.GetByID(ctx, id)
}

// Add adds a row.
func (s UserService) Add(ctx context.Context, add store.UserAdd) (store.User, error) {
	if err := s.authorize(ctx, rest.ActionAdd, store.UserREST.Table); err != nil {
		return store.User{}, err
	}
	row, err := s.DB.User.Add(ctx, add)
	if err == nil {
		s.record(ctx, rest.Added(store.UserREST, row))
	}
	return row, err
}

// Edit changes a row.
func (s UserService) Edit(ctx context.Context, id store.UserID, edit store.UserEdit) (store.User, error) {
	if err := s.authorize(ctx, rest.ActionEdit, store.UserREST.Table); err != nil {
		return store.User{}, err
	}
	row, err := s.DB.User.Edit(ctx, id, edit)
	if err == nil {
		s.record(ctx, rest.Edited(store.UserREST, id, edit))
	}
	return row, err
}

// Remove removes a row.
func (s UserService) Remove(ctx context.Context, id store.UserID, options ...runtime.RowOption) error {
	if err := s.authorize(ctx, rest.ActionRemove, store.UserREST.Table); err != nil {
		return err
	}
	err := s.DB.User.Remove(ctx, id, options...)
	if err == nil {
		s.record(ctx, rest.Removed(store.UserREST, 1, id))
	}
	return err
}

// RemoveMany removes those of the rows that exist, and returns their number.
func (s UserService) RemoveMany(ctx context.Context, ids []store.UserID) (int64, error) {
	if err := s.authorize(ctx, rest.ActionRemove, store.UserREST.Table); err != nil {
		return 0, err
	}
	n, err := s.DB.User.RemoveMany(ctx, ids)
	if err == nil && n > 0 {
		s.record(ctx, rest.Removed(store.UserREST, n, ids...))
	}
	return n, err
}
