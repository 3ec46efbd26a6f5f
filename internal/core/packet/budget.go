package packet

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// CrowdedOut implements charter.Run.CrowdedOut.
func CrowdedOut(ctx context.Context, r *ledger.Handle) (ids []string, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		m, err := l.Manifest(run, "")
		if err != nil {
			return err
		}
		entries := lo.KeyBy(m.Entries, func(e record.Entry) string { return e.DocumentID })
		reasons := lo.SliceToMap(m.Omissions, func(o record.Omission) (string, string) { return o.DocumentID, o.Reason })
		grouped := slices.ContainsFunc(m.OmissionGroups, func(g record.OmissionGroup) bool { return g.Reason == record.ReasonBudget })
		read := l.StoredScopes(run.Read)
		for _, s := range read {
			for _, doc := range l.Selected(s) {
				crowded := reasons[doc.ID] == record.ReasonBudget || grouped && reasons[doc.ID] == "" && !lo.HasKey(entries, doc.ID)
				if crowded && !spansCover(l, entries[doc.ID].Spans, doc, read.In(doc.ID, doc.Kind)) {
					ids = append(ids, doc.ID)
				}
			}
		}
		return nil
	})
	return set.Sorted(ids), err
}

func spansCover(l *ledger.Ledger, spans []string, doc record.Document, part region.Region) bool {
	if len(spans) == 0 {
		return false
	}
	now := l.Current(doc).Spans
	return !slices.ContainsFunc(part.Among(now.Keys(), now), func(key markdown.Key) bool { return !slices.Contains(spans, string(key)) })
}

// BudgetFor implements charter.Run.BudgetFor.
func BudgetFor(ctx context.Context, r *ledger.Handle, ids []string) (budget int, err error) {
	if ids, err = check.CleanIDs(ids); err != nil {
		return 0, err
	}
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		m, err := l.Manifest(run, "")
		whole := lo.Filter(m.Entries, func(e record.Entry, _ int) bool { return e.Form == record.FormText && len(e.Spans) == 0 })
		given := lo.SliceToMap(whole, func(e record.Entry) (string, int) { return e.DocumentID, e.Version })
		// Attachments are packed first, and so would take the room.
		more := lo.SumBy(l.DocumentsByID(lo.Union(ids, run.Attach)), func(doc record.Document) int {
			if given[doc.ID] == doc.Version {
				return 0
			}
			const unterminated = "x" // A text with no final newline has the largest frame.
			return documentItem(doc, record.RoleAttached, record.FormText, unterminated).Size() + doc.Size
		})
		if budget = run.Budget; m.PacketBytes+more+noteRoom > budget {
			budget = raisedBudget(budget, more)
		}
		return err
	})
	return budget, err
}

// A ShortfallError is a [record.ErrBudget] that a budget of Enough would overcome.
type ShortfallError struct {
	Enough int
	error
}

func (e ShortfallError) Unwrap() error { return e.error }

// raisedBudget has room for more bytes, beside all that budget had room for.
func raisedBudget(budget, more int) int {
	const round = 1000
	return (budget + more + noteRoom + round - 1) / round * round
}

// noteRoom is kept free for the two notes that say what a packet left out.
const noteRoom = 240
