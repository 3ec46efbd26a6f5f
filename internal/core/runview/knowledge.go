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

// With returns k with one more sighting.
func With(k record.Knowledge, s record.Sighting) record.Knowledge {
	k.Sightings = append(slices.Clip(k.Sightings), s)
	return k
}

// Acknowledged returns k with the sightings of one step no longer pending. It
// drops what then adds nothing: earlier parts, and all repeats of a sighting but
// the first, and the one that the runner still holds.
func Acknowledged(k record.Knowledge, step, forgot int) record.Knowledge {
	var kept []record.Sighting
	for _, s := range k.Sightings {
		if s.Pending && s.Step == step {
			s.Pending = false
			if s.Part != nil {
				kept = lo.Reject(kept, func(old record.Sighting, _ int) bool { return !old.Pending && !old.Arrived() })
			}
			repeats := func(old record.Sighting) bool {
				return s.Part == nil && old.Arrived() && old.Runner == s.Runner && old.Via == s.Via && old.Version == s.Version && old.Seq == s.Seq && slices.Equal(old.Spans, s.Spans)
			}
			if _, last, ok := lo.FindLastIndexOf(kept, repeats); ok && kept[last].Step >= forgot {
				continue
			} else if ok && last > slices.IndexFunc(kept, repeats) {
				kept = slices.Delete(kept, last, last+1)
			}
		}
		kept = append(kept, s)
	}
	k.Sightings = kept
	return k
}

// maxOwnSightings bounds what a run that writes one document over and over
// carries along. Only the naming of so old a version as a base is lost.
const maxOwnSightings = 32

// Wrote returns k with a sighting of the run's own write.
func Wrote(k record.Knowledge, s record.Sighting) record.Knowledge {
	subsumed := func(old record.Sighting) bool { return old.Via == record.ViaWrite && s.Subsumes(old) }
	excess := lo.CountBy(k.Sightings, subsumed) - maxOwnSightings
	k.Sightings = slices.DeleteFunc(slices.Concat(k.Sightings, []record.Sighting{s}), func(old record.Sighting) bool {
		drop := excess > 0 && subsumed(old)
		if drop {
			excess--
		}
		return drop
	})
	return k
}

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
	kv.Parts = lo.Reject(kv.Parts, func(old record.Sighting, _ int) bool { return s.Subsumes(old) })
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

// Assemble returns the text that a known version stands for.
func Assemble(l *ledger.Ledger, id string, kv KnownVersion) *markdown.Doc {
	doc := l.BodyAt(id, kv.Version).Spans
	for _, part := range kv.Parts {
		doc = markdown.Overlay(doc, l.BodyAt(id, part.Version).Spans, markdown.Keys(part.Spans))
	}
	return doc
}

// Newest is the last version of which the run has anything.
func (kv KnownVersion) Newest() int { return max(kv.Version, lo.LastOrEmpty(kv.Parts).Version) }
