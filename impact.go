package charter

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// An Impact says whom a change in a scope would disturb.
type Impact struct {
	Scope string `json:"scope"`
	// Matches counts the documents in the scope, and Documents names the first few.
	Matches   int      `json:"matches"`
	Documents []string `json:"documents"`
	// Stopped are the open runs whose next check the change would refuse, and
	// Told those that it would only make stale.
	Stopped []Disturbance `json:"stopped"`
	Told    []Disturbance `json:"told"`
	// Claims are the live ones that overlap the scope.
	Claims []Claim `json:"claims"`
	// Drafts are those of other worktrees, narrowed to the scope.
	Drafts []Copy `json:"drafts"`
	// Dependents are the documents outside the scope that depend on one within
	// it, directly or not, nearest first.
	Dependents []string `json:"dependents"`
}

// A Disturbance is what a change would mean to one run.
type Disturbance struct {
	RunID      string `json:"requestId"`
	ConsumerID string `json:"consumerId"`
	WorkItemID string `json:"workItemId,omitempty"`
	// Status is the verdict that this change alone would lead to.
	Status Status `json:"status"`
	Tie    Tie    `json:"tie"`
}

// Tie is how a run is bound to a text.
type Tie string

// The ties, from the strongest.
const (
	TieClaims     Tie = "claims"     // the run has a live claim on it
	TieRelies     Tie = "relies"     // it is among the run's assumptions
	TieWrites     Tie = "writes"     // it is in the run's declared write scope
	TieGiven      Tie = "given"      // the run has the text, and does not rely on it
	TieSubscribed Tie = "subscribed" // its consumer is told of changes
)

// Impact says whom it would disturb if all in a scope changed: the documents or
// spans that it matches, and the paths that could be created or touched there.
// It only looks, and renews no claim.
func (c *Charter) Impact(ctx context.Context, changed string) (impact Impact, err error) {
	s, err := parseSelector(changed)
	if err != nil {
		return impact, err
	}
	err = c.view(ctx, func(l *ledger) error {
		if err := l.checkHeading(s, true); err != nil {
			return err
		}
		impact = l.impact(s)
		return nil
	})
	return impact, err
}

func (l *ledger) impact(s scope.Scope) Impact {
	edits := l.supposeEdits(s)
	docs := lo.FilterMap(edits, func(e supposedEdit, _ int) (Document, bool) { return e.doc, e.doc.Exists() })
	impact := Impact{
		Scope: s.String(), Matches: len(docs), Documents: documentIDs(lo.Slice(docs, 0, maxListed)),
		Stopped: []Disturbance{}, Told: []Disturbance{}, Drafts: l.draftsIn(s), Dependents: documentIDs(l.dependents(docs)),
	}
	impact.Claims = lo.Filter(l.rivalClaims(), func(c Claim, _ int) bool {
		return l.overlap(l.scopeOf(c), s) ||
			s.Kind() != "" && slices.ContainsFunc(docs, func(d Document) bool { return l.scopeOf(c).Match(d.ID, "") })
	})
	for _, run := range l.openRuns() {
		switch d := l.viewpoint(run).disturbance(s, edits); {
		case !d.Status.Accepted():
			impact.Stopped = append(impact.Stopped, d)
		case d.Status == Stale:
			impact.Told = append(impact.Told, d)
		}
	}
	return impact
}

func (l *ledger) draftsIn(s scope.Scope) []Copy {
	return lo.FilterMap(l.copies(CopyQuery{}), func(c copyState, _ int) (Copy, bool) {
		r := scopes{s}.in(c.DocumentID, l.document(c.DocumentID).Kind)
		c.narrow(r)
		return c.Copy, lo.Ternary(r.whole, c.IsDraft(), len(c.Draft) > 0)
	})
}

// A supposedEdit is the drift that a change to one path would cause.
type supposedEdit struct {
	doc   Document
	drift drift
}

func (l *ledger) supposeEdits(s scope.Scope) []supposedEdit {
	docs := l.within(s)
	if s.Span() == "" {
		// A change to anything in a path, like a touch, reaches every part of it.
		return lo.Map(docs, func(doc Document, _ int) supposedEdit { return supposedEdit{doc, drift{touched: true}} })
	}
	l.loadTexts(lo.Map(docs, func(d Document, _ int) string { return d.SHA256 }))
	return lo.FilterMap(docs, func(doc Document, _ int) (supposedEdit, bool) {
		now := l.current(doc).spans
		keys := now.Covered(s.Span())
		if len(keys) == 0 && now != nil && markdown.IsField(s.Span()) {
			keys = []markdown.Key{markdown.Key(s.Span())} // It would be added.
		}
		return supposedEdit{doc, drift{before: now, now: now, spans: keys}}, len(keys) > 0
	})
}

// disturbance puts the supposed change before the same judge as a real one.
func (v *viewpoint) disturbance(s scope.Scope, edits []supposedEdit) Disturbance {
	// The paths that do not exist yet can concern the run only through its scopes.
	overlaps := func(other scope.Scope) bool { return v.overlap(other, s) }
	var c change
	c.Assumption, c.InWriteScope = slices.ContainsFunc(v.read, overlaps), slices.ContainsFunc(v.write, overlaps)
	for _, in := range v.interests {
		if overlaps(in.selector) {
			c.Assumption, c.subscribed = c.Assumption || in.Required, []interest{in}
		}
	}
	for _, e := range edits {
		if c.Assumption {
			break
		}
		e.doc.Seq = v.project.Seq + 1 // It comes after every subscription.
		one, _ := v.bearing(e.doc, []string{e.doc.Kind}, drifts{e.drift, e.drift, e.drift}, v.sighted(e.doc.ID, v.held).given())
		c.Assumption, c.InWriteScope, c.given = one.Assumption, c.InWriteScope || one.InWriteScope, c.given || one.given
		c.subscribed = append(lo.Slice(c.subscribed, 0, 1), one.subscribed...) // One is enough.
	}

	d := Disturbance{RunID: v.run.ID, ConsumerID: v.run.ConsumerID, WorkItemID: v.run.WorkItemID, Status: Fresh}
	if c.bearsOnVerdict() {
		d.Status, _ = judge(evidence{resumable: v.run.Mode != TaskBoundary, policy: v.policy(), changes: []change{c}})
		d.Tie = cmp.Or(lo.Ternary(c.Assumption, TieRelies, ""), lo.Ternary(c.InWriteScope, TieWrites, ""), lo.Ternary(c.given, TieGiven, ""), TieSubscribed)
	}
	return d
}
