package lifecycle

import (
	"context"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Cancel implements charter.Run.Cancel.
func Cancel(ctx context.Context, r *ledger.Handle) error { return end(ctx, r, record.Cancelled, "") }

// Fail implements charter.Run.Fail.
func Fail(ctx context.Context, r *ledger.Handle, reason string) error {
	return end(ctx, r, record.Failed, words.Line(reason, words.MaxSummary))
}

func end(ctx context.Context, r *ledger.Handle, phase record.Phase, report string) error {
	return r.Update(ctx, ledger.Operation{SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		if run.Phase == record.Open {
			l.EndRun(run, phase, report)
			l.SaveRun(run)
		}
		return nil
	})
}
