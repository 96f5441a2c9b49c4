package schema

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ParseType returns the type that PostgreSQL would read in spelling, which may
// be the output of format_type. A name with a schema or in double quotes that
// is none of enums is of [KindOther].
func ParseType(spelling string, enums []*Enum) (Type, error) {
	byName := make(map[Name]*Enum, len(enums))
	for _, e := range enums {
		byName[e.Name.key()] = e
	}
	return (&reader{enums: byName}).parseType(spelling)
}

const typeWord = `(?:` + quotedName + `|[\pL_][\pL\pN_$]*)`

var (
	arraySuffix = regexp.MustCompile(`(?i)(\s+array(\s*\[\s*\d*\s*\])?|(\s*\[\s*\d*\s*\])+)$`)
	// A type is words, a modifier, and then more words only for a time zone.
	typeSyntax     = regexp.MustCompile(`^(?:(` + typeWord + `)\.)?(` + typeWord + `(?:\s+\w+)*)\s*(?:\(([\w\s,+-]+)\)((?:\s*\w+)*))?$`)
	intervalFields = regexp.MustCompile(`^interval( (?:year|month|day|hour|minute|second|year to month|day to hour|(?:day|hour) to minute|(?:day|hour|minute) to second))$`)
)

func (r *reader) parseType(spelling string) (Type, error) {
	spelling = strings.TrimSpace(spelling)
	element := arraySuffix.ReplaceAllString(spelling, "")
	t, err := r.elementType(element)
	if err != nil || element == spelling {
		return t, err
	}
	if t.Serial {
		return Type{}, fmt.Errorf("there are no arrays of %s; write \"%s[]\"", element, t.SQL)
	}
	// An array whose text has no commas between its elements is kept as that text.
	t.Array = !slices.Contains([]string{"box", "geometry", "geography"}, t.Base)
	t.SQL, t.Bare = t.SQL+"[]", t.Bare+"[]"
	return t, nil
}

func (r *reader) elementType(spelling string) (Type, error) {
	if e := r.findEnum(spelling); e != nil {
		return Type{Kind: KindEnum, Enum: e, SQL: e.Name.SQL(), Bare: e.Name.SQL()}, nil
	}
	m := typeSyntax.FindStringSubmatch(spelling)
	if m == nil {
		return Type{}, fmt.Errorf("%q is not a type; write it as PostgreSQL does, such as varchar(100) or \"text[]\"", spelling)
	}
	schemaName, words, modifier := fold(m[1]), m[2]+" "+m[4], strings.Join(strings.Fields(m[3]), "")
	if strings.HasPrefix(words, `"`) || schemaName != "" {
		if !wholeQuoted.MatchString(m[2]) && len(strings.Fields(m[2])) > 1 || m[4] != "" {
			return Type{}, fmt.Errorf("%q is not a type; write only its name", spelling)
		}
		return namedType(Name{schemaName, fold(m[2])}, modifier)
	}
	name := strings.ToLower(strings.Join(strings.Fields(words), " "))
	if m := intervalFields.FindStringSubmatch(name); m != nil {
		t, err := builtinType("interval", modifier)
		t.SQL = "interval" + m[1] + strings.TrimPrefix(t.SQL, "interval")
		return t, err
	}
	if _, _, ok := lookUpType(name); !ok {
		return Type{}, r.unknownType(name)
	}
	return builtinType(name, modifier)
}

// fold returns an identifier as PostgreSQL reads it.
func fold(identifier string) string {
	if strings.HasPrefix(identifier, `"`) {
		return unquote(identifier)
	}
	return strings.ToLower(identifier)
}

// findEnum takes spelling as it is first, as the keys of enums are taken.
func (r *reader) findEnum(spelling string) *Enum {
	if len(r.enums) == 0 {
		return nil
	}
	name, _ := nameOf(splitName(spelling))
	if _, known, ok := lookUpType(strings.ToLower(spelling)); ok && known.extension == "" {
		return nil // pg_catalog is searched first
	}
	if e := r.enums[name.key()]; e != nil || strings.Contains(spelling, `"`) {
		return e
	}
	return r.enums[Name{strings.ToLower(name.Schema), strings.ToLower(name.Name)}.key()]
}

