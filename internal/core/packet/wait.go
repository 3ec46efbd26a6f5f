package packet

import (
	"context"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/store/record"
)

// Wait implements charter.Run.Wait.
func Wait(ctx context.Context, r *ledger.Handle, after int64) (seq int64, err error) {
	var interest ledger.Interest
	err = ledger.WhenAvailable(ctx, func() error {
		return r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
			interest, seq = runview.Of(l, run).Interest(), l.Project.Seq
			return check.Open(run)
		})
	})
	if err != nil || after > seq { // The log may be from a restore.
		return seq, err
	}
	events := r.DB.Follow(ctx, after, interest)
	defer events.Close()
	_, seq, err = events.Next(ctx)
	return seq, err
}
