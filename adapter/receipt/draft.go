package receipt

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/reliance"
)

// addDrafts puts in a view the drafts that its run has read or written. Those
// of the branch below a stacked one are the text of its base.
func (v view) addDrafts(drafts map[string]*reliance.ParsedText, outside map[string]bool) {
	drafts = lo.PickBy(drafts, func(id string, _ *reliance.ParsedText) bool {
		home, _, err := v.c.Holder(v.ctx, id)
		v.fail(err)
		// Where this checkout is the home, a draft is some other branch's.
		return !outside[id] && (home.Ref != "" || home.Location != v.dir)
	})
	if len(drafts) == 0 {
		return
	}
	for id, draft := range drafts {
		v.byID[id] = reliance.Reading{Text: draft, SupersededBy: v.byID[id].SupersededBy}
	}
	texts := lo.MapValues(v.byID, func(r reliance.Reading, _ string) *reliance.ParsedText { return r.Text })
	drafted := v.atStart.with(texts)
	for id, reading := range v.byID {
		// Either end of a supersession can state it.
		reading.SupersededBy = lo.Union(reading.SupersededBy, lo.Filter(drafted.reading(id).SupersededBy, func(by string, _ int) bool {
			return drafts[by] != nil || drafts[id] != nil && drafts[id].NamesSuccessor()
		}))
		slices.Sort(reading.SupersededBy)
		v.byID[id] = reading
	}
}
