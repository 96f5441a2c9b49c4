package store

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

const (
	// recordTTL is how long an unused server remembers what was flushed for it.
	recordTTL = 7 * 24 * time.Hour
	// RunExpiry is how long a server stays reserved for a run of PostgreSQL after that was last
	// known to be alive. By then no process of that run trusts the server any more.
	RunExpiry = 2 * time.Second
)

var (
	// ErrUnfit marks a server that answers but cannot keep the promises.
	ErrUnfit = errors.New("unfit Redis server")
	// ErrTaken is the error for a server that is reserved for another run of PostgreSQL.
	ErrTaken = errors.New("this Redis holds the rows of another PostgreSQL server with the same identity, as it does for a moment after a restart or a failover; " +
		"if one database is a copy of the other, run UPDATE hotrepo_cache SET identity = gen_random_uuid() in the copy")

	errUnordered = errors.New("only Redis and Valkey are known to deliver messages in order with their answers")
)

// A PostgresRun is the PostgreSQL server whose rows a process caches, from one start to the next.
type PostgresRun struct {
	ID    string
	Alive bool // it has just answered
}

// A ServerIdentity names the history of a node's data.
type ServerIdentity struct {
	// Server changes when a server restarts or is replaced, either of which may bring
	// back what was deleted. Two addresses of one server agree on it.
	Server string
	// Era changes when the node may have held the rows of another run of PostgreSQL.
	Era string
}

//go:embed probe.lua
var probeLua string

// Probe asks a node who it is, and opens or closes its breaker.
func (s *Redis) Probe(ctx context.Context, node int, run PostgresRun, use Use) (ServerIdentity, error) {
	b := s.lanes[node][readLane].breaker
	found, err := withProbeTimeout(ctx, func(ctx context.Context) (ServerIdentity, error) {
		return s.identify(ctx, s.nodes[node], run, use)
	})
	err = s.refusal(err, use)
	untried := err == nil && Use(b.tried.Load()) < use
	_, answered := errors.AsType[redis.Error](err)
	unexplained := answered && !errors.Is(err, ErrUnfit) // a trial says best why the probe's script has failed
	if untried || unexplained {
		err = cmp.Or(s.try(ctx, s.nodes[node], use), err)
	}
	switch {
	case ctx.Err() != nil: // that says nothing about the server
	case err != nil:
		b.trip(err, true)
	case found.Era == "":
		return found, ErrTaken
	default:
		b.tried.Store(int32(use))
		b.reset()
	}
	return found, err
}

// identify returns the identity of n, and reserves it for run. The era is empty if another run has it.
func (s *Redis) identify(ctx context.Context, n *node, run PostgresRun, use Use) (ServerIdentity, error) {
	server, ordered, err := n.identify(ctx)
	if err != nil {
		return ServerIdentity{}, err
	}
	wasUnordered := n.unordered.Swap(!ordered)
	if use == UseListen && !ordered && !wasUnordered {
		s.logger.Warn("hotrepo: the local tier is off, and reads go to Redis", "reason", errUnordered)
	}
	args := []any{run.ID, run.Alive, RunExpiry.Milliseconds(), recordTTL.Milliseconds()}
	reply, err := n.client.Eval(ctx, probeLua, []string{s.record()}, args...).StringSlice()
	if err != nil {
		return ServerIdentity{}, err
	}
	if len(reply) != 2 {
		return ServerIdentity{}, errShort
	}
	era := reply[0]
	record := reply[1] // the key, as the script received it
	if record == s.record() {
		return ServerIdentity{server, era}, nil
	}
	if use == UseListen {
		return ServerIdentity{}, fmt.Errorf("%w: a hook of the client renames keys, as %s to %s, so the local tier would hear of other keys than it holds; %s",
			ErrUnfit, s.record(), record, withoutHook)
	}
	// Like a database's number, each way of renaming has keys of its own.
	return ServerIdentity{server + "/" + record, era}, nil
}

// identify returns the histories of n's servers, and whether they all keep the order that
// a feed needs.
func (n *node) identify(ctx context.Context) (server string, ordered bool, err error) {
	masters, err := n.masters(ctx)
	if err != nil {
		return "", false, err
	}
	infos := make([]serverInfo, len(masters))
	var g errgroup.Group
	for i, master := range masters {
		g.Go(func() (err error) {
			infos[i], err = readInfo(ctx, master)
			return cmp.Or(err, infos[i].check(master.Options().Addr, n.cluster != nil))
		})
	}
	err = g.Wait()
	if err != nil {
		return "", false, err
	}
	ordered = true
	histories := make([]string, len(masters))
	for i, master := range masters {
		ordered = ordered && infos[i].keepsOrder()
		histories[i] = infos[i].dataVersion()
		number := master.Options().DB
		if number != 0 { // it has keys of its own
			histories[i] += fmt.Sprint("/", number)
		}
	}
	slices.Sort(histories)
	return strings.Join(histories, " "), ordered, nil
}

// record returns the key of the hash in which a server keeps its era, and what it has been flushed for.
func (s *Redis) record() string { return s.channel + ":server" }

// Recorded returns what [Redis.Record] has noted on a node in this era.
func (s *Redis) Recorded(ctx context.Context, node int) (map[string]string, error) {
	return withProbeTimeout(ctx, func(ctx context.Context) (map[string]string, error) {
		return s.nodes[node].client.HGetAll(ctx, s.record()).Result()
	})
}

// recordScript writes even on a full server. It leaves a record that has been lost to
// the next probe.
const recordScript = `
if redis.call('PEXPIRE', KEYS[1], ARGV[1]) == 1 then
  for i = 2, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
end
return 0`

// Record sets fields of a node's record, which says what has been flushed or erased there.
func (s *Redis) Record(ctx context.Context, node int, fields map[string]string) error {
	args := []any{recordTTL.Milliseconds()}
	for name, value := range fields {
		args = append(args, name, value)
	}
	_, err := withProbeTimeout(ctx, func(ctx context.Context) (int, error) {
		return s.nodes[node].client.Eval(ctx, recordScript, []string{s.record()}, args...).Int()
	})
	return err
}
