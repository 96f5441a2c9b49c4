package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// A demo is ./example/run, in a process group of its own as at a terminal.
type demo struct {
	*exec.Cmd
	temp    string // its TMPDIR
	printed string // up to the page's address
	url     string
}

// start returns once the demo has printed its address, or has ended.
func start(t *testing.T, args ...string) *demo {
	t.Helper()
	d := &demo{Cmd: exec.Command("../../run", args...)}
	// Unlike t.TempDir, this must be open to the user that PostgreSQL runs as.
	var err error
	if d.temp, err = os.MkdirTemp("", "demo"); err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(d.temp) })
		err = os.Chmod(d.temp, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	d.Env, d.Stderr, d.SysProcAttr = append(os.Environ(), "TMPDIR="+d.temp), os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	out, err := d.StdoutPipe()
	if err == nil {
		err = d.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if d.Process.Signal(syscall.SIGTERM) == nil {
			_ = d.Wait()
		}
	})
	address := regexp.MustCompile(`http://\S+`)
	for lines := bufio.NewScanner(out); d.url == "" && lines.Scan(); {
		d.printed += lines.Text() + "\n"
		d.url = address.FindString(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, out) }()
	return d
}

func (d *demo) expectCleanEnd(t *testing.T) {
	t.Helper()
	if err := d.Wait(); err != nil {
		t.Errorf("%v, after printing\n%s", err, d.printed)
	}
	if left, err := os.ReadDir(d.temp); len(left) > 0 || err != nil {
		t.Errorf("it left %v behind (%v)", left, err)
	}
}

func TestTour(t *testing.T) {
	d := start(t, "-tour")
	d.expectCleanEnd(t)
	// Who answers depends on the heartbeat, which a busy machine can delay. The answers do not.
	const want = `(?s)in memory.*searches 0.*sencha, matcha of 401.*searches 1.*bubble tea, sencha of 401` +
		`.*stock 5.*order 1 for 105.00 +invalidated.*stock 3.*out of stock.*stock 3.*Mug at 8.00.*Mug at 6.00`
	if !regexp.MustCompile(want).MatchString(d.printed) || d.url != "" {
		t.Errorf("it printed\n%s", d.printed)
	}
}

func TestServing(t *testing.T) {
	d := start(t, "-redis")
	if d.url == "" {
		t.Fatalf("it printed no address:\n%s", d.printed)
	}
	t.Run("page", func(t *testing.T) { testPage(t, d.url) })
	t.Run("metrics", func(t *testing.T) {
		response, err := http.Get(d.url + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if !regexp.MustCompile(`(?m)^hotrepo_reads_total\{kind="row",result="miss",table="hotword"\} [1-9]`).Match(text) {
			t.Errorf("got %s, %v", text, err)
		}
	})
	if !strings.Contains(d.printed, "redis://") {
		t.Errorf("it printed\n%s", d.printed)
	}
	if err := syscall.Kill(-d.Process.Pid, syscall.SIGINT); err != nil { // Ctrl-C
		t.Fatal(err)
	}
	d.expectCleanEnd(t)
}
