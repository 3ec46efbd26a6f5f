package ledger

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// LinkDoc returns what links need to know of a document.
func LinkDoc(d record.Document) link.Doc {
	return link.Doc{ID: d.ID, Name: d.Name, Statements: link.Statements{
		Status: d.Status, DependsOn: d.DependsOn, Supersedes: d.Supersedes, SupersededBy: d.ReplacedBy,
	}}
}

func linkDocs(docs []record.Document) []link.Doc {
	return lo.Map(docs, func(d record.Document, _ int) link.Doc { return LinkDoc(d) })
}

// Named returns the documents that have one of these [record.Document.LinkNames].
func (l *Ledger) Named(keys []string) []record.Document {
	keys = lo.Uniq(keys)
	return l.findAny(store.DocumentQuery{Names: keys}, keys, record.Document.LinkNames)
}

// LinkIndex returns an index in which the links with these keys can be resolved.
func (l *Ledger) LinkIndex(keys []string) link.Index { return link.NewIndex(linkDocs(l.Named(keys))) }

// DependsOn returns, by the id of each of docs, the documents that it depends on
// directly. dangling are the links that name none, or several. It takes one query.
func (l *Ledger) DependsOn(docs ...record.Document) (direct map[string][]record.Document, dangling []string) {
	x := l.LinkIndex(keysOf(docs, record.Document.DependencyKeys))
	direct = map[string][]record.Document{}
	for _, doc := range docs {
		var ids []string
		for _, target := range doc.DependsOn {
			if found := x.Dependency(doc.ID, target); len(found) == 1 {
				ids = append(ids, found[0].ID)
			} else {
				dangling = append(dangling, target)
			}
		}
		if len(ids) > 0 {
			direct[doc.ID] = l.DocumentsByID(lo.Uniq(ids))
		}
	}
	return direct, dangling
}

// Dependencies returns what roots depend on, transitively and nearest first. It does not
// go on from a dependency that is an end.
func (l *Ledger) Dependencies(roots []record.Document, isEnd func(record.Document) bool) (docs []record.Document, dangling []string) {
	reached := map[string]bool{}
	for level := roots; len(level) > 0; {
		direct, missing := l.DependsOn(level...)
		var next []record.Document
		for _, doc := range level {
			for _, dependency := range direct[doc.ID] {
				if !reached[dependency.ID] {
					reached[dependency.ID], next = true, append(next, dependency)
				}
			}
		}
		docs, dangling = append(docs, next...), append(dangling, missing...)
		level = slices.DeleteFunc(next, isEnd)
	}
	return docs, lo.Uniq(dangling)
}

// MayDependOn returns, by id, the documents with a dependency that names one of
// docs, or could. They are all whose dependencies can change when those come, go
// or take another short name; for that, give each as it was and as it is.
func (l *Ledger) MayDependOn(docs ...record.Document) []record.Document {
	keys := keysOf(docs, record.Document.LinkNames)
	return l.findAny(store.DocumentQuery{DependingOn: keys}, keys, record.Document.DependencyKeys)
}

// Dependents returns, by id, the documents that depend directly on one of docs.
func (l *Ledger) Dependents(docs ...record.Document) []record.Document {
	return l.DependentsAmong(l.MayDependOn(docs...), docs...)
}

// DependentsAmong returns those of the candidates that depend directly on one of
// docs. One that is deleted counts as if it were still there.
func (l *Ledger) DependentsAmong(candidates []record.Document, docs ...record.Document) []record.Document {
	names, wanted := lo.Keyify(keysOf(docs, record.Document.LinkNames)), lo.Keyify(DocumentIDs(docs))
	keys := lo.FlatMap(candidates, func(d record.Document, _ int) []string { return link.Keys(d.ID, reaching(d.ID, d.DependsOn, names)...) })
	x := link.NewIndex(linkDocs(distinct(docs, l.Named(keys))))
	return lo.Filter(candidates, func(d record.Document, _ int) bool {
		return slices.ContainsFunc(reaching(d.ID, d.DependsOn, names), func(target string) bool {
			found := x.Dependency(d.ID, target)
			return len(found) == 1 && lo.HasKey(wanted, found[0].ID)
		})
	})
}

// reaching returns those of a document's links that could name a document with one of these names.
func reaching(from string, links []string, names map[string]struct{}) []string {
	return lo.Filter(links, func(target string, _ int) bool {
		return slices.ContainsFunc(link.Keys(from, target), func(key string) bool { return lo.HasKey(names, key) })
	})
}

func keysOf(docs []record.Document, keys func(record.Document) []string) []string {
	return lo.Uniq(lo.FlatMap(docs, func(d record.Document, _ int) []string { return keys(d) }))
}

func distinct(lists ...[]record.Document) []record.Document {
	return lo.UniqBy(slices.Concat(lists...), func(d record.Document) string { return d.ID })
}
