package managed

import (
	"context"
	"slices"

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
	reply    Reply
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
		if a.loop, err = betweenstep.Resume(ctx, a.c, a.ID(), &betweenstep.Options{Adapter: adapter, MaxBytes: a.budget.news()}); err != nil {
			return "", err
		}
	}
	step, err := a.loop.StepPacket(ctx, func(ctx context.Context, news *charter.Packet) error { return a.send(ctx, try, news) })
	return lo.FromPtr(step).ManifestID, err
}

func (a *Agent) send(ctx context.Context, try *attempt, news *charter.Packet) (err error) {
	if news != nil {
		a.chain.Note(news.Manifest)
	}
	if err := a.compose(ctx, try, news); err != nil {
		return err
	}
	// Only now is it settled which manifest the reply is judged by.
	if err := a.chain.Check(ctx); err != nil {
		return err
	}
	prompt := try.window.prompt()
	packets := lo.FromSlicePtr(lo.Compact([]*charter.Packet{news, try.snapshot}))
	tell(a.opts.OnSend, Sending{Step: a.steps + 1, Bytes: prompt.Size(), Packets: packets, Dropped: try.dropped})
	if try.reply, err = a.model.Reply(ctx, prompt); err != nil {
		return err
	}
	if try.reply.Usage == (Usage{}) {
		try.reply.Usage = Usage{Input: prompt.Size() / 3, Output: try.reply.size() / 3, Estimated: true}
	}
	a.steps, a.usage = a.steps+1, a.usage.plus(try.reply.Usage)
	// Until the window is kept, an acknowledgement could run ahead of it.
	a.snapshotDue = true
	return nil
}

// compose adds the news to the window, and a snapshot if that calls for one.
func (a *Agent) compose(ctx context.Context, try *attempt, news *charter.Packet) error {
	try.window, try.standing = a.window.with(lo.FromPtr(news).Text), a.standing
	now, err := readSettings(ctx, a.c, a.ConsumerID())
	if err != nil {
		return err
	}
	full := try.window.size() > a.budget.total
	if !full && !a.snapshotDue {
		if outdated, err := try.standing.outdated(ctx, a.c, now, news); err != nil || !outdated && !a.holdsUp(ctx, news) {
			return err
		}
	}

	a.snapshotDue = true
	if try.snapshot, err = a.snapshot(ctx, now); err != nil {
		return a.explainBudget(err)
	}
	var resident, rest string
	try.standing, resident, rest = divide(*try.snapshot, now)
	if try.window = try.window.showing(resident, rest); full || try.window.size() > a.budget.total {
		if try.window.opening, err = recap(ctx, a.Run); err != nil {
			return err
		}
		try.window, try.dropped = try.window.compacted(a.budget)
	}
	return nil
}

// holdsUp reports whether news goes on with a long text while a change that
// stops the run waits behind it. A snapshot puts that change first.
func (a *Agent) holdsUp(ctx context.Context, news *charter.Packet) bool {
	m := lo.FromPtr(news).Manifest
	if len(m.Entries) == 0 || m.Entries[0].Part == nil {
		return false
	}
	f, _ := a.Check(ctx) // A refusal comes with its verdict, and with none the change just waits.
	stopping := lo.Filter(f.ChangedRelevantDocuments, func(c charter.Change, _ int) bool { return c.Assumption })
	return len(stopping) > 0 && lo.NoneBy(stopping, func(c charter.Change) bool {
		return slices.ContainsFunc(m.Entries, func(e charter.Entry) bool { return e.DocumentID == c.DocumentID })
	})
}

// snapshot returns the run's first packet while that is current, or else cuts one.
func (a *Agent) snapshot(ctx context.Context, now settings) (*charter.Packet, error) {
	if first := a.first; first != nil {
		a.first = nil
		since, err := a.c.Events(ctx, first.Manifest.Seq, 0)
		overtaken := slices.ContainsFunc(since, func(e charter.Event) bool { return e.RunID != a.ID() })
		if err != nil || !overtaken && now.equal(a.standing.settings) {
			return first, err
		}
	}
	return a.chain.Snapshot(ctx, a.budget.snapshot())
}

func tell[T any](listener func(T), what T) {
	if listener != nil {
		listener(what)
	}
}
