package cache_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

func TestConformance(t *testing.T) {
	conform(t, onlyOldFencesAreSuspected,
		missThenHitElsewhere, queryWriteFill, querySeedWriteFill, queryFenceFillRelease,
		twoFencesOneRelease, resentFenceAndRelease, claimWriteResentClaim, strangerFillsAndGivesUp,
		lockExpiresThenOwnerFills, lockExpiresThenOwnerFails, waiterFallsBack, waiterGetsTheFill,
		queryWriteJoin, ownerCancelsWhileOthersWait, loadFailsWhileOthersWait,
		nullMarker, hugeValue, firstReadIsClaimedInOneTrip, corruptValues, valueOfAnotherShapeOrKey, keyOfAnotherType,
		seedOutlivesEntry, manyRowsOneLoad, stampede, seedsAreReadBeforeTheClaim,
		slowOwnerKeepsItsClaim, loadIsWantedUntilItsLastCallerLeaves, callerLeavesBeforeItsClaimIsAnswered, claimSucceedsInACallThatFails, largeCallsGoInParts,
		dueEntryIsRefreshedOnce, refreshWriteFill, refreshFails, readersRaceWriters,
		slowLoadIsTooOldToJoin, lateFillIsTooOldToServe, closeDuringALoad,
		callerDoesNotWaitForTheFill, fillEndsDuringTheNextRead,
		soleWriterStores, writerStoresNoLargeValue, writerWhoIsNotSoleStoresNothing,
	)
}

func TestLateWaiterKeepsItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, backends["memory"](t), "late")
		w.policy.LockWait = time.Second
		w.stall(t.Context(), w.process())
		c := w.process()
		w.waiter(c)
		// The bubble's clock moves only once the first waiter is polling.
		time.Sleep(100 * time.Millisecond)
		began := time.Now() // the poll that this read joins ends before its deadline
		if w.expect(c, cache.Uncacheable, ""); time.Since(began) != w.policy.LockWait {
			t.Errorf("waited %v", time.Since(began))
		}
	})
}

var errQuery = errors.New("the query failed")

func missThenHitElsewhere(w *world) {
	w.expect(w.process(), cache.Loaded, "1@0")
	w.expect(w.process(), cache.Hit, "1@0")
	w.write(w.entry(2).Key, w.entry(2).Seeds[0])
	w.expect(w.process(), cache.Hit, "1@0")
	w.write(w.seed())
	w.expect(w.process(), cache.Loaded, "1@2")
	w.expectQueries(2)
}

func queryWriteFill(w *world)     { w.lateFill(w.key()) }
func querySeedWriteFill(w *world) { w.lateFill(w.seed()) }

func (w *world) lateFill(written string) {
	c := w.process()
	slow := w.stall(w.Context(), c)
	w.write(written)
	// Another row of the stripe makes the seed again, which must revive nothing.
	neighbour := []cache.Entry{w.entry(65)}
	c.ReadEntries(w.Context(), neighbour)
	w.check(outcome{err: c.Resolve(w.Context(), neighbour, w.query), Entry: neighbour[0]}, cache.Loaded, "65@1")
	w.check(slow.finish(nil), cache.Loaded, "1@0")
	w.expect(c, cache.Loaded, "1@1")
}

func queryFenceFillRelease(w *world) {
	c, writer := w.process(), cache.NewWriter(7)
	for _, fenced := range [][]string{{w.key()}, {w.seed()}} {
		w.write(w.key())
		slow := w.stall(w.Context(), c)
		w.do(writer.Fence(fenced))
		slow.finish(nil)
		w.expect(c, cache.Uncacheable, "")

		// A reader that saw the cells before the fence cannot claim them after it.
		before, e := w.cell(w.key()), w.entry(1)
		w.do(claim(e, cache.Token(before)))
		if w.cell(w.key()) != before {
			w.Fatalf("claimed while %s was fenced", fenced)
		}
		version := w.version.Add(1)
		w.do(writer.Release(fenced))
		w.expect(c, cache.Loaded, fmt.Sprint("1@", version))
	}
}

