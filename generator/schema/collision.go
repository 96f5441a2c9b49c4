package schema

import "fmt"

// reportCollisions reports the models, fields and enum constants that have one
// Go name. Only the generator knows every name that can collide, but it never
// sees a schema with mistakes, so these are added to the other mistakes here.
func (r *reader) reportCollisions(s *Schema) {
	type owner struct {
		what string
		pos  Pos
	}
	claim := func(taken map[string]owner, name, key string, pos Pos, kind, own string) {
		what := fmt.Sprintf("%s %q", kind, own)
		if first, ok := taken[name]; !ok {
			taken[name] = owner{what, pos}
		} else if first.what != what {
			r.errorAt(pos, "%s and %s at line %d are both %s in Go; give one of them a `%s`", what, first.what, first.pos.Line, name, key)
		}
	}
	models := map[string]owner{}
	for _, e := range s.Enums {
		claim(models, e.Model, "model", e.Pos, "enum", e.Name.String())
		constants := map[string]owner{}
		for _, v := range e.Values {
			claim(constants, e.Model+v.Field, "field", v.Pos, "label", v.Label)
		}
	}
	for _, t := range s.Tables {
		claim(models, t.Model, "model", t.Pos, "table", t.Name.String())
		fields := map[string]owner{}
		for _, c := range t.Columns {
			claim(fields, c.Field, "field", c.Pos, "column", c.Name)
		}
	}
}
