package schema_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

const jsonSchemaPath = "../../docs/hotrepo.schema.json"

func TestJSONSchemaHasTheReadersWords(t *testing.T) {
	type definition struct {
		Properties  map[string]json.RawMessage
		Enum        []string
		Definitions map[string]definition
	}
	var root definition
	if err := json.Unmarshal([]byte(testenv.ReadFile(t, jsonSchemaPath)), &root); err != nil {
		t.Fatal(err)
	}
	root.Definitions[""] = definition{Properties: root.Properties}
	got, want := map[string][]string{}, map[string][]string{}
	for name, d := range root.Definitions {
		words := slices.Collect(maps.Keys(d.Properties))
		for _, option := range d.Enum {
			words = append(words, strings.ReplaceAll(option, " ", "_"))
		}
		if slices.Sort(words); words != nil {
			got[name] = slices.Compact(words)
		}
	}
	for name, words := range schema.Words {
		want[name] = slices.Sorted(slices.Values(words))
	}
	if diff := testenv.Diff(want, got); diff != "" {
		t.Errorf("-reader +JSON Schema:\n%s", diff)
	}
}

func TestManualHasEveryWord(t *testing.T) {
	manual := testenv.ReadFile(t, "../../docs/schema.md")
	for _, words := range schema.Words {
		for _, word := range words {
			if !regexp.MustCompile("`" + word + "`|\\b" + word + ": ").MatchString(manual) {
				t.Errorf("docs/schema.md does not mention %s", word)
			}
		}
	}
}
