//go:build !linux

package main

import "time"

type timer struct{}

func newTimer() (timer, error) { return timer{}, nil }

func (timer) Close() error { return nil }

func (timer) sleep(d time.Duration) error {
	time.Sleep(d)
	return nil
}
