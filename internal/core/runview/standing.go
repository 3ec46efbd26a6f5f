package runview

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

// supersededUnseen reports whether what supersedes or retires doc differs from
// what did at seq, the run's own doing aside.
func (v *View) supersededUnseen(doc record.Document, seq int64) bool {
	if len(doc.Supersessions) == 0 {
		return false
	}
	known := func(s record.Supersession) bool { return s.Seq <= seq || s.RunID == v.Run.ID }
	by := doc.SupersededBy()
	return !slices.Equal(doc.SupersededByAmong(known), by) || len(by) == 0 && doc.RetiredAmong(known) != doc.Retired()
}

// challengesAfter returns the proposals to supersede doc that others have made since seq.
func (v *View) challengesAfter(doc record.Document, seq int64) []record.Supersession {
	if len(doc.Challenges) == 0 {
		return nil
	}
	return lo.Filter(doc.Challenges, func(c record.Supersession, _ int) bool { return c.Seq > seq && c.RunID != v.Run.ID })
}

// describeStanding fills in what has come to supersede, retire or challenge the document.
func (d *Difference) describeStanding() {
	if d.Drift.Superseded {
		d.SupersededBy, d.Retired = d.Doc.SupersededBy(), d.Doc.Retired()
		d.Types = append(d.Types, ledger.SupersessionEventType(d.Doc.Kind, len(d.SupersededBy) == 0 && d.Retired == ""))
	}
	if len(d.Drift.challenges) > 0 {
		d.ChallengedBy = lo.Map(d.Drift.challenges, func(c record.Supersession, _ int) string { return c.By })
		d.Types = append(d.Types, ledger.ChallengeEventType(d.Doc.Kind))
	}
}
