// Package service holds the application's rules, between the controllers and
// the repositories.
package service

import (
	"context"
	"log/slog"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/store"
)

// An Actor is who a request comes from.
type Actor struct {
	ID   string // fills created_by and updated_by columns of an integer or text type
	UUID string // fills those of type uuid, unless ID is a UUID itself
}

// ActorIDs implements [runtime.Identified].
func (a Actor) ActorIDs() []string { return []string{a.ID, a.UUID} }

// Core is what the services share.
type Core struct {
	DB  *store.DB
	Log *slog.Logger
}

// authorize is called before every operation. This one lets any actor do anything.
func (c *Core) authorize(ctx context.Context, _ rest.Action, _ string) error {
	if _, ok := runtime.Actor[Actor](ctx); !ok {
		return rest.ErrForbidden
	}
	return nil
}

// record is the operation log. It is called once a write has committed.
func (c *Core) record(ctx context.Context, op rest.Operation) {
	actor, _ := runtime.Actor[Actor](ctx)
	c.Log.InfoContext(ctx, "operation", "actor", actor.ID, "op", op)
}
