package importer

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A selection is the part of a database that an import is narrowed to.
type selection struct{ tables, schemas []pattern }

type pattern struct {
	text string
	*regexp.Regexp
}

func newSelection(opts Options) selection {
	compile := func(texts []string) (patterns []pattern) {
		for _, text := range texts {
			expr := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(text, "?")), `\*`, ".*")
			patterns = append(patterns, pattern{text, regexp.MustCompile("^" + expr + "$")})
		}
		return patterns
	}
	return selection{compile(opts.Tables), compile(opts.Schemas)}
}

func (p pattern) hasTable(name schema.Name) bool {
	return p.MatchString(name.Name) || strings.Contains(p.text, ".") && p.MatchString(name.String())
}

func (p pattern) hasSchema(name schema.Name) bool { return p.MatchString(name.Schema) }

func (s selection) everything() bool { return len(s.tables) == 0 && len(s.schemas) == 0 }

func (s selection) covers(name schema.Name) bool {
	return (len(s.tables) == 0 || slices.ContainsFunc(s.tables, func(p pattern) bool { return p.hasTable(name) })) &&
		(len(s.schemas) == 0 || slices.ContainsFunc(s.schemas, func(p pattern) bool { return p.hasSchema(name) }))
}

// insists reports whether the table was asked for by its very name.
func (s selection) insists(name schema.Name) bool {
	return slices.ContainsFunc(s.tables, func(p pattern) bool { return p.text == name.Name || p.text == name.String() })
}

// choose returns the tables to import, those with bare names first, and a note
// on those that are left out although they were selected.
func (s selection) choose(db *catalog.Database, match *catalog.Match) (chosen []*catalog.Table, notes []string, err error) {
	if err := s.verify(db); err != nil {
		return nil, nil, err
	}
	inFile := map[*catalog.Table]bool{}
	for _, t := range match.Tables {
		inFile[t] = true
	}
	var away []*catalog.Table
	skipped := map[string][]string{} // by reason
	for _, t := range db.Tables {
		switch reason := whyNot(t); {
		case !s.covers(t.Name) || catalog.IsSupport(t.Name.Name):
		case reason != "" && !inFile[t] && !s.insists(t.Name):
			skipped[reason] = append(skipped[reason], t.ShortName().String())
		case t.Home:
			chosen = append(chosen, t)
		default:
			away = append(away, t)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		notes = append(notes, named("table", skipped[reason])+": "+reason)
	}
	if chosen = append(chosen, away...); len(chosen) == 0 {
		return nil, nil, errors.New(strings.Join(append([]string{"database " + db.Name + " has no tables to import"}, notes...), "\nleft out "))
	}
	return chosen, notes, nil
}

func whyNot(t *catalog.Table) string {
	switch {
	case t.Partition:
		return "partitions are reached through " + t.Root().ShortName().String()
	case t.Extension != "":
		return "owned by the extension " + t.Extension
	}
	return ""
}

// verify refuses a name that selects nothing, which is likely a slip.
func (s selection) verify(db *catalog.Database) error {
	var errs []error
	for _, p := range s.schemas {
		if !slices.ContainsFunc(db.Tables, func(t *catalog.Table) bool { return p.hasSchema(t.Name) }) {
			errs = append(errs, fmt.Errorf("database %s has no table in a schema named %q", db.Name, p.text))
		}
	}
	for _, p := range s.tables {
		if !slices.ContainsFunc(db.Tables, func(t *catalog.Table) bool { return p.hasTable(t.Name) && s.covers(t.Name) }) {
			errs = append(errs, fmt.Errorf("database %s has no table named %q among those selected; letter case matters", db.Name, p.text))
		}
	}
	return errors.Join(errs...)
}
