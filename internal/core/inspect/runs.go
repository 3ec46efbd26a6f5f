package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Explain implements charter.Run.Explain.
func Explain(ctx context.Context, r *ledger.Handle) (e record.Explanation, err error) {
	err = r.ReadCurrent(ctx, func(l *ledger.Ledger, run record.RunState) error {
		v := runview.Of(l, run)
		e = record.Explanation{
			Run: run, Knows: map[string]int{}, KnowsOnly: map[string][]string{}, ReliesOn: v.Assumptions(), Claims: l.ClaimsOf(run.ID),
			Policy: v.Policy(), Losses: v.Losses(), Freshness: submit.AssessIdle(v).Freshness,
			History: lo.Map(l.Verdicts(run, false), func(v record.Verdict, _ int) record.RunFreshness { return v.Freshness }),
		}
		e.Run.Progress = record.Progress{}
		for k := range v.Knowledge.All() {
			if p := v.Sighted(k.DocumentID, v.Given); p.Whole {
				e.Knows[k.DocumentID] = p.Version
			} else if len(p.Parts) > 0 {
				e.Knows[k.DocumentID], e.KnowsOnly[k.DocumentID] = p.Parts[len(p.Parts)-1].Version, set.Sorted(markdown.Strings(p.Given().Keys))
			}
		}
		return nil
	})
	return e, err
}

// Runs implements charter.Charter.Runs.
func Runs(ctx context.Context, db *ledger.DB, q store.RunQuery) ([]record.RunState, error) {
	if q.Phase != "" && !slices.Contains(record.Phases(), q.Phase) {
		return nil, check.Errorf(record.ErrInvalid, "%.60q is not a phase; use open, completed, cancelled, failed or abandoned", q.Phase)
	}
	if err := cmp.Or(check.Name("the consumer", q.ConsumerID), check.Name("the run", q.After), check.Name("the run", q.IDPrefix),
		check.Name("the session", q.Session), check.Name("the key", q.Key), check.Place(q.Worktree, "")); err != nil {
		return nil, err
	}
	return ledger.Query(ctx, db, func(ctx context.Context, r store.Reader) ([]record.RunState, error) { return r.Runs(ctx, q) })
}
