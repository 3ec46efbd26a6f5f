package charter

import (
	"context"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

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
func (c *Charter) DanglingLinks(ctx context.Context, docs []Document) (dangling []DanglingLink, err error) {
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
	err = c.view(ctx, func(l *ledger) error {
		_, unknown := l.linked(lo.UniqMap(links, func(k DanglingLink, _ int) string { return k.Link }))
		isUnknown := lo.Keyify(unknown)
		dangling = lo.Filter(links, func(k DanglingLink, _ int) bool {
			return lo.HasKey(isUnknown, k.Link) && (k.Field == dependsOn || !l.document(k.Link).Deleted)
		})
		siblings := l.documentsByID(lo.Map(dangling, func(k DanglingLink, _ int) string { return path.Join(path.Dir(k.DocumentID), k.Link) }))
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
// its [Document] cannot show. Such a text is still a valid document.
func CheckFrontMatter(id, text string) error {
	text, err := decode(id, text)
	fenced := fencedLines().FindString(text)
	if err != nil || fenced == "" || !markdown.Is(id) {
		return err
	}
	doc, err := markdown.Parse(id, fenced)
	if err != nil {
		return invalid(err)
	}
	if field := bindingField().FindStringSubmatch(fenced); field != nil && doc.Frame.Open == "" {
		return errorf(ErrInvalid, `the front matter is not valid YAML, so its %s is plain text; look for a repeated field, or a value with ": " and no quotes`, field[1])
	}
	for _, link := range slices.Concat(doc.Meta.DependsOn, doc.Meta.Supersedes) {
		if _, _, err := scope.SplitRef(link); err != nil {
			return errorf(ErrInvalid, "the link %.200q is disregarded; give a document's full id, or its short name", link)
		}
	}
	return nil
}
