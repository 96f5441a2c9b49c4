package repo

import (
	"context"
	"encoding/binary"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// The cache holds a list as the ids of its rows, and each row in an entry of its own. It does the
// same for each field of a query's result that is a whole row of a table. Those rows are the members.
// A list is like a result with one such field, so one assembler serves both.
//
// Each id bears a digest of the columns that made its row a member. So a row that has since
// left is noticed, in whatever order the two entries were read.

// The first byte of the value of a list or a result is one of these.
const (
	lastPage  = '.'
	morePages = '+'
	tooLong   = '!' // alone; there are too many rows to fetch by key
)

// A memberField is a field of a list's or a result's rows that holds a table's row by its key.
type memberField struct {
	rows    reader
	checked []*model.Column // those that select, join, group or order the row
}

// A member is one row that a [memberField] holds.
type member struct {
	id     string
	digest uint64
	place  cache.Place
}

func (t *Table) newMember(id string, digest uint64) member {
	return member{id, digest, rowSource{}.place(t, id)}
}

const digestSize = 8

// digestOf returns a hash of some columns of row.
func digestOf(row string, columns []*model.Column) uint64 {
	var stack [128]byte
	return xxhash.Sum64(model.Project(stack[:0], row, columns))
}

func uint64At(s string) uint64 { return binary.BigEndian.Uint64([]byte(s[:8])) }

// A parser parses the value of a list or a result. It returns nil if the value is [tooLong] or damaged.
// Its caller sets the place and the late seeds.
type parser func(value string) *parsedValue

// An assembly is a list or a result with its members' rows. It has no parsed value if the cache could not give it.
type assembly struct {
	*parsedValue
	memberRows []string // those of each field in turn
}

// assemble returns the lists or results called names. While each has the members and the
// late seeds that it had last time, that takes one round trip.
func (r reader) assemble(ctx context.Context, names []string, fields []memberField, parse parser) ([]assembly, error) {
	found := make([]assembly, len(names))
	entries := r.openWithHints(ctx, names, found)
	r.claimFirstReads(entries)
	entries = openMembers(ctx, entries, found, fields)
	r.DB.Backend.Cache.ReadEntries(ctx, entries) // all in one trip; the calls below read only what is still unread
	own := entries[:len(names)]
	members := entries[len(names):]

	err := r.resolve(ctx, own)
	if err != nil {
		return nil, err
	}
	sameMembers := true
	for i := range found {
		same := r.parseEntry(&found[i], &own[i], parse)
		sameMembers = sameMembers && same
	}
	if !sameMembers {
		members = openMembers(ctx, members[:0], found, fields)
	}
	return found, readMemberRows(ctx, found, fields, members)
}

// openWithHints gives found the hints of the entries called names, and returns those entries,
// with room for their members. Where there is no hint, it makes one that has only a place.
func (r reader) openWithHints(ctx context.Context, names []string, found []assembly) []cache.Entry {
	size := len(names)
	for i, name := range names {
		hint, ok := r.t.hints.GetIfPresent(hintKey{r.t.index, name})
		if !ok {
			hint = &parsedValue{place: r.entrySource.place(r.t, name)}
		}
		found[i].parsedValue = hint
		size += hint.memberCount()
	}
	entries := make([]cache.Entry, len(names), size)
	for i, name := range names {
		r.open(ctx, &entries[i], name, &found[i].place, found[i].packedSeeds)
	}
	return entries
}

func (v *parsedValue) memberCount() (n int) {
	for _, members := range v.members {
		n += len(members)
	}
	return n
}

// membersOf returns those of the field at index.
func (a *assembly) membersOf(index int) []member {
	if a.parsedValue == nil || a.members == nil {
		return nil
	}
	return a.members[index]
}

// openMembers appends the entries of the members of found, one field after another.
func openMembers(ctx context.Context, entries []cache.Entry, found []assembly, fields []memberField) []cache.Entry {
	for index, field := range fields {
		for i := range found {
			members := found[i].membersOf(index)
			for j := range members {
				entries = append(entries, cache.Entry{})
				field.rows.open(ctx, &entries[len(entries)-1], members[j].id, &members[j].place, "")
			}
		}
	}
	return entries
}

// parseEntry gives a the value of e, which has been resolved, and keeps it as the next hint. It reports
// whether the members are still those of the old hint.
func (r reader) parseEntry(a *assembly, e *cache.Entry, parse parser) (sameMembers bool) {
	old := a.parsedValue
	if !e.Found() {
		a.parsedValue = nil
		return false
	}
	lateSeeds := old.packedSeeds
	if e.Late != nil { // a local copy has none, and leaves them as they were
		lateSeeds = e.PackedLateSeeds()
	}
	sameMembers = old.members != nil && e.Value == old.value
	if sameMembers && lateSeeds == old.packedSeeds {
		return true
	}

	value := e.Value
	if lateSeeds != "" { // or the hint would keep the whole cell, with a token for each seed
		value = strings.Clone(value)
		lateSeeds = cache.PackedSeeds(strings.Clone(string(lateSeeds)))
	}
	a.parsedValue = parse(value)
	if a.parsedValue == nil {
		r.noteMiss(&tooLarge)
		return false
	}
	a.place = old.place
	a.packedSeeds = lateSeeds
	if len(value) <= cache.MaxValue {
		r.t.hints.Set(hintKey{r.t.index, e.Name}, a.parsedValue)
	}
	return sameMembers
}

// readMemberRows gives found the rows of their members, whose open entries are given. It drops the value
// of any whose member is gone, or has changed in a way that bears on it.
func readMemberRows(ctx context.Context, found []assembly, fields []memberField, entries []cache.Entry) error {
	var outdated []int
	for index, field := range fields {
		count := 0
		for i := range found {
			count += len(found[i].membersOf(index))
		}
		err := field.rows.get(ctx, entries[:count])
		if err != nil {
			return err
		}
		for i := range found {
			members := found[i].membersOf(index)
			current := found[i].addRows(members, entries[:len(members)], field.checked)
			if !current {
				outdated = append(outdated, i)
			}
			entries = entries[len(members):]
		}
	}
	for _, i := range outdated {
		found[i].parsedValue = nil
	}
	return nil
}

// addRows adds the rows of members to a, and reports whether each still has its digest.
func (a *assembly) addRows(members []member, rows []cache.Entry, checked []*model.Column) bool {
	if a.memberRows == nil && len(members) > 0 {
		a.memberRows = make([]string, 0, a.memberCount())
	}
	for i := range members {
		row := rows[i].Value
		if row == "" || digestOf(row, checked) != members[i].digest {
			return false
		}
		a.memberRows = append(a.memberRows, row)
	}
	return true
}
