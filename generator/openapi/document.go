package openapi

import (
	"bytes"
	"errors"
	"strings"

	"gopkg.in/yaml.v3"
)

const indent = "  "

// A document is YAML that is written a few entries at a time. The encoder keeps
// hundreds of bytes for each value until it is closed, which for one whole
// document would be the most of the generator's memory.
type document struct {
	text []byte
	err  error
}

// begin starts the mapping at key, which needs no quotes.
func (d *document) begin(depth int, key string) {
	d.text = append(d.text, strings.Repeat(indent, depth)+key+":\n"...)
}

// add writes the entries of a mapping, inside depth others.
func (d *document) add(depth int, entries node) {
	var encoded bytes.Buffer
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(len(indent))
	d.err = errors.Join(d.err, encoder.Encode(entries.Node), encoder.Close())
	margin := strings.Repeat(indent, depth)
	for line := range bytes.Lines(encoded.Bytes()) {
		d.text = append(append(d.text, margin...), line...)
	}
}
