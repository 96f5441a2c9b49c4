package cache_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestLateSeeds(t *testing.T) {
	conform(t, resultDependsOnTheRowItReached, warmResultTakesOneTrip,
		queryWriteTake, queryLookWriteTake, releaseOvertakesItsNote, predictionIsWrong,
		writeToAnotherRowDuringTheLoad, tooManyWritesDuringTheLoad, releaseLogIsLostDuringTheLoad, flushDuringTheLoad,
		anotherBuildFlushesDuringTheLoad, anotherBuildReleasesAnAbandonedFence,
		onlyACurrentLoadIsValidated, lateSeedIsFenced, tracedQueryWriteJoin, waitersShareATracedLoad, secondReadWaitsForTheFill,
		unreadableStripeIsLeftAlone, damagedTracedValues, tracedEntryIsRefreshed, tracedReadersRaceWriters,
	)
}

// A family is a world whose one query follows a pointer to a child. It reads "n@v", where n
// is the child and v counts the writes to it. The pointer's seed is known, and the child's is traced.
type family struct {
	*world
	space    *cache.KeySpace
	readable cache.StripeSet
	last     cache.PackedSeeds // as a hint would have it

	pointer  atomic.Int64
	versions [3]atomic.Int64
}

var childID = &model.Column{Name: "id", Format: codec.Text.Format, Traits: model.Scope}

func childSeed(n int64) reach.Cell {
	return reach.Cell{Kind: reach.Members, Table: "child", By: []*model.Column{childID}, Values: []string{strconv.FormatInt(n, 10)}}
}

var pointerSeed = reach.Cell{Kind: reach.Members, Table: "pointer"}

func newFamily(w *world) *family {
	table := func(name string, traced bool) *reach.Table {
		return &reach.Table{Table: &model.Table{Spec: model.Spec{Name: name}}, Traced: traced}
	}
	stripes := 1
	if len(w.servers) > 1 {
		stripes = cache.StripeCount
	}
	f := &family{world: w, readable: cache.AllStripes}
	f.space = cache.NewKeySpace(w.root, stripes, []*reach.Table{table("pointer", false), table("child", true)})
	at := f.space.PlaceOfResult("q", []reach.Cell{pointerSeed}, []string{"child"})
	w.wanted = func() cache.Entry {
		return cache.Entry{Name: "q", Key: at.Key, Seeds: at.Seeds, Policy: w.policy, Late: at.NewLateSeedState(f.last, f.readable)}
	}
	w.answer = func(string) cache.LoadedValue {
		n := f.pointer.Load()
		return cache.LoadedValue{Value: fmt.Sprintf("%d@%d", n, f.versions[n].Load()), LateSeeds: []reach.Cell{childSeed(n)}}
	}
	return f
}

// keyOf returns the key of a seed of members, which sorts after those of its epoch and before its plan's.
func (f *family) keyOf(seed reach.Cell) string {
	return f.space.PlaceOfResult("", []reach.Cell{seed}, nil).Seeds[1]
}

// send applies a writer's op on store, as a process does.
func (f *family) send(store cache.Store, op cache.Op) {
	ops := []cache.Op{op}
	_, err := cache.NewCache(store, nil).ApplyWriterOps(f.Context(), f.space.ReleaseLogOps(ops), ops)
	if err != nil {
		f.Error(err)
	}
}

var transactions atomic.Uint64

func (f *family) transact(seed reach.Cell, commit func()) {
	writer, keys := cache.NewWriter(transactions.Add(1)), []string{f.keyOf(seed)}
	f.send(f.store, writer.Fence(keys))
	commit()
	f.send(f.store, writer.Release(keys))
}

func (f *family) edit(n int64)  { f.transact(childSeed(n), func() { f.versions[n].Add(1) }) }
func (f *family) point(n int64) { f.transact(pointerSeed, func() { f.pointer.Store(n) }) }

// editOthers releases the seeds of more children than any release log remembers.
func (f *family) editOthers() {
	keys := make([]string, 3000)
	for i := range keys {
		keys[i] = f.keyOf(childSeed(int64(100 + i)))
	}
	f.send(f.store, cache.Writer("").Release(keys))
}

func (f *family) expectMiss(c *cache.Cache, state cache.State, value string, reason runtime.MissReason) outcome {
	f.Helper()
	got := f.get(f.Context(), c, f.query)
	f.check(got, state, value)
	if got.Miss != reason {
		f.Fatalf("the reason is %q, want %q", got.Miss, reason)
	}
	return got
}

