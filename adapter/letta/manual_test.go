package letta_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/letta"
)

// host and offerBash are the snippets of docs/letta.md.
func host(ctx context.Context, c *charter.Charter, req charter.Request, opts letta.Options) (done bool, err error) {
	r, err := letta.Start(ctx, c, req, opts) // or letta.Resume(ctx, c, runID, opts)
	if err != nil {
		return false, err
	}
	defer r.Close()
	reply, err := r.Turn(ctx, "Write plan.md.")
	return reply.Done, err // Done says that the model finished the run
}

func offerBash(opts *letta.Options, projectDir string) {
	opts.Builtin, opts.Dir = []string{"Bash"}, projectDir
	opts.Approve = askTheOperator // gets the tool and its input; an error denies the call
}

func askTheOperator(_ context.Context, _ string, input json.RawMessage) error {
	if !strings.Contains(string(input), "touch yes") {
		return errors.New("the host says no")
	}
	return nil
}
