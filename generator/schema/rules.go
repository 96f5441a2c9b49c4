package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

func (c *columnReader) readRules() {
	c.Rules.Required = c.flag("required")
	if c.Rules.Required && c.typed() && !c.Type.IsText() && !c.Type.Array && c.Type.Kind != KindBytes {
		c.errorf("required", "required means not empty, so it is for text, bytea and arrays; remove it, as %s is NOT NULL unless it is nullable", c.Name)
	}
	c.Rules.Min, c.Rules.Max = c.bound("min"), c.bound("max")
	if c.Rules.Min != "" && c.Rules.Max != "" && less(c.Rules.Max, c.Rules.Min) {
		c.errorf("max", "max %s is less than min %s; swap them", c.Rules.Max, c.Rules.Min)
	}
	c.readLengths()
	c.readPattern()
	c.readOneOf()
}

// less compares two numbers that number has returned.
func less(a, b string) bool {
	return decimal.RequireFromString(a).LessThan(decimal.RequireFromString(b))
}

func (c *columnReader) bound(key string) string {
	text, ok := c.text(key)
	if ok && c.Type.IsText() {
		c.errorf(key, "%s is for numbers, and %s is %s; did you mean %[1]s_length?", key, c.Name, c.Type.SQL)
		return ""
	}
	if !ok || !c.fits(key, c.Type.IsNumber(), "numbers") {
		return ""
	}
	value, err := number(text, c.Type)
	if err != nil {
		c.errorf(key, "%s %s %v", key, describe(c.get(key)), err)
	}
	return value
}

func (c *columnReader) readLengths() {
	rules := &c.Rules
	if c.Type.IsText() {
		rules.MaxLength = c.Type.Length
	}
	if n, ok := c.count("max_length", 1); ok && c.fits("max_length", c.Type.IsText(), "text") {
		if c.Type.Length > 0 && n > c.Type.Length {
			c.errorf("max_length", "max_length %d is more than %s holds; remove it or widen the type", n, c.Type.SQL)
		}
		rules.MaxLength = n
	}
	if n, ok := c.count("min_length", 0); ok && c.fits("min_length", c.Type.IsText(), "text") {
		if rules.MaxLength > 0 && n > rules.MaxLength {
			c.errorf("min_length", "min_length %d is more than the longest value, %d; lower it", n, rules.MaxLength)
		}
		rules.MinLength = n
	}
}

// portablePattern matches the patterns that mean the same to RE2 and to
// PostgreSQL. It leaves out the dot, which differs on a newline, and flags, \d,
// \w, \b and named classes, which differ in meaning or follow the locale.
var portablePattern = func() *regexp.Regexp {
	const (
		escape = `\\[[:punct:]]`
		member = `(?:[^\\\[\]^-]|` + escape + `)`
		class  = `\[\^?-?(?:` + member + `(?:-` + member + `)?)+-?\]`
		atom   = `(?:[^\\.\[\]{}(*+?^$|]|` + escape + `|` + class + `)`
		count  = `(?:[1-9]?\d|1\d\d|2[0-4]\d|25[0-5])`
		repeat = `(?:[*+?]|\{` + count + `(?:,` + count + `?)?\})`
	)
	return regexp.MustCompile(`^(?:` + atom + repeat + `?|\((?:\?:)?|[|^$])*$`)
}()

func (c *columnReader) readPattern() {
	pattern, ok := c.verbatim("pattern")
	if !ok || !c.fits("pattern", c.Type.IsText(), "text") {
		return
	}
	if _, err := regexp.Compile(pattern); err != nil {
		c.errorf("pattern", "pattern must be in Go's RE2 syntax: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		return
	}
	c.Rules.Pattern = pattern
	// PostgreSQL pads char(n), and refuses patterns under some collations.
	c.Rules.PatternInSQL = pattern != "" && portablePattern.MatchString(pattern) &&
		c.Type.Kind != KindChar && slices.Contains([]string{"", "C", "POSIX"}, c.Collate)
}

func (c *columnReader) readOneOf() {
	if !c.has("one_of") || !c.fits("one_of", c.Type.IsText() || c.Type.IsInteger() || c.Type.is(KindEnum), "text, integers and enums") {
		return
	}
	if isEmpty(c.get("one_of")) {
		c.errorf("one_of", "one_of has no values; list them, or remove it")
	}
	c.r.checkBareList(c.get("one_of"))
	var values []string
	seen := map[string]bool{}
	for _, n := range items(c.get("one_of")) {
		if value, ok := c.value(n, "one_of", c.Type); ok && !seen[value] {
			seen[value] = true
			values = append(values, value)
		}
	}
	c.Rules.OneOf = values
}

// check returns the first rule that a value, as parseValue returns it, breaks.
func (r Rules) check(value string) error {
	length := utf8.RuneCountInString(value)
	switch {
	case r.Required && value == "":
		return errors.New("`required: true`")
	case r.Min != "" && less(value, r.Min):
		return fmt.Errorf("`min: %s`", r.Min)
	case r.Max != "" && less(r.Max, value):
		return fmt.Errorf("`max: %s`", r.Max)
	case length < r.MinLength:
		return fmt.Errorf("`min_length: %d`", r.MinLength)
	case r.MaxLength > 0 && length > r.MaxLength:
		return fmt.Errorf("the limit of %d characters", r.MaxLength)
	case r.Pattern != "" && !regexp.MustCompile(r.Pattern).MatchString(value):
		return errors.New("the pattern")
	case r.OneOf != nil && !slices.Contains(r.OneOf, value):
		return errors.New("one_of")
	}
	return nil
}
