package schema

import (
	"regexp"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// MaxNameLength is the length in bytes at which PostgreSQL cuts a name.
const MaxNameLength = 63

const quotedName = `"(?:[^"]|"")*"`

var (
	wholeQuoted = regexp.MustCompile(`^` + quotedName + `$`)
	firstPart   = regexp.MustCompile(`^(` + quotedName + `|[^."][^.]*)(\.|$)`)
)

// unquote returns name without its double quotes, if it is in them.
func unquote(name string) string {
	if !strings.HasPrefix(name, `"`) || !wholeQuoted.MatchString(name) {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
}

// splitName splits text at the dots outside double quotes. It returns nil if a
// part is empty or a quote is left open.
func splitName(text string) []string {
	var parts []string
	for {
		m := firstPart.FindStringSubmatch(text)
		if m == nil {
			return nil
		}
		parts = append(parts, unquote(m[1]))
		if m[2] == "" {
			return parts
		}
		text = text[len(m[0]):]
	}
}

// nameOf returns the name that has the given one or two parts.
func nameOf(parts []string) (Name, bool) {
	switch len(parts) {
	case 1:
		return Name{Name: parts[0]}, true
	case 2:
		return Name{parts[0], parts[1]}, true
	}
	return Name{}, false
}

// key returns n as it is looked up, for users and public.users are one table.
func (n Name) key() Name {
	if n.Schema == "public" {
		n.Schema = ""
	}
	return n
}

// qualifiedName reads the name of a table or an enum.
func (r *reader) qualifiedName(n *yaml.Node) Name {
	parts := splitName(n.Value)
	name, ok := nameOf(parts)
	if !ok {
		r.errorf(n, `%s is not a name or a schema.name; a name with a dot in it is written '"a.b"'`, describe(n))
		return Name{Name: n.Value}
	}
	for _, part := range parts {
		r.checkName(n, part)
	}
	return name
}

// checkName reports a name that would not reach PostgreSQL as it is.
func (r *reader) checkName(n *yaml.Node, name string) {
	switch {
	case name == "":
		r.errorf(n, "a name cannot be empty")
	case len(name) > MaxNameLength:
		r.errorf(n, "a name of %d bytes is past PostgreSQL's limit of %d; shorten it", len(name), MaxNameLength)
	case strings.ContainsFunc(name, unicode.IsControl):
		r.errorf(n, "the name %q has a control character; remove it", name)
	}
}

// name returns the name at key, or "".
func (f fields) name(key string) string {
	text, ok := f.text(key)
	if ok {
		f.r.checkName(f.get(key), unquote(text))
	}
	return unquote(text)
}

var sqlQuoted = regexp.MustCompile(`\b[eE]'(?:[^'\\]|\\(?s:.)|'')*'|'[^']*'|"[^"]*"|\$\$(?s:.*?)\$\$`)

// expression returns the SQL in n. It checks only that the SQL ends where it
// seems to, so that a slip cannot change the statement around it.
func (r *reader) expression(n *yaml.Node, what string) string {
	text, _ := r.scalar(n, what)
	code := sqlQuoted.ReplaceAllString(text, "_")
	depth := 0
	for i := 0; i < len(code) && depth >= 0; i++ {
		switch code[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	switch {
	case strings.ContainsAny(code, `'"`):
		r.errorf(n, "%s leaves a quote open; close it", what)
	case strings.ContainsFunc(code, invisible):
		r.errorf(n, "%s has a character that SQL does not take for a space; retype its spaces", what)
	case depth != 0:
		r.errorf(n, "%s has unbalanced parentheses; inside {...} or [...], put quotes around SQL that has a comma", what)
	case strings.Contains(code, ";") || strings.Contains(code, "--") || strings.Contains(code, "/*"):
		r.errorf(n, "%s must be one SQL expression; remove the semicolon or comment", what)
	}
	return strings.TrimSpace(text)
}
