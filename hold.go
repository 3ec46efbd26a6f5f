package charter

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/pack"
)

// A Hold says that a tracked path's files are in no state to be imported, as
// during a rebase. Their documents stay as last imported, and runs are told so.
// The zero Hold holds nothing back.
type Hold struct {
	// Reason is a clause, such as "its checkout is in the middle of a rebase".
	Reason string `json:"reason"`
	// DocumentIDs, unless empty, are the only documents that it holds back.
	DocumentIDs []string `json:"documentIds,omitempty"`
	// Missing says that the home is gone, and so each of its documents has a fault.
	Missing bool      `json:"missing,omitempty"`
	Since   time.Time `json:"since"`
}

// Covers reports whether a document of the tracked path is held back.
func (h Hold) Covers(id string) bool {
	return h.Reason != "" && (len(h.DocumentIDs) == 0 || slices.Contains(h.DocumentIDs, id))
}

func (l *ledger) isHeldBack(id string) bool {
	t, _ := l.holder(id)
	return t.Hold.Covers(id)
}

// tellHolds gives a line to each path that is held back whole, and to each single
// document that is, if the run relies on it.
func (v *viewpoint) tellHolds(c *cut, limit int) {
	for _, t := range v.project.Tracked {
		held := lo.Filter(t.Hold.DocumentIDs, func(id string, _ int) bool {
			return !v.reliedOn(v.document(id)).empty() || slices.ContainsFunc(c.items, func(it item) bool { return it.DocumentID == id })
		})
		if t.Hold.Reason != "" && len(t.Hold.DocumentIDs) == 0 {
			held = []string{t.Path}
		}
		for _, name := range held {
			line := fmt.Sprintf("held back: changes to %s are not imported, as %s; what you know of it may be out of date", name, t.Hold.Reason)
			v.tellOnce(c, limit, line, derivedID(line, t.Hold.Since.UTC().String()))
		}
	}
}

// tellOnce adds a line to a packet, unless it does not fit or the run has been told
// all that the keys stand for. A snapshot stands alone, and so tells it again.
func (v *viewpoint) tellOnce(c *cut, limit int, line string, keys ...string) {
	block := pack.Block{Title: line}
	if (c.via == ViaSnapshot || !lo.Every(v.run.Progress.Drafts, keys)) && c.size()+block.Size() <= limit {
		c.news, c.drafts, c.notes = append(c.news, block), append(c.drafts, keys...), append(c.notes, line)
	}
}
