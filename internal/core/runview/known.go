package runview

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// A KnownVersion is what a run takes a document to be: one version, overlaid with
// the spans that it has seen of later ones. Until it has seen the whole, that
// Version is the one at its start.
type KnownVersion struct {
	Version int
	Whole   bool
	Parts   []record.Sighting // by version
	// Seq is the event up to which it knows of supersessions and touches.
	Seq int64
}

// With adds a sighting. It never moves backwards, so their order is of no account.
func (kv KnownVersion) With(s record.Sighting) KnownVersion {
	if kv.Whole && s.Version <= kv.Version {
		return kv
	}
	kv.Parts = lo.Reject(kv.Parts, func(old record.Sighting, _ int) bool { return subsumes(s, old) })
	if len(s.Spans) == 0 {
		kv.Version, kv.Whole = s.Version, true
	} else {
		kv.Parts = append(kv.Parts, s)
		slices.SortStableFunc(kv.Parts, func(a, b record.Sighting) int { return cmp.Compare(a.Version, b.Version) })
	}
	return kv
}

// Given is the part of the document whose text the run has had.
func (kv KnownVersion) Given() region.Region {
	return region.Region{Whole: kv.Whole, Keys: lo.FlatMap(kv.Parts, func(s record.Sighting, _ int) []markdown.Key { return markdown.Keys(s.Spans) })}
}

// Newest is the last version of which the run has anything.
func (kv KnownVersion) Newest() int { return max(kv.Version, lo.LastOrEmpty(kv.Parts).Version) }

// Assemble returns the text that a known version stands for.
func Assemble(l *ledger.Ledger, id string, kv KnownVersion) *markdown.Doc {
	doc := l.BodyAt(id, kv.Version).Spans
	for _, part := range kv.Parts {
		doc = markdown.Overlay(doc, l.BodyAt(id, part.Version).Spans, markdown.Keys(part.Spans))
	}
	return doc
}

// KnownVersion returns what the run takes a document to be.
func (v *View) KnownVersion(doc record.Document, counts Filter) KnownVersion {
	known := v.Sighted(doc.ID, counts)
	if !known.Whole {
		known.Version = v.VersionAtStart(doc)
	}
	return known
}

// Sighted adds up the sightings that count and have arrived. Unlike [View.KnownVersion]
// it makes no query, and leaves Version 0 unless the whole was seen.
func (v *View) Sighted(id string, counts Filter) KnownVersion {
	known := KnownVersion{Seq: v.Run.StartSeq}
	for _, s := range v.Known(id).Sightings {
		if s.Arrived() && v.Told(s) {
			known.Seq = max(known.Seq, s.Seq)
		}
		if s.Arrived() && counts(s) {
			known = known.With(s)
		}
	}
	return known
}

// VersionAtStart returns the number that a document had when the run started.
func (v *View) VersionAtStart(doc record.Document) int {
	return v.VersionsAt([]record.Document{doc}, v.Run.StartSeq)[0]
}

// DefaultBase is the text that a write which names no base is taken to be made
// from. Being told of a change does not move it: an agent that was shown a diff
// may still hand in text made from the old version.
func (v *View) DefaultBase(doc record.Document) (number int, b ledger.Body) {
	k := v.Known(doc.ID)
	if k.OwnVersion > 0 {
		return k.OwnVersion, v.Body(doc.ID, k.OwnSHA256)
	}
	number = v.VersionAtStart(doc)
	createdSince := !v.Version(doc.ID, number).Exists()
	// A text that was never acknowledged may have arrived, and be what the run worked from.
	texts := lo.Filter(k.Sightings, func(s record.Sighting, _ int) bool {
		return v.Told(s) && (s.Via == record.ViaPull || s.Via == record.ViaRefresh)
	})
	for i, s := range texts {
		// One span of a later version says nothing of the text that it had before.
		if !k.InFirstPacket && (createdSince || s.Via == record.ViaPull && (i == 0 || len(s.Spans) == 0)) {
			number = s.Version
			break
		}
	}
	return number, v.BodyAt(doc.ID, number)
}
