// Package lock is hotrepo.lock, which keeps what PostgreSQL has said of a schema's
// queries so that generating needs no database.
package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/hotrepo/hotrepo/generator/output"
	"github.com/hotrepo/hotrepo/generator/queryfile"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// Version is the form of the file. Later releases must go on reading it.
const Version = 1

// Everything stands in Writes for each table of the schema.
const Everything = "*"

// A File is a whole lock.
type File struct {
	Version int `yaml:"version"`
	// Safeguards is a fingerprint of the schema's tenants, secrets and versions.
	Safeguards string `yaml:"safeguards,omitempty"`
	// Assumptions is true if the queries record theirs. Otherwise none of them is cached.
	Assumptions bool `yaml:"assumptions,omitempty"`
	// Tables has the [Digest] of each of the schema's tables that a query uses.
	Tables  map[string]string `yaml:"tables"`
	Queries map[string]*Query `yaml:"queries"`
}

// A Query is what PostgreSQL has said of one query.
type Query struct {
	Digest string   `yaml:"digest"`              // of its text
	Uses   []string `yaml:"uses,omitempty,flow"` // its tables and views, in the schema or not
	Stars  []string `yaml:"stars,omitempty"`     // the columns of each * of its select list
	// Outer is set if it has nested rows. It is what another statement selects of each of its columns.
	Outer []string `yaml:"outer,omitempty"`

	Params  []Value `yaml:"params,omitempty"`
	Results []Value `yaml:"results,omitempty"`
	Reads   []Read  `yaml:"reads,omitempty"`
	Trace   Trace   `yaml:"trace,omitempty"`

	Assumes []Assumption `yaml:"assumes,omitempty"`
	// These are as in [model.QuerySpec].
	Localized  bool `yaml:"localized,omitempty"`
	Unprepared bool `yaml:"unprepared,omitempty"`

	// Unfollowed says how its result can change with no write that hotrepo follows, and
	// Unshared why one call's result will not do for another. Each follows "it".
	Unfollowed []string `yaml:"unfollowed,omitempty"`
	Unshared   []string `yaml:"unshared,omitempty"`

	// Unconfined says how it can reach the rows of a tenant other than @tenant.
	Unconfined []string `yaml:"unconfined,omitempty"`
	Secret     bool     `yaml:"secret,omitempty"`

	Writer bool     `yaml:"writer,omitempty"`
	Writes []string `yaml:"writes,omitempty,flow"`
	Calls  []string `yaml:"calls,omitempty,flow"` // functions that may write
}

// SQL returns the statement that is sent for source.
func (q *Query) SQL(source *queryfile.Query) string {
	if q.Outer == nil {
		return source.SQL(q.Stars)
	}
	return source.SQLWithin(q.Stars, q.Outer)
}

// TracedSQL returns [model.QuerySpec.TracedSQL] for source.
func (q *Query) TracedSQL(source *queryfile.Query) string {
	traced := q.Trace.SQL(source, q.Stars)
	if q.Outer == nil {
		return traced
	}
	trace := fmt.Sprint("c", len(q.Outer)+1)
	return queryfile.SelectFrom(traced, append(slices.Clip(q.Outer), trace))
}

// Differences names the parts in which q and other disagree.
func (q *Query) Differences(other *Query) (parts []string) {
	for _, part := range []struct {
		name string
		of   func(*Query) Query
	}{
		{"parameters", func(q *Query) Query { return Query{Params: q.Params} }},
		{"results", func(q *Query) Query { return Query{Stars: q.Stars, Outer: q.Outer, Results: q.Results} }},
		{"reads", func(q *Query) Query {
			return Query{Reads: q.Reads, Trace: q.Trace, Unfollowed: q.Unfollowed, Unshared: q.Unshared, Localized: q.Localized, Unprepared: q.Unprepared}
		}},
		{"definitions", func(q *Query) Query { return Query{Assumes: q.Assumes} }},
		{"tenants and secrets", func(q *Query) Query { return Query{Unconfined: q.Unconfined, Secret: q.Secret} }},
		{"writes", func(q *Query) Query { return Query{Writer: q.Writer, Writes: q.Writes, Calls: q.Calls} }},
	} {
		if fmt.Sprintf("%+v", part.of(q)) != fmt.Sprintf("%+v", part.of(other)) {
			parts = append(parts, part.name)
		}
	}
	return parts
}

