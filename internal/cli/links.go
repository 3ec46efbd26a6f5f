package cli

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
)

// warnOfLinks tells what has no effect in the front matter of an edit that was
// applied. A fault of the store goes untold, as the edit stands.
func (a *app) warnOfLinks(ctx context.Context, c *charter.Charter, e charter.Edit) {
	id, span, _ := charter.SplitTarget(e.DocumentID)
	if err := inspect.CheckFrontMatter(id, e.Text); err != nil && span == "" {
		a.warn(id + ": " + err.Error())
	}
	n, _ := inspect.NeighboursOf(ctx, bridge.DB(c), id, "", 1)
	dangling, _ := inspect.DanglingLinks(ctx, bridge.DB(c), []charter.Document{n.Document})
	for _, k := range lo.Slice(dangling, 0, maxShown) {
		a.warn(phrases(fmt.Sprintf("%s: %q names no document", id, asWritten(k)), suggestion(k)))
	}
	if more := len(dangling) - maxShown; more > 0 {
		a.warn(fmt.Sprintf("and %d more: charter status --json", more))
	}
}

func (p *page) danglingLinks(links []inspect.DanglingLink) {
	if len(links) == 0 {
		return
	}
	p.heading("Links that name no document")
	p.excerpt(lo.Map(links, func(k inspect.DanglingLink, _ int) []cell {
		return []cell{bold(k.DocumentID), red(asWritten(k)), plain(suggestion(k))}
	}), "charter status --json")
}

func asWritten(k inspect.DanglingLink) string { return k.Field + ": " + k.Link }

func suggestion(k inspect.DanglingLink) string {
	return lo.Ternary(k.Sibling == "", "", "did you mean "+k.Sibling+"?")
}
