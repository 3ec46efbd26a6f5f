package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Verdict judges the evidence, and presents the result with the given changes.
func Verdict(l *ledger.Ledger, e Evidence, changes []record.Change) record.RunFreshness {
	status, found := Decide(e)
	f := record.RunFreshness{
		Status: status, CheckedAt: l.Project.Now, CurrentDocumentVersions: map[string]int{},
		ChangedRelevantDocuments: append([]record.Change{}, changes...), Findings: append([]record.Finding{}, found...),
	}
	advise(&f)
	return f
}

// Decide is the freshness decision. Each function that it calls holds the rows
// of one status in the table of docs/verdicts.md. It reports every finding,
// worst first, and the status is the worst.
func Decide(e Evidence) (record.Status, []record.Finding) {
	found := slices.Concat(e.stale(), e.refreshRequired(), e.rebaseRequired(), e.conflict(), e.rejected())
	if worst(found) == record.Stale && e.Policy.RefuseStale {
		found = append(found, record.Finding{Status: record.Rejected, Code: record.FoundStaleRefused, Remedy: record.RemedyRefresh, Message: "Policy refuses stale results."})
	}
	for i, f := range found {
		if f.Status == record.RefreshRequired && !e.Resumable {
			found[i].Status = record.RebaseRequired
		}
		if f.Remedy == record.RemedyRefresh && !e.Resumable || f.Remedy != "" && e.Finished {
			found[i].Remedy = record.RemedyRestart
		}
	}
	slices.SortStableFunc(found, func(a, b record.Finding) int { return cmp.Compare(b.Status.Severity(), a.Status.Severity()) })
	return worst(found), found
}

func (e Evidence) stale() []record.Finding {
	f, collides := findings{status: record.Stale}, e.paths(func(fx Effect) bool { return fx.Collision != NoCollision })
	harmless := lo.FilterMap(e.Changes, func(c runview.Difference, _ int) (string, bool) {
		return c.DocumentID, !c.Missing && !c.Assumption && !collides[c.DocumentID] && !e.overtakes(c)
	})
	if len(harmless) > 0 {
		f.add(record.FoundUnrelated, "", "", "%s changed unseen, outside what the run relied on.", words.List(harmless))
	}
	return f.list
}

func (e Evidence) refreshRequired() []record.Finding {
	f, written := findings{status: record.RefreshRequired}, e.paths(func(fx Effect) bool { return fx.Written })
	if e.LostContext {
		f.add(record.FoundContextLost, "", record.RemedyRefresh, "The run lost its context, and a new snapshot has yet to reach it.")
	}
	for _, c := range e.Changes {
		if c.Missing {
			f.add(record.FoundNotDelivered, c.DocumentID, record.RemedyRefresh, "%s (%s) has yet to reach the run.", c.DocumentID, c.Role)
		} else if c.Assumption {
			rebaseClears := c.File == nil && !c.Declared && written[c.DocumentID] && !c.Drift.Superseded && !c.Drift.Touched
			f.add(record.FoundAssumptionChanged, c.DocumentID, lo.Ternary(rebaseClears, record.RemedyRebase, record.RemedyRefresh), "%s, and the run relied on it.", c.Phrase())
		}
	}
	for _, use := range e.BrokenUses {
		f.add(record.FoundUseBroken, use.Path, record.RemedyRefresh, "%s", use.message())
	}
	for _, loss := range e.Losses {
		f.add(record.FoundLoss, loss.Path, record.RemedyRewrite, "Not yet put right: %s.", loss.Phrase())
	}
	toSee := lo.Ternary(e.Resumable, record.RemedyRefresh, record.RemedyRewrite)
	for _, fx := range e.Effects {
		if fx.Collision == NeverRead {
			f.add(record.FoundNeverRead, fx.Path, record.RemedyRewrite, "The write would replace or delete %s, which the run has never read.", fx.Path)
		}
		if fx.UnseenBase {
			remedy := lo.Ternary(fx.Base == fx.Version, toSee, record.RemedyRewrite) // A refresh brings only the current version.
			f.add(record.FoundBaseUnseen, fx.Path, remedy, "The write to %s names version %d as its base, which the run has not seen.", fx.Path, fx.Base)
		}
		if len(fx.Behind) > 0 {
			f.add(record.FoundCopyBehind, fx.Path, record.RemedyRefresh, "This worktree's copy of %s lacks a change that its home has.", words.Place(fx.Path, fx.Behind))
		}
		if len(fx.NeverGiven) > 0 {
			f.add(record.FoundNeverGiven, fx.Path, toSee, "The write would replace text that the run was never given: %s.", words.Place(fx.Path, fx.NeverGiven))
		}
	}
	return f.list
}

