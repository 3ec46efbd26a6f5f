package charter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/pack"
)

// What a snapshot spends, beside what is never cut, on a runner that reads files.
const (
	maxIndexSize = 5 << 10
	minIndexSize = 512
	maxTidings   = 2 << 10
)

// packIndexed makes a snapshot for a runner that reads files. Only what is never
// cut can make it need a second delivery.
func (v *viewpoint) packIndexed(plan snapshotPlan, candidates []candidate, sources []Event) (*cut, error) {
	neverCut, rest := lo.FilterReject(candidates, func(c candidate, _ int) bool { return c.role.neverCut() })
	v.preloadTexts(neverCut, plan.budget)
	p := v.newPacker(plan)
	if err := p.packNeverCut(neverCut, sources); err != nil {
		return nil, err
	}
	c, limit := p.cut, v.transport.limit(plan.budget)
	for _, listed := range rest {
		c.omit(listed.doc, lo.Ternary(listed.doc.Fault == "", reasonIndexed, reasonUnreadable), listed.selector, false)
	}
	room := min(lo.Clamp(limit-c.size(), minIndexSize, maxIndexSize), p.room(), limit/2+minIndexSize/2)
	if block, fits := index(lo.Map(rest, func(c candidate, _ int) Document { return c.doc }), room); fits {
		c.closing = slices.Insert(c.closing, 0, block)
	}

	p.reserved = p.room() - lo.Clamp(limit-c.size(), 0, maxTidings)
	toldAll, news := p.packNotices(), v.gatherNews(p.room())
	if c.tell(news, p.room()); toldAll {
		c.catchUp(news)
	}
	return c, nil
}

// index names every document if that fits, and otherwise folds the deepest
// folders into counts until it does.
func index(docs []Document, room int) (block pack.Block, fits bool) {
	if len(docs) == 0 {
		return block, false
	}
	slices.SortFunc(docs, compareIDs)
	block.Title = fmt.Sprintf("index of %d more documents; read those that the work needs", len(docs))
	deepest := lo.Max(lo.Map(docs, func(d Document, _ int) int { return strings.Count(d.ID, "/") }))
	for depth := deepest + 1; depth > 0; depth-- {
		if block.Body = listing(docs, depth); block.Size() <= room {
			return block, true
		}
	}
	block.Body = ""
	return block, block.Size() <= room
}

// listing has a line for each document with fewer than depth folders in its
// path, and one for each folder at that depth.
func listing(docs []Document, depth int) string {
	folderOf := func(d Document) string {
		names := strings.SplitAfterN(d.ID, "/", depth+1)
		return strings.Join(names[:min(depth, len(names))], "")
	}
	var b strings.Builder
	for _, group := range lo.PartitionBy(docs, folderOf) {
		switch doc := group[0]; {
		case len(group) > 1:
			fmt.Fprintf(&b, "%s (%d documents)\n", folderOf(doc), len(group))
		case len(doc.SupersededBy()) > 0:
			fmt.Fprintf(&b, "%s (superseded by %s)\n", doc.ID, listOf(doc.SupersededBy()))
		default:
			fmt.Fprintln(&b, doc.ID)
		}
	}
	return b.String()
}
