package compat

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// The release could not reach Redis, made its writes, and was killed. Whoever opens
// the database next finds a warm cache that is stale, and what is owed to it.
func TestJournalLeftBehind(t *testing.T) {
	eachBuild(t, func(w *world, b *build) {
		dump := b.recorded(w.T, "outage.sql", func() string { return recordOutage(w.T) })
		first := w.open(release)
		before := first.warm()
		first.close()
		untouched := w.untouchedCell()
		testenv.Exec(w, w.url, strings.ReplaceAll(dump, rootMark, w.root()))

		p := w.deploy(b)
		w.awaitEmptyJournal()
		if p.warm() == before {
			w.Error("the writes changed nothing that is read")
		}
		// An emptied cache would pass the rest, whatever became of the journal's rows.
		if w.untouchedCell() != untouched {
			w.Error("a row that nothing changed was dropped")
		}
	})
}

// recordOutage returns SQL that leaves a database as the release's writes did.
func recordOutage(t *testing.T) string {
	w := newWorld(t)
	link := testenv.Proxy(t, w.redisAddr())
	p := w.open(release, link.Addr())
	p.warm()
	link.Cut()
	for _, write := range writes[:slices.Index(writes, `Author.Purge 2`)] {
		p.do(write)
	}
	dump := "TRUNCATE author, post, visit, topic;\n" +
		w.dump("author", "id, email, name, token, deleted_at") +
		w.dump("post", "id, author_id, state, likes, price, tags, version") +
		w.dump("visit", "post_id, day, last_at") +
		w.dump("topic", "id, title") +
		"\nDELETE FROM hotrepo_journal; -- what the statements above put there\n" +
		w.dump("hotrepo_roster", "id, terms, ready, gone, seen") +
		w.dump("hotrepo_journal", "relation, old, new, same") // an xid means nothing to another server
	return strings.ReplaceAll(dump, w.root(), rootMark)
}

// dump returns an INSERT of a table's rows.
func (w *world) dump(table, columns string) string {
	literals := "quote_nullable(" + strings.ReplaceAll(columns, ", ", "), quote_nullable(") + ")"
	rows := w.text(fmt.Sprintf(`SELECT string_agg('(' || concat_ws(', ', %s) || ')', E',\n') FROM %s`, literals, table))
	return fmt.Sprintf("\nINSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES\n%s;\n", table, columns, rows)
}
