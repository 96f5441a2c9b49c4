package service

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/generator/scaffold"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// beyondTheSchema is what a real database has and hotrepo.yaml does not say.
const beyondTheSchema = `
CREATE VIEW totals AS SELECT is_show, count(*) FROM hotword GROUP BY 1;
CREATE UNIQUE INDEX ON account (upper(name), salt);
ALTER TABLE line ADD CHECK (amount <> 13);
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'a private reason'; END $$;
CREATE TRIGGER refuse BEFORE INSERT ON event FOR EACH ROW WHEN (NEW.text = 'boom') EXECUTE FUNCTION refuse()`

func TestAPI(t *testing.T) {
	m, database := newModule(t), testenv.Database(t)
	// The user's own template forbids one thing.
	m.Write("mine/service/service.go.tmpl", strings.NewReplacer(
		"_ rest.Action, _ string", "action rest.Action, table string",
		"; !ok {", `; !ok || action == rest.ActionRemove && table == "service" {`,
	).Replace(testenv.ReadFile(t, "../../../templates/scaffold/service/service.go.tmpl")))
	described, err := schema.Read("testdata/api.yaml")
	check(t, err)
	_, err = scaffold.Write(t.Context(), described, scaffold.Folders{Out: m.Dir, Store: filepath.Join(m.Dir, "db"), Templates: filepath.Join(m.Dir, "mine")})
	check(t, err)
	p := build(t, m)
	p.apply(database, "all")
	testenv.Exec(t, database, beyondTheSchema)

	through, err := url.Parse(database)
	check(t, err)
	link := testenv.Proxy(t, through.Host)
	through.Host = link.Addr()
	s := p.start(through.String(), "REDIS_URL="+testenv.Redis(t).URL())
	for _, part := range []func(*server){rowsAndPages, badRequests, conflicts, access, keys, hiddenColumns, everyType, awkwardNames} {
		part(s)
	}

	link.Cut()
	s.want("GET /healthz", "", 503)
	testenv.Eventually(t, "the pool has no connection left", func() bool {
		response, _ := s.send(s.request("POST /event", `{"text": "lost"}`))
		return response.StatusCode == 503
	})
}

func rowsAndPages(s *server) {
	s.want("POST /hotword", `{"title": "go", "sort": 5}`, 201, `{"id":1,"title":"go","sort":5,"is_show":1,`, `"create_uid":1,`, `"update_uid":"00000000-0000-0000-0000-000000000001"`)
	s.want("POST /hotword", `{"title": "gopher", "is_show": 0}`, 201, `"is_show":0`)
	s.want("POST /hotword", `{"title": "<b>%", "sort": 9}`, 201, `"title":"\u003cb\u003e%"`)
	s.want("PATCH /hotword/1", `{"searches_by": 2, "if_version": 1}`, 200, `"searches":2,"rank":0,"version":2`)
	s.want("GET /hotword/1?fields=searches&fields=id", "", 200, `{"id":1,"searches":2}`)
	for query, ids := range map[string]string{
		"": "3 1 2", "order=sort": "2 1 3", "is_show=0": "2", "title_prefix=go": "1 2", "title_prefix=%25": "", "id_in=1,3": "3 1", "id_in=": "",
		"create_time_gte=2020-01-31": "3 1 2", "create_time_gte=2999-01-31T00:00:00%2B02:00": "", "page=2&page_size=2": "2", "page=9": "",
	} {
		var rows []string
		for id := range strings.FieldsSeq(ids) {
			rows = append(rows, `{"id":`+id+`}`)
		}
		s.want("GET /hotword?fields=id&"+query, "", 200, `"rows":[`+strings.Join(rows, ",")+`]`)
	}
	after := next(s.want("GET /hotword?page_size=2", "", 200, `"page":1,"page_size":2,"total_count":3,"total_pages":2`))
	s.want("GET /hotword?fields=id&after="+after, "", 200, `"rows":[{"id":2}]`, `"next":""`)
	s.want("GET /hotword?order=sort&after="+after, "", 400, blames("after", "type"))
	s.want("GET /totals/1", "", 200, `{"is_show":1,"count":2}`)
	s.want("POST /totals", `{}`, 405)
	s.want("POST /event", `{"text": "once"}`, 201)
	s.want("GET /event", "", 200, `[{"text":"once"}]`)
	s.want("POST /hotword/batch-delete", `{"ids": [3, 77]}`, 200, `{"deleted":1}`)
	s.logged(`"actor":"1","op":{"table":"hotword","action":"add","keys":[{"id":1}],"rows":1,"values":{"id":1,"title":"go",`,
		`"action":"edit","keys":[{"id":1}],"rows":1,"values":{"searches_by":2,"if_version":1}}`,
		`"action":"remove","keys":[{"id":3},{"id":77}],"rows":1}`)
}

