package generator_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// everyFeature makes the generator use every kind of name that it has.
const everyFeature = `
version: 1
package: store
enums:
  mood: [sad]
tables:
  pair:
    primary_key: [note_id, day]
    columns:
      note_id: {type: uuid, references: note.id, on_delete: cascade, scope: true}
      day: date
  note:
    primary_key: id
    cache: {expire_at: 03:00 UTC}
    columns:
      id: uuid
      title: {type: text, unique: true, filter: [eq, prefix], sort: true}
      mood: {type: mood, hidden: true}
      likes: {type: integer, counter: true}
      price: {type: numeric, nullable: true, unique: true}
      version: {type: integer, auto: version}
      gone: {type: timestamptz, nullable: true, auto: deleted_at}
`

// usedNames returns Go's own words and every identifier in the output for
// everyFeature, with a capital, and each one's beginnings: Note, NoteBy and NoteByID.
func usedNames(t *testing.T) []string {
	words := types.Universe.Names()
	for name, text := range generate(t, everyFeature, ".") {
		if !strings.HasSuffix(name, ".go") {
			continue
		}
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(text)), text, nil, 0)
		for _, kind, word := s.Scan(); kind != token.EOF; _, kind, word = s.Scan() {
			if kind == token.IDENT && word != "_" || kind.IsKeyword() {
				words = append(words, word)
			}
		}
	}
	names, part := map[string]bool{}, regexp.MustCompile(`[A-Z]+[^A-Z]*`)
	for _, word := range words {
		word = strings.ToUpper(word[:1]) + word[1:]
		for _, at := range part.FindAllStringIndex(word, -1) {
			names[word[:at[1]]] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// withAccepted returns before, a line for each name that the generator accepts
// there, and after.
func withAccepted(t *testing.T, before, format, after string, names []string) string {
	var lines []string
	for i, name := range names {
		line := fmt.Sprintf(format, i, name)
		s, err := schema.Parse("hotrepo.yaml", []byte(before+line+after))
		if err == nil && outline.Collisions(s) == nil {
			lines = append(lines, line)
		}
	}
	// Some of them collide with each other.
	first := strings.Count(before, "\n") + 1
	for {
		text := before + strings.Join(lines, "") + after
		collisions := outline.Collisions(parse(t, text))
		if len(lines) < len(names)/3 {
			t.Fatalf("only %d of %d names were accepted", len(lines), len(names))
		} else if collisions == nil {
			return text
		}
		for _, c := range collisions {
			lines[c.Pos.Line-first] = ""
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	}
}

// typeCheck is what the compiler does first, and far quicker than the rest.
func typeCheck(t *testing.T, text string) {
	t.Helper()
	m, set := testenv.NewModule(t), token.NewFileSet()
	var files []*ast.File
	for name, source := range generate(t, text, ".") {
		if strings.HasSuffix(name, ".go") {
			file, err := parser.ParseFile(set, name, source, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
	}
	config := types.Config{
		Error: func(err error) { t.Error(err) },
		Importer: importer.ForCompiler(set, "gc", func(path string) (io.ReadCloser, error) {
			return os.Open(strings.TrimSpace(m.Go("list", "-export", "-f", "{{.Export}}", path)))
		}),
	}
	_, _ = config.Check("store", set, files, nil) // Error has had each one
}

// The names come from the output, so one that the generator gains is tried too.
func TestNamesAreRefusedOrCompile(t *testing.T) {
	names := usedNames(t)
	head, tables, _ := strings.Cut(everyFeature, "tables:")
	for kind, place := range map[string]struct{ before, line, after string }{
		"field": {everyFeature, "      c%d: {type: text, field: %q, unique: true, filter: eq}\n", ""},
		"model": {everyFeature, "  t%d: {model: %q, primary_key: id, columns: {id: integer}}\n", ""},
		"enum":  {head, "  e%d: {model: %q, values: [a]}\n", "tables:" + tables},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			typeCheck(t, withAccepted(t, place.before, place.line, place.after, names))
		})
	}
}

func TestAwkwardText(t *testing.T) {
	texts := []string{`a"b`, "a`b", "a'b", `a\b`, "%s%", "$body$", "*/", "a\u2028b", "a,b", "-a", "{{.}}", "$1", "a b", "名前", "\ufeff"}
	var labels, columns, tables string
	for i, text := range texts {
		name := strconv.Quote(text)
		labels += fmt.Sprintf("{label: %s, field: L%d}, ", name, i)
		columns += fmt.Sprintf("%s: {type: text, field: F%d, unique: true, scope: true, sort: true, default: %[1]s, one_of: [%[1]s]}, ", name, i)
	}
	// Some would be files that Go ignores, or that are taken.
	for i, text := range []string{"a\"`'%s$body$", "a_test", "_/a_windows", "hotrepo", "表"} {
		tables += fmt.Sprintf("  %q: {model: M%d, primary_key: id, columns: {id: bigint}}\n", text, i)
	}
	m := testenv.NewModule(t)
	generateIn(t, m, "runtime", fmt.Sprintf(`
version: 1
package: runtime
cache: {capture: true}
enums: {label: {values: [%s]}}
tables:
  select: {primary_key: from, columns: {from: label, %s}}
%s`, labels, columns, tables))
	m.Write("main.go", `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	store "example.com/app/runtime"
)

func main() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, os.Args[1]))
	must(pool.Exec(ctx, store.SchemaSQL+store.SupportSQL))
	db := must(store.Open(ctx, pool, nil))
	defer db.Close()
	must(db.M0.Add(ctx, store.M0Add{ID: 1}))
	must(db.Select.Add(ctx, store.SelectAdd{From: store.LabelL7}))
	page := must(db.Select.List(ctx, store.SelectQuery{OrderBy: []store.SelectOrderBy{store.SelectByF9Asc, store.SelectByF4Desc}}))
	fmt.Printf("%q %t", page.Rows[0], page.Rows[0] == must(db.Select.GetByF1(ctx, page.Rows[0].F1)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
`)
	m.Go("vet", "./...")
	want := fmt.Sprintf("{%q %s} true", texts[7], strings.Trim(fmt.Sprintf("%q", texts), "[]"))
	if got := m.Go("run", ".", testenv.Database(t)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
