package managed

import (
	"cmp"
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
)

// An attempt is a model call, with the window that the agent has if it succeeds.
type attempt struct {
	window   window
	standing standing
	snapshot *charter.Packet
	dropped  int
	// unfinished is the hash of a text whose parts this step's compaction cut off.
	unfinished string
	reply      Reply
}

// ask brings the window up to date and calls the model. It returns the reply,
// and the manifest that it was made under.
func (a *Agent) ask(ctx context.Context) (_ Reply, manifestID string, err error) {
	if err := a.acknowledgeResults(ctx); err != nil {
		return Reply{}, "", err
	}
	var try attempt
	if a.snapshotDue {
		// News would only repeat the snapshot.
		err = a.send(ctx, &try, nil)
	} else {
		manifestID, err = a.sendNews(ctx, &try)
	}
	if err == nil && try.snapshot != nil {
		manifestID = try.snapshot.Manifest.ID
		err = a.Acknowledge(context.WithoutCancel(ctx), try.snapshot.Manifest.PacketID)
	}
	if err != nil {
		return Reply{}, "", err
	}
	a.window, a.standing, a.snapshotDue = try.window, try.standing, false
	a.unfinished = cmp.Or(try.unfinished, a.unfinished)
	return try.reply, manifestID, nil
}

// acknowledgeResults waits until a prompt is about to hold them, since an agent
// may stop first. It cannot wait for the reply, or the news would repeat them.
func (a *Agent) acknowledgeResults(ctx context.Context) error {
	for ; len(a.unsent) > 0; a.unsent = a.unsent[1:] {
		if err := a.Acknowledge(ctx, a.unsent[0]); err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) sendNews(ctx context.Context, try *attempt) (manifestID string, err error) {
	if a.loop == nil {
		if a.loop, err = betweenstep.New(ctx, a.c, a.projection.Run, &betweenstep.Options{Adapter: adapter, MaxBytes: a.budget.news()}); err != nil {
			return "", err
		}
	}
	step, err := a.loop.StepPacket(ctx, func(ctx context.Context, news *charter.Packet) error { return a.send(ctx, try, news) })
	return lo.FromPtr(step).ManifestID, err
}

func (a *Agent) send(ctx context.Context, try *attempt, news *charter.Packet) (err error) {
	if err := a.compose(ctx, try, news); err != nil {
		return err
	}
	// Only now is it settled which manifest the reply is judged by.
	if err := a.projection.Run.CheckRunner(ctx); err != nil {
		return err
	}
	prompt := try.window.prompt()
	packets := lo.FromSlicePtr(lo.Compact([]*charter.Packet{news, try.snapshot}))
	tell(a.opts.OnSend, Sending{Step: a.steps + 1, Bytes: prompt.Size(), Packets: packets, Dropped: try.dropped})
	if try.reply, err = a.model.Reply(ctx, prompt); err != nil {
		return err
	}
	counted := try.reply.Usage.Input
	if try.reply.Usage == (Usage{}) {
		try.reply.Usage = Usage{Input: prompt.Size() / 3, Output: try.reply.size() / 3, Estimated: true}
	}
	a.usage = a.usage.plus(try.reply.Usage)
	if why := try.reply.Declined; why != "" {
		return fmt.Errorf("%w: %.1000q; change the task or its documents, or use another model", ErrDeclined, why)
	}
	if err := try.window.checkCount(counted); err != nil {
		return err
	}
	a.steps++
	// Until the window is kept, an acknowledgement could run ahead of it.
	a.snapshotDue = true
	return nil
}

func tell[T any](listener func(T), what T) {
	if listener != nil {
		listener(what)
	}
}
