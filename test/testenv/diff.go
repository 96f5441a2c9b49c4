package testenv

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns the lines in which got differs from want, or "" if they are deeply
// equal. It passes over values of the ignored types. It does the job of go-cmp for
// tests in the root module, whose requirements every user inherits.
func Diff[T any](want, got T, ignored ...reflect.Type) string {
	list := func(value T) string {
		l := listing{ignored: ignored}
		l.add("", reflect.ValueOf(&value).Elem())
		return strings.Join(l.lines, "")
	}
	return udiff.Unified("want", "got", list(want), list(got))
}

// A listing has a line for each leaf of a value, with the way to it.
type listing struct {
	lines   []string
	ignored []reflect.Type
	above   []reflect.Value // the pointers being followed
}

func (l *listing) add(path string, v reflect.Value) {
	if slices.Contains(l.ignored, v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		if v.IsNil() {
			l.leaf(path, "nil")
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		l.follow(path, v)
	case reflect.Interface:
		l.leaf(path, v.Elem().Type().String())
		l.add(path, v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			l.add(path+"."+field.Name, value)
		}
	case reflect.Slice, reflect.Array:
		l.leaf(path, fmt.Sprint("length ", v.Len()))
		for i := range v.Len() {
			l.add(fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	case reflect.Map:
		l.leaf(path, fmt.Sprint("length ", v.Len()))
		first := len(l.lines)
		for key, value := range v.Seq2() {
			l.add(fmt.Sprintf("%s[%#v]", path, key), value)
		}
		slices.Sort(l.lines[first:])
	default:
		l.leaf(path, fmt.Sprintf("%#v", v))
	}
}

func (l *listing) follow(path string, pointer reflect.Value) {
	if depth := slices.IndexFunc(l.above, pointer.Equal); depth >= 0 {
		l.leaf(path, fmt.Sprint("a cycle to depth ", depth))
		return
	}
	l.above = append(l.above, pointer)
	l.add(path, pointer.Elem())
	l.above = l.above[:len(l.above)-1]
}

func (l *listing) leaf(path, text string) { l.lines = append(l.lines, path+": "+text+"\n") }
