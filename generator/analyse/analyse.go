// Package analyse asks PostgreSQL what a schema's queries take, return, read and write.
// It runs none of them, and leaves the database as it was.
//
// Describing a prepared statement gives the types. For the rest, the statement is made
// the body of a temporary function, in a transaction that is rolled back. PostgreSQL
// stores such a body analysed, as it does a view, and no plan or statistic bears on it.
// Whatever in that tree is not known here to be safe keeps a query from being cached.
//
// What a result depends on is found in five steps:
//
//  1. level.go and walk.go find each scan of a table, and the columns that are read there.
//  2. join.go and clause.go find what each WHERE and ON requires of a scan's rows, as a condition.
//     operand.go and branch.go say where the values on each side of an equality come from.
//  3. page.go and decoration.go tell what selects the returned rows from what only decorates them.
//  4. search.go finds the ways to confine a scan, by arguments or by the values of other rows, and choose.go picks among them.
//  5. reads.go records that for the lock, and trace.go writes the SQL that returns those values.
package analyse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/generator/queryfile"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// ErrNotAllowed means that the connection cannot create a temporary function.
var ErrNotAllowed = errors.New("queries are analysed in a temporary function, so connect to a primary, as a role that has the TEMPORARY privilege")

// Queries returns the lock for sources. Mistakes in them are returned as [schema.Errors],
// beside a lock of the others. built has the queries of the build that is running, if any. Their
// stars keep the columns that they have there, so that the answer is about the SQL that is running.
func Queries(ctx context.Context, conn *pgx.Conn, s *schema.Schema, sources []*queryfile.Query, built map[string]*lock.Query) (*lock.File, error) {
	db := newDatabase(ctx, conn, s)
	f := lock.New(s)
	var mistakes schema.Errors
	for _, source := range sources {
		a := &analysis{database: db, source: source}
		var builtStars []string
		if built[source.Name] != nil {
			builtStars = built[source.Name].Stars
		}
		err := a.run(builtStars)
		if db.err != nil {
			return nil, fmt.Errorf("analysing %s: %w", source.Name, db.err)
		}
		if err != nil {
			mistakes.Addf(err.Pos, "%s: %s", source.Name, err.Message)
			continue
		}
		for r := range a.uses {
			a.Uses = append(a.Uses, r.name)
			if r.declared != nil {
				f.Tables[r.name] = lock.Digest(r.declared)
			}
		}
		for _, list := range []*[]string{&a.Uses, &a.Writes, &a.Calls, &a.Unfollowed, &a.Unshared, &a.Unconfined} {
			*list = slices.Compact(slices.Sorted(slices.Values(*list)))
		}
		a.Digest = source.Digest()
		f.Queries[source.Name] = &a.Query
	}
	return f, mistakes.Err()
}

// An analysis is all that has been found out about one query. What goes in the lock is in Query.
type analysis struct {
	*database
	lock.Query
	source *queryfile.Query

	inspected        *inspection
	uses             map[*relation]bool
	entered          map[*function]bool
	scans            []*scan
	equalities       []equality
	conditions       []condition
	writers          []*level
	views            []*source
	unseen           []string                      // the ways in which it may read any row
	copies           map[*relation]*level          // the queries that fill materialized views
	secrets          map[columnName]*schema.Column // the secret columns that it reads or writes
	sourced          map[int]origin                // the origin of each result that is a column, by its index
	called           map[*function]bool            // the functions that it calls, apart from PostgreSQL's own
	handled          map[*typ]bool                 // the types of all its values
	made             map[*typ]bool                 // the domains and composite types of which it makes values
	assigned         map[*relation][]column        // the columns to which it assigns
	stored           map[*typ]bool                 // the types in those
	whole            map[*relation]bool            // the relations whose rows it uses whole, with any column that they gain
	capturable       capturable
	rowNames         map[string]bool            // the names by which it uses rows whole
	orders           []model.Assumption         // of the columns that it takes by position
	followed         []reference                // the foreign keys that keep it to a tenant
	links            map[int][]link             // the uses of each parameter, by its number
	callers          map[int]string             // a function that each parameter is given to, by its number
	keyed            map[int]*scan              // the scan of each result that is cached as a row's key, by its index
	viewed           map[*relation]map[int]bool // the columns of views that are read
	hasLocalConstant bool                       // the query's own text has a constant that a setting could bear on

	timeComparisons []timeComparison
	secretTests     []secretTest
}

