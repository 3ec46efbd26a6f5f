package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// A Stake is an open run's hold on a document.
type Stake struct {
	RunID      string
	ConsumerID string
	// Status is the run's present verdict.
	Status Status
	// Tie is [TieClaims], [TieRelies] or [TieWrites].
	Tie Tie
	// Spans limits the stake; with none it is in the whole document.
	Spans []string
}

// Stakes says which of the board's runs claim a document, rely on it or may write
// it, and in which spans of its current version. It gives all claims, and then
// about limit other stakes, from the standing at the index from. Unless next is
// 0, more may follow from there. A limit of 0 is no limit.
func (b *Board) Stakes(ctx context.Context, id string, from, limit int) (stakes []Stake, next int, err error) {
	var doc Document
	var now *markdown.Doc
	err = b.c.snapshot(ctx, func(l *ledger) (err error) {
		doc, err = l.everWritten(id)
		now = l.current(doc).spans
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	add := func(i int, tie Tie, r region) {
		s := &b.Standings[i]
		stake := Stake{RunID: s.Run.ID, ConsumerID: s.Run.ConsumerID, Status: s.Freshness.Status, Tie: tie}
		if !r.whole && !r.empty() {
			stake.Spans = keyStrings(r.among(now.Keys(), now))
		}
		if r.whole || len(stake.Spans) > 0 {
			stakes = append(stakes, stake)
		}
	}
	for _, i := range b.claimants.find(doc.ID) {
		add(i, TieClaims, b.stakeholders[b.Standings[i].Run.ID].claimed.in(doc.ID))
	}
	claims := len(stakes)
	for _, i := range b.concerned.find(doc.ID) {
		if i < from {
			continue
		}
		if limit > 0 && len(stakes)-claims >= limit {
			return stakes, i, nil
		}
		v := b.stakeholders[b.Standings[i].Run.ID]
		add(i, TieRelies, v.reliedOn(doc).widened(now))
		add(i, TieWrites, v.write.in(doc.ID))
	}
	return stakes, 0, nil
}

// A stakeholder is a viewpoint that outlives its snapshot, and so may be asked
// only what its ledger holds already.
type stakeholder struct {
	*viewpoint
	// claimed are its live claims.
	claimed scopes
}

func (v *viewpoint) stakeholder() stakeholder {
	return stakeholder{v, lo.FilterMap(v.claimsOf(v.run.ID), func(c Claim, _ int) (scope.Scope, bool) { return v.scopeOf(c), c.liveAt(v.project.Now) })}
}

// index spares a document's stakes a look at every run.
func (b *Board) index() {
	b.claimants, b.concerned = prefixIndex{}, prefixIndex{}
	for i, s := range b.Standings {
		v := b.stakeholders[s.Run.ID]
		required := lo.FilterMap(v.interests, func(in interest, _ int) (scope.Scope, bool) { return in.selector, in.Required })
		ids := lo.Compact(slices.Concat(v.consumer.Prompts, v.project.Mandatory, []string{v.run.WorkItemID}))
		for k := range v.knowledge.all() {
			if !v.acquired(k.DocumentID).empty() {
				ids = append(ids, k.DocumentID)
			}
		}
		b.claimants.add(i, v.claimed)
		b.concerned.add(i, slices.Concat(v.read, v.write, required, lo.Map(ids, func(id string, _ int) scope.Scope { return scope.Literal(id) })))
	}
}

// A prefixIndex finds the standings that have a scope which might match an id.
type prefixIndex map[string][]int

func (x prefixIndex) add(standing int, ss scopes) {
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
