package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"
)

// Neighbours are a document and those next to it in the graph.
type Neighbours struct {
	Document  Document
	DependsOn []Document
	// Dependents depend on it directly.
	Dependents   []Document
	Supersedes   []Document
	SupersededBy []Document
	// Dangling are its links that name no document.
	Dangling []string
}

// Neighbours follows the links from and to a document, which may be deleted. Of
// its dependents it gives up to limit, by id, after the one named. A limit of 0
// is no limit.
func (c *Charter) Neighbours(ctx context.Context, id, after string, limit int) (n Neighbours, err error) {
	err = c.view(ctx, func(l *ledger) error {
		doc, err := l.everWritten(id)
		if err != nil {
			return err
		}
		dependsOn, unknown := l.linked(doc.DependsOn)
		supersedes, alsoUnknown := l.linked(doc.Supersedes)
		n = Neighbours{
			Document: doc, DependsOn: dependsOn, Supersedes: supersedes, Dangling: lo.Union(unknown, alsoUnknown),
			SupersededBy: l.documentsByID(doc.SupersededBy()),
			Dependents:   fetch(l, DocumentQuery{DependingOn: doc.linkNames(), After: after, Limit: limit}, l.reader.Documents),
		}
		return nil
	})
	return n, err
}

// dependents returns the other documents that depend on roots, transitively and
// nearest first.
func (l *ledger) dependents(roots []Document) (docs []Document) {
	reached := lo.Keyify(documentIDs(roots))
	for level := roots; len(level) > 0; docs = append(docs, level...) {
		names := lo.FlatMap(level, func(d Document, _ int) []string { return d.linkNames() })
		level = slices.DeleteFunc(fetch(l, DocumentQuery{DependingOn: names}, l.reader.Documents), func(d Document) bool { return lo.HasKey(reached, d.ID) })
		for _, d := range level {
			reached[d.ID] = struct{}{}
		}
	}
	return docs
}
