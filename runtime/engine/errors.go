package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
)

// translate gives err the form that callers are promised.
func translate(table string, columns []*column, err error) error {
	if _, ok := errors.AsType[*runtime.ValidationError](err); ok {
		return err
	}
	if errors.Is(err, runtime.ErrNotFound) || errors.Is(err, runtime.ErrVersionMismatch) || errors.Is(err, runtime.ErrCommitUnknown) {
		return err
	}
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case ok && strings.HasPrefix(pgErr.Code, "23"):
		if table == "" {
			table = pgErr.TableName
		}
		return &runtime.ConstraintError{Table: table, Constraint: pgErr.ConstraintName, Columns: culprits(pgErr, columns), Err: pgErr}
	case table == "":
		return err
	case ok && aboutValue(pgErr):
		return invalid(table, runtime.FieldError{Field: pgErr.ColumnName, Rule: "type", Message: pgErr.Message})
	}
	return fmt.Errorf("hotrepo: %s: %w", table, err)
}

// aboutValue reports whether PostgreSQL refused a value. The parsers of tsvector
// and ltree call that a syntax error, which unlike SQL's own has no position
// and is in no trigger.
func aboutValue(err *pgconn.PgError) bool {
	return strings.HasPrefix(err.Code, "22") || err.Code == "42601" && err.Position == 0 && !strings.Contains(err.Where, "PL/pgSQL")
}

// invalid returns nil if there are no errs.
func invalid(table string, errs ...runtime.FieldError) error {
	if len(errs) == 0 {
		return nil
	}
	return &runtime.ValidationError{Table: table, Fields: errs}
}

var (
	// In every language, the detail of a key's violation has (a, b)=(1, 2).
	keyDetail = regexp.MustCompile(`^[^(]*\(((?:"[^"]*"|[^"])+?)\)=\(`)
	keyPart   = regexp.MustCompile(`(?:^|, )(?:lower\(\(?)?("(?:[^"]|"")+"|[^\s,():"]+)`)
	ruleName  = regexp.MustCompile(`^(.+?)_(?:required|min_length|max_length|min|max|pattern|one_of|check)\d*$`)
)

// culprits returns the columns of the constraint that err is about.
func culprits(err *pgconn.PgError, known []*column) (columns []string) {
	if err.ColumnName != "" {
		return []string{err.ColumnName}
	}
	if err.Code == "23514" {
		rest, ok := strings.CutPrefix(err.ConstraintName, err.TableName+"_")
		if m := ruleName.FindStringSubmatch(rest); ok && m != nil && slices.Contains(namesOf(known), m[1]) {
			return m[1:]
		}
	} else if key := keyDetail.FindStringSubmatch(err.Detail); key != nil {
		for _, m := range keyPart.FindAllStringSubmatch(key[1], -1) {
			name := strings.TrimSuffix(strings.TrimPrefix(m[1], `"`), `"`)
			columns = append(columns, strings.ReplaceAll(name, `""`, `"`))
		}
	}
	return columns
}
