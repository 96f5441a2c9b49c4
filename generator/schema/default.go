package schema

import (
	"encoding/json"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

var (
	looksLikeSQL = regexp.MustCompile(`(?is)^([a-z_][\w.]*\(.*\)(::.+)?|'.*'::.+|current_(timestamp|date|time|user)|localtime(stamp)?)$`)
	// PostgreSQL would read these once, when the table is created.
	relativeTime = regexp.MustCompile(`(?i)^(now|today)$`)

	elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// readDefault returns default as an SQL literal, or "".
func (c *columnReader) readDefault() string {
	n := c.get("default")
	switch {
	case n == nil || !c.typed():
		return ""
	case isNull(n):
		if !c.Nullable {
			c.errorf("default", "the default is NULL, but %s is not nullable; add `nullable: true`, or write \"\" for empty text", c.Name)
		}
		return ""
	case c.isSQL(n):
		return ""
	case c.Type.Array:
		return Literal(c.arrayValue(n))
	}
	value, ok := c.value(n, "default", c.Type)
	if ok && !c.Type.IsNumber() && c.Type.Kind != KindBool {
		return Literal(value)
	}
	return value
}

// isSQL reports a default that was meant as an expression.
func (c *columnReader) isSQL(n *yaml.Node) bool {
	expression, orText := n.Value, ""
	if c.Type.IsText() || c.Type.is(KindEnum, KindOther) {
		if !isPlain(n) {
			return false
		}
		orText = ", or put quotes around it if it is text"
	}
	if c.Type.is(KindTimestamptz, KindTimestamp, KindDate, KindTime) && relativeTime.MatchString(n.Value) {
		expression = "now()"
	}
	if !looksLikeSQL.MatchString(expression) {
		return false
	}
	c.errorf("default", "default is a value, and %s is SQL; write `default_sql: %q`%s", n.Value, expression, orText)
	return true
}

// value reads a value of t, which is the column's type or that of its elements.
func (c *columnReader) value(n *yaml.Node, what string, t Type) (string, bool) {
	if t.Kind == KindJSON && n.Kind != yaml.ScalarNode {
		var b strings.Builder
		c.r.writeJSON(&b, n)
		return b.String(), true
	}
	text, ok := c.r.scalar(n, what)
	if !ok {
		return "", false
	}
	value, err := parseValue(text, t)
	if err != nil {
		c.r.errorf(n, "%s %s %v", what, describe(n), err)
		return "", false
	}
	if err := c.Rules.check(value); err != nil && !c.Type.Array {
		c.r.errorf(n, "%s %s breaks %v; change one of the two", what, describe(n), err)
	}
	return value, true
}

// arrayValue returns a list in PostgreSQL's text form for arrays, which n may
// be in already.
func (c *columnReader) arrayValue(n *yaml.Node) string {
	switch {
	case strings.HasPrefix(n.Value, "{") && strings.HasSuffix(n.Value, "}"):
		return n.Value
	case isEmpty(n) || n.Value == "[]":
		return "{}"
	case isMap(n) || n.Kind == yaml.ScalarNode && n.Value == "":
		c.errorf("default", "the default of an array is a list; write [] or [a, b]")
		return ""
	}
	c.r.checkBareList(n)
	element := c.Type
	element.Array = false
	var values []string
	for _, item := range items(n) {
		if isNull(item) {
			c.r.errorf(item, "an array cannot hold NULL; remove it, or put quotes around it if it is text")
			continue
		}
		value, _ := c.value(item, "default", element)
		values = append(values, `"`+elementEscaper.Replace(value)+`"`)
	}
	return "{" + strings.Join(values, ",") + "}"
}

// writeJSON writes n with its keys in order and its numbers as they are written.
func (r *reader) writeJSON(b *strings.Builder, n *yaml.Node) {
	switch {
	case isMap(n):
		b.WriteByte('{')
		for i, e := range r.entries(n, "default") {
			if i > 0 {
				b.WriteString(", ")
			}
			b.WriteString(jsonString(e.key.Value) + ": ")
			r.writeJSON(b, e.value)
		}
		b.WriteByte('}')
	case n.Kind == yaml.SequenceNode:
		b.WriteByte('[')
		for i, item := range items(n) {
			if i > 0 {
				b.WriteString(", ")
			}
			r.writeJSON(b, item)
		}
		b.WriteByte(']')
	case isNull(n):
		b.WriteString("null")
	case isPlain(n) && (n.Tag == "!!bool" || json.Valid([]byte(n.Value))):
		b.WriteString(strings.ToLower(n.Value))
	default:
		b.WriteString(jsonString(n.Value))
	}
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
