// Package money has a type of each kind that a go_type can name.
package money

import (
	"database/sql/driver"
	"fmt"
	"strings"
)

// Cents is the default type by another name.
type Cents int64

// Currency scans itself. It is in capitals in Go, and in lower case in the table.
type Currency struct{ Code string }

func (c *Currency) Scan(src any) error {
	c.Code = strings.ToUpper(fmt.Sprint(src))
	return nil
}

func (c Currency) Value() (driver.Value, error) { return strings.ToLower(c.Code), nil }

// Rate reads and writes PostgreSQL's text for a point.
type Rate struct{ Buy, Sell int }

func (r Rate) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "(%d,%d)", r.Buy, r.Sell), nil }

func (r *Rate) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "(%d,%d)", &r.Buy, &r.Sell)
	return err
}

// Terms is kept as JSON.
type Terms struct{ Days int }

// Box is generic.
type Box[T any] struct{ In T }
