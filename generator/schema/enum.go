package schema

import "gopkg.in/yaml.v3"

var (
	enumKeys      = []string{"model", "values"}
	enumValueKeys = []string{"label", "field"}
)

func (r *reader) readEnums(n *yaml.Node) []*Enum {
	var enums []*Enum
	for _, e := range r.entries(n, "enums") {
		enum := r.enum(e)
		if _, known, ok := lookUpType(enum.Name.String()); ok && known.extension == "" {
			r.errorf(e.key, "enum %s is hidden by PostgreSQL's own type of that name; rename it, or write public.%[1]s", enum.Name)
		}
		if first := r.enums[enum.Name.key()]; first != nil {
			r.errorf(e.key, "enum %s is the same as %s at line %d; remove one", enum.Name, first.Name, first.Pos.Line)
			continue
		}
		r.enums[enum.Name.key()] = enum
		enums = append(enums, enum)
	}
	return enums
}

func (r *reader) enum(e entry) *Enum {
	enum := &Enum{Pos: r.pos(e.key), Name: r.qualifiedName(e.key)}
	enum.Model = GoName(enum.Name.Name)
	values, excused := e.value, false
	if isMap(e.value) {
		f := r.fields(e.value, "an enum", enumKeys)
		enum.Model = f.goName("model", enum.Model)
		values, excused = f.get("values"), f.misspelled("values")
	}
	// PostgreSQL has enums with no labels, so an empty list is taken at its word.
	if isNull(values) && !excused {
		r.errorf(e.key, "enum %s has no values; list them, as in [small, large]", enum.Name)
	}
	r.checkBareList(values)
	seen := map[string]bool{}
	for _, n := range items(values) {
		value := r.enumValue(n)
		if value == nil {
			continue
		}
		if seen[value.Label] {
			r.errorf(n, "enum %s has the label %q twice; remove one", enum.Name, value.Label)
		}
		seen[value.Label] = true
		enum.Values = append(enum.Values, value)
	}
	return enum
}

func (r *reader) enumValue(n *yaml.Node) *EnumValue {
	f := fields{r: r, values: map[string]*yaml.Node{"label": n}}
	if isMap(n) {
		f = r.fields(n, "an enum value", enumValueKeys)
	}
	if !f.has("label") && !f.misspelled("label") {
		r.errorf(n, "this value has no label; write {label: a-b, field: AB}")
	}
	label, ok := f.verbatim("label")
	if !ok {
		return nil
	}
	if len(label) > MaxNameLength {
		r.errorf(n, "a label of %d bytes is past PostgreSQL's limit of %d; shorten it", len(label), MaxNameLength)
	}
	return &EnumValue{Pos: r.pos(n), Label: label, Field: f.goName("field", GoName(label))}
}