func (e Evidence) rebaseRequired() []record.Finding {
	f := findings{status: record.RebaseRequired}
	for _, fx := range e.Effects {
		if fx.Collision == Mergeable {
			f.add(record.FoundMergeable, fx.Path, record.RemedyRebase, "The write would undo someone else's change to %s. The two merge cleanly.", fx.where())
		}
	}
	for _, c := range e.Changes {
		if e.overtakes(c) {
			f.add(record.FoundWriteScopeChanged, c.DocumentID, record.RemedyRefresh, "%s, in the run's write scope.", c.Phrase())
		}
	}
	return f.list
}

func (e Evidence) conflict() []record.Finding {
	f := findings{status: record.Conflict}
	for _, fx := range e.Effects {
		switch fx.Collision {
		case SameLines:
			f.add(record.FoundSameLines, fx.Path, record.RemedyRewrite, "Someone else changed the same lines of %s; it is at version %d.", fx.where(), fx.Version)
		case SameNamedSpan:
			f.add(record.FoundSameSpan, fx.Path, record.RemedyRewrite, "Someone else also changed %s, which the write scope names; it is at version %d.", fx.where(), fx.Version)
		case BothCreated:
			f.add(record.FoundBothCreated, fx.Path, record.RemedyRewrite, "Someone else created %s meanwhile; it is at version %d.", fx.Path, fx.Version)
		case DeletedAndChanged:
			f.add(record.FoundDeletedAndChanged, fx.Path, record.RemedyRewrite, "One side deleted %s and the other changed it; it is at version %d.", fx.Path, fx.Version)
		case UndoesRevert:
			f.add(record.FoundUndoesRevert, fx.Path, record.RemedyRewrite, "The run saw a change to %s that has since been taken back, and this edit could restore it; it is at version %d.", fx.where(), fx.Version)
		case BothTouched:
			f.add(record.FoundBothTouched, fx.Path, record.RemedyRefresh, "Another run touched %s, unseen by this one.", fx.Path)
		case ChangedSinceRead:
			f.add(record.FoundChangedSinceRead, fx.Path, lo.Ternary(fx.Once, record.RemedyRefresh, record.RemedyRewrite), "The write would undo a change to %s that was made after the run read the file.", fx.where())
		case DeletedSinceRead:
			f.add(record.FoundDeletedSinceRead, fx.Path, record.RemedyRefresh, "The write would bring back %s, which was deleted after the run read it.", fx.Path)
		case Discards:
			whose := cmp.Or(words.List(fx.Authors), "a person, or a program that Charter does not know")
			f.add(record.FoundDiscards, fx.Path, record.RemedyRefresh, "This would discard uncommitted changes to %s that the run has neither made nor read. They are by %s.", fx.Path, whose)
		case WrongBase:
			named := lo.Ternary(fx.Base == 0, "names no base", fmt.Sprintf("was made from version %d", fx.Base))
			f.add(record.FoundWrongBase, fx.Path, record.RemedyRewrite, "%s is at version %d, and the edit %s.", fx.Path, fx.Version, named)
		}
	}
	return f.list
}

