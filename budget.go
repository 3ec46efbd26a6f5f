package charter

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// raisedBudget has room for more bytes, beside all that budget had room for.
func raisedBudget(budget, more int) int {
	const round = 1000
	return (budget + more + noteRoom + round - 1) / round * round
}

// A shortfallError is an [ErrBudget] that the budget enough would overcome.
type shortfallError struct {
	enough int
	error
}

func (e shortfallError) Unwrap() error { return e.error }

// BudgetToStart returns a budget with which [Charter.Start] would succeed now:
// the request's own, if that is enough. If none would do, the error is the one
// that Start would give. It starts no run and delivers nothing. A consumer that
// does not exist yet is taken as a new one.
func (c *Charter) BudgetToStart(ctx context.Context, req Request, t Transport) (int, error) {
	caps, err := capabilitiesOf(t)
	if err != nil {
		return 0, err
	}
	for req.Budget = cmp.Or(req.Budget, DefaultBudget); ; {
		err := c.view(ctx, func(l *ledger) error { return l.rehearseStart(req, caps) })
		short, isShort := errors.AsType[shortfallError](err)
		switch {
		case err == nil:
			return req.Budget, nil
		case !isShort || short.enough <= req.Budget: // The transport sets the limit.
			return 0, err
		}
		req.Budget = short.enough
	}
}

// CrowdedOut lists the documents in the run's read scopes of which its first
// packet, for want of budget, did not give all that those scopes name.
func (r *Run) CrowdedOut(ctx context.Context) (ids []string, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		m, err := l.manifest(run, "")
		if err != nil {
			return err
		}
		entries := lo.KeyBy(m.Entries, func(e Entry) string { return e.DocumentID })
		reasons := lo.SliceToMap(m.Omissions, func(o Omission) (string, string) { return o.DocumentID, o.Reason })
		grouped := slices.ContainsFunc(m.OmissionGroups, func(g OmissionGroup) bool { return g.Reason == reasonBudget })
		read := l.storedScopes(run.Read)
		for _, s := range read {
			for _, doc := range l.selected(s) {
				crowded := reasons[doc.ID] == reasonBudget || grouped && reasons[doc.ID] == "" && !lo.HasKey(entries, doc.ID)
				if crowded && !l.spansCover(entries[doc.ID].Spans, doc, read.in(doc.ID, doc.Kind)) {
					ids = append(ids, doc.ID)
				}
			}
		}
		return nil
	})
	return sortedUnion(ids), err
}

func (l *ledger) spansCover(spans []string, doc Document, part region) bool {
	if len(spans) == 0 {
		return false
	}
	now := l.current(doc).spans
	return !slices.ContainsFunc(part.among(now.Keys(), now), func(key markdown.Key) bool { return !slices.Contains(spans, string(key)) })
}

// BudgetFor returns a budget at which a run like this one would be given the
// documents in full, if it attached them or they are all that
// [Run.CrowdedOut] lists. That is the run's own, if its first packet had the room.
func (r *Run) BudgetFor(ctx context.Context, ids []string) (budget int, err error) {
	if ids, err = cleanIDs(ids); err != nil {
		return 0, err
	}
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		m, err := l.manifest(run, "")
		whole := lo.Filter(m.Entries, func(e Entry, _ int) bool { return e.Form == FormText && len(e.Spans) == 0 })
		given := lo.SliceToMap(whole, func(e Entry) (string, int) { return e.DocumentID, e.Version })
		// Attachments are packed first, and so would take the room.
		more := lo.SumBy(l.documentsByID(lo.Union(ids, run.Attach)), func(doc Document) int {
			if given[doc.ID] == doc.Version {
				return 0
			}
			const unterminated = "x" // A text with no final newline has the largest frame.
			return documentItem(doc, RoleAttached, FormText, unterminated).size() + doc.Size
		})
		budget = lo.Ternary(m.PacketBytes+more+noteRoom <= run.Budget, run.Budget, raisedBudget(run.Budget, more))
		return err
	})
	return budget, err
}
