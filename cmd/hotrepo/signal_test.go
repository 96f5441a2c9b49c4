package main

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestASignalLeavesTheOutputWhole(t *testing.T) {
	enterModule(t, map[string]string{"hotrepo.yaml": smallSchema, "renamed.yaml": strings.Replace(smallSchema, "item", "thing", 1)})
	expectStatus(t, fine, "generate")
	ctx, signal := context.WithCancelCause(t.Context())
	signal(errors.New("terminated signal received"))
	for _, verb := range []string{"generate", "diff", "explain", "scaffold"} {
		var out strings.Builder
		status := run(ctx, []string{verb, "--schema", "renamed.yaml"}, &out, &out)
		if want := "hotrepo " + verb + ": stopped: terminated signal received\n"; status != trouble || out.String() != want {
			t.Errorf("%s: status %d\n%s", verb, status, &out)
		}
	}
	expectStatus(t, fine, "diff")
}