// A spy is a store that calls before ahead of each round trip.
type spy struct {
	cache.Store
	before func(ops []cache.Op)
}

func (s spy) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	s.before(ops)
	return s.Store.Do(ctx, ops, keys, size, cells)
}

// beforeTheLateTake returns a process that calls f once, just before it takes tokens after a load.
func (f *family) beforeTheLateTake(do func()) *cache.Cache {
	var once sync.Once
	return cache.NewCache(spy{f.store, func(ops []cache.Op) {
		if len(ops) > 0 && ops[0].Kind == cache.Take {
			once.Do(do)
		}
	}}, f.tasks())
}

func resultDependsOnTheRowItReached(w *world) {
	f, c := newFamily(w), w.process()
	f.expectMiss(c, cache.Loaded, "0@0", runtime.MissFirstRead)
	f.edit(1)
	f.expect(f.process(), cache.Hit, "0@0")
	f.edit(0)
	got := f.expectMiss(c, cache.Loaded, "0@1", runtime.MissDropped)
	if table, _ := cache.Subject(got.Blamed); table != "child" {
		f.Errorf("it blames %s", got.Blamed)
	}
	f.point(1)
	f.expectMiss(c, cache.Loaded, "1@1", runtime.MissDropped)
	f.edit(0)
	f.expect(c, cache.Hit, "1@1")
	f.expectQueries(3)
}

func warmResultTakesOneTrip(w *world) {
	f, s := newFamily(w), counter{w.store, new(atomic.Int64)}
	c := cache.NewCache(s, f.tasks())
	got := f.get(f.Context(), c, f.query)
	for last, want := range map[cache.PackedSeeds]int64{got.PackedLateSeeds(): 1, "": 2} {
		f.last = last
		s.trips.Store(0)
		f.expect(c, cache.Hit, "0@0")
		if trips := s.trips.Load(); trips != want {
			f.Errorf("%d trips with the late seeds %q, want %d", trips, last, want)
		}
	}
}

// Without the second look at the release log, the old row would be stored under the new token.
func queryWriteTake(w *world) {
	f, c := newFamily(w), w.process()
	slow := f.stall(f.Context(), c)
	f.edit(0)
	f.check(slow.finish(nil), cache.Loaded, "0@0")
	f.expectMiss(c, cache.Loaded, "0@1", runtime.MissBeingWritten)
	f.expect(c, cache.Hit, "0@1")
}

func onlyACurrentLoadIsValidated(w *world) {
	f, c := newFamily(w), w.process()
	validated, wanted := make(chan string, 2), f.wanted
	f.wanted = func() cache.Entry {
		e := wanted()
		e.OnValidated = func(e *cache.Entry) { validated <- e.Value }
		return e
	}
	slow := f.stall(f.Context(), c)
	f.edit(0)
	f.check(slow.finish(nil), cache.Loaded, "0@0")
	f.expect(c, cache.Loaded, "0@1")
	if first := <-validated; first != "0@1" {
		f.Errorf("%q was validated", first)
	}
}

// A look that came before the take would not see this write.
func queryLookWriteTake(w *world) {
	f := newFamily(w)
	c := f.beforeTheLateTake(func() { f.edit(0) })
	f.expect(c, cache.Loaded, "0@0")
	f.expect(c, cache.Loaded, "0@1")
}

// A piecemeal is a store that applies ops one at a time, and calls between after the first.
type piecemeal struct {
	cache.Store
	between func()
}

func (s piecemeal) Do(ctx context.Context, ops []cache.Op, _ []string, _ int, answers []string) (_ []string, err error) {
	for i := range ops {
		answers, err = s.Store.Do(ctx, ops[i:i+1], nil, 0, answers)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			s.between()
		}
	}
	return answers, nil
}

// The load ends in the middle of a drain. Were the row's seed released first, the release log would vouch for its new token.
func releaseOvertakesItsNote(w *world) {
	f, c := newFamily(w), w.process()
	slow := f.stall(f.Context(), c)
	f.versions[0].Add(1)
	drain := piecemeal{f.store, func() { f.check(slow.finish(nil), cache.Loaded, "0@0") }}
	f.send(drain, cache.Writer("").Release([]string{f.keyOf(childSeed(0))}))
	f.expect(c, cache.Loaded, "0@1")
}

