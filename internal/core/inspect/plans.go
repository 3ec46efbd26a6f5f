package inspect

import (
	"context"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// OutdatedPlans lists the plans whose sources have changed, each with just those. With
// ids, it looks only at these documents.
func OutdatedPlans(ctx context.Context, db *ledger.DB, ids ...string) (plans []record.Plan, err error) {
	err = db.Read(ctx, func(l *ledger.Ledger) error {
		docs := l.DocumentsByID(ids)
		if len(ids) == 0 {
			docs = l.Plans()
		}
		plans = lo.FilterMap(docs, func(doc record.Document, _ int) (record.Plan, bool) {
			changed := l.ChangedSources(doc)
			return record.Plan{DocumentID: doc.ID, Sources: changed}, len(changed) > 0
		})
		return nil
	})
	return plans, err
}

// plansFrom lists the plans that were made from something in a scope.
func plansFrom(l *ledger.Ledger, s scope.Scope, docs []record.Document) []record.Plan {
	byID := lo.KeyBy(docs, func(doc record.Document) string { return doc.ID })
	inScope := func(source record.Source, _ int) bool {
		doc, matched := byID[source.DocumentID]
		return matched && (s.Span() == "" || len(source.Spans) == 0 ||
			len(region.Scopes{s}.In(doc.ID, doc.Kind).Among(markdown.Keys(source.Spans), l.Current(doc).Spans)) > 0)
	}
	return lo.FilterMap(l.Plans(), func(plan record.Document, _ int) (record.Plan, bool) {
		sources := lo.Filter(plan.Basis.Sources, inScope)
		return record.Plan{DocumentID: plan.ID, Sources: sources}, len(sources) > 0
	})
}