func onlyOldFencesAreSuspected(w *world) {
	c, young := w.process(), cache.NewWriter(1)
	old := young[:8] + cache.Writer(binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(-time.Minute).UnixMilli())))
	w.do(young.Fence([]string{w.key()}), old.Fence([]string{w.seed()}))
	w.expect(c, cache.Uncacheable, "")
	elsewhere := c.Suspects.Remove(^cache.StripesOf([]string{w.key(), w.seed()}))
	if len(elsewhere) != 0 {
		w.Errorf("the suspects in other stripes are %q", elsewhere)
	}
	found := c.Suspects.Remove(cache.AllStripes)
	if !slices.Equal(found[old], []string{w.seed()}) || found[young] != nil && young.Age() < time.Second {
		w.Errorf("the suspects are %q", found)
	}
}

func claim(e cache.Entry, token string) cache.Op {
	return cache.Op{Kind: cache.Claim, Keys: append([]string{e.Key}, e.Seeds...), Token: token, Value: "my nonce", TTL: time.Hour, SeedTTL: time.Hour}
}

func fill(key, token, value string) cache.Op {
	return cache.Op{Kind: cache.Fill, Keys: []string{key}, Token: token, Value: value, TTL: time.Hour}
}

func twoFencesOneRelease(w *world) {
	first, second, cells := cache.NewWriter(1), cache.NewWriter(2), []string{w.key()}
	w.do(first.Fence(cells), second.Fence(cells))
	w.do(first.Release(cells))
	w.do(cache.Writer("").Release(cells)) // as Flush does
	if fence := w.cell(w.key()); !cache.IsFenced(fence) || !slices.Equal(cache.Writers(fence), []cache.Writer{second}) || second.XID() != 2 {
		w.Fatalf("the cell is %q, want the second writer's fence", fence)
	}
	w.do(second.Release(cells))
	w.expect(w.process(), cache.Loaded, "1@0")
	w.do(first.Fence([]string{w.entry(2).Key})) // left for the check of expiries
}

func resentFenceAndRelease(w *world) {
	c, writer, cells := w.process(), cache.NewWriter(1), []string{w.key(), w.key()}
	w.do(writer.Fence(cells))
	w.do(writer.Fence(cells))
	w.do(writer.Release(cells[:1]))
	w.expect(c, cache.Loaded, "1@0")
	w.do(writer.Release(cells)) // finds a value, as it would had the fence been evicted
	w.expect(c, cache.Loaded, "1@0")
}

func claimWriteResentClaim(w *world) {
	op := claim(w.entry(1), "")
	w.do(op)
	first, seed := w.cell(w.key()), w.cell(w.seed())
	w.do(op)
	if w.cell(w.key()) != first {
		w.Error("a second claim replaced the first")
	}
	w.write(w.key(), w.seed())
	w.do(op)
	if again := w.cell(w.key()); again == "" || cache.Token(again) == cache.Token(first) || w.cell(w.seed()) == seed {
		w.Errorf("claimed %q and then %q; want new tokens", first, again)
	}
}

func strangerFillsAndGivesUp(w *world) {
	c := w.process()
	owner := w.stall(w.Context(), c)
	claimed := w.cell(w.key())
	for _, token := range []string{"", "not the owner's."} {
		w.do(fill(w.key(), token, "forged"), fill(w.key(), token, ""), claim(w.entry(1), token), fill(w.entry(2).Key, token, "forged"))
	}
	if w.cell(w.key()) != claimed || w.cell(w.entry(2).Key) != "" {
		w.Fatal("a cell was changed without its token")
	}
	owner.finish(nil)
	w.do(fill(w.key(), cache.Token(claimed), "")) // too late to give up
	w.expect(c, cache.Hit, "1@0")
}

func lockExpiresThenOwnerFills(w *world) { w.lateOwner(nil) }
func lockExpiresThenOwnerFails(w *world) { w.lateOwner(errQuery) }

