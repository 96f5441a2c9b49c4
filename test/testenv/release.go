package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const releaseCommit = "7685d9c6f8230b7c524e7656e1cd088470351981"

var releaseDir string

// Release returns a folder that has the module, the runtime and the fault harness of the
// first release. A TestMain that uses it passes [RemoveRelease] to [Main].
var Release = sync.OnceValues(func() (_ string, err error) {
	if releaseDir, err = os.MkdirTemp("", "release"); err != nil {
		return "", err
	}
	archive := filepath.Join(releaseDir, "source.tar")
	top, err := root()
	if err != nil {
		return "", err
	}
	paths := []string{"go.mod", "go.sum", "runtime", "internal/cascade", "internal/faults"}
	if err := run(strings.TrimSpace(string(top)), "git", append([]string{"archive", "-o", archive, releaseCommit}, paths...)...); err != nil {
		return "", fmt.Errorf("this test builds commit %.7s, so it needs git and a clone with that commit; "+
			"in a shallow clone, run git fetch --unshallow\n%w", releaseCommit, err)
	}
	return releaseDir, run(releaseDir, "tar", "-xf", archive)
})

// BuildOnRelease compiles the main package at a path in the folder of [Release], and
// returns the program.
func BuildOnRelease(path string) (string, error) {
	program := filepath.Join(releaseDir, filepath.Base(path))
	return program, run(releaseDir, "go", "build", "-buildvcs=false", "-o", program, "./"+path)
}

// RemoveRelease removes the folder of [Release], if there is one.
func RemoveRelease() error { return os.RemoveAll(releaseDir) }

func run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", plainEnv())
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
