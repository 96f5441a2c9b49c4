package repotest

import (
	"context"
	"testing"
	"time"
)

// A town is two of everything, the first of each belonging to the first of the
// one before. Tenant 3 is sponsored by tenant 2, and has nothing else.
type town struct {
	countries []Country
	streets   []Street
	houses    []House
	tenants   []Tenant
}

func (w *world) addTown() (t town) {
	t.countries = must(w.db.Country.AddMany(w.ctx, []CountryAdd{{1, "aa"}, {2, "bb"}}))
	must(w.db.City.AddMany(w.ctx, []CityAdd{{1, 1}, {2, 2}}))
	t.streets = must(w.db.Street.AddMany(w.ctx, []StreetAdd{{1, 1}, {2, 2}}))
	t.houses = must(w.db.House.AddMany(w.ctx, []HouseAdd{{1, some("b"), 1}, {2, some("a"), 2}}))
	t.tenants = must(w.db.Tenant.AddMany(w.ctx, []TenantAdd{
		{ID: 1, HouseID: new(int32(1)), Passport: new("bb")}, {ID: 2, HouseID: new(int32(2))}, {ID: 3, SponsorID: new(int32(2))},
	}))
	return t
}

func TestCascades(t *testing.T) {
	onBoth(t, func(w *world) {
		db, t := w.db, w.addTown()
		holds := func() {
			w.Helper()
			reads(w, t.streets, by(db.Street.GetByIDs, []int32{1, 2}))
			reads(w, t.houses, by(db.House.GetByIDs, []int32{1, 2}))
			reads(w, int64(len(t.houses)), by(db.House.Count, HouseWhere{}))
			reads(w, t.tenants, rowsOf(db.Tenant.List, TenantQuery{}))
		}
		holds()
		must(db.Country.Edit(w.ctx, 2, CountryEdit{Code: some("cc")}))
		t.tenants[0].Passport = new("cc")
		holds()

		w.check(db.Country.Remove(w.ctx, 1))
		t.streets, t.houses, t.tenants[0].HouseID = t.streets[1:], t.houses[1:], nil
		holds()

		w.check(db.Tenant.Remove(w.ctx, 2))
		t.tenants = t.tenants[:1]
		holds()

		must(db.City.RemoveMany(w.ctx, []int32{2})) // it has no cache of its own
		t.streets, t.houses = []Street{}, []House{}
		holds()
	})
}

func TestRelations(t *testing.T) {
	onBoth(t, func(w *world) {
		db, t := w.db, w.addTown()
		reads(w, []*House{&t.houses[0], &t.houses[1], nil}, by(db.Tenant.LoadHouse, t.tenants))
		reads(w, []*Country{&t.countries[1], nil, nil}, by(db.Tenant.LoadNation, t.tenants))
		reads(w, []*Tenant{nil, nil, &t.tenants[1]}, by(db.Tenant.LoadSponsor, t.tenants))
		reads(w, []*Street{&t.streets[0], nil, nil}, by(db.House.LoadStreet, []House{{StreetID: 1}, {StreetID: 9}, {StreetID: 1<<32 + 1}}))
		reads(w, []*House{}, by(db.Tenant.LoadHouse, nil))
		equal(w, "an uncached parent", must(db.Street.LoadCity(w.ctx, t.streets)), []*City{{1, 1}, {2, 2}})

		reads(w, [][]Tenant{{}, {t.tenants[0]}}, by(db.Tenant.ListByNation, t.countries))
		children := by(db.House.ListByStreet, append(t.streets, t.streets[0]))
		reads(w, [][]House{t.houses[:1], t.houses[1:], t.houses[:1]}, children)
		moved := must(db.House.Edit(w.ctx, 2, HouseEdit{StreetID: some[int64](1)}))
		reads(w, [][]House{{moved, t.houses[0]}, {}, {moved, t.houses[0]}}, children)
		renamed := must(db.House.Edit(w.ctx, 2, HouseEdit{Name: some("c")}))
		reads(w, [][]House{{t.houses[0], renamed}, {}, {t.houses[0], renamed}}, children)

		twice := must(db.Tenant.LoadHouse(w.ctx, []Tenant{t.tenants[0], t.tenants[0]}))
		equal(w, "one parent shared by two rows", twice[0] == twice[1], false)

		w.costs(0, func() {}, func(ctx context.Context) {
			rows := must(db.Tenant.List(ctx, TenantQuery{})).Rows
			must(db.Tenant.LoadHouse(ctx, rows))
			must(db.Tenant.LoadNation(ctx, rows))
		})
		w.costs(1, func() { w.check(db.House.Flush(w.ctx)) }, doing(by(db.Tenant.LoadHouse, t.tenants)))
		w.costs(2, func() { w.check(db.House.Flush(w.ctx)) }, doing(children))
	})
}

func TestRelationsMatchAsTheirForeignKeysDo(t *testing.T) {
	w := onRedis(t)
	w.exec(`INSERT INTO label (id, padded, plain, blind, amount, double, day) VALUES
		(1, 'ab', 'ab', 'Go', 9, 0.1::real, '2024-02-29'), (2, 'cd', 'ab ', 'C', 9.5, 0.1, '2024-03-01'), (3, 'AB', 'AB', 'D', 10, 1, NULL)`)
	labels, parcels := must(w.db.Label.List(w.ctx, LabelQuery{})).Rows, w.db.Parcel
	relations := map[string]struct {
		parents  func(context.Context, []Parcel) ([]*Label, error)
		children func(context.Context, []Label) ([][]Parcel, error)
	}{
		"bigint to smallint":    {parcels.LoadLabel, parcels.ListByLabel},
		"varchar to char":       {parcels.LoadVaried, parcels.ListByVaried},
		"char to text":          {parcels.LoadPadded, parcels.ListByPadded},
		"citext to text":        {parcels.LoadFolded, parcels.ListByFolded},
		"from a case-blind key": {parcels.LoadBlind, parcels.ListByBlind},
		"to a case-blind key":   {parcels.LoadPlain, parcels.ListByPlain},
		"integer to numeric":    {parcels.LoadWhole, parcels.ListByWhole},
		"real to double":        {parcels.LoadReal, parcels.ListByReal},
		"timestamp to date":     {parcels.LoadWall, parcels.ListByWall},
	}
	for _, r := range relations {
		reads(w, [][]Parcel{{}, {}, {}}, by(r.children, labels))
	}
	rows := []Parcel{must(parcels.Add(w.ctx, ParcelAdd{
		ID: 1, Label: new(int64(1)), Varied: new("ab "), Padded: new("ab"), Folded: new("ab"), Blind: new("ab"), Plain: new("gO"),
		Whole: new(int32(9)), Real: new(float32(0.1)), Wall: new(noon.Add(-12 * time.Hour)),
	}))}
	for name, r := range relations {
		w.run(name, func(w *world) {
			reads(w, []*Label{&labels[0]}, by(r.parents, rows))
			reads(w, [][]Parcel{rows, {}, {}}, by(r.children, labels))
		})
	}
}

func TestMoreChildrenThanAPage(t *testing.T) {
	w := inMemory(t)
	streets := w.addTown().streets
	w.exec(`INSERT INTO house SELECT i, '', 1 FROM generate_series(3, 1002) AS i`)
	for range 2 {
		equal(w, "houses", each(must(w.db.House.ListByStreet(w.ctx, streets)), func(h []House) int { return len(h) }), []int{1001, 1})
	}
}
