package bunstore

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Documents finds candidates through the index of the query's narrowest field,
// and holds them to the others.
func (t *transaction) Documents(ctx context.Context, q store.DocumentQuery) (_ []record.Document, err error) {
	if none(q.IDs) || none(q.Prefixes) || none(q.FoldedIDs) || none(q.Names) || none(q.Superseding) || none(q.DependingOn) ||
		!t.hasLinks && (q.Superseding != nil || q.DependingOn != nil) {
		return nil, nil
	}
	byStub := func(columns ...string) func([]string) schema.QueryAppender {
		return func(keys []string) schema.QueryAppender {
			return bun.Safe(strings.Join(lo.Map(columns, func(column string, _ int) string {
				return string("SELECT id FROM " + t.eachKey(keys, documents.name, column, isKey(column)+" AND "+column+" <> ''"))
			}), " UNION ALL "))
		}
	}
	byLink := func(relation string) func([]string) schema.QueryAppender {
		return func(targets []string) schema.QueryAppender {
			return "SELECT document_id || '' FROM " + t.eachKey(targets, links.name, "target", isKey("target")+" AND relation || '' = '"+relation+"'")
		}
	}
	var ids []string
	switch {
	case q.IDs != nil:
		ids, q.IDs = q.IDs, nil
	case q.Limit > 0 && q.DependingOn != nil && reflect.DeepEqual(q, store.DocumentQuery{DependingOn: q.DependingOn, After: q.After, Limit: q.Limit}):
		return t.pageOfDependents(ctx, q)
	case q.FoldedIDs != nil:
		ids, err = t.idsByKeys(ctx, &q.FoldedIDs, byStub("folded_id"))
	case q.Names != nil:
		ids, err = t.idsByKeys(ctx, &q.Names, byStub(nameColumns...))
	case q.Superseding != nil:
		ids, err = t.idsByKeys(ctx, &q.Superseding, byLink(supersedes))
	case q.DependingOn != nil:
		ids, err = t.idsByKeys(ctx, &q.DependingOn, byLink(dependsOn))
	case q.Prefixes != nil:
		ids, err = t.idsByKeys(ctx, &q.Prefixes, t.idsWithPrefixes)
	case q.ChangedAfter > 0:
		ids, err = t.ids(ctx, "SELECT id FROM "+t.indexed(documents.name, "seq")+" WHERE seq > "+t.number(q.ChangedAfter))
		if q.ChangedAfter = 0; reflect.DeepEqual(q, store.DocumentQuery{OnlyIDs: true}) {
			return lo.Map(set.Sorted(ids), func(id string, _ int) record.Document { return record.Document{ID: id} }), err
		}
	default:
		return t.listDocuments(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	return t.documentsAmong(ctx, ids, q)
}

func (t *transaction) ids(ctx context.Context, q schema.QueryAppender) (ids []string, err error) {
	var id string
	err = t.each(ctx, q, []any{&id}, func() { ids = append(ids, id) })
	return ids, err
}

// idsByKeys answers one field of a query, and clears it.
func (t *transaction) idsByKeys(ctx context.Context, field *[]string, query func(keys []string) schema.QueryAppender) (all []string, err error) {
	for keys := range slices.Chunk(lo.Uniq(*field), chunk) {
		ids, err := t.ids(ctx, query(keys))
		if err != nil {
			return nil, err
		}
		all = append(all, ids...)
	}
	*field = nil
	return all, nil
}

func (t *transaction) idsWithPrefixes(prefixes []string) schema.QueryAppender {
	ranges := lo.Map(prefixes, func(prefix string, _ int) string {
		return string("(" + t.literal(prefix) + ", " + t.literal(prefixEnd(prefix)) + ")")
	})
	return "SELECT id FROM (VALUES " + bun.Safe(strings.Join(ranges, ", ")) + ") AS k CROSS JOIN " +
		t.eachMatch(documents.name, primary, "found", "id >= k.column1 AND id < k.column2")
}

func (t *transaction) documentsAmong(ctx context.Context, ids []string, q store.DocumentQuery) (found []record.Document, err error) {
	if reflect.DeepEqual(q, store.DocumentQuery{}) {
		found, err = documents.readCached(ctx, t, &t.documents, primary, "id", ids, documentID)
	} else {
		found, err = readEach(ctx, t, documents, ids, func(ids []string) *bun.SelectQuery {
			return t.matchDocuments(documents.among(t, t.rows(documents.name, primary).Where("?", t.in("id", ids))), "id", q)
		})
	}
	return first(ordered(found), q.Limit), err
}

// listDocuments answers a query that has no keys.
func (t *transaction) listDocuments(ctx context.Context, q store.DocumentQuery) ([]record.Document, error) {
	switch {
	case q.Plans:
		plans := t.rows(documents.name, "made_by").Where("made_by > ''")
		return documents.read(ctx, t, t.matchDocuments(documents.among(t, plans), "id", q))
	case q.Kind != "":
		ofKind := documents.from(t, "kind").Where("?", t.inByStub("kind", []string{q.Kind}))
		q.Kind = ""
		return documents.read(ctx, t, t.matchDocuments(ofKind, "id || ''", q))
	case q.Extension != "":
		ofExtension := documents.from(t, "extension").Where("extension = ?", t.literal(q.Extension))
		q.Extension = ""
		return documents.read(ctx, t, t.matchDocuments(ofExtension, "id || ''", q))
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
	if q.Prefixes != nil {
		s.Where("?", bun.Safe(strings.Join(lo.Map(q.Prefixes, func(prefix string, _ int) string { return string(t.hasPrefix(id, prefix)) }), " OR ")))
	}
	if q.Extension != "" {
		s.Where("extension || '' = ?", t.literal(q.Extension))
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
		s.Where("seq > ?", t.number(q.ChangedAfter))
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