func (a *analysis) run(built []string) *schema.Error {
	d, err := a.describe(nil)
	if err != nil {
		return a.mistake(err)
	}
	if a.source.Command.HasRows() && len(d.Fields) == 0 {
		return &schema.Error{Pos: a.source.Pos, Message: "it returns no columns; add RETURNING, or make it :exec or :execrows"}
	}
	d, top, spans := a.openSpelledOut(d, built)
	if err := a.checkVersions(); err != nil {
		return err
	}
	a.readParams(d)
	if a.source.Command.HasRows() {
		if err := a.readResults(d, top, spans); err != nil {
			return err
		}
	}
	if err := a.checkNested(); err != nil {
		return err
	}
	a.pinParams()
	a.findUnseen()
	a.proveTenants()
	a.checkTestedParams(top)
	a.findSecrets()
	if a.hasLocalConstant && a.followsZone(d.arguments, d.body, d.stored) {
		a.Unprepared = true
		a.unfollowed("has a constant that depends on the time or the session's time zone; write it in full, as in '2026-01-31 00:00+00'")
	}
	if a.Writer || !a.source.Command.HasRows() {
		a.Unfollowed = nil
		a.Unshared = nil
		a.Localized = false
		a.assume(d)
		return nil
	}
	a.checkColumns()
	a.checkTimeComparisons()
	a.readTexts(d)
	a.findReads(d, top)
	a.assume(d)
	return nil
}

// openSpelledOut opens the statement of d with its stars spelled out, or as it is if they cannot be.
// It returns that statement, its top level, and the columns of each item of its select list.
func (a *analysis) openSpelledOut(d description, built []string) (description, *level, []span) {
	top := a.open(d)
	spans := top.leaves()[0].spans(a.source.Lists[0])
	stars, kept := a.expand(top, built)
	if stars == nil {
		return d, top, spans
	}
	spelled, err := a.describe(stars)
	sameColumn := func(i int, f pgconn.FieldDescription) bool {
		return d.Fields[i].Name == f.Name && d.Fields[i].DataTypeOID == f.DataTypeOID
	}
	// Names that repeat, or a subquery with none, cannot be spelled out.
	if err != nil || !slices.EqualFunc(kept, spelled.Fields, sameColumn) {
		return d, top, spans
	}
	top = a.open(spelled)
	a.Stars = stars
	return spelled, top, keptSpans(spans, kept)
}

// readTexts records what the session or the clock can change in the constants, and in the
// parameters and results that travel as PostgreSQL's text.
func (a *analysis) readTexts(d description) {
	a.Localized = a.Localized || a.hasLocalConstant
	for _, oid := range d.ParamOIDs {
		if !a.isText(a.spelling(oid)) {
			continue
		}
		a.Localized = true
		if !a.isTimeless(oid) {
			a.unfollowed("takes a %s, whose text could say now or today; make it from two parameters", a.base(oid).Name)
		}
	}
	for _, field := range d.Fields {
		a.Localized = a.Localized || a.hasText(field.DataTypeOID)
	}
}

// blank returns an analysis of the same query that has found nothing.
func (a *analysis) blank() *analysis {
	return &analysis{
		database:   a.database,
		source:     a.source,
		uses:       map[*relation]bool{},
		entered:    map[*function]bool{},
		links:      map[int][]link{},
		callers:    map[int]string{},
		keyed:      map[int]*scan{},
		viewed:     map[*relation]map[int]bool{},
		copies:     map[*relation]*level{},
		secrets:    map[columnName]*schema.Column{},
		sourced:    map[int]origin{},
		called:     map[*function]bool{},
		handled:    map[*typ]bool{},
		made:       map[*typ]bool{},
		assigned:   map[*relation][]column{},
		stored:     map[*typ]bool{},
		whole:      map[*relation]bool{},
		capturable: newCapturable(),
		rowNames:   map[string]bool{},
	}
}

// open begins again with the statement of d.
func (a *analysis) open(d description) *level {
	*a = *a.blank()
	a.inspected = a.inspect(d.tree)
	top := &level{analysis: a, node: d.tree, own: true, text: textOf(d.body, nil)}
	if d.tree == nil {
		a.utility()
	} else {
		top.build()
		top.noteRowTypes()
	}
	return top
}

// utility takes a statement such as TRUNCATE or CALL, which has no tree, to write every table.
func (a *analysis) utility() {
	a.Writer = true
	if slices.Contains([]string{"notify", "lock", "set", "reset", "show", "refresh", "analyze"}, a.source.Verb) {
		return
	}
	a.Writes = []string{lock.Everything}
	a.cannotSee("is a %s statement", strings.ToUpper(a.source.Verb))
}

// unfollowed records a reason why no write would drop the result when it should. Such a query can
// still be cached for a fixed time. The text completes a sentence that begins with "it".
func (a *analysis) unfollowed(format string, args ...any) {
	a.Unfollowed = append(a.Unfollowed, fmt.Sprintf(format, args...))
}

// unshared records a reason why one call's result must not be given to another, however briefly.
// The text completes a sentence that begins with "it".
func (a *analysis) unshared(format string, args ...any) {
	a.Unshared = append(a.Unshared, fmt.Sprintf(format, args...))
}
