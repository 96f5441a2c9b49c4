package promises

import (
	"context"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestTheManualsGrantsAreEnough(t *testing.T) {
	w := newWorld(t)
	manual := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs", "operations.md"))
	w.exec(`CREATE ROLE app; GRANT SELECT, UPDATE ON item, note TO app;` +
		strings.Join(regexp.MustCompile(`GRANT .*;`).FindAllString(manual, -1), ""))
	t.Cleanup(func() { _ = must(w.pool.Exec(context.Background(), `DROP OWNED BY app; DROP ROLE app`)) })

	asApp := must(url.Parse(w.url))
	asApp.RawQuery += "&role=app"
	db := w.openOn(testenv.Pool(t, asApp.String()), w.client(w.redis.Addr()))
	before := w.warmAll(db)
	must(db.Note.Edit(t.Context(), 1, current.NoteEdit{Rank: runtime.Some[int32](9)}))
	w.exec(writes["insert"])
	testenv.Eventually(t, "the journal is drained", func() bool { return w.journalRows() == 0 })
	w.expectChanged(db, before)
	w.expectRecovered(db)
}
