// Package starter writes the two files that a new package begins with.
package starter

import (
	"bytes"
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/hotrepo/hotrepo/generator/output"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/templates"
)

// data is what the templates are filled with.
type data struct {
	Package string
	Schema  string // as an argument of go:generate
}

// Write puts generate.go in dir and, unless there is a schema at schemaPath
// already, the starter schema. It overwrites nothing, and returns what it wrote.
func Write(schemaPath, dir string) (written []string, err error) {
	d := data{Package: packageName(dir)}
	if d.Schema, err = argument(schemaPath, dir); err != nil {
		return nil, err
	}
	goPath := filepath.Join(dir, "generate.go")
	if _, err := os.Lstat(goPath); err == nil {
		return nil, fmt.Errorf("%s already exists; to start another package, name its folder with --out", goPath)
	}
	switch s, err := schema.Read(schemaPath); {
	case err == nil:
		d.Package = s.Package
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	default:
		if err := create(schemaPath, "starter/hotrepo.yaml.tmpl", d); err != nil {
			return nil, err
		}
		written = append(written, schemaPath)
	}
	if err := create(goPath, "starter/generate.go.tmpl", d); err != nil {
		return written, err
	}
	return append(written, goPath), nil
}

var ordinaryName = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// packageName returns the package of the Go files in dir, or else the name of a
// folder inside a module, or else store.
func packageName(dir string) string {
	if pkg, _ := build.ImportDir(dir, 0); pkg.Name != "" { // it is known even if a file is broken
		return pkg.Name
	}
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	full, _ := filepath.Abs(dir) // without it, the name is store
	if name := filepath.Base(full); err != nil && ordinaryName.MatchString(name) && !reserved(name) {
		return name
	}
	return "store"
}

// reserved reports whether Go or YAML gives name a meaning of its own.
func reserved(name string) bool { return token.IsKeyword(name) || name == "main" || name == "null" }

// argument returns the way from dir to path, as go:generate reads it.
func argument(path, dir string) (string, error) {
	from, errFrom := filepath.Abs(dir)
	to, errTo := filepath.Abs(path)
	way, err := filepath.Rel(from, to)
	way = strings.ReplaceAll(filepath.ToSlash(way), "$", "${DOLLAR}")
	if quoted := strconv.Quote(way); quoted != `"`+way+`"` || strings.Contains(way, " ") {
		way = quoted
	}
	return way, errors.Join(errFrom, errTo, err)
}

func create(path, source string, d data) error {
	var text bytes.Buffer
	if err := template.Must(template.ParseFS(templates.Starter, source)).Execute(&text, d); err != nil {
		return err
	}
	return output.Create(path, text.Bytes())
}
