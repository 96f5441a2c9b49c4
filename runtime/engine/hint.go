package engine

import (
	"encoding/binary"

	"github.com/maypok86/otter/v2"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// A hint is the value that a list had when this process last read it, parsed.
// It only says what else to fetch with the list, and is never served unchecked.
type hint struct {
	place   keys.Place
	value   string
	members []member
	count   int64
	more    bool
}

type member struct {
	id     string
	digest uint64
	place  keys.Place
}

// hintBytes bounds the memory of one table's hints.
const hintBytes = 16 << 20

type hintCache interface {
	GetIfPresent(name string) (*hint, bool)
	Set(name string, h *hint) (*hint, bool)
}

func newHints() hintCache {
	return otter.Must(&otter.Options[string, *hint]{
		MaximumWeight: hintBytes,
		Weigher: func(name string, h *hint) uint32 {
			const perList, perMember = 600, 150 // the structs and their keys
			return uint32(perList + len(name) + len(h.value) + perMember*len(h.members))
		},
	})
}

// A list's value is one of these bytes, its count in eight, and then for each
// member a field that holds its id, and its digest in eight bytes.
const (
	lastPage  = '.'
	morePages = '+'
	tooLong   = '!' // alone; such a list is always read from PostgreSQL
)

func (t *table) encodeList(g group, used []*column) string {
	if len(g.rows) > runtime.MaxPageSize {
		return string(tooLong)
	}
	value := []byte{lastPage}
	if g.more {
		value[0] = morePages
	}
	value = binary.BigEndian.AppendUint64(value, uint64(g.count))
	for _, row := range g.rows {
		value = codec.Field{Data: project(row, t.key)}.Append(value)
		value = binary.BigEndian.AppendUint64(value, digest(row, used))
	}
	return string(value)
}

// parseList returns nil if value names no members that can be fetched.
func (t *table) parseList(value string, at keys.Place) *hint {
	h := &hint{place: at, value: value}
	if value == "" {
		return h
	}
	if len(value) < 9 {
		return nil
	}
	h.more, h.count = value[0] == morePages, int64(uint64At(value[1:]))
	for rest := value[9:]; rest != ""; rest = rest[8:] {
		var id codec.Field
		if id, rest, _ = codec.Cut(rest); len(rest) < 8 || !wellFormed(id.Data, t.key) {
			return nil
		}
		h.members = append(h.members, member{id.Data, uint64At(rest), t.rowPlace(id.Data)})
	}
	return h
}

// wellFormed reports whether row holds a value of each of columns, and no more.
func wellFormed(row string, columns []*column) bool {
	for _, c := range columns {
		f, rest, ok := codec.Cut(row)
		if !ok || f.Null && !c.is(Nullable) {
			return false
		}
		if _, err := c.format.Text(f.Data); err != nil && !f.Null {
			return false
		}
		row = rest
	}
	return row == ""
}

func uint64At(s string) uint64 { return binary.BigEndian.Uint64([]byte(s[:8])) }

// assemble returns the list with the given rows, or false if any of them has
// changed in a way that bears on the list.
func (h *hint) assemble(rows []cell.Entry, used []*column) (group, bool) {
	g := group{make([]string, len(rows)), h.count, h.more}
	for i := range rows {
		if g.rows[i] = rows[i].Value; g.rows[i] == "" || digest(g.rows[i], used) != h.members[i].digest {
			return group{}, false
		}
	}
	return g, true
}
