package charter

import (
	"context"

	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/claims"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/lifecycle"
	"github.com/charter/charter/internal/core/queue"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Run is a handle on one agent's piece of work. All its state is in the
// store, so a handle is cheap and safe for concurrent use.
//
// A handle stands for one runner. It starts from all that the run had seen when it
// was picked up. What another handle is given or writes after that does not count
// as seen through this one, whose refreshes bring it again.
type Run struct{ runHandle }

// ID returns the run's id, which manifests and verdicts call the request id.
func (r *Run) ID() string { return r.handle().ID }

// ConsumerID returns the consumer that the run belongs to.
func (r *Run) ConsumerID() string { return r.handle().ConsumerID }

// RunState is the stored record of a run: what it was asked for, its [Phase], and its last verdict.
type RunState = record.RunState

// Phase is where a run is in its life.
type Phase = record.Phase

// The phases. All but the first are final.
const (
	Open      = record.Open
	Completed = record.Completed
	Cancelled = record.Cancelled
	Abandoned = record.Abandoned
	Failed    = record.Failed
)

// State returns the run's record as it is now.
func (r *Run) State(ctx context.Context) (RunState, error) { return r.handle().State(ctx) }

// Run picks up a run by its id, which may be shortened to any prefix of four
// or more digits that is unique.
func (c *Charter) Run(ctx context.Context, id string) (*Run, error) {
	return runOrError(c.db().Handle(ctx, id))
}

// A RunQuery matches the runs for which every field that is set holds.
type RunQuery = store.RunQuery

// Runs lists runs, newest first. Unless it looks up certain ones, it first ends those
// that are idle: see [Request.EndsWhenIdle].
func (c *Charter) Runs(ctx context.Context, q RunQuery) ([]RunState, error) {
	if q.Session == "" && q.Key == "" && q.IDs == nil && q.IDPrefix == "" {
		if err := lifecycle.EndIdle(ctx, c.db()); err != nil {
			return nil, err
		}
	}
	return inspect.Runs(ctx, c.db(), q)
}

// RunOf returns the handle of a run that [Charter.Runs] has listed.
func (c *Charter) RunOf(listed RunState) *Run { return runOf(c.db().HandleOf(listed)) }

// Cancel ends the run and its claims. It does nothing to a run that has ended.
func (r *Run) Cancel(ctx context.Context) error { return lifecycle.Cancel(ctx, r.handle()) }

// Fail is [Run.Cancel] for a run whose runner broke down.
func (r *Run) Fail(ctx context.Context, reason string) error {
	return lifecycle.Fail(ctx, r.handle(), reason)
}

// Continue returns the run that carries on this one's work, in the given
// worktree and on the given branch. It inherits the scopes, the assumptions and
// all that was seen and, from a run that is open or abandoned, the claims and the work
// item too. Its first packet is empty, and its next refresh tells of a new place.
// This run ends, if it has not. A run has one successor, so a repeat returns that.
func (r *Run) Continue(ctx context.Context, worktree, branch string) (*Run, error) {
	return runOrError(lifecycle.Continue(ctx, r.handle(), worktree, branch))
}

// A Queue is every work item at one moment, with the cycles among them.
type Queue = record.Queue

// A WorkItem is one line of the [Queue]. Its states, such as [record.WorkReady], are
// in package store/record.
type WorkItem = record.WorkItem

// Queue lists the work items. To work on the next, see [Request.Next].
func (c *Charter) Queue(ctx context.Context) (Queue, error) { return queue.List(ctx, c.db()) }

// Reopen lets a work item that is done be taken again, whatever its status says. It
// leaves the text alone, and does nothing to an item that is not done.
func (c *Charter) Reopen(ctx context.Context, id, actor string) error {
	return queue.Reopen(ctx, c.db(), id, actor)
}

// TakeItem gives a run that is under way a work item, and returns its id. With no id it
// takes the next, as [Request.Next] does. A refresh then brings the text. The run has
// one item at a time: see [Proposal.ItemDone], or give it back with [Run.Release].
func (r *Run) TakeItem(ctx context.Context, id string) (string, error) {
	return queue.Take(ctx, r.handle(), id)
}

// A Claim reserves a scope for one run, until its lease runs out.
type Claim = record.Claim

// A Grant is a claim with what it matches now, so that a mistyped scope shows.
type Grant = record.Grant

// Claim reserves a scope for the run. If another run holds any of it, the error
// is a [*RefusalError] that names the holder. The run's calls renew the lease;
// the claim ends with the run, or lapses with no daemon's help.
func (r *Run) Claim(ctx context.Context, scope string) (Grant, error) {
	return claims.Take(ctx, r.handle(), scope)
}

// Release gives up one of the run's claims, a lost one too.
func (r *Run) Release(ctx context.Context, scope string) error {
	return claims.Release(ctx, r.handle(), scope)
}

// Renew extends the lease of the run's claims. A host calls it for a runner
// that is alive but silent.
func (r *Run) Renew(ctx context.Context) error { return claims.Renew(ctx, r.handle()) }

// KeepClaims renews the run's claims in the background, until stop is called or the
// run ends. A host wraps it around work that may take longer than the lease.
func (r *Run) KeepClaims(ctx context.Context) (stop func()) {
	return claims.Keep(ctx, r.handle())
}

// Claims returns the run's claims, lapsed and lost ones too.
func (r *Run) Claims(ctx context.Context) ([]Grant, error) {
	return claims.OfRun(ctx, r.handle())
}

// Claims returns the live claims of all runs.
func (c *Charter) Claims(ctx context.Context) ([]Claim, error) {
	return claims.Live(ctx, c.db())
}

// As returns a handle that acts for the named runner. It is for an adapter that
// serves one runner through many handles, such as one for each request. The runner
// that starts a run has the name of [Request.Runner].
func (r *Run) As(name string) *Run { return runOf(r.handle().As(name)) }

// CheckRunner returns [ErrTakenOver] once another runner has had a delivery, since
// this one picked the run up. Verdicts are safe without it. It is for an agent that
// should stop when another takes up its work.
func (r *Run) CheckRunner(ctx context.Context) error { return r.handle().CheckRunner(ctx) }

// TakeOver lets a run that started in mode [TaskBoundary] be refreshed, by giving
// it the mode of a transport that can reach its runner. It leaves any other alone.
func (r *Run) TakeOver(ctx context.Context, t Transport) error {
	return lifecycle.TakeOver(ctx, r.handle(), t)
}

// Forget records that the runner has lost its context, as in a compaction. The
// next refresh is a snapshot, and no proposal is accepted until that has arrived.
func (r *Run) Forget(ctx context.Context) error { return lifecycle.Forget(ctx, r.handle()) }

// NoteTurn records that the model is about to be asked, with all that has been
// delivered so far. One reply may hold several tool calls, which were all written
// before the result of any. So from the first call of NoteTurn on, [Run.Permit]
// counts a delivery as seen only once another has followed it.
func (r *Run) NoteTurn(ctx context.Context) error { return lifecycle.NoteTurn(ctx, r.handle()) }

type runHandle = bridge.Run

func (r *Run) handle() *ledger.Handle { return bridge.Handle(r.runHandle) }

func runOf(h *ledger.Handle) *Run { return &Run{bridge.NewRun(h)} }

func runOrError(h *ledger.Handle, err error) (*Run, error) {
	if err != nil {
		return nil, err
	}
	return runOf(h), nil
}
