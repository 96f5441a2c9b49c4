// Package generator turns a checked schema into files in memory.
//
// It and the packages below it serve the hotrepo command, and are not a stable API.
package generator

import (
	"context"
	"errors"

	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/explain"
	"github.com/hotrepo/hotrepo/generator/gocode"
	"github.com/hotrepo/hotrepo/generator/openapi"
	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/output"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/generator/support"
)

// Generate returns the files for s. Each go_type is looked up from outDir. Names
// that collide and types that do not fit are returned together, as [schema.Errors].
func Generate(ctx context.Context, s *schema.Schema, outDir string) (output.Files, error) {
	p := outline.New(s)
	files, err := gocode.Files(ctx, p, outDir)
	mistakes, ok := errors.AsType[schema.Errors](err)
	if err != nil && !ok {
		return nil, err
	}
	for _, c := range p.Collisions() {
		mistakes = append(mistakes, c.Error)
	}
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	files["schema_gen.sql"], files["support_gen.sql"] = ddl.Tables(s), support.SQL(s)
	if s.REST {
		files["openapi_gen.yaml"], err = openapi.Document(ctx, p)
	}
	return files, err
}

// Explain says what each write to the tables of s invalidates, as text or as a
// Mermaid diagram. It fails where [Generate] would.
func Explain(ctx context.Context, s *schema.Schema, outDir string, mermaid bool) ([]byte, error) {
	if _, err := Generate(ctx, s, outDir); err != nil {
		return nil, err
	}
	if mermaid {
		return explain.Mermaid(outline.New(s)), nil
	}
	return explain.Text(outline.New(s)), nil
}
