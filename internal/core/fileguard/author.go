package fileguard

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A step takes a file from one text to another, by their hashes.
type step struct{ before, after string }

// stepsOfOthers returns what other runs have made of a file since an edit was permitted,
// and those that they are making, if the file shows that.
func stepsOfOthers(v *runview.View, permit record.Reservation, now string) (steps []step) {
	for _, k := range versionsSince(v, permit) {
		if made := v.Version(k.DocumentID, k.Number); made.RunID != "" && made.RunID != v.Run.ID {
			steps = append(steps, step{v.Version(k.DocumentID, k.Number-1).SHA256, made.SHA256})
		}
	}
	for _, t := range v.EditedByOthers(permit.File, permit.Seq) {
		steps = append(steps, step{t.BeforeSHA256, t.SHA256})
	}
	for _, c := range v.ReservedAgainst(v.Run.ID, permit.File) {
		if r := c.Reservation; !r.Unforeseen && !r.HashOnly && r.BeforeSHA256 != now {
			steps = append(steps, step{r.BeforeSHA256, r.AfterSHA256})
		}
	}
	return lo.Reject(steps, func(s step, _ int) bool { return s.before == s.after })
}

// without takes off both ends of a step what others have done, which leaves the part with no known author.
func (s step) without(others []step) step {
	for {
		i := slices.IndexFunc(others, func(other step) bool { return other.after == s.after })
		if i >= 0 {
			s.after = others[i].before
		} else if i = slices.IndexFunc(others, func(other step) bool { return other.before == s.before }); i >= 0 {
			s.before = others[i].after
		} else {
			return s
		}
		others = slices.Concat(others[:i], others[i+1:])
	}
}

// versionsSince returns those that a file at its home has had since an edit was permitted.
func versionsSince(v *runview.View, permit record.Reservation) []store.VersionKey {
	if !permit.AtHome {
		return nil
	}
	since := ledger.RecentVersions(v.Document(permit.Path), permit.Version, ledger.MaxChangeEvents)
	v.LoadVersions(since)
	return since
}

// versionOf returns the version that was credited to an edit, or else the current one.
func versionOf(v *runview.View, permit record.Reservation) (number int, credited bool) {
	own, credited := lo.Find(versionsSince(v, permit), func(k store.VersionKey) bool { return v.Version(k.DocumentID, k.Number).RunID == v.Run.ID })
	if !credited {
		return v.Document(permit.Path).Version, false
	}
	return own.Number, true
}