// Had the load trusted its prediction, the result would depend on the child that it has left.
func predictionIsWrong(w *world) {
	f, c := newFamily(w), w.process()
	f.expect(c, cache.Loaded, "0@0")
	f.point(1)
	f.expect(c, cache.Loaded, "1@0")
	f.edit(1)
	f.expect(c, cache.Loaded, "1@1")
}

func writeToAnotherRowDuringTheLoad(w *world) {
	f, c := newFamily(w), w.process()
	slow := f.stall(f.Context(), c)
	f.edit(1)
	f.edit(2)
	slow.finish(nil)
	f.expect(c, cache.Hit, "0@0")
}

func tooManyWritesDuringTheLoad(w *world) {
	f := newFamily(w)
	slow := f.stall(f.Context(), f.process())
	f.edit(0)
	f.editOthers()
	slow.finish(nil)

	// The late seeds were stored, so the next load needs no release log, in whatever process.
	slow = f.stall(f.Context(), f.process())
	f.editOthers()
	f.check(slow.finish(nil), cache.Loaded, "0@1")
	f.expect(f.process(), cache.Hit, "0@1")
}

func releaseLogIsLostDuringTheLoad(w *world) {
	f, c := newFamily(w), w.process()
	slow := f.stall(f.Context(), c)
	f.edit(0)
	seed := f.keyOf(childSeed(0))
	log := []string{seed[:len(seed)-len("members:id=0")] + "releases"}
	f.do(cache.Writer("").Release(log))
	f.do(cache.Op{Kind: cache.Take, Keys: log, Value: "another!", SeedTTL: time.Hour})
	slow.finish(nil)
	f.expect(c, cache.Loaded, "0@1")
}

// A server that has lost writes is flushed by the epochs of its own stripes.
func flushDuringTheLoad(w *world) {
	f, c := newFamily(w), w.process()
	epoch := f.space.Table("child").Epochs()[cache.StripeOf(f.keyOf(childSeed(0)))]
	flush := func() {
		f.versions[0].Add(1)
		f.send(f.store, cache.Writer("").Release([]string{epoch}))
	}
	slow := f.stall(f.Context(), c)
	flush()
	slow.finish(nil)
	f.expect(c, cache.Loaded, "0@1")
	flush()
	f.expect(c, cache.Loaded, "0@2")
}

// sendUntraced applies a writer's op as a process does whose build traces no table.
func (f *family) sendUntraced(op cache.Op) {
	ops := []cache.Op{op}
	logOps := cache.NewKeySpace(f.root, 1, nil).ReleaseLogOps(ops)
	_, err := cache.NewCache(f.store, nil).ApplyWriterOps(f.Context(), logOps, ops)
	if err != nil {
		f.Error(err)
	}
}

func anotherBuildFlushesDuringTheLoad(w *world) {
	f, c := newFamily(w), w.process()
	epoch := f.space.Table("child").Epochs()[cache.StripeOf(f.keyOf(childSeed(0)))]
	slow := f.stall(f.Context(), c)
	f.versions[0].Add(1)
	f.sendUntraced(cache.Writer("").Release([]string{epoch}))
	slow.finish(nil)
	f.expect(c, cache.Loaded, "0@1")
}

// The writer dies after COMMIT. Its fence is met by a list that has the same seed.
func anotherBuildReleasesAnAbandonedFence(w *world) {
	f, c := newFamily(w), w.process()
	writer, keys := cache.NewWriter(transactions.Add(1)), []string{f.keyOf(childSeed(0))}
	slow := f.stall(f.Context(), c)
	f.send(f.store, writer.Fence(keys))
	f.versions[0].Add(1)
	f.sendUntraced(writer.ReleaseAbandoned(keys))
	slow.finish(nil)
	f.expect(c, cache.Loaded, "0@1")
}

func lateSeedIsFenced(w *world) {
	f, c := newFamily(w), w.process()
	f.transact(childSeed(0), func() {
		f.expect(c, cache.Loaded, "0@0")
		f.versions[0].Add(1)
		f.expectMiss(c, cache.Uncacheable, "", runtime.MissBeingWritten)
	})
	f.expect(c, cache.Loaded, "0@1")
	f.expect(c, cache.Hit, "0@1")
}

// The claim still stands after the write, and a call that joins it must not be handed its value.
func tracedQueryWriteJoin(w *world) {
	f, c := newFamily(w), w.process()
	for round, joiner := range []*cache.Cache{c, f.process()} {
		f.point(0)
		slow := f.stall(f.Context(), c)
		f.edit(0)
		late := f.waiter(joiner)
		f.check(slow.finish(nil), cache.Loaded, fmt.Sprint("0@", round))
		f.check(<-late, cache.Loaded, fmt.Sprint("0@", round+1))
	}
}

