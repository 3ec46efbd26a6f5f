package charter

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// evidence is all that a verdict depends on.
type evidence struct {
	// phase is the run's, if having ended bars what it asks.
	phase Phase
	// resumable is false for a run that cannot be refreshed.
	resumable bool
	// finished is true for a completed run, which has only assumptions left.
	finished bool
	// lostContext is true until a snapshot reaches a runner that has lost its own.
	lostContext   bool
	declaresWrite bool
	policy        Policy
	lostClaims    []Claim
	// itemHolders are the claims of others on the work item that it would complete.
	itemHolders []Claim
	faults      []Document
	// mends says that the effects are edits of files, which a fault of theirs does not stop.
	mends   bool
	changes []change
	effects []effect
}

// An effect is what is known of one path that a proposal writes or touches.
type effect struct {
	path string
	// written tells a write from a touch. version is the document's current one,
	// and base the one that the write was made from.
	written       bool
	version, base int

	outsideScope, outsideAuthority trespass
	claimed, reserved              []Claim
	// heldAt is the git ref that is the document's home, if one is.
	heldAt    string
	collision collision
	// contested are the spans in which the collision lies.
	contested  []markdown.Key
	unseenBase bool
	neverGiven []markdown.Key
	// behind are the spans of a file's edit in which it lacks the home's changes.
	behind []markdown.Key
}

// A trespass is an edit that reaches outside a region, in these spans if only
// in some.
type trespass struct {
	occurs bool
	spans  []markdown.Key
}

// collision is how an effect meets what others did since its base.
type collision int

const (
	noCollision collision = iota // nothing of theirs is at stake, or the two were joined
	mergeable
	sameLines
	sameNamedSpan
	deletedAndChanged
	bothCreated
	bothTouched
	undoesRevert
	wrongBase
	changedSinceRead
	deletedSinceRead
	neverRead
)

// judge is the freshness decision. It reports every finding, worst first, and
// the status is the worst.
func judge(e evidence) (Status, []Finding) {
	findings := slices.Concat(judgeRun(e), judgeChanges(e), lo.FlatMap(e.effects, func(fx effect, _ int) []Finding { return judgeEffect(e, fx) }))

	for i, f := range findings {
		if f.Status == RefreshRequired && !e.resumable {
			findings[i].Status = RebaseRequired
		}
		if f.Remedy == RemedyRefresh && !e.resumable || f.Remedy != "" && e.finished {
			findings[i].Remedy = RemedyRestart
		}
	}
	if worst(findings) == Stale && e.policy.RefuseStale {
		findings = append(findings, Finding{
			Status: Rejected, Remedy: lo.Ternary(e.resumable && !e.finished, RemedyRefresh, RemedyRestart),
			Message: "Policy refuses stale results.",
		})
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Status.severity(), a.Status.severity()) })
	return worst(findings), findings
}

func (s Status) severity() int {
	return slices.Index([]Status{Fresh, Stale, RefreshRequired, RebaseRequired, Conflict, Rejected}, s)
}

func worst(findings []Finding) Status {
	status := Fresh
	for _, f := range findings {
		if f.Status.severity() > status.severity() {
			status = f.Status
		}
	}
	return status
}

// findings collects the grounds that concern one path, or none.
type findings struct {
	path string
	list []Finding
}

func (f *findings) add(status Status, remedy Remedy, format string, args ...any) {
	f.list = append(f.list, Finding{Status: status, DocumentID: f.path, Remedy: remedy, Message: fmt.Sprintf(format, args...)})
}

func (f *findings) addHolders(what string, claims []Claim) {
	for _, claim := range claims {
		f.add(Rejected, RemedyWait, "%s overlaps the claim of %s by run %s (%s), whose lease runs until %s.",
			what, claim.Scope, claim.RunID, claim.ConsumerID, claim.ExpiresAt.Format(time.RFC3339))
		f.list[len(f.list)-1].HeldBy = claim.RunID
	}
}

func judgeRun(e evidence) []Finding {
	var f findings
	if e.phase != "" && e.phase != Open {
		f.add(Rejected, RemedyRestart, "The run has ended (%s).", e.phase)
	}
	for _, claim := range e.lostClaims {
		f.add(Rejected, RemedyReclaim, "The run's claim of %s lapsed, and run %s took it.", claim.Scope, claim.TakenBy)
	}
	f.addHolders("The run's work item", e.itemHolders)
	if e.policy.RequireScopes && !e.declaresWrite && len(e.effects) > 0 {
		f.add(Rejected, RemedyRestart, "Policy demands a declared write scope, and the run has none.")
	}
	if e.lostContext {
		f.add(RefreshRequired, RemedyRefresh, "The run lost its context, and a new snapshot has yet to reach it.")
	}
	for _, doc := range e.faults {
		if !e.mends || !slices.ContainsFunc(e.effects, func(fx effect) bool { return fx.path == doc.ID }) {
			f.add(Rejected, "", "%s.", unreadable(doc))
		}
	}
	return f.list
}

