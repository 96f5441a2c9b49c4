// Package shop is application code on top of the generated package store.
package shop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/example/store"
	"github.com/hotrepo/hotrepo/runtime"
)

// The reasons for which Checkout refuses a cart.
var (
	ErrBadCart    = errors.New("a cart needs products, and at least one of each")
	ErrOutOfStock = errors.New("out of stock")
)

// A Cart has a quantity for each product's id.
type Cart map[int64]int32

// Checkout takes the cart's products from stock and records the order, at the
// prices of this moment. It does all of that or nothing.
func Checkout(ctx context.Context, db *store.DB, userID int64, cart Cart) (order store.Order, _ error) {
	if len(cart) == 0 || slices.Min(slices.Collect(maps.Values(cart))) < 1 {
		return order, ErrBadCart
	}
	err := db.Tx(ctx, func(tx *store.Tx) (err error) {
		var items []store.OrderItemAdd
		var total decimal.Decimal
		// Checkouts that lock products in one order cannot deadlock.
		for i, id := range slices.Sorted(maps.Keys(cart)) {
			product, err := take(ctx, tx, id, cart[id])
			if err != nil {
				return fmt.Errorf("product %d: %w", id, err)
			}
			items = append(items, store.OrderItemAdd{LineNo: int32(i + 1), ProductID: id, Quantity: cart[id], Price: product.Price})
			total = total.Add(product.Price.Mul(decimal.NewFromInt32(cart[id])))
		}
		if order, err = tx.Order.Add(ctx, store.OrderAdd{UserID: userID, Total: runtime.Some(total)}); err != nil {
			return err
		}
		for i := range items {
			items[i].OrderID = order.ID
		}
		_, err = tx.OrderItem.AddMany(ctx, items)
		return err
	})
	if err != nil {
		return store.Order{}, err
	}
	return order, nil
}

// take relies on the schema: stock is a counter, and its min is 0.
func take(ctx context.Context, tx *store.Tx, id int64, quantity int32) (store.Product, error) {
	product, err := tx.Product.Edit(ctx, id, store.ProductEdit{StockBy: runtime.Some(-quantity)})
	if _, broken := errors.AsType[*runtime.ValidationError](err); broken {
		err = ErrOutOfStock
	}
	return product, err
}