func (e Evidence) rejected() []record.Finding {
	f := findings{status: record.Rejected}
	if e.Phase != "" && e.Phase != record.Open {
		f.add(record.FoundRunEnded, "", record.RemedyRestart, "The run has ended (%s).", e.Phase)
	}
	for _, claim := range e.LostClaims {
		f.add(record.FoundClaimLost, "", record.RemedyReclaim, "The run's claim of %s lapsed, and run %s took it.", claim.Scope, claim.TakenBy)
	}
	f.addItem(e.Item)
	if e.Policy.RequireScopes && !e.DeclaresWrite && len(e.Effects) > 0 {
		f.add(record.FoundNoWriteScope, "", record.RemedyRestart, "Policy demands a declared write scope, and the run has none%s.", lo.Ternary(e.OfFiles, "; the scopes that its consumer may write would count as one", ""))
	}
	for _, doc := range e.Faults {
		if !e.OfFiles || !slices.ContainsFunc(e.Effects, func(fx Effect) bool { return fx.Path == doc.ID }) {
			f.add(record.FoundUnreadable, "", record.RemedyMend, "%s.", ledger.Unreadable(doc))
		}
	}
	for _, fx := range e.Effects {
		if fx.OutsideScope.Occurs {
			f.add(record.FoundOutsideWriteScope, fx.Path, record.RemedyNarrow, "The change to %s lies outside the run's write scope.", words.Place(fx.Path, fx.OutsideScope.Spans))
		}
		if fx.OutsideAuthority.Occurs {
			f.add(record.FoundNoAuthority, fx.Path, record.RemedyNarrow, "The run's consumer has no authority to write %s.", words.Place(fx.Path, fx.OutsideAuthority.Spans))
		}
		if len(fx.Overruled) > 0 {
			f.add(record.FoundNoAuthority, fx.Path, record.RemedyNarrow, "%s would supersede %s, which the run's consumer has no authority to write.", fx.Path, words.List(fx.Overruled))
		}
		if fx.ReplacesUnreadable {
			f.add(record.FoundUnreadable, fx.Path, record.RemedyMend, "%s cannot be read as a document, so Charter cannot tell what replacing it would undo; save it as UTF-8, or edit only the lines at fault.", fx.Path)
		}
		if fx.HeldAt != "" {
			f.add(record.FoundHomeIsRef, fx.Path, record.RemedyCommit, "%s lives at the git ref %s, which only a merge there changes.", fx.Path, fx.HeldAt)
		}
		f.addHolders(fx.Path, fx.Path, fx.Claimed)
		for _, r := range fx.Reserved {
			f.add(record.FoundReserved, fx.Path, record.RemedyRetry, "Run %s (%s) is editing the file %s at this moment.", r.RunID, r.ConsumerID, fx.Path)
		}
	}
	return f.list
}

func worst(found []record.Finding) record.Status {
	status := record.Fresh
	for _, f := range found {
		if f.Status.Severity() > status.Severity() {
			status = f.Status
		}
	}
	return status
}

// findings collects the grounds for one status.
type findings struct {
	status record.Status
	list   []record.Finding
}

func (f *findings) add(code record.FindingCode, path string, remedy record.Remedy, format string, args ...any) {
	f.list = append(f.list, record.Finding{Status: f.status, Code: code, DocumentID: path, Remedy: remedy, Message: fmt.Sprintf(format, args...)})
}

func (f *findings) addHolders(path, what string, claims []record.Claim) {
	for _, claim := range claims {
		f.add(record.FoundClaimed, path, record.RemedyWait, "%s overlaps the claim of %s by run %s (%s), whose lease runs until %s.",
			what, claim.Scope, claim.RunID, claim.ConsumerID, claim.ExpiresAt.Format(time.RFC3339))
		added := &f.list[len(f.list)-1]
		added.HeldBy, added.Claim = claim.RunID, claim.Scope
	}
}
