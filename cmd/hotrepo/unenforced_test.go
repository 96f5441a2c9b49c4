package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A foreign key that rows may break keeps no join within a tenant. It is NOT VALID on every
// version, and from PostgreSQL 18 it can be NOT ENFORCED, which counts as absent to every command.
func TestUnenforcedForeignKey(t *testing.T) {
	enterModule(t, map[string]string{"queries.sql": "-- name: Titles :many\n" +
		"SELECT album.title FROM track JOIN album ON album.id = track.album_id WHERE track.org = @tenant;\n"})
	url := testenv.Database(t, `CREATE TABLE album (id int PRIMARY KEY, org int NOT NULL, title text NOT NULL);
		CREATE TABLE track (id int PRIMARY KEY, org int NOT NULL, album_id int NOT NULL CONSTRAINT k REFERENCES album ON DELETE CASCADE)`)
	var supported bool
	err := dial(t, url).QueryRow(t.Context(), "SELECT current_setting('server_version_num')::int >= 180000").Scan(&supported)
	if err != nil {
		t.Fatal(err)
	}
	run := func(want int, args ...string) string {
		t.Helper()
		status, stdout, stderr := invoke(t, append(args, "--db", url)...)
		if status != want {
			t.Fatalf("%s: status %d, want %d\n%s%s", args, status, want, stdout, stderr)
		}
		return stdout
	}
	expect := func(text, want string) {
		t.Helper()
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	testenv.WriteFile(t, defaultSchema, run(fine, "import", "--tenant", "org")+"queries: queries.sql\n")
	run(fine, "generate")
	testenv.Exec(t, url, testenv.ReadFile(t, "support_gen.sql"),
		"ALTER TABLE track DROP CONSTRAINT k, ADD CONSTRAINT k FOREIGN KEY (album_id) REFERENCES album ON DELETE CASCADE NOT VALID")
	findings := run(different, "check", "--breaking")
	expect(findings, "the foreign key k of track is NOT VALID")
	expect(findings, "query Titles")
	testenv.Exec(t, url, "ALTER TABLE track VALIDATE CONSTRAINT k")
	run(fine, "check", "--breaking")
	if !supported {
		return
	}

	testenv.Exec(t, url, "ALTER TABLE track ALTER CONSTRAINT k NOT ENFORCED")
	findings = run(different, "check", "--breaking")
	expect(findings, "track(album_id) to album is NOT ENFORCED")
	expect(findings, "query Titles") // only the key kept its join within a tenant
	for _, from := range []string{"", defaultSchema} {
		imported := run(fine, "import", "--schema", from)
		expect(imported, "foreign key k: it is NOT ENFORCED")
		if strings.Contains(imported, "references") {
			t.Errorf("the key was imported:\n%s", imported)
		}
	}
	testenv.Psql(t, url, run(different, "check", "--sql"))
	run(fine, "check", "--sql")
}

func TestAQueryKeepsItsProofWhileItsKeyChangesAction(t *testing.T) {
	enterModule(t, nil)
	url := testenv.Database(t, `CREATE TABLE album (id int PRIMARY KEY, org int NOT NULL, title text NOT NULL);
		CREATE TABLE track (id int PRIMARY KEY, org int NOT NULL, album_id int NOT NULL REFERENCES album ON DELETE CASCADE)`)
	_, imported, _ := invoke(t, "import", "--tenant", "org", "--db", url)
	testenv.WriteFile(t, defaultSchema, strings.Replace(imported, "on_delete: cascade", "on_delete: restrict", 1))
	_, migration, _ := invoke(t, "check", "--sql", "--db", url)
	conn := dial(t, url)
	digest := func() string {
		var found []statement.Definition
		var batch pgx.Batch
		statement.QueueDefinitions(&batch, []model.Assumption{{Kind: model.AssumedForeignKey, Name: "track", Only: []string{"album_id"}}}, false, &found)
		err := conn.SendBatch(t.Context(), &batch).Close()
		if err != nil {
			t.Fatal(err)
		}
		return found[0].Digest
	}
	before := digest()
	steps := regexp.MustCompile(`ALTER TABLE "track" .*CONSTRAINT.*;`).FindAllString(migration, -1)
	if len(steps) != 3 {
		t.Fatalf("want the key replaced, validated and renamed, in:\n%s", migration)
	}
	for _, step := range steps {
		testenv.Exec(t, url, step)
		if digest() != before {
			t.Errorf("the premise does not hold after %s", step)
		}
	}
	testenv.Exec(t, url, `ALTER TABLE track DROP CONSTRAINT track_album_id_fkey, ADD FOREIGN KEY (album_id) REFERENCES album NOT VALID`)
	if digest() == before {
		t.Error("the premise holds for any key that is not valid")
	}
}
