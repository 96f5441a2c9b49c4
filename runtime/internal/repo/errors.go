package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// translate gives err the form that callers are promised.
func (c *Call) translate(ctx context.Context, err error) error {
	if _, ok := errors.AsType[*runtime.ValidationError](err); ok {
		return err
	}
	for _, sentinel := range []error{runtime.ErrNotFound, runtime.ErrVersionMismatch, runtime.ErrCommitUnknown, runtime.ErrSkipped} {
		if errors.Is(err, sentinel) {
			return err
		}
	}
	// A row is loaded, and so may prove unreadable, before its tenant is known.
	if unreadable, ok := errors.AsType[*model.UnreadableError](err); ok && c.Tenant != nil {
		err = &model.UnreadableError{Column: unreadable.Column, Cause: errOtherTenant}
	}
	pgErr, fromPostgres := errors.AsType[*pgconn.PgError](err)
	if fromPostgres && pgErr.Code == model.CodeCrossed {
		return fmt.Errorf("hotrepo: the write would change a row of %s that is another tenant's; if that is meant, make it outside ForTenant", pgErr.TableName)
	}
	redacted := pgErr
	if fromPostgres && (c.DB.Tenant != nil || c.DB.HasSecrets) {
		redacted = c.redact(pgErr)
		err = redacted
	}
	switch {
	case fromPostgres && strings.HasPrefix(pgErr.Code, classIntegrityViolation):
		return c.constraintError(ctx, pgErr, redacted)
	case c.Table == nil:
		return err
	case fromPostgres && aboutValue(pgErr):
		return c.Table.Invalid(runtime.FieldError{Field: pgErr.ColumnName, Rule: "type", Message: redacted.Message})
	}
	return fmt.Errorf("hotrepo: %s: %w", c.Table.Name, err)
}

// aboutValue reports whether PostgreSQL refused a value. The parsers of tsvector
// and ltree call that a syntax error, which unlike SQL's own has no position
// and is in no trigger.
func aboutValue(err *pgconn.PgError) bool {
	if err.Code == codeSyntaxError {
		return err.Position == 0 && !strings.Contains(err.Where, "PL/pgSQL")
	}
	return strings.HasPrefix(err.Code, classDataException)
}
