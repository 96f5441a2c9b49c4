package schema

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// An entry is a key and its value, with aliases followed.
type entry struct {
	key, value *yaml.Node
	inBraces   bool
}

func follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func isEmpty(n *yaml.Node) bool {
	return isNull(n) || n.Kind != yaml.ScalarNode && len(n.Content) == 0
}

func isMap(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

// isPlain reports whether n is a single value with no quotes.
func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

// describe names a value in a message.
func describe(n *yaml.Node) string {
	const longest = 80
	switch {
	case isMap(n):
		return "a map"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "empty"
	case len(n.Value) > longest:
		return strconv.Quote(strings.ToValidUTF8(n.Value[:longest], "") + "...")
	}
	return strconv.Quote(n.Value)
}

// items returns the values of a list. One value will do for a list.
func items(n *yaml.Node) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	list := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		list[i] = follow(item)
	}
	return list
}

// entries returns the entries of a map in the order of the file. Those of a
// merge key stand where it does, unless the map has its own.
func (r *reader) entries(n *yaml.Node, what string) []entry {
	if isEmpty(n) {
		return nil
	}
	if !isMap(n) {
		r.errorf(n, "%s must be a map of `name: value` lines, not %s", what, describe(n))
		return nil
	}
	return r.appendEntries(nil, n, map[string]bool{})
}

func (r *reader) appendEntries(list []entry, n *yaml.Node, taken map[string]bool) []entry {
	own := slices.DeleteFunc(r.ownEntries(n), func(e entry) bool { return taken[e.key.Value] })
	for _, e := range own {
		taken[e.key.Value] = e.key.Tag != "!!merge"
	}
	for _, e := range own {
		if e.key.Tag != "!!merge" {
			list = append(list, e)
			continue
		}
		for _, source := range items(e.value) {
			if isMap(source) {
				list = r.appendEntries(list, source, taken)
			} else {
				r.errorf(e.key, "<< merges a map, as in `<<: *name`, not %s", describe(source))
			}
		}
	}
	return list
}

// ownEntries returns the entries that are written in n, less the duplicates.
func (r *reader) ownEntries(n *yaml.Node) []entry {
	list := make([]entry, 0, len(n.Content)/2)
	first := make(map[string]*yaml.Node, len(n.Content)/2)
	for rest := n.Content; len(rest) > 0; {
		e := entry{follow(rest[0]), follow(rest[1]), n.Style == yaml.FlowStyle}
		rest = rest[2:]
		if e.inBraces {
			e.value, rest = r.rejoin(e, rest)
		}
		switch earlier := first[e.key.Value]; {
		case e.key.Kind != yaml.ScalarNode:
			r.errorf(e.key, "a key must be a name, not %s", describe(e.key))
		case earlier != nil && e.key.Tag != "!!merge":
			r.errorf(e.key, "duplicate key %q, first at line %d; remove or rename one", e.key.Value, earlier.Line)
		default:
			first[e.key.Value] = e.key
			list = append(list, e)
		}
	}
	return list
}

// rejoin reports a value such as numeric(10,2), which YAML cuts at the comma
// inside braces. It returns the whole value, and the keys and values after it.
func (r *reader) rejoin(e entry, rest []*yaml.Node) (*yaml.Node, []*yaml.Node) {
	unclosed := func(n *yaml.Node) int { return strings.Count(n.Value, "(") - strings.Count(n.Value, ")") }
	if !isPlain(e.value) || unclosed(e.value) <= 0 {
		return e.value, rest
	}
	pieces, depth := []string{e.value.Value}, unclosed(e.value)
	for ; depth > 0 && len(rest) > 0 && isNull(rest[1]); rest = rest[2:] {
		pieces = append(pieces, rest[0].Value)
		depth += unclosed(rest[0])
	}
	if len(pieces) == 1 {
		return e.value, rest
	}
	whole := *e.value
	whole.Value = strings.Join(pieces, ",")
	r.errorf(e.value, "a comma inside {...} ends the value; write `%s: %q`", e.key.Value, whole.Value)
	return &whole, rest
}

// scalar returns n as it is written, whatever YAML would make of it: a column
// may be called no, and a label 007.
func (r *reader) scalar(n *yaml.Node, what string) (string, bool) {
	switch {
	case n.Kind != yaml.ScalarNode:
		r.errorf(n, "%s must be one value, not %s; put quotes around text that starts with a bracket", what, describe(n))
	case isNull(n) && n.Value == "":
		r.errorf(n, "%s has no value; give it one, or remove it", what)
	case strings.ContainsRune(n.Value, 0):
		r.errorf(n, "%s has a NUL character, which PostgreSQL cannot store; remove it", what)
	default:
		return n.Value, true
	}
	return "", false
}

// asBool reads the ways in which YAML files spell true and false.
func asBool(n *yaml.Node) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(n.Value)) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// checkBareList reports `a, b` where a list of free text is expected, which
// YAML reads as one value.
func (r *reader) checkBareList(n *yaml.Node) {
	if n != nil && isPlain(n) && strings.Contains(n.Value, ",") {
		r.errorf(n, "is this one value or several? Write [%s] for several, or [%[1]q] for one", n.Value)
	}
}
