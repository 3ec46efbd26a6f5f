package runview

import (
	"github.com/charter/charter/store/record"
)

// A Filter chooses the sightings that count for one question.
type Filter func(record.Sighting) bool

// Told counts all that the run was told, with text or without.
func (v *View) Told(s record.Sighting) bool {
	return s.Step <= v.UpTo || s.Via == record.ViaWrite || s.Via == record.ViaRebase && v.Rebasing
}

// Seen counts the text that it was given or wrote.
func (v *View) Seen(s record.Sighting) bool { return v.Told(s) && s.Via != record.ViaNotice }

// SeenApartFromRebase leaves out a rebase, which a run may apply without a thought.
func (v *View) SeenApartFromRebase(s record.Sighting) bool {
	return v.Seen(s) && s.Via != record.ViaRebase
}

// Given leaves out a glimpse, which only marks from where changes count.
func (v *View) Given(s record.Sighting) bool { return v.Seen(s) && s.Via != record.ViaGlimpse }

// InContext leaves out, of that, what the runner has lost from its context.
func (v *View) InContext(s record.Sighting) bool { return v.Given(s) && v.SeenSinceForget(s) }

// SeenSinceForget counts what was seen since the runner last lost its context.
func (v *View) SeenSinceForget(s record.Sighting) bool {
	forgot := v.Run.Progress.Forgot
	return v.Seen(s) && (s.Step >= forgot || v.UpTo < forgot)
}

// Sighted is picture, less the version at the run's start, which takes a query.
func (v *View) Sighted(id string, counts Filter) KnownVersion {
	p := KnownVersion{Seq: v.Run.StartSeq}
	for _, s := range v.Known(id).Sightings {
		if s.Arrived() && v.Told(s) {
			p.Seq = max(p.Seq, s.Seq)
		}
		if s.Arrived() && counts(s) {
			p = p.With(s)
		}
	}
	return p
}

func (v *View) KnownVersion(doc record.Document, counts Filter) KnownVersion {
	p := v.Sighted(doc.ID, counts)
	if !p.Whole {
		p.Version = v.VersionAtStart(doc)
	}
	return p
}

func (v *View) VersionAtStart(doc record.Document) int {
	return v.VersionsAt([]record.Document{doc}, v.Run.StartSeq)[0]
}
