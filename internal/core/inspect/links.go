package inspect

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Neighbours are a document and those next to it in the graph.
type Neighbours struct {
	Document  record.Document
	DependsOn []record.Document
	// Dependents depend on it directly.
	Dependents   []record.Document
	Supersedes   []record.Document
	SupersededBy []record.Document
	// Dangling are its links that name no document, or several.
	Dangling []string
}

// NeighboursOf follows the links from and to a document, which may be deleted. Of
// its dependents it gives up to limit, by id, after the one named. A limit of 0
// is no limit.
func NeighboursOf(ctx context.Context, db *ledger.DB, id, after string, limit int) (n Neighbours, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		doc, err := l.EverWritten(id)
		if err != nil {
			return err
		}
		dependsOn, _ := l.DependsOn(doc)
		n = Neighbours{
			Document: doc, DependsOn: dependsOn[doc.ID], Dependents: directDependents(l, doc, after, limit),
			Supersedes: l.Supersedes(doc), SupersededBy: l.DocumentsByID(doc.SupersededBy()),
			Dangling: lo.UniqMap(danglingLinks(l, []record.Document{doc}), func(k DanglingLink, _ int) string { return k.Link }),
		}
		return nil
	})
	return n, err
}

// directDependents is [ledger.Ledger.Dependents] for one page, and reads little more than that.
func directDependents(l *ledger.Ledger, doc record.Document, after string, limit int) (page []record.Document) {
	for {
		candidates := ledger.Fetch(l, store.DocumentQuery{DependingOn: doc.LinkNames(), After: after, Limit: limit}, store.Reader.Documents)
		page = append(page, l.DependentsAmong(candidates, doc)...)
		switch {
		case limit > 0 && len(page) >= limit:
			return page[:limit]
		case limit == 0 || len(candidates) < limit:
			return page
		}
		after = candidates[limit-1].ID
	}
}

// dependents returns the other documents that depend on roots, transitively and
// nearest first.
func dependents(l *ledger.Ledger, roots []record.Document) (docs []record.Document) {
	reached := lo.Keyify(ledger.DocumentIDs(roots))
	for level := roots; len(level) > 0; docs = append(docs, level...) {
		level = slices.DeleteFunc(l.Dependents(level...), func(d record.Document) bool { return lo.HasKey(reached, d.ID) })
		for _, d := range level {
			reached[d.ID] = struct{}{}
		}
	}
	return docs
}
