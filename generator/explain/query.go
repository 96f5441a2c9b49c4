package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Query is one query, beside what the runtime will know of it.
type Query struct {
	outline.Query
	Spec *model.QuerySpec

	runtime reach.Schema
	tables  []*TableEffects
}

func (e *Explanation) addQuery(outlined outline.Query, runtime reach.Schema, codingOf func(*schema.Column) outline.Coding) {
	q := &Query{outlined, outlined.Spec(codingOf), runtime, e.Tables}
	e.Queries = append(e.Queries, q)
	reads := model.Followed([]*model.QuerySpec{q.Spec})
	for _, t := range e.Tables {
		if slices.ContainsFunc(reads, func(r model.Dependency) bool { return r.Table == t.Described.Name }) {
			t.queries = append(t.queries, q)
		}
	}
}

// reached returns a phrase for those of q's results that cells of t outdate, or "".
func (q *Query) reached(t *TableEffects, cells []reach.Cell) (phrase string) {
	for _, r := range q.Spec.Dependencies {
		reaches := func(c reach.Cell) bool { return t.Described.Reaches(c, r) }
		if r.Table != t.Described.Name || !slices.ContainsFunc(cells, reaches) {
			continue
		}
		by := t.Described.Usable(r)
		if len(by) == 0 || len(by[0].Unless) > 0 {
			return "Queries." + q.Name
		}
		if slices.ContainsFunc(by[0].Any, func(m model.Match) bool { return m.Column != by[0].Any[0].Column }) || by[0].Traced() || phrase != "" {
			phrase = "Queries." + q.Name + " that read the row"
		} else {
			phrase = "Queries." + q.Name + " of its " + by[0].Any[0].Column
		}
	}
	return phrase
}

// Summary says how q runs. It follows q's name, and Details completes it if it ends in a colon.
func (q *Query) Summary() string {
	if q.Unprepared {
		return "is planned anew for each call's arguments. It " + q.caching()
	}
	return q.caching()
}

func (q *Query) caching() string {
	switch {
	case q.Writer && q.Details() == nil:
		return "runs in a transaction."
	case q.Writer:
		return "runs in a transaction, and invalidates:"
	case len(q.Uncached) > 0:
		return "is never cached, because it:"
	case q.MaxStale > 0:
		return fmt.Sprintf("is cached for up to %v, whatever is written.", q.MaxStale)
	case q.Details() == nil:
		return "is cached, and reads no table."
	}
	return "is cached, and depends on:"
}

// Details returns what q depends on, why it is not cached, or what it invalidates.
func (q *Query) Details() (phrases []string) {
	add := func(phrase string) {
		if !slices.Contains(phrases, phrase) {
			phrases = append(phrases, phrase)
		}
	}
	phrases = q.dependencies()
	if q.Spec.Cached && q.Secret {
		add("a secret, which the cache knows only by a keyed hash")
	}
	if q.Spec.Expires {
		add("the time, so it is kept only until a comparison with " + strings.Join(q.Timed, " or ") + " can next change")
	}
	if q.Spec.Localized && q.MaxStale == 0 {
		add("the session's time zone and formats")
	}
	for _, t := range q.Writes {
		if t.Cache != nil {
			add("the rows of " + t.Name.String() + " that it changes")
		}
	}
	for _, name := range q.Calls {
		add("the rows that the volatile function " + name + " changes")
	}
	return append(phrases, q.Uncached...)
}
