package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const (
	project = "github.com/hotrepo/hotrepo"

	// ModulePath is the import path of every [Module].
	ModulePath = "example.com/app"

	// PlainFlags compile the dependencies as "go tool" does, which ignores GOFLAGS, so
	// that one build serves both. A module's own code is not worth optimizing.
	PlainFlags = "-race=false -trimpath=false -gcflags=all= '-gcflags=work=-N -l -dwarf=false' '-ldflags=-s -w'"
)

// Tests may change folder, so the project is found from where they began.
var (
	firstDir, _ = os.Getwd()

	root = sync.OnceValues(func() ([]byte, error) {
		return goCommand(firstDir, "list", "-m", "-f", "{{.Dir}}", project).Output()
	})
)

// Root returns the project's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatalf("find the project's folder: %v", err)
	}
	return strings.TrimSpace(string(dir))
}

// A Module is a temporary Go module that uses this checkout as hotrepo, at the
// checkout's versions of everything else. "go tool hotrepo" works in it.
type Module struct {
	Dir string
	Env []string // added to the environment of Go, as NAME=value

	// Race builds with GOFLAGS as it is, and so with any race detector. Most modules
	// only compile or run one goroutine, and both are far quicker without it.
	Race bool

	t testing.TB
}

// NewModule makes an empty [Module], which is removed when the test ends.
func NewModule(t testing.TB) *Module {
	t.Helper()
	m := &Module{Dir: t.TempDir(), t: t}
	root := Root(t)
	mod := strings.Replace(ReadFile(t, filepath.Join(root, "go.mod")), "module "+project, "module "+ModulePath, 1)
	mod += fmt.Sprintf("\nrequire %[1]s v0.0.0\n\nreplace %[1]s => %[2]q\n\ntool %[1]s/cmd/hotrepo\n", project, root)
	m.Write("go.mod", mod)
	m.Write("go.sum", ReadFile(t, filepath.Join(root, "go.sum")))
	return m
}

// Write makes a file, and the folders above it, and returns its full path.
func (m *Module) Write(name, content string) string {
	m.t.Helper()
	path := filepath.Join(m.Dir, filepath.FromSlash(name))
	WriteFile(m.t, path, content)
	return path
}

// Require adds a dependency that hotrepo lacks and the test's own module has.
func (m *Module) Require(path string) {
	m.t.Helper()
	own := Module{Dir: firstDir, t: m.t}
	add := func(name, text string) { m.Write(name, ReadFile(m.t, filepath.Join(m.Dir, name))+text) }
	add("go.mod", "\nrequire "+own.Go("list", "-m", path))
	add("go.sum", ReadFile(m.t, filepath.Join(strings.TrimSpace(own.Go("list", "-m", "-f", "{{.Dir}}")), "go.sum")))
}

// Command prepares the go command to run in the module.
func (m *Module) Command(args ...string) *exec.Cmd {
	cmd := goCommand(m.Dir, args...)
	if !m.Race {
		cmd.Env = append(cmd.Env, plainEnv())
	}
	cmd.Env = append(cmd.Env, m.Env...)
	return cmd
}

// Go runs the go command in the module and returns what it printed. If it
// fails, so does the test.
func (m *Module) Go(args ...string) string {
	m.t.Helper()
	out, err := m.Command(args...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func goCommand(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	return cmd
}

func plainEnv() string { return "GOFLAGS=" + os.Getenv("GOFLAGS") + " " + PlainFlags }

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// WriteFile makes a file, and the folders above it.
func WriteFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
