package queue

import (
	"context"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/claims"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/work"
	"github.com/charter/charter/store/record"
)

// Grant gives a run its work item, together with its other claims or not at all.
// It refuses an item that is done or blocked.
func Grant(l *ledger.Ledger, run record.RunState, others ...record.Claim) error {
	if run.WorkItemID == "" {
		return claims.GrantAll(l, run, others)
	}
	item, err := Item(l, run.WorkItemID)
	if err != nil {
		return err
	}
	if !work.IsOpen(item) {
		return refusal(l, run, judge.Item{Done: item})
	}
	if blockers := l.Blockers(item)[item.ID]; len(blockers) > 0 {
		return refusal(l, run, judge.Item{ID: item.ID, BlockedBy: blockers})
	}
	if err := claims.GrantAll(l, run, append(others, claims.NewClaim(l, run, item.ID))); err != nil {
		return err
	}
	l.SaveItem(work.Taken(item))
	return nil
}

func refusal(l *ledger.Ledger, run record.RunState, item judge.Item) error {
	f := judge.Verdict(l, judge.Evidence{Item: item}, nil)
	if _, started := l.Runs.Get(run.ID); started {
		f.RequestID = run.ID
	}
	return &record.RefusalError{Freshness: f}
}

// Take implements charter.Run.TakeItem.
func Take(ctx context.Context, r *ledger.Handle, wanted string) (id string, err error) {
	if wanted != "" {
		if wanted, err = check.CleanID(wanted); err != nil {
			return "", err
		}
	}
	err = r.Update(ctx, ledger.Operation{Name: "TakeItem", Alone: true}, func(l *ledger.Ledger, run *record.RunState) (err error) {
		if id = run.WorkItemID; wanted != "" && id == wanted && work.IsOpen(l.Document(id)) {
			return claims.GrantAll(l, *run, []record.Claim{claims.NewClaim(l, *run, id)})
		}
		if err := checkFree(l, *run); err != nil {
			return err
		}
		if id = wanted; id == "" {
			if id, err = Next(l, *run); err != nil {
				return err
			}
		}
		l.LeaveItem(run)
		run.WorkItemID, run.Progress.TookItem = id, true
		if err := Grant(l, *run); err != nil {
			return err
		}
		l.Renew(*run)
		l.SaveRun(run)
		return nil
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// checkFree fails unless a run can take an item. One that it took, and has since
// marked as done in the text, is not in the way.
func checkFree(l *ledger.Ledger, run record.RunState) error {
	switch err := check.Open(run); {
	case err != nil:
		return err
	case run.WorkItemID != "" && !run.Progress.TookItem:
		return check.Errorf(record.ErrInvalid, "run %s was started for the work item %s; complete that, or start another run", run.ID, run.WorkItemID)
	case run.WorkItemID != "" && work.IsOpen(l.Document(run.WorkItemID)):
		return check.Errorf(record.ErrInvalid, "run %s has the work item %s; complete it, or release its claim, before taking another", run.ID, run.WorkItemID)
	}
	return check.Resumable(run) // The item's text has yet to reach it.
}
