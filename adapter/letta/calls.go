package letta

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/tools"
)

// Letta clips a tool's result at 32,000 characters. News rides ahead of a
// result, so the two share that.
const (
	newsBytes   = 11_000
	resultBytes = 20_900
)

func isCharters(tool string) bool {
	return slices.ContainsFunc(tools.Push.Definitions(), func(d tools.Definition) bool { return d.Name == tool })
}

func onlyReads(tool string) bool {
	return slices.ContainsFunc(tools.Push.Definitions(), func(d tools.Definition) bool { return d.Name == tool && d.ReadOnly })
}

// A batch is what is left of the calls in one reply. Letta asks for all their
// approvals first, and then runs them in order.
type batch struct {
	approvals int
	// calls are those of Charter's tools, with the tool of each.
	calls map[string]string
	// failed says that a call has failed, and handedOver that the model's next
	// step has been prepared.
	failed, handedOver bool
}

func newBatch(sorted delta, toolOf map[string]string) batch {
	calls := lo.PickBy(toolOf, func(id, tool string) bool {
		return isCharters(tool) && (slices.Contains(sorted.Asked, id) || slices.Contains(sorted.Allowed, id))
	})
	return batch{approvals: len(sorted.Asked), calls: calls, failed: len(sorted.Denied) > 0}
}

// approve decides on a call. If no call of Charter's is to follow, the last
// approval is the last chance to bring the model up to date.
func (t *turn) approve(ctx context.Context, f frame) (*handover, error) {
	var denial error
	switch call := f.Request; {
	case isCharters(call.Tool):
	case slices.Contains(t.opts.Builtin, call.Tool):
		denial = t.opts.Approve(ctx, call.Tool, call.Input)
	default:
		denial = fmt.Errorf("the tool %.60q is not allowed here; use those that you were offered", call.Tool)
	}
	t.batch.failed = t.batch.failed || denial != nil
	t.batch.approvals--
	send := func(ctx context.Context, _ string) error { return t.agent.decide(ctx, f, denial) }
	if t.batch.approvals == 0 && len(t.batch.calls) == 0 {
		t.batch.handedOver = true
		return &handover{send: send, mute: true}, nil
	}
	return nil, send(ctx, "")
}

// serve carries out a call. The model is brought up to date after the batch's
// last write, so that the memory shows it, and before the reads that follow,
// since Charter would not send diffs against them after a snapshot.
func (t *turn) serve(ctx context.Context, f frame) (*handover, error) {
	delete(t.batch.calls, f.CallID)
	result := sync.OnceValue(func() tools.Result { return t.do(ctx, f) })
	send := func(ctx context.Context, news string) error {
		return t.agent.answer(ctx, f, news+result().Text, result().Failed)
	}
	if t.batch.handedOver || !lo.EveryBy(slices.Collect(maps.Values(t.batch.calls)), onlyReads) {
		return nil, send(ctx, "")
	}
	if !onlyReads(f.Tool) {
		result()
	}
	t.batch.handedOver = true
	return &handover{send: send}, nil
}

func (t *turn) do(ctx context.Context, f frame) tools.Result {
	if err := t.window.projection.Run.CheckRunner(ctx); err != nil {
		t.batch.failed = true
		return tools.Result{Text: "Nothing was done: " + err.Error(), Failed: true}
	}
	// Some models number their calls afresh in each reply, so the id is Letta's.
	r := t.tools.Call(ctx, tools.Call{
		ID: f.RequestID, Name: f.Tool, Arguments: string(f.Input),
		ManifestID: t.window.had.ID, HasText: t.window.hasText, MaxBytes: resultBytes, AfterFailure: t.batch.failed,
	})
	t.batch.failed = t.batch.failed || r.Failed
	t.reply.Done = t.reply.Done || r.Done
	if r.Packet != nil {
		t.window.send(*r.Packet)
	}
	if r.Verdict != nil {
		t.untold = append(t.untold, f.Tool+": "+r.Text)
		t.window.changed(lo.Keys(r.Verdict.Written)...)
		t.window.quoted = lo.Union(t.window.quoted, lo.Keys(r.Verdict.Written))
	}
	return r
}
