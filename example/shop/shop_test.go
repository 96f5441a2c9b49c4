package shop_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/example/shop"
	"github.com/hotrepo/hotrepo/example/store"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const user, kettle, mug = 1, 1, 2

func open(t *testing.T) *store.DB {
	t.Helper()
	url := testenv.Database(t, store.SchemaSQL, `
		INSERT INTO users (email, name) VALUES ('a@example.com', 'A');
		INSERT INTO products (sku, name, price, stock, version) VALUES ('K', 'Kettle', 40, 5, 1), ('M', 'Mug', 8.10, 60, 1)`,
		store.SupportSQL)
	db, err := store.Open(t.Context(), testenv.Pool(t, url), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

// expect reads a product until the cache has it, and checks every answer.
func expect(t *testing.T, db *store.DB, id int64, price string, stock int32) {
	t.Helper()
	testenv.Eventually(t, "the product is cached", func() bool {
		return querytest.Count(t.Context(), func(ctx context.Context) {
			p, err := db.Product.GetByID(ctx, id)
			if err != nil || !p.Price.Equal(decimal.RequireFromString(price)) || p.Stock != stock {
				t.Fatalf("got %+v, %v; want the price %s and the stock %d", p, err, price, stock)
			}
		}) == 0
	})
}

func TestCheckout(t *testing.T) {
	db := open(t)
	expect(t, db, kettle, "40", 5)
	order, err := shop.Checkout(t.Context(), db, user, shop.Cart{kettle: 2, mug: 3})
	if err != nil || order.Total.String() != "104.3" {
		t.Fatalf("got %+v, %v", order, err)
	}
	expect(t, db, kettle, "40", 3)
	item, err := db.OrderItem.GetByID(t.Context(), store.OrderItemKey{OrderID: order.ID, LineNo: 2})
	if err != nil || item.ProductID != mug || item.Quantity != 3 {
		t.Errorf("got %+v, %v", item, err)
	}
}

func TestRefusedCheckoutChangesNothing(t *testing.T) {
	db := open(t)
	for _, c := range []struct {
		cart shop.Cart
		want error
	}{
		{shop.Cart{kettle: 1, mug: 61}, shop.ErrOutOfStock},
		{shop.Cart{kettle: 1, 99: 1}, runtime.ErrNotFound},
		{shop.Cart{kettle: -1}, shop.ErrBadCart},
		{nil, shop.ErrBadCart},
	} {
		if _, err := shop.Checkout(t.Context(), db, user, c.cart); !errors.Is(err, c.want) {
			t.Errorf("%v: got %v, want %v", c.cart, err, c.want)
		}
		expect(t, db, kettle, "40", 5)
	}
	if n, err := db.Order.Count(t.Context(), store.OrderWhere{}); n != 0 || err != nil {
		t.Errorf("there are %d orders, %v", n, err)
	}
}

func TestCheckoutsNeverOversell(t *testing.T) {
	db := open(t)
	var sold atomic.Int32
	var buyers sync.WaitGroup
	for range 12 {
		buyers.Go(func() {
			if _, err := shop.Checkout(t.Context(), db, user, shop.Cart{kettle: 1, mug: 1}); err == nil {
				sold.Add(1)
			} else if !errors.Is(err, shop.ErrOutOfStock) {
				t.Error(err)
			}
		})
	}
	buyers.Wait()
	if sold.Load() != 5 {
		t.Errorf("sold %d of 5 kettles", sold.Load())
	}
	expect(t, db, kettle, "40", 0)
	expect(t, db, mug, "8.10", 55)
}

func TestPlainSQLIsVisibleToTheNextCachedRead(t *testing.T) {
	db := open(t)
	expect(t, db, mug, "8.10", 60)
	if n, err := shop.Sale(t.Context(), db, 10, 50); n != 1 || err != nil {
		t.Fatalf("got %d, %v", n, err)
	}
	expect(t, db, mug, "7.29", 60)
	expect(t, db, kettle, "40", 5)
}
