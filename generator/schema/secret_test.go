package schema_test

import "testing"

func TestWhatIsMadeFromASecretIsOneToo(t *testing.T) {
	s := parse(t, `
version: 1
tables:
  account:
    primary_key: id
    columns:
      id: bigint
      lowered: {type: text, generated: lower(TOKEN), unique: true}
      token: {type: text, secret: true}
      token_name: text
      present: {type: boolean, generated: '"token" IS NOT NULL'}
      prefix: {type: text, generated: 'left(token, 4)', secret: false}
      label: {type: text, generated: upper(token_name)}
      escaped: {type: text, generated: "E'\\'' || token || 'x'"}
`)
	for name, want := range map[string]bool{"lowered": true, "present": true, "escaped": true, "prefix": false, "label": false} {
		if got := s.Tables[0].Column(name).Secret; got != want {
			t.Errorf("%s is a secret: %v, want %v", name, got, want)
		}
	}
}
