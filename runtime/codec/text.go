package codec

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

// The types of text, bytes and names.
var (
	// Text is text or varchar, with a collation that compares bytes for equality.
	Text = stringType(textual("text", itself))
	// Char is char(n), whose trailing spaces mean nothing.
	Char = stringType(textual("char", func(f string) (string, error) { return strings.TrimRight(f, " "), nil }))
	// Opaque is PostgreSQL's text for a type with an equality of its own, such as citext.
	Opaque = stringType(textual("opaque", nil))

	JSON = Type[json.RawMessage]{
		Format: textual("json", nil),
		Encode: func(dst []byte, v json.RawMessage) ([]byte, error) {
			if !json.Valid(v) {
				return nil, Impossible("must be valid JSON")
			}
			return appendString(dst, string(v))
		},
		Decode: func(field string) (json.RawMessage, error) { return json.RawMessage(field), nil },
		IsNull: func(v json.RawMessage) bool { return v == nil },
	}

	Bytes = scalar("bytes", pgtype.ByteaOID, Type[[]byte]{
		Encode: func(dst, v []byte) ([]byte, error) { return append(dst, v...), nil },
		Decode: func(field string) ([]byte, error) { return []byte(field), nil },
		IsNull: func(v []byte) bool { return v == nil },
	}, func(v []byte) string { return `\x` + hex.EncodeToString(v) }, hex.EncodeToString)

	UUID = scalar("uuid", pgtype.UUIDOID, Type[uuid.UUID]{
		Encode: func(dst []byte, v uuid.UUID) ([]byte, error) { return append(dst, v[:]...), nil },
		Decode: func(field string) (v uuid.UUID, err error) {
			if len(field) != len(v) {
				return v, ErrCorrupt
			}
			copy(v[:], field)
			return v, nil
		},
	}, uuid.UUID.String, uuid.UUID.String)

	Inet = scalar("inet", pgtype.InetOID, Type[netip.Prefix]{
		Encode: func(dst []byte, v netip.Prefix) ([]byte, error) {
			if !v.IsValid() {
				return nil, Impossible("must be a valid address")
			}
			return v.AppendBinary(dst)
		},
		Decode: func(field string) (v netip.Prefix, err error) {
			err = v.UnmarshalBinary([]byte(field))
			return v, err
		},
	}, netip.Prefix.String, nil)
)

func stringType(format *Format) Type[string] {
	return Type[string]{Format: format, Encode: appendString, Decode: itself}
}

func appendString(dst []byte, v string) ([]byte, error) {
	if !utf8.ValidString(v) || strings.IndexByte(v, 0) >= 0 {
		return nil, Impossible("must be UTF-8 with no NUL character")
	}
	return append(dst, v...), nil
}

// Enum returns the type of an enum. Any label can be read or looked for, since the
// database may be ahead of this build, and only the given ones written.
func Enum[T ~string](labels ...T) Type[T] {
	return Type[T]{
		Format: Text.Format,
		Encode: func(dst []byte, v T) ([]byte, error) {
			if !slices.Contains(labels, v) {
				return nil, fmt.Errorf("must be one of %q", labels)
			}
			return append(dst, v...), nil
		},
		EncodeKey: func(dst []byte, v T) ([]byte, error) { return appendString(dst, string(v)) },
		Decode:    func(field string) (T, error) { return T(field), nil },
	}
}
