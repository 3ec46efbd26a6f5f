package managed

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/tools"
)

// leastAnswer is the room that the result of any call is sure of.
const leastAnswer = 200

// carryOut makes a reply's calls in order, and reports whether one completed the run.
func (a *Agent) carryOut(ctx context.Context, reply Reply, manifestID string) (done bool) {
	e, room, failed := a.window.last(), a.budget.results(), false
	reply.Calls = slices.Clone(reply.Calls)
	e.reply = &reply
	for i, call := range reply.Calls {
		// Not the model's id, which some servers repeat or leave out.
		id := "call_" + rand.Text()
		r := a.do(ctx, tools.Call{
			ID: id, Name: call.Name, Arguments: call.Arguments, ManifestID: manifestID, HasText: a.window.hasText,
			MaxBytes: room - (len(reply.Calls)-i-1)*leastAnswer, AfterFailure: failed || ctx.Err() != nil,
		})
		room, failed = room-len(r.Text), failed || r.Failed
		e.quoted = append(e.quoted, lo.Keys(lo.FromPtr(r.Verdict).Written)...)
		e.inResults = append(e.inResults, toolcall.Quoted(lo.FromPtr(r.Packet))...)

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

func (a *Agent) do(ctx context.Context, call tools.Call) tools.Result {
	if err := a.projection.Run.CheckRunner(ctx); err != nil {
		return tools.Result{Text: toolcall.Clip("Nothing was done: "+err.Error(), call.MaxBytes), Failed: true}
	}
	r := a.tools.Call(ctx, call)
	if r.Packet != nil {
		a.unsent = append(a.unsent, r.Packet.Manifest.PacketID)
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
