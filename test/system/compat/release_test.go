package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hotrepo/hotrepo/test/system/compat/peer"
)

const releaseCommit = "7685d9c6f8230b7c524e7656e1cd088470351981"

// releaseDir holds the release's source, and its build of peer/serve.
var releaseDir string

var unpackRelease = sync.OnceValue(func() (err error) {
	if releaseDir, err = os.MkdirTemp("", "release"); err != nil {
		return err
	}
	archive := filepath.Join(releaseDir, "source.tar")
	if err := run("../../..", "git", "archive", "-o", archive, releaseCommit, "go.mod", "go.sum", "runtime", "internal/cascade"); err != nil {
		return fmt.Errorf("this test builds commit %.7s, so it needs git and a clone with that commit; "+
			"in a shallow clone, run git fetch --unshallow\n%w", releaseCommit, err)
	}
	return run(releaseDir, "tar", "-xf", archive)
})

var buildRelease = sync.OnceValue(func() error {
	if err := unpackRelease(); err != nil {
		return err
	}
	// In the release's module, these folders have the import paths that they have here.
	here := filepath.Join(releaseDir, "test", "system", "compat")
	for _, folder := range []string{"peer", "pinned"} {
		if err := os.CopyFS(filepath.Join(here, folder), os.DirFS(folder)); err != nil {
			return err
		}
	}
	return run(here, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", releaseDir, "./peer/serve")
})

func run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// A child is the release, running peer/serve.
type child struct {
	t       *testing.T
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
}

func openRelease(t *testing.T, database string, servers []string) (conn, error) {
	if err := buildRelease(); err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(releaseDir, "serve"), append([]string{database}, servers...)...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "TZ=UTC"), t.Output()
	input, err := cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	c := &child{t, cmd, input, json.NewDecoder(output)}
	if err := c.replies.Decode(new(peer.Reply)); err != nil {
		c.Close()
		return nil, fmt.Errorf("the release did not open: %w", err)
	}
	return c, nil
}

func (c *child) Do(_ context.Context, r peer.Request) (reply peer.Reply, err error) {
	if err = json.NewEncoder(c.input).Encode(r); err == nil {
		err = c.replies.Decode(&reply)
	}
	return reply, err
}

func (c *child) Close() {
	_ = c.input.Close() // Wait says how that went
	if err := c.cmd.Wait(); err != nil {
		c.t.Errorf("the release ended with %v", err)
	}
}
