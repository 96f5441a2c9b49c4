package schema_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected errors in testdata")

func mistakeFiles(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/mistakes/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no input files: %v", err)
	}
	return paths
}

func TestEveryMistakeIsReported(t *testing.T) {
	for _, path := range mistakeFiles(t) {
		_, err := schema.Parse(filepath.Base(path), []byte(testenv.ReadFile(t, path)))
		got, golden := fmt.Sprintln(err), strings.TrimSuffix(path, ".yaml")+".txt"
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := udiff.Unified(golden, "got", testenv.ReadFile(t, golden), got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestUnreadableFile(t *testing.T) {
	const start = "version: 1\ntables:\n  t:\n    columns:\n      id: int\n"
	bomb := "version: 1\nx-0: &a0 [ha, ha]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for _, c := range []struct{ text, at, want string }{
		{"", "1:1", "the file is empty"},
		{"# nothing\n", "1:1", "the file is empty"},
		{"CREATE TABLE t (id int);", "1:1", "a schema is a map"},
		{"version: 1\n", "1:1", "no tables"},
		{"version: 2\nnew: key\n", "1:10", "upgrade hotrepo"},
		{start[len("version: 1\n"):], "1:1", "add `version: 1`"},
		{start + "---\n" + start, "7:1", "a second YAML document"},
		{start + "\ta: int\n      b: int\n", "6:2", "indent with spaces"},
		{start + "     a: int\n      b: int\n", "6:6", "check the indentation"},
		{start + "       a: int\n      b: int\n", "6:8", "check the indentation"},
		{start + "      a: {type: int\n      b: int\n", "6:7", "close the bracket"},
		{start + "      a: {type: text, pattern: ^[a-z]+$}\n      b: int\n", "6:7", "put quotes around"},
		{start + "      a: {type: text, pattern: \"\\d\"}\n      b: int\n", "6:7", "use single quotes"},
		{start + "      a: {type: text, default: 'x}\n      b: int\n", "6:7", "close the quote"},
		{start + "      a: {type: text, go_type: *big.Int}\n      b: int\n", "6:7", "put quotes around"},
		{start + "      a:int\n      b: int\n", "6:7", "a space after the colon"},
		{start + "      a: {type: text, default: !x y}\n", "6:32", "as a tag"},
		{start + "      caf\xe9: int\n      b: int\n", "6:7", "save the file as UTF-8"},
		{start + "      a:\u00a0int\n      b: int\n", "6:7", "no-break"},
		{"```yaml\n" + start + "```\n", "1:1", "Markdown fence"},
		{start + "x-a: &a [*a]\n", "6:10", "inside its own anchor"},
		{start + "#" + strings.Repeat(" ", schema.MaxSize), "1:1", "larger than 8 MiB"},
		{bomb, "21:18", "with its aliases written out"},
	} {
		_, err := schema.Parse("f", []byte(c.text))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "f:"+c.at+": ") || !strings.Contains(got, c.want) || strings.Contains(got, "\n") {
			t.Errorf("%.120q:\n got %s\nwant one error at %s with %q", strings.TrimPrefix(c.text, start), got, c.at, c.want)
		}
	}
}

func TestReadRefusesAHugeFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "huge.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(file.Truncate(1<<30), file.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := schema.Read(file.Name()); !strings.Contains(fmt.Sprint(err), "larger than") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range append(mistakeFiles(f), examplePath) {
		f.Add([]byte(testenv.ReadFile(f, path)))
	}
	// Most changes to a small file that is right still reach the later checks.
	for _, column := range []string{"int", "{type: text, default: a, pattern: a+}", "{type: 'numeric(4,2)[]', default: [1]}", "{type: int, references: t(id)}"} {
		f.Add([]byte("version: 1\ntables: {t: {primary_key: id, unique: [[-c]], columns: {id: int, c: " + column + "}}}"))
	}
	f.Add([]byte(clean))
	f.Add([]byte(loose))
	f.Fuzz(checkParse)
}

// checkParse checks what holds for any input.
func checkParse(t *testing.T, data []byte) {
	s, err := schema.Parse("f", data)
	if err == nil {
		again, err := schema.Parse("f", data)
		if err != nil || string(ddl.Tables(s)) != string(ddl.Tables(again)) {
			t.Fatalf("a second reading differs (error: %v)", err)
		}
		for _, table := range s.Tables {
			for _, c := range table.Columns {
				if c.Name == "" || c.Field == "" || c.Type.SQL == "" {
					t.Fatalf("accepted the column %+v", c)
				}
			}
		}
		return
	}
	mistakes, _ := errors.AsType[schema.Errors](err)
	if s != nil || len(mistakes) == 0 {
		t.Fatalf("got schema %v and error %#v", s, err)
	}
	for _, m := range mistakes {
		if m.Pos.File != "f" || m.Pos.Line < 1 || m.Pos.Column < 1 || strings.Contains(m.Message, "\n") {
			t.Fatalf("%#v is not one line with a position", m)
		}
	}
}
