package schema

import (
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// A Path is a file or a folder that the schema names.
type Path struct {
	Pos  Pos
	Path string // as it can be opened
}

func (r *reader) readPaths(list *yaml.Node) (paths []Path) {
	r.checkBareList(list)
	for _, n := range items(list) {
		text, ok := r.scalar(n, "a path of queries")
		if text = filepath.FromSlash(strings.TrimSpace(text)); ok && text == "" {
			r.errorf(n, "this path is empty; name a file or a folder, such as queries.sql")
		} else if !filepath.IsAbs(text) {
			text = filepath.Join(filepath.Dir(r.file), text)
		}
		paths = append(paths, Path{r.pos(n), text})
	}
	return paths
}

// A Command says what a query's method returns.
type Command string

// The commands, as a query file spells them.
const (
	One      Command = ":one"
	Many     Command = ":many"
	Exec     Command = ":exec"
	ExecRows Command = ":execrows"
)

// HasRows reports whether the method returns rows.
func (c Command) HasRows() bool { return c == One || c == Many }

// A Query is a query of the schema's files, with what PostgreSQL has said of it.
type Query struct {
	Pos     Pos
	Name    string
	Command Command
	Doc     []string
	SQL     string // as it is sent
	// Sent is set for a constant of the user's Go, and is its exact text.
	Sent string

	Params  []*Column // in the order of their numbers
	Results []*Result

	// Tenant is the parameter @tenant, if ForTenant fills it. Unconfined says how the query
	// can reach any tenant's rows, and so is only for AllTenants; each follows "it".
	Tenant     *Column
	Unconfined []string
	Secret     bool // it reads or writes one

	Reads     []model.Dependency
	TracedSQL string   // as in [model.QuerySpec]
	Places    []string // says, for each place in the trace, where its values are from
	Timed     []string // the columns that it compares with the time

	Uncached []string      // why it always runs on PostgreSQL; each follows "it"
	MaxStale time.Duration // set if it is cached by age alone

	// These are as in [model.QuerySpec].
	Assumes               []model.Assumption
	Localized, Unprepared bool

	// Writer is true if it runs in a transaction. It writes Writes, and whatever the
	// functions in Calls do.
	Writer bool
	Writes []*Table
	Calls  []string
}

// Known reports whether q is a read that db.Conn recognises, and has no method.
func (q *Query) Known() bool { return q.Sent != "" }

// A Result is one field of a query's rows.
type Result struct {
	// Column is the field. For whole rows of a table, only its names and Nullable are set.
	*Column

	Table    *Table   // set for a whole row
	Many     bool     // it is a slice of such rows
	Embedded bool     // sqlc.embed names it
	Order    []string // the row's columns as the SQL selects them, unless that is as Table has them
	// Checked is set if the row is cached as its key. It names the columns that select,
	// join, group or order the row.
	Checked []string
}

// IsRow reports whether r is one whole row of a table, whose columns the SQL selects one by one.
func (r *Result) IsRow() bool { return r.Table != nil && !r.Many }

// Column returns the column called name, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}
