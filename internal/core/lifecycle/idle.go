package lifecycle

import (
	"context"
	"fmt"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// EndIdle abandons the runs that asked for that, and have been silent for too long. No
// daemon does this: it is done by whoever next starts such a run, lists runs or syncs.
func EndIdle(ctx context.Context, db *ledger.DB) error {
	if db.IsObserver() {
		return nil
	}
	return db.Update(ctx, ledger.Operation{Name: "EndIdle", Routine: true, SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		limit := l.Project.Policy.IdleLimit()
		q := store.RunQuery{Phase: record.Open, IdleSince: l.Project.Now.Add(-limit)}
		for _, listed := range ledger.Fetch(l, q, store.Reader.Runs) {
			// It may have spoken earlier in this very commit.
			if run, _ := l.Run(listed.ID); run.Phase == record.Open && run.IsIdleSince(q.IdleSince) {
				l.EndRun(&run, record.Abandoned, fmt.Sprintf("It was silent for %v.", limit))
				l.SaveRun(&run)
			}
		}
		return nil
	}})
}
