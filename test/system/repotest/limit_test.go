package repotest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime"
)

// onOneConnection returns a world whose pool has just one.
func onOneConnection(t *testing.T, mode pgx.QueryExecMode) *world {
	w := newWorld(t, false)
	w.pool = w.poolWith(w.url, func(c *pgxpool.Config) { c.MaxConns, c.ConnConfig.DefaultQueryExecMode = 1, mode })
	return w.opened(nil)
}

func TestNumbersThatWouldSwellAreRefused(t *testing.T) {
	w := inMemory(t)
	samples, huge := w.db.Sample, decimal.New(1, 1000)
	w.refuses(errOf(samples.Add(w.ctx, SampleAdd{Amount: &huge, Jsonb: json.RawMessage(`[1e131071]`)})), "amount type", "jsonb type")
	w.refuses(errOf(samples.Edit(w.ctx, 1, SampleEdit{Amount: some(&huge)})), "amount type")
	w.refuses(errOf(samples.Count(w.ctx, SampleWhere{AmountLte: some(huge)})), "amount type")
	w.refuses(json.Unmarshal([]byte(`{"amount": "`+strings.Repeat("9", 1001)+`"}`), new(SampleAdd)), "amount type")

	largest := decimal.New(1, 999)
	row := must(samples.Add(w.ctx, SampleAdd{Amount: &largest, JSON: json.RawMessage(`1e131071`), Jsonb: json.RawMessage(`"1e131071"`)}))
	equal(w, "digits", len(row.Amount.String()), 1000)
	reads(w, 1, by(samples.Count, SampleWhere{Amount: some(largest)}))

	w.exec(`UPDATE sample SET amount = 1e2000`)
	equal(w, "digits that another program wrote", len(must(samples.GetByID(runtime.Bypass(w.ctx), row.ID)).Amount.String()), 2001)
}

func TestLargeInsertsAreNotKeptPrepared(t *testing.T) {
	t.Parallel()
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		t.Run(mode.String(), func(t *testing.T) {
			w := onOneConnection(t, mode)
			var adds []NearSampleAdd
			for i := range 10 {
				adds = append(adds, NearSampleAdd{Code: new(fmt.Sprint(i)), Instant: &noon, Bytes: []byte{0}})
			}
			count := by(w.db.NearSample.Count, NearSampleWhere{})
			reads(w, 0, count)
			rows := must(w.db.NearSample.AddMany(w.ctx, adds))
			reads(w, rows, rowsOf(w.db.NearSample.List, NearSampleQuery{}))
			reads(w, 10, count)

			w.fails(errOf(w.db.NearSample.AddMany(w.ctx, adds)), runtime.ErrConflict)
			w.check(w.db.Tx(w.ctx, func(tx *Tx) error { return errOf(tx.NearSample.AddMany(w.ctx, make([]NearSampleAdd, 11))) }))
			reads(w, 21, count)
			equal(w, "prepared", column[string](w, `SELECT statement FROM pg_prepared_statements WHERE statement LIKE 'INSERT INTO "near%'`), []string{})
		})
	}
}

func TestAMissDoesNotScanATableThatHasGrown(t *testing.T) {
	w := onOneConnection(t, pgx.QueryExecModeCacheStatement)
	const fill = `INSERT INTO gauge (id, name) SELECT i, i FROM generate_series($1::integer, $2) AS i`
	w.exec(fill, 1, 500)
	w.exec(`ALTER TABLE gauge SET (autovacuum_enabled = off); ANALYZE gauge`)
	read := func(gauges GaugeRepository) {
		must(gauges.GetByID(runtime.Bypass(w.ctx), 400))
		must(gauges.GetByName(runtime.Bypass(w.ctx), "400"))
	}
	for range 10 { // until PostgreSQL keeps a plan
		read(w.db.Gauge)
	}
	w.exec(fill, 501, 5000)
	w.check(w.db.Tx(w.ctx, func(tx *Tx) error {
		var before, after int64
		const fetched = `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'gauge'`
		w.check(tx.Conn().QueryRow(w.ctx, fetched).Scan(&before))
		read(tx.Gauge)
		w.check(tx.Conn().QueryRow(w.ctx, fetched).Scan(&after))
		equal(w, "rows read", after-before, 2)
		return nil
	}))
}