func judgeChanges(e evidence) []Finding {
	written := lo.FilterSliceToMap(e.effects, func(fx effect) (string, bool, bool) { return fx.path, true, fx.written })
	collides := lo.FilterSliceToMap(e.effects, func(fx effect) (string, bool, bool) { return fx.path, true, fx.collision != noCollision })
	var f findings
	var harmless []string
	for _, c := range e.changes {
		f.path = c.DocumentID
		overtaken := c.InWriteScope && len(e.effects) == 0 && !e.finished
		switch {
		case c.Missing:
			f.add(RefreshRequired, RemedyRefresh, "%s (%s) has yet to reach the run.", c.DocumentID, c.role)
		case c.Assumption:
			rebaseClears := !c.declared && written[c.DocumentID] && !c.drift.superseded && !c.drift.touched
			f.add(RefreshRequired, lo.Ternary(rebaseClears, RemedyRebase, RemedyRefresh), "%s, and the run relied on it.", c.phrase())
		case !collides[c.DocumentID] && !overtaken:
			harmless = append(harmless, c.DocumentID)
		}
		if overtaken {
			f.add(RebaseRequired, RemedyRefresh, "%s, in the run's write scope.", c.phrase())
		}
	}
	if f.path = ""; len(harmless) > 0 {
		f.add(Stale, "", "%s changed unseen, outside what the run relied on.", listOf(harmless))
	}
	return f.list
}

func judgeEffect(e evidence, fx effect) []Finding {
	f := findings{path: fx.path}
	if fx.outsideScope.occurs {
		f.add(Rejected, RemedyNarrow, "The change to %s lies outside the run's write scope.", place(fx.path, fx.outsideScope.spans))
	}
	if fx.outsideAuthority.occurs {
		f.add(Rejected, RemedyNarrow, "The run's consumer has no authority to write %s.", place(fx.path, fx.outsideAuthority.spans))
	}
	if fx.heldAt != "" {
		f.add(Rejected, RemedyCommit, "%s lives at the git ref %s, which only a merge there changes.", fx.path, fx.heldAt)
	}
	f.addHolders(fx.path, fx.claimed)
	for _, r := range fx.reserved {
		f.add(Rejected, RemedyRetry, "Run %s (%s) is editing the file %s at this moment.", r.RunID, r.ConsumerID, fx.path)
	}

	where := place(fx.path, fx.contested)
	switch fx.collision {
	case sameLines:
		f.add(Conflict, RemedyRewrite, "Someone else changed the same lines of %s; it is at version %d.", where, fx.version)
	case sameNamedSpan:
		f.add(Conflict, RemedyRewrite, "Someone else also changed %s, which the write scope names; it is at version %d.", where, fx.version)
	case deletedAndChanged:
		f.add(Conflict, RemedyRewrite, "One side deleted %s and the other changed it; it is at version %d.", fx.path, fx.version)
	case bothCreated:
		f.add(Conflict, RemedyRewrite, "Someone else created %s meanwhile; it is at version %d.", fx.path, fx.version)
	case undoesRevert:
		f.add(Conflict, RemedyRewrite, "The run saw a change to %s that has since been taken back, and this edit could restore it; it is at version %d.", where, fx.version)
	case bothTouched:
		f.add(Conflict, RemedyRefresh, "Another run touched %s, unseen by this one.", fx.path)
	case wrongBase:
		named := lo.Ternary(fx.base == 0, "names no base", fmt.Sprintf("was made from version %d", fx.base))
		f.add(Conflict, RemedyRewrite, "%s is at version %d, and the edit %s.", fx.path, fx.version, named)
	case changedSinceRead:
		f.add(Conflict, RemedyRewrite, "The write would undo a change to %s that was made after the run read the file.", where)
	case deletedSinceRead:
		f.add(Conflict, RemedyRefresh, "The write would bring back %s, which was deleted after the run read it.", fx.path)
	case neverRead:
		f.add(RefreshRequired, RemedyRewrite, "The write would replace %s, which the run has never read.", fx.path)
	case mergeable:
		f.add(RebaseRequired, RemedyRebase, "The write would undo someone else's change to %s. The two merge cleanly.", where)
	}

	toSee := lo.Ternary(e.resumable, RemedyRefresh, RemedyRewrite)
	if fx.unseenBase {
		// A refresh brings only the current version.
		f.add(RefreshRequired, lo.Ternary(fx.base == fx.version, toSee, RemedyRewrite), "The write to %s names version %d as its base, which the run has not seen.", fx.path, fx.base)
	}
	if len(fx.behind) > 0 {
		f.add(RefreshRequired, RemedyRefresh, "This worktree's copy of %s lacks a change that its home has.", place(fx.path, fx.behind))
	}
	if len(fx.neverGiven) > 0 {
		f.add(RefreshRequired, toSee, "The write would replace text that the run was never given: %s.", place(fx.path, fx.neverGiven))
	}
	return f.list
}
