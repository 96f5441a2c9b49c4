package store_test

import (
	"errors"
	"testing"

	"github.com/hotrepo/hotrepo/runtime"

	"example.com/app/store"
)

func TestCascadeFourDeep(t *testing.T) {
	a, ctx := open(t), t.Context()
	scans := must(a.db.Tally.GetByID(ctx, "scans")).N
	user := must(a.db.User.Add(ctx, store.UserAdd{Email: "cy@example.com", Login: "Cy"}))
	order := must(a.db.OrderRow.Add(ctx, store.OrderRowAdd{User: user.UserID}))
	must(a.db.Line.Add(ctx, store.LineAdd{OrderID: order.ID, LineNo: 1}))
	parcel := must(a.db.Parcel.Add(ctx, store.ParcelAdd{OrderID: order.ID, LineNo: 1}))
	scan := must(a.db.Scan.Add(ctx, store.ScanAdd{ParcelID: runtime.Some(parcel.ID), Place: new("van")}))

	if got := must(a.db.Scan.GetByID(ctx, scan.ID)); *got.Place != "VAN" {
		t.Errorf("the trigger's rewrite is lost: %q", *got.Place)
	}
	if got := must(a.db.Tally.GetByID(ctx, "scans")).N; got != scans+1 {
		t.Errorf("the trigger's count is %d, want %d", got, scans+1)
	}
	if err := a.db.User.Remove(ctx, user.UserID); err != nil {
		t.Fatal(err)
	}
	if _, err := a.db.Scan.GetByID(ctx, scan.ID); !errors.Is(err, runtime.ErrNotFound) {
		t.Errorf("the scan of a removed user gives %v", err)
	}
}

func TestLookupsIgnoreCaseAsPostgreSQLDoes(t *testing.T) {
	a, ctx := open(t), t.Context()
	must(a.db.ByCitext.Add(ctx, store.ByCitextAdd{Name: "Spelt"}))
	must(a.db.ByCitext.GetByID(ctx, "SPELT"))
	must(a.db.ByCitext.Edit(ctx, "spelt", store.ByCitextEdit{Note: runtime.Some(new("new"))}))
	if got := must(a.db.ByCitext.GetByID(ctx, "SPELT")); got.Name != "Spelt" || got.Note == nil {
		t.Errorf("got %+v", got)
	}
	ids := []int32{
		must(a.db.User.GetByEmail(ctx, "ANN@example.com")).UserID,
		must(a.db.User.GetByNick(ctx, "aNN")).UserID,
		must(a.db.User.GetByLogin(ctx, "ANN")).UserID,
	}
	for i, id := range ids {
		if id != 1 {
			t.Errorf("lookup %d found user %d", i, id)
		}
	}
}

func TestViewsAreReadOnly(t *testing.T) {
	for _, method := range []string{"Add", "Edit", "Remove"} {
		if open(t).table("Spender").repo.MethodByName(method).IsValid() {
			t.Errorf("a view has %s", method)
		}
	}
}
