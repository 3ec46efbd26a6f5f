package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// Linked returns the documents that links name, by id or by short name, and the
// links that name none.
func (l *Ledger) Linked(links []string) (docs []record.Document, dangling []string) {
	docs = lo.Filter(l.DocumentsByID(links), func(d record.Document, _ int) bool { return d.Exists() })
	docs = lo.UniqBy(append(docs, l.withName(links)...), func(d record.Document) string { return d.ID })
	return docs, lo.Without(links, lo.FlatMap(docs, func(d record.Document, _ int) []string { return d.LinkNames() })...)
}

// Dependencies returns what roots depend on, transitively and nearest first.
func (l *Ledger) Dependencies(roots []record.Document) (docs []record.Document, dangling []string) {
	followed := map[string]bool{}
	for level := roots; len(level) > 0; {
		var links []string
		for _, doc := range level {
			for _, link := range doc.DependsOn {
				if !followed[link] {
					followed[link] = true
					links = append(links, link)
				}
			}
		}
		var missing []string
		level, missing = l.Linked(links)
		docs, dangling = append(docs, level...), append(dangling, missing...)
	}
	return docs, dangling
}

// CleanLinks keeps the links that could name a document, less any span.
func CleanLinks(links []string) []string {
	var ids []string
	for _, link := range links {
		if id, _, err := scope.SplitRef(link); err == nil {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return lo.Uniq(ids)
}

// A relink is a document before and after a new version.
type relink struct {
	old, now record.Document
	by       record.Provenance
}

// updateSupersessions brings up to date what supersedes each document that the
// new versions may bear on: those they link to, and those that links can now reach.
func (l *Ledger) updateSupersessions(relinks []relink) {
	var links []string
	var reached []record.Document
	causes := map[string]record.Provenance{}
	for _, r := range relinks {
		causes[r.now.ID] = r.by
		if !slices.Equal(r.old.Supersedes, r.now.Supersedes) {
			links = append(append(links, r.old.Supersedes...), r.now.Supersedes...)
		}
		if r.now.Exists() && (!r.old.Exists() || r.old.Name != r.now.Name) {
			reached = append(reached, r.now)
		}
	}
	targets, _ := l.Linked(lo.Uniq(links))
	targets = lo.UniqBy(append(targets, reached...), func(d record.Document) string { return d.ID })

	linkers := map[string][]string{}
	for _, doc := range l.superseding(lo.FlatMap(targets, func(d record.Document, _ int) []string { return d.LinkNames() })) {
		for _, link := range doc.Supersedes {
			linkers[link] = append(linkers[link], doc.ID)
		}
	}
	for _, target := range targets {
		by := map[string]bool{}
		for _, name := range target.LinkNames() {
			for _, id := range lo.Without(linkers[name], target.ID) {
				by[id] = true
			}
		}
		lifted, added := lo.Difference(target.SupersededBy(), slices.Sorted(maps.Keys(by)))
		for _, id := range slices.Concat(added, lifted) {
			l.supersede(target.ID, id, !by[id], cmp.Or(causes[id], causes[target.ID]))
		}
	}
}

func (l *Ledger) supersede(id, by string, lifted bool, cause record.Provenance) {
	doc := l.Document(id)
	cause.Summary = lo.Ternary(lifted, "no longer superseded by ", "superseded by ") + by
	doc.Seq = l.Emit(record.Event{Type: SupersessionEventType(doc.Kind, lifted), DocumentID: id, Provenance: cause})
	doc.Supersessions = append(slices.Clip(doc.Supersessions), record.Supersession{By: by, Lifted: lifted, Seq: doc.Seq, RunID: cause.RunID})
	l.Documents.Put(doc)
}

// SupersessionEventType returns the type of the event for a supersession that begins or is lifted.
func SupersessionEventType(kind string, lifted bool) string {
	what := record.EventSuperseded
	if lifted {
		what = record.EventReinstated
	}
	return cmp.Or(kind, "document") + strings.TrimPrefix(what, "document")
}
