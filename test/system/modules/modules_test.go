// Package modules guards the root go.mod, which every user's module inherits.
package modules

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// tidyAdds are modules that go mod tidy insists on, for the tests of gopkg.in/yaml.v3.
var tidyAdds = []string{"github.com/kr/text", "github.com/rogpeppe/go-internal"}

func TestRootRequiresOnlyWhatTheProductImports(t *testing.T) {
	root := testenv.Root(t)
	list := func(args ...string) []string {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
		cmd.Dir, cmd.Stderr = root, t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", cmd, err)
		}
		return strings.Fields(string(out))
	}
	product := slices.DeleteFunc(list("./..."), func(path string) bool { return strings.Contains(path, "/hotrepo/test/") })
	imported := list(append([]string{"-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, product...)...)

	file, err := modfile.Parse("go.mod", []byte(testenv.ReadFile(t, filepath.Join(root, "go.mod"))), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range file.Require {
		forced := r.Indirect && slices.Contains(tidyAdds, r.Mod.Path)
		if !forced && !slices.Contains(imported, r.Mod.Path) {
			t.Errorf("go.mod requires %s, which the product does not import; move what needs it to test/system", r.Mod.Path)
		}
	}
}
