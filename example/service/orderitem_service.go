package service

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/store"
)

// OrderItemService is what the application does with [store.OrderItem].
type OrderItemService struct{ *Core }

// List returns one page of rows.
func (s OrderItemService) List(ctx context.Context, q store.OrderItemQuery) (runtime.Page[store.OrderItem], error) {
	if err := s.authorize(ctx, rest.ActionRead, store.OrderItemREST.Table); err != nil {
		return runtime.Page[store.OrderItem]{}, err
	}
	return s.DB.OrderItem.List(ctx, q)
}

// Get returns a row.
func (s OrderItemService) Get(ctx context.Context, id store.OrderItemID) (store.OrderItem, error) {
	if err := s.authorize(ctx, rest.ActionRead, store.OrderItemREST.Table); err != nil {
		return store.OrderItem{}, err
	}
	return s.DB.OrderItem.GetByID(ctx, id)
}

// Add adds a row.
func (s OrderItemService) Add(ctx context.Context, add store.OrderItemAdd) (store.OrderItem, error) {
	if err := s.authorize(ctx, rest.ActionAdd, store.OrderItemREST.Table); err != nil {
		return store.OrderItem{}, err
	}
	row, err := s.DB.OrderItem.Add(ctx, add)
	if err == nil {
		s.record(ctx, rest.Added(store.OrderItemREST, row))
	}
	return row, err
}

// Edit changes a row.
func (s OrderItemService) Edit(ctx context.Context, id store.OrderItemID, edit store.OrderItemEdit) (store.OrderItem, error) {
	if err := s.authorize(ctx, rest.ActionEdit, store.OrderItemREST.Table); err != nil {
		return store.OrderItem{}, err
	}
	row, err := s.DB.OrderItem.Edit(ctx, id, edit)
	if err == nil {
		s.record(ctx, rest.Edited(store.OrderItemREST, id, edit))
	}
	return row, err
}

// Remove removes a row.
func (s OrderItemService) Remove(ctx context.Context, id store.OrderItemID, options ...runtime.RowOption) error {
	if err := s.authorize(ctx, rest.ActionRemove, store.OrderItemREST.Table); err != nil {
		return err
	}
	err := s.DB.OrderItem.Remove(ctx, id, options...)
	if err == nil {
		s.record(ctx, rest.Removed(store.OrderItemREST, 1, id))
	}
	return err
}

// RemoveMany removes those of the rows that exist, and returns their number.
func (s OrderItemService) RemoveMany(ctx context.Context, ids []store.OrderItemID) (int64, error) {
	if err := s.authorize(ctx, rest.ActionRemove, store.OrderItemREST.Table); err != nil {
		return 0, err
	}
	n, err := s.DB.OrderItem.RemoveMany(ctx, ids)
	if err == nil && n > 0 {
		s.record(ctx, rest.Removed(store.OrderItemREST, n, ids...))
	}
	return n, err
}
