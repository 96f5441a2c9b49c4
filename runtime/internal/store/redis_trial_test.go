package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// answer returns the first result of a probe that a busy machine has not spoilt.
func (f *fixture) answer(use Use) (ServerIdentity, error) {
	return f.answerFor(PostgresRun{"run", true}, use)
}

func TestEachDeniedCommandIsNamed(t *testing.T) {
	needed := map[string]Use{"INFO": UseStore, "EVAL": UseStore, "EVALSHA": UseStore, "HGETALL": UseStore, "SUBSCRIBE": UseListen, "PING": UseListen}
	calls := regexp.MustCompile(`redis\.p?call\('(\w+)'`)
	for _, call := range calls.FindAllStringSubmatch(probeLua+recordScript+loadLua+writeLua, -1) {
		needed[call[1]] = UseStore
	}
	needed["PUBLISH"] = UseAnnounce

	addr := testenv.Redis(t).Addr()
	admin := dial(t, addr)
	as := func(rules ...any) *fixture {
		must(t, admin.Do(t.Context(), slices.Concat([]any{"acl", "setuser", "app", "reset", "on", ">word", "~test:*"}, rules)...).Err())
		return open(t, closeLater(t, redis.NewClient(&redis.Options{Addr: addr, Username: "app", Password: "word"})), patient)
	}
	least := []any{"&test:*"}
	for command, use := range needed {
		least = append(least, "+"+command)
		f := as("&*", "+@all", "-"+command)
		if use > UseStore {
			_, err := f.answer(use - 1)
			must(t, err)
		}
		_, err := f.answer(use)
		cause, _, _ := strings.Cut(fmt.Sprint(err), "(hotrepo needs")
		if !errors.Is(err, ErrUnfit) || !strings.Contains(strings.ToUpper(cause), command) {
			t.Errorf("without %s: %v", command, err)
		}
	}
	_, err := as("+@all").answer(UseListen)
	refused(t, err, "the channel &test:{hotrepo}")
	_, err = as(least...).answer(UseListen)
	must(t, err)
}

// A renamer puts a prefix on the keys of some commands, as programs do in a hook.
type renamer struct {
	prefix    string
	commands  []string
	pipelines bool
}

func (r renamer) rename(cmd redis.Cmder) {
	if !slices.Contains(r.commands, cmd.Name()) {
		return
	}
	keys := cmd.Args()[1:]
	if strings.HasPrefix(cmd.Name(), "eval") {
		keys = keys[2 : 2+keys[1].(int)]
	}
	for i, key := range keys {
		keys[i] = fmt.Sprint(r.prefix, key)
	}
}

func (renamer) DialHook(next redis.DialHook) redis.DialHook { return next }

func (r renamer) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		r.rename(cmd)
		return next(ctx, cmd)
	}
}

func (r renamer) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		for _, cmd := range cmds {
			if r.pipelines {
				r.rename(cmd)
			}
		}
		return next(ctx, cmds)
	}
}

func TestHookThatRenamesKeys(t *testing.T) {
	addr := testenv.Redis(t).Addr()
	probe := func(hook renamer, use Use) (ServerIdentity, error) {
		client := dial(t, addr)
		client.AddHook(hook)
		return open(t, client, patient).answer(use)
	}
	all := []string{"eval", "evalsha", "mget", "hgetall"}

	servers := map[string]bool{}
	for _, prefix := range []string{"", "blue:", "green:", "green:"} {
		found, err := probe(renamer{prefix, all, true}, UseAnnounce)
		must(t, err)
		servers[found.Server] = true
	}
	if len(servers) != 3 {
		t.Errorf("three prefixes count as the servers %v", servers)
	}

	_, err := probe(renamer{"blue:", all, true}, UseListen)
	refused(t, err, "the local tier would hear of other keys")
	for _, hook := range []renamer{
		{"blue:", all, false}, {"blue:", []string{"mget"}, true}, {"blue:", []string{"eval", "evalsha"}, true}, {"blue:", []string{"evalsha", "mget"}, true},
	} {
		_, err := probe(hook, UseStore)
		refused(t, err, "only some commands")
	}
}
