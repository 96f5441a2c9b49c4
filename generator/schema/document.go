package schema

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// document parses data as YAML and returns its root, or nil after a mistake
// that leaves nothing to read.
func (r *reader) document(data []byte) *yaml.Node {
	start := Pos{r.file, 1, 1}
	if len(data) > MaxSize {
		r.errs.Addf(start, "the file is larger than %d MiB; split it into several packages", MaxSize>>20)
		return nil
	}
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what is not UTF-16 becomes U+FFFD, not an error
	if r.reportInvisible(data) {
		return nil
	}
	roots, read, err := decode(data)
	if err != nil {
		if data = r.blankArrays(data); len(r.misquoted) > 0 {
			roots, read, err = decode(data)
		}
	}
	switch {
	case err != nil:
		r.syntaxError(data[:read], err)
	case len(roots) == 0:
		r.errs.Addf(start, "the file is empty; `hotrepo import` describes a database, or delete it and run `hotrepo init`")
	case len(roots) > 1:
		r.errorf(roots[1], "a second YAML document starts here; remove the --- line above it")
	default:
		e := expansion{reader: r, sizes: map[*yaml.Node]int{}}
		if e.measure(roots[0]) {
			return roots[0]
		}
	}
	return nil
}

// decode returns the roots of the documents that are not empty, and how many
// bytes the parser had taken when it stopped.
func decode(data []byte) (roots []*yaml.Node, read int, err error) {
	source := bytes.NewReader(data)
	decoder := yaml.NewDecoder(source)
	for len(roots) < 2 {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, len(data) - source.Len(), err
		}
		if !isNull(doc.Content[0]) {
			roots = append(roots, doc.Content[0])
		}
	}
	return roots, len(data), nil
}

var (
	// Outside braces, no comma or brace would follow the type.
	unquotedArray = regexp.MustCompile(`(?:^|[{,])\s*(\w+):\s+(\w[\w .]*(?:\([\d, ]+\))?[\w ]*(?:\[\d*\])+)\s*[,}]`)
	comment       = regexp.MustCompile(`(^|\s)#`)
)

// blankArrays reports each `type: text[]` inside braces, which is not YAML. It
// returns data with a plain word for each, so that the file's other mistakes
// can be found where they are.
func (r *reader) blankArrays(data []byte) []byte {
	data = bytes.Clone(data)
	pos := Pos{File: r.file}
	for line := range bytes.Lines(data) {
		pos.Line, pos.Column = pos.Line+1, 1
		if !bytes.Contains(line, []byte("[")) {
			continue
		}
		if at := comment.FindIndex(line); at != nil {
			line = line[:at[0]]
		}
		for m := unquotedArray.FindSubmatchIndex(line); m != nil; m = unquotedArray.FindSubmatchIndex(line) {
			key, value := line[m[2]:m[3]], line[m[4]:m[5]]
			pos.Column += utf8.RuneCount(line[:m[4]])
			r.errs.Addf(pos, "brackets inside {...} need quotes; write `%s: %q`", key, value)
			r.misquoted[pos] = true
			copy(value, "x"+strings.Repeat(" ", len(value)-1))
			line = line[m[4]:]
		}
	}
	return data
}

var yamlErrorStart = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxFixes pairs a part of the YAML parser's message with its usual cure.
var syntaxFixes = [][2]string{
	{"expected ',' or", "close the bracket, and inside {...} or [...] put quotes around a value that has any of , [ ] { } ? #"},
	{"escape", "a backslash is special in double quotes, so use single quotes"},
	{"UTF-", "save the file as UTF-8"},
	{"control characters", "remove them, and save the file as UTF-8"},
	{"mapping values", "check the indentation, and put quotes around a value that has a colon and a space"},
	{"expected ':'", "write `key: value`, with a space after the colon"},
	{"anchor", "define it with & before it is used, or put quotes around a value that starts with *"},
	{"alphabetic or numeric", "put quotes around a value that starts with * or &"},
	{"end of stream", "close the quote"},
	{"cannot start any token", "put quotes around a value that starts with %, @ or `"},
	{"did not find expected", "check the indentation, and that quotes go around a whole value"},
}

// syntaxError reports err, which the parser met near the end of data. Its
// message gives the line of the enclosing block, or none, so the line at fault
// is found as the first one after which the same error appears.
func (r *reader) syntaxError(data []byte, err error) {
	const lookahead = 128 // more lines than the parser usually reads past a mistake
	lines := slices.Collect(bytes.Lines(data))
	first := max(0, len(lines)-lookahead)
	at := first + sort.Search(len(lines)-first-1, func(i int) bool {
		_, _, again := decode(bytes.Join(lines[:first+i+1], nil))
		return again != nil && again.Error() == err.Error()
	})
	indent := lines[at][:len(lines[at])-len(bytes.TrimLeft(lines[at], " \t"))]
	message := yamlErrorStart.ReplaceAllString(err.Error(), "")
	switch i := slices.IndexFunc(syntaxFixes, func(fix [2]string) bool { return strings.Contains(message, fix[0]) }); {
	case bytes.ContainsRune(indent, '\t'):
		message += "; indent with spaces, not tabs"
	case bytes.HasPrefix(lines[at], []byte("```")):
		message += "; remove the Markdown fence"
	case i >= 0:
		message += "; " + syntaxFixes[i][1]
	}
	r.errs.Addf(Pos{r.file, at + 1, len(indent) + 1}, "not valid YAML: %s", message)
}

// An expansion adds up what a document would be with its aliases written out,
// without writing them out.
type expansion struct {
	*reader
	total int
	sizes map[*yaml.Node]int // of the anchors that have been measured
}

// measure adds n to the total, and reports whether the document is still fit to read.
func (e *expansion) measure(n *yaml.Node) bool {
	before := e.total
	if n.Kind == yaml.AliasNode {
		size, done := e.sizes[n.Alias]
		if !done {
			e.errorf(n, "alias *%s is inside its own anchor; move it out", n.Value)
			return false
		}
		e.total += size
	} else {
		e.total += len(n.Value) + 1
	}
	if e.total > MaxSize {
		e.errorf(n, "with its aliases written out, the file is larger than %d MiB; nest fewer aliases", MaxSize>>20)
		return false
	}
	// An unquoted value that starts with ! would lose its first word.
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		e.errorf(n, "YAML reads %s as a tag; put quotes around the value", n.Tag)
	}
	for _, child := range n.Content {
		if !e.measure(child) {
			return false
		}
	}
	if n.Anchor != "" {
		e.sizes[n] = e.total - before
	}
	return true
}
