package main

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A timer sleeps for less than a millisecond, which on Linux an idle Go program's
// own timers do not.
type timer struct {
	*os.File
	fd int // File.Fd would make reads hold a thread
}

func newTimer() (timer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	return timer{os.NewFile(uintptr(fd), "timer"), fd}, err
}

func (t timer) sleep(d time.Duration) error {
	if err := unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil); err != nil {
		return err
	}
	_, err := t.Read(make([]byte, 8))
	return err
}
