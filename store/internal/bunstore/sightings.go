package bunstore

import (
	"github.com/charter/charter/store/record"
)

// sightings is a column of [charter.Sighting]. In format 1, an entry may stand for a streak.
type sightings struct{ list *[]record.Sighting }

// A streak is a sighting, and the like ones of the versions that follow it.
type streak struct {
	record.Sighting
	Repeats uint8 `json:"repeats,omitempty"`
}

func (c sightings) encode() (any, error) { return nested{c.list}.encode() }

func (c sightings) Scan(src any) error {
	var streaks []streak
	err := nested{&streaks}.Scan(src)
	if streaks != nil {
		*c.list = make([]record.Sighting, 0, len(streaks))
	}
	for _, s := range streaks {
		for range int(s.Repeats) + 1 {
			*c.list = append(*c.list, s.Sighting)
			s.Version++
		}
	}
	return err
}
