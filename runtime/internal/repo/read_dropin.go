package repo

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
	c.countCall(q.state)
	return q.state.beginLoad()
}

// SessionVaries reports whether the pool may set up a connection differently for each caller.
func (q *Query) SessionVaries() bool { return q.sessions.Varied() }