func (w *world) lateOwner(err error) {
	first := w.stall(w.Context(), w.process())
	w.version.Add(1)
	frozen := w.cell(w.key()) // its owner stops extending it
	w.do(cache.Op{Kind: cache.Fill, Keys: []string{w.key()}, Token: cache.Token(frozen), Value: frozen, TTL: 50 * time.Millisecond})
	c := w.process()
	second := w.stall(w.Context(), c) // waits out the first lock
	lock := w.cell(w.key())
	if first.finish(err); w.cell(w.key()) != lock {
		w.Error("the first owner changed the second's lock")
	}
	w.check(second.finish(nil), cache.Loaded, "1@1")
	w.expect(c, cache.Hit, "1@1")
}

func slowOwnerKeepsItsClaim(w *world) {
	w.policy.LockTTL = 1500 * time.Millisecond
	c := w.process()
	attempt := func() error {
		w.do(cache.Writer("").Release([]string{w.key()}))
		owner := w.stall(w.Context(), c)
		time.Sleep(w.policy.LockTTL + 100*time.Millisecond)
		w.check(owner.finish(nil), cache.Loaded, "1@0")
		if got := w.get(w.Context(), c, w.query); got.State != cache.Hit {
			return errors.New("the claim expired")
		}
		return nil
	}
	ping := func() {
		for _, server := range w.servers {
			server.Ping(w.Context())
		}
	}
	lapse.Repeat(w, func() error { return lapse.OfSilence(w.policy.LockTTL/6, ping, attempt) })
}

func loadIsWantedUntilItsLastCallerLeaves(w *world) {
	c, loading := w.process(), make(chan context.Context)
	first, leaveFirst := context.WithCancel(w.Context())
	owner := w.begin(first, c, func(ctx context.Context, _ []string) ([]cache.LoadedValue, error) {
		loading <- ctx
		<-cache.WhileWanted(ctx).Done()
		return nil, errQuery
	})
	load := <-loading
	second, leaveSecond := context.WithCancel(w.Context())
	other := w.begin(second, c, w.query)
	testenv.Eventually(w, "the second caller waits", func() bool { return w.policy.Waits.Load() > 0 })

	leaveFirst()
	if <-owner; cache.WhileWanted(load).Err() != nil {
		w.Error("the load is unwanted while a caller waits")
	}
	leaveSecond()
	<-other
	testenv.Eventually(w, "the claim is given up", func() bool { return w.cell(w.key()) == "" })
}

// A leaver is a store whose caller's context ends as a claim is on its way.
type leaver struct {
	cache.Store
	leave context.CancelFunc
}

func (s leaver) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	cells, err := s.Store.Do(ctx, ops, keys, size, cells)
	if len(ops) > 0 {
		s.leave()
	}
	return cells, cmp.Or(ctx.Err(), err)
}

func callerLeavesBeforeItsClaimIsAnswered(w *world) {
	ctx, leave := context.WithCancel(w.Context())
	if got := w.get(ctx, cache.NewCache(leaver{w.store, leave}, w.tasks()), w.query); !errors.Is(got.err, context.Canceled) {
		w.Errorf("the caller got %v", got.err)
	}
	testenv.Eventually(w, "the claim is given up", func() bool { return w.cell(w.key()) == "" && w.cell(w.seed()) != "" })
	w.expectQueries(0)
}

// A halfDead is a store of several servers, of which another than ours fails each change.
type halfDead struct{ cache.Store }

func (s halfDead) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	cells, err := s.Store.Do(ctx, ops, keys, size, cells)
	if len(ops) > 0 {
		return nil, errors.New("a server is down")
	}
	return cells, err
}

func claimSucceedsInACallThatFails(w *world) {
	w.expect(cache.NewCache(halfDead{w.store}, w.tasks()), cache.Uncacheable, "")
	testenv.Eventually(w, "the claim is given up", func() bool { return w.cell(w.key()) == "" && w.cell(w.seed()) != "" })
}

func closeDuringALoad(w *world) {
	tasks := w.tasks()
	owner := w.stall(w.Context(), cache.NewCache(w.store, tasks))
	tasks.Close()
	w.check(<-owner.done, cache.Uncacheable, "")
}

// A scale is a store that notes the most that one call asks for and brings.
type scale struct {
	cache.Store
	keys, bytes *atomic.Int64
}

