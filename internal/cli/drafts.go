package cli

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// copies lists the drafts one by one. Of a worktree that is behind it says where, or how much.
func (p *page) copies(copies []charter.Copy, all string) {
	if drafts := lo.Filter(copies, func(c charter.Copy, _ int) bool { return c.IsDraft() }); len(drafts) > 0 {
		p.heading("Drafts")
		p.excerpt(lo.Map(drafts, func(c charter.Copy, _ int) []cell { return copyRow(c, draftGist(c)) }), all)
	}
	behind := lo.PartitionBy(lo.Filter(copies, func(c charter.Copy, _ int) bool { return len(c.Behind) > 0 }), func(c charter.Copy) string { return c.Worktree })
	if len(behind) == 0 {
		return
	}
	slices.SortFunc(behind, func(a, b []charter.Copy) int { return cmp.Compare(a[0].Worktree, b[0].Worktree) })
	p.heading("Copies that are behind")
	p.excerpt(lo.FlatMap(behind, func(copies []charter.Copy, _ int) [][]cell {
		const byName = 3
		if len(copies) > byName {
			return [][]cell{copyRow(copies[0], "and "+count(len(copies)-1, "other document"))}
		}
		return lo.Map(copies, func(c charter.Copy, _ int) []cell { return copyRow(c, labelled("in", c.Behind...)) })
	}), all)
}

func copyRow(c charter.Copy, what string) []cell {
	return []cell{cyan(c.Branch), bold(c.DocumentID), plain(what), faint(c.Worktree)}
}

func draftGist(c charter.Copy) string {
	switch {
	case c.Created:
		return "creates it"
	case c.Deleted:
		return "deletes it"
	}
	return labelled("changes", c.Draft...)
}
