// Package support writes support_gen.sql: the journal, the roster, and the triggers
// that report each change to a cached table and keep tenants to their own rows.
package support

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/output"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

var (
	//go:embed tables.sql
	tablesSQL string
	//go:embed take.sql
	takeBody string
	//go:embed count.sql
	countBody string
	//go:embed reported.sql
	reportedBody string
	//go:embed condense.sql
	condenseBody string
	//go:embed install.sql
	installBody string
)

// A Set names what support_gen.sql creates, all of it in the current schema.
type Set struct {
	Relations []string // tables and sequences
	Functions []Function
}

// A Function is one PL/pgSQL function.
type Function struct {
	Name string
	Body string // as pg_proc.prosrc has it
	// Setup is true if only support_gen.sql calls it, so that any version will do.
	Setup bool

	// Table is set for the function of a table's triggers. Its triggers are ENABLE ALWAYS. On the table
	// and on each partition or heir, they cover TRUNCATE, and each row of an INSERT,
	// UPDATE or DELETE.
	Table *schema.Table
	// Writers is the last argument of those triggers: all if they report every program's
	// writes, own if only hotrepo's, and tenant if they check those made for a tenant.
	Writers string

	signature string
	after     string // the statements that follow it
}

var limits = strings.NewReplacer("MAX_ROWS", strconv.Itoa(reach.MaxRows))

// shared are the functions that belong to no one table.
var shared = []Function{{
	Name: "hotrepo_take", Body: "\n" + limits.Replace(takeBody),
	signature: "()\nRETURNS TABLE (relation text, old jsonb, new jsonb, same text[])\nLANGUAGE plpgsql SET enable_seqscan = off SET jit = off",
}, {
	Name: "hotrepo_count", Body: "\n" + limits.Replace(countBody),
	signature: "(tally text) RETURNS boolean\nLANGUAGE plpgsql",
	after:     "GRANT EXECUTE ON FUNCTION hotrepo_count TO PUBLIC; -- every writer calls it\n",
}, {
	Name: "hotrepo_reported", Body: "\n" + reportedBody,
	signature: "(tally text) RETURNS boolean\nLANGUAGE plpgsql",
}, {
	Name: "hotrepo_condense", Body: "\n" + condenseBody,
	signature: "() RETURNS void\nLANGUAGE plpgsql SET lock_timeout = '10ms'",
}, {
	Name: "hotrepo_install", Body: "\n" + installBody, Setup: true,
	signature: "(name_in_sql text, relation text, callee regproc, suffix text, writers text) RETURNS void\nLANGUAGE plpgsql SET lock_timeout = '500ms'",
}}

// Objects returns what [SQL] creates.
func Objects(s *schema.Schema) Set {
	set := Set{
		Relations: []string{"hotrepo_cache", "hotrepo_journal", "hotrepo_roster", "hotrepo_roster_stamp"},
		Functions: slices.Clone(shared),
	}
	described := outline.New(s).ForTriggers()
	for _, t := range s.Tables {
		if t.Cache != nil {
			c := capture{t, described[t.Name.String()]}
			set.Functions = append(set.Functions, c.function())
		}
		for _, g := range outline.Guards(t) {
			set.Functions = append(set.Functions, guard{g, t}.function())
		}
		if t.Auto(schema.DeletedAt) != nil {
			set.Functions = append(set.Functions, softDeleteMarker(t))
		}
	}
	return set
}

// tableFunction returns, without its body, the function of a kind that t's triggers call.
func tableFunction(kind string, t *schema.Table, writers string) Function {
	f := Function{
		Name:    "hotrepo_" + kind + "_" + t.Name.String(),
		Table:   t,
		Writers: writers,
		// Other roles may write the table without any right to what the function reads and writes.
		signature: "() RETURNS trigger\nLANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT",
	}
	if len(f.Name) > schema.MaxNameLength { // PostgreSQL would cut it short
		f.Name = fmt.Sprintf("hotrepo_%s_%.8x", kind, sha256.Sum256([]byte(t.Name.SQL())))
	}
	f.after = fmt.Sprintf("SELECT hotrepo_install(%s, %s, %s, '%s', '%s');\n",
		schema.Literal(t.Name.SQL()), schema.Literal(t.Name.String()), schema.Literal(schema.Quote(f.Name)), suffix(kind, t), writers)
	return f
}

// suffix returns the end of the names of the triggers that call such a function.
func suffix(kind string, t *schema.Table) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(kind+" "+t.Name.String())))
}

func execute[T capture | guard](body *template.Template, data T) string {
	var text strings.Builder
	err := body.Execute(&text, data)
	if err != nil {
		panic(err) // the template is ours, and its methods cannot fail
	}
	return text.String()
}

// SQL returns the text of support_gen.sql.
func SQL(s *schema.Schema) []byte {
	text := fmt.Appendf(nil, "-- %s\n\n%s", output.Header, tablesSQL)
	for _, f := range Objects(s).Functions {
		quote := "$body$"
		for strings.Contains(f.Body, quote) {
			quote = quote[:len(quote)-1] + "_$"
		}
		text = fmt.Appendf(text, "\nCREATE OR REPLACE FUNCTION %s%s AS %s%s%[3]s;\n%[5]s", schema.Quote(f.Name), f.signature, quote, f.Body, f.after)
	}
	return text
}
