package queryfile_test

import (
	"slices"
	"testing"

	"github.com/hotrepo/hotrepo/generator/queryfile"
)

func TestWords(t *testing.T) {
	got := queryfile.Words("SELECT\r\n\"A\"\"b\".* /* a /* b */ c */, 'table', $$*$$ -- *\rFROM T WHERE $1 = E'a' -- d\n'b\\'c'")
	want := []string{"select", `"A"b`, ".", "*", ",", "", ",", "", "from", "t", "where", "", "=", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
