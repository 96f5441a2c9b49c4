package service

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/store"
)

// OrderService is what the application does with [store.Order].
type OrderService struct{ *Core }

// List returns one page of rows.
func (s OrderService) List(ctx context.Context, q store.OrderQuery) (runtime.Page[store.Order], error) {
	if err := s.authorize(ctx, rest.ActionRead, store.OrderREST.Table); err != nil {
		return runtime.Page[store.Order]{}, err
	}
	return s.DB.Order.List(ctx, q)
}

// Get returns a row.
func (s OrderService) Get(ctx context.Context, id store.OrderID) (store.Order, error) {
	if err := s.authorize(ctx, rest.ActionRead, store.OrderREST.Table); err != nil {
		return store.Order{}, err
	}
	return s.DB.Order.GetByID(ctx, id)
}

// Add adds a row.
func (s OrderService) Add(ctx context.Context, add store.OrderAdd) (store.Order, error) {
	if err := s.authorize(ctx, rest.ActionAdd, store.OrderREST.Table); err != nil {
		return store.Order{}, err
	}
	row, err := s.DB.Order.Add(ctx, add)
	if err == nil {
		s.record(ctx, rest.Added(store.OrderREST, row))
	}
	return row, err
}

// Edit changes a row.
func (s OrderService) Edit(ctx context.Context, id store.OrderID, edit store.OrderEdit) (store.Order, error) {
	if err := s.authorize(ctx, rest.ActionEdit, store.OrderREST.Table); err != nil {
		return store.Order{}, err
	}
	row, err := s.DB.Order.Edit(ctx, id, edit)
	if err == nil {
		s.record(ctx, rest.Edited(store.OrderREST, id, edit))
	}
	return row, err
}

// Remove removes a row.
func (s OrderService) Remove(ctx context.Context, id store.OrderID, options ...runtime.RowOption) error {
	if err := s.authorize(ctx, rest.ActionRemove, store.OrderREST.Table); err != nil {
		return err
	}
	err := s.DB.Order.Remove(ctx, id, options...)
	if err == nil {
		s.record(ctx, rest.Removed(store.OrderREST, 1, id))
	}
	return err
}

// RemoveMany removes those of the rows that exist, and returns their number.
func (s OrderService) RemoveMany(ctx context.Context, ids []store.OrderID) (int64, error) {
	if err := s.authorize(ctx, rest.ActionRemove, store.OrderREST.Table); err != nil {
		return 0, err
	}
	n, err := s.DB.Order.RemoveMany(ctx, ids)
	if err == nil && n > 0 {
		s.record(ctx, rest.Removed(store.OrderREST, n, ids...))
	}
	return n, err
}