func (s scale) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	cells, err := s.Store.Do(ctx, ops, keys, size, cells)
	s.keys.Store(max(s.keys.Load(), int64(len(keys)+len(ops))))
	s.bytes.Store(max(s.bytes.Load(), int64(len(strings.Join(cells, "")))))
	return cells, err
}

func largeCallsGoInParts(w *world) {
	s := scale{w.store, new(atomic.Int64), new(atomic.Int64)}
	c := cache.NewCache(s, w.tasks())
	for first, load := range map[int]struct{ rows, size int }{0: {3000, 10}, 5000: {40, 200 << 10}} {
		w.policy = &cache.Policy{TTL: time.Hour, LockTTL: time.Hour, LockWait: time.Hour}
		for _, want := range []cache.State{cache.Loaded, cache.Hit} {
			entries := make([]cache.Entry, load.rows)
			for i := range entries {
				entries[i] = w.entry(first + i)
			}
			c.ReadEntries(w.Context(), entries)
			err := c.Resolve(w.Context(), entries, func(_ context.Context, names []string) ([]cache.LoadedValue, error) {
				return slices.Repeat([]cache.LoadedValue{{Value: strings.Repeat("x", load.size)}}, len(names)), nil
			})
			c.AwaitFills()
			w.check(outcome{entries[load.rows-1], err}, want, strings.Repeat("x", load.size))
		}
	}
	if s.keys.Load() > 2000 || s.bytes.Load() > 2<<20 {
		w.Errorf("one call had %d keys and ops, and one brought %d bytes", s.keys.Load(), s.bytes.Load())
	}
}

func waiterFallsBack(w *world) {
	w.policy.LockWait = 20 * time.Millisecond
	owner := w.stall(w.Context(), w.process())
	w.expect(w.process(), cache.Uncacheable, "")
	w.check(owner.finish(nil), cache.Loaded, "1@0")
	w.expectQueries(1)
}

func waiterGetsTheFill(w *world) {
	c := w.process()
	owner := w.stall(w.Context(), c)
	near, far := w.waiter(c), w.waiter(w.process())
	owner.finish(nil)
	w.check(<-near, cache.Loaded, "1@0")
	w.check(<-far, cache.Loaded, "1@0")
	w.expectQueries(1)
}

func queryWriteJoin(w *world) {
	c := w.process()
	for _, written := range []string{w.key(), w.seed()} {
		w.write(w.key())
		old := w.stall(w.Context(), c)
		w.write(written)
		current := fmt.Sprint("1@", w.version.Load())
		w.expect(c, cache.Loaded, current)
		old.finish(nil)
		w.expect(c, cache.Hit, current)
	}
}

func ownerCancelsWhileOthersWait(w *world) {
	c := w.process()
	ctx, cancel := context.WithCancel(w.Context())
	owner := w.stall(ctx, c)
	other := w.waiter(c)
	cancel()
	if got := <-owner.done; !errors.Is(got.err, context.Canceled) {
		w.Errorf("the owner got %v", got.err)
	}
	owner.resume <- nil
	w.check(<-other, cache.Loaded, "1@0")
	w.expectQueries(1)
}

func loadFailsWhileOthersWait(w *world) {
	c := w.process()
	owner := w.stall(w.Context(), c)
	near, far, seed := w.waiter(c), w.waiter(w.process()), w.cell(w.seed())
	if got := owner.finish(errQuery); !errors.Is(got.err, errQuery) {
		w.Errorf("the owner got %v", got.err)
	}
	w.check(<-near, cache.Uncacheable, "")
	w.check(<-far, cache.Loaded, "1@0") // the lock went at once, and no error was stored
	if w.cell(w.seed()) != seed {
		w.Error("the failure changed a seed")
	}
}

func constant(value string) cache.Loader {
	return func(context.Context, []string) ([]cache.LoadedValue, error) {
		return []cache.LoadedValue{{Value: value}}, nil
	}
}

func nullMarker(w *world) {
	c := w.process()
	w.check(w.get(w.Context(), c, constant("")), cache.Loaded, "")
	w.expect(c, cache.Hit, "")
	w.write(w.key())
	w.expect(c, cache.Loaded, "1@1")

	w.write(w.key())
	w.policy.NullTTL = 20 * time.Millisecond
	w.check(w.get(w.Context(), c, constant("")), cache.Loaded, "")
	testenv.Eventually(w, "the marker lapses", func() bool { return w.cell(w.key()) == "" })
}