// namedType returns the type that has a schema or quotes in its name.
func namedType(name Name, modifier string) (Type, error) {
	if name.Name == "" || max(len(name.Schema), len(name.Name)) > MaxNameLength {
		return Type{}, fmt.Errorf("the name of a type has 1 to %d bytes", MaxNameLength)
	}
	base, known, ok := lookUpType(name.Name)
	// In quotes, "char" is a one-byte type and "bit" has no length.
	ok = ok && name.Name != "char" && name.Name != "bit"
	if ok && (name.Schema == "" || name.Schema == "pg_catalog") {
		return builtinType(name.Name, modifier)
	}
	t := Type{SQL: name.SQL() + parenthesize(modifier), Bare: name.SQL()}
	if ok && known.extension != "" {
		t.Kind, t.Base = known.kind, base // citext ignores case wherever it is installed
	}
	return t, nil
}

func parenthesize(modifier string) string {
	if modifier == "" {
		return ""
	}
	return "(" + modifier + ")"
}

// builtinType returns the type for a name that lookUpType knows.
func builtinType(name, modifier string) (Type, error) {
	if name == "float" && modifier != "" {
		bits, err := strconv.Atoi(modifier)
		if err != nil || bits < 1 || bits > 53 {
			return Type{}, errors.New("the precision of float is from 1 to 53; or write real or double precision")
		}
		if modifier = ""; bits <= 24 {
			name = "real"
		}
	}
	base, known, _ := lookUpType(name)
	t := Type{Kind: known.kind, SQL: base, Bare: base, Base: base, Extension: known.extension, Serial: strings.Contains(name, "serial")}
	switch {
	case name == "bpchar" && modifier == "":
		t.SQL, t.Bare = name, name
	case base == "char":
		t.Bare, modifier = "bpchar", cmp.Or(modifier, "1")
	case base == "bit":
		t.Bare, modifier = `"bit"`, cmp.Or(modifier, "1")
	case known.extension == "postgis":
		t.SQL += parenthesize(modifier)
		return t, nil
	}
	if modifier == "" {
		return t, nil
	}
	return withModifier(t, modifier)
}

// withModifier returns t with a length, or a precision and a scale.
func withModifier(t Type, modifier string) (Type, error) {
	known := knownTypes[t.Base]
	if known.most == 0 {
		return Type{}, fmt.Errorf("%s takes no length; write %[1]s", t.Base)
	}
	scale := "0"
	if before, after, ok := strings.Cut(modifier, ","); ok && t.Kind == KindNumeric {
		modifier, scale = before, after
	}
	n, err := strconv.Atoi(modifier)
	if err != nil || n < known.least || n > known.most {
		return Type{}, fmt.Errorf("the number in %s(...) must be from %d to %d", t.Base, known.least, known.most)
	}
	t.SQL = fmt.Sprintf("%s(%d)", t.Base, n)
	if t.IsText() {
		t.Length = n
	}
	if t.Kind == KindNumeric {
		if t.Scale, err = strconv.Atoi(scale); err != nil || t.Scale < -maxDigits || t.Scale > maxDigits {
			return Type{}, fmt.Errorf("the scale of numeric must be from -%d to %[1]d", maxDigits)
		}
		t.Precision, t.SQL = n, fmt.Sprintf("numeric(%d,%d)", n, t.Scale)
	}
	return t, nil
}

func (r *reader) unknownType(name string) error {
	if first, _, ok := strings.Cut(name, " "); ok && r.nearest(name, r.typeNames()) == "" {
		if _, _, known := lookUpType(first); known {
			return fmt.Errorf("unknown type %q; write only the type, and use keys such as nullable and default for the rest", name)
		}
	}
	guess := cmp.Or(foreignTypes[name], r.nearest(name, r.typeNames()))
	if element, isArray := strings.CutPrefix(name, "_"); isArray && guess == element {
		guess += "[]"
	}
	if guess != "" {
		return fmt.Errorf("unknown type %q; did you mean %q?", name, guess)
	}
	return fmt.Errorf("unknown type %q; declare an enum under `enums`, write a domain's base type, or name another type with its schema: public.%s", name, name)
}

func (r *reader) typeNames() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, names := range []iter.Seq[string]{maps.Keys(knownTypes), maps.Keys(spellings), nameStrings(r.enums)} {
			for name := range names {
				if !yield(name) {
					return
				}
			}
		}
	}
}

func nameStrings[V any](m map[Name]V) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range m {
			if !yield(name.String()) {
				return
			}
		}
	}
}
