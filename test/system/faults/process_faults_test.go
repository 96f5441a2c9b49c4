package faults

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/faults/history"
	"github.com/hotrepo/hotrepo/test/system/faults/worker"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A fault breaks something, mends it, and notes which promises that weakened.
type fault struct {
	name   string
	inject func(*run)
}

var kills = []fault{killAt(worker.Written), killAt(worker.Journalled), killAt(worker.Fenced), killAt(worker.Committing), killAt(worker.Committed)}

// common are the faults that suit every scenario.
var common = slices.Concat(kills, []fault{
	stalledCommit, postgresCrash, pausedWorker, joinedTransactions, bulkWrites, overload, slowLoads, largeRows, stalledWriters, stalledAndCutOff, laggingFeeds, lostFences, killedAfterAStall,
	cutLink, deafWorker, mangledCommands, frozenRedis, flushAll, evicting, full,
})

func (r *run) anyWorker() *process { return r.workers[r.random.IntN(len(r.workers))] }

func (r *run) replace(p *process) { r.workers[slices.Index(r.workers, p)] = r.startWorker() }

func (r *run) dieAt(o worker.Order) *process {
	p := r.anyWorker()
	r.order(o, p)
	testenv.Eventually(r, "a worker is killed "+string(o.DieAt), p.ended)
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		r.Fatalf("a worker ended by itself: %v", p.err)
	}
	return p
}

func killAt(step worker.Step) fault {
	return fault{"SIGKILL " + string(step), func(r *run) { r.replace(r.dieAt(worker.Order{DieAt: step, Cut: step == worker.Journalled})) }}
}

// Readers have copies from before the fence, and no release will drop them.
var killedAfterAStall = fault{"SIGKILL after a slow COMMIT", func(r *run) {
	for range 3 {
		r.replace(r.dieAt(worker.Order{DieAt: worker.Committed, Stall: true}))
		r.awaitHealth()
	}
}}

