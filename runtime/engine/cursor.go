package engine

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A cursor is a checksum and then the order's columns of a page's last row. The
// checksum tells a damaged cursor, or one from another table or order; it is no secret.
func (l *layout) cursor(order []sort, position string) string {
	var stack [128]byte
	data := binary.BigEndian.AppendUint64(stack[:0], l.cursorSum(order, position))
	return base64.RawURLEncoding.EncodeToString(append(data, position...))
}

func (l *layout) cursorSum(order []sort, position string) uint64 {
	var stack [128]byte
	text := appendOrder(appendWords(stack[:0], l.Name), order)
	for _, s := range order {
		text = appendWords(text, s.format.Name)
	}
	return xxhash.Sum64(append(text, position...))
}

func (l *layout) parseCursor(cursor string, order []sort) (position string, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(data) < 8 || l.key == nil {
		return "", false
	}
	position = string(data[8:])
	columns := make([]*column, len(order))
	for i, s := range order {
		columns[i] = s.column
	}
	return position, binary.BigEndian.Uint64(data) == l.cursorSum(order, position) && wellFormed(position, columns)
}

// position returns where row stands in p's order.
func (p *page) position(row string) string { return project(row, p.used[:len(p.order)]) }

// following returns the condition that a row comes after position. NULL is last
// in an ascending order and first in a descending one. Each column's condition
// begins with a bound, from which an index can start.
func following(order []sort, position string, args *params) string {
	fields := split(nil, position)
	rest := "false"
	for i, s := range slices.Backward(order) {
		column := s.sql()
		var notBefore, after string
		switch {
		case fields[i].Null && s.desc:
			notBefore, after = "true", column+" IS NOT NULL"
		case fields[i].Null:
			notBefore, after = column+" IS NULL", "false"
		case s.desc:
			value := args.operand(s.column, fields[i].Data)
			notBefore, after = column+" <= "+value, column+" < "+value
		default:
			value := args.operand(s.column, fields[i].Data)
			notBefore, after = column+" >= "+value, column+" > "+value
			if s.is(Nullable) {
				notBefore, after = "("+notBefore+" OR "+column+" IS NULL)", after+" OR "+column+" IS NULL"
			}
		}
		rest = notBefore + " AND (" + after + " OR " + rest + ")"
	}
	return rest
}
