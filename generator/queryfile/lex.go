package queryfile

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hotrepo/hotrepo/generator/schema"
)

// A token is a piece of a file. Together they are the whole of it.
type token struct {
	kind kind
	text string
	pos  schema.Pos
}

type kind int

const (
	space kind = iota
	comment
	word   // a keyword, a bare name or a number
	quoted // a name in double quotes
	literal
	symbol // one character
	param  // its text is as PostgreSQL is given it
	embed  // its text is the table's name
)

// is reports whether t is one of the keywords or symbols, which are in lower case.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text) {
			return true
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == quoted || t.kind == word && !isDigit(t.text[0]) }

// name returns a name or a string as PostgreSQL reads it.
func (t token) name() string {
	if t.kind == word {
		return strings.ToLower(t.text)
	}
	quote := t.text[:1]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inWord(r rune) bool {
	return r >= utf8.RuneSelf || r == '_' || r == '$' || isDigit(byte(r)) || 'a' <= r|0x20 && r|0x20 <= 'z'
}

// lex splits text by PostgreSQL's rules. It stops at a quote or a comment that is left open.
func lex(file, text string, errs *schema.Errors) (tokens []token) {
	for pos := (schema.Pos{File: file, Line: 1, Column: 1}); text != ""; {
		k, size := next(text)
		if size < 0 {
			errs.Addf(pos, "this %s is never closed", map[kind]string{comment: "comment", quoted: "name", literal: "string"}[k])
			return nil
		}
		t := token{k, text[:size], pos}
		if name := schema.NameInvisible(t.text); k == word && name != "" {
			errs.Addf(pos, "there is an invisible %s here; delete it or type a plain space", name)
		}
		tokens, text, pos = append(tokens, t), text[size:], advance(pos, t.text)
	}
	return tokens
}

// Words returns the names, keywords and symbols of SQL that PostgreSQL has accepted, as it reads them.
// A string or a parameter is "", and spaces and comments are left out. A quoted name starts with
// one ", so that it is never taken for a keyword or a symbol.
func Words(sql string) (words []string) {
	var errs schema.Errors // PostgreSQL has found none
	for _, t := range lex("", strings.ReplaceAll(sql, "\r", "\n"), &errs) {
		switch t.kind {
		case space, comment:
		case word:
			words = append(words, t.name())
		case quoted:
			words = append(words, `"`+t.name())
		case symbol:
			words = append(words, t.text)
		default:
			words = append(words, "")
		}
	}
	return words
}

func advance(pos schema.Pos, text string) schema.Pos {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		pos.Line, pos.Column, text = pos.Line+strings.Count(text, "\n"), 1, text[last+1:]
	}
	pos.Column += utf8.RuneCountInString(text)
	return pos
}

var dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)

// next returns the kind and the size of the first token, which is negative if it has no end.
func next(text string) (kind, int) {
	while := func(in func(rune) bool) int { return len(text) - len(strings.TrimLeftFunc(text, in)) }
	if size := while(func(r rune) bool { return strings.ContainsRune(" \t\n\f\v", r) }); size > 0 {
		return space, size
	}
	switch c := text[0]; {
	case strings.HasPrefix(text, "--"):
		return comment, while(func(r rune) bool { return r != '\n' })
	case strings.HasPrefix(text, "/*"):
		return comment, blockEnd(text)
	case c == '"':
		return quoted, quoteEnd(text, 0)
	case c == '\'':
		return literal, quoteEnd(text, 0)
	case c|0x20 == 'e' && strings.HasPrefix(text[1:], "'"):
		return literal, escapedEnd(text)
	case c == '$' && len(text) > 1 && isDigit(text[1]):
		return param, len(text) - len(strings.TrimLeft(text[1:], "0123456789"))
	case c == '$':
		tag := dollarQuote.FindString(text)
		if tag == "" {
			return symbol, 1
		}
		if end := strings.Index(text[len(tag):], tag); end >= 0 {
			return literal, end + 2*len(tag)
		}
		return literal, -1
	case inWord(rune(c)):
		return word, while(inWord)
	}
	return symbol, 1
}

// continuation is what may stand between two parts of one string.
var continuation = regexp.MustCompile(`^[ \t\f]*(--.*)?\n(\s|--.*\n)*'`)

// escapedEnd finds the end of a string that begins with E. A backslash escapes in the parts that continue it, too.
func escapedEnd(text string) int {
	end := quoteEnd(text, 1)
	for end > 0 && continuation.MatchString(text[end:]) {
		end = quoteEnd(text, end+len(continuation.FindString(text[end:]))-1)
	}
	return end
}

// quoteEnd finds the end of the quote at start. After an E, a backslash escapes.
func quoteEnd(text string, start int) int {
	for i, quote := start+1, text[start]; i < len(text); i++ {
		if start > 0 && text[i] == '\\' || text[i] == quote && i+1 < len(text) && text[i+1] == quote {
			i++
		} else if text[i] == quote {
			return i + 1
		}
	}
	return -1
}

// blockEnd finds the end of a comment, in which others can nest.
func blockEnd(text string) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}
