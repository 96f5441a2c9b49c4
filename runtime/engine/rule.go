package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hotrepo/hotrepo/runtime"
)

// A rule is a limit on a column's fields.
type rule struct {
	name, message string
	holds         func(field string) bool
	// checked is true if a CHECK constraint says the same, so that no row breaks it.
	checked bool
	// test follows a number in SQL to say the same; it is empty for other rules.
	test string
}

func (c *Column[T]) with(r rule) *Column[T] {
	c.rules = append(c.rules, r)
	return c
}

// Required refuses empty text, bytes or arrays.
func (c *Column[T]) Required() *Column[T] {
	return c.with(rule{"required", "must not be empty", func(field string) bool { return field != "" }, true, ""})
}

// Min refuses a number below limit.
func (c *Column[T]) Min(limit string) *Column[T] {
	return c.compared("min", "must be at least "+limit, ">= "+limit, []string{limit}, func(order int) bool { return order >= 0 })
}

// Max refuses a number above limit.
func (c *Column[T]) Max(limit string) *Column[T] {
	return c.compared("max", "must be at most "+limit, "<= "+limit, []string{limit}, func(order int) bool { return order <= 0 })
}

// OneOf refuses any value but those whose texts are given.
func (c *Column[T]) OneOf(texts ...string) *Column[T] {
	if list := strings.Join(texts, ", "); c.typ.Compare != nil {
		return c.compared("one_of", "must be one of "+list, "IN ("+list+")", texts, func(order int) bool { return order == 0 })
	}
	fields := c.mustParse(texts)
	return c.with(rule{"one_of", fmt.Sprintf("must be one of %q", texts), func(field string) bool {
		if c.format.Name == "char" {
			field = strings.TrimRight(field, " ")
		}
		return slices.Contains(fields, field)
	}, true, ""})
}

// compared adds the rule that a number compares well with one of limits.
func (c *Column[T]) compared(name, message, test string, limits []string, well func(order int) bool) *Column[T] {
	var values []T
	for _, field := range c.mustParse(limits) {
		v, _ := c.typ.Decode(field) // it has just been parsed
		values = append(values, v)
	}
	return c.with(rule{name, message, func(field string) bool {
		v, err := c.typ.Decode(field)
		// What only a go_type can hold, such as NaN, is left to the constraint.
		return err != nil || slices.ContainsFunc(values, func(limit T) bool { return well(c.typ.Compare(v, limit)) })
	}, true, test})
}

func (c *column) mustParse(texts []string) (fields []string) {
	for _, text := range texts {
		field, err := c.format.Parse(text)
		if err != nil {
			panic(fmt.Sprintf("hotrepo: a rule of column %s has the value %q: %v", c.name, text, err))
		}
		fields = append(fields, field)
	}
	return fields
}

// MinLength refuses text of fewer than n characters.
func (c *Column[T]) MinLength(n int) *Column[T] {
	return c.with(rule{"min_length", fmt.Sprintf("must have at least %d characters", n),
		func(field string) bool { return utf8.RuneCountInString(field) >= n }, true, ""})
}

// MaxLength refuses text of more than n characters.
func (c *Column[T]) MaxLength(n int) *Column[T] {
	return c.with(rule{"max_length", fmt.Sprintf("must have at most %d characters", n),
		func(field string) bool { return utf8.RuneCountInString(field) <= n }, true, ""})
}

// Pattern refuses text that expr does not match. checked says whether a CHECK
// constraint does so too.
func (c *Column[T]) Pattern(expr string, checked bool) *Column[T] {
	return c.with(rule{"pattern", "must match " + expr, regexp.MustCompile(expr).MatchString, checked, ""})
}

// broken returns the rules that field breaks.
func (c *column) broken(field string) (errs []runtime.FieldError) {
	for _, r := range c.rules {
		if !r.holds(field) {
			errs = append(errs, runtime.FieldError{Field: c.name, Rule: r.name, Message: r.message})
		}
	}
	return errs
}

// admits reports whether a stored value could equal field.
func (p part) admits(field string) bool {
	if p.lower || !p.exact() || p.format.Name == "char" {
		return true // another spelling of the value may keep the rules
	}
	return !slices.ContainsFunc(p.rules, func(r rule) bool { return r.checked && !r.holds(field) })
}
