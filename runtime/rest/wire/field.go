package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/runtime"
)

// A Field is a field of one struct, under the name that clients know it by.
type Field struct {
	Name   string
	Traits Traits
	Value  Value
}

// Traits are what the schema says of a [Field].
type Traits uint

// The traits.
const (
	Required Traits = 1 << iota // a body must have it
	Hidden                      // a client may write it, and nothing more
)

// Ordinary is the lack of any trait.
const Ordinary Traits = 0

// A Value reads and writes a [Field]. Its errors complete a sentence about the
// field, and never quote the input.
type Value interface {
	// Encode returns the JSON, or nil if the value is not given.
	Encode() ([]byte, error)
	// Decode sets the value from valid JSON.
	Decode(data []byte) error
	// Parse sets the value from each of its occurrences in a URL.
	Parse(texts []string) error
}

// Plain returns the field at p.
func Plain[T any](name string, p *T, form Form[T], traits Traits) Field {
	return Field{name, traits, plain[T]{p, form}}
}

type plain[T any] struct {
	p    *T
	form Form[T]
}

func (v plain[T]) Encode() ([]byte, error) { return v.form.encode(*v.p) }

func (v plain[T]) Decode(data []byte) (err error) {
	*v.p, err = v.form.fromJSON(data)
	return err
}

func (v plain[T]) Parse(texts []string) (err error) {
	*v.p, err = v.form.fromURL(texts)
	return err
}

// Optional returns the field at p, which a client may leave out.
func Optional[T any](name string, p *runtime.Opt[T], form Form[T], traits Traits) Field {
	given := func(v T, err error) (runtime.Opt[T], error) { return runtime.Some(v), err }
	return Plain(name, p, Form[runtime.Opt[T]]{
		encode: func(o runtime.Opt[T]) ([]byte, error) {
			if v, ok := o.Get(); ok {
				return form.encode(v)
			}
			return nil, nil
		},
		fromJSON: func(data []byte) (runtime.Opt[T], error) { return given(form.fromJSON(data)) },
		fromURL:  func(texts []string) (runtime.Opt[T], error) { return given(form.fromURL(texts)) },
	}, traits)
}

// Choice returns the parameter at p, which is a list of some of choices.
func Choice[T ~string](name string, p *[]T, choices []T) Field {
	refusal := fmt.Errorf("must be a list of %q", choices)
	if len(choices) == 0 {
		refusal = errors.New("has nothing to choose from in this table")
	}
	form := Array(Enum[T]())
	form.fromURL = func(texts []string) (chosen []T, _ error) {
		for _, text := range texts {
			if slices.Contains(choices, T(text)) { // a column's name may have a comma
				chosen = append(chosen, T(text))
				continue
			}
			for part := range strings.SplitSeq(text, ",") {
				if !slices.Contains(choices, T(part)) {
					return nil, refusal
				}
				chosen = append(chosen, T(part))
			}
		}
		return chosen, nil
	}
	return Plain(name, p, form, Ordinary)
}
