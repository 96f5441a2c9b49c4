package fleet

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// ErrOtherSession is the error for a connection whose settings are not those that a result is named by.
var ErrOtherSession = errors.New("the connection has another time zone or other formats than were expected")

// SessionSettings follow the time zone and the formats of a pool's connections.
type SessionSettings struct {
	varied  bool                   // the pool may set them for each caller
	session atomic.Pointer[string] // a digest of those last seen
	own     string                 // those of the watcher's connection
}

// Varied reports whether the pool may set up a connection differently for each caller.
func (s *SessionSettings) Varied() bool { return s.varied }

// SettingsDigest returns a digest of the settings that the next connection is expected to have.
func (s *SessionSettings) SettingsDigest() string {
	session := s.session.Load()
	if session != nil {
		return *session
	}
	return ""
}

// Confirm returns [ErrOtherSession] unless conn has the expected settings. Its own are expected from then on.
func (s *SessionSettings) Confirm(ctx context.Context, conn *pgx.Conn, expected string) error {
	// It is none of the program's queries, so it goes past the pool's tracer.
	result := conn.PgConn().ExecParams(ctx, statement.SessionSQL, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return result.Err
	}
	session := sessionDigest(string(result.Rows[0][0]))
	if session != expected {
		s.session.Store(&session)
		return ErrOtherSession
	}
	return nil
}

// notice takes the settings of the watcher's connection, which is made as the pool's are.
func (s *SessionSettings) notice(settings string) {
	if settings != s.own {
		s.own = settings
		s.session.Store(new(sessionDigest(settings)))
	}
}

func sessionDigest(settings string) string { return model.Hash(settings)[:16] }
