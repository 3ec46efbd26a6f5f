package charter

import (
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
	// itemHolders are the claims of others on the work item that it would complete,
	// and itemDoneBy the run that has completed that since this one began.
	itemHolders []Claim
	itemDoneBy  string
	faults      []Document
	// ofFiles says that the effects are edits of files, which a fault of theirs does not stop.
	ofFiles bool
	changes []change
	effects []effect
}

// verdict judges the evidence, and presents the result with the given changes.
func (l *ledger) verdict(e evidence, changes []Change) RunFreshness {
	status, found := judge(e)
	f := RunFreshness{
		Status: status, CheckedAt: l.project.Now, CurrentDocumentVersions: map[string]int{},
		ChangedRelevantDocuments: append([]Change{}, changes...), Findings: append([]Finding{}, found...),
	}
	advise(&f)
	return f
}

// overtakes reports whether a change lies in the write scope of a run that has
// yet to write. A write would be set against it instead.
func (e evidence) overtakes(c change) bool {
	return c.InWriteScope && len(e.effects) == 0 && !e.finished
}

// paths returns those of the effects that match.
func (e evidence) paths(match func(effect) bool) map[string]bool {
	return lo.FilterSliceToMap(e.effects, func(fx effect) (string, bool, bool) { return fx.path, true, match(fx) })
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
	// overruled are the prompt and mandatory documents that it would supersede without authority.
	overruled []string
	// heldAt is the git ref that is the document's home, if one is.
	heldAt    string
	collision collision
	// contested are the spans in which the collision lies.
	contested  []markdown.Key
	unseenBase bool
	neverGiven []markdown.Key
	// behind are the spans of a file's edit in which it lacks the home's changes.
	behind []markdown.Key
	// replacesUnreadable says that all of a file would go whose text cannot be compared.
	replacesUnreadable bool
}

// where names the place of the collision.
func (fx effect) where() string { return place(fx.path, fx.contested) }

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
