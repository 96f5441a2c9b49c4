package gocode

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// customMapping returns the mapping of a column whose go_type is t.
func customMapping(c *schema.Column, t types.Type) (mapping, error) {
	if pointer, ok := t.(*types.Pointer); ok && c.Nullable {
		t = pointer.Elem()
	} else if ok {
		return mapping{}, fmt.Errorf("a pointer stands for NULL; remove the *, or give %s `nullable: true`", c.Name)
	}
	m := defaultMapping(c)
	spelled, err := spell(t)
	if err != nil || sameAsDefault(c, t) {
		return m, err
	}
	scans := hasMethod(t, "Scan")
	if !scans && convertible(c, t) {
		convert := func(from, to *jen.Statement) jen.Code {
			return jen.Func().Params(jen.Id("v").Add(from)).Add(to).Values(jen.Return(to.Clone().Call(jen.Id("v"))))
		}
		m.goType, m.custom = spelled, codec("Convert").Call(m.base, convert(m.goType, spelled), convert(spelled, m.goType))
		return m, nil
	}

	m.goType, m.nilable = spelled, false
	switch {
	case types.Identical(t, types.Typ[types.String]):
		m.custom = codec("Opaque")
	case scans || pgxKnows(c, t):
		m.custom = codec("Scanned").Index(spelled).Call(jen.Lit(pgxName(c.Type)))
		m.nilable = is[*types.Slice](t) || is[*types.Map](t)
	case hasMethod(t, "MarshalText") && hasMethod(t, "UnmarshalText"):
		m.custom = codec("Marshaled").Index(spelled).Call()
	default:
		return m, fmt.Errorf("it cannot hold values of %s; give it the methods Scan and Value, or MarshalText and UnmarshalText", c.Type.SQL)
	}
	// These types have values that Go's default cannot hold, which may be the reason for the go_type.
	partial := []schema.Kind{schema.KindNumeric, schema.KindTimestamptz, schema.KindTimestamp, schema.KindDate}
	if outline.Exact(c) && !slices.Contains(partial, c.Type.Kind) {
		m.custom = codec("Via").Call(m.base.Clone().Dot("Format"), m.custom)
		return m, nil
	}
	if m.asText, m.opaque = true, true; c.Type.IsNumber() {
		m.base = codec("Numeric") // whose fields are text too
	}
	return m, nil
}

func sameAsDefault(c *schema.Column, t types.Type) bool {
	b := builtins[c.Type.Kind]
	name := strings.TrimPrefix(b.path+"."+b.name, ".")
	if c.Type.Array {
		name = "[]" + name
	}
	return c.Type.Kind != schema.KindEnum && t.String() == name
}

// convertible reports whether t is the default type by another name.
func convertible(c *schema.Column, t types.Type) bool {
	under := strings.ReplaceAll(t.Underlying().String(), "uint8", "byte")
	switch kind := c.Type.Kind; {
	case c.Type.Array:
		return sameAsDefault(c, t.Underlying())
	case kind == schema.KindUUID:
		return under == "[16]byte"
	case kind == schema.KindJSON:
		return under == "[]byte"
	default:
		return builtins[kind].path == "" && under == builtins[kind].name
	}
}

// pgxKnows reports whether pgx reads c into t with no help from t.
func pgxKnows(c *schema.Column, t types.Type) bool {
	basic, _ := t.Underlying().(*types.Basic)
	switch kind := c.Type.Kind; {
	case c.Type.Array:
		return is[*types.Slice](t)
	case c.Type.IsInteger():
		return basic != nil && basic.Info()&types.IsInteger != 0
	case c.Type.IsNumber():
		return basic != nil && basic.Info()&(types.IsInteger|types.IsFloat) != 0
	case kind == schema.KindInet:
		return slices.Contains([]string{"net/netip.Addr", "net.IP", "net.IPNet"}, t.String())
	case kind == schema.KindInterval:
		return t.String() == "time.Duration"
	default:
		return kind == schema.KindJSON || strings.HasPrefix(t.String(), pgtypePath+".")
	}
}

var pgxNames = map[string]string{
	"smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "double precision": "float8",
	"boolean": "bool", "char": "bpchar", "citext": "text", "": "text",
}

// pgxName returns what pgx's type map calls t.
func pgxName(t schema.Type) string {
	name, ok := pgxNames[t.Base]
	if !ok {
		name = t.Base
	}
	if t.Array {
		return "_" + name
	}
	return name
}

func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func hasMethod(t types.Type, name string) bool {
	return types.NewMethodSet(types.NewPointer(t)).Lookup(nil, name) != nil
}

// spell returns t as source code.
func spell(t types.Type) (s *jen.Statement, err error) {
	of := func(t types.Type) jen.Code {
		code, failed := spell(t)
		err = errors.Join(err, failed)
		return code
	}
	switch t := t.(type) {
	case *types.Basic:
		s = jen.Id(t.Name())
	case *types.Pointer:
		s = jen.Op("*").Add(of(t.Elem()))
	case *types.Slice:
		s = jen.Index().Add(of(t.Elem()))
	case *types.Array:
		s = jen.Index(jen.Lit(int(t.Len()))).Add(of(t.Elem()))
	case *types.Map:
		s = jen.Map(of(t.Key())).Add(of(t.Elem()))
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if s = jen.Id(t.Obj().Name()); t.Obj().Pkg() != nil {
			s = jen.Qual(t.Obj().Pkg().Path(), t.Obj().Name())
		}
		s.Types(each(slices.Collect(t.TypeArgs().Types()), of)...)
	default:
		if empty, ok := t.(*types.Interface); ok && empty.Empty() {
			return jen.Any(), nil
		}
		err = fmt.Errorf("declare %s as a named type, and give its name", t)
	}
	return s, err
}
