package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// premises are those of a [tenantProof] that are checked together.
type premises struct {
	assumed  []model.Assumption
	accepted atomic.Pointer[[]statement.Definition] // the last reading in which they held
}

// check returns a reading of the premises, or why they do not hold. It spells out views and
// functions, which takes locks, only if they have been defined again.
func (p *premises) check(ctx context.Context, conn *controlConn) ([]statement.Definition, error) {
	found, err := p.read(ctx, conn, false)
	if err != nil || p.heldAs(found) {
		return found, err
	}
	found, err = p.read(ctx, conn, true)
	if err != nil {
		return nil, err
	}
	err = judgePremises(p.assumed, found)
	if err != nil {
		return nil, err
	}
	p.accepted.Store(&found)
	return found, nil
}

// heldAs reports whether a reading without locks shows the premises as they were when they last held.
func (p *premises) heldAs(found []statement.Definition) bool {
	accepted := p.accepted.Load()
	if accepted == nil {
		return p.assumed == nil
	}
	return slices.EqualFunc(found, *accepted, func(now, before statement.Definition) bool {
		return now.Revision == before.Revision && (now.Digest == "" || now.Digest == before.Digest)
	})
}

func (p *premises) read(ctx context.Context, conn *controlConn, locking bool) (found []statement.Definition, _ error) {
	err := conn.Send(ctx, catalogTimeout, func(b *pgx.Batch) { statement.QueueDefinitions(b, p.assumed, locking, &found) })
	if err != nil {
		return nil, fmt.Errorf("%w: %s", errProofUnchecked, err.Error())
	}
	return found, nil
}

// judgePremises returns the error with which a query is refused, or nil if each premise among assumed is as found.
func judgePremises(assumed []model.Assumption, found []statement.Definition) error {
	var changed []string
	for i, a := range assumed {
		if a.Premise && found[i].Digest != a.Digest {
			changed = append(changed, "the "+a.String())
		}
	}
	if changed == nil {
		return nil
	}
	return fmt.Errorf("it is refused, as it may no longer keep tenants apart: %s", disagreement(changed))
}

// disagreement says that the things named have changed, and what to do.
func disagreement(changed []string) string {
	return "the database and this build's hotrepo.lock disagree on " + strings.Join(changed, " and ") +
		"; finish the migration, or deploy what `hotrepo generate --db URL` writes"
}
