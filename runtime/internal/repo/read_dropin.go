package repo

// CatalogVersion returns what changes with any definition that q assumes. It reports false if c
// may not use the cache.
func (c *Read) CatalogVersion(q *Query) (string, bool) {
	version, stands := q.assumptions.Version()
	if !stands {
		c.skipCache(assumptionsChanged)
	}
	return version, c.cached
}

var leftToThePool = neverCached("its arguments, its options or the pool's settings are not ones that the cache can follow")

// CountDirect records that package dropin sends c's query to the pool itself. The caller calls
// done once it has the whole answer.
func (c *Read) CountDirect(q *Query) (done func()) {
	c.Queries.Add(1)
	c.skipCache(&leftToThePool)
	c.noteMiss(c.whyUncached())
	if !c.isCounted() {
		return func() {}
	}
	c.tallyCall(q.state)
	return q.state.beginLoad()
}

// SessionVaries reports whether the pool may set up a connection differently for each caller.
func (q *Query) SessionVaries() bool { return q.sessions.Varied() }