// logged checks that the log has each of parts, and none of those after !.
func (s *server) logged(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(s.log(), text) == absent {
			s.t.Errorf("want %s in the log", part)
		}
	}
}

func badRequests(s *server) {
	for _, body := range []string{"", "{", "[]", "null", `{"title": "a"} x`, `{"title": "a", "title": "b"}`, "{\"title\": \"\xff\"}", strings.Repeat("[", 100000)} {
		s.want("POST /hotword", body, 400)
	}
	for _, field := range []string{"id", "create_uid", "create_time", "version", "rank", "rank_by", "Title", "nope"} {
		s.want("POST /hotword", `{"title": "a", "`+field+`": 1}`, 400, blames(field, "unknown"))
		s.want("PATCH /hotword/1", `{"`+field+`": 1}`, 400, blames(field, "unknown"))
	}
	s.want("POST /hotword", `{"title": null, "sort": 1.5, "is_show": 40000}`, 400, blames("title", "type"), blames("sort", "type"), blames("is_show", "type"))
	for _, query := range []string{"sort=1", "is_show=x", "is_show=", "is_show=1&is_show=0", "id_in=1,x", "order=title", "fields=nope", "fields=",
		"page=0", "page_size=1001", "after=x", "title=%ff", "title=%00", "create_time_gte=2026-02-30"} {
		name, _, _ := strings.Cut(query, "=")
		s.want("GET /hotword?"+query, "", 400, `"field":"`+name+`"`)
	}
	s.want("GET /hotword?title=%zz", "", 400)
	s.want("GET /hotword/one", "", 400, blames("id", "type"))
	s.want("DELETE /hotword/1?dry_run=true", "", 400, blames("dry_run", "unknown"))
	s.want("POST /hotword/batch-delete", `{"ids": [1, "2"]}`, 400)

	s.want("GET /hotword/0", "", 404)
	s.want("PATCH /hotword/77", `{"sort": 1}`, 404)
	s.want("DELETE /hotword/77", "", 404)
	s.want("GET /nothing", "", 404, `"type":"about:blank","title":"Not Found","status":404`)
	s.want("PUT /hotword/1", "{}", 405)
	s.want("POST /hotword", `{"title": "`+strings.Repeat("a", 1<<20)+`"}`, 413)

	s.want("POST /hotword", `{"title": "", "sort": -1}`, 422, blames("title", "required"), blames("sort", "min"))
	s.want("POST /hotword", `{"title": "\u0000"}`, 422, blames("title", "type"))
	s.want("POST /line", `{"amount": 0}`, 422, blames("word_id", "required"), blames("name", "required"), blames("amount", "min"))
	s.want("POST /line", `{"word_id": 1, "name": ""}`, 422, blames("amount", "required"), "!"+blames("amount", "min"))
	s.want("POST /line", `{"word_id": 1, "name": "", "amount": 13}`, 422, blames("amount", "check"))
	s.want("PATCH /hotword/1", `{"title": "elevenchars"}`, 422, blames("title", "max_length"))
	s.want("PATCH /hotword/1", `{"searches_by": -3}`, 422, `"field":"searches"`)
	s.want("POST /hotword/batch-delete", `{}`, 422, blames("ids", "required"))
	s.want("POST /hotword/batch-delete", `{"ids": [`+strings.Repeat("1,", 1000)+`1]}`, 422, blames("ids", "max"))

	s.want("POST /event", `{"text": "boom"}`, 500, "!private")
	s.logged("a private reason", "!elevenchars", "!boom")
	s.want("GET /hotword/1", "", 200, `"title":"go"`, `"version":2`)
}

