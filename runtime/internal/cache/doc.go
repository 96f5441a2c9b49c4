// Package cache is the protocol by which a cached value is never older than the last write.
// It is the package to read first. It sends no SQL and no Redis command: a [Loader] queries
// PostgreSQL for it, and a [Store] holds what it keeps.
//
// # Cells
//
// A cell is one key of the store, with an expiry. It is in one of these states:
//
//	absent --claim--> token --fill--> token and value
//	any    --fence--> fenced by some writers --last release--> absent
//	                  fenced by a sole writer --put--> token and value
//
// A token is a name that is never given twice. Each arrow is an [Op], which the store applies
// atomically. They are defined in cell.go.
//
// # A read
//
// An [Entry] is a value that a call wants, such as a row or a query's result. [Cache.ReadEntries]
// fetches its cell, and on a hit that is all. On a miss, [Cache.Resolve] claims the cell, which
// leaves a new token in it. Only then does it query PostgreSQL, and it fills the cell only if
// the token is still there. That settles the race which a plain SET loses:
//
//  1. A reader queries, and gets the old row.
//  2. A writer commits, and invalidates the cell.
//  3. The reader stores the old row.
//
// Step 2 has removed the token from before step 1, so step 3 does nothing. The caller has its
// answer before the fill (fill.go). An entry that is likely to be absent is claimed in the round
// trip that reads it (exchange.go). One whose value is too large is filled with word of that, so
// that nobody waits for it again. Each entry that is no hit has the reason in [Entry.Miss].
//
// The claim is also a lock against a stampede. Callers in one process share the claimant's load
// (flight.go), and other processes watch the cell until it is filled (poll.go). A value that is
// past its TTL is old but still right, so it is served while one caller loads it again
// (refresh.go). A [Policy] has those times.
//
// # A write
//
// A writer fences each cell that its transaction has changed, then commits, and then releases
// the cells. A fenced cell is read from PostgreSQL, and is never filled. So there is no moment
// after COMMIT at which the old value can be served, even if the writer dies then. [Fencing]
// gives the ops, and package fleet sends them before and after the COMMIT.
//
// A fence names its transaction, as a [Writer]. No timeout can know that a COMMIT has ended, so
// a reader who meets an old fence adds it to the [Suspects], about which PostgreSQL is asked.
//
// # Seeds
//
// A write knows its rows, and cannot know every list and result that has them. Those depend on
// seeds instead. A seed is a cell that only ever holds a token, and that stands for something
// which a write does know: the rows that have some author, say, or their titles. An entry
// records the tokens that its seeds had before its load, and is valid while they still have
// them. So to fence one seed invalidates any number of entries.
//
// Package reach decides which seeds a read has, and which a change reaches. A table's epoch is
// the seed of all its entries, and to flush a table is to invalidate its epoch. The result of a
// query with max_stale is the exception: it has no seeds, so only its age ends it.
//
// Two builds of the program may divide a table's rows among seeds differently. A build's way of
// doing so is its plan, and has a seed on which all its lists and lookups depend. A writer cannot
// name the seeds of another plan, so it fences that plan's seed instead.
//
// # Late seeds
//
// Some seeds are known only once the query has run: a page of articles depends on the authors
// that turn out to be on it. Those are late seeds. The query's SQL returns those authors beside
// its rows, package reach turns them into seeds, and their keys are stored with the value,
// as [PackedSeeds]. Their tokens must still be as good as ones from before the load, and late.go
// has the two ways to make sure of that:
//
//   - Predict. An outdated entry still names its late seeds, whose tokens are taken with the claim.
//   - Vouch. A table that can have late seeds also has a release log, which lists the latest
//     releases of those seeds (releaselog.go). It is read with the claim, and again as
//     the other tokens are taken after the load. A token serves if its seed was not released between.
//
// If neither holds, the keys are stored with no value, so that the next load can predict. A call
// that knows the keys fetches the late seeds with the entry, so a hit is still one round trip.
//
// A claim records only so many seeds, and only those in the entry's own stripe (see below). Any others
// are handled as late seeds too. The arguments give those, so they are always predicted.
//
// # Keys and stripes
//
// A [KeySpace] gives each cell its key, and a [Place] is an entry's key with those of its seeds.
// On a Cluster or on shards, the keys are spread over 64 stripes. A stripe is always on one
// server, so an op is atomic within it, and each stripe has its own epoch and release log.
//
// # What is elsewhere
//
// All this holds while every writer can reach the store, and the store forgets nothing but whole
// cells. Package fleet deals with the rest: outages, failovers, other programs' writes and
// other builds. Package store has the stores, and the copies that a process keeps for itself.
package cache
