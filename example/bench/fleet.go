package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"sync/atomic"
	"time"
)

// A meter counts what is sent to PostgreSQL.
type meter struct{ trips, statements atomic.Int64 }

type metered struct {
	net.Conn
	*meter
}

func (m *meter) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	return metered{conn, m}, err
}

// Write is given whole messages, each of which is a letter and then its length.
func (m metered) Write(data []byte) (int, error) {
	m.trips.Add(1)
	for at := 0; at+5 <= len(data); at += 1 + int(binary.BigEndian.Uint32(data[at+1:])) {
		if data[at] == 'E' || data[at] == 'Q' { // Execute, or a simple query
			m.statements.Add(1)
		}
	}
	return m.Conn.Write(data)
}

// fleet measures what idle instances cost PostgreSQL.
func (l *lab) fleet(ctx context.Context, r *report) error {
	r.table("The heartbeat: each idle instance, each second", "Instances", "Round trips", "Statements", "Transaction ids")
	admin, err := l.site(noCache.name).pool(ctx, "")
	if err != nil {
		return err
	}
	var m meter
	sample := func() (now [3]float64, err error) {
		now[0], now[1] = float64(m.trips.Load()), float64(m.statements.Load())
		err = admin.QueryRow(ctx, `SELECT pg_snapshot_xmax(pg_current_snapshot())::text::float8`).Scan(&now[2])
		return now, err
	}
	s, running, length := l.site(hotrepo.name), 0, 4*time.Duration(l.rounds)*l.turn
	s.dial = m.dial
	for _, instances := range []int{2, max(3, l.owners/5)} {
		for running < instances {
			group := min(10, instances-running)
			if _, err := l.openAll(ctx, []contender{hotrepo}, group, func(_ contender, at *site) { *at = s }); err != nil {
				return err
			}
			running += group
		}
		time.Sleep(length / 4) // for them all to hear of the last
		before, err := sample()
		if err != nil {
			return err
		}
		time.Sleep(length)
		each, err := sample()
		if err != nil {
			return err
		}
		for i := range each {
			each[i] = (each[i] - before[i]) / length.Seconds() / float64(instances)
		}
		r.row(fmt.Sprint(instances), figure(each[0]), figure(each[1]), figure(each[2]))
		r.atMost(fmt.Sprint(instances, " idle instances: round trips a second each"), each[0], 5)
		r.atMost(fmt.Sprint(instances, " idle instances: statements a second each"), each[1], 10)
	}
	return nil
}
