package explain_test

import (
	"flag"
	"os"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hotrepo/hotrepo/generator/explain"
	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func TestGolden(t *testing.T) {
	s, err := schema.Read("testdata/hotrepo.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for path, render := range map[string]func(*outline.Package) []byte{"testdata/explain.txt": explain.Text, "testdata/explain.mmd": explain.Mermaid} {
		got := render(outline.New(s))
		if *update {
			if err := os.WriteFile(path, got, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := udiff.Unified(path, "got", testenv.ReadFile(t, path), string(got)); diff != "" {
			t.Error(diff)
		}
	}
}
