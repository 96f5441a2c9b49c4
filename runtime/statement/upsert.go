package statement

import (
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// The setting in which [InsertOrLock] leaves the location of the row in its way.
const (
	conflictName     = "'hotrepo.conflict'"
	conflictLocation = "current_setting(" + conflictName + ")::text[]"
)

// InsertOrLock returns the statements by which actor adds v, unless a row has its
// values for l. PostgreSQL decides that, after defaults, triggers and rounding, and
// the row is then locked for [InTheWay]. DO UPDATE could write it at once, but could not
// say why it passed over it, and DO NOTHING would not say which it is.
//
// The second statement returns the row, if one was added. The third returns a
// number, which is not 0 if one was in the way.
func InsertOrLock(t *model.Table, v model.Values, actor any, tenant *model.Value, l *model.Lookup) []Statement {
	// Nothing is set, but to name a key would take a lock that holds up foreign keys.
	named := l.On[0].Quoted
	for _, x := range v.Set {
		if !slices.Contains(l.Used, x.Column) && !slices.Contains(t.Key, x.Column) {
			named = x.Quoted
		}
	}
	onConflict := OnConflict(t, l) + " DO UPDATE SET " + named + " = t." + named +
		" WHERE set_config(" + conflictName + ", ARRAY[t.tableoid::text, t.ctid::text]::text, true) IS NULL"
	return []Statement{
		{SQL: "SELECT cardinality(set_config(" + conflictName + ", '{}', true)::text[])"},
		insert(t, []model.Values{v}, actor, tenant, onConflict),
		{SQL: "SELECT cardinality(" + conflictLocation + ")"},
	}
}

// OnConflict returns the clause by which an insert meets the live row that has its values for l.
func OnConflict(t *model.Table, l *model.Lookup) string {
	target := make([]string, len(l.On))
	for i, p := range l.On {
		target[i] = p.Quoted
		if p.Lower {
			target[i] = "lower(" + p.Quoted + ")"
		}
	}
	clause := " ON CONFLICT (" + commas(target) + ")"
	if t.Deleted != nil {
		clause += " WHERE " + and(live(t)...)
	}
	return clause
}

// InTheWay matches the row that [InsertOrLock] has just locked.
func InTheWay(*Statement) []string {
	return []string{"t.tableoid = (" + conflictLocation + ")[1]::oid", "t.ctid = (" + conflictLocation + ")[2]::tid"}
}

// ByValues matches the row that has, for l's parts, the values that v gives or their
// defaults. It is nil if one of those is NULL, or not a constant.
func ByValues(l *model.Lookup, v model.Values) RowSelector {
	for _, p := range l.On {
		if f, given := v.Get(p.Column); f.Null || !given && p.DefaultSQL == "" {
			return nil
		}
	}
	return func(s *Statement) (conditions []string) {
		for _, p := range l.On {
			operand := "(" + p.DefaultSQL + ")::" + p.Cast
			if f, given := v.Get(p.Column); given {
				operand = s.operand(p.Column, f.Data)
			}
			conditions = append(conditions, equals(p, operand))
		}
		return conditions
	}
}
