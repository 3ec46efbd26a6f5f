package runview

import (
	"slices"

	"github.com/samber/lo"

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
	k.Sightings, k.File.Texts = kept, lo.Map(k.File.Texts, func(s record.Sighting, _ int) record.Sighting {
		s.Pending = s.Pending && s.Step != step
		return s
	})
	return k
}

// maxOwnSightings bounds what a run that writes one document over and over
// carries along. Only the naming of so old a version as a base is lost.
const maxOwnSightings = 32

// Wrote returns k with a sighting of the run's own write.
func Wrote(k record.Knowledge, s record.Sighting) record.Knowledge {
	subsumed := func(old record.Sighting) bool { return old.Via == record.ViaWrite && subsumes(s, old) }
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

// subsumes reports whether s shows all that old does, of the same or a later version.
func subsumes(s, old record.Sighting) bool {
	return s.Version >= old.Version && (len(s.Spans) == 0 || len(old.Spans) > 0 && lo.Every(s.Spans, old.Spans))
}
