package service

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/store"
)

// ProductService is what the application does with [store.Product].
type ProductService struct{ *Core }

// List returns one page of rows.
func (s ProductService) List(ctx context.Context, q store.ProductQuery) (runtime.Page[store.Product], error) {
	if err := s.authorize(ctx, rest.ActionRead, store.ProductREST.Table); err != nil {
		return runtime.Page[store.Product]{}, err
	}
	return s.DB.Product.List(ctx, q)
}

// Get returns a row.
func (s ProductService) Get(ctx context.Context, id store.ProductID) (store.Product, error) {
	if err := s.authorize(ctx, rest.ActionRead, store.ProductREST.Table); err != nil {
		return store.Product{}, err
	}
	return s.DB.Product.GetByID(ctx, id)
}

// Add adds a row.
func (s ProductService) Add(ctx context.Context, add store.ProductAdd) (store.Product, error) {
	if err := s.authorize(ctx, rest.ActionAdd, store.ProductREST.Table); err != nil {
		return store.Product{}, err
	}
	row, err := s.DB.Product.Add(ctx, add)
	if err == nil {
		s.record(ctx, rest.Added(store.ProductREST, row))
	}
	return row, err
}

// Edit changes a row.
func (s ProductService) Edit(ctx context.Context, id store.ProductID, edit store.ProductEdit) (store.Product, error) {
	if err := s.authorize(ctx, rest.ActionEdit, store.ProductREST.Table); err != nil {
		return store.Product{}, err
	}
	row, err := s.DB.Product.Edit(ctx, id, edit)
	if err == nil {
		s.record(ctx, rest.Edited(store.ProductREST, id, edit))
	}
	return row, err
}

// Remove removes a row.
func (s ProductService) Remove(ctx context.Context, id store.ProductID, options ...runtime.RowOption) error {
	if err := s.authorize(ctx, rest.ActionRemove, store.ProductREST.Table); err != nil {
		return err
	}
	err := s.DB.Product.Remove(ctx, id, options...)
	if err == nil {
		s.record(ctx, rest.Removed(store.ProductREST, 1, id))
	}
	return err
}

// RemoveMany removes those of the rows that exist, and returns their number.
func (s ProductService) RemoveMany(ctx context.Context, ids []store.ProductID) (int64, error) {
	if err := s.authorize(ctx, rest.ActionRemove, store.ProductREST.Table); err != nil {
		return 0, err
	}
	n, err := s.DB.Product.RemoveMany(ctx, ids)
	if err == nil && n > 0 {
		s.record(ctx, rest.Removed(store.ProductREST, n, ids...))
	}
	return n, err
}
