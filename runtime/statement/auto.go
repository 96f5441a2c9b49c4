package statement

import (
	"fmt"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// inserted returns what an insert by actor puts in an auto column.
func (s *Statement) inserted(t *model.Table, auto *model.Column, actor any) string {
	switch {
	case auto.Is(model.CreatedBy | model.UpdatedBy):
		return s.actor(t, auto, actor)
	case auto.Is(model.RowVersion):
		return "1"
	case !auto.Is(model.DeletedAt):
		return now(auto)
	case auto.Is(model.Nullable):
		return "NULL"
	}
	return "0"
}

// touched appends the assignments that every update makes.
func (s *Statement) touched(set []string, t *model.Table, actor any) []string {
	for _, auto := range t.Auto {
		switch {
		case auto.Is(model.UpdatedAt | model.UpdatedBy):
			set = append(set, auto.Quoted+" = "+s.inserted(t, auto, actor))
		case auto.Is(model.RowVersion):
			set = append(set, auto.Quoted+" = "+column(auto)+" + 1")
		}
	}
	return set
}

// now returns the present time as c holds it.
func now(c *model.Column) string {
	switch c.Cast {
	case "timestamptz":
		return "now()"
	case "timestamp":
		return "(now() AT TIME ZONE 'UTC')"
	}
	return "floor(extract(epoch FROM now()))"
}

func (s *Statement) actor(t *model.Table, c *model.Column, actor any) string {
	if actor == nil {
		if !c.Is(model.Nullable) {
			s.fail(fmt.Errorf("column %s: %w", c.Name, runtime.ErrNoActor))
		}
		return s.arg(nil)
	}
	field, err := c.Actor(actor)
	if err != nil {
		s.fail(fmt.Errorf("column %s, of type %s, cannot hold the actor: %w", c.Name, c.Cast, err))
		return "NULL"
	}
	s.fail(t.Invalid(c.Broken(field)...))
	return s.arg(s.text(c, field))
}
