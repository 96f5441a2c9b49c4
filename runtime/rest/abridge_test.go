package rest_test

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime/rest"
)

func TestLogLinesAreBounded(t *testing.T) {
	var line strings.Builder
	slog.New(slog.NewJSONHandler(&line, nil)).Info("write", "op", rest.Operation{
		Keys:   slices.Repeat([]json.RawMessage{[]byte(`{"id":1}`)}, 100_000),
		Values: []byte(`{"body":"` + strings.Repeat("é", 500_000) + `","title":"short"}`),
	})
	if line.Len() > 40<<10 || !json.Valid([]byte(line.String())) {
		t.Errorf("got %d bytes, want JSON of at most 40 KiB: %.200s", line.Len(), line.String())
	}
	for _, want := range []string{`é... (1000002 bytes)"`, `"title":"short"`, `"... (96360 more)"`} {
		if !strings.Contains(line.String(), want) {
			t.Errorf("the line lacks %s", want)
		}
	}
}
