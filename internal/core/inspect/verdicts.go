package inspect

import (
	"context"
	"slices"
	"sort"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Verdicts implements charter.Run.Verdicts.
func Verdicts(ctx context.Context, r *ledger.Handle) (verdicts []record.Verdict, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		verdicts = l.Verdicts(run, true)
		return nil
	})
	return verdicts, err
}

// VerdictPage is charter.Run.Verdicts by pages: up to limit of those numbered below before,
// newest first. Zero sets no bound for either. Their causes name the commits made since.
func VerdictPage(ctx context.Context, r *ledger.Handle, before, limit int) (verdicts []record.Verdict, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		last := run.Progress.Verdicts
		if before > 0 {
			last = min(last, before-1)
		}
		count := last
		if limit > 0 {
			count = min(limit, last)
		}
		if verdicts = nil; count > 0 {
			verdicts = ledger.Fetch(l, store.VerdictQuery{RunID: run.ID, From: last - count + 1, Limit: count, WithProposal: true}, store.Reader.Verdicts)
			ledger.Resolve(verdicts, resolutionAfter(l, run, last))
			slices.Reverse(verdicts)
		}
		for i := range verdicts {
			verdicts[i].Freshness = withCommits(l, verdicts[i].Freshness)
		}
		return nil
	})
	return verdicts, err
}

// resolutionAfter returns the first acceptance after a verdict, or the run's end.
func resolutionAfter(l *ledger.Ledger, run record.RunState, number int) int64 {
	const pageSize = 16
	for from := number + 1; from <= run.Progress.Verdicts; from += pageSize {
		for _, v := range ledger.Fetch(l, store.VerdictQuery{RunID: run.ID, From: from, Limit: pageSize}, store.Reader.Verdicts) {
			if v.Freshness.Status.Accepted() {
				return v.Seq
			}
		}
	}
	return run.EndSeq
}

// Refusals returns the verdicts that the run.refused events among these
// announced, by event: as [VerdictPage] has them, less their proposals and
// resolutions. A pruned run has none.
func Refusals(ctx context.Context, db *ledger.DB, events []record.Event) (refusals map[int64]record.Verdict, err error) {
	events = lo.Filter(events, func(e record.Event, _ int) bool { return e.Type == record.EventRunRefused })
	err = db.Read(ctx, func(l *ledger.Ledger) error {
		refusals = map[int64]record.Verdict{}
		l.LoadRuns(lo.Map(events, func(e record.Event, _ int) string { return e.RunID }))
		for _, e := range events {
			run, _ := l.Runs.Get(e.RunID)
			// A run's verdicts are in the order of their events.
			_, _ = sort.Find(run.Progress.Verdicts, func(i int) int {
				v := lo.FirstOrEmpty(ledger.Fetch(l, store.VerdictQuery{RunID: run.ID, From: i + 1, Limit: 1}, store.Reader.Verdicts))
				if v.Seq == e.Seq {
					v.Freshness = withCommits(l, v.Freshness)
					refusals[e.Seq] = v
				}
				return int(e.Seq - v.Seq)
			})
		}
		return nil
	})
	return refusals, err
}

// withCommits names the authors of the changes that were committed after a verdict was stored.
func withCommits(l *ledger.Ledger, f record.RunFreshness) record.RunFreshness {
	f.ChangedRelevantDocuments = lo.Map(f.ChangedRelevantDocuments, func(c record.Change, _ int) record.Change {
		c.Events = l.WithCommits(c.Events)
		return c
	})
	return f
}
