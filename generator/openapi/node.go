package openapi

import (
	"regexp"
	"strconv"

	"gopkg.in/yaml.v3"
)

// A node is a YAML value. Unlike a Go map, a mapping keeps its order.
type node struct{ *yaml.Node }

func mapping() node { return node{&yaml.Node{Kind: yaml.MappingNode}} }

func sequence(items ...node) node {
	n := node{&yaml.Node{Kind: yaml.SequenceNode}}
	n.add(items...)
	return n
}

// doubtful matches text that some reader of YAML could take for something else.
var doubtful = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off)$|^[^a-z/$]|[^ -~]|\?`)

func text(s string) node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if doubtful.MatchString(s) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return node{n}
}

func texts(all ...string) node {
	n := sequence()
	for _, s := range all {
		n.add(text(s))
	}
	return n
}

// literal returns a number, true, false or null.
func literal(s string) node { return node{&yaml.Node{Kind: yaml.ScalarNode, Value: s}} }

func integer(i int) node { return literal(strconv.Itoa(i)) }

func (n node) add(items ...node) {
	for _, item := range items {
		n.Content = append(n.Content, item.Node)
	}
}

// set adds a key to a mapping, and returns the mapping.
func (n node) set(key string, value node) node {
	n.add(text(key), value)
	return n
}

// say is set for a value that is text.
func (n node) say(key, value string) node { return n.set(key, text(value)) }

// setAny is set, unless value has no elements.
func (n node) setAny(key string, value node) node {
	if len(value.Content) == 0 {
		return n
	}
	return n.set(key, value)
}

// inline puts n on one line.
func (n node) inline() node {
	n.Style = yaml.FlowStyle
	return n
}
