package bunstore

import (
	"math"
	"slices"

	"github.com/charter/charter"
)

// sightings is a column of [charter.Sighting]. A run that writes a document over
// and over has many that differ only in their version, and they are kept as one.
type sightings struct{ list *[]charter.Sighting }

// A streak is a sighting, and the like ones of the versions that follow it.
type streak struct {
	charter.Sighting
	Repeats uint8 `json:"repeats,omitempty"`
}

func (s *streak) goesOnWith(next *charter.Sighting) bool {
	return s.Repeats < math.MaxUint8 && next.Version == s.Version+int(s.Repeats)+1 &&
		next.Step == s.Step && next.Runner == s.Runner && next.Via == s.Via && next.Seq == s.Seq && next.Pending == s.Pending &&
		next.Part == nil && s.Part == nil && slices.Equal(next.Spans, s.Spans) && slices.Equal(next.Edited, s.Edited)
}

func (c sightings) encode() (any, error) {
	var streaks []streak
	for _, s := range *c.list {
		if last := len(streaks) - 1; last >= 0 && streaks[last].goesOnWith(&s) {
			streaks[last].Repeats++
		} else {
			streaks = append(streaks, streak{Sighting: s})
		}
	}
	return nested{&streaks}.encode()
}

func (c sightings) Scan(src any) error {
	var streaks []streak
	err := nested{&streaks}.Scan(src)
	for _, s := range streaks {
		for range int(s.Repeats) + 1 {
			*c.list = append(*c.list, s.Sighting)
			s.Version++
		}
	}
	return err
}
