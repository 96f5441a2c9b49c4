package main

import (
	"io"
	"net"
	"time"
)

// link returns an address that leads to target, and holds each request for delay.
func (l *lab) link(target string, delay time.Duration) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	l.later(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, target, delay)
		}
	}()
	return listener.Addr().String(), nil
}

// relay closes client on any error, which the contender then reports.
func relay(client net.Conn, target string, delay time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	clock, err := newTimer()
	if err != nil {
		return
	}
	defer clock.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	for buf := make([]byte, 64<<10); ; {
		n, err := client.Read(buf)
		if err != nil || clock.sleep(delay) != nil {
			return
		}
		if _, err := server.Write(buf[:n]); err != nil {
			return
		}
	}
}
