package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A transaction's news is the changes that its statements made to cached tables. The tables'
// triggers report them in the setting hotrepo.news, which follows
// savepoints and ends with the transaction. The first line says where the next change goes:
//
//	open   on a further line, as JSON
//	shut   in the journal, even if the table does not journal other programs' writes
//
// With neither, the transaction is another program's. The triggers shut a setting that is full.
const (
	newsOpen = "open"
	newsShut = "shut"

	openNewsSQL = `SET LOCAL hotrepo.news = '` + newsOpen + `'`
	shutNewsSQL = `SET LOCAL hotrepo.news = '` + newsShut + `'`
	joinNewsSQL = `SELECT set_config('hotrepo.news', '` + newsShut + `', true) WHERE coalesce(current_setting('hotrepo.news', true), '') = ''`
	takeNewsSQL = `SELECT coalesce(current_setting('hotrepo.news', true), ''), set_config('hotrepo.news', '` + newsShut + `', true),
		coalesce(pg_current_xact_id_if_assigned(), '0'), ` + model.StampSQL
	xidSQL = `SELECT pg_current_xact_id(), ` + model.StampSQL
)

// A Changeset is what one transaction has changed.
type Changeset struct {
	Changes []reach.Change
	// Written names the cached tables in which repositories have written rows.
	Written []string
	// Joined is true if the transaction was begun elsewhere. Its owner may commit
	// without us, so its changes go to the journal as they are made.
	Joined bool
	// Entry, unless it is nil, is the row that the transaction's one write returned. The
	// cache stores it if nothing else has changed.
	Entry *cache.Entry
	// Deleted is true if that write was a DELETE.
	Deleted bool
	// Confirm, unless it is nil, is called just before COMMIT, which its error prevents.
	Confirm func() error

	xid                uint64 // the transaction's id, or 0 if it has written nothing
	stamp              int64  // a number that changes with the roster, as read once the transaction had its id
	journalMayHaveNews bool   // the journal may have some of the news
	newsLost           bool   // SQL of the user's has reset the setting, so any table may have changed
}

// QueueOpenNews queues what has the triggers report to the transaction, which must be our own.
func QueueOpenNews(b *pgx.Batch) { b.Queue(openNewsSQL) }

// QueueJoinNews queues what has the triggers of every cached table journal a joined transaction's changes.
func QueueJoinNews(b *pgx.Batch) { b.Queue(joinNewsSQL) }

// QueueDeferredTriggers queues the deferred triggers, which would otherwise write after the news is taken.
func QueueDeferredTriggers(b *pgx.Batch) { b.Queue(`SET CONSTRAINTS ALL IMMEDIATE`) }

// QueueTakeNews queues the taking of the news, and of what else Commit needs to know. It must
// follow set's last statement, and can share its round trip.
func (set *Changeset) QueueTakeNews(b *pgx.Batch) {
	b.Queue(takeNewsSQL).QueryRow(func(row pgx.Row) error {
		var news string
		err := row.Scan(&news, nil, &set.xid, &set.stamp)
		if err != nil {
			return err
		}
		state, changes := parseNews(news)
		set.Changes = append(set.Changes, changes...)
		set.journalMayHaveNews = set.journalMayHaveNews || set.Joined || state != newsOpen
		if !set.Joined && state != newsOpen && state != newsShut {
			set.newsLost = true
		}
		return nil
	})
}

// ShutNews empties the news of tx, which is our own, and has its further changes journalled. It
// returns the changes so far, which the caller must journal. It takes no snapshot.
func ShutNews(ctx context.Context, tx pgx.Tx) (changes []reach.Change, _ error) {
	var news string
	err := tx.QueryRow(ctx, `SHOW hotrepo.news`).Scan(&news)
	if err != nil || news == "" { // SQL of the user's has reset it, which Commit must still see
		return nil, err
	}
	_, changes = parseNews(news)
	_, err = tx.Exec(ctx, shutNewsSQL)
	return changes, err
}

// parseNews returns the first line of the setting, and the changes on the others.
func parseNews(news string) (state string, changes []reach.Change) {
	state, lines, _ := strings.Cut(news, "\n")
	for line := range strings.Lines(lines) {
		changes = append(changes, parseChange(line))
	}
	return state, changes
}

// Wrote notes that a repository has written rows of a cached table.
func (set *Changeset) Wrote(table string) {
	if !slices.Contains(set.Written, table) {
		set.Written = append(set.Written, table)
	}
}

// completeNews adds to set the changes that were not in the setting, which is seldom any.
func (c *Committer) completeNews(ctx context.Context, tx pgx.Tx, set *Changeset) error {
	if set.journalMayHaveNews && set.xid != 0 {
		b := &pgx.Batch{}
		queueJournalTake(b, &set.Changes)
		err := tx.SendBatch(ctx, b).Close()
		if err != nil {
			return err
		}
	}
	// A table that was written and reported nothing has lost its trigger, which the
	// catalog watcher takes seconds to notice. All of it is invalidated.
	for _, table := range set.Written {
		reported := slices.ContainsFunc(set.Changes, func(c reach.Change) bool { return c.Table == table })
		if !reported {
			set.Changes = append(set.Changes, reach.Change{Table: table})
		}
	}
	if set.newsLost {
		for _, t := range c.backend.Tables {
			set.Changes = append(set.Changes, reach.Change{Table: t.Name})
		}
	}
	if len(set.Changes) > 0 && set.xid == 0 { // a Flush writes nothing, and a fence needs an id
		return tx.QueryRow(ctx, xidSQL).Scan(&set.xid, &set.stamp)
	}
	return nil
}

// storable returns the entry that the release may store, or nil.
func (set *Changeset) storable() *cache.Entry {
	if len(set.Changes) != 1 { // a trigger or a cascade may have gone on to change the row
		return nil
	}
	if set.Deleted != (set.Changes[0].New == nil) { // a rule has made it another kind of statement
		return nil
	}
	return set.Entry
}
