package rest_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"
)

// The routes are tested on a running server, in package generator/scaffold.

func TestAnAPINeedsAnAuthenticator(t *testing.T) {
	if api, err := rest.New[int](nil, slog.Default()); err == nil {
		t.Errorf("got %v", api)
	}
}

func TestWhatAClientIsTold(t *testing.T) {
	const secret = "private"
	failed := func(code string) *pgconn.PgError { return &pgconn.PgError{Code: code, Message: secret} }
	for _, c := range []struct {
		refusal, err error // of the authenticator, and of the handler
		status       int
		says         string
	}{
		{refusal: errors.New(secret), status: 401},
		{refusal: &rest.Problem{Status: 429, Detail: "Slow down."}, status: 429, says: "Slow down."},
		{err: fmt.Errorf(secret+": %w", rest.ErrForbidden), status: 403},
		{err: failed("40P01"), status: 409},
		{err: runtime.ErrSkipped, status: 409, says: "passed over"},
		{err: &runtime.ConstraintError{Columns: []string{secret}, Err: failed("23P01")}, status: 409},
		{err: failed("54000"), status: 422},
		{err: &runtime.ValidationError{Fields: []runtime.FieldError{{Field: "a", Rule: "type", Message: secret}}}, status: 422, says: `"field":"a"`},
		{err: errors.New(secret), status: 500},
		{err: errors.Join(runtime.ErrCommitUnknown, context.DeadlineExceeded, errors.New(secret)), status: 500, says: "may or may not"},
		{err: errors.Join(context.DeadlineExceeded, errors.New(secret)), status: 503},
		{err: failed("57P01"), status: 503},
	} {
		var log strings.Builder
		api, err := rest.New(func(*http.Request) (int, error) { return 1, c.refusal }, slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil {
			t.Fatal(err)
		}
		api.Handle("POST /", func(http.ResponseWriter, *http.Request) error { return c.err })
		w := httptest.NewRecorder()
		api.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", nil))
		body := w.Body.String()
		if w.Code != c.status || !strings.Contains(body, c.says) || strings.Contains(body, secret) || strings.Contains(log.String(), secret) != (c.status >= 500) {
			t.Errorf("%v: got %d %s and the log %q", errors.Join(c.refusal, c.err), w.Code, body, &log)
		}
	}
}
