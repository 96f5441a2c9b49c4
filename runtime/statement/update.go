package statement

import (
	"errors"
	"slices"
	"strconv"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// An Update is a change to the rows that match: an UPDATE, or a DELETE.
type Update struct {
	Action   Action
	Selector RowSelector
	model.Values
	NoWait bool
	// Times is how many edits it stands for, if it is the sum of their increments.
	Times int
	// Tenant is the caller's, if the table has tenants.
	Tenant *model.Value
}

// An Action is what an [Update] does, beside writing its values.
type Action int

// The actions.
const (
	Edit    Action = iota // a live row; with no values, it is only locked
	Remove                // a live row, softly if the table has a column for that
	Restore               // a soft-deleted row
	Purge                 // any row, for good
)

// Deletes reports whether u is a DELETE.
func (u *Update) Deletes(t *model.Table) bool {
	return u.Action == Purge || u.Action == Remove && t.Deleted == nil
}

// Writes reports whether u does more than lock.
func (u *Update) Writes() bool { return u.Action != Edit || len(u.Set)+len(u.Deltas) > 0 }

// A RowSelector returns the conditions that choose an update's rows.
type RowSelector func(*Statement) []string

// ByID matches the row that has id.
func ByID(t *model.Table, id string) RowSelector {
	return func(s *Statement) (conditions []string) {
		for i, f := range model.Split(nil, id) {
			placeholder := s.arg(s.text(t.Key[i], f.Data))
			conditions = append(conditions, equals(t.ByID.On[i], key(t.Key[i], placeholder)))
		}
		return conditions
	}
}

// ByIDs matches the rows that have ids.
func ByIDs(t *model.Table, ids []string) RowSelector {
	return func(s *Statement) []string {
		arrays := s.arrays(t.ByID.On, ids...)
		for i := range arrays {
			arrays[i] += "::text[]"
		}
		keys, operands := unnest(t.ByID.On, arrays)
		columns := make([]string, len(t.Key))
		for i, c := range t.Key {
			columns[i] = column(c)
		}
		return []string{"(" + commas(columns) + ") IN (SELECT " + commas(operands) + " FROM " + keys + ")"}
	}
}

// A Precondition is a condition on a row, and the error if it does not hold.
type Precondition struct {
	sql   string
	Field runtime.FieldError // zero for the check of the version
}

var errNoVersion = errors.New("IfVersion needs a column with `auto: version`")

// Statement returns the statement by which actor writes those of u's rows for which
// every precondition holds. u must have something to write.
func (u *Update) Statement(t *model.Table, actor any) Statement {
	s := Statement{Columns: t.Columns}
	conditions := u.conditions(&s, t)
	preconditions, sums := s.preconditions(t, u.Values)
	for _, p := range preconditions {
		conditions = append(conditions, p.sql)
	}
	end := " WHERE " + and(conditions...) + " RETURNING" + t.Select
	if u.Deletes(t) {
		s.SQL = "DELETE FROM " + t.From + " AS t" + end
		return s
	}
	set := s.assignments(t, u, sums, actor)
	set = s.appendAuto(set, t, u, actor)
	s.SQL = "UPDATE " + t.From + " AS t SET " + commas(set) + end
	return s
}

// Lock returns the statement that locks u's rows and says, with a 1 or a 0, whether each
// precondition holds. Sent before [Update.Statement], it tells why that passed over a row.
func (u *Update) Lock(t *model.Table) (Statement, []Precondition) {
	s := Statement{Columns: t.Columns}
	conditions := u.conditions(&s, t)
	preconditions, _ := s.preconditions(t, u.Values)
	var verdicts string
	for _, p := range preconditions {
		verdicts += ", (" + p.sql + ")::integer"
	}
	s.SQL = "SELECT" + t.Select + verdicts + " FROM " + t.From + " AS t WHERE " + and(conditions...) + u.lockClause(t)
	return s, preconditions
}

// HasTriggers returns the statement that says, with a 1 or a 0, whether t has a rule or a
// trigger of the user's. After a write, whose lock keeps new ones out, it is exact.
func HasTriggers(t *model.Table) Statement {
	return Statement{Args: []any{t.From}, SQL: `SELECT (relhasrules OR EXISTS (SELECT FROM pg_catalog.pg_trigger
		WHERE tgrelid = c.oid AND NOT tgisinternal AND NOT starts_with(lower(tgname), 'hotrepo_')))::integer
		FROM pg_catalog.pg_class AS c WHERE c.oid = $1::text::regclass`}
}

// conditions returns those of u's match, of its tenant, and of its action on soft deletion.
func (u *Update) conditions(s *Statement, t *model.Table) []string {
	conditions := u.Selector(s)
	if t.Tenant != nil {
		conditions = append(conditions, column(t.Tenant)+" = "+s.operand(t.Tenant, u.Tenant.Data))
	}
	switch u.Action {
	case Edit, Remove:
		return append(conditions, live(t)...)
	case Restore:
		return append(conditions, "NOT ("+and(live(t)...)+")")
	}
	return conditions
}

func (u *Update) lockClause(t *model.Table) string {
	clause := " FOR NO KEY UPDATE"
	if u.Deletes(t) {
		clause = " FOR UPDATE"
	}
	if u.NoWait {
		return clause + " NOWAIT"
	}
	return clause
}

// preconditions returns the conditions that v puts on a row, and the sum for each increment.
func (s *Statement) preconditions(t *model.Table, v model.Values) (preconditions []Precondition, sums []string) {
	if v.Version != nil && t.Version == nil {
		s.fail(errNoVersion)
	} else if v.Version != nil {
		preconditions = append(preconditions, Precondition{sql: column(t.Version) + " = " + s.arg(strconv.FormatInt(*v.Version, 10)) + "::bigint"})
	}
	for _, d := range v.Deltas {
		by := s.operand(d.Column, d.Data)
		before := len(preconditions)
		for _, r := range append(slices.Clip(d.Rules), d.Fits) {
			if r.Test != "" { // numeric cannot overflow
				sum := column(d.Column) + "::numeric + " + by + "::numeric "
				broken := runtime.FieldError{Field: d.PublicName(), Rule: r.Name, Message: r.Message}
				preconditions = append(preconditions, Precondition{sql: sum + r.Test, Field: broken})
			}
		}
		if len(preconditions) == before { // the lock, too, must mention each of its arguments
			preconditions = append(preconditions, Precondition{sql: by + " IS NOT NULL"})
		}
		sums = append(sums, column(d.Column)+" + "+by)
	}
	return preconditions, sums
}

func (s *Statement) assignments(t *model.Table, u *Update, sums []string, actor any) (set []string) {
	for _, x := range u.Set {
		set = append(set, x.Quoted+" = "+s.value(x))
	}
	for i, d := range u.Deltas {
		set = append(set, d.Quoted+" = "+sums[i])
	}
	switch u.Action {
	case Remove:
		set = append(set, t.Deleted.Quoted+" = "+now(t.Deleted))
	case Restore:
		set = append(set, t.Deleted.Quoted+" = "+s.inserted(t, t.Deleted, actor))
	}
	return set
}
