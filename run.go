package charter

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// RunState is the stored record of a run.
type RunState struct {
	ID         string `json:"requestId"`
	ConsumerID string `json:"consumerId"`
	Adapter    string `json:"adapter"`
	Mode       Mode   `json:"mode"`
	Phase      Phase  `json:"phase"`

	// Worktree, Branch, Session and Parent are as in its [Request]. Continues is
	// the run that it carries on from: see [Run.Continue].
	Worktree  string `json:"worktree,omitempty"`
	Branch    string `json:"branch,omitempty"`
	Session   string `json:"session,omitempty"`
	Parent    string `json:"parent,omitempty"`
	Continues string `json:"continues,omitempty"`

	WorkItemID     string        `json:"workItemId,omitempty"`
	SourceEventIDs []int64       `json:"sourceEventIds,omitempty"`
	Attach         []string      `json:"attach,omitempty"`
	Read           []string      `json:"read,omitempty"`
	Write          []string      `json:"write,omitempty"`
	Lease          time.Duration `json:"lease"`
	Budget         int           `json:"budget"`

	// Status is that of its last verdict. Stale says that any was [Stale].
	Status Status `json:"status,omitempty"`
	Stale  bool   `json:"stale,omitempty"`
	// Report is the summary of its completion, or why else it ended.
	Report string `json:"report,omitempty"`

	StartSeq  int64     `json:"startSeq"`
	EndSeq    int64     `json:"endSeq,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`

	Progress Progress `json:"progress,omitzero"`
}

// Phase is where a run is in its life.
type Phase string

// The phases. All but the first are final.
const (
	Open      Phase = "open"
	Completed Phase = "completed"
	Cancelled Phase = "cancelled"
	Failed    Phase = "failed"
)

// A Run is a handle on one agent's piece of work. All its state is in the
// store, so a handle is cheap and safe for concurrent use.
//
// A handle stands for one runner. It starts from all that the run had seen when it
// was picked up. What another handle is given or writes after that does not count
// as seen through this one, whose refreshes bring it again.
type Run struct {
	c        *Charter
	id       string
	consumer string
	lease    time.Duration
	runner   runner
}

const (
	idLength    = 16 // hexadecimal digits
	minIDPrefix = 4
)

// Run picks up a run by its id, which may be shortened to any prefix of four
// or more digits that is unique.
func (c *Charter) Run(ctx context.Context, id string) (*Run, error) {
	if !isHex(id) || len(id) < minIDPrefix {
		return nil, unknownRun(id)
	}
	runs, err := read(ctx, c, func(ctx context.Context, r Reader) ([]RunState, error) {
		return r.Runs(ctx, RunQuery{IDPrefix: id, Limit: maxListed})
	})
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0:
		return nil, unknownRun(id)
	case len(runs) > 1:
		ids := lo.Map(runs, func(r RunState, _ int) string { return r.ID })
		return nil, errorf(ErrInvalid, "%s could be any of the runs %s; give more digits", id, strings.Join(ids, ", "))
	}
	return c.RunOf(runs[0]), nil
}

// RunOf returns the handle of a run that [Charter.Runs] has listed.
func (c *Charter) RunOf(listed RunState) *Run {
	return &Run{c, listed.ID, listed.ConsumerID, listed.Lease, newRunner(listed)}
}

func unknownRun(id string) error {
	return errorf(ErrNotFound, "there is no run %.60q; list the runs, and give at least %d digits of an id", id, minIDPrefix)
}

// Runs lists runs, newest first.
func (c *Charter) Runs(ctx context.Context, q RunQuery) ([]RunState, error) {
	if q.Phase != "" && !slices.Contains([]Phase{Open, Completed, Cancelled, Failed}, q.Phase) {
		return nil, errorf(ErrInvalid, "%.60q is not a phase; use open, completed, cancelled or failed", q.Phase)
	}
	if err := cmp.Or(checkName("the consumer", q.ConsumerID), checkName("the run", q.After), checkName("the run", q.IDPrefix),
		checkName("the session", q.Session), checkPlace(q.Worktree, "")); err != nil {
		return nil, err
	}
	return read(ctx, c, func(ctx context.Context, r Reader) ([]RunState, error) { return r.Runs(ctx, q) })
}

// ID returns the run's id, which manifests and verdicts call the request id.
func (r *Run) ID() string { return r.id }

// ConsumerID returns the consumer that the run belongs to.
func (r *Run) ConsumerID() string { return r.consumer }

// State returns the run's record as it is now.
func (r *Run) State(ctx context.Context) (state RunState, err error) {
	err = r.snapshot(ctx, func(_ *ledger, run RunState) error {
		state = run
		return nil
	})
	return state, err
}

// Cancel ends the run and its claims. It does nothing to a run that has ended.
func (r *Run) Cancel(ctx context.Context) error { return r.end(ctx, Cancelled, "") }

// Fail is [Run.Cancel] for a run whose runner broke down.
func (r *Run) Fail(ctx context.Context, reason string) error {
	return r.end(ctx, Failed, tidyLine(reason, maxToldSummary))
}

func (r *Run) end(ctx context.Context, phase Phase, report string) error {
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		if run.Phase == Open {
			l.endRun(run, phase, report)
			l.saveRun(run)
		}
		return nil
	})
}

var endEvents = map[Phase]string{Completed: EventRunCompleted, Cancelled: EventRunCancelled, Failed: EventRunFailed}

// endRun returns the event that says so.
func (l *ledger) endRun(run *RunState, phase Phase, report string) int64 {
	by := run.provenance(report)
	by.Stale = phase == Completed && run.Status == Stale
	for _, claim := range l.claimsOf(run.ID) {
		l.release(*run, claim)
	}
	for _, reservation := range l.reservationsOf(run.ID) {
		l.claims.remove(reservation.key())
	}
	if phase == Completed && run.WorkItemID != "" {
		item := l.document(run.WorkItemID)
		item.Seq = l.emit(Event{Type: EventWorkCompleted, DocumentID: item.ID, Provenance: by})
		item.CompletedBy, item.CompletedSeq = run.ID, item.Seq
		l.documents.put(item)
	}
	run.Phase, run.Report, run.EndedAt = phase, report, l.project.Now
	run.EndSeq = l.emit(Event{Type: endEvents[phase], Provenance: by})
	return run.EndSeq
}

func (run RunState) provenance(summary string) Provenance {
	return Provenance{Actor: run.ConsumerID, Authority: ByAgent, RunID: run.ID, Summary: summary}
}

func (run RunState) checkOpen() error {
	if run.Phase != Open {
		return errorf(ErrEnded, "run %s has ended (%s); start a new one", run.ID, run.Phase)
	}
	return nil
}

// update commits op, with apply as its rule.
func (r *Run) update(ctx context.Context, op operation, apply func(*ledger, *RunState) error) error {
	op.apply = r.withState(func(l *ledger, run RunState) error { return apply(l, &run) })
	return r.c.update(ctx, op)
}

// view and snapshot are those of the project, with the run's record.
func (r *Run) view(ctx context.Context, fn func(*ledger, RunState) error) error {
	return r.c.view(ctx, r.withState(fn))
}

func (r *Run) snapshot(ctx context.Context, fn func(*ledger, RunState) error) error {
	return r.c.snapshot(ctx, r.withState(fn))
}

func (r *Run) withState(fn func(*ledger, RunState) error) func(*ledger) error {
	return func(l *ledger) error {
		run, err := l.run(r.id)
		if err != nil {
			return err
		}
		return fn(l, run)
	}
}
