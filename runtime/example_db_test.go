package runtime_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/notes"
)

// Reads are cached, and a write is seen by the very next one.
func Example() {
	db, done := openNotes() // the generated notes.Open, on a throwaway database
	defer done()

	fmt.Println(must(db.Note.GetByID(ctx, 1)).Done)
	must(db.Note.Edit(ctx, 1, notes.NoteEdit{Done: runtime.Some(true)}))
	fmt.Println(must(db.Note.GetByID(ctx, 1)).Done)

	_, err := db.Note.GetByTitle(ctx, "No such note")
	fmt.Println(errors.Is(err, runtime.ErrNotFound))
	// Output:
	// false
	// true
	// true
}

func ExampleObserve() {
	withNotes(func(db *notes.DB) {
		observed := runtime.Observe(ctx, func(_ context.Context, e runtime.Event) {
			fmt.Println(e.Table, e.Method, "from", e.Source, "with queries:", e.Queries)
		})
		must(db.Note.GetByID(observed, 1))
		must(db.Note.Edit(ctx, 1, notes.NoteEdit{Done: runtime.Some(true)})) // which stores the new row
		must(db.Note.GetByID(observed, 1))
		must(db.Note.GetByID(runtime.Bypass(observed), 1))
	})
	// Output:
	// note GetByID from database with queries: 1
	// note GetByID from cache with queries: 0
	// note GetByID from database with queries: 1
}

func ExamplePage() {
	db, done := openNotes()
	defer done()
	must(db.Note.AddMany(ctx, []notes.NoteAdd{{Title: "Test it"}, {Title: "Describe it"}}))

	query := notes.NoteQuery{Where: notes.NoteWhere{Done: runtime.Some(false)}, PageSize: 2}
	for more := true; more; more = query.After != "" {
		page := must(db.Note.List(ctx, query))
		fmt.Println(len(page.Rows), "of", page.TotalCount, "from", page.Rows[0].Title)
		query.After = page.Next
	}
	// Output:
	// 2 of 3 from Ship it
	// 1 of 3 from Describe it
}

func ExampleValidationError() {
	db, done := openNotes()
	defer done()

	_, err := db.Note.Add(ctx, notes.NoteAdd{Title: ""})
	if invalid, ok := errors.AsType[*runtime.ValidationError](err); ok {
		fmt.Println(invalid.Fields[0].Field, "breaks the rule", invalid.Fields[0].Rule)
	}
	// Output: title breaks the rule required
}

func ExampleConstraintError() {
	db, done := openNotes()
	defer done()

	_, err := db.Note.Add(ctx, notes.NoteAdd{Title: "Ship it"})
	if broken, ok := errors.AsType[*runtime.ConstraintError](err); ok {
		fmt.Println(errors.Is(err, runtime.ErrConflict), broken.Columns)
	}
	// Output: true [title]
}

func ExampleIfVersion() {
	db, done := openNotes()
	defer done()

	seen := must(db.Note.GetByID(ctx, 1))
	must(db.Note.Edit(ctx, 1, notes.NoteEdit{Title: runtime.Some("Ship it today")}))
	fmt.Println(db.Note.Remove(ctx, 1, runtime.IfVersion(seen.Version)))
	// Output: hotrepo: version mismatch
}

func ExampleTxOptions() {
	db, done := openNotes()
	defer done()

	// The function may run again, so it must do nothing outside the transaction.
	err := db.TxWith(ctx, runtime.TxOptions{Isolation: pgx.Serializable, Retries: 3}, func(tx *notes.Tx) error {
		n, err := tx.Note.Count(ctx, notes.NoteWhere{})
		if err == nil {
			_, err = tx.Note.Add(ctx, notes.NoteAdd{Title: fmt.Sprint("Note ", n+1)})
		}
		return err
	})
	fmt.Println(err, must(db.Note.GetByID(ctx, 2)).Title)
	// Output: <nil> Note 2
}

func ExampleStats() {
	withNotes(func(db *notes.DB) {
		added := must(db.Note.Add(ctx, notes.NoteAdd{Title: "Test it"}))
		for _, id := range []int64{1, added.ID, added.ID, added.ID} {
			must(db.Note.GetByID(ctx, id))
		}
		fmt.Println(db.Stats().Tables["note"].Rows.HitRate())
	})
	// Output: 0.75
}
