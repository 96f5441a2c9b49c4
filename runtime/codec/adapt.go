package codec

import "github.com/jackc/pgx/v5/pgtype"

// Parse returns the field for PostgreSQL's text of a value.
func (f *Format) Parse(text string) (string, error) {
	field, err := f.Scan(nil, Wire{f.oid, pgtype.TextFormatCode, []byte(text)})
	return string(field), err
}

// Convert returns the type for a go_type that is base's Go type by another name.
func Convert[T, B any](base Type[B], to func(B) T, from func(T) B) Type[T] {
	t := Type[T]{
		Format: base.Format,
		Encode: func(dst []byte, v T) ([]byte, error) { return base.Encode(dst, from(v)) },
		Decode: func(field string) (T, error) {
			v, err := base.Decode(field)
			return to(v), err
		},
	}
	if base.EncodeKey != nil {
		t.EncodeKey = func(dst []byte, v T) ([]byte, error) { return base.EncodeKey(dst, from(v)) }
	}
	if base.IsNull != nil {
		t.IsNull = func(v T) bool { return base.IsNull(from(v)) }
	}
	return t
}

// Via returns custom with the fields of base, so that its values can be part of
// cache keys. The fields of custom must be PostgreSQL's text.
func Via[T any](base *Format, custom Type[T]) Type[T] {
	encodeAs := func(f *Format) func([]byte, T) ([]byte, error) {
		return func(dst []byte, v T) ([]byte, error) {
			text, err := custom.Encode([]byte{}, v)
			if err != nil {
				return nil, err
			}
			return f.Scan(dst, Wire{f.oid, pgtype.TextFormatCode, text})
		}
	}
	widest := base
	if base.Name == Int64.Name {
		widest = Int64.Format
	}
	return Type[T]{
		Format:    base,
		Encode:    encodeAs(base),
		EncodeKey: encodeAs(widest),
		Decode: func(field string) (v T, err error) {
			text, err := base.Text(field)
			if err != nil {
				return v, err
			}
			return custom.Decode(text)
		},
		IsNull: custom.IsNull,
	}
}
