package charter

import (
	"context"
	"slices"
	"sort"

	"github.com/samber/lo"
)

// Verdicts returns the run's proposals with their outcomes, oldest first. Those
// that were refused come with their texts.
func (r *Run) Verdicts(ctx context.Context) (verdicts []Verdict, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		verdicts = l.verdicts(run, true)
		return nil
	})
	return verdicts, err
}

func (l *ledger) verdicts(run RunState, withProposals bool) []Verdict {
	verdicts := append([]Verdict{}, fetch(l, VerdictQuery{RunID: run.ID, WithProposal: withProposals}, l.reader.Verdicts)...)
	resolve(verdicts, run.EndSeq)
	return verdicts
}

// History is [Run.Verdicts] by pages: up to limit of those numbered below before,
// newest first. Zero sets no bound for either. Their events are narrowed to the
// causes, as in a [Standing].
func (r *Run) History(ctx context.Context, before, limit int) (verdicts []Verdict, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		last := lo.Ternary(before > 0, min(before-1, run.Progress.Verdicts), run.Progress.Verdicts)
		count := lo.Ternary(limit > 0, min(limit, last), last)
		if verdicts = nil; count > 0 {
			verdicts = fetch(l, VerdictQuery{RunID: run.ID, From: last - count + 1, Limit: count, WithProposal: true}, l.reader.Verdicts)
			resolve(verdicts, l.resolutionAfter(run, last))
			slices.Reverse(verdicts)
		}
		v := l.viewpoint(run)
		for i := range verdicts {
			verdicts[i].Freshness = v.withCauses(verdicts[i].Freshness)
		}
		return nil
	})
	return verdicts, err
}

// resolve gives each refusal the event that ended it: the next acceptance, or
// else the resolution that follows them all.
func resolve(verdicts []Verdict, resolution int64) {
	for i, v := range slices.Backward(verdicts) {
		if v.Freshness.Status.Accepted() {
			resolution = v.Seq
		} else {
			verdicts[i].Freshness.ResolutionEventID = resolution
		}
	}
}

// resolutionAfter returns the first acceptance after a verdict, or the run's end.
func (l *ledger) resolutionAfter(run RunState, number int) int64 {
	const pageSize = 16
	for from := number + 1; from <= run.Progress.Verdicts; from += pageSize {
		for _, v := range fetch(l, VerdictQuery{RunID: run.ID, From: from, Limit: pageSize}, l.reader.Verdicts) {
			if v.Freshness.Status.Accepted() {
				return v.Seq
			}
		}
	}
	return run.EndSeq
}

// Refusals returns the verdicts that the run.refused events among these
// announced, by event: as [Run.History] has them, less their proposals and
// resolutions. A pruned run has none.
func (c *Charter) Refusals(ctx context.Context, events []Event) (refusals map[int64]Verdict, err error) {
	events = lo.Filter(events, func(e Event, _ int) bool { return e.Type == EventRunRefused })
	err = c.snapshot(ctx, func(l *ledger) error {
		refusals = map[int64]Verdict{}
		l.loadRuns(lo.Map(events, func(e Event, _ int) string { return e.RunID }))
		for _, e := range events {
			run, _ := l.runs.get(e.RunID)
			// A run's verdicts are in the order of their events.
			_, _ = sort.Find(run.Progress.Verdicts, func(i int) int {
				v := lo.FirstOrEmpty(fetch(l, VerdictQuery{RunID: run.ID, From: i + 1, Limit: 1}, l.reader.Verdicts))
				if v.Seq == e.Seq {
					v.Freshness = l.viewpoint(run).withCauses(v.Freshness)
					refusals[e.Seq] = v
				}
				return int(e.Seq - v.Seq)
			})
		}
		return nil
	})
	return refusals, err
}
