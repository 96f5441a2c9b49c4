package repo

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/model"
)

var errOtherTenant = errors.New("the reason is withheld, as it may quote another tenant's value")

// redact returns err without the parts in which PostgreSQL quotes rows, which may have a
// secret or be another tenant's. A message that may quote such a value goes too.
func (c *Call) redact(err *pgconn.PgError) *pgconn.PgError {
	redacted := *err
	redacted.Detail = ""
	redacted.Where = ""
	redacted.InternalQuery = ""
	switch {
	case c.mayQuoteSecret(err):
		redacted.Message = model.ErrWithheld.Error()
		redacted.Hint = ""
	case c.mayQuoteOtherTenant(err):
		redacted.Message = errOtherTenant.Error()
		redacted.Hint = ""
	}
	return &redacted
}

func (c *Call) mayQuoteSecret(err *pgconn.PgError) bool {
	tableHasSecret := c.Table != nil && c.Table.Secrets != nil
	if c.MayHoldSecret || tableHasSecret {
		return aboutValue(err) || raised(err)
	}
	// A commit or a query may run a trigger of any table.
	return c.Table == nil && c.DB.HasSecrets && raised(err)
}

// mayQuoteOtherTenant reports whether err's message may have a value of another tenant. PostgreSQL
// may evaluate the expressions of a query or a view for rows that it then filters out, and
// a function may read any row. A repository's own SQL computes nothing from other rows.
func (c *Call) mayQuoteOtherTenant(err *pgconn.PgError) bool {
	// In every language, the context names that of the function.
	inFunction := strings.Contains(err.Where, "SQL") || strings.Contains(err.Where, "PL/")
	switch {
	case c.DB.Tenant == nil || quotesNoValue(err):
		return false
	case c.Tenant == nil: // a commit does not know whose transaction it ends
		return c.Table == nil && c.Tx != nil && inFunction
	}
	return c.Table == nil || c.Table.View || inFunction
}

// valuelessCodes begin the codes whose messages have only fixed words and the names of objects.
var valuelessCodes = []string{
	"08", "21", "23", "25", "28", "40", "53", "57", // whole classes
	"22001", "22012", "42501", "55P03",
}

func quotesNoValue(err *pgconn.PgError) bool {
	if raised(err) {
		return false
	}
	aboutSQL := err.Position > 0 // it was found before any row was read
	return aboutSQL || statementOutdated(err) || slices.ContainsFunc(valuelessCodes, func(code string) bool { return strings.HasPrefix(err.Code, code) })
}

// raised reports whether a function of the user's chose err's message and code.
func raised(err *pgconn.PgError) bool {
	return err.Routine == "exec_stmt_raise" || err.Routine == "exec_stmt_assert"
}
