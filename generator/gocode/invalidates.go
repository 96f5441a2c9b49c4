package gocode

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/schema"
)

// The comments here give each thing that a write invalidates a line of its own,
// so that a diff shows just what a change to the schema adds or takes away.

func bullets(phrases []string) string {
	var list strings.Builder
	for _, phrase := range phrases {
		list.WriteString("\n  - " + shown(phrase))
	}
	return list.String()
}

func without(phrases, known []string) []string {
	return slices.DeleteFunc(slices.Clone(phrases), func(phrase string) bool { return slices.Contains(known, phrase) })
}

// invalidates returns the sentence that ends a write's comment.
func invalidates(phrases []string) string {
	if len(phrases) == 0 {
		return "\nIt invalidates nothing."
	}
	return "\nIt invalidates:" + bullets(phrases)
}

// besideAdd is invalidates, but does not repeat what the comment of Add says.
func (f *tableFile) besideAdd(phrases []string) string {
	added := f.t.OnAdd()
	if len(added) == 0 || len(without(added, phrases)) > 0 {
		return invalidates(phrases)
	}
	sentences := "\nIt invalidates what Add does."
	if more := without(phrases, added); len(more) > 0 {
		sentences += "\nIt also invalidates:" + bullets(more)
	}
	return sentences
}

// everyEdit returns what an edit invalidates, whichever fields it gives.
func (f *tableFile) everyEdit() []string { return f.t.OnUpdate(f.t.Touched()...) }

// beyondEveryEdit returns what else an edit invalidates if it changes c.
func (f *tableFile) beyondEveryEdit(c *schema.Column) []string {
	return without(f.t.OnUpdate(append(f.t.Touched(), c)...), f.everyEdit())
}

// editInvalidates returns the sentence that ends the comment of Edit.
func (f *tableFile) editInvalidates() string {
	phrases := f.everyEdit()
	for _, c := range f.t.Columns {
		if c.Generated != "" || c.ReadOnly && !c.Counter { // no field speaks for it
			for _, phrase := range f.beyondEveryEdit(c) {
				phrases = append(phrases, phrase+", if "+c.Name+" changes")
			}
		}
	}
	if len(phrases) == 0 {
		return "\nIt invalidates only what its fields' comments say."
	}
	return "\nIt invalidates what its fields' comments say, and:" + bullets(phrases)
}

// fieldInvalidates returns a sentence, less its subject, about the field of an
// Edit that changes c; or nothing if that invalidates no more than every edit.
func (f *tableFile) fieldInvalidates(c *schema.Column) string {
	if phrases := f.beyondEveryEdit(c); len(phrases) > 0 {
		return "invalidates, if the value changes:" + bullets(phrases)
	}
	return ""
}
