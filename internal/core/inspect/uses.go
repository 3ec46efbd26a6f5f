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

// A DocumentUse is one way in which an open run uses a document.
type DocumentUse struct {
	RunID      string
	ConsumerID string
	// Status is the run's present verdict.
	Status record.Status
	// Use is [record.UseClaims], [record.UseRelies] or [record.UseWrites].
	Use record.UseKind
	// Spans limits the use; with none it is in the whole document.
	Spans []string
}

// Uses says which of the board's runs claim a document, rely on it or may write
// it, and in which spans of its current version. It gives all claims, and then
// about limit other uses, starting at Runs[from]. Unless next is 0, more may follow
// from there. A limit of 0 is no limit.
func (b *Board) Uses(ctx context.Context, id string, from, limit int) (uses []DocumentUse, next int, err error) {
	var doc record.Document
	var now *markdown.Doc
	err = b.db.Read(ctx, func(l *ledger.Ledger) (err error) {
		doc, err = l.EverWritten(id)
		now = l.Current(doc).Spans
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	add := func(i int, kind record.UseKind, r region.Region) {
		s := &b.Runs[i]
		use := DocumentUse{RunID: s.Run.ID, ConsumerID: s.Run.ConsumerID, Status: s.Freshness.Status, Use: kind}
		if !r.Whole && !r.Empty() {
			use.Spans = markdown.Strings(r.Among(now.Keys(), now))
		}
		if r.Whole || len(use.Spans) > 0 {
			uses = append(uses, use)
		}
	}
	for _, i := range b.claimants.find(doc.ID) {
		add(i, record.UseClaims, b.runs[b.Runs[i].Run.ID].claimed.In(doc.ID))
	}
	claims := len(uses)
	for _, i := range b.concerned.find(doc.ID) {
		if i < from {
			continue
		}
		if limit > 0 && len(uses)-claims >= limit {
			return uses, i, nil
		}
		v := b.runs[b.Runs[i].Run.ID]
		add(i, record.UseRelies, v.ReliedOn(doc).Widened(now))
		add(i, record.UseWrites, v.Write.In(doc.ID))
	}
	return uses, 0, nil
}

// An openRun is a view that outlives its transaction, and so may be asked
// only what its ledger holds already.
type openRun struct {
	*runview.View
	// claimed are its live claims.
	claimed      region.Scopes
	interest     ledger.Interest
	worksInFiles bool
}

func openRunOf(v *runview.View) openRun {
	worksInFiles := v.Run.Worktree != ""
	for k := range v.Knowledge.All() {
		worksInFiles = worksInFiles || k.File.Worktree != ""
	}
	return openRun{v, liveScopes(v.Ledger, v.ClaimsOf(v.Run.ID)), v.Interest(), worksInFiles}
}

func liveScopes(l *ledger.Ledger, claims []record.Claim) region.Scopes {
	return lo.FilterMap(claims, func(c record.Claim, _ int) (scope.Scope, bool) { return l.ScopeOf(c), c.LiveAt(l.Project.Now) })
}

// index spares [Board.Uses] a pass over every run.
func (b *Board) index() {
	b.claimants, b.concerned = prefixIndex{}, prefixIndex{}
	for i, s := range b.Runs {
		v := b.runs[s.Run.ID]
		required := lo.FilterMap(v.Subscribed, func(sub runview.ActiveSubscription, _ int) (scope.Scope, bool) { return sub.Selector, sub.Required })
		ids := v.NeverCutIDs()
		for k := range v.Knowledge.All() {
			if !v.Acquired(k.DocumentID).Empty() {
				ids = append(ids, k.DocumentID)
			}
		}
		b.claimants.add(i, v.claimed)
		b.concerned.add(i, slices.Concat(v.Read, v.Write, required, lo.Map(ids, func(id string, _ int) scope.Scope { return scope.Literal(id) })))
	}
}

// A prefixIndex finds the places in Board.Runs of the runs with a scope that might match an id.
type prefixIndex map[string][]int

func (x prefixIndex) add(run int, ss region.Scopes) {
	for _, s := range ss {
		for _, prefix := range s.Prefixes() {
			x[prefix] = append(x[prefix], run)
		}
	}
}

func (x prefixIndex) find(id string) (runs []int) {
	for end := range len(id) + 1 {
		runs = append(runs, x[id[:end]]...)
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}
