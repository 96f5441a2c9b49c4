package fleet

import (
	"errors"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

const reapply = "; apply support_gen.sql (SupportSQL in the generated package)"

// judgeTriggers returns why t cannot be cached with the triggers that it has, or else what
// they could do better. Both are empty if the triggers are all that it needs.
func judgeTriggers(t *reach.Table, found CatalogTable) (whyUncached, advice string) {
	covered, err := reach.ParseCoverage(found.Coverage)
	misspelled := func(c *model.Column) bool {
		return covered[c.Name].Label != reach.Label(c) || covered[c.Name].Type != found.Types[c.Name]
	}
	switch {
	case !found.Triggered:
		return "its triggers are missing, disabled or out of date" + reapply, ""
	case err != nil || slices.ContainsFunc(t.Keyed, misspelled):
		return "its triggers are out of date, or a key or a scope has another type than the schema says" + reapply, ""
	case t.Cache.Capture && !found.Capture:
		return "its triggers were made for capture: false" + reapply, ""
	}
	if found.Untruncatable {
		advice = "it has a new partition, whose TRUNCATE would take seconds to be noticed" + reapply
	}
	for _, c := range t.Watched {
		compared, watched := covered[c.Name]
		sources, virtual := found.Virtual[c.Name] // to a trigger, such a column is always NULL
		uncompared := func(source string) bool { return !slices.Contains(compared.Sources, source) }
		switch {
		case !watched:
			advice = "its triggers do not say whether an update changed " + c.Name + reapply
		case virtual && slices.Contains(t.Keyed, c):
			return "its scope " + c.Name + " is a virtual column, whose values triggers cannot see; make it STORED, or remove scope", ""
		case virtual && slices.ContainsFunc(sources, uncompared):
			return "its virtual column " + c.Name + " is not generated as the schema says; correct the schema and generate again" + reapply, ""
		}
	}
	return "", advice
}

// judgeGuard returns an error unless t's triggers make every check of a tenant's writes.
func judgeGuard(t *reach.Table, found CatalogTable) error {
	comment := strings.ReplaceAll(found.Guard, "\r", "") + "\n" // a checkout may have changed the file's line ends
	for _, check := range t.Guards {
		if found.Columns != nil && !strings.Contains(comment, "\n"+model.GuardLine(check)) {
			return errors.New("a tenant cannot write, as the triggers that keep it to its own rows of " + t.Name + " are missing, disabled or out of date" + reapply)
		}
	}
	return nil
}
