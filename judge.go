package charter

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
)

// judge is the freshness decision. Each function that it calls holds the rows
// of one status in the table of docs/verdicts.md. It reports every finding,
// worst first, and the status is the worst.
func judge(e evidence) (Status, []Finding) {
	found := slices.Concat(e.stale(), e.refreshRequired(), e.rebaseRequired(), e.conflict(), e.rejected())
	if worst(found) == Stale && e.policy.RefuseStale {
		found = append(found, Finding{Status: Rejected, Code: FoundStaleRefused, Remedy: RemedyRefresh, Message: "Policy refuses stale results."})
	}
	for i, f := range found {
		if f.Status == RefreshRequired && !e.resumable {
			found[i].Status = RebaseRequired
		}
		if f.Remedy == RemedyRefresh && !e.resumable || f.Remedy != "" && e.finished {
			found[i].Remedy = RemedyRestart
		}
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.Status.severity(), a.Status.severity()) })
	return worst(found), found
}

func (e evidence) stale() []Finding {
	f, collides := findings{status: Stale}, e.paths(func(fx effect) bool { return fx.collision != noCollision })
	harmless := lo.FilterMap(e.changes, func(c change, _ int) (string, bool) {
		return c.DocumentID, !c.Missing && !c.Assumption && !collides[c.DocumentID] && !e.overtakes(c)
	})
	if len(harmless) > 0 {
		f.add(FoundUnrelated, "", "", "%s changed unseen, outside what the run relied on.", listOf(harmless))
	}
	return f.list
}

func (e evidence) refreshRequired() []Finding {
	f, written := findings{status: RefreshRequired}, e.paths(func(fx effect) bool { return fx.written })
	if e.lostContext {
		f.add(FoundContextLost, "", RemedyRefresh, "The run lost its context, and a new snapshot has yet to reach it.")
	}
	for _, c := range e.changes {
		if c.Missing {
			f.add(FoundNotDelivered, c.DocumentID, RemedyRefresh, "%s (%s) has yet to reach the run.", c.DocumentID, c.role)
		} else if c.Assumption {
			rebaseClears := !c.declared && written[c.DocumentID] && !c.drift.superseded && !c.drift.touched
			f.add(FoundAssumptionChanged, c.DocumentID, lo.Ternary(rebaseClears, RemedyRebase, RemedyRefresh), "%s, and the run relied on it.", c.phrase())
		}
	}
	toSee := lo.Ternary(e.resumable, RemedyRefresh, RemedyRewrite)
	for _, fx := range e.effects {
		if fx.collision == neverRead {
			f.add(FoundNeverRead, fx.path, RemedyRewrite, "The write would replace or delete %s, which the run has never read.", fx.path)
		}
		if fx.unseenBase {
			remedy := lo.Ternary(fx.base == fx.version, toSee, RemedyRewrite) // A refresh brings only the current version.
			f.add(FoundBaseUnseen, fx.path, remedy, "The write to %s names version %d as its base, which the run has not seen.", fx.path, fx.base)
		}
		if len(fx.behind) > 0 {
			f.add(FoundCopyBehind, fx.path, RemedyRefresh, "This worktree's copy of %s lacks a change that its home has.", place(fx.path, fx.behind))
		}
		if len(fx.neverGiven) > 0 {
			f.add(FoundNeverGiven, fx.path, toSee, "The write would replace text that the run was never given: %s.", place(fx.path, fx.neverGiven))
		}
	}
	return f.list
}

func (e evidence) rebaseRequired() []Finding {
	f := findings{status: RebaseRequired}
	for _, fx := range e.effects {
		if fx.collision == mergeable {
			f.add(FoundMergeable, fx.path, RemedyRebase, "The write would undo someone else's change to %s. The two merge cleanly.", fx.where())
		}
	}
	for _, c := range e.changes {
		if e.overtakes(c) {
			f.add(FoundWriteScopeChanged, c.DocumentID, RemedyRefresh, "%s, in the run's write scope.", c.phrase())
		}
	}
	return f.list
}

