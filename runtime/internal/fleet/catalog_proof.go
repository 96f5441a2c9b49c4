package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

var errProofUnchecked = errors.New("it is refused until the catalog can be read, as that alone says whether it keeps tenants apart")

// A query whose premises are all polledPremises is checked each second by the watcher, and not on each call.
var polledPremises = []string{model.AssumedForeignKey, model.AssumedOverloads, model.AssumedChecks, model.AssumedColumns}

// A tenantProof follows the premises of the proof that a query keeps tenants apart. A cache that
// is in doubt can fall back on PostgreSQL, but that would not help here, so the query is refused.
type tenantProof struct {
	// perCall is true if a premise can change what the very next run reads, as a view's definition can.
	perCall bool
	// polled is the watcher's verdict, which is a nil error if the proof holds. It is nil while each call is checked.
	polled atomic.Pointer[error]

	turn      chan struct{} // a lock on the rest, which only checks per call use
	checkedAt time.Duration // when the reading behind verdict began
	verdict   error
	always    premises
	ifRetyped premises // see [model.Assumption.IfRetyped]
}

// premises are some of those of a proof.
type premises struct {
	assumed  []model.Assumption
	accepted []statement.Definition // the last reading in which they held
}

// newTenantProof returns nil for a query that has no premises.
func newTenantProof(spec *model.QuerySpec) *tenantProof {
	p := &tenantProof{turn: make(chan struct{}, 1)}
	for _, a := range spec.Assumes {
		switch {
		case !a.Premise:
		case a.IfRetyped:
			p.ifRetyped.assumed = append(p.ifRetyped.assumed, a)
		default:
			p.always.assumed = append(p.always.assumed, a)
			p.perCall = p.perCall || !slices.Contains(polledPremises, a.Kind)
		}
	}
	if p.always.assumed == nil {
		return nil
	}
	if !p.perCall {
		p.polled.Store(&errProofUnchecked)
	}
	return p
}

func (p *tenantProof) mayCheckEachCall() bool { return p.perCall || p.ifRetyped.assumed != nil }

// notePoll takes the watcher's reading of the query's assumptions.
func (p *tenantProof) notePoll(assumed []model.Assumption, found []statement.Definition) {
	mayCallOtherFunctions := p.ifRetyped.assumed != nil && isRetyped(assumed, found)
	if p.perCall || mayCallOtherFunctions {
		p.polled.Store(nil)
		return
	}
	p.polled.Store(new(judgePremises(assumed, found)))
}

// isRetyped reports whether a column that the query uses has a new type.
func isRetyped(assumed []model.Assumption, found []statement.Definition) bool {
	for i, a := range assumed {
		if found[i].ShowsNewType(a) {
			return true
		}
	}
	return false
}

// ConfirmTenants returns an error unless the proof that q keeps tenants apart still holds. It must
// be called after q has run on PostgreSQL, and before its result is stored or its write committed.
// A check before the query would not do:
//
//  1. A migration replaces a view, and holds its lock.
//  2. A check finds the old view, and the query then waits for the lock.
//  3. The migration commits, and the query reads through the new view.
func (q *QueryAssumptions) ConfirmTenants(ctx context.Context) error {
	p := q.proof
	if p == nil {
		return nil
	}
	polled := p.polled.Load()
	if polled != nil {
		return *polled
	}
	asked := task.Now()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.checkedAt <= asked { // otherwise another caller has looked since
		p.checkedAt = task.Now()
		// Cancelling the check would close the connection that other callers share.
		p.verdict = p.check(context.WithoutCancel(ctx), q.watcher.premiseConn)
	}
	return p.verdict
}

// Failure returns the error for a run of q that failed with err. That is q's refusal if there is
// one, since how a query fails can tell of the rows that it read.
func (q *QueryAssumptions) Failure(ctx context.Context, err error) error {
	if !mayTellOfRows(err) {
		return err
	}
	return cmp.Or(q.ConfirmTenants(ctx), err)
}

// circumstantialClasses are those of PostgreSQL's errors that are about connections, conflicts, resources, locks and timeouts.
var circumstantialClasses = []string{"08", "40", "53", "55", "57"}

func mayTellOfRows(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return !slices.ContainsFunc(circumstantialClasses, func(class string) bool { return strings.HasPrefix(pgErr.Code, class) })
	}
	_, unreadable := errors.AsType[*model.UnreadableError](err)
	return unreadable
}

func (p *tenantProof) check(ctx context.Context, conn *controlConn) error {
	err := p.always.check(ctx, conn)
	if err != nil {
		return err
	}
	if p.ifRetyped.assumed != nil && isRetyped(p.always.assumed, p.always.accepted) {
		return p.ifRetyped.check(ctx, conn)
	}
	return nil
}

// check reads the premises. It spells out views and functions, which takes locks, only if they have been defined again.
func (p *premises) check(ctx context.Context, conn *controlConn) error {
	found, err := p.read(ctx, conn, false)
	if err != nil {
		return err
	}
	unchanged := func(now, before statement.Definition) bool {
		return now.Revision == before.Revision && (now.Digest == "" || now.Digest == before.Digest)
	}
	if slices.EqualFunc(found, p.accepted, unchanged) {
		return nil
	}
	found, err = p.read(ctx, conn, true)
	if err != nil {
		return err
	}
	err = judgePremises(p.assumed, found)
	if err != nil {
		return err
	}
	p.accepted = found
	return nil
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
