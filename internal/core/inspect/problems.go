package inspect

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A DanglingLink names no document, or several, and so has no effect.
type DanglingLink struct {
	DocumentID string `json:"documentId"`
	// Field is "depends_on", "supersedes" or "superseded_by", however the document put it.
	Field string `json:"field"`
	Link  string `json:"link"`
	// Candidates are the documents that it could name, if there are several.
	Candidates []string `json:"candidates,omitempty"`
}

// DanglingLinks returns those of docs, with two queries for them all.
func DanglingLinks(ctx context.Context, db *ledger.DB, docs []record.Document) (dangling []DanglingLink, err error) {
	if !slices.ContainsFunc(docs, func(d record.Document) bool { return len(d.DependsOn)+len(d.Supersedes)+len(d.ReplacedBy) > 0 }) {
		return nil, nil
	}
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		dangling = danglingLinks(l, docs)
		return nil
	})
	return dangling, err
}

const supersedes = "supersedes"

func danglingLinks(l *ledger.Ledger, docs []record.Document) (dangling []DanglingLink) {
	x := l.LinkIndex(lo.FlatMap(docs, func(d record.Document, _ int) []string {
		return slices.Concat(d.DependencyKeys(), d.SupersessionKeys())
	}))
	for _, doc := range docs {
		examine := func(field string, links []string, resolve func(from, link string) []link.Doc) {
			for _, target := range links {
				if found := resolve(doc.ID, target); len(found) != 1 {
					dangling = append(dangling, DanglingLink{doc.ID, field, target, lo.Map(found, func(d link.Doc, _ int) string { return d.ID })})
				}
			}
		}
		examine("depends_on", doc.DependsOn, x.Dependency)
		examine(supersedes, doc.Supersedes, x.Other)
		examine("superseded_by", doc.ReplacedBy, x.Other)
	}
	return withoutDeleted(l, dangling)
}

// withoutDeleted drops the links that supersede a document which was since deleted, as that is in order.
func withoutDeleted(l *ledger.Ledger, dangling []DanglingLink) []DanglingLink {
	suspect := func(k DanglingLink) bool { return k.Field == supersedes && len(k.Candidates) == 0 }
	keys := lo.FlatMap(dangling, func(k DanglingLink, _ int) []string {
		return lo.Ternary(suspect(k), link.Keys(k.DocumentID, k.Link), nil)
	})
	if len(keys) == 0 {
		return dangling
	}
	deleted := link.NewIndex(lo.FilterMap(ledger.Fetch(l, store.DocumentQuery{Names: keys}, store.Reader.Documents), func(d record.Document, _ int) (link.Doc, bool) {
		return ledger.LinkDoc(d), d.Deleted
	}))
	return slices.DeleteFunc(dangling, func(k DanglingLink) bool { return suspect(k) && len(deleted.Other(k.DocumentID, k.Link)) > 0 })
}
