package runview

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store/record"
)

// A View is the project as one run knows it.
type View struct {
	*ledger.Ledger
	Run        record.RunState
	Runner     ledger.Runner
	Consumer   record.Consumer
	Subscribed []ActiveSubscription
	Read       region.Scopes
	Write      region.Scopes // as declared
	MayWrite   region.Scopes
	Knowledge  *ledger.Table[string, record.Knowledge]

	// UpTo is the last step that counts as seen, and Position the event up to
	// which no change was owed after it.
	UpTo     int
	Position int64
	// inTurn says that UpTo is where the model's present reply began.
	inTurn bool
	// Rebasing makes a rebase's delivery count, whatever its step.
	Rebasing bool
	// Proposed are the paths of the proposal that is being judged.
	Proposed map[string]bool
	// Transport is the one that a packet is being built for.
	Transport record.Capabilities
}

// Of returns an observer's view of a run, in which the deliveries to all its runners count.
func Of(l *ledger.Ledger, run record.RunState) *View {
	consumer, err := l.Consumer(run.ConsumerID)
	l.Fail(err)
	return &View{
		Ledger: l, Run: run, Consumer: consumer, Subscribed: activeSubscriptions(l, run),
		Read: l.StoredScopes(run.Read), Write: l.StoredScopes(run.Write), MayWrite: l.StoredScopes(consumer.MayWrite),
		Knowledge: l.KnowledgeOf(run.ID), UpTo: math.MaxInt, Position: run.Progress.Position,
	}
}

// Rivals returns the live claims that match a path, apart from the run's own and its parent's.
func (v *View) Rivals(path string) ledger.Guards {
	parent, _ := v.LatestOf(v.Run.Parent)
	return v.ClaimsOn(path, v.Run.ID, parent.ID)
}

// ForRunner narrows v to one of the run's runners, and returns it.
func (v *View) ForRunner(r ledger.Runner) *View {
	if v.Runner = r.In(v.Run); v.Runner.MissedLast(v.Run) {
		v.Position = v.Run.StartSeq
	}
	return v
}

// Through sets the transport that a packet is being built for, and returns v.
func (v *View) Through(transport record.Capabilities) *View {
	v.Transport = transport
	return v
}

// AsOf returns the view that the run had after one step.
func (v View) AsOf(step int) *View {
	v.UpTo, v.Position = step, v.Run.StartSeq
	if step > 0 && step >= v.Run.Progress.Rescoped && !v.Runner.MissedLast(v.Run) {
		if d := v.Delivery(v.Run.ID, step); !d.AcknowledgedAt.IsZero() {
			v.Position = min(v.Run.Progress.Position, d.Position)
		}
	}
	return &v
}

// AsOfTurn returns the view that the model had when it wrote its reply.
func (v *View) AsOfTurn() *View {
	if !v.Run.Progress.OvertookTurn() {
		return v
	}
	then := v.AsOf(v.Run.Progress.Turn)
	then.inTurn = true
	return then
}

// AsOfLastEdit returns the view that the model had when it last edited a file, if it has.
func (v *View) AsOfLastEdit() *View {
	if v.Run.Progress.LastEdit == 0 {
		return v
	}
	then := v.AsOf(v.Run.Progress.LastEdit)
	then.inTurn = true
	return then
}

// In returns the view of the run as it reaches into a worktree.
func (v View) In(worktree string) *View {
	if worktree != "" && worktree != v.Run.Worktree {
		v.Run.Worktree, v.Run.Branch = worktree, ""
	}
	return &v
}

// Known returns what counts of the run's knowledge of a path. It is not for staging. A
// write after the last step that counts may owe the rest of its text to later
// deliveries, so only its edit is taken as seen.
func (v *View) Known(id string) record.Knowledge {
	k := withoutOthers(v.KnowledgeAbout(v.Run.ID, id), v.Runner)
	if v.inTurn {
		k = v.withoutLaterReliance(k)
	}
	if v.UpTo < v.Run.Progress.Steps {
		k.Sightings = lo.Map(k.Sightings, func(s record.Sighting, _ int) record.Sighting {
			if s.Step > v.UpTo && len(s.Edited) > 0 {
				s.Spans = s.Edited
			}
			return s
		})
	}
	return k
}

// withoutOthers drops what other runners were given, and what they wrote.
func withoutOthers(k record.Knowledge, r ledger.Runner) record.Knowledge {
	foreign := func(s record.Sighting) bool { return !r.Counts(s) }
	if slices.ContainsFunc(k.File.Texts, foreign) {
		// Someone has read the file, so its changes count from the first text at the latest.
		k.File.Texts = lo.Filter(k.File.Texts, func(s record.Sighting, i int) bool { return i == 0 || r.Counts(s) })
	}
	if !slices.ContainsFunc(k.Sightings, foreign) {
		return k
	}
	if last, _, wrote := lo.FindLastIndexOf(k.Sightings, func(s record.Sighting) bool { return s.Via == record.ViaWrite }); wrote && !r.Counts(last) {
		k.OwnVersion, k.OwnSHA256 = 0, ""
	}
	k.Sightings = lo.Filter(k.Sightings, func(s record.Sighting, _ int) bool { return r.Counts(s) })
	return k
}

// withoutLaterReliance drops the reads of this very reply, since its edits cannot rest on them.
func (v *View) withoutLaterReliance(k record.Knowledge) record.Knowledge {
	if k.File.FirstRead > v.UpTo {
		k.File.Whole, k.File.Spans = false, nil
	}
	if k.File.BaseStep > v.UpTo {
		k.File.BaseSHA256 = k.File.EarlierBaseSHA256
	}
	return k
}

// BaseManifestID names the last delivery that counts, if any has arrived.
func (v *View) BaseManifestID() string {
	if step := min(v.UpTo, v.Run.Progress.Acknowledged); step > 0 {
		return ident.Manifest(v.Run.ID, step)
	}
	return ""
}
