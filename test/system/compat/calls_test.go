package compat

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// Each call must give the release's answer, and each write must name the cells
// that the release's does, or it would miss the release's entries.
func TestCalls(t *testing.T) {
	eachBuild(t, func(w *world, b *build) {
		p := w.deploy(b)
		transcript := p.warm()
		for _, call := range slices.Concat(refusals, writes) {
			reply := p.do(call)
			transcript += fmt.Sprintf("%s\n\t%s\n", call, reply.Answer)
			for _, cell := range reply.Invalidated {
				transcript += "\tdrops " + cell + "\n"
			}
			p.warm()
		}
		b.golden(w.T, "calls.txt", transcript+p.warm())
	})
}

func TestPinnedIsAsTheReleaseWroteIt(t *testing.T) {
	const want = "29a9ced9fe7f06b20ddea47422f7af6c0d98eb4b5c567d9801156ac27d5cd1b0"
	generated, err := filepath.Glob("pinned/*_gen.*")
	check(t, err)
	var all strings.Builder
	for _, name := range append(generated, "hotrepo.yaml") {
		all.WriteString(testenv.ReadFile(t, name))
	}
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(all.String()))); got != want {
		t.Errorf("package pinned or its schema has changed, and has the sum %s; restore it from git", got)
	}
}
