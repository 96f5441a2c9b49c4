package everyday

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/queries/everyday/sqlc"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

const (
	token    = "xyzzy-token"
	password = "xyzzy-password"
)

// whoIs returns the name of the account that has a token, or "".
func whoIs(ctx context.Context, db *DB, token string) string {
	account, err := db.Queries.Login(ctx, token)
	if !errors.Is(err, runtime.ErrNotFound) {
		check(err)
	}
	return account.Name
}

// Each of these compares a secret, and gives its answer as text.
var secretReads = map[string]func(context.Context, *DB) string{
	"Login": func(ctx context.Context, db *DB) string { return whoIs(ctx, db, token) },
	"db.Conn": func(ctx context.Context, db *DB) (name string) {
		err := db.Conn().QueryRow(ctx, sqlc.Login, token).Scan(&name)
		if !errors.Is(err, pgx.ErrNoRows) {
			check(err)
		}
		return name
	},
	"Sessions": func(ctx context.Context, db *DB) string {
		return fmt.Sprint(must(db.Queries.Sessions(ctx, []string{token, token + "?"})))
	},
	// Its max_stale must be ignored.
	"WithPassword": func(ctx context.Context, db *DB) string {
		return fmt.Sprint(must(db.Queries.WithPassword(ctx, password)))
	},
}

func TestLoginCheck(t *testing.T) {
	t.Parallel()
	var told testenv.Log // to Redis, to the log and to observers
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr(), Dialer: told.Dial})
	t.Cleanup(func() { _ = client.Close() })
	options := []runtime.Option{
		runtime.WithLogger(told.Logger()),
		runtime.WithObserver(func(_ context.Context, e runtime.Event) { fmt.Fprintf(&told, "%+v\n", e) }),
	}
	lapse.Repeat(t, func() error {
		url := template.Database(t)
		reader := open(t, testenv.Pool(t, url), client, options...)
		writer := open(t, testenv.Pool(t, url), client, options...)
		warm(t, func(ctx context.Context) { must(reader.Queries.WithRawPassword(ctx, password)) })
		return lapse.OfTrust(func() error { return followWrites(t, reader, writer) }, reader)
	})

	text := told.String()
	if !strings.Contains(text, "session:members:token=") {
		t.Error("no seed of a token was seen")
	}
	for _, secret := range []string{token, password} {
		unkeyed := sha256.Sum256([]byte(secret))
		for _, form := range []string{"xyzzy", hex.EncodeToString([]byte(secret)), hex.EncodeToString(unkeyed[:8]), string(unkeyed[:8])} {
			at := strings.Index(text, form)
			if at >= 0 {
				t.Errorf("a secret got out: %.400q", text[max(0, at-300):])
			}
		}
	}
}

// followWrites checks each of secretReads after some writes. It returns an error if one that should outlive a write does not.
func followWrites(t *testing.T, reader, w *DB) error {
	ctx := t.Context()
	later := time.Now().Add(time.Hour)
	for _, step := range []struct {
		what    string
		write   func()
		name    string // that the token then has
		ignored bool
	}{
		{"a sign-up", func() { must(w.Account.Add(ctx, AccountAdd{ID: 1, Name: "ann", PasswordHash: runtime.Some(password)})) }, "", false},
		{"a login", func() { must(w.Session.Add(ctx, SessionAdd{1, 1, token, later})) }, "ann", false},
		{"another's sign-up", func() { must(w.Account.Add(ctx, AccountAdd{ID: 2, Name: "bob"})) }, "ann", true},
		{"another's login", func() { must(w.Session.Add(ctx, SessionAdd{2, 2, token + "2", later})) }, "ann", true},
		{"another's rename", func() { must(w.Account.Edit(ctx, 2, AccountEdit{Name: runtime.Some("rob")})) }, "ann", true},
		{"a rename", func() { must(w.Account.Edit(ctx, 1, AccountEdit{Name: runtime.Some("anne")})) }, "anne", false},
		{"a new password", func() { must(w.Account.Edit(ctx, 1, AccountEdit{PasswordHash: runtime.Some(password + "2")})) }, "anne", false},
		{"a new owner", func() { must(w.Session.Edit(ctx, 1, SessionEdit{AccountID: runtime.Some[int64](2)})) }, "rob", false},
		{"a new token", func() { must(w.Session.Edit(ctx, 1, SessionEdit{Token: runtime.Some(token + "3")})) }, "", false},
		{"the token's reuse", func() { must(w.Session.Edit(ctx, 2, SessionEdit{Token: runtime.Some(token)})) }, "rob", false},
		{"a logout", func() { check(w.Session.Remove(ctx, 2)) }, "", false},
	} {
		for _, read := range secretReads {
			warm(t, func(ctx context.Context) { read(ctx, reader) })
		}
		step.write()
		for name, read := range secretReads {
			var got string
			miss := observed(t, func(ctx context.Context) { got = read(ctx, reader) }).Miss
			want := read(runtime.Bypass(ctx), reader)
			if got != want {
				t.Fatalf("%s from %s after %s: got %q, want %q", staleMark, name, step.what, got, want)
			}
			if step.ignored && miss.Reason != runtime.MissNone {
				return fmt.Errorf("after %s, %s missed: %v", step.what, name, miss)
			}
		}
		got := whoIs(ctx, reader, token)
		if got != step.name {
			t.Fatalf("after %s the token is %q's, want %q", step.what, got, step.name)
		}
	}
	return nil
}