func hugeValue(w *world) {
	c, largest := w.process(), strings.Repeat("x", 1<<20)
	w.check(w.get(w.Context(), c, constant(largest+"x")), cache.Loaded, largest+"x")
	// Nobody claims it again, so nobody is kept waiting for a value that cannot be stored.
	got := w.get(w.Context(), w.process(), w.query)
	w.check(got, cache.Uncacheable, "")
	if got.Miss != runtime.MissTooLarge {
		w.Errorf("the reason is %q", got.Miss)
	}
	w.write(w.seed())
	w.check(w.get(w.Context(), c, constant(largest)), cache.Loaded, largest)
	w.expect(c, cache.Hit, largest)
}

// A counter is a store that counts round trips.
type counter struct {
	cache.Store
	trips *atomic.Int64
}

func (s counter) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	s.trips.Add(1)
	return s.Store.Do(ctx, ops, keys, size, cells)
}

func firstReadIsClaimedInOneTrip(w *world) {
	s := counter{w.store, new(atomic.Int64)}
	c := cache.NewCache(s, w.tasks())
	w.wanted = func() cache.Entry {
		e := w.entry(1)
		e.ClaimIfAbsent = true
		return e
	}
	slow := w.stall(w.Context(), c)
	if trips := s.trips.Load(); trips != 1 {
		w.Errorf("%d trips before the query", trips)
	}
	w.check(slow.finish(nil), cache.Loaded, "1@0")
	w.expect(c, cache.Hit, "1@0") // the claim leaves a value alone
	w.write(w.seed())
	w.expect(c, cache.Loaded, "1@1")
}

// plant overwrites a cell that is there.
func (w *world) plant(key, value string) { w.do(fill(key, cache.Token(w.cell(key)), value)) }

func corruptValues(w *world) {
	c := w.process()
	w.policy.LockWait = 0 // taking rubbish for a lock then shows as Uncacheable
	w.expect(c, cache.Loaded, "1@0")
	damages := []func(string) string{
		func(string) string { return `{"id": 1, "from": "another program"}` },
		func(string) string { return "\xf8 not a fence" },
		func(good string) string { return "\xf6" + good[1:] },
		func(good string) string { return good + "x" },
	}
	for i := range len(w.cell(w.key())) - 1 {
		damages = append(damages, func(good string) string { return good[:i+1] })
		if at := i + 1; at > cache.TokenSize { // an entry's own token may be anything
			damages = append(damages, func(good string) string { return good[:at] + string([]byte{^good[at]}) + good[at+1:] })
		}
	}
	for _, damage := range damages {
		w.plant(w.key(), damage(w.cell(w.key())))
		w.expect(c, cache.Loaded, "1@0")
	}
	w.plant(w.seed(), "not a seed")
	w.expect(c, cache.Loaded, "1@0")
	w.expect(c, cache.Hit, "1@0")
}

func valueOfAnotherShapeOrKey(w *world) {
	c := w.process()
	w.expect(c, cache.Loaded, "1@0")
	w.policy.Shape++
	w.expect(c, cache.Loaded, "1@0")

	neighbour := []cache.Entry{w.entry(65)} // it has the same seeds
	w.do(claim(neighbour[0], ""))
	w.plant(neighbour[0].Key, w.cell(w.key()))
	if c.ReadEntries(w.Context(), neighbour); neighbour[0].Found() {
		w.Errorf("row 65 is %q", neighbour[0].Value)
	}
}

// onOwner runs a command on each server, of which a Cluster lets only one obey.
func (w *world) onOwner(args ...any) {
	obeyed := len(w.servers) == 0
	for _, server := range w.servers {
		obeyed = server.Do(w.Context(), args...).Err() == nil || obeyed
	}
	if !obeyed {
		w.Fatalf("no server ran %v", args)
	}
}