func conflicts(s *server) {
	s.want("POST /hotword", `{"title": "go"}`, 409, blames("title", "unique"))
	s.want("PATCH /hotword/1", `{"sort": 1, "if_version": 1}`, 409)
	s.want("DELETE /hotword/2?if_version=5", "", 409)
	s.want("DELETE /hotword/2?if_version=1", "", 204)
	s.want("POST /line", `{"word_id": 2, "name": "a", "amount": 1}`, 409, blames("word_id", "references"))
}

func access(s *server) {
	for _, header := range []string{"", "Bearer", "Bearer " + token + "x", "Basic " + token, token} {
		for _, line := range []string{"GET /hotword", "DELETE /hotword/1", "GET /nothing", "GET /openapi.yaml"} {
			r := s.request(line, "")
			r.Header.Set("Authorization", header)
			if response, body := s.send(r); response.StatusCode != 401 || response.Header.Get("WWW-Authenticate") != "Bearer" {
				s.t.Errorf("%s with %q: %s %s", line, header, response.Status, body)
			}
		}
	}
	s.want("POST /service", `{"id": 1}`, 201)
	s.want("DELETE /service/1", "", 403)
	s.want("POST /service/batch-delete", `{"ids": [1]}`, 403)
	s.want("GET /service/1", "", 200)
}

func keys(s *server) {
	for _, name := range []string{`"a/b"`, `"/"`, `".."`, `"50%?#"`, `"表 x"`, `"null"`, `"\"q\""`} {
		response, added := s.send(s.request("POST /line", `{"word_id": 1, "name": `+name+`, "amount": 1}`))
		path := response.Header.Get("Location")
		s.want("GET "+path, "", 200, added, `"author":"1"`)
		s.want("PATCH "+path, `{"amount": 2}`, 200, `"amount":2`)
	}
	s.want("DELETE /hotword/1", "", 409)
	s.want("DELETE /line/1/a%2Fb", "", 204)
	s.want("GET /line/1", "", 404)
	s.want("POST /line/batch-delete", `{"ids": [{"word_id": 1}]}`, 422, blames("name", "required"))
	s.want("POST /line/batch-delete", `{"ids": [{"word_id": 1, "name": ".."}, {"word_id": 1, "name": "a/b"}]}`, 200, `{"deleted":1}`)
}

func hiddenColumns(s *server) {
	s.want("POST /account", `{"name": "ann", "pin": "s3cret-b"}`, 201, `{"id":1,"name":"ann"}`)
	s.want("POST /account", `{"name": "bob", "pin": "s3cret-c"}`, 201)
	s.want("PATCH /account/2", `{"pin": "s3cret-a"}`, 200, `{"id":2,"name":"bob"}`)
	s.want("PATCH /account/2", `{"pin": "s3cret-b"}`, 409, "!s3cret")
	s.want("POST /account", `{"name": "ANN", "pin": "s3cret-d"}`, 409, "!salt", "!upper")
	for _, query := range []string{"pin=s3cret-a", "order=pin", "fields=pin"} {
		s.want("GET /account?"+query, "", 400)
	}
	s.want("PATCH /account/1", `{"tries_by": 1, "if_version": 1}`, 400, blames("tries_by", "unknown"), blames("if_version", "unknown"))
	s.want("DELETE /account/1?if_version=1", "", 400)

	// The default order is by pin, which a cursor would hold.
	s.want("GET /account?page_size=1", "", 200, `[{"id":2,"name":"bob"}]`, `"total_pages":2,"next":""`)
	after := next(s.want("GET /account?page_size=1&order=name", "", 200, `"ann"`, `!"next":""`))
	s.want("GET /account?order=name&after="+after, "", 200, `[{"id":2,"name":"bob"}]`)
	s.want("GET /account?after="+after, "", 400, blames("after", "unknown"))

	// Every cursor would hold the key.
	for _, secret := range []string{"s3cret-1", "s3cret-2"} {
		if response, body := s.send(s.request("POST /session", `{"secret": "`+secret+`", "note": "n"}`)); body != `{"note":"n"}` || response.Header.Get("Location") != "" {
			s.t.Errorf("got %s at %q", body, response.Header.Get("Location"))
		}
	}
	s.want("GET /session?page_size=1&order=note", "", 200, `"total_pages":2,"next":""`)
	s.want("GET /session/s3cret-1", "", 404)
	s.logged("!s3cret", `"values":{},"hidden":["pin"]`, `{"table":"session","action":"add","rows":1,"values":{"note":"n"}}`)
}

