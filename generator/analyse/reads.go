package analyse

import (
	"maps"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// checkColumns records the columns that rows cached by key are checked on, and any that cannot be followed.
func (a *analysis) checkColumns() {
	for i, s := range a.keyed {
		a.Results[i].Checked = s.columnNames()
	}
	for _, s := range a.scans {
		for _, name := range s.columnNames() {
			if s.declared != nil && s.declared.Column(name) == nil {
				a.unfollowed("reads %s.%s, which is not in the schema", s.name, name)
			}
		}
	}
}

// findReads records what the result depends on. Whatever PostgreSQL will not trace is left wider.
func (a *analysis) findReads(d description, top *level) {
	// Each chooser traces less than the one before, and the last traces nothing.
	choosers := []chooser{{}}
	if a.Unfollowed == nil && a.Unshared == nil && d.tree != nil {
		choosers = []chooser{{traces: true, page: newPage(top)}, {traces: true}, {}}
	}
	for _, c := range choosers {
		c.analysis = a
		c.selectable = map[variable]bool{}
		c.settleAll()
		t := newTracer(&c, d)
		a.Reads = t.reads()
		a.Trace = t.trace()
		if a.Trace.After == "" || a.acceptsTrace(d) {
			return
		}
	}
	a.Trace = lock.Trace{} // it had nothing but the expiry
	a.unfollowed("depends on the time, and PostgreSQL refuses the statement that asks until when")
}

// acceptsTrace reports whether the traced statement takes and returns what the query does, and then the trace.
func (a *analysis) acceptsTrace(d description) bool {
	traced, err := a.prepare(a.Trace.SQL(a.source, a.Stars))
	wanted := append(slices.Clip(d.Fields), pgconn.FieldDescription{DataTypeOID: pgtype.TextOID})
	sameType := func(x, y pgconn.FieldDescription) bool { return x.DataTypeOID == y.DataTypeOID }
	return err == nil && slices.Equal(traced.ParamOIDs, d.ParamOIDs) && slices.EqualFunc(traced.Fields, wanted, sameType)
}

// reads returns one for each scan, and another where its shown columns matter in fewer rows.
func (t *tracer) reads() (reads []lock.Read) {
	for _, s := range t.scans {
		if s.declared == nil {
			continue
		}
		options := t.settled[s]
		shown, returned := t.shownColumns(s)
		selecting := slices.DeleteFunc(slices.Collect(maps.Keys(s.read)), func(number int) bool { return slices.Contains(shown, number) })
		reads = addRead(reads, s, selecting, t.confinements(s, options))
		if len(returned.matches) > 0 {
			untraced := slices.DeleteFunc(slices.Clone(options), option.isTraced)
			reads = addRead(reads, s, shown, t.confinements(s, slices.Insert(untraced, 0, returned)))
		}
	}
	return reads
}

// shownColumns returns the columns of s that are to be traced for the returned rows alone, and the
// option for those rows. That has no matches if s is to have just one read.
func (c *chooser) shownColumns(s *scan) (shown []int, returned option) {
	if c.page == nil {
		return nil, option{}
	}
	for number, selects := range c.page.selects[s] {
		if !selects && !slices.Contains(s.key(), number) {
			shown = append(shown, number)
		}
	}
	options := c.settled[s]
	needsOnlyAbsentKeys := options != nil && options[0].matches[0].absentFrom != nil
	isNarrow := slices.ContainsFunc(options, func(o option) bool {
		return o.hasSeeds() && !o.isOptional() && o.rows(s) < max(fewRows, 2*c.returnedRows())
	})
	if !needsOnlyAbsentKeys && (isNarrow || shown == nil) {
		return nil, option{}
	}
	returned = c.returnedKey(s)
	if len(returned.matches) == 0 {
		return nil, option{}
	}
	return shown, returned
}

// confinements returns the options that a call may come to: those up to the first that always holds.
func (t *tracer) confinements(s *scan, options []option) (by []model.Confinement) {
	for _, o := range options {
		// A trace costs every miss something, so it is no fallback. And half of a table is no better than all of it.
		isFallback := slices.ContainsFunc(by, func(earlier model.Confinement) bool { return isSubset(earlier.Unless, o.unless) })
		isTracedFallback := o.isTraced() && isFallback
		if !o.hasSeeds() || isTracedFallback || t.isFlag(s, o) {
			continue
		}
		c := t.confinement(s, o)
		if slices.ContainsFunc(by, func(earlier model.Confinement) bool { return reflect.DeepEqual(earlier, c) }) {
			continue
		}
		by = append(by, c)
		if c.Certain() {
			break
		}
	}
	return by
}

func isSubset(some, all []model.Argument) bool {
	return !slices.ContainsFunc(some, func(a model.Argument) bool { return !slices.Contains(all, a) })
}

// isFlag reports whether o only says that a boolean column is true, or is false.
func (t *tracer) isFlag(s *scan, o option) bool {
	m := o.matches[0]
	return len(o.matches) == 1 && m.constant != nil && t.family(s.column(m.number).Type) == pgtype.BoolOID
}

func (t *tracer) confinement(s *scan, o option) model.Confinement {
	var c model.Confinement
	for _, a := range o.unless {
		if !slices.Contains(c.Unless, a) {
			c.Unless = append(c.Unless, a)
		}
	}
	for _, m := range o.matches {
		found := model.Match{Column: s.column(m.number).Name, Param: m.param, Array: m.array}
		if m.isTraced() {
			found.Trace = t.arrayNumber(m.supply, s.column(m.number))
		}
		if m.constant == nil {
			c.Any = append(c.Any, found)
			continue
		}
		i := slices.IndexFunc(c.Any, func(earlier model.Match) bool { return earlier.Column == found.Column && earlier.Constants != nil })
		if i < 0 {
			i = len(c.Any)
			c.Any = append(c.Any, found)
		}
		c.Any[i].Constants = append(c.Any[i].Constants, *m.constant)
	}
	return c
}

// addRead adds a read of s, or adds its columns to an earlier read of the same rows.
func addRead(reads []lock.Read, s *scan, numbers []int, by []model.Confinement) []lock.Read {
	i := slices.IndexFunc(reads, func(r lock.Read) bool { return r.Table == s.name && reflect.DeepEqual(r.By, by) })
	if i < 0 {
		i = len(reads)
		reads = append(reads, lock.Read{Dependency: model.Dependency{Table: s.name, By: by}})
	}
	var names []string
	for j, c := range s.Columns {
		if slices.Contains(numbers, j+1) || slices.Contains(reads[i].Columns, c.Name) {
			names = append(names, c.Name)
		}
	}
	reads[i].Columns = names
	return reads
}
