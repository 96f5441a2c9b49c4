// This program uses the package that the starter schema gives.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/app/store"
)

func main() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, os.Args[1]))
	defer pool.Close()
	must(pool.Exec(ctx, store.SchemaSQL))
	must(pool.Exec(ctx, store.SupportSQL))
	db := must(store.Open(ctx, pool, nil))
	defer db.Close()

	id := must(db.Note.Add(ctx, store.NoteAdd{Title: "first"})).ID
	note := must(db.Note.GetByID(ctx, id))
	fmt.Println(note.ID, note.Title, note.Done)

	must(db.Note.Edit(ctx, id, store.NoteEdit{Done: runtime.Some(true)}))
	note = must(db.Note.GetByTitle(ctx, "first"))
	fmt.Println(note.ID, note.Title, note.Done)

	page := must(db.Note.List(ctx, store.NoteQuery{Where: store.NoteWhere{Done: runtime.Some(true)}}))
	fmt.Println(len(page.Rows), "of", page.TotalCount)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
