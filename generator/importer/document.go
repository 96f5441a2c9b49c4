package importer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// A document is a schema file that is being edited. The YAML library would keep
// comments too, but not blank lines or alignment, and so change every line.
type document struct {
	root *node
	tail []string // the comments after the last value
}

// A place is a line and a column of the text that a node was loaded from.
type place struct{ line, column int }

// An origin is what a loaded node was.
type origin struct {
	keyAt, valueAt place

	source  []string // its lines; for a block, those before its first item
	indent  int
	was     string   // its value in flow style; empty for a block
	inside  []string // the comments within source, apart from the node's own
	aliased bool     // source refers to an anchor
}

type loader struct{ lines []string }

// load reads YAML whose aliases the schema reader has found to be harmless.
func load(text string) (*document, error) {
	var file yaml.Node
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return nil, err
	}
	if len(file.Content) == 0 {
		return nil, errLayout
	}
	l := loader{strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	top := file.Content[0]
	d := &document{root: convert(nil, top)}
	if top.Style&yaml.FlowStyle != 0 {
		d.root.block = true
		return d, nil
	}
	end := l.trim(0, len(l.lines))
	l.split(d.root, top, 0, end)
	d.tail = l.lines[end:]
	return d, nil
}

var wordLike = regexp.MustCompile(`^[\w+.%-]+$`)

func convert(key, y *yaml.Node) *node {
	n := new(node)
	if y.Kind == yaml.AliasNode {
		y, n.aliased = y.Alias, true
	}
	n.kind, n.value, n.valueAt = y.Kind, y.Value, place{y.Line, y.Column}
	if key != nil {
		k := convert(nil, key)
		n.key, n.label, n.keyAt = k.value, k.text, k.valueAt
	}
	switch plain := y.Style == 0; {
	case y.Kind != yaml.ScalarNode:
	case y.Tag == "!!null":
		n.text = "null"
	case plain && (y.Tag == "!!merge" || wordLike.MatchString(y.Value) || plainText.MatchString(y.Value)):
		n.text = y.Value
	default:
		if n.text = quote(y.Value); n.text == y.Value {
			n.text = strconv.Quote(y.Value)
		}
	}
	for _, c := range children(y) {
		item := convert(c.key, c.value)
		n.items, n.aliased = append(n.items, item), n.aliased || item.aliased
	}
	return n
}

// A child is an entry of a map, or with no key an item of a list.
type child struct{ key, value *yaml.Node }

func children(y *yaml.Node) []child {
	var list []child
	for i := 0; i < len(y.Content); i++ {
		if y.Kind == yaml.MappingNode {
			list = append(list, child{y.Content[i], y.Content[i+1]})
			i++
		} else {
			list = append(list, child{nil, y.Content[i]})
		}
	}
	return list
}

func (c child) start() *yaml.Node { return cmp.Or(c.key, c.value) }

// trim returns where lines[from:to] ends without its last comments and blanks.
func (l loader) trim(from, to int) int {
	for ; to > from; to-- {
		if line := strings.TrimSpace(l.lines[to-1]); line != "" && line[0] != '#' {
			break
		}
	}
	return to
}

// split shares lines[from:to] among the items of the block y.
func (l loader) split(n *node, y *yaml.Node, from, to int) {
	n.block = true
	all := children(y)
	lineOf := func(c child) int { return min(max(c.start().Line-1, from), to) }
	for i, c := range all {
		start, end := lineOf(c), to
		if i+1 < len(all) {
			end = l.trim(start, max(start, lineOf(all[i+1])))
		}
		item := n.items[i]
		item.above = slices.Clone(l.lines[from:start])
		if start < end {
			l.keep(item, c, start, end)
		}
		from = end
	}
}

func (l loader) keep(n *node, c child, start, end int) {
	n.indent = len(l.lines[start]) - len(strings.TrimLeft(l.lines[start], " "))
	if c.key != nil && len(c.value.Content) > 0 && c.value.Style&yaml.FlowStyle == 0 {
		n.source = l.lines[start : start+1]
		l.split(n, c.value, start+1, end)
		return
	}
	n.source, n.was = l.lines[start:end], n.flow()
	if c.key != nil && c.key.Line == c.value.Line {
		n.margin = c.value.Column - c.key.Column
	}
	n.comment = cmp.Or(c.value.LineComment, c.start().LineComment)
	n.inside = innerComments(c.value)
}

func innerComments(y *yaml.Node) []string {
	var lines []string
	for _, item := range y.Content {
		for line := range strings.Lines(item.HeadComment + "\n" + item.LineComment + "\n" + item.FootComment) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, indentMark+line)
			}
		}
		lines = append(lines, innerComments(item)...)
	}
	return lines
}

var errLayout = errors.New("the file is laid out in a way that import cannot edit safely; import to a new file, and copy your choices over")

// render returns the document's text, having checked that it reads back the same.
func (d *document) render() (string, error) {
	// An alias stays, unless its anchor has changed or gone.
	for _, expand := range []bool{false, true} {
		p := printer{expand: expand}
		p.block(d.root, 0)
		text := strings.Join(append(p.lines, d.tail...), "\n") + "\n"
		if again, err := load(text); err == nil && sameValue(again.root, d.root) {
			return text, nil
		}
	}
	return "", errLayout
}

func sameValue(a, b *node) bool {
	return a.kind == b.kind && a.key == b.key && (a.value == b.value || a.isNull() && b.isNull()) &&
		slices.EqualFunc(a.items, b.items, sameValue)
}

type printer struct {
	lines  []string
	expand bool // write aliases out
}

func (p *printer) block(n *node, indent int) {
	if i := slices.IndexFunc(n.items, func(item *node) bool { return item.source != nil }); i >= 0 {
		indent = n.items[i].indent
	}
	for _, item := range n.items {
		p.item(item, indent)
	}
}

func (p *printer) item(n *node, indent int) {
	space := strings.Repeat(" ", indent)
	p.comments(n.above, space)
	head := "-"
	if n.label != "" {
		head = n.label + ":"
	}
	switch {
	case n.block && len(n.items) > 0:
		if n.source != nil && n.was == "" {
			p.lines = append(p.lines, n.source...)
		} else {
			p.line(space+head, n.comment)
		}
		p.block(n, indent+2)
	case n.was == n.flow() && (!p.expand || !n.aliased):
		p.lines = append(p.lines, n.source...)
	default:
		p.comments(n.inside, space)
		gap := strings.Repeat(" ", max(1, n.margin-utf8.RuneCountInString(head)))
		p.line(space+head+gap+n.flow(), n.comment)
	}
}

func (p *printer) line(text, comment string) {
	if comment != "" {
		text += " " + comment
	}
	p.lines = append(p.lines, text)
}

// indentMark begins a comment that is to be indented like its node.
const indentMark = "\x00"

func (p *printer) comments(lines []string, space string) {
	for _, line := range lines {
		if fresh, ok := strings.CutPrefix(line, indentMark); ok {
			line = space + fresh
		}
		p.lines = append(p.lines, line)
	}
}
