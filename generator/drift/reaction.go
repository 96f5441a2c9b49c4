package drift

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
)

// A reaction is a trigger or a rule. What it writes cannot be known, but it may
// write to its own table, and to any that its code names.
type reaction struct {
	name  string
	on    *catalog.Table
	words map[string]bool // in lower case; with those of the functions that it calls
}

func reactions(db *catalog.Database) (all []reaction) {
	functions := map[string]string{}
	for name, body := range db.Functions {
		functions[strings.ToLower(name)] += " " + body
	}
	add := func(kind, name string, t *catalog.Table, code string) {
		r := reaction{fmt.Sprintf("%s %s on %s", kind, name, t.Root().ShortName()), t.Root(), map[string]bool{}}
		r.read(code, functions)
		all = append(all, r)
	}
	for _, t := range db.Tables {
		for _, rule := range t.Rewrites {
			add("rule", rule.Name, t, rule.Source)
		}
		for _, g := range t.Triggers {
			if !catalog.IsSupport(g.Name) && g.Enabled != "D" {
				add("trigger", g.Name, t, db.Functions[g.Function]+" "+g.Args)
			}
		}
	}
	return all
}

var word = regexp.MustCompile(`"([^"\n]+)"|[\pL\pN_$]+`)

func (r reaction) read(code string, functions map[string]string) {
	for _, m := range word.FindAllStringSubmatch(strings.ToLower(code), -1) {
		name := strings.Trim(m[0], `"`)
		if !r.words[name] {
			r.words[name] = true
			r.read(m[1]+" "+functions[name], functions)
		}
	}
}
