package ledger

import (
	"context"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Handle is one runner's way to one run.
type Handle struct {
	DB         *DB
	ID         string
	ConsumerID string
	Lease      time.Duration
	Runner     Runner
}

// Handle implements charter.Charter.Run.
func (db *DB) Handle(ctx context.Context, id string) (*Handle, error) {
	if !ident.IsHex(id) || len(id) < ident.MinPrefix {
		return nil, unknownRun(id)
	}
	runs, err := Query(ctx, db, func(ctx context.Context, r store.Reader) ([]record.RunState, error) {
		return r.Runs(ctx, store.RunQuery{IDPrefix: id, Limit: words.MaxListed})
	})
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0:
		return nil, unknownRun(id)
	case len(runs) > 1:
		ids := lo.Map(runs, func(r record.RunState, _ int) string { return r.ID })
		return nil, check.Errorf(record.ErrInvalid, "%s could be any of the runs %s; give more digits", id, strings.Join(ids, ", "))
	}
	return db.HandleOf(runs[0]), nil
}

// HandleOf implements charter.Charter.RunOf.
func (db *DB) HandleOf(listed record.RunState) *Handle {
	return &Handle{db, listed.ID, listed.ConsumerID, listed.Lease, newRunner(listed)}
}

// As implements charter.Run.As.
func (r *Handle) As(name string) *Handle {
	named := *r
	named.Runner.Name, named.Runner.Lasting = words.Line(name, record.MaxNameSize), true
	return &named
}

// CheckRunner implements charter.Run.CheckRunner.
func (r *Handle) CheckRunner(ctx context.Context) error {
	return r.Read(ctx, func(_ *Ledger, run record.RunState) error {
		if who := r.Runner.In(run); who.MissedLast(run) || run.Progress.RunnerFrom > who.Since+1 {
			return check.Errorf(record.ErrTakenOver, "%w, so this agent has stopped; unless another is at work on run %s, resume it", record.ErrTakenOver, run.ID)
		}
		return nil
	})
}

// State implements charter.Run.State.
func (r *Handle) State(ctx context.Context) (state record.RunState, err error) {
	err = r.Read(ctx, func(_ *Ledger, run record.RunState) error {
		state = run
		return nil
	})
	return state, err
}

func unknownRun(id string) error {
	return check.Errorf(record.ErrNotFound, "there is no run %.60q; list the runs, and give at least %d digits of an id", id, ident.MinPrefix)
}

// Update commits op, with apply as its rule.
func (r *Handle) Update(ctx context.Context, op Operation, apply func(*Ledger, *record.RunState) error) error {
	op.RunID, op.ConsumerID = r.ID, r.ConsumerID
	op.Apply = r.withState(func(l *Ledger, run record.RunState) error {
		if err := apply(l, &run); err != nil {
			return err
		}
		l.noteActivity(r.ID)
		return nil
	})
	return r.DB.Update(ctx, op)
}

// noteActivity keeps a run that ends when idle from doing so. It does that only now
// and then, so that most calls which change nothing also write nothing.
func (l *Ledger) noteActivity(runID string) {
	grain := min(l.Project.Policy.IdleLimit()/8, time.Minute)
	if run, _ := l.Runs.Get(runID); run.Phase == record.Open && run.IsIdleSince(l.Project.Now.Add(-grain)) {
		l.SaveRun(&run)
	}
}

// ReadCurrent is [DB.ReadCurrent], with the run's record.
func (r *Handle) ReadCurrent(ctx context.Context, fn func(*Ledger, record.RunState) error) error {
	return r.DB.ReadCurrent(ctx, r.withState(fn))
}

// Read is [DB.Read], with the run's record.
func (r *Handle) Read(ctx context.Context, fn func(*Ledger, record.RunState) error) error {
	return r.DB.Read(ctx, r.withState(fn))
}

func (r *Handle) withState(fn func(*Ledger, record.RunState) error) func(*Ledger) error {
	return func(l *Ledger) error {
		run, err := l.Run(r.ID)
		if err != nil {
			return err
		}
		l.Worktree = run.Worktree
		return fn(l, run)
	}
}
