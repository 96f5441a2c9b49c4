package server

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A Proxy is a TCP link to a server that can be cut, delayed and restored.
type Proxy struct {
	target   string
	listener net.Listener
	delay    atomic.Int64
	wg       sync.WaitGroup

	mu   sync.Mutex
	link context.Context // done while the link is cut
	cut  context.CancelFunc
}

// StartProxy listens on loopback and forwards each connection to target.
func StartProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{target: target, listener: listener}
	p.link, p.cut = context.WithCancel(context.Background())
	p.wg.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.wg.Go(func() { p.serve(client) })
		}
	})
	return p, nil
}

// Addr returns the host:port for clients.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Cut closes every connection, and each new one at once. Delayed bytes are lost.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Delay holds what is sent from now on for d, in each direction.
func (p *Proxy) Delay(d time.Duration) { p.delay.Store(int64(d)) }

// Restore undoes Cut and Delay.
func (p *Proxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Delay(0)
	if p.link.Err() != nil {
		p.link, p.cut = context.WithCancel(context.Background())
	}
}

// Close cuts the link for good.
func (p *Proxy) Close() error {
	err := p.listener.Close()
	p.Cut()
	p.wg.Wait()
	return err
}

func (p *Proxy) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	p.mu.Lock()
	link := p.link
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(link, "tcp", p.target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()

	ctx, hangUp := context.WithCancel(link)
	defer hangUp()
	p.wg.Go(func() { defer hangUp(); p.forward(ctx, server, client) })
	p.wg.Go(func() { defer hangUp(); p.forward(ctx, client, server) })
	<-ctx.Done()
}

func (p *Proxy) forward(ctx context.Context, to, from net.Conn) {
	buf := make([]byte, 64<<10)
	for {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		if d := time.Duration(p.delay.Load()); d > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(d):
			}
		}
		if ctx.Err() != nil {
			return
		}
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}
