package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/shopspring/decimal"

	"example.com/app/store"
)

func TestUpdateTriggers(t *testing.T) {
	a, ctx := open(t), t.Context()
	before := must(a.db.Film.GetByID(ctx, 7))
	edited := must(a.db.Film.Edit(ctx, 7, store.FilmEdit{Title: runtime.Some("QUOKKA")}))
	if !edited.LastUpdate.After(before.LastUpdate) || edited.Fulltext == before.Fulltext {
		t.Errorf("Edit's result lacks the triggers' work: %+v", edited)
	}
	a.table("Film").stored(t, "after Edit", valueOf(edited))

	must(a.sql.Exec(ctx, "UPDATE film SET length = length WHERE film_id = 7"))
	eventually(t, "another program's write is seen", func() bool {
		return must(a.db.Film.GetByID(ctx, 7)).LastUpdate.After(edited.LastUpdate)
	})
}

// The trigger on the child table fires too when a key cascades.
func TestCascadeOfKey(t *testing.T) {
	a, ctx := open(t), t.Context()
	before := must(a.db.City.GetByID(ctx, 9))
	a.inTx(t, "UPDATE country SET country_id = 900 WHERE country_id = $1", before.CountryID)
	after := must(a.db.City.GetByID(ctx, 9))
	if after.CountryID != 900 || !after.LastUpdate.After(before.LastUpdate) {
		t.Errorf("the city is %+v", after)
	}
}

func TestPartitionedPayment(t *testing.T) {
	a, ctx := open(t), t.Context()
	payments := a.table("Payment")
	mine := store.PaymentWhere{CustomerID: runtime.Some[int32](5)}
	agree := func(when string) {
		t.Helper()
		page := must(a.db.Payment.List(ctx, store.PaymentQuery{Where: mine, PageSize: 100}))
		payments.same(t, when, payments.query(t, "WHERE customer_id = 5"+payments.inOrder()), items(valueOf(page.Rows)))
	}
	agree("at first")

	march := time.Date(2022, 3, 15, 0, 0, 0, 0, time.UTC)
	p := must(a.db.Payment.Add(ctx, store.PaymentAdd{CustomerID: 5, StaffID: 1, RentalID: 9, Amount: decimal.New(1, 0), PaymentDate: march}))
	key := store.PaymentKey{PaymentDate: march, PaymentID: p.PaymentID}
	agree("after Add")

	a.inTx(t, "UPDATE payment_p2022_03 SET amount = 2 WHERE payment_id = $1", p.PaymentID)
	agree("after a write to the partition")

	a.inTx(t, "UPDATE payment SET payment_date = payment_date + '744 hours' WHERE payment_id = $1", p.PaymentID)
	agree("after a move to another partition")
	if _, err := a.db.Payment.GetByID(ctx, key); !errors.Is(err, runtime.ErrNotFound) {
		t.Errorf("the old key gives %v", err)
	}

	key.PaymentDate = march.Add(744 * time.Hour)
	must(a.db.Payment.GetByID(ctx, key))
	must(a.sql.Exec(ctx, "TRUNCATE payment_p2022_04"))
	eventually(t, "the partition's TRUNCATE is seen", func() bool {
		_, err := a.db.Payment.GetByID(ctx, key)
		return errors.Is(err, runtime.ErrNotFound) && must(a.db.Payment.Count(ctx, mine)) == int64(len(payments.query(t, "WHERE customer_id = 5")))
	})
	agree("after TRUNCATE")
}
