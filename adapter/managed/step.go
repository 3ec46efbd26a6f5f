package managed

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

const (
	// maxIdleSteps is how many replies in a row may have no call to carry out.
	maxIdleSteps = 3
	// leastAnswer is the room that the result of any call is sure of.
	leastAnswer = 200
)

// Step calls the model once, and carries out its calls. It reports whether the
// run is complete. If the model's call fails, nothing that it carried counts as
// seen, and the next step brings it again.
func (a *Agent) Step(ctx context.Context) (done bool, err error) {
	state, err := a.State(ctx)
	if err != nil || state.Phase == charter.Completed {
		return err == nil, err
	}
	if err := a.mayGoOn(state); err != nil {
		return false, err
	}
	defer a.keepClaims(ctx, state.Lease)()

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

func (a *Agent) mayGoOn(state charter.RunState) error {
	switch tokens := a.usage.Input + a.usage.Output; {
	case state.Phase != charter.Open:
		return fmt.Errorf("%w (%s); start a new one", charter.ErrEnded, state.Phase)
	case a.steps >= a.opts.MaxSteps:
		return fmt.Errorf("%w of steps (%d)", ErrLimit, a.opts.MaxSteps)
	case a.opts.MaxTokens > 0 && tokens >= a.opts.MaxTokens:
		return fmt.Errorf("%w of tokens (%d)", ErrLimit, a.opts.MaxTokens)
	}
	return nil
}

// keepClaims renews them until stop is called, since a model or a tool may take
// longer than the lease.
func (a *Agent) keepClaims(ctx context.Context, lease time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for {
			select {
			case <-time.After(lease / 3):
				_ = a.Renew(ctx) // A claim that is lost shows in the next verdict.
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		renewer.Wait()
	}
}

// prod answers a reply that has no call to carry out.
func (a *Agent) prod(reply Reply) error {
	e, why := a.window.last(), tools.Clip(reply.Incomplete, leastAnswer)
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

// carryOut makes a reply's calls in order, and reports whether one completed the run.
func (a *Agent) carryOut(ctx context.Context, reply Reply, manifestID string) (done bool) {
	e, room, failed := a.window.last(), a.budget.results(), false
	reply.Calls = slices.Clone(reply.Calls)
	e.reply = &reply
	for i, call := range reply.Calls {
		// Not the model's id, which some servers repeat or leave out.
		id := "call_" + rand.Text()
		r := a.do(ctx, tools.Call{
			ID: id, Name: call.Name, Arguments: call.Arguments, ManifestID: manifestID,
			MaxBytes: room - (len(reply.Calls)-i-1)*leastAnswer, AfterFailure: failed || ctx.Err() != nil,
		})
		room, failed = room-len(r.Text), failed || r.Failed

		call.ID = cmp.Or(call.ID, id)
		result := Result{CallID: call.ID, Text: r.Text, Failed: r.Failed}
		reply.Calls[i], e.results = call.resendable(), append(e.results, result)
		tell(a.opts.OnCall, Outcome{call, result, r.Verdict})
		if r.Done {
			return true
		}
	}
	return false
}

// do acknowledges what a call read at once, as the next prompt is sure to hold
// it. The rest of the reply is still judged by the earlier manifest.
func (a *Agent) do(ctx context.Context, call tools.Call) tools.Result {
	r := a.box.Do(ctx, call)
	if r.Packet != nil {
		// Failing that, it counts as unseen, and comes again with the news.
		_ = a.Acknowledge(ctx, r.Packet.Manifest.PacketID)
	}
	return r
}

// resendable empties arguments that are no JSON object, since servers refuse a
// conversation that holds such a call.
func (c Call) resendable() Call {
	if !json.Valid([]byte(c.Arguments)) || !strings.HasPrefix(strings.TrimSpace(c.Arguments), "{") {
		c.Arguments = "{}"
	}
	return c
}
