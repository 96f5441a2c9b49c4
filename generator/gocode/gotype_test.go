package gocode_test

import (
	"database/sql"
	"errors"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/generator/gocode"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/generator/testdata/gotype"
	"github.com/hotrepo/hotrepo/generator/testdata/gotype/money"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestGoTypesKeepTheirValuesAndRules(t *testing.T) {
	ctx, pool := t.Context(), testenv.Pool(t, testenv.Database(t, gotype.SchemaSQL, gotype.SupportSQL))
	db, err := gotype.Open(ctx, pool, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	want := gotype.Payment{
		ID: 1, Amount: 250, Refund: new(money.Cents(5)), Currency: money.Currency{Code: "EUR"}, Rate: money.Rate{Buy: 2, Sell: 3},
		Terms: money.Terms{Days: 30}, Box: money.Box[time.Month]{In: time.May}, Extra: map[string]any{"a": true},
		Label: "rent", Tries: 3, Fee: 0.25, Exact: "NaN", Delay: time.Hour, Origin: netip.MustParseAddr("192.0.2.1"),
		Due: pgtype.Date{InfinityModifier: pgtype.Infinity, Valid: true}, Note: &sql.NullString{String: "n", Valid: true}, Parts: []int{1, 2},
	}
	if _, err := db.Payment.Add(ctx, gotype.PaymentAdd(want)); err != nil {
		t.Fatal(err)
	}
	for range 2 { // cold, and warm
		if got, err := db.Payment.GetByCurrency(ctx, want.Currency); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
	var stored string
	err = pool.QueryRow(ctx, "SELECT concat_ws(' ', currency, rate, terms, due) FROM payment").Scan(&stored)
	if err != nil || stored != `eur (2,3) {"Days": 30} infinity` {
		t.Errorf("the table has %s, %v", stored, err)
	}

	for field, edit := range map[string]gotype.PaymentEdit{
		"amount": {AmountBy: runtime.Some[money.Cents](-251)},
		"label":  {Label: runtime.Some[gotype.Label]("too long")},
		"tries":  {Tries: runtime.Some(1 << 20)},
	} {
		_, err := db.Payment.Edit(ctx, want.ID, edit)
		if invalid, ok := errors.AsType[*runtime.ValidationError](err); !ok || invalid.Fields[0].Field != field {
			t.Errorf("a bad %s gave %v", field, err)
		}
	}
}

func TestGoTypeMistakesAreReportedTogether(t *testing.T) {
	mistakes := []struct{ column, want string }{
		{`type: text, go_type: Nothing`, "no type of Go or of the output package"},
		{`type: text, go_type: "1 + 1"`, "no type of Go"},
		{`type: text, go_type: "string; func init() {}"`, "no type of Go"},
		{`type: text, go_type: money.Cents`, "there is no package money"},
		{`type: text, go_type: time.Nothing`, "package time exports no type Nothing"},
		{`type: text, go_type: time.Now`, "package time exports no type Now"},
		{`type: text, go_type: "*string"`, "a pointer stands for NULL"},
		{`type: text, go_type: int`, "cannot hold values of text"},
		{`type: jsonb, go_type: "struct{ A int }"`, "as a named type"},
	}
	text := "{version: 1, package: store, tables: {t: {columns: {"
	for i, m := range mistakes {
		text += "\n  c" + strings.Repeat("c", i) + ": {" + m.column + "},"
	}
	t.Setenv("GOPROXY", "off")
	s, err := schema.Parse("hotrepo.yaml", []byte(text+"}}}}"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = gocode.Resolve(t.Context(), s, testenv.NewModule(t).Dir)
	if err == nil || strings.Count(err.Error(), "\n")+1 != len(mistakes) {
		t.Fatalf("got\n%v", err)
	}
	for i, line := range strings.Split(err.Error(), "\n") {
		if !strings.HasPrefix(line, "hotrepo.yaml:") || !strings.Contains(line, mistakes[i].want) {
			t.Errorf("%s: got %s", mistakes[i].column, line)
		}
	}
}
