package statement

import (
	_ "embed"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// SessionSQL selects, as one text, the settings that a query's result can follow.
const SessionSQL = `SELECT ARRAY[current_setting('TimeZone'), current_setting('timezone_abbreviations'), current_setting('DateStyle'),
	current_setting('IntervalStyle'), current_setting('extra_float_digits'), current_setting('bytea_output'), current_setting('array_nulls'),
	current_setting('lc_monetary'), current_setting('lc_numeric'), current_setting('lc_time'), current_setting('default_text_search_config')]::text`

// spellingSQL has every session spell a definition alike, for the rest of its transaction.
const spellingSQL = `SELECT concat(set_config('TimeZone', 'UTC', true), set_config('DateStyle', 'ISO, MDY', true), set_config('IntervalStyle', 'postgres', true),
	set_config('extra_float_digits', '1', true), set_config('bytea_output', 'hex', true), set_config('lc_monetary', 'C', true),
	set_config('quote_all_identifiers', 'off', true), set_config('standard_conforming_strings', 'on', true),
	set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true))`

//go:embed catalog.sql
var catalogSQL string

// A Definition is what the catalog now says of the subject of a [model.Assumption].
type Definition struct {
	// Digest is the same in any database that defines it alike. It is empty if it needs locks
	// that were not to be taken.
	Digest string
	// Revision is this database's own. It changes when the subject is defined again, even as it was before.
	Revision string
	// Retyped is true if the assumption is [model.AssumedColumns], and one of those is new or has a new type.
	Retyped bool
}

// QueueDefinitions adds to a transaction's batch the statements that give found an element for
// each assumption. Unless locking is true, they wait for no lock on a table.
func QueueDefinitions(b *pgx.Batch, assumed []model.Assumption, locking bool, found *[]Definition) {
	list, _ := json.Marshal(append([]model.Assumption{}, assumed...)) // strings cannot fail
	b.Queue(spellingSQL)
	b.Queue(catalogSQL, string(list), locking).QueryRow(func(row pgx.Row) error {
		var text string
		if err := row.Scan(&text); err != nil {
			return err
		}
		return json.Unmarshal([]byte(text), found)
	})
}