// A Value is a parameter or a result.
type Value struct {
	Name     string `yaml:"name"`
	Type     string `yaml:"type,omitempty"` // empty for a whole row of Table
	Nullable bool   `yaml:"nullable,omitempty"`
	Table    string `yaml:"table,omitempty"`
	Column   string `yaml:"column,omitempty"` // of Table, whose Go type it has

	Secret bool `yaml:"secret,omitempty"` // it is one, or may be made from one or into one

	Nested bool `yaml:"nested,omitempty"` // it is one column of the query's, which has rows of Table

	// These are as in [schema.Result].
	Many    bool     `yaml:"many,omitempty"`
	Order   []string `yaml:"order,omitempty"`
	Checked []string `yaml:"checked,omitempty"`
}

// A Read is a [model.Dependency]. Locks from before tracing have Pins in place of By.
type Read struct {
	model.Dependency `yaml:",inline"`

	Pins   map[string]int `yaml:"pins,omitempty"`   // the columns that must equal a parameter, each with its number
	Parent bool           `yaml:"parent,omitempty"` // it means nothing
}

// A Trace says how to have PostgreSQL give the values that a query's reads are confined by.
type Trace struct {
	Places []string `yaml:"places,omitempty,flow"` // where the values of each are from, in words
	Beside []string `yaml:"beside,omitempty,flow"` // what is added to the query's select list
	Timed  []string `yaml:"timed,omitempty,flow"`  // the columns that it compares with the time
	// The query goes between these two.
	Before string `yaml:"before,omitempty"`
	After  string `yaml:"after,omitempty"`
}

// SQL returns the traced form of a query whose stars are spelled so.
func (t Trace) SQL(source *queryfile.Query, stars []string) string {
	return t.Before + "\n" + source.SQLBeside(stars, t.Beside) + "\n" + t.After
}

// An Assumption is a [model.Assumption].
type Assumption struct {
	Kind      string   `yaml:"kind"`
	Schema    string   `yaml:"schema,omitempty"`
	Name      string   `yaml:"name"`
	Only      []string `yaml:"only,omitempty"`
	Forms     []string `yaml:"forms,omitempty"`
	Mentions  []string `yaml:"mentions,omitempty"`
	Calls     []string `yaml:"calls,omitempty"`
	Types     []string `yaml:"types,omitempty"`
	Harmless  []string `yaml:"harmless,omitempty"`
	Digest    string   `yaml:"digest"`
	Premise   bool     `yaml:"premise,omitempty"`
	IfRetyped bool     `yaml:"if_retyped,omitempty"`
}

// Path returns where the lock of a schema file is.
func Path(schemaFile string) string { return filepath.Join(filepath.Dir(schemaFile), "hotrepo.lock") }

// Load reads a lock. One that does not exist is empty, and so is a damaged one, which
// comes with a [StaleError].
func Load(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Version: Version}, nil
	} else if err != nil {
		return nil, err
	}
	f := new(File)
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err = decoder.Decode(f)
	switch {
	case f.Version > Version:
		return nil, fmt.Errorf("%s is from a later hotrepo; upgrade this one", path)
	case err != nil || f.Version != Version:
		var damage schema.Errors
		damage.Addf(schema.Pos{File: path, Line: 1, Column: 1}, "the lock is damaged, as by a merge; write it again with `hotrepo generate --db URL`: %v", cmp.Or(err, errors.New("it has no version")))
		return &File{Version: Version}, StaleError{damage}
	}
	return f, nil
}

// Bytes returns the text of f, with a line for each value and each read.
func (f *File) Bytes() []byte {
	var root yaml.Node
	_ = root.Encode(f) // its types all encode
	var compact func(n *yaml.Node)
	compact = func(n *yaml.Node) {
		for _, child := range n.Content {
			compact(child)
			if n.Kind == yaml.SequenceNode && child.Kind == yaml.MappingNode {
				child.Style = yaml.FlowStyle
			}
		}
	}
	compact(&root)
	text := bytes.NewBufferString("# " + output.Header + "\n# What PostgreSQL says of the queries. Check it in; `hotrepo generate --db URL` writes it.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	_ = encoder.Encode(&root) // a buffer cannot fail
	return text.Bytes()
}
