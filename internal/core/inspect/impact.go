package inspect

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Impact implements charter.Charter.Impact.
func Impact(ctx context.Context, db *ledger.DB, changed string) (impact record.Impact, err error) {
	s, err := check.ParseSelector(changed)
	if err != nil {
		return impact, err
	}
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		if err := l.CheckHeading(s, true); err != nil {
			return err
		}
		impact = impactOf(l, s)
		return nil
	})
	return impact, err
}

func impactOf(l *ledger.Ledger, s scope.Scope) record.Impact {
	edits := supposeEdits(l, s)
	docs := lo.FilterMap(edits, func(e supposedEdit, _ int) (record.Document, bool) { return e.doc, e.doc.Exists() })
	impact := record.Impact{
		Scope: s.String(), Matches: len(docs), Documents: ledger.DocumentIDs(lo.Slice(docs, 0, words.MaxListed)),
		Stopped: []record.AffectedRun{}, Told: []record.AffectedRun{}, Drafts: draftsIn(l, s), Dependents: ledger.DocumentIDs(dependents(l, docs)),
	}
	impact.Plans = plansFrom(l, s, docs)
	impact.Claims = lo.Filter(l.LiveClaims(), func(c record.Claim, _ int) bool {
		return l.Overlap(l.ScopeOf(c), s) ||
			s.Kind() != "" && slices.ContainsFunc(docs, func(d record.Document) bool { return l.ScopeOf(c).Match(d.ID, "") })
	})
	for _, run := range l.OpenRuns() {
		switch d := effectOn(runview.Of(l, run), s, edits); {
		case !d.Status.Accepted():
			impact.Stopped = append(impact.Stopped, d)
		case d.Status == record.Stale:
			impact.Told = append(impact.Told, d)
		}
	}
	return impact
}

func draftsIn(l *ledger.Ledger, s scope.Scope) []record.Copy {
	return lo.FilterMap(l.Copies(store.CopyQuery{}), func(c ledger.CopyState, _ int) (record.Copy, bool) {
		r := region.Scopes{s}.In(c.DocumentID, l.Document(c.DocumentID).Kind)
		c.Narrow(r)
		return c.Copy, len(c.Draft) > 0 || r.Whole && c.IsDraft()
	})
}

// A supposedEdit is the drift that a change to one path would cause.
type supposedEdit struct {
	doc   record.Document
	drift runview.Drift
}

func supposeEdits(l *ledger.Ledger, s scope.Scope) []supposedEdit {
	docs := l.Within(s)
	if s.Span() == "" {
		// A change to anything in a path, like a touch, reaches every part of it.
		return lo.Map(docs, func(doc record.Document, _ int) supposedEdit { return supposedEdit{doc, runview.Drift{Touched: true}} })
	}
	l.LoadTexts(lo.Map(docs, func(d record.Document, _ int) string { return d.SHA256 }))
	return lo.FilterMap(docs, func(doc record.Document, _ int) (supposedEdit, bool) {
		now := l.Current(doc).Spans
		keys := now.Covered(s.Span())
		if len(keys) == 0 && now != nil && markdown.Is(doc.ID) && markdown.IsField(s.Span()) {
			keys = []markdown.Key{markdown.Key(s.Span())} // It would be added.
		}
		return supposedEdit{doc, runview.Drift{Before: now, Now: now, Spans: keys}}, len(keys) > 0
	})
}

// effectOn puts the supposed change before the same judge as a real one.
func effectOn(v *runview.View, s scope.Scope, edits []supposedEdit) record.AffectedRun {
	// The paths that do not exist yet can concern the run only through its scopes.
	overlaps := func(other scope.Scope) bool { return v.Overlap(other, s) }
	var c runview.Difference
	c.Assumption, c.InWriteScope = slices.ContainsFunc(v.Read, overlaps), slices.ContainsFunc(v.Write, overlaps)
	for _, sub := range v.Subscribed {
		if overlaps(sub.Selector) {
			c.Assumption, c.Subscribed = c.Assumption || sub.Required, []runview.ActiveSubscription{sub}
		}
	}
	for _, e := range edits {
		if c.Assumption {
			break
		}
		e.doc.Seq = v.Project.Seq + 1 // It comes after every subscription.
		one, _ := v.Classify(e.doc, []string{e.doc.Kind}, runview.Drifts{ApartFromRebase: e.drift, Seen: e.drift, Told: e.drift}, v.Sighted(e.doc.ID, v.InContext).Given())
		c.Assumption, c.InWriteScope, c.Given = one.Assumption, c.InWriteScope || one.InWriteScope, c.Given || one.Given
		c.Subscribed = append(lo.Slice(c.Subscribed, 0, 1), one.Subscribed...) // One is enough.
	}

	read, prose := v.ReadsFileIn(s)
	c.Assumption, c.Given = c.Assumption || prose, c.Given || read

	d := record.AffectedRun{RunID: v.Run.ID, ConsumerID: v.Run.ConsumerID, WorkItemID: v.Run.WorkItemID, Status: record.Fresh}
	if c.BearsOnVerdict() {
		d.Status, _ = judge.Decide(judge.Evidence{Resumable: v.Run.Mode != record.TaskBoundary, Policy: v.Policy(), Changes: []runview.Difference{c}})
		switch {
		case c.Assumption, read:
			d.Use = record.UseRelies
		case c.InWriteScope:
			d.Use = record.UseWrites
		case c.Given:
			d.Use = record.UseGiven
		default:
			d.Use = record.UseSubscribed
		}
	}
	return d
}