func everyType(s *server) {
	const values = `"float":"NaN","price":"1.50","flag":true,"text":"a,b","code":"on","stamp":"2026-01-31T09:30:00.000001Z","day":"2026-01-31",` +
		`"clock":"24:00:00","span":{"months":1,"days":2,"microseconds":3},"uuid":"6ba7b810-9dad-11d1-80b4-00c04fd430c8","bytes":"AP8=",` +
		`"document":{"a":[1,null]},"address":"192.0.2.1/32","mood":"sad","odd":"a,b","moods":["glad","sad"],"words":"'a' 'b'","range":"[1,3)","wait":1000}`
	s.want("POST /sample", "{"+values, 201, `{"id":1,`+values)
	s.want("POST /sample", `{}`, 201, `{"id":2,"float":null,`, `"bytes":null,"document":null`, `"moods":null`)
	s.want("POST /sample", `{"price": 0.1, "float": 1e300, "stamp": "2026-01-01", "bytes": "", "moods": [], "odd": null, "code": null}`, 201,
		`"float":1e+300,"price":"0.10"`, `"stamp":"2026-01-01T00:00:00Z"`, `"bytes":""`, `"moods":[]`)
	for _, filter := range []string{"float=NaN", "price_gte=1.5", "flag_ne=false", "text=a,b", "text_in=a,b&text_in=c", "text_contains=,", "stamp=2026-01-31T09:30:00.000001Z",
		"day=2026-01-31", "clock=24:00:00", "uuid_in=6ba7b810-9dad-11d1-80b4-00c04fd430c8", "bytes=AP8%3D", "document=" + url.QueryEscape(`{"a":[1,null]}`),
		"address=192.0.2.1", "mood_in=sad,glad", "odd_in=a,b", "moods_contains=sad,glad", "words=b+a", "range=%5B1,2%5D"} {
		s.want("GET /sample?fields=id&"+filter, "", 200, `"rows":[{"id":1}]`)
	}
	s.want("GET /sample?fields=id&float_is_null=true", "", 200, `"rows":[{"id":2}]`)
	for _, member := range []string{`"price": 100000`, `"mood": "mad"`, `"moods": ["mad"]`, `"code": "b"`,
		`"range": "[3,1)"`, `"range": "x"`, `"words": "'"`, `"document": "\u0000"`} {
		s.want("PATCH /sample/1", "{"+member+"}", 422)
	}
	for _, filter := range []string{"mood_in=mad", "range=x", "words='", "price_gte=1e999999999", "document=%7B"} {
		s.want("GET /sample?"+filter, "", 400)
	}
	s.want("PATCH /sample/1", `{"moods": [null], "day": "soon", "span": {"years": 1}, "wait": "x", "price": "1e999999999"}`, 400,
		blames("price", "type"), blames("moods", "type"), blames("day", "type"), blames("span", "type"), blames("wait", "type"))
	s.want("PATCH /sample/1", `{"bytes": null, "document": null, "moods": null, "wait": null}`, 200, `"bytes":null,"document":null`, `"moods":null`, `"wait":null`)
}

func awkwardNames(s *server) {
	s.want("POST /healthz_", `{"id": 1}`, 201)
	s.want("POST /actor", `{"id": 1}`, 201, `{"id":1}`)
	s.want("POST /actor_test", `{"id": 1}`, 201, `{}`)
	path := "/" + url.PathEscape(`a {b}/"表"%`)
	const row = `{"type":1,"x y":2,"order":3,"page":4,"page_gt":5,"page_by":6,"a\",b":7}`
	s.want("POST "+path, row, 201, row)
	s.want("GET "+path+"?order_eq=3&order=-order&page_eq=4&page=1&page_gt=3&page_gt_eq=5&order="+url.QueryEscape("a\",b"), "", 200, row)
	s.want("PATCH "+path+"/1/2", `{"page_by": 8, "page_by_": 1}`, 200, `"page":5,"page_gt":5,"page_by":8`)
}
