package runview

import (
	"github.com/charter/charter/store/record"
)

// A Filter chooses the sightings that count for one question. A run can stand to a
// text in five ways, each narrower than the one that it starts from:
//
//   - Told: the run heard of the version, with its text or by a bare notice.
//     What it was told is not told again.
//   - Seen: told, and more than a notice. A change that is seen stops no run.
//   - Seen apart from a rebase: seen, and not merely merged in, which a run may
//     accept without a thought. Only this clears an assumption that was declared.
//   - Given: seen, and not merely glimpsed in a partial read of a file. A run may
//     replace only text that it was given.
//   - In context: given, and not lost since, as in a compaction. Only such text
//     can take a diff, and what is never cut has to be in context.
//
// None of them asks whether the packet arrived. [View.Sighted] does that.
type Filter func(record.Sighting) bool

// Told is the widest [Filter]. Past v.UpTo it counts only the run's own writes, and the rebase being applied.
func (v *View) Told(s record.Sighting) bool {
	return s.Step <= v.UpTo || s.Via == record.ViaWrite || s.Via == record.ViaRebase && v.Rebasing
}

// Seen is [View.Told], less notices.
func (v *View) Seen(s record.Sighting) bool { return v.Told(s) && s.Via != record.ViaNotice }

// SeenApartFromRebase is [View.Seen], less rebases.
func (v *View) SeenApartFromRebase(s record.Sighting) bool {
	return v.Seen(s) && s.Via != record.ViaRebase
}

// Given is [View.Seen], less glimpses.
func (v *View) Given(s record.Sighting) bool { return v.Seen(s) && s.Via != record.ViaGlimpse }

// InContext is [View.Given], less what the runner has lost.
func (v *View) InContext(s record.Sighting) bool { return v.Given(s) && !v.Lost(s) }

// Lost reports whether the runner has lost its context since a sighting.
func (v *View) Lost(s record.Sighting) bool {
	forgot := v.Run.Progress.Forgot
	return s.Step < forgot && forgot <= v.UpTo
}
