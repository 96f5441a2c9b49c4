package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/generator/importer"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestCredentialsAreMarked(t *testing.T) {
	url := testenv.Database(t, `
		CREATE TABLE person (id bigint PRIMARY KEY, "passwordHash" text, api_key uuid UNIQUE, backup_codes text[], token_sha256 bytea,
			invite_token text UNIQUE, token_kind text, password_set_at timestamptz, has_password boolean, compass text, sort_key text);
		CREATE INDEX ON person (token_sha256);
		CREATE TABLE session (token text PRIMARY KEY, invited_by text REFERENCES person (invite_token));
		CREATE TABLE attempt (pwd text);
		CREATE VIEW login AS SELECT id, "passwordHash" FROM person`)
	conn := connect(t, url)
	yaml, messages := run(t, conn, importer.Options{})
	var got []string
	for _, table := range parse(t, yaml).Tables {
		for _, c := range table.Columns {
			if !c.Secret && !c.Hidden {
				continue
			}
			mark := table.Name.Name + "." + c.Name + map[bool]string{true: " `secret`", false: " `hidden`"}[c.Secret]
			got = append(got, mark)
			if !strings.Contains(messages, "marked "+mark) || c.Sort || c.Filters != nil {
				t.Errorf("%s goes unmentioned, or lists can use it", mark)
			}
		}
	}
	equal(t, "attempt.pwd `hidden`, login.passwordHash `hidden`, person.passwordHash `secret`, person.api_key `secret`, person.backup_codes `secret`, "+
		"person.token_sha256 `secret`, person.invite_token `hidden`, session.token `hidden`, session.invited_by `hidden`", strings.Join(got, ", "))

	// A mark that the user removes stays removed, and a new column gets its own.
	testenv.Exec(t, url, "ALTER TABLE person ADD otp_secret text")
	again, messages := run(t, conn, importer.Options{Existing: []byte(strings.ReplaceAll(yaml, ", secret: true", ""))})
	if strings.Count(again, "secret: true") != 1 || !strings.Contains(messages, "marked person.otp_secret `secret`") {
		t.Errorf("%s\n%s", again, messages)
	}
}

func TestATablesNameCanShowACredential(t *testing.T) {
	url := testenv.Database(t, `
		CREATE TABLE api_keys (id bigint PRIMARY KEY, name text, key_hash bytea UNIQUE);
		CREATE TABLE authtoken_token (key text PRIMARY KEY);
		CREATE TABLE passwords (id bigint PRIMARY KEY, hash text);
		CREATE TABLE refresh_tokens (id bigint PRIMARY KEY, value text);
		CREATE TABLE settings (key text PRIMARY KEY, value text, hash text);
		CREATE TABLE tokens (id bigint PRIMARY KEY, value integer)`)
	yaml, _ := run(t, connect(t, url), importer.Options{})
	equal(t, "api_keys.key_hash authtoken_token.key passwords.hash refresh_tokens.value", concealed(t, yaml))
}

func TestWhatIsGeneratedFromACredentialIsMarked(t *testing.T) {
	url := testenv.Database(t, `CREATE TABLE person (id bigint PRIMARY KEY, name text, "apiKey" text,
		folded text GENERATED ALWAYS AS (lower("apiKey")) STORED,
		invited boolean GENERATED ALWAYS AS ("apiKey" IS NOT NULL) STORED,
		words tsvector GENERATED ALWAYS AS (to_tsvector('simple', "apiKey")) STORED,
		"apiKeyName" text,
		shouted text GENERATED ALWAYS AS (upper("apiKeyName")) STORED)`)
	yaml, messages := run(t, connect(t, url), importer.Options{})
	equal(t, "person.apiKey person.folded person.words", concealed(t, yaml))
	if !strings.Contains(messages, "marked person.invited `secret: false`") {
		t.Errorf("it said: %s", messages)
	}
}

func TestWhatRefersToADigestOfACredentialIsMarked(t *testing.T) {
	url := testenv.Database(t, `CREATE TABLE person (id bigint PRIMARY KEY, token text, folded text GENERATED ALWAYS AS (lower(token)) STORED UNIQUE);
		CREATE TABLE visit (id bigint PRIMARY KEY, who text REFERENCES person (folded))`)
	yaml, _ := run(t, connect(t, url), importer.Options{})
	equal(t, "person.token person.folded visit.who", concealed(t, yaml))
}

// withSecret is a file whose secret has a name that no credential has.
const withSecret = `version: 1
tables:
  person:
    primary_key: id
    columns:
      id: bigint
      ssn: {type: text, secret: true}
`

