package inspect

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// A DocumentUse is an open run's hold on a document.
type DocumentUse struct {
	RunID      string
	ConsumerID string
	// Status is the run's present verdict.
	Status record.Status
	// Use is [record.UseClaims], [record.UseRelies] or [record.UseWrites].
	Use record.UseKind
	// Spans limits the stake; with none it is in the whole document.
	Spans []string
}

// Uses says which of the board's runs claim a document, rely on it or may write
// it, and in which spans of its current version. It gives all claims, and then
// about limit other stakes, from the standing at the index from. Unless next is
// 0, more may follow from there. A limit of 0 is no limit.
func (b *Board) Uses(ctx context.Context, id string, from, limit int) (stakes []DocumentUse, next int, err error) {
	var doc record.Document
	var now *markdown.Doc
	err = b.c.Read(ctx, func(l *ledger.Ledger) (err error) {
		doc, err = l.EverWritten(id)
		now = l.Current(doc).Spans
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	add := func(i int, tie record.UseKind, r region.Region) {
		s := &b.Runs[i]
		stake := DocumentUse{RunID: s.Run.ID, ConsumerID: s.Run.ConsumerID, Status: s.Freshness.Status, Use: tie}
		if !r.Whole && !r.Empty() {
			stake.Spans = markdown.Strings(r.Among(now.Keys(), now))
		}
		if r.Whole || len(stake.Spans) > 0 {
			stakes = append(stakes, stake)
		}
	}
	for _, i := range b.claimants.find(doc.ID) {
		add(i, record.UseClaims, b.runs[b.Runs[i].Run.ID].claimed.In(doc.ID))
	}
	claims := len(stakes)
	for _, i := range b.concerned.find(doc.ID) {
		if i < from {
			continue
		}
		if limit > 0 && len(stakes)-claims >= limit {
			return stakes, i, nil
		}
		v := b.runs[b.Runs[i].Run.ID]
		add(i, record.UseRelies, v.ReliedOn(doc).Widened(now))
		add(i, record.UseWrites, v.Write.In(doc.ID))
	}
	return stakes, 0, nil
}

// A openRun is a viewpoint that outlives its snapshot, and so may be asked
// only what its ledger holds already.
type openRun struct {
	*runview.View
	// claimed are its live claims.
	claimed region.Scopes
}

func openRunOf(v *runview.View) openRun {
	return openRun{v, lo.FilterMap(v.ClaimsOf(v.Run.ID), func(c record.Claim, _ int) (scope.Scope, bool) { return v.ScopeOf(c), c.LiveAt(v.Project.Now) })}
}

// index spares a document's stakes a look at every run.
func (b *Board) index() {
	b.claimants, b.concerned = prefixIndex{}, prefixIndex{}
	for i, s := range b.Runs {
		v := b.runs[s.Run.ID]
		required := lo.FilterMap(v.Subscribed, func(in runview.ActiveSubscription, _ int) (scope.Scope, bool) { return in.Selector, in.Required })
		ids := lo.Compact(slices.Concat(v.Consumer.Prompts, v.Project.Mandatory, []string{v.Run.WorkItemID}))
		for k := range v.Knowledge.All() {
			if !v.Acquired(k.DocumentID).Empty() {
				ids = append(ids, k.DocumentID)
			}
		}
		b.claimants.add(i, v.claimed)
		b.concerned.add(i, slices.Concat(v.Read, v.Write, required, lo.Map(ids, func(id string, _ int) scope.Scope { return scope.Literal(id) })))
	}
}

// A prefixIndex finds the standings that have a scope which might match an id.
type prefixIndex map[string][]int

func (x prefixIndex) add(standing int, ss region.Scopes) {
	for _, s := range ss {
		for _, prefix := range s.Prefixes() {
			x[prefix] = append(x[prefix], standing)
		}
	}
}

func (x prefixIndex) find(id string) (standings []int) {
	for end := range len(id) + 1 {
		standings = append(standings, x[id[:end]]...)
	}
	slices.Sort(standings)
	return slices.Compact(standings)
}
