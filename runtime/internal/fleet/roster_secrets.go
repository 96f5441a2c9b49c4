package fleet

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// A column that becomes a secret may be in Redis already, and must be erased from it. While the
// build that cached it is on the roster, its terms say so. For the time after that, each Redis
// server's record has a note for each secret that has been erased there. Whoever removes a
// process that may have cached the column withdraws the note, and whoever lacks a note erases.

// erasedNote is the value of such a note.
const erasedNote = "erased"

// noteName returns the field of a server's record that has the note for a column.
func noteName(table, column string) string {
	name, _ := json.Marshal([]string{table, column}) // strings cannot fail
	return string(name)
}

// NewSecrets returns the tables in which t has a secret that a process on the other terms
// took for an ordinary column, and so may have cached.
func (t *processTerms) NewSecrets(other *processTerms) (tables []string) {
	for name, theirs := range other.Tables {
		unknown := func(column string) bool { return !slices.Contains(theirs.Secrets, column) }
		if slices.ContainsFunc(t.Tables[name].Secrets, unknown) {
			tables = append(tables, name)
		}
	}
	return tables
}

// newSecrets returns, by root, the tables in which the gone processes may have left what any
// running one takes for a secret. The others will see only that the rows have been removed.
func (v *rosterView) newSecrets(gone []rosterProcess) map[string][]string {
	parties := slices.Clone(v.Others)
	if v.Self != nil {
		parties = append(parties, *v.Self)
	}
	byRoot := map[string][]string{}
	for _, party := range parties {
		for _, g := range gone {
			tables := party.Terms.NewSecrets(g.Terms)
			if tables != nil && !party.Gone {
				byRoot[g.Terms.Root] = append(byRoot[g.Terms.Root], tables...)
			}
		}
	}
	return byRoot
}

// erased reports whether Redis is rid of the secrets that earlier processes may have left there.
// If not, it sees to that in the background. The rows of pending's gone processes stay on the
// roster until then, so that the work is not lost with this process.
func (m *membership) erased(pending *barrier) bool {
	if pending.erasing == nil {
		view := m.View()
		if m.backend.Redis == nil || !m.mayNeedErasing(view, pending.gone) {
			return true
		}
		result := make(chan error, 1)
		pending.erasing = result
		m.backend.Tasks.Go(func(ctx context.Context) { result <- m.erase(ctx, view, pending.gone) })
	}
	select {
	case err := <-pending.erasing:
		pending.erasing = nil
		return err == nil
	case <-time.After(beatInterval / 2): // which is ample unless a large server must be scanned
		return false
	}
}

// mayNeedErasing reports false if no note can be missing or out of date, so that Redis need not be asked.
func (m *membership) mayNeedErasing(view *rosterView, gone []rosterProcess) bool {
	for _, ours := range m.terms.Tables {
		if ours.Secrets != nil && !view.Self.Ready {
			return true
		}
	}
	for _, g := range gone {
		for name, theirs := range g.Terms.Tables {
			ours, known := m.terms.Tables[name]
			if !known || !slices.Equal(ours.Secrets, theirs.Secrets) {
				return true
			}
		}
	}
	return len(view.newSecrets(gone)) > 0
}

// erase deletes what may hold a secret, and brings each server's notes up to date.
func (m *membership) erase(ctx context.Context, view *rosterView, gone []rosterProcess) error {
	toErase := view.newSecrets(gone)
	notes := map[string]string{}
	for server := range m.backend.Trust.Stripes {
		record, err := m.backend.Redis.Recorded(ctx, server)
		if err != nil {
			return err
		}
		for name := range record {
			if slices.ContainsFunc(gone, func(g rosterProcess) bool { return g.Terms.mayHaveCached(name) }) {
				notes[name] = ""
			}
		}
		toErase[m.terms.Root] = append(toErase[m.terms.Root], m.terms.unerased(record)...)
	}
	for root, tables := range toErase {
		err := m.eraseTables(ctx, root, tables)
		if err != nil {
			return err
		}
	}
	maps.Copy(notes, m.terms.notes())
	for server := range m.backend.Trust.Stripes {
		err := m.backend.Redis.Record(ctx, server, notes)
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *membership) eraseTables(ctx context.Context, root string, tables []string) error {
	if tables == nil {
		return nil
	}
	unwanted := func(key string) bool {
		return slices.ContainsFunc(tables, func(table string) bool { return cache.MayHold(key, table) })
	}
	err := m.backend.Redis.Erase(ctx, root+":", unwanted)
	if redis.HasErrorPrefix(err, "NOPERM") || redis.HasErrorPrefix(err, "unknown command") {
		m.backend.Logger.Error("hotrepo: if a column has newly become a secret, Redis may still hold it; delete the cache's keys, and grant SCAN for the next time", "cause", err)
		return nil
	}
	return err
}

// notes returns a note for each of t's secrets.
func (t *processTerms) notes() map[string]string {
	notes := map[string]string{}
	for name, table := range t.Tables {
		for _, column := range table.Secrets {
			notes[noteName(name, column)] = erasedNote
		}
	}
	return notes
}

// unerased returns the tables in which t has a secret for which a server's record has no note.
func (t *processTerms) unerased(record map[string]string) (tables []string) {
	for name, table := range t.Tables {
		lacksNote := func(column string) bool { return record[noteName(name, column)] != erasedNote }
		if slices.ContainsFunc(table.Secrets, lacksNote) {
			tables = append(tables, name)
		}
	}
	return tables
}

// mayHaveCached reports whether field is that of a note about a column which t takes for an ordinary one.
func (t *processTerms) mayHaveCached(field string) bool {
	var tableAndColumn [2]string
	err := json.Unmarshal([]byte(field), &tableAndColumn)
	table, known := t.Tables[tableAndColumn[0]]
	return err == nil && known && !slices.Contains(table.Secrets, tableAndColumn[1])
}
