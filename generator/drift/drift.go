// Package drift finds where a database and a schema disagree.
package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A Finding is one disagreement.
type Finding struct {
	// Warning is set if the generated code is right all the same.
	Warning bool
	Pos     schema.Pos // zero if it is about nothing in the file
	Message string
}

func (f Finding) String() string {
	text := "drift: " + f.Message
	if f.Warning {
		text = "warning: " + f.Message
	}
	if f.Pos.Line > 0 {
		text = f.Pos.String() + ": " + text
	}
	return text
}

// Check compares s with the database behind conn, and changes neither.
func Check(ctx context.Context, conn *pgx.Conn, s *schema.Schema) ([]Finding, error) {
	db, err := catalog.Read(ctx, conn, nil)
	if err != nil {
		return nil, err
	}
	match, err := db.Match(ctx, conn, s)
	if err != nil {
		return nil, err
	}
	c := &checker{Match: match, db: db, reactions: reactions(db), declared: map[*catalog.Table]*schema.Table{}}
	for want, t := range match.Tables {
		c.declared[t] = want
	}
	for _, e := range s.Enums {
		c.enum(e)
	}
	for _, want := range s.Tables {
		c.table(want)
	}
	c.otherTables()
	c.support(s)
	return c.findings, nil
}

type checker struct {
	*catalog.Match
	db        *catalog.Database
	declared  map[*catalog.Table]*schema.Table
	reactions []reaction
	findings  []Finding
}

func (c *checker) report(warning bool, pos schema.Pos, format string, args ...any) {
	if f := (Finding{warning, pos, fmt.Sprintf(format, args...)}); !slices.Contains(c.findings, f) {
		c.findings = append(c.findings, f)
	}
}

func (c *checker) driftf(pos schema.Pos, format string, args ...any) {
	c.report(false, pos, format, args...)
}

func (c *checker) warnf(pos schema.Pos, format string, args ...any) {
	c.report(true, pos, format, args...)
}

func (c *checker) enum(want *schema.Enum) {
	var labels []string
	for _, v := range want.Values {
		labels = append(labels, v.Label)
	}
	switch e := c.Enums[want]; {
	case e == nil:
		c.driftf(want.Pos, "enum %s is not in the database", want.Name)
	case !slices.Equal(labels, e.Labels):
		c.driftf(want.Pos, "enum %s has the labels %q in the database, but %q in the schema", want.Name, e.Labels, labels)
	}
}

func (c *checker) table(want *schema.Table) {
	t := c.Tables[want]
	if t == nil {
		c.driftf(want.Pos, "table %s is not in the database", want.Name)
		return
	}
	c.columns(want, t)
	if t.ReadOnly() {
		if !want.View {
			c.driftf(want.Pos, "%s is a view or a foreign table in the database; add `view: true`", want.Name)
		}
		return
	}
	if why := t.Uncacheable(); why != "" && want.Cache != nil {
		c.driftf(want.Pos, "table %s is cached, but %s; add `cache: false`", want.Name, why)
	}
	if !want.View {
		for _, caveat := range c.db.Caveats(t) {
			c.warnf(want.Pos, "%s on %s %s", caveat.Cause, want.Name, caveat.Effect)
		}
	}
	c.key(want, t)
	c.indexes(want, t)
	c.listIndexes(want, t)
	c.foreignKeys(want, t)
	if want.Cache != nil && !want.Cache.Capture {
		for _, writer := range c.unknownWriters(want, map[*schema.Table]bool{}) {
			c.driftf(want.Pos, "table %s is cached, but %s can change it unnoticed; add `capture: true` to its cache", want.Name, writer)
		}
	}
}

// otherTables warns of tables beside the schema's own. They are no drift, as a
// schema may cover part of a database on purpose.
func (c *checker) otherTables() {
	covered := map[string]bool{}
	for t := range c.declared {
		covered[t.Name.Schema] = true
	}
	var names []string
	for _, t := range c.db.Tables {
		if c.declared[t] == nil && covered[t.Name.Schema] && !t.Partition && t.Extension == "" && !catalog.IsSupport(t.Name.Name) {
			names = append(names, t.ShortName().String())
		}
	}
	if names != nil {
		c.warnf(schema.Pos{}, "the database has tables that the schema does not: %s", strings.Join(names, ", "))
	}
}

func inParens(names []string) string { return "(" + strings.Join(names, ", ") + ")" }
