package schema

import (
	"regexp"
	"strings"
)

var quotedText = regexp.MustCompile(`"(?:[^"]|"")*"|'(?:[^']|'')*'`)

// Mentions reports whether sql has a name, outside its string constants and other names.
func Mentions(sql, name string) bool {
	code := quotedText.ReplaceAllStringFunc(sql, func(quoted string) string {
		if quoted == Quote(name) {
			return quoted
		}
		return " "
	})
	return HasWord(code, name)
}

// HasWord reports whether sql has a name anywhere, even in a string or a comment. It can thus
// find one that is not meant, and misses none.
func HasWord(sql, name string) bool {
	return regexp.MustCompile(`(?:^|[^\pL\pN_$])` + NamePattern(name)).MatchString(sql)
}

// NamePattern matches a name, with or without quotes, up to its end.
func NamePattern(name string) string {
	pattern := regexp.QuoteMeta(Quote(name))
	if name == strings.ToLower(name) {
		pattern += `|(?i:` + regexp.QuoteMeta(name) + `)(?:$|[^\pL\pN_$(])`
	}
	return "(?:" + pattern + ")"
}
