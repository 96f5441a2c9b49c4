package server

import (
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// janitorScript keeps the last line of its input, the ids of a server and its
// frozen children. The input ends when the parent does, even by SIGKILL.
const janitorScript = `
dir=$1 signal=$2 pids=
while read -r line; do pids=$line; done
if [ -n "$pids" ]; then
	set -- $pids
	kill -"$signal" "$1"
	kill -CONT "$@"
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		kill -0 "$1" || break
		sleep 0.2
	done
fi
rm -rf -- "$dir"
`

// A janitor is a process that ends a server and removes its folder.
type janitor struct {
	input  io.Writer
	finish func() error // makes it clean up now, and waits
}

func startJanitor(dir string, signal syscall.Signal) (*janitor, error) {
	cmd := exec.Command("/bin/sh", "-c", janitorScript, "janitor", dir, strconv.Itoa(int(signal)))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &janitor{input, sync.OnceValue(func() error {
		_ = input.Close()
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("remove %s: %w", dir, err)
		}
		return nil
	})}, nil
}

// watch replaces the processes to end; the server's own comes first.
func (j *janitor) watch(pids ...int) {
	_, _ = fmt.Fprintln(j.input, strings.Trim(fmt.Sprint(pids), "[]")) // fails only after finish
}
