package engine

import (
	"fmt"
	"math"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
)

// Values are the columns that an Add or an Edit gives.
type Values struct {
	set     []value
	deltas  []delta
	version *int64
	errs    []runtime.FieldError
}

type value struct {
	*column
	codec.Field
}

// A delta is the increment of a counter.
type delta struct {
	value
	fits rule // that the sum is within the Go type; zero if any number is
}

func rangeOf[T any]() rule {
	var limit int64
	switch any(*new(T)).(type) {
	case int16:
		limit = math.MaxInt16
	case int32:
		limit = math.MaxInt32
	case int64:
		limit = math.MaxInt64
	default:
		return rule{}
	}
	return rule{name: "type", message: "would be out of range", test: fmt.Sprintf("BETWEEN %d AND %d", -limit-1, limit)}
}

// Errors returns the rules that the values break.
func (v Values) Errors() []runtime.FieldError { return v.errs }

// Set gives the column the value x.
func (c *Column[T]) Set(v *Values, x T) {
	if c.isNull(x) {
		v.set = append(v.set, value{c.column, codec.Field{Null: true}})
	} else if field, ok := c.encode(&v.errs, x); ok {
		v.put(c.column, field)
	}
}

// SetPtr gives the column the value *x, or NULL.
func (c *Column[T]) SetPtr(v *Values, x *T) {
	if x == nil {
		v.set = append(v.set, value{c.column, codec.Field{Null: true}})
	} else {
		c.Set(v, *x)
	}
}

// SetOpt calls Set if x is given.
func (c *Column[T]) SetOpt(v *Values, x runtime.Opt[T]) {
	if x, ok := x.Get(); ok {
		c.Set(v, x)
	}
}

// SetOptPtr calls SetPtr if x is given.
func (c *Column[T]) SetOptPtr(v *Values, x runtime.Opt[*T]) {
	if x, ok := x.Get(); ok {
		c.SetPtr(v, x)
	}
}

// Increment adds by to a counter, if it is given. It follows any Set.
func (c *Column[T]) Increment(v *Values, by runtime.Opt[T]) {
	x, ok := by.Get()
	if !ok {
		return
	}
	if _, both := v.get(c.column); both {
		v.errs = append(v.errs, runtime.FieldError{Field: c.name, Rule: "counter", Message: "cannot be both set and incremented"})
	} else if field, ok := c.encode(&v.errs, x); ok {
		v.deltas = append(v.deltas, delta{value{c.column, codec.Field{Data: field}}, rangeOf[T]()})
	}
}

// Expect makes an Edit depend on the row's version, if one is given.
func Expect[N int16 | int32 | int64](v *Values, version runtime.Opt[N]) {
	if n, ok := version.Get(); ok {
		v.version = new(int64(n))
	}
}

// Each returns the values of each of adds.
func Each[A any](adds []A, values func(*A) Values) []Values {
	all := make([]Values, len(adds))
	for i := range adds {
		all[i] = values(&adds[i])
	}
	return all
}

func (c *Column[T]) encode(errs *[]runtime.FieldError, x T) (string, bool) {
	field, err := c.typ.Encode(nil, x)
	if err != nil {
		*errs = append(*errs, runtime.FieldError{Field: c.name, Rule: "type", Message: err.Error()})
	}
	return string(field), err == nil
}

func (v *Values) put(c *column, field string) {
	v.errs = append(v.errs, c.broken(field)...)
	v.set = append(v.set, value{c, codec.Field{Data: field}})
}

func (v *Values) get(c *column) (codec.Field, bool) {
	for _, x := range v.set {
		if x.column == c {
			return x.Field, true
		}
	}
	return codec.Field{}, false
}
