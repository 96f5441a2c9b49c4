package schema_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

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
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-reader +JSON Schema:\n%s", diff)
	}
}

func TestJSONSchemaAgreesWithTheReader(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(jsonSchemaPath)
	if err != nil {
		t.Fatal(err)
	}
	check := func(name, text string, valid bool) {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_, readerErr := schema.Parse(name, []byte(text))
		if err := compiled.Validate(document); (err == nil) != valid || (readerErr == nil) != valid {
			t.Errorf("%s: want valid = %t\nreader: %v\nJSON Schema: %v", name, valid, readerErr, err)
		}
	}
	example := testenv.ReadFile(t, examplePath)
	check("the example", example, true)
	check("every kind of DDL", testenv.ReadFile(t, "../ddl/testdata/all.yaml"), true)
	for _, slip := range [][2]string{
		{"version: 1", "version: 2"},
		{"row_ttl: 24h", "row_ttl: 24"},
		{"jitter: 10%", "jitter: 10"},
		{"03:00 Europe/Paris", "03:00"},
		{"max_rows: 5000", "max_rows: 0"},
		{"capture: true", "prefix: a:b"},
		{"model: Customer", "model: customer"},
		{"label: A+, ", ""},
		{"type: bytea, ", ""},
		{"hidden: true", "hiden: true"},
		{"hidden: true", "hidden: 1"},
		{"filter: is_null", "filter: [like]"},
		{"on_delete: cascade", "on_delete: drop"},
		{"using: gin", "method: gin"},
	} {
		check(slip[1], strings.Replace(example, slip[0], slip[1], 1), false)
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
