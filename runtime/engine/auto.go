package engine

import (
	"errors"
	"fmt"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
)

// nowSQL returns the present time as c holds it.
func (c *column) nowSQL() string {
	switch c.cast {
	case "timestamptz":
		return "now()"
	case "timestamp":
		return "(now() AT TIME ZONE 'UTC')"
	}
	return "floor(extract(epoch FROM now()))"
}

// liveValue returns what a soft-delete column holds until its row is deleted.
func (c *column) liveValue() string {
	if c.is(Nullable) {
		return "NULL"
	}
	return "0"
}

// liveSQL returns the condition that a row has not been soft-deleted.
func (l *layout) liveSQL() string {
	switch {
	case l.deleted == nil:
		return "true"
	case l.deleted.is(Nullable):
		return l.deleted.sql() + " IS NULL"
	}
	return l.deleted.sql() + " = 0"
}

// inserted returns what an insert puts in the auto column.
func (c *call) inserted(auto *column, args *params) string {
	switch {
	case auto.is(CreatedBy | UpdatedBy):
		return c.actorSQL(auto, args)
	case auto.is(DeletedAt):
		return auto.liveValue()
	case auto.is(RowVersion):
		return "1"
	}
	return auto.nowSQL()
}

// touched returns the assignments that every update makes.
func (c *call) touched(args *params) (set []string) {
	for _, auto := range c.auto {
		switch {
		case auto.is(UpdatedAt | UpdatedBy):
			set = append(set, auto.quoted+" = "+c.inserted(auto, args))
		case auto.is(RowVersion):
			set = append(set, auto.quoted+" = "+auto.sql()+" + 1")
		}
	}
	return set
}

func (c *call) actorSQL(auto *column, args *params) string {
	field, err := auto.actorField(c.said.Actor)
	if err != nil {
		args.fail(err)
		return "NULL"
	}
	if broken := auto.broken(field.Data); broken != nil && !field.Null {
		args.fail(invalid(c.Name, broken...))
	}
	return args.value(value{auto, field})
}

func (c *column) actorField(actor any) (codec.Field, error) {
	if actor == nil && c.is(Nullable) {
		return codec.Field{Null: true}, nil
	} else if actor == nil {
		return codec.Field{}, fmt.Errorf("column %s: %w", c.name, runtime.ErrNoActor)
	}
	encoded, ok, err := c.encodeActor(actor)
	field := string(encoded)
	if !ok {
		switch actor := actor.(type) {
		case runtime.Identified:
			field, err = c.firstHeld(actor.ActorIDs())
		case int, int16, int32, int64, string:
			field, err = c.format.Parse(fmt.Sprint(actor))
		default:
			err = fmt.Errorf("it is a %T", actor)
		}
	}
	if err != nil {
		return codec.Field{}, fmt.Errorf("column %s, of type %s, cannot hold the actor: %w", c.name, c.cast, err)
	}
	return codec.Field{Data: field}, nil
}

// firstHeld returns the field of the first of texts that is of c's type.
func (c *column) firstHeld(texts []string) (string, error) {
	for _, text := range texts {
		if field, err := c.format.Parse(text); err == nil {
			return field, nil
		}
	}
	return "", errors.New("none of its ActorIDs is of that type")
}
