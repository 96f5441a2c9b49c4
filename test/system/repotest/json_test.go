package repotest

import (
	"encoding/json"
	"strings"
	"testing"
)

func unmarshal[T any](text string) (v T, err error) {
	err = json.Unmarshal([]byte(text), &v)
	return v, err
}

func TestJSONInput(t *testing.T) {
	for text, want := range map[string]PostEdit{
		`{}`:                                {},
		`{"rank": 0, "title": ""}`:          {Rank: some[int32](0), Title: some("")},
		`{"note": null, "tags": []}`:        {Note: some[*string](nil), Tags: some([]string{})},
		`{"likes_by": -1, "if_version": 2}`: {LikesBy: some[int32](-1), IfVersion: some[int32](2)},
	} {
		equal(t, text, must(unmarshal[PostEdit](text)), want)
		equal(t, text+" again", must(unmarshal[PostEdit](string(must(json.Marshal(want))))), want)
	}
	for _, key := range []string{"slug", "rank", "tags", "id", "shout", "origin", "version", "created_by", "deleted_at", "typo"} {
		for _, err := range []error{errOf(unmarshal[PostAdd](`{"` + key + `": null}`)), errOf(unmarshal[PostEdit](`{"` + key + `": null}`))} {
			if err == nil || !strings.Contains(err.Error(), key) {
				t.Errorf("%s: got the error %v, want one that names it", key, err)
			}
		}
	}
	for _, key := range []string{"id", "origin", "version", "created_by"} {
		if _, err := unmarshal[PostAdd](`{"` + key + `": 1}`); err == nil {
			t.Errorf("%s can be set", key)
		}
	}
}

func TestNullInJSONIsNULL(t *testing.T) {
	equal(t, "Add", must(unmarshal[SampleAdd](string(must(json.Marshal(SampleAdd{}))))).JSON == nil, true)
	equal(t, "Edit", must(unmarshal[SampleEdit](`{"json": null}`)), SampleEdit{JSON: some[json.RawMessage](nil)})
}

func TestHiddenColumnsAreNotInJSON(t *testing.T) {
	if text := must(json.Marshal(Account{Token: new("secret"), Realm: new("secret")})); strings.Contains(string(text), "secret") {
		t.Errorf("got %s", text)
	}
}
