package service

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const token = "sesame"

// A program is a scaffolded cmd/server, built.
type program struct {
	t    *testing.T
	path string
}

// newModule returns a module whose server has the race detector, as the tests do.
func newModule(t *testing.T) *testenv.Module {
	m := testenv.NewModule(t)
	m.Race = true
	return m
}

func build(t *testing.T, m *testenv.Module) program {
	t.Helper()
	path := filepath.Join(t.TempDir(), "server")
	m.Go("build", "-ldflags=-s -w", "-o", path, "./cmd/server")
	return program{t, path}
}

// command has only the given environment, beside a port of its own.
func (p program) command(env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), p.path, args...)
	cmd.Env = append([]string{"ADDR=127.0.0.1:0"}, env...)
	return cmd
}

func (p program) apply(database, what string) {
	p.t.Helper()
	if out, err := p.command([]string{"DATABASE_URL=" + database}, "-apply", what).CombinedOutput(); err != nil {
		p.t.Fatalf("-apply %s: %v\n%s", what, err, out)
	}
}

// A server is a running program. Each of its answers is checked against the
// OpenAPI document that it serves.
type server struct {
	t       *testing.T
	url     string
	process *os.Process
	exited  chan error
	logPath string

	patterns http.ServeMux
	routes   map[string]*routers.Route // by pattern
}

var listening = regexp.MustCompile(`"url":"(http://127\.0\.0\.1:\d+)"`)

func (p program) start(database string, env ...string) *server {
	t := p.t
	t.Helper()
	s := &server{t: t, exited: make(chan error, 1), logPath: filepath.Join(t.TempDir(), "log"), routes: map[string]*routers.Route{}}
	log, err := os.Create(s.logPath)
	check(t, err)
	defer log.Close()
	cmd := p.command(append(env, "DATABASE_URL="+database, "API_TOKEN="+token))
	cmd.Stderr = log
	check(t, cmd.Start())
	s.process = cmd.Process
	go func() {
		s.exited <- cmd.Wait()
		close(s.exited)
	}()
	t.Cleanup(func() {
		if err := <-s.exited; t.Failed() { // the test's context has ended it
			t.Logf("the server ended with %v, and logged:\n%s", err, s.log())
		}
	})
	testenv.Eventually(t, "the server listens", func() bool { return len(s.exited) > 0 || listening.MatchString(s.log()) })
	if len(s.exited) > 0 {
		t.Fatal("the server did not start")
	}
	s.url = listening.FindStringSubmatch(s.log())[1]

	_, text := s.send(s.request("GET /openapi.yaml", ""))
	document, err := openapi3.NewLoader().LoadFromData([]byte(text))
	check(t, err)
	check(t, document.Validate(t.Context()))
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			s.patterns.Handle(method+" "+path, http.NotFoundHandler())
			s.routes[method+" "+path] = &routers.Route{Spec: document, Path: path, PathItem: item, Method: method, Operation: operation}
		}
	}
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *server) log() string { return testenv.ReadFile(s.t, s.logPath) }

// shutDown signals the server, runs meanwhile, and waits for a clean exit.
func (s *server) shutDown(meanwhile func()) {
	s.t.Helper()
	check(s.t, s.process.Signal(syscall.SIGTERM))
	testenv.Eventually(s.t, "the server shuts down", func() bool { return strings.Contains(s.log(), "shutting down") })
	meanwhile()
	check(s.t, <-s.exited)
}

// request takes a line such as "GET /note/1".
func (s *server) request(line, body string) *http.Request {
	s.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+target, strings.NewReader(body))
	check(s.t, err)
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", "application/json")
	return r
}

func (s *server) send(r *http.Request) (*http.Response, string) {
	s.t.Helper()
	response, err := http.DefaultTransport.RoundTrip(r)
	check(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(s.t, err)
	if _, pattern := s.patterns.Handler(r); pattern != "" {
		if err := conforms(s.routes[pattern], r, response, body); err != nil {
			s.t.Errorf("%s %s: %.300s\ndeparts from the OpenAPI document: %.1000v", r.Method, r.URL, body, err)
		}
	} else if response.StatusCode < 300 && len(s.routes) > 0 && r.URL.Path != "/healthz" && !strings.HasSuffix(r.URL.RawPath, "/%2F") {
		s.t.Errorf("%s %s is not in the OpenAPI document", r.Method, r.URL)
	}
	return response, strings.TrimSpace(string(body))
}

// conforms checks a response, and the request too if it was accepted.
func conforms(route *routers.Route, r *http.Request, response *http.Response, body []byte) error {
	options := &openapi3filter.Options{IncludeResponseStatus: true}
	sent, _ := r.GetBody() // of a string
	request := &openapi3filter.RequestValidationInput{Request: r.Clone(r.Context()), Route: route, Options: options}
	request.Request.Body = sent
	if response.StatusCode < 300 {
		for name := range r.URL.Query() {
			if route.Operation.Parameters.GetByInAndName("query", name) == nil {
				return fmt.Errorf("it has no parameter %s", name)
			}
		}
		if described := route.Operation.RequestBody; described != nil {
			if err := openapi3filter.ValidateRequestBody(r.Context(), request, described.Value); err != nil {
				return err
			}
		}
	}
	return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)), Options: options,
	})
}

// internal matches what PostgreSQL, pgx and Go say in their errors.
var internal = regexp.MustCompile(`SQLSTATE|ERROR|violates|syntax|_key\b|_check\b|_fkey|hotrepo|json:|strconv|store\.`)

// want sends a request, and returns an answer that has the status and each of
// parts. A part after ! must be absent.
func (s *server) want(line, body string, status int, parts ...string) string {
	s.t.Helper()
	response, got := s.send(s.request(line, body))
	ok := response.StatusCode == status && (status < 400 || !internal.MatchString(got))
	for _, part := range parts {
		part, absent := strings.CutPrefix(part, "!")
		ok = ok && strings.Contains(got, part) != absent
	}
	if !ok {
		s.t.Errorf("%s %.200s\ngot  %d %.1000s\nwant %d %s", line, body, response.StatusCode, got, status, parts)
	}
	return got
}

// blames is the part of a problem that names a field and its rule.
func blames(field, rule string) string {
	return `{"field":` + strconv.Quote(field) + `,"rule":"` + rule + `"`
}

var nextCursor = regexp.MustCompile(`"next":"([^"]*)"`)

func next(page string) string {
	if m := nextCursor.FindStringSubmatch(page); m != nil {
		return m[1]
	}
	return ""
}