// A commit waits, written but not yet visible, for a standby that does not exist.
// It waits until its fences are old enough to be questioned, and one writer dies.
var stalledCommit = fault{"stalled COMMIT", func(r *run) {
	awaitStandby := func(name string) {
		testenv.Exec(r, r.postgres.URL(), `ALTER SYSTEM SET synchronous_standby_names = '`+name+`'`, `SELECT pg_reload_conf()`)
	}
	awaitStandby("absent")
	testenv.Eventually(r, "a COMMIT stalls", func() bool {
		return r.count(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`) > 0
	})
	r.linger(500 * time.Millisecond)
	p := r.anyWorker()
	p.kill()
	r.linger(2 * time.Second)
	awaitStandby("")
	r.replace(p)
}}

func (r *run) count(sql string) (n int) {
	r.check(r.trail.pool.QueryRow(r.Context(), sql).Scan(&n))
	return n
}

var postgresCrash = fault{"PostgreSQL crash", func(r *run) {
	r.during(func() {
		r.check(r.postgres.Kill())
		r.linger(time.Second)
		r.check(r.postgres.Restart())
		r.awaitHealth()
		time.Sleep(time.Second) // after which a pool tries a connection before it lends it
	}, &r.log.Unreachable)
}}

// The longer pauses get a worker struck off the roster.
var pausedWorker = fault{"paused worker", func(r *run) {
	p := r.anyWorker()
	r.check(p.cmd.Process.Signal(syscall.SIGSTOP))
	r.linger([]time.Duration{time.Second, 6 * time.Second}[r.random.IntN(2)])
	r.check(p.cmd.Process.Signal(syscall.SIGCONT))
}}

// ordered returns the fault of one worker's following an order for a while.
func ordered(name string, o worker.Order) fault {
	return fault{name, func(r *run) {
		p := r.anyWorker()
		r.order(o, p)
		r.linger(1500 * time.Millisecond)
		r.order(worker.Order{}, p)
	}}
}

var (
	cutLink    = ordered("one worker cut off from Redis", worker.Order{Cut: true})
	deafWorker = ordered("one worker deaf to Redis", worker.Order{Deaf: true})
)

// orderAll has every worker follow o until a count of theirs has grown by 100.
func (r *run) orderAll(o worker.Order, what string, count *int) {
	var before int
	r.locked(func() { before = *count })
	r.order(o, r.workers...)
	testenv.Eventually(r, what, func() (enough bool) {
		r.locked(func() { enough = *count > before+100 })
		return enough
	})
	r.order(worker.Order{}, r.workers...)
}

var mangledCommands = fault{"lost, late and repeated commands", func(r *run) {
	r.orderAll(worker.Order{Mangle: true}, "commands have been mangled", &r.mangled)
}}

var overload = fault{"overload", func(r *run) {
	for range 3 {
		r.orderAll(worker.Order{Crowd: 4}, "readers have given up", &r.gaveUp)
	}
}}

// A whole write, and the start of the next read, fit between a load's query and its fill.
var slowLoads = fault{"slow loads", func(r *run) {
	r.whileAll(worker.Order{Slow: true}, func() { r.linger(3 * time.Second) })
}}

var largeRows = fault{"large rows", func(r *run) {
	r.order(worker.Order{Pad: 500 << 10}, r.workers...)
	testenv.Eventually(r, "many rows are large", func() bool { return r.count(`SELECT count(*) FROM item WHERE pad <> ''`) >= worker.Rows/3 })
	r.linger(time.Second)
	r.order(worker.Order{}, r.workers...)
}}

// The pools fall back to a standby that is a second behind, and then the primary is back.
var strandedOnStandby = fault{"pools on a standby", func(r *run) {
	testenv.Exec(r, r.standby.URL(), `SELECT pg_wal_replay_pause()`)
	r.linger(time.Second)
	r.during(func() {
		r.link.Cut()
		r.linger(time.Second)
		r.link.Restore()
		r.awaitHealth()
		time.Sleep(time.Second) // after which a pool tries a connection before it lends it
	}, &r.log.Unreachable)
	testenv.Exec(r, r.standby.URL(), `SELECT pg_wal_replay_resume()`)
}}

var (
	deploy        = fault{"rolling deploy", func(r *run) { r.deploy(worker.Order{}) }}
	laggingDeploy = fault{"rolling deploy, with lagging feeds", func(r *run) { r.deploy(worker.Order{Lag: true}) }}
)

func (r *run) deploy(o worker.Order) {
	r.config, r.other = r.other, r.config
	testenv.Exec(r, r.postgres.URL(), r.config.Build.SupportSQL())
	for _, old := range slices.Clone(r.workers) {
		r.order(o, r.workers...)
		r.replace(old)
		r.order(o, r.workers...)
		if o.Lag {
			r.linger(1500 * time.Millisecond)
			r.order(worker.Order{}, r.workers...)
		}
		r.awaitHealth()
		r.linger(300 * time.Millisecond)
		r.stop(old)
	}
}

// whileAll has every worker follow o while f runs.
func (r *run) whileAll(o worker.Order, f func()) {
	r.order(o, r.workers...)
	f()
	r.order(worker.Order{}, r.workers...)
}

var (
	laggingFeeds = fault{"lagging feeds", func(r *run) {
		r.whileAll(worker.Order{Lag: true}, func() { r.linger(3 * time.Second) })
	}}
	joinedTransactions = fault{"joined transactions", func(r *run) {
		r.whileAll(worker.Order{Join: true}, func() { r.linger(2 * time.Second) })
	}}
	bulkWrites = fault{"bulk writes", func(r *run) {
		r.whileAll(worker.Order{Bulk: true}, func() { r.linger(2 * time.Second) })
	}}
	stalledWriters = fault{"stalled writers", func(r *run) {
		r.whileAll(worker.Order{Stall: true}, func() { r.linger(2 * time.Second) })
	}}
	// The journal's drain comes between another write's COMMIT and its release.
	stalledAndCutOff = fault{"stalled writers, and one cut off from Redis", func(r *run) {
		r.whileAll(worker.Order{Stall: true, Edits: true}, func() {
			r.order(worker.Order{Cut: true}, r.anyWorker())
			r.linger(4 * time.Second)
		})
	}}
)

// Workers are killed while they combine increments.
var counting = fault{"cancelled and killed increments", func(r *run) {
	for range 3 {
		r.orderAll(worker.Order{Count: true}, "increments have returned", &r.counted)
		p := r.anyWorker()
		r.order(worker.Order{Count: true}, p)
		r.linger(200 * time.Millisecond)
		p.kill()
		r.replace(p)
	}
}}

var outsideWrites = fault{"writes by another program", (*run).writeOutside}

// The workers can reach Redis, but cannot learn of what the other program writes.
var cutFromPostgres = fault{"workers cut off from PostgreSQL, while another program writes", func(r *run) {
	r.during(func() {
		r.link.Cut()
		r.writeOutside()
		r.linger(time.Second)
		r.link.Restore()
		r.awaitHealth()
		time.Sleep(time.Second) // after which a pool tries a connection before it lends it
	}, &r.log.Unreachable)
}}

func (r *run) writeOutside() {
	for id := range int64(worker.Rows) {
		w := history.Write{Stamp: int64(r.faults+1)<<8 + id, Outside: true, Call: history.Now(), Outcome: history.Acknowledged}
		err := worker.Shuffle(r.Context(), r.trail.pool, 1+id, w.Stamp)
		if errors.Is(err, runtime.ErrNotFound) {
			continue
		}
		r.check(err)
		w.Committed, w.Return = history.Now(), history.Now()
		r.locked(func() { r.log.Writes[w.Stamp] = w })
		r.linger(80 * time.Millisecond)
	}
}