func (e evidence) conflict() []Finding {
	f := findings{status: Conflict}
	for _, fx := range e.effects {
		switch fx.collision {
		case sameLines:
			f.add(FoundSameLines, fx.path, RemedyRewrite, "Someone else changed the same lines of %s; it is at version %d.", fx.where(), fx.version)
		case sameNamedSpan:
			f.add(FoundSameSpan, fx.path, RemedyRewrite, "Someone else also changed %s, which the write scope names; it is at version %d.", fx.where(), fx.version)
		case bothCreated:
			f.add(FoundBothCreated, fx.path, RemedyRewrite, "Someone else created %s meanwhile; it is at version %d.", fx.path, fx.version)
		case deletedAndChanged:
			f.add(FoundDeletedAndChanged, fx.path, RemedyRewrite, "One side deleted %s and the other changed it; it is at version %d.", fx.path, fx.version)
		case undoesRevert:
			f.add(FoundUndoesRevert, fx.path, RemedyRewrite, "The run saw a change to %s that has since been taken back, and this edit could restore it; it is at version %d.", fx.where(), fx.version)
		case bothTouched:
			f.add(FoundBothTouched, fx.path, RemedyRefresh, "Another run touched %s, unseen by this one.", fx.path)
		case changedSinceRead:
			f.add(FoundChangedSinceRead, fx.path, RemedyRewrite, "The write would undo a change to %s that was made after the run read the file.", fx.where())
		case deletedSinceRead:
			f.add(FoundDeletedSinceRead, fx.path, RemedyRefresh, "The write would bring back %s, which was deleted after the run read it.", fx.path)
		case wrongBase:
			named := lo.Ternary(fx.base == 0, "names no base", fmt.Sprintf("was made from version %d", fx.base))
			f.add(FoundWrongBase, fx.path, RemedyRewrite, "%s is at version %d, and the edit %s.", fx.path, fx.version, named)
		}
	}
	return f.list
}

func (e evidence) rejected() []Finding {
	f := findings{status: Rejected}
	if e.phase != "" && e.phase != Open {
		f.add(FoundRunEnded, "", RemedyRestart, "The run has ended (%s).", e.phase)
	}
	for _, claim := range e.lostClaims {
		f.add(FoundClaimLost, "", RemedyReclaim, "The run's claim of %s lapsed, and run %s took it.", claim.Scope, claim.TakenBy)
	}
	f.addHolders("", "The run's work item", e.itemHolders)
	if e.itemDoneBy != "" {
		f.add(FoundWorkDone, "", RemedyRestart, "Run %s has completed the run's work item meanwhile, so the work may be done.", e.itemDoneBy)
	}
	if e.policy.RequireScopes && !e.declaresWrite && len(e.effects) > 0 {
		f.add(FoundNoWriteScope, "", RemedyRestart, "Policy demands a declared write scope, and the run has none%s.", lo.Ternary(e.ofFiles, "; the scopes that its consumer may write would count as one", ""))
	}
	for _, doc := range e.faults {
		if !e.ofFiles || !slices.ContainsFunc(e.effects, func(fx effect) bool { return fx.path == doc.ID }) {
			f.add(FoundUnreadable, "", RemedyMend, "%s.", unreadable(doc))
		}
	}
	for _, fx := range e.effects {
		if fx.outsideScope.occurs {
			f.add(FoundOutsideWriteScope, fx.path, RemedyNarrow, "The change to %s lies outside the run's write scope.", place(fx.path, fx.outsideScope.spans))
		}
		if fx.outsideAuthority.occurs {
			f.add(FoundNoAuthority, fx.path, RemedyNarrow, "The run's consumer has no authority to write %s.", place(fx.path, fx.outsideAuthority.spans))
		}
		if len(fx.overruled) > 0 {
			f.add(FoundNoAuthority, fx.path, RemedyNarrow, "%s would supersede %s, which the run's consumer has no authority to write.", fx.path, listOf(fx.overruled))
		}
		if fx.replacesUnreadable {
			f.add(FoundUnreadable, fx.path, RemedyMend, "%s cannot be read as a document, so Charter cannot tell what replacing it would undo; save it as UTF-8, or edit only the lines at fault.", fx.path)
		}
		if fx.heldAt != "" {
			f.add(FoundHomeIsRef, fx.path, RemedyCommit, "%s lives at the git ref %s, which only a merge there changes.", fx.path, fx.heldAt)
		}
		f.addHolders(fx.path, fx.path, fx.claimed)
		for _, r := range fx.reserved {
			f.add(FoundReserved, fx.path, RemedyRetry, "Run %s (%s) is editing the file %s at this moment.", r.RunID, r.ConsumerID, fx.path)
		}
	}
	return f.list
}

func worst(found []Finding) Status {
	status := Fresh
	for _, f := range found {
		if f.Status.severity() > status.severity() {
			status = f.Status
		}
	}
	return status
}

// findings collects the grounds for one status.
type findings struct {
	status Status
	list   []Finding
}

func (f *findings) add(code FindingCode, path string, remedy Remedy, format string, args ...any) {
	f.list = append(f.list, Finding{Status: f.status, Code: code, DocumentID: path, Remedy: remedy, Message: fmt.Sprintf(format, args...)})
}

func (f *findings) addHolders(path, what string, claims []Claim) {
	for _, claim := range claims {
		f.add(FoundClaimed, path, RemedyWait, "%s overlaps the claim of %s by run %s (%s), whose lease runs until %s.",
			what, claim.Scope, claim.RunID, claim.ConsumerID, claim.ExpiresAt.Format(time.RFC3339))
		added := &f.list[len(f.list)-1]
		added.HeldBy, added.Claim = claim.RunID, claim.Scope
	}
}
