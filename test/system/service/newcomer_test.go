package service

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/test/testenv"
)

func hotrepo(m *testenv.Module, args string) string {
	return m.Go(append([]string{"tool", "hotrepo"}, strings.Fields(args)...)...)
}

func withREST(schema string) string { return strings.Replace(schema, "rest: false", "rest: true", 1) }

func TestNewcomer(t *testing.T) {
	m, database := newModule(t), testenv.Database(t)
	hotrepo(m, "init --out store")
	m.Go("generate", "./...")
	m.Write("store/hotrepo.yaml", withREST(testenv.ReadFile(t, filepath.Join(m.Dir, "store/hotrepo.yaml"))))
	hotrepo(m, "scaffold --schema store/hotrepo.yaml --out .")
	p := build(t, m)

	url := "DATABASE_URL=" + database
	for want, env := range map[string][]string{
		"set API_TOKEN":    {url},
		"set DATABASE_URL": {"API_TOKEN=x", "DATABASE_URL=postgres://u:hunter2@127.0.0.1:port/"},
		"REDIS_URL is not": {url, "API_TOKEN=x", "REDIS_URL=redis://u:hunter2@127.0.0.1:port/"},
		"-apply all":       {url, "API_TOKEN=x"},
	} {
		if out, err := p.command(env).CombinedOutput(); err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "hunter2") {
			t.Errorf("with %s: %v\n%s", env, err, out)
		}
	}
	p.apply(database, "all")
	s := p.start(database)
	s.want("GET /healthz", "", 200)
	s.want("POST /note", `{"title": "first"}`, 201, `{"id":1,"title":"first","body":"","done":false,`)
	s.want("PATCH /note/1", `{"done": true}`, 200, `"done":true`)
	s.want("GET /note?done=true&fields=id,title", "", 200, `{"rows":[{"id":1,"title":"first"}],"page":1,"page_size":20,"total_count":1,"total_pages":1,"next":""}`)
	s.want("DELETE /note/1", "", 204)
	s.want("GET /note/1", "", 404)
	shutDownDuringRequest(s)

	// A new table and a new column need no edit to the user's files, and none is lost.
	const mine = "\n// Mine.\n"
	files := []string{"cmd/server/main.go", "service/service.go", "service/note_service.go", "controller/controller.go", "controller/note_controller.go"}
	read := func(name string) string { return testenv.ReadFile(t, filepath.Join(m.Dir, name)) }
	for _, name := range files {
		m.Write(name, read(name)+mine)
	}
	m.Write("store/hotrepo.yaml", strings.Replace(read("store/hotrepo.yaml"), "      body:", "      stars: {type: integer, default: 3, filter: gte}\n      body:", 1)+
		"  tag: {primary_key: name, columns: {name: text, owner: {type: uuid, auto: created_by}}}\n")
	if got := hotrepo(m, "scaffold --schema store/hotrepo.yaml"); got != "Wrote service/tag_service.go\nWrote controller/tag_controller.go\n" {
		t.Errorf("the second run printed\n%s", got)
	}
	for _, name := range files {
		if !strings.HasSuffix(read(name), mine) {
			t.Errorf("%s was overwritten", name)
		}
	}
	p, database = build(t, m), testenv.Database(t)
	p.apply(database, "all")
	s = p.start(database)
	s.want("POST /tag", `{"name": "go"}`, 201, `{"name":"go","owner":"00000000-0000-0000-0000-000000000001"}`)
	s.want("POST /note", `{"title": "second", "stars": 5}`, 201, `"stars":5`)
	s.want("GET /note?stars_gte=6", "", 200, `"rows":[]`)
}

// shutDownDuringRequest signals the server while a handler waits for its body.
func shutDownDuringRequest(s *server) {
	const body = `{"title": "late"}`
	address := strings.TrimPrefix(s.url, "http://")
	conn, err := net.Dial("tcp", address)
	check(s.t, err)
	defer conn.Close()
	answers := bufio.NewReader(conn)
	exchange := func(text string, status int) {
		_, err := fmt.Fprint(conn, text)
		check(s.t, err)
		response, err := http.ReadResponse(answers, nil)
		if check(s.t, err); response.StatusCode != status {
			s.t.Errorf("got %s, want %d", response.Status, status)
		}
	}
	exchange(fmt.Sprintf("POST /note HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", address, token, len(body)), 100)
	s.shutDown(func() { exchange(body, 201) })
}

func TestChinook(t *testing.T) {
	dir := testenv.Shared(t, "schemas/chinook")
	m, database := newModule(t), testenv.Database(t, testenv.ReadFile(t, dir+"/schema.sql"), testenv.ReadFile(t, dir+"/data.sql"))
	imported, err := m.Command("tool", "hotrepo", "import", "--db", database).Output()
	check(t, err)
	m.Write("store/hotrepo.yaml", withREST(string(imported)))
	hotrepo(m, "scaffold --schema store/hotrepo.yaml")
	p := build(t, m)
	p.apply(database, "support")
	s := p.start(database)

	pool := testenv.Pool(t, database)
	for _, table := range strings.Fields("album artist customer employee genre invoice invoice_line media_type playlist playlist_track track") {
		var count int
		check(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+table).Scan(&count))
		s.want("GET /"+table+"?page_size=100", "", 200, fmt.Sprintf(`"total_count":%d,`, count))
	}
	s.want("GET /album?artist_id=1&fields=title", "", 200, `[{"title":"For Those About To Rock We Salute You"},{"title":"Let There Be Rock"}]`)
	s.want("GET /track/1", "", 200, `"unit_price":"0.99"`)
	s.want("POST /artist", `{"artist_id": 9000, "name": "Nobody"}`, 201)
	s.want("PATCH /artist/9000", `{"name": null}`, 200, `{"artist_id":9000,"name":null}`)
	s.want("DELETE /artist/1", "", 409)
	s.want("DELETE /playlist_track/1/1", "", 204)
	s.want("GET /playlist_track/1/1", "", 404)
}
