package bunstore

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/uptrace/bun"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Documents finds candidates through the index of the query's narrowest field,
// and holds them to the others.
func (t *transaction) Documents(ctx context.Context, q store.DocumentQuery) ([]record.Document, error) {
	if none(q.IDs) || none(q.FoldedIDs) || none(q.Names) || none(q.Superseding) || none(q.DependingOn) {
		return nil, nil
	}
	var keys []string
	var candidates func(keys []string) *bun.SelectQuery
	byStub := func(column string) func([]string) *bun.SelectQuery {
		return func(keys []string) *bun.SelectQuery {
			return t.rows(documents.name, column).Where("?", t.inByStub(column, keys))
		}
	}
	byLink := func(relation string) func([]string) *bun.SelectQuery {
		return func(targets []string) *bun.SelectQuery {
			return t.rows(documents.name, primary).Where("?", t.linksTo(relation, targets))
		}
	}
	switch {
	case q.IDs != nil && reflect.DeepEqual(q, store.DocumentQuery{IDs: q.IDs}):
		found, err := documents.readBy(ctx, t, primary, "id", q.IDs)
		return ordered(found), err
	case q.Limit > 0 && q.DependingOn != nil && reflect.DeepEqual(q, store.DocumentQuery{DependingOn: q.DependingOn, After: q.After, Limit: q.Limit}):
		return t.pageOfDependents(ctx, q)
	case q.IDs != nil:
		keys, q.IDs = q.IDs, nil
		candidates = func(ids []string) *bun.SelectQuery {
			return t.rows(documents.name, primary).Where("?", t.in("id", ids))
		}
	case q.FoldedIDs != nil:
		keys, q.FoldedIDs, candidates = q.FoldedIDs, nil, byStub("folded_id")
	case q.Names != nil:
		keys, q.Names = q.Names, nil
		candidates = func(names []string) *bun.SelectQuery {
			each := lo.Map(nameColumns, func(column string, _ int) string { return byStub(column)(names).String() })
			return t.tx.NewSelect().ColumnExpr("*").TableExpr("(?) AS named", bun.Safe(strings.Join(each, " UNION ALL ")))
		}
	case q.Superseding != nil:
		keys, q.Superseding, candidates = q.Superseding, nil, byLink(supersedes)
	case q.DependingOn != nil:
		keys, q.DependingOn, candidates = q.DependingOn, nil, byLink(dependsOn)
	case q.ChangedAfter > 0:
		changed := t.rows(documents.name, "seq").Where("seq > ?", q.ChangedAfter)
		return documents.read(ctx, t, t.matchDocuments(documents.among(t, changed), "id", q))
	case q.Plans:
		plans := t.rows(documents.name, "made_by").Where("made_by > ''")
		return documents.read(ctx, t, t.matchDocuments(documents.among(t, plans), "id", q))
	case q.Kind != "":
		ofKind := documents.from(t, "kind").Where("?", t.inByStub("kind", []string{q.Kind}))
		q.Kind = ""
		return documents.read(ctx, t, t.matchDocuments(ofKind, "id || ''", q))
	case q.Work == store.Items:
		items := t.rows(documents.name, "work").Where("work_state > ''")
		return documents.read(ctx, t, t.matchDocuments(documents.among(t, items), "id", q))
	case q.Work == store.NoItems:
		others := documents.from(t, "work").Where("work_rank = ''")
		return documents.read(ctx, t, t.matchDocuments(others, "id || ''", q))
	case q.Work == store.ReadyItems:
		return documents.read(ctx, t, t.matchDocuments(documents.from(t, "work").OrderExpr("work_rank"), "id || ''", q))
	default:
		return documents.read(ctx, t, t.matchDocuments(documents.from(t, primary), "id", q))
	}

	found, err := readEach(ctx, t, documents, keys, func(keys []string) *bun.SelectQuery {
		return t.matchDocuments(documents.among(t, candidates(keys)), "id", q)
	})
	return first(ordered(found), q.Limit), err
}

// pageOfDependents reads no more of each target's links than fit the page.
func (t *transaction) pageOfDependents(ctx context.Context, q store.DocumentQuery) ([]record.Document, error) {
	var all []record.Document
	for _, target := range q.DependingOn {
		page := t.linkers(dependsOn, []string{target}).Where("document_id || '' > ?", t.literal(q.After)).Distinct().OrderExpr("1")
		found, err := documents.read(ctx, t, documents.from(t, primary).Where("?", t.idAmong(limited(page, q.Limit))))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return first(ordered(all), q.Limit), nil
}

func ordered(docs []record.Document) []record.Document {
	slices.SortFunc(docs, func(a, b record.Document) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(docs, func(a, b record.Document) bool { return a.ID == b.ID })
}

// matchDocuments adds the rest of a query, with id worded as its index has it.
func (t *transaction) matchDocuments(s *bun.SelectQuery, id string, q store.DocumentQuery) *bun.SelectQuery {
	if q.FoldedIDs != nil {
		s.Where("?", t.in("folded_id", q.FoldedIDs))
	}
	if q.Names != nil {
		each := lo.Map(nameColumns, func(column string, _ int) string { return string(t.in(column, q.Names)) })
		s.Where("?", bun.Safe(strings.Join(each, " OR ")))
	}
	if q.Superseding != nil {
		s.Where("?", t.linksTo(supersedes, q.Superseding))
	}
	if q.DependingOn != nil {
		s.Where("?", t.linksTo(dependsOn, q.DependingOn))
	}
	if q.Prefix != "" {
		s.Where("?", t.hasPrefix(id, q.Prefix))
	}
	if q.Kind != "" {
		s.Where("kind = ?", t.literal(q.Kind))
	}
	if q.Plans {
		s.Where("made_by <> ''")
	}
	if q.Work != 0 {
		s.Where(workConditions[q.Work])
	}
	if q.ChangedAfter > 0 {
		s.Where("seq > ?", q.ChangedAfter)
	}
	if q.After != "" {
		s.Where(id+" > ?", t.literal(q.After))
	}
	return limited(s.OrderExpr(id), q.Limit)
}

var workConditions = map[store.WorkFilter]string{
	store.Items: "work_state <> ''", store.NoItems: "work_state = ''", store.ReadyItems: "work_state = '" + string(record.WorkReady) + "'",
}

// linksTo is the condition that a document links to one of the targets.
func (t *transaction) linksTo(relation string, targets []string) bun.Safe {
	return t.idAmong(t.linkers(relation, targets))
}

func (t *transaction) linkers(relation string, targets []string) *bun.SelectQuery {
	return t.tx.NewSelect().ColumnExpr("document_id || ''").TableExpr("?", t.indexed(links.name, "target")).
		Where("? AND relation || '' = ?", t.inByStub("target", targets), relation)
}

func (t *transaction) idAmong(ids *bun.SelectQuery) bun.Safe {
	// An array is computed first, where IN would let Postgres turn the join around.
	if t.postgres {
		return bun.Safe(t.gen.FormatQuery("id = ANY (ARRAY (?))", ids))
	}
	return bun.Safe(t.gen.FormatQuery("id IN (?)", ids))
}
