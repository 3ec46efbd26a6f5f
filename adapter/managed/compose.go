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
		if err := a.cutOff(ctx, try, news); err != nil {
			return err
		}
	}
	a.snapshotDue = true
	if try.snapshot, err = a.snapshot(ctx, now); err != nil {
		return a.explainBudget(err)
	}
	var resident, rest string
	try.standing, resident, rest = divide(*try.snapshot, now)
	if try.window = try.window.showing(*try.snapshot, resident, rest); full || try.window.size() > a.budget.total {
		if try.window.opening, err = recap(ctx, a.Run); err != nil {
			return err
		}
		try.window, try.dropped = try.window.compacted(a.budget)
	}
	return nil
}

// cutOff notes a change that stops the run, that no snapshot has room for, and
// that is still coming in parts when the window is full. It starts again after
// the compaction, so if that happens twice it would never arrive.
func (a *Agent) cutOff(ctx context.Context, try *attempt, news *charter.Packet) error {
	e, found := lo.Find(lo.FromPtr(news).Manifest.Entries, func(e charter.Entry) bool {
		return e.Part != nil && e.Part.End < e.Part.Size && e.Part.Size > a.budget.snapshot()
	})
	if !found || !slices.Contains(a.stopping(ctx), e.DocumentID) {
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
	entries := lo.FromPtr(news).Manifest.Entries
	if len(entries) == 0 || entries[0].Part == nil {
		return false
	}
	stopping := a.stopping(ctx)
	return len(stopping) > 0 && lo.NoneBy(entries, func(e charter.Entry) bool { return slices.Contains(stopping, e.DocumentID) })
}

// stopping names the documents whose changes keep the run from finishing.
func (a *Agent) stopping(ctx context.Context) []string {
	f, _ := a.projection.Check(ctx) // A refusal comes with its verdict, and with none the change just waits.
	return lo.FilterMap(f.ChangedRelevantDocuments, func(c charter.Change, _ int) (string, bool) { return c.DocumentID, c.Assumption || c.InWriteScope })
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
	if err := a.projection.Run.CheckRunner(ctx); err != nil {
		return nil, err // A snapshot would make the other agent stop as well.
	}
	return a.projection.Refresh(ctx, &charter.RefreshOptions{Full: true, Budget: a.budget.snapshot()})
}
