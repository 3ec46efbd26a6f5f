package managed

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// compose adds the news to the window, and a snapshot if that calls for one.
func (a *Agent) compose(ctx context.Context, try *attempt, news *charter.Packet) error {
	try.window, try.standing = a.window.with(lo.FromPtr(news)), a.standing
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

	if full {
		if err := a.cutOff(try, news); err != nil {
			return err
		}
	}
	a.snapshotDue = true
	if try.snapshot, err = a.snapshot(ctx, now); err != nil {
		return a.explainBudget(err)
	}
	var resident, rest string
	try.standing, resident, rest = divide(*try.snapshot, now)
	if try.window = try.window.showing(try.snapshot.Manifest, resident, rest); full || try.window.size() > a.budget.total {
		if try.window.opening, err = recap(ctx, a.Run); err != nil {
			return err
		}
		try.window, try.dropped = try.window.compacted(a.budget)
	}
	return nil
}

// cutOff notes a text that is coming in parts when the window is full. It starts
// again after a snapshot, so if that happens twice it would never arrive.
func (a *Agent) cutOff(try *attempt, news *charter.Packet) error {
	e, found := lo.Find(lo.FromPtr(news).Manifest.Entries, func(e charter.Entry) bool { return e.Part != nil && e.Part.End < e.Part.Size })
	if !found {
		return nil
	}
	if try.unfinished = e.Part.SHA256; try.unfinished != a.unfinished {
		return nil
	}
	return fmt.Errorf("%w: the run has to see a change to %s that takes %d bytes, and a budget of %d has no room for it; resume it with a larger one",
		charter.ErrBudget, e.DocumentID, e.Part.Size, a.budget.total)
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
