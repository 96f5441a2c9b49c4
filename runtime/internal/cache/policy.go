package cache

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// maxGrace limits how long an entry is served after its TTL, while one caller
// refreshes it.
const maxGrace = 10 * time.Minute

// A Policy says how one kind of entry is stored, and counts what happens to it.
type Policy struct {
	// Shape is a fingerprint of the value's layout. Another shape is a miss.
	Shape uint64

	TTL, NullTTL      time.Duration
	Jitter            float64 // the largest share by which a TTL is shortened
	RefreshAhead      time.Duration
	RefreshShare      float64 // RefreshAhead as a share of the TTL
	ExpireAt          *Daily  // ends a value at the last such time within its TTL, if there is one
	LockTTL, LockWait time.Duration
	// HasEnded is set if a value can name a moment at which it ends, with no grace. It reports
	// whether that may have come by now, which is on this process's monotonic clock.
	HasEnded func(value string, now time.Duration) bool

	Waits, Refreshes atomic.Uint64

	typicalSize atomic.Int64 // the size of a value; 0 until one has been seen
}

// IsPastItsMoment reports whether value names a moment at which it ends, as the result of a query that
// compares with now() does, and a call that began at start may be past it. The TTL plays no part.
func (p *Policy) IsPastItsMoment(value string, start time.Duration) bool {
	return p.HasEnded != nil && p.HasEnded(value, start)
}

// Daily is a time of day.
type Daily struct {
	Hour, Minute int
	Zone         *time.Location
}

// last returns the latest occurrence of d that is not after t.
func (d *Daily) last(t time.Time) time.Time {
	year, month, day := t.In(d.Zone).Date()
	if at := time.Date(year, month, day, d.Hour, d.Minute, 0, 0, d.Zone); !at.After(t) {
		return at
	}
	return time.Date(year, month, day-1, d.Hour, d.Minute, 0, 0, d.Zone)
}

// schedule returns when a value stored now is to be refreshed, and how long its
// cell lives.
func (p *Policy) schedule(now time.Time, null bool) (refreshAt time.Time, life time.Duration) {
	jitter := p.Jitter * rand.Float64()
	if null {
		life = p.NullTTL - fraction(p.NullTTL, jitter)
		return now.Add(life), life
	}
	if p.ExpireAt != nil {
		// Jitter spreads these over a share of an hour, to keep them off-peak. None
		// is refreshed ahead, which would only bring it up against the same time again.
		if until := p.ExpireAt.last(now.Add(p.TTL)).Sub(now); until > 0 {
			ttl := min(p.TTL, until+fraction(time.Hour, jitter))
			return now.Add(ttl), ttl + p.grace()
		}
	}
	ttl := p.TTL - fraction(p.TTL, jitter)
	ahead := min(max(p.RefreshAhead, fraction(ttl, p.RefreshShare)), fraction(ttl, 0.9))
	return now.Add(ttl - ahead), ttl + p.grace()
}

func (p *Policy) grace() time.Duration { return min(p.TTL, maxGrace) }

// longestLife bounds the time from a claim to the end of the value it brings.
func (p *Policy) longestLife() time.Duration {
	return p.LockTTL + max(p.NullTTL, p.TTL+p.grace())
}

func fraction(d time.Duration, part float64) time.Duration { return time.Duration(float64(d) * part) }
