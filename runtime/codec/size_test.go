package codec_test

import (
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime/codec"
)

func TestCheckSize(t *testing.T) {
	many := func(open, number string, n int, end string) string {
		return open + strings.Repeat(number+",", n) + "0" + end
	}
	for _, c := range []struct{ pgType, text, want string }{
		{"numeric", "1e999", ""},
		{"numeric", "1e1000", "1000 digits"},
		{"numeric", "-1E-1000", ""},
		{"numeric", "0.1e-1000", "1000 digits"},
		{"numeric", "1e+99999999999999999999", "1000 digits"},
		{"numeric", "1e 1_000", "1000 digits"},
		{"numeric", strings.Repeat("9", 1001), "1000 digits"},
		{"numrange", `["1e5000",)`, "1000 digits"},
		{"numeric[]", many("{", "1e999", 2000, "}"), "1 MiB"},
		{"jsonb", `{"a": [1e131071]}`, "1000 digits"},
		{"jsonb", `{"1e131071": "\" 1e131071"}`, ""},
		{"jsonb", `["\\", 1e131071]`, "1000 digits"},
		{"jsonb", many("[", "1e999", 1000, "]"), ""},
		{"jsonb", many("[", "1e999", 2000, "]"), "1 MiB"},
		{"jsonb", many("[", "1.5e-7", 500_000, "]"), ""},
		{"jsonb[]", `{"[1e131071]"}`, "1000 digits"},
		{"json", "1e131071", ""},
		{"text", "1e131071", ""},
	} {
		err := codec.Opaque.CheckSize(c.pgType, c.text)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s as %s: got the error %v, want %q", c.text, c.pgType, err, c.want)
		}
	}
}
