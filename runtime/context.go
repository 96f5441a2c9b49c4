package runtime

import (
	"context"
	"slices"

	"github.com/hotrepo/hotrepo/runtime/internal/settings"
)

// WithActor returns a context whose writes fill the created_by and updated_by
// columns with actor. It has the columns' Go type, or is an int, int32, int64
// or string that they can hold, or is [Identified].
func WithActor[T any](ctx context.Context, actor T) context.Context {
	call := settings.CallOf[Event](ctx)
	call.Actor = actor
	return call.Into(ctx)
}

// Identified is an actor that is more than an id, such as a user with roles.
type Identified interface {
	// ActorIDs returns the actor's ids as text. A column takes the first that
	// its type can hold, so one actor can fill both integers and UUIDs.
	ActorIDs() []string
}

// Actor returns what was given to [WithActor], if it is a T.
func Actor[T any](ctx context.Context) (T, bool) {
	actor, ok := settings.CallOf[Event](ctx).Actor.(T)
	return actor, ok
}

// Bypass returns a context whose reads go to PostgreSQL and store nothing.
// Its writes invalidate the cache as usual.
func Bypass(ctx context.Context) context.Context {
	call := settings.CallOf[Event](ctx)
	call.Bypass = true
	return call.Into(ctx)
}

// Observe returns a context whose calls are reported to observer, as well as
// to any that ctx has. Observers run as the call returns, on its goroutine.
func Observe(ctx context.Context, observer func(context.Context, Event)) context.Context {
	call := settings.CallOf[Event](ctx)
	call.Observers = append(slices.Clip(call.Observers), observer)
	return call.Into(ctx)
}