func keyOfAnotherType(w *world) {
	for _, key := range []string{w.key(), w.seed(), w.entry(2).Key} {
		w.onOwner("RPUSH", key, "foreign")
		w.onOwner("EXPIRE", key, 3600)
	}
	w.expect(w.process(), cache.Loaded, "1@0")
	w.expect(w.process(), cache.Hit, "1@0")
	w.write(w.entry(2).Key)
}

func seedOutlivesEntry(w *world) {
	brief := func(row int) cache.Op {
		op := claim(w.entry(row), "")
		op.SeedTTL = 200 * time.Millisecond
		return op
	}
	w.do(brief(65), claim(w.entry(1), ""), brief(129))
	w.do(brief(2)) // after the others, so its seed is the last that could expire early
	testenv.Eventually(w, "a seed that nobody extended expires", func() bool { return w.cell(w.entry(2).Seeds[1]) == "" })
	if w.cell(w.seed()) == "" {
		w.Error("a seed expired before the longest claim on it")
	}
}

// The keys are more than Lua can unpack, and fall in every stripe.
func manyRowsOneLoad(w *world) {
	c := w.process()
	var cells []string
	for _, want := range []cache.State{cache.Loaded, cache.Hit, cache.Loaded} {
		entries := make([]cache.Entry, 3000)
		for i := range entries {
			entries[i] = w.entry(i)
			cells = append(cells, entries[i].Key, entries[i].Key+":a", entries[i].Key+":b")
		}
		c.ReadEntries(w.Context(), entries)
		err := c.Resolve(w.Context(), entries, w.query)
		c.AwaitFills()
		for i, e := range entries {
			w.check(outcome{e, err}, want, fmt.Sprintf("%d@%d", i, w.version.Load()))
		}
		if want == cache.Hit {
			w.write(cells[:9000]...)
		}
	}
	w.expectQueries(2)
}

func stampede(w *world) {
	const readers = 500
	processes := []*cache.Cache{w.process(), w.process(), w.process(), w.process()}
	load := func(ctx context.Context, names []string) ([]cache.LoadedValue, error) {
		for w.policy.Waits.Load()+uint64(w.queries.Load()) < readers-1 && ctx.Err() == nil {
			time.Sleep(time.Millisecond) // until every other reader waits, or has queried
		}
		return w.query(ctx, names)
	}
	var reads []<-chan outcome
	for i := range readers {
		reads = append(reads, w.begin(w.Context(), processes[i%len(processes)], load))
	}
	for _, read := range reads {
		if got := <-read; got.err != nil || !got.Found() || got.Value != "1@0" {
			w.Fatalf("got %+v", got)
		}
	}
	w.expectQueries(1)
}

// A straggler is a store whose first read gets its seeds, and only later its entry, as
// can happen when they are on different servers.
type straggler struct {
	cache.Store
	once    *sync.Once
	between func()
}

func (s straggler) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	var seeds []string
	s.once.Do(func() {
		seeds, _ = s.Store.Do(ctx, nil, keys[1:], size, nil)
		s.between()
	})
	cells, err := s.Store.Do(ctx, ops, keys[:len(keys)-len(seeds)], size, cells)
	return append(cells, seeds...), err
}

func seedsAreReadBeforeTheClaim(w *world) {
	var owner stall
	late := cache.NewCache(straggler{w.store, new(sync.Once), func() { owner = w.stall(w.Context(), w.process()) }}, w.tasks())
	entries := []cache.Entry{w.entry(1)}
	late.ReadEntries(w.Context(), entries)
	done := make(chan error, 1)
	go func() { done <- late.Resolve(w.Context(), entries, w.query) }()
	testenv.Eventually(w, "the late reader waits or loads", func() bool { return w.policy.Waits.Load() > 0 || len(done) > 0 })
	owner.finish(nil)
	err := <-done
	w.check(outcome{entries[0], err}, cache.Loaded, "1@0")
	w.expectQueries(1)
}

