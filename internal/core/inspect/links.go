package inspect

import (
	"context"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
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
	// Dangling are its links that name no document.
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
		dependsOn, unknown := l.Linked(doc.DependsOn)
		supersedes, alsoUnknown := l.Linked(doc.Supersedes)
		n = Neighbours{
			Document: doc, DependsOn: dependsOn, Supersedes: supersedes, Dangling: lo.Union(unknown, alsoUnknown),
			SupersededBy: l.DocumentsByID(doc.SupersededBy()),
			Dependents:   ledger.Fetch(l, store.DocumentQuery{DependingOn: doc.LinkNames(), After: after, Limit: limit}, store.Reader.Documents),
		}
		return nil
	})
	return n, err
}

// dependents returns the other documents that depend on roots, transitively and
// nearest first.
func dependents(l *ledger.Ledger, roots []record.Document) (docs []record.Document) {
	reached := lo.Keyify(ledger.DocumentIDs(roots))
	for level := roots; len(level) > 0; docs = append(docs, level...) {
		names := lo.FlatMap(level, func(d record.Document, _ int) []string { return d.LinkNames() })
		level = slices.DeleteFunc(ledger.Fetch(l, store.DocumentQuery{DependingOn: names}, store.Reader.Documents), func(d record.Document) bool { return lo.HasKey(reached, d.ID) })
		for _, d := range level {
			reached[d.ID] = struct{}{}
		}
	}
	return docs
}

// A DanglingLink names no document, and so has no effect.
type DanglingLink struct {
	DocumentID string `json:"documentId"`
	// Field is "depends_on" or "supersedes".
	Field string `json:"field"`
	Link  string `json:"link"`
	// Sibling is the document that it would name as a path from its own folder, if any.
	Sibling string `json:"sibling,omitempty"`
}

// DanglingLinks returns those of docs, with a few queries for them all. To
// supersede a document that was since deleted is in order, and is not listed.
func DanglingLinks(ctx context.Context, db *ledger.DB, docs []record.Document) (dangling []DanglingLink, err error) {
	const dependsOn, supersedes = "depends_on", "supersedes"
	var links []DanglingLink
	for _, doc := range docs {
		for i, link := range slices.Concat(doc.DependsOn, doc.Supersedes) {
			links = append(links, DanglingLink{DocumentID: doc.ID, Field: lo.Ternary(i < len(doc.DependsOn), dependsOn, supersedes), Link: link})
		}
	}
	if len(links) == 0 {
		return nil, nil
	}
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		_, unknown := l.Linked(lo.UniqMap(links, func(k DanglingLink, _ int) string { return k.Link }))
		isUnknown := lo.Keyify(unknown)
		dangling = lo.Filter(links, func(k DanglingLink, _ int) bool {
			return lo.HasKey(isUnknown, k.Link) && (k.Field == dependsOn || !l.Document(k.Link).Deleted)
		})
		siblings := l.DocumentsByID(lo.Map(dangling, func(k DanglingLink, _ int) string { return path.Join(path.Dir(k.DocumentID), k.Link) }))
		for i, sibling := range siblings {
			if sibling.Exists() && sibling.ID != dangling[i].DocumentID {
				dangling[i].Sibling = sibling.ID
			}
		}
		return nil
	})
	return dangling, err
}

var (
	fencedLines  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?ms)\A---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$`) })
	bindingField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(supersedes|depends_on|kind):`) })
)

// CheckFrontMatter says why a text's kind or links would be disregarded, which
// its [record.Document] cannot show. Such a text is still a valid document.
func CheckFrontMatter(id, text string) error {
	text, err := check.DecodeDocument(id, text)
	fenced := fencedLines().FindString(text)
	if err != nil || fenced == "" || !markdown.Is(id) {
		return err
	}
	doc, err := markdown.Parse(id, fenced)
	if err != nil {
		return check.Invalid(err)
	}
	if field := bindingField().FindStringSubmatch(fenced); field != nil && doc.Frame.Open == "" {
		return check.Errorf(record.ErrInvalid, `the front matter is not valid YAML, so its %s is plain text; look for a repeated field, or a value with ": " and no quotes`, field[1])
	}
	for _, link := range slices.Concat(doc.Meta.DependsOn, doc.Meta.Supersedes) {
		if _, _, err := scope.SplitRef(link); err != nil {
			return check.Errorf(record.ErrInvalid, "the link %.200q is disregarded; give a document's full id, or its short name", link)
		}
	}
	return nil
}
