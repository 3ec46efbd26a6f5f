package managed

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
)

// maxIdleSteps is how many replies in a row may have no call to carry out.
const maxIdleSteps = 3

// Step calls the model once, and carries out its calls. It reports whether the
// run is complete. If the model's call fails, nothing that it carried counts as
// seen, and the next step brings it again.
func (a *Agent) Step(ctx context.Context) (done bool, err error) {
	if done, err = a.step(ctx); err == nil {
		return done, nil
	}
	// This outranks any other error, after which a host might end what is now another's run.
	if lost := a.projection.Run.CheckRunner(context.WithoutCancel(ctx)); errors.Is(lost, ErrTakenOver) {
		return false, lost
	}
	return false, err
}

func (a *Agent) step(ctx context.Context) (done bool, err error) {
	state, err := a.State(ctx)
	if err != nil || state.Phase == charter.Completed {
		return err == nil, err
	}
	if err := a.mayGoOn(ctx, state); err != nil {
		return false, err
	}
	defer a.KeepClaims(ctx)()

	reply, manifestID, err := a.ask(ctx)
	if err != nil {
		return false, err
	}
	if reply.Incomplete == "" && len(reply.Calls)*leastAnswer > a.budget.results() {
		reply.Incomplete = "it has more calls than there is room to answer"
	}
	tell(a.opts.OnReply, reply)
	if reply.Incomplete != "" || len(reply.Calls) == 0 {
		return false, a.prod(reply)
	}
	a.idleSteps = 0
	if a.carryOut(ctx, reply, manifestID) {
		return true, nil
	}
	return false, ctx.Err()
}

func (a *Agent) mayGoOn(ctx context.Context, state charter.RunState) error {
	switch tokens := a.usage.Input + a.usage.Output; {
	case state.Phase != charter.Open:
		return fmt.Errorf("%w (%s); start a new one", charter.ErrEnded, state.Phase)
	case a.steps >= a.opts.MaxSteps:
		return fmt.Errorf("%w of steps (%d)", ErrLimit, a.opts.MaxSteps)
	case a.opts.MaxTokens > 0 && tokens >= a.opts.MaxTokens:
		return fmt.Errorf("%w of tokens (%d)", ErrLimit, a.opts.MaxTokens)
	}
	return a.projection.Run.CheckRunner(ctx)
}

// prod answers a reply that has no call to carry out.
func (a *Agent) prod(reply Reply) error {
	e, why := a.window.last(), toolcall.Clip(reply.Incomplete, leastAnswer)
	if why != "" {
		e.notes = []string{"Your last reply was cut short, so nothing in it was done: " + why + ". Try again, in smaller pieces if it was long."}
	} else {
		e.notes = []string{"Go on with a tool. If the task is done, or cannot be done, call finish and say so."}
		if strings.TrimSpace(reply.Text) != "" {
			e.reply = &reply
		}
	}
	if a.idleSteps++; a.idleSteps < maxIdleSteps {
		return nil
	}
	a.idleSteps = 0
	if why != "" {
		return fmt.Errorf("%w: its last reply was cut short: %s", ErrStalled, why)
	}
	return ErrStalled
}
