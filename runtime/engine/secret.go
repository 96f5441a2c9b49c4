package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// Redacted is printed in place of a secret.
const Redacted = model.Redacted

// Print is the end of a Format method. v is its receiver, without secrets or methods.
func Print[T any](f fmt.State, verb rune, v T) { _, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), v) }

// GetSecrets returns the secrets of the live row of t that has id.
func GetSecrets[R, K, S any](ctx context.Context, s *Session, t *Table[R, K], id K, decode func(*Row) S) (none S, err error) {
	c := t.startRead(ctx, s)
	defer c.End(ctx, "GetSecrets", "", &err)
	encoded, err := idOf(s, t.model, t.encodeID, id)
	if err != nil {
		return none, err
	}
	data, err := c.Secrets(ctx, encoded)
	if err != nil || data == "" {
		return none, cmp.Or(err, runtime.ErrNotFound)
	}
	r := NewRow(data)
	secrets := decode(&r)
	if r.err == nil {
		return secrets, nil
	}
	return none, r.err
}
