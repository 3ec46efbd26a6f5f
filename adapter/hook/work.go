package hook

import (
	"cmp"
	"context"
	"errors"

	"github.com/charter/charter"
)

var errItemOpen = errors.New("the agent has not completed its work item")

// checkFinished fails for a run that must not be completed as its session ends. That
// would complete an item that it took, which only the agent can say is done.
func checkFinished(ctx context.Context, run *charter.Run) error {
	_, stopped := run.Check(ctx)
	state, err := run.State(ctx)
	if state.Progress.TookItem {
		return errItemOpen
	}
	return cmp.Or(stopped, err)
}
