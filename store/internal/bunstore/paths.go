package bunstore

import (
	"cmp"
	"context"
	"path"
	"unicode/utf8"

	"github.com/samber/lo"
	"github.com/uptrace/bun"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// extensionOf is what a document is listed under. It is empty for one that is not present.
func extensionOf(d record.Document) string {
	return lo.Ternary(d.IsPresent(), cmp.Or(path.Ext(d.ID), "none"), "")
}

// Paths goes through the index of extensions if the suffix has one.
func (t *transaction) Paths(ctx context.Context, q store.PathQuery) (found store.PathList, err error) {
	extension := path.Ext(q.Suffix)
	index, id := lo.Ternary(extension == "", primary, "extension"), lo.Ternary(extension == "", "id", "id || ''")
	matches := func(columns string) *bun.SelectQuery {
		s := t.tx.NewSelect().ColumnExpr(columns).TableExpr("?", t.indexed(documents.name, index))
		if q.Prefix != "" {
			s.Where("?", t.hasPrefix(id, q.Prefix))
		}
		if q.Suffix != extension {
			s.Where("substr("+id+", length("+id+") - ?) = ?", utf8.RuneCountInString(q.Suffix)-1, t.literal(q.Suffix))
		}
		if extension == "" {
			return s.Where("extension || '' <> ''")
		}
		return s.Where("extension = ?", t.literal(extension))
	}
	var one string
	err = t.each(ctx, limited(matches(id).OrderExpr(id), q.Limit), []any{&one}, func() { found.IDs = append(found.IDs, one) })
	if found.Count = len(found.IDs); err == nil && q.Limit > 0 && found.Count == q.Limit {
		_, err = t.one(ctx, matches("count(*)"), &found.Count)
	}
	return found, err
}