// storeDue caches the wanted entry, and returns once it is due. It is then far from expiring.
func (w *world) storeDue(c *cache.Cache) {
	// Only expire_at gives a value that is due soon and yet lives long.
	var got outcome
	testenv.Eventually(w, "the entry is stored before its moment", func() bool {
		soon := time.Now().Add(200 * time.Millisecond).Truncate(time.Second).Add(time.Second)
		w.policy.ExpireAt = &cache.Daily{Zone: time.FixedZone("", -int(soon.Unix()%86400))}
		got = w.get(w.Context(), c, w.query)
		w.policy.ExpireAt = nil
		inTime := got.RefreshAt <= soon.UnixMilli()
		if !inTime {
			w.write(got.Key)
			w.version.Store(0)
			w.queries.Store(0)
		}
		return inTime
	})
	testenv.Eventually(w, "the entry is due", func() bool { return !got.Resolved(cache.NowMilli()) })
}

// refreshing caches row 1 as already due, changes it behind the cache's back,
// and stalls the refresh that the next read starts.
func (w *world) refreshing(c *cache.Cache) stall {
	w.storeDue(c)
	w.version.Add(1)
	refresh := w.stall(w.Context(), c)
	w.check(<-refresh.done, cache.Hit, "1@0")
	return refresh
}

func dueEntryIsRefreshedOnce(w *world) {
	processes := []*cache.Cache{w.process(), w.process(), w.process()}
	refresh := w.refreshing(processes[0])
	for i := range 60 {
		w.expect(processes[i%3], cache.Hit, "1@0")
	}
	refresh.resume <- nil
	testenv.Eventually(w, "the refresh is stored", func() bool {
		got := w.get(w.Context(), processes[1], w.query)
		return got.State == cache.Hit && got.Value == "1@1" && got.Resolved(cache.NowMilli())
	})
	w.expectQueries(2)
	if n := w.policy.Refreshes.Load(); n != 1 {
		w.Errorf("counted %d refreshes", n)
	}
}

func refreshWriteFill(w *world) {
	c := w.process()
	refresh := w.refreshing(c)
	w.write(w.key())
	w.expect(c, cache.Loaded, "1@2")
	refresh.resume <- nil
	testenv.Eventually(w, "the refresh ends", func() bool { return w.cell(w.key()+":!refresh") == "" })
	w.expect(c, cache.Hit, "1@2")
}

func refreshFails(w *world) {
	c := w.process()
	ended := func() bool { return !c.IsRefreshing(w.key()) }
	w.refreshing(c).resume <- errQuery
	testenv.Eventually(w, "the refresh has failed", ended)
	for range 20 {
		w.expect(c, cache.Hit, "1@0")
		testenv.Eventually(w, "the next attempt has ended", ended)
	}
	w.expectQueries(2) // the next attempt waits for the lock to expire
}

func readersRaceWriters(w *world) {
	processes := []*cache.Cache{w.process(), w.process()}
	w.policy.TTL, w.policy.RefreshShare = 20*time.Millisecond, 0.9
	const readPace = 200 * time.Microsecond
	var stop atomic.Bool
	var found atomic.Int64
	var all sync.WaitGroup
	defer all.Wait()
	defer stop.Store(true)
	pause := func(seed int64, most time.Duration) {
		time.Sleep(time.Duration(rand.New(rand.NewPCG(1, uint64(seed))).Int64N(int64(most))))
	}
	load := func(ctx context.Context, names []string) ([]cache.LoadedValue, error) {
		defer pause(w.queries.Load(), 5*time.Millisecond)
		return w.query(ctx, names)
	}
	for _, written := range []string{w.key(), w.key(), w.seed()} {
		all.Go(func() {
			for !stop.Load() {
				w.write(written)
				pause(w.version.Load(), time.Duration(1+w.version.Load()%8)*10*time.Millisecond)
			}
		})
	}
	for i := range 8 {
		all.Go(func() {
			for ; !stop.Load(); time.Sleep(readPace) {
				var version int64
				committed := w.version.Load()
				got := w.get(w.Context(), processes[i%2], load)
				if got.State == cache.Uncacheable {
					continue
				}
				found.Add(1)
				if _, err := fmt.Sscanf(got.Value, "1@%d", &version); err != nil || version < committed {
					w.Errorf("read %q (%v) after write %d had committed", got.Value, got.err, committed)
					return
				}
			}
		})
	}
	testenv.Eventually(w, "there has been enough racing", func() bool { return w.Failed() || found.Load() > 500 && w.version.Load() > 100 })
}
