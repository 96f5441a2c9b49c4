package compat

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// A surface lists what code outside the project can use of some packages, as a
// line for each fact. It names a type as that code does, wherever it is declared,
// so a type may move behind an alias or get its methods by embedding.
type surface struct {
	names []*types.TypeName
	lines []string
}

// newSurface describes packages. Of the project's types, it calls by name those
// that are known, and the rest "hidden".
func newSurface(packages []*types.Package, known func(typeName string) bool) []string {
	var s surface
	var exported []types.Object
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if o := p.Scope().Lookup(name); o.Exported() {
				exported = append(exported, o)
				if t, ok := o.(*types.TypeName); ok && known(nameOf(t)) {
					s.names = append(s.names, t)
				}
			}
		}
	}
	for _, o := range exported {
		switch o := o.(type) {
		case *types.Const:
			s.add("const %s %s", nameOf(o), s.text(o.Type()))
		case *types.Var:
			s.add("var %s %s", nameOf(o), s.text(o.Type()))
		case *types.Func:
			s.add("func %s%s", nameOf(o), s.signature(o.Signature()))
		case *types.TypeName:
			s.addType(o)
		}
	}
	return s.lines
}

func nameOf(o types.Object) string { return o.Pkg().Name() + "." + o.Name() }

func (s *surface) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *surface) addType(o *types.TypeName) {
	name, t := nameOf(o), types.Unalias(o.Type())
	head := name + s.typeParams(typeParamsOf(o))
	if fields, ok := t.Underlying().(*types.Struct); ok {
		s.add("type %s struct", head)
		// A promoted field will not do, since a literal cannot set it.
		for i := range fields.NumFields() {
			if f := fields.Field(i); f.Exported() {
				s.add("field %s.%s %s", name, f.Name(), strings.TrimSpace(s.text(f.Type())+" "+fields.Tag(i)))
			}
		}
		if types.Comparable(t) {
			s.add("comparable %s", name)
		}
	} else {
		s.add("type %s %s", head, s.text(t.Underlying()))
	}
	for _, receiver := range []struct {
		star string
		types.Type
	}{{"", t}, {"*", types.NewPointer(t)}} {
		for m := range types.NewMethodSet(receiver.Type).Methods() {
			if m.Obj().Exported() {
				s.add("method (%s%s) %s%s", receiver.star, name, m.Obj().Name(), s.signature(m.Type().(*types.Signature)))
			}
		}
	}
}

func typeParamsOf(o *types.TypeName) *types.TypeParamList {
	return o.Type().(interface{ TypeParams() *types.TypeParamList }).TypeParams()
}

// text is types.TypeString without the names of parameters, and with s's names.
func (s *surface) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.named(t)
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Pointer:
		return "*" + s.text(t.Elem())
	case *types.Slice:
		return "[]" + s.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.text(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", s.text(t.Key()), s.text(t.Elem()))
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Interface:
		return s.iface(t)
	case *types.Basic:
		return types.Typ[t.Kind()].String() // byte is uint8
	default:
		return t.String()
	}
}

func (s *surface) named(t *types.Named) string {
	args := list("[", slices.Collect(t.TypeArgs().Types()), "]", s.text)
	for _, name := range s.names {
		target, _ := types.Unalias(name.Type()).(*types.Named)
		switch generic := typeParamsOf(name) != nil; {
		case target == nil:
		case generic && target.Origin() == t.Origin():
			return nameOf(name) + args
		case types.Identical(target, t):
			return nameOf(name)
		}
	}
	switch p := t.Obj().Pkg(); {
	case p == nil:
		return t.Obj().Name()
	case strings.HasPrefix(p.Path(), project):
		return "hidden"
	default:
		return p.Path() + "." + t.Obj().Name() + args
	}
}

// iface lists every method of an interface that others can implement, since one
// more would break them.
func (s *surface) iface(t *types.Interface) string {
	var parts []string
	for m := range t.Methods() {
		if !m.Exported() {
			return "sealed interface"
		}
		parts = append(parts, m.Name()+s.signature(m.Signature()))
	}
	if t.IsComparable() {
		parts = append(parts, "comparable")
	}
	if !t.IsMethodSet() {
		for embedded := range t.EmbeddedTypes() {
			parts = append(parts, s.text(embedded))
		}
	}
	return "interface{" + strings.Join(parts, "; ") + "}"
}

func (s *surface) signature(f *types.Signature) string {
	params, results := slices.Collect(f.Params().Variables()), slices.Collect(f.Results().Variables())
	typeOf := func(v *types.Var) string { return s.text(v.Type()) }
	text := list("", params, "", typeOf)
	if f.Variadic() {
		text += "..."
	}
	return s.typeParams(f.TypeParams()) + "(" + text + ")" + list(" (", results, ")", typeOf)
}

func (s *surface) typeParams(params *types.TypeParamList) string {
	return list("[", slices.Collect(params.TypeParams()), "]", func(p *types.TypeParam) string {
		return s.text(p) + " " + s.text(p.Constraint().Underlying())
	})
}

// list returns the texts of items between brackets, or "" if there are none.
func list[T any](opening string, items []T, closing string, text func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return opening + strings.Join(texts, ", ") + closing
}