func TestWhatRefersToAConcealedColumnIsMarked(t *testing.T) {
	const file = withSecret + "      badge: {type: text, hidden: true, unique: true}\n"
	url := testenv.Database(t, `CREATE TABLE person (id bigint PRIMARY KEY, ssn text NOT NULL, badge text NOT NULL UNIQUE,
			folded text GENERATED ALWAYS AS (lower(ssn)) STORED UNIQUE);
		CREATE TABLE visit (id bigint PRIMARY KEY REFERENCES visit, worn text UNIQUE REFERENCES person (badge), who text REFERENCES person (folded));
		CREATE TABLE wait (id bigint PRIMARY KEY REFERENCES person, shown text REFERENCES visit (worn))`)
	yaml, _ := run(t, connect(t, url), importer.Options{Existing: []byte(file), Tables: []string{"*"}})
	equal(t, "person.ssn person.badge person.folded visit.worn visit.who wait.shown", concealed(t, yaml))
}

// There are more paths through these keys than could ever be walked.
func TestManyKeysThatShareAColumnAreImported(t *testing.T) {
	var tables []string
	for i := range 40 {
		tables = append(tables, fmt.Sprintf(`CREATE TABLE t%d (org bigint, id bigint, a bigint, b bigint, PRIMARY KEY (org, id),
			FOREIGN KEY (org, a) REFERENCES t%d, FOREIGN KEY (org, b) REFERENCES t%[2]d)`, i, max(i-1, 0)))
	}
	yaml, _ := run(t, connect(t, testenv.Database(t, tables...)), importer.Options{})
	equal(t, "", concealed(t, yaml))
}

func TestAReferenceToASecretStopsTheImport(t *testing.T) {
	file := strings.Replace(withSecret, "secret: true", "secret: true, unique: true", 1)
	url := testenv.Database(t, `CREATE TABLE person (id bigint PRIMARY KEY, ssn text NOT NULL UNIQUE);
		CREATE TABLE visit (id bigint PRIMARY KEY, who text REFERENCES person (ssn))`)
	_, err := importer.Import(t.Context(), connect(t, url), importer.Options{Existing: []byte(file), Tables: []string{"*"}})
	if err == nil || !strings.Contains(err.Error(), "ssn is a secret, so it cannot be in") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsGeneratedFromASecretOfTheFileIsMarked(t *testing.T) {
	url := testenv.Database(t, `CREATE TABLE person (id bigint PRIMARY KEY, ssn text NOT NULL,
		last4 text GENERATED ALWAYS AS (right(ssn, 4)) STORED);
		CREATE INDEX ON person (last4)`)
	yaml, _ := run(t, connect(t, url), importer.Options{Existing: []byte(withSecret)})
	equal(t, "person.ssn person.last4", concealed(t, yaml))
}

// concealed names the secret and hidden columns of a schema.
func concealed(t *testing.T, yaml string) string {
	var names []string
	for _, table := range parse(t, yaml).Tables {
		for _, c := range table.Columns {
			if c.Secret || c.Hidden {
				names = append(names, table.Name.Name+"."+c.Name)
			}
		}
	}
	return strings.Join(names, " ")
}

func TestARenameExposesNothing(t *testing.T) {
	const file = `version: 1
tables:
  patient:
    primary_key: clinic
    columns: {id: bigint, clinic: {type: bigint, tenant: true}, ssn: {type: text, secret: true}, score: {type: integer, hidden: true}}
`
	const start = "CREATE TABLE patient (id bigint NOT NULL, clinic bigint PRIMARY KEY, ssn text NOT NULL, score int NOT NULL);"
	for _, rename := range []string{
		"ALTER TABLE patient RENAME ssn TO number; ALTER TABLE patient RENAME score TO risk",
		"ALTER TABLE patient RENAME TO client",
	} {
		yaml, _ := run(t, connect(t, testenv.Database(t, start+rename)), importer.Options{Existing: []byte(file)})
		columns := parse(t, yaml).Tables[0].Columns
		if !columns[1].Tenant || !columns[2].Secret || !columns[3].Hidden {
			t.Errorf("after %s:\n%s", rename, yaml)
		}
	}
	conn := connect(t, testenv.Database(t, start+"ALTER TABLE patient RENAME clinic TO site"))
	_, err := importer.Import(t.Context(), conn, importer.Options{Existing: []byte(file)})
	if err == nil || !strings.Contains(err.Error(), "patient has lost its tenant column clinic") {
		t.Errorf("got %v", err)
	}
}
