package codec

import (
	"encoding"
	"errors"

	"github.com/jackc/pgx/v5/pgtype"
)

// Scanned returns the type for a go_type that pgx can scan and encode as the
// PostgreSQL type pgType. That includes a [database/sql.Scanner] for any type,
// and whatever encoding/json accepts for json and jsonb. The field is
// PostgreSQL's text.
func Scanned[T any](pgType string) Type[T] {
	oid := uint32(pgtype.TextOID)
	if t, ok := pgtype.NewMap().TypeForName(pgType); ok {
		oid = t.OID
	}
	return Type[T]{
		Format: Opaque.Format,
		Encode: func(dst []byte, v T) ([]byte, error) {
			text, err := pgText(oid, v)
			switch {
			case err != nil:
				return nil, err
			case text == nil:
				return nil, errors.New("must not be null")
			}
			return appendString(dst, string(text))
		},
		Decode: func(field string) (T, error) { return scan[T](Wire{oid, pgtype.TextFormatCode, []byte(field)}) },
		IsNull: func(v T) bool {
			text, err := pgText(oid, v)
			return err == nil && text == nil
		},
	}
}

// Marshaled returns the type for a go_type that reads and writes PostgreSQL's
// text itself.
func Marshaled[T any, P interface {
	*T
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}]() Type[T] {
	return Type[T]{
		Format: Opaque.Format,
		Encode: func(dst []byte, v T) ([]byte, error) {
			text, err := P(&v).MarshalText()
			if err != nil {
				return nil, err
			}
			return appendString(dst, string(text))
		},
		Decode: func(field string) (v T, err error) {
			err = P(&v).UnmarshalText([]byte(field))
			return v, err
		},
	}
}
