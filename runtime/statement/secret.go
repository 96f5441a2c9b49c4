package statement

import (
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// Sent returns the arguments for pgx, which shows them to the pool's tracer and in its errors.
// Those of a statement that has a secret cannot be printed.
func (s *Statement) Sent() []any {
	if !s.secret {
		return s.Args
	}
	args := slices.Clone(s.Args)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = redactedText(func() string { return text })
		}
	}
	return args
}

// A redactedText is an argument that pgx can send and nobody can print. It is a function so
// that not even reflection finds its text.
type redactedText func() string

func (v redactedText) TextValue() (pgtype.Text, error) {
	return pgtype.Text{String: v(), Valid: true}, nil
}

func (redactedText) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, model.Redacted) }

func (redactedText) MarshalText() ([]byte, error) { return []byte(model.Redacted), nil }

// Secrets returns the statement that reads the secrets of the live row that has id.
func Secrets(t *model.Table, id string, tenant *model.Value) (s Statement) {
	for _, c := range t.Secrets {
		itself := *c
		itself.Traits |= model.Revealed
		s.Columns = append(s.Columns, &itself)
	}
	u := Update{Selector: ByID(t, id), Tenant: tenant}
	where := and(u.conditions(&s, t)...)
	s.SQL = "SELECT" + t.SelectSecrets + " FROM " + t.From + " AS t WHERE " + where
	return s
}
