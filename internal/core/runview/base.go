package runview

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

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
