package reliance

import (
	"path"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
)

// The first release's receipts are in commits that never change, so they are
// checked by what it understood: no status, no .mdc as Markdown, and no link but
// the field "supersedes" with an exact id or short name.

// FirstDigest is [PathScope.Digest] as the first release took it. The two never
// agree. The superseders of docs must be those that [FirstSuperseders] gives.
func (ps PathScope) FirstDigest(docs []Reading) string {
	spelled, _ := ps.Path()
	docs = lo.Filter(docs, func(doc Reading, _ int) bool {
		return doc.Text != nil && (doc.Text.id == spelled || wasMarkdown(doc.Text.id))
	})
	return ps.digest(docs, true)
}

func wasMarkdown(id string) bool { return markdown.Is(id) && !strings.EqualFold(path.Ext(id), ".mdc") }

// FirstSuperseders is [Superseders] as the first release had it.
func FirstSuperseders(all ...*ParsedText) map[string][]string {
	fields := func(t *ParsedText) markdown.Meta {
		if t == nil || !t.described || !wasMarkdown(t.id) || t.unreadable() {
			return markdown.Meta{}
		}
		return t.spans().Only([]markdown.Key{"@id", "@supersedes", markdown.FrontMatter}).Meta
	}
	all = lo.Compact(all)
	linkers := map[string][]string{}
	for _, t := range lo.Filter(all, func(t *ParsedText, _ int) bool { return t.linked }) {
		for _, link := range fields(t).Supersedes {
			if id, _, err := scope.SplitRef(link); err == nil {
				linkers[id] = append(linkers[id], t.id)
			}
		}
	}
	if len(linkers) == 0 {
		return nil
	}
	return lo.SliceToMap(all, func(t *ParsedText) (string, []string) {
		name, _ := scope.CleanID(fields(t).Name)
		return t.id, lo.Without(set.Sorted(linkers[t.id], linkers[name]), t.id)
	})
}
