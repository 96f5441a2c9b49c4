package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

var errProofUnchecked = errors.New("it is refused until the catalog can be read, as that alone says whether it keeps tenants apart")

// polledPremises are the kinds of premise for which the watcher's check each second is enough.
var polledPremises = []string{model.AssumedForeignKey, model.AssumedOverloads, model.AssumedChecks, model.AssumedColumns, model.AssumedOrder}

// A tenantProof follows the premises of the proof that a query keeps tenants apart. A cache that
// is in doubt can fall back on PostgreSQL, but that would not help here, so the query is refused.
type tenantProof struct {
	always    premises
	ifRetyped premises // see [model.Assumption.IfRetyped]
	// perCall is true if a premise can change what the very next run reads, as a view's definition can.
	perCall bool
	// polled is the watcher's verdict, which is a nil error if the proof holds. It is nil while each call is checked.
	polled atomic.Pointer[error]

	turn      chan struct{} // a lock on the rest, which only checks per call use
	checkedAt time.Duration // when the reading behind verdict began
	verdict   error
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

// notePoll takes the watcher's reading of the query's assumptions, and of the premises that count if
// it is retyped. To judge those can take locks, which the watcher avoids. So it leaves each
// call to check them, until one has accepted the definitions that it now reads.
func (p *tenantProof) notePoll(assumed []model.Assumption, found, foundIfRetyped []statement.Definition) {
	if p.perCall || isRetyped(found) && !p.ifRetyped.heldAs(foundIfRetyped) {
		p.polled.Store(nil)
		return
	}
	p.polled.Store(new(judgePremises(assumed, found)))
}

// isRetyped reports whether a column that the query uses has a new type.
func isRetyped(found []statement.Definition) bool {
	return slices.ContainsFunc(found, func(d statement.Definition) bool { return d.Retyped })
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
	found, err := p.always.check(ctx, conn)
	if err == nil && isRetyped(found) && p.ifRetyped.assumed != nil {
		_, err = p.ifRetyped.check(ctx, conn)
	}
	return err
}
