package faults

// A mutation takes one safeguard out of a file under runtime/internal.
type mutation struct {
	name string
	// caughtBy is a scenario, "scenario/the start of one fault's name", which is quicker, or
	// the name of a test that reports a broken promise.
	caughtBy       string
	file, old, new string
}

var mutations = append([]mutation{
	{"token_check", "outages/slow loads", "store/load.lua",
		`if cell == '' or fenced(cell) or cell:sub(2, 17) ~= token then`, `if fenced(cell) then`},
	{"fence", "crashes/SIGKILL before the release", "fleet/commit.go",
		`answers, err := c.backend.sendWriterOps(context.WithoutCancel(ctx), f.inUse, f.fencing.OpsBeforeCommit()...)
	if err == nil && viewIsCurrent { // an old view may lack a process, which only the journal will reach
		f.fencing.RecordAnswers(answers)`, `_, err := c.backend.sendWriterOps(context.WithoutCancel(ctx), f.inUse, f.writer.Release(f.keys))
	if err == nil && viewIsCurrent {`},
	{"joining_a_claimed_load", "outages/slow loads", "cache/flight.go",
		`key := flightKey{e.Key, e.Token()}
		if e.ours {`, `key := flightKey{e.Key, e.Token()}
		for other, f := range c.flights {
			if other.key == e.Key {
				flights[i] = f
			}
		}
		if flights[i] != nil {
			continue
		}
		if e.ours {`},
	{"joining_an_unclaimed_load", "outages/slow loads", "task/next.go",
		`if r == nil || r.cancel != nil {`, `if r == nil {`},
	// Blank rows keep the history's note that the write was journalled, so that the
	// mutant gets the full allowance.
	{"journal", "outages/one worker cut off", "fleet/commit.go",
		`err = AppendJournal(ctx, tx, set.Changes)`, `err = AppendJournal(ctx, tx, make([]reach.Change, len(set.Changes)))`},
	{"wait_of_an_unfenced_write", "outages/one worker cut off", "fleet/commit_wait.go",
		`&& o.committer.waitForDrain`, `&& !o.committer.waitForDrain`},
	{"wait_despite_cancellation", "stalls/stalled writers, and", "fleet/commit_wait.go",
		`context.WithoutCancel(ctx), trustPeriod`, `ctx, trustPeriod`},
	{"stop_without_postgres", "outside/workers cut off", "fleet/heartbeat.go",
		`staleIfDown:  staleIfDown`, `staleIfDown: time.Hour`},
	{"standby_check", "load/pools", "repo/retry.go",
		`ParameterStatus("in_hot_standby") == "on"`, `ParameterStatus("in_hot_standby") == "never"`},
	{"server_identity", "outages/restart", "fleet/backend_flush.go",
		`b.Clear(ctx, epochs)`, `b.Clear(ctx, epochs[:0])`},
	{"plan_check", "two_builds/rolling", "cache/keys.go",
		`range otherPlans[name] {`, `range otherPlans[name][:0] {`},

	{"deferred_triggers", "stalls/stalled", "fleet/commit_news.go",
		`SET CONSTRAINTS ALL IMMEDIATE`, `SELECT`},
	{"one_change_to_store", "stalls/stalled", "fleet/commit_news.go",
		`len(set.Changes) != 1`, `len(set.Changes) == 0`},
	{"spilled_news", "outside/bulk", "fleet/commit_news.go",
		` || state != newsOpen
`, `
`},
	{"report_of_a_whole_table", "outside/bulk", "../../test/system/faults/builds/plain/support_gen.sql",
		`right(current_setting(tally, true), 1) = '!'`, `true`},
	{"notice_of_a_reset", "outside/bulk", "fleet/commit_news.go",
		`if set.newsLost {`, `if false {`},
	{"news_of_a_transaction", "uncaptured/bulk", "repo/tx.go",
		`s.Tx.Changeset.QueueTakeNews(b)`, `new(fleet.Changeset).QueueTakeNews(b)`},
	{"news_of_a_joined_transaction", "uncaptured/joined", "fleet/commit_news.go",
		`set.journalMayHaveNews || set.Joined || state != newsOpen`, `set.journalMayHaveNews || !set.Joined && state != newsOpen`},
	{"mark_of_a_joined_transaction", "uncaptured/joined", "fleet/commit_news.go",
		`WHERE coalesce(current_setting('hotrepo.news', true), '') = ''`, `WHERE false`},

	{"news_of_an_add_that_can_be_repeated", "stalls/stalled writers, and", "../engine/write.go",
		`added, err = c.Upsert(ctx, l, add, Values{}, t.decodeInto(rows))`, `insert := statement.Insert(t.model, []Values{add}, nil, nil)
	_, err = s.inner.DB.Pool.Exec(ctx, insert.SQL, insert.Sent()...)
	added = err == nil
	err = nil`},
	{"news_of_a_statement_on_conn", "conn/stalled", "dropin/sender.go",
		`write.QueueTakeNews(whole)`, ``},
	{"news_of_a_transaction_on_conn", "conn/stalled", "dropin/tx.go",
		`t.write.QueueTakeNews(b)`, ``},
	{"read_path_of_conn", "conn/stalled", "dropin/read.go",
		`found, err := call.Result(ctx, r.query, values)`, `found, err := call.Result(ctx, r.query, values)
	if kept, had := r.conn.warned.LoadOrStore(r.text+values[0].Data, found); had {
		found = kept.([]string)
	}`},

	{"wait_for_the_lease", "long_lease/lagging", "fleet/commit.go",
		`time.Sleep(f.lease)`, ``},
	{"wait_before_commit", "long_lease/lagging", "fleet/commit.go",
		`time.Sleep(f.lease)`, `defer time.Sleep(f.lease)`},
	{"end_of_the_held_lease", "TestAFencedCopyEndsWithItsLease", "store/local_log.go",
		`time.Duration(s.heard.Load())+lease`, `time.Duration(s.heard.Load())+lease+25*time.Millisecond`},
	{"drop_of_own_copies", "lease/stalled", "fleet/commit.go",
		`c.backend.dropCopiesOf(f.keys)`, ``},
	{"lease_from_the_ping", "long_lease/lagging", "store/redis_subscription.go",
		`HeardUntil(sent)`, `HeardUntil(max(sent, task.Now()))`},
	{"wait_after_a_lost_fence", "long_lease/rows evicted", "fleet/commit.go",
		`outcome.copiesEnd = task.Now() + f.lease`, ``},
	{"mark_before_the_fetch", "lease/lagging", "store/local.go",
		`position: position,`, `position: t.log.Position(),`},
	{"sole_writer", "stalls/stalled writers, and", "store/write.lua",
		`redis.call('PEXPIRETIME', key) == tonumber(reservation) and `, ``},
	{"release_ends_the_mark", "TestOvertakenWriteStoresNothing", "store/write.lua",
		`    if kind == 'p' and`, `    if not fencing and not held and not touched and all ~= '' then fences[key] = nil end
    if kind == 'p' and`},
	{"withdrawal_of_an_increment", "lease/cancelled", "repo/write_sum.go",
		`c.ownChanges.Confirm = b.confirm`, ``},

	{"seeds_in_other_stripes", "queries_cluster/stalled", "cache/querykeys.go",
		`unclaimed = late.appendSeed(unclaimed, seed)`, ``},
	{"lease_of_each_server", "TestACopyNeedsTheLeaseOfEachShard", "store/local.go",
		`c.stripes |= cache.StripesOf(keys)`, `c.stripes = cache.StripesOf([]string{c.Key})`},
	{"owner_of_a_cached_row", "tenants/SIGKILL", "repo/read_row.go",
		`!c.Owns(c.t.Model(), row)`, `row == ""`},
	{"seeds_of_a_tenant", "tenants/SIGKILL", "../reach/cell.go",
		`t.cell(Members, by, row); ok {`, `t.cell(Members, by, row); ok && by[len(by)-1] != t.Tenant {`},
	{"key_of_a_secret", "tenants/SIGKILL", "repo/read_lookup.go",
		`Digest(key, f.Data)`, `Digest(key[:0], f.Data)`},
	{"seed_of_a_compared_secret", "tenants/SIGKILL", "../reach/query.go",
		`Digest(q.key, field)`, `Digest(q.key[:0], field)`},
	{"moment_of_a_result", "tenants/SIGKILL", "repo/read_query.go",
		`p.HasEnded = q.hasExpired`, ``},
}, lateMutations()...)
