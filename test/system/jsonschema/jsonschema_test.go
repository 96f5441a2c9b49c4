// Package jsonschema holds the JSON Schema that editors use to the verdicts of
// hotrepo's own reader.
package jsonschema

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

const (
	jsonSchemaPath = "../../../docs/hotrepo.schema.json"
	examplePath    = "../../../schema.example.yaml"
)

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
	check("every kind of DDL", testenv.ReadFile(t, "../../../generator/ddl/testdata/all.yaml"), true)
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
