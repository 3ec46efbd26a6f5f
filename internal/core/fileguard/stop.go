package fileguard

import (
	"context"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

// SettleCall implements charter.Run.SettleCall.
func SettleCall(context.Context, *ledger.Handle, string, bool) error { return nil }

// PermitStop implements charter.Run.PermitStop.
func PermitStop(context.Context, *ledger.Handle) (record.RunFreshness, error) {
	return record.RunFreshness{}, nil
}
