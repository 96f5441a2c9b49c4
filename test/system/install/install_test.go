package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var release = module.Version{Path: "github.com/hotrepo/hotrepo", Version: "v0.1.0"}

// execute runs a program in dir and returns what it printed.
func execute(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// publish releases the checkout in the folder of a module proxy, and in a git repository.
func publish(t *testing.T, root string) (proxy, repository string) {
	t.Helper()
	proxy, repository = t.TempDir(), t.TempDir()
	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, release, root); err != nil {
		t.Fatal(err)
	}
	stem := filepath.Join(proxy, release.Path, "@v", release.Version)
	testenv.WriteFile(t, stem+".zip", archive.String())
	if err := zip.Unzip(repository, release, stem+".zip"); err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, stem+".mod", testenv.ReadFile(t, filepath.Join(repository, "go.mod")))
	testenv.WriteFile(t, stem+".info", `{"Version": "`+release.Version+`"}`)
	testenv.WriteFile(t, filepath.Join(filepath.Dir(stem), "list"), release.Version+"\n")

	// In a linked worktree, .git is a file, which the zip keeps. It would send these
	// commands to the checkout's own repository.
	if err := os.RemoveAll(filepath.Join(repository, ".git")); err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{"init -b main", "add --force .", "-c user.name=test -c user.email=test@example.com commit -m Release", "tag " + release.Version} {
		execute(t, repository, "git", strings.Fields(args)...)
	}
	return proxy, repository
}

// borrowDependencies returns flags under which app has its tool's dependencies from their
// folders in the usual module cache, and hotrepo from the checkout. "go tool" takes no
// -trimpath, so in any other folder it would spend minutes compiling them again.
func borrowDependencies(t *testing.T, app, cache, usualCache string) (flags string) {
	t.Helper()
	mod := testenv.ReadFile(t, filepath.Join(app, "go.mod"))
	// This fails if the real go.mod or go.sum lacks anything that the tool needs.
	modules := strings.Split(execute(t, app, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}} {{.Dir}}{{end}}", "tool"), "\n")
	slices.Sort(modules)
	for _, line := range slices.Compact(modules) {
		path, dir, _ := strings.Cut(line, " ")
		if path == release.Path {
			expectCheckout(t, dir)
			mod += fmt.Sprintf("replace %s => %q\n", path, testenv.Root(t))
		} else if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil { // a replacement needs one
			mod += fmt.Sprintf("replace %s => %q\n", path, usualCache+strings.TrimPrefix(dir, cache))
		}
	}
	stem := filepath.Join(t.TempDir(), "borrowed")
	testenv.WriteFile(t, stem+".mod", mod)
	testenv.WriteFile(t, stem+".sum", testenv.ReadFile(t, filepath.Join(app, "go.sum")))
	return testenv.PlainFlags + " -modcacherw '-modfile=" + stem + ".mod'"
}

// expectCheckout checks that the product's folders in a download have the checkout's files,
// byte for byte, so that to build one is to build the other.
func expectCheckout(t *testing.T, download string) {
	t.Helper()
	for _, path := range []string{"go.mod", "cmd", "generator", "runtime", "templates"} {
		execute(t, download, "diff", "-rN", path, filepath.Join(testenv.Root(t), path))
	}
}

// startAfresh gives the test a module cache of its own, to be filled from the usual one.
// borrowDependencies lets it use the usual build cache all the same.
func startAfresh(t *testing.T) (cache, usualCache, dependencies string) {
	root, cache := testenv.Root(t), t.TempDir()
	execute(t, root, "go", "mod", "download")
	usualCache = execute(t, root, "go", "env", "GOMODCACHE")
	for name, value := range map[string]string{
		"GOMODCACHE": cache, "GOFLAGS": "-modcacherw", "GOENV": "off", "GOWORK": "off", "GOSUMDB": "off", "GOPRIVATE": "", "GONOPROXY": "",
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_ALLOW_PROTOCOL": "file",
	} {
		t.Setenv(name, value)
	}
	return cache, usualCache, "file://" + usualCache + "/cache/download"
}

// TestInstall does what a new user does, in an empty module that knows nothing of the checkout.
func TestInstall(t *testing.T) {
	root, program := testenv.Root(t), testenv.ReadFile(t, "testdata/newcomer/main.go")
	cache, usualCache, dependencies := startAfresh(t)
	proxy, repository := publish(t, root)

	t.Run("tutorial", func(t *testing.T) { followTutorial(t, "file://"+proxy+","+dependencies, cache, usualCache) })

	app := t.TempDir() // the same for each source, so that its code is compiled once
	for source, env := range map[string]map[string]string{
		"zip": {"GOPROXY": "file://" + proxy + "," + dependencies},
		"git": {
			"GOPROXY": dependencies, "GOPRIVATE": release.Path, "GIT_CONFIG_COUNT": "1",
			"GIT_CONFIG_KEY_0": "url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + release.Path,
		},
	} {
		t.Run(source, func(t *testing.T) {
			for name, value := range env {
				t.Setenv(name, value)
			}
			// Each source must supply hotrepo itself.
			for _, folder := range []string{cache, filepath.Join(cache, "cache", "download")} {
				if err := os.RemoveAll(filepath.Join(folder, filepath.Dir(release.Path))); err != nil {
					t.Fatal(err)
				}
			}
			if err := errors.Join(os.RemoveAll(app), os.Mkdir(app, 0o700)); err != nil {
				t.Fatal(err)
			}
			goCommand := func(args string) string { return execute(t, app, "go", strings.Fields(args)...) }
			goCommand("mod init example.com/app")
			goCommand("get -tool " + release.Path + "/cmd/hotrepo@latest")
			borrowed := borrowDependencies(t, app, cache, usualCache)
			withTool := func(args string) string {
				return execute(t, app, "env", append([]string{"GOFLAGS=" + borrowed, "go"}, strings.Fields(args)...)...)
			}
			withTool("tool hotrepo init --out store")
			// The tour of the format needs more of the dependencies.
			testenv.WriteFile(t, filepath.Join(app, "hotrepo.yaml"), testenv.ReadFile(t, filepath.Join(root, "schema.example.yaml")))
			withTool("tool hotrepo init")
			withTool("generate ./...")
			withTool("tool hotrepo diff")
			if got := withTool("tool hotrepo version"); !strings.HasPrefix(got, "hotrepo "+release.Version) {
				t.Errorf("version printed %q", got)
			}
			testenv.WriteFile(t, filepath.Join(app, "cmd", "main.go"), program)
			goCommand("list -deps ./...") // the real go.mod and go.sum supply all that the program needs
			if got, want := withTool("run ./cmd "+testenv.Database(t)), "1 first false\n1 first true\n1 of 1"; got != want {
				t.Errorf("the program printed\n%s\nwant\n%s", got, want)
			}
		})
	}
}
