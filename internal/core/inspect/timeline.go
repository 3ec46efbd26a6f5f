package inspect

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// EventsWithCommits is [Events] for a person: an edit to a file names the commit that it has since gone into.
func EventsWithCommits(ctx context.Context, db *ledger.DB, after int64, limit int) (events []record.Event, err error) {
	err = db.Read(ctx, func(l *ledger.Ledger) error {
		events = l.WithCommits(ledger.Fetch(l, store.EventQuery{After: after, Limit: limit}, store.Reader.Events))
		return nil
	})
	return events, err
}

// An Obstruction is a claim that was in the way of the refusal at an event.
type Obstruction struct {
	Seq   int64
	Claim record.ClaimKey
}

// Grants finds the event that granted each claim which these refusals ran into. It reads
// the log backwards once, and no further than to the start of the claims' holders.
func Grants(ctx context.Context, db *ledger.DB, refusals map[int64]record.Verdict) (grants map[Obstruction]record.Event, err error) {
	const pageSize = 500
	var all []Obstruction
	for seq, v := range refusals {
		for _, f := range v.Freshness.Findings {
			if f.HeldBy != "" {
				all = append(all, Obstruction{seq, record.ClaimKey{RunID: f.HeldBy, Scope: f.Claim}})
			}
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	err = db.Read(ctx, func(l *ledger.Ledger) error {
		grants = map[Obstruction]record.Event{}
		l.LoadRuns(lo.Map(all, func(o Obstruction, _ int) string { return o.Claim.RunID }))
		q := store.EventQuery{Before: slices.Max(slices.Collect(maps.Keys(refusals))), SkipVersions: true, Newest: true, Limit: pageSize}
		for sought := slices.Clone(all); len(sought) > 0; {
			page := ledger.Fetch(l, q, store.Reader.Events)
			oldest := lo.LastOrEmpty(page)
			sought = slices.DeleteFunc(sought, func(o Obstruction) bool {
				e, found := lo.Find(page, func(e record.Event) bool {
					return e.Seq < o.Seq && e.Type == record.EventClaimed && e.RunID == o.Claim.RunID && e.Scope == o.Claim.Scope
				})
				if found {
					grants[o] = e
				}
				holder, kept := l.Runs.Get(o.Claim.RunID)
				return found || !kept || len(page) < pageSize || oldest.CreatedAt.Before(holder.CreatedAt)
			})
			q.Before = oldest.Seq
		}
		return nil
	})
	return grants, err
}
