package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

const (
	allKept    = "list kept, 8 rows cached"
	listLoaded = "list loaded from PostgreSQL, 8 rows cached"
	allLoaded  = "list loaded from PostgreSQL, 8 rows from PostgreSQL"
)

func (b tab) origin() string {
	b.t.Helper()
	return evaluate[string](b, `$$("#latest .list li:not([data-tier=miss]) .text").map((e) => e.textContent.replace(/ in the .*/, "")).join(", ")`)
}

// expectOrigin warms the page, and calls change, which must end by listing it. It
// tries again if nothing was cached, as happens when a busy machine delays the heartbeat.
func (b tab) expectOrigin(want string, change func()) {
	b.t.Helper()
	var got string
	testenv.Eventually(b.t, "the cache is in use", func() bool {
		if b.do("#reload"); b.origin() != allKept {
			return false
		}
		change()
		got = b.origin()
		return got == want || got != allLoaded
	})
	if got != want {
		b.t.Errorf("the page says %q, want %q", got, want)
	}
}

func (b tab) raiseSort() {
	b.t.Helper()
	b.click("#words .edit")
	b.fill("[name=sort]", kb.ArrowUp)
	b.do("[name=save]")
}

func TestListAndRowsAreShownApart(t *testing.T) {
	t.Parallel()
	cache := testenv.Redis(t)
	client := redis.NewClient(&redis.Options{Addr: cache.Addr()})
	t.Cleanup(func() { _ = client.Close() })
	s := stageOn(t, testenv.Database(t), client)
	b := s.open()

	b.expectOrigin(allKept, func() {
		b.do("#words .count")
		b.do("#reload")
	})
	b.expectText("#calls .tier", "list kept")
	colour := `getComputedStyle($("#latest .list .tier")).color`
	kept := evaluate[string](b, colour)

	b.expectOrigin(listLoaded, b.raiseSort)
	b.expectText("#calls .tier", "list loaded")
	if evaluate[string](b, colour) == kept {
		t.Error("a kept list and a loaded one have the same colour")
	}

	b.expectOrigin("list loaded from PostgreSQL, 7 rows cached, 1 row from PostgreSQL", func() {
		b.do("#words .remove")
	})
	b.expectOrigin(allLoaded, func() {
		b.do("#flush")
		b.do("#reload")
	})

	// The cached list is a hit, but its first row turns out to have left it.
	b.expectOrigin(allLoaded, func() {
		const unreported = `UPDATE hotword SET sort = sort + 1 WHERE id = (SELECT min(id) FROM hotword WHERE delete_time IS NULL);
			DELETE FROM hotrepo_journal`
		if _, err := s.pool.Exec(t.Context(), unreported); err != nil {
			t.Fatal(err)
		}
		b.do("#words .count")
		b.do("#reload")
	})

	if err := cache.Stop(); err != nil {
		t.Fatal(err)
	}
	b.awaitText("#status", "Redis is down")
	if b.do("#reload"); b.origin() != allLoaded {
		t.Errorf("without Redis the page says %q", b.origin())
	}
}

// TestStepsComeTrue presses the buttons that the page's steps name in bold.
func TestStepsComeTrue(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	b := s.open()
	buttons := map[string]string{
		"Flush the cache": "#flush", "Read": "#words .read", "List again": "#reload",
		"+1": "#words .count", "Edit": "#words .edit", "Save": "[name=save]",
	}
	lapse.WhileTrusted(t, func() error {
		var tiers []string
		for _, name := range evaluate[[]string](b, `$$("#steps li:not(:last-child) b").map((e) => e.textContent)`) {
			b.do(buttons[name])
			if name == "Edit" {
				b.fill("[name=sort]", kb.ArrowUp)
				continue
			}
			tiers = append(tiers, evaluate[string](b, `$("#calls .tier").textContent.replace("local tier", "cache")`))
		}
		const want = "write, PostgreSQL, cache, list loaded, write, list kept, list loaded"
		if got := strings.Join(tiers, ", "); got != want || b.origin() != listLoaded {
			return fmt.Errorf("the steps give %s, and then %s", got, b.origin())
		}
		return nil
	}, s.db)
}

func TestEachMissSaysWhy(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	b := s.open()
	perform(b, chromedp.EmulateViewport(320, 568))
	const chip = "#latest > :last-child [data-tier=miss]"
	press := func(buttons ...string) func() {
		return func() {
			for _, button := range buttons {
				b.do(button)
			}
		}
	}
	for _, c := range []struct {
		want  string
		cause func()
	}{
		{"", press("#words .read")},
		{"miss: first read", press("#next")},
		{"miss: dropped by hotword.sort", b.raiseSort},
		{"miss: dropped by hotword", press("#words .remove")},
		{"miss: dropped by a flush of hotword", press("#flush", "#words .read")},
		{"miss: dropped by a flush of hotword", press("#flush", "#words .count", "#reload")}, // +1 is not blamed
	} {
		lapse.WhileTrusted(t, func() error {
			b.do("#reload")
			c.cause()
			got := evaluate[string](b, fmt.Sprintf(`$(%q)?.innerText.trim() ?? ""`, chip))
			if got != c.want {
				return fmt.Errorf("the page says %q, want %q", got, c.want)
			}
			return nil
		}, s.db)
		if c.want != "" {
			b.expectSeen(chip)
		}
	}
}

// It runs alone, since its callers take all the processor time they can.
func TestOriginLeavesOutOtherCallers(t *testing.T) {
	s := newStage(t)
	b := s.open()
	s.visitors.writes.Store(0)
	s.visitors.on.Store(true)
	for _, path := range []string{"/api/hotword/1", "/api/hotword?page_size=3"} {
		s.background(func(ctx context.Context) {
			for ctx.Err() == nil {
				s.site.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
			}
		})
	}
	for range 3 {
		b.expectOrigin(allKept, func() {
			b.do("#words .count")
			b.do("#reload")
		})
		// Nobody else reads this list, so the hits around it are not its own.
		b.expectOrigin(listLoaded, b.raiseSort)
	}
}
