package judge

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Evidence is all that a verdict depends on.
type Evidence struct {
	// Phase is the run's, if having ended bars what it asks.
	Phase record.Phase
	// Resumable is false for a run that cannot be refreshed.
	Resumable bool
	// Finished is true for a completed run, which has only assumptions left.
	Finished bool
	// LostContext is true until a snapshot reaches a runner that has lost its own.
	LostContext   bool
	DeclaresWrite bool
	Policy        record.Policy
	LostClaims    []record.Claim
	Item          Item
	Faults        []record.Document
	// OfFiles says that the effects are edits of files, which a fault of theirs does not stop.
	OfFiles bool
	Changes []runview.Difference
	Effects []Effect
	// BrokenUses and Losses send back a runner that is about to stop.
	BrokenUses []BrokenUse
	Losses     []record.Loss
}

// A BrokenUse is a declaration of the file Path that the run's edits of some Users rest on.
type BrokenUse struct {
	runview.NewHead
	Path, MergedIn string
	Users          []string
}

func (u BrokenUse) message() string {
	what := "is gone"
	if u.Head != "" {
		what = "has a new head"
	}
	if u.MergedIn != "" {
		what += " on the branch " + u.MergedIn + " (merge or rebase to get that)"
	}
	return fmt.Sprintf("Your edit of %s uses %s#%s, which %s; %s.", words.List(u.Users), u.Path, u.Old.Path, what, strings.ReplaceAll(strings.TrimSpace(u.Both()), "\n", "; "))
}

// An Effect is what is known of one path that a proposal writes or touches.
type Effect struct {
	Path string
	// Written tells a write from a touch. Version is the document's current one,
	// and Base the one that the write was made from.
	Written       bool
	Version, Base int

	OutsideScope, OutsideAuthority Trespass
	Claimed, Reserved              []record.Claim
	// Overruled are the prompt and mandatory documents that it would supersede without authority.
	Overruled []string
	// HeldAt is the git ref that is the document's home, if one is.
	HeldAt    string
	Collision Collision
	// Contested are the spans in which the collision lies.
	Contested []markdown.Key
	// Once says that no read could show what an edit would undo, so its denial stands for one.
	Once bool
	// Authors are those whose changes would be discarded, as far as they are known.
	Authors    []string
	UnseenBase bool
	NeverGiven []markdown.Key
	// Behind are the spans of a file's edit in which it lacks the home's changes.
	Behind []markdown.Key
	// ReplacesUnreadable says that all of a file would go whose text cannot be compared.
	ReplacesUnreadable bool
}

// A Trespass is an edit that reaches outside a region, in these spans if only
// in some.
type Trespass struct {
	Occurs bool
	Spans  []markdown.Key
}

// A Collision is how an effect meets what others did since its base.
type Collision int

// The collisions. Each of the others has its finding in [Decide]: NeverRead asks for a
// refresh, Mergeable for a rebase, and the rest are conflicts.
const (
	NoCollision Collision = iota // nothing of theirs is at stake, or the two were joined
	Mergeable
	SameLines
	SameNamedSpan
	DeletedAndChanged
	BothCreated
	BothTouched
	UndoesRevert
	WrongBase
	ChangedSinceRead
	DeletedSinceRead
	NeverRead
	Discards
)

// overtakes reports whether a change lies in the write scope of a run that has
// yet to write. A write would be set against it instead.
func (e Evidence) overtakes(c runview.Difference) bool {
	return c.InWriteScope && len(e.Effects) == 0 && !e.Finished
}

// paths returns those of the effects that match.
func (e Evidence) paths(match func(Effect) bool) map[string]bool {
	return lo.FilterSliceToMap(e.Effects, func(fx Effect) (string, bool, bool) { return fx.Path, true, match(fx) })
}

// where names the place of the collision.
func (fx Effect) where() string { return words.Place(fx.Path, fx.Contested) }