func waitersShareATracedLoad(w *world) {
	f, c := newFamily(w), w.process()
	slow := f.stall(f.Context(), c)
	here, there := f.waiter(c), f.waiter(f.process())
	slow.finish(nil)
	f.check(<-here, cache.Hit, "0@0")
	f.check(<-there, cache.Hit, "0@0")
	f.expectQueries(1)
}

func secondReadWaitsForTheFill(w *world) {
	f, resume := newFamily(w), make(chan struct{})
	c := f.beforeTheLateTake(func() { <-resume })
	entries := []cache.Entry{f.wanted()}
	c.ReadEntries(f.Context(), entries)
	err := c.Resolve(f.Context(), entries, f.query) // it returns though the tokens have yet to be taken
	f.check(outcome{entries[0], err}, cache.Loaded, "0@0")
	second := f.begin(f.Context(), c, f.query)
	close(resume)
	got := <-second
	f.check(got, cache.Hit, "0@0")
	if got.Miss != runtime.MissNone {
		f.Errorf("it counts as a miss: %s", got.Miss)
	}
	f.expectQueries(1)
}

func unreadableStripeIsLeftAlone(w *world) {
	f, c := newFamily(w), w.process()
	seed := f.keyOf(childSeed(0))
	if cache.StripeOf(seed) == cache.StripeOf(f.wanted().Key) {
		return // there is only one stripe
	}
	f.readable &^= cache.StripesOf([]string{seed})
	f.expect(c, cache.Loaded, "0@0")
	if f.cell(seed) != "" {
		f.Error("the load took a token there")
	}
	f.readable = cache.AllStripes
	f.expect(c, cache.Loaded, "0@0")
	hit := f.expectMiss(c, cache.Hit, "0@0", runtime.MissNone)
	f.last = hit.PackedLateSeeds()
	f.readable &^= cache.StripesOf([]string{seed})
	f.expectMiss(c, cache.Uncacheable, "", runtime.MissUnavailable)
}

func damagedTracedValues(w *world) {
	f, c := newFamily(w), w.process()
	f.expect(c, cache.Loaded, "0@0")
	key := f.wanted().Key
	for at := 1 + cache.TokenSize; at < len(f.cell(key)); at += 7 {
		good := f.cell(key)
		f.plant(key, good[:at]+string([]byte{^good[at]})+good[at+1:])
		f.expect(c, cache.Loaded, "0@0")
		f.plant(key, f.cell(key)[:at])
		f.expect(c, cache.Loaded, "0@0")
	}
	f.plant(key, string([]byte{cache.TagValue})+f.cell(key)[1:]) // as a build that does not trace would tag it
	f.expect(c, cache.Loaded, "0@0")
}

func tracedEntryIsRefreshed(w *world) {
	f, c := newFamily(w), w.process()
	f.storeDue(c)
	f.pointer.Store(1) // behind the cache's back, so that only a refresh finds the other child
	f.expect(c, cache.Hit, "0@0")
	testenv.Eventually(f, "the refresh ends", func() bool { return !c.IsRefreshing(f.wanted().Key) })
	f.expect(c, cache.Hit, "1@0")
	f.edit(0)
	f.expect(c, cache.Hit, "1@0")
	f.edit(1)
	f.expect(c, cache.Loaded, "1@1")
}

func tracedReadersRaceWriters(w *world) {
	f := newFamily(w)
	var returned [len(f.versions)]atomic.Int64 // of each child, by writes that have returned
	var done atomic.Bool
	var readers sync.WaitGroup
	for _, c := range []*cache.Cache{f.process(), f.process()} {
		for range 2 {
			readers.Go(func() {
				for !done.Load() {
					least := []int64{returned[0].Load(), returned[1].Load(), returned[2].Load()}
					got := f.get(f.Context(), c, f.query)
					var n, version int64
					_, _ = fmt.Sscanf(got.Value, "%d@%d", &n, &version) // there is none unless it is found
					if got.err != nil || got.Found() && version < least[n] {
						f.Errorf("got %q and %v, after the versions %d", got.Value, got.err, least)
					}
				}
			})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		f.point(random.Int64N(3))
		n := f.pointer.Load()
		f.edit(n)
		returned[n].Add(1)
	}
	done.Store(true)
	readers.Wait()
}
