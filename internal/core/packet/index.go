package packet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/store/record"
)

// What a snapshot spends, beside what is never cut, on a runner that reads files.
const (
	maxIndexSize = 5 << 10
	minIndexSize = 512
	maxTidings   = 2 << 10
)

// packIndexed makes a snapshot for a runner that reads files. Only what is never
// cut can make it need a second delivery.
func packIndexed(v *runview.View, plan SnapshotPlan, candidates []candidate, sources []record.Event) (*Builder, error) {
	neverCut, rest := lo.FilterReject(candidates, func(c candidate, _ int) bool { return c.role.NeverCut() })
	preloadTexts(v.Ledger, neverCut, plan.Budget)
	p := newPacker(v, plan)
	if err := p.packNeverCut(neverCut, sources); err != nil {
		return nil, err
	}
	b, limit := p.out, v.Transport.Limit(plan.Budget)
	for _, listed := range rest {
		b.omit(*listed.doc, lo.Ternary(listed.doc.Fault == "", record.ReasonIndexed, record.ReasonUnreadable), listed.selector, false)
	}
	if block, fits := remindOfReads(v, min(lo.Clamp(limit-b.Size(), minIndexSize, maxTidings), p.room()/2)); fits {
		b.Closing = slices.Insert(b.Closing, 0, block)
	}
	room := min(lo.Clamp(limit-b.Size(), minIndexSize, maxIndexSize), p.room(), limit/2+minIndexSize/2)
	if block, fits := index(lo.Map(rest, func(c candidate, _ int) record.Document { return *c.doc }), room); fits {
		b.Closing = slices.Insert(b.Closing, 0, block)
	}

	p.reserved = p.room() - lo.Clamp(limit-b.Size(), 0, maxTidings)
	toldAll, news := p.packNotices(), gatherNews(v, p.room())
	if b.tell(news, p.room()); toldAll {
		b.catchUp(news)
	}
	return b, nil
}

// index names every document if that fits, and otherwise folds the deepest
// folders into counts until it does.
func index(docs []record.Document, room int) (block pack.Block, fits bool) {
	if len(docs) == 0 {
		return block, false
	}
	slices.SortFunc(docs, ledger.CompareIDs)
	block.Title = fmt.Sprintf("index of %d more document%s; read those that the work needs", len(docs), lo.Ternary(len(docs) == 1, "", "s"))
	deepest := lo.Max(lo.Map(docs, func(d record.Document, _ int) int { return strings.Count(d.ID, "/") }))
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
func listing(docs []record.Document, depth int) string {
	folderOf := func(d record.Document) string {
		names := strings.SplitAfterN(d.ID, "/", depth+1)
		return strings.Join(names[:min(depth, len(names))], "")
	}
	var b strings.Builder
	for _, group := range lo.PartitionBy(docs, folderOf) {
		switch doc := group[0]; {
		case len(group) > 1:
			fmt.Fprintf(&b, "%s (%d documents)\n", folderOf(doc), len(group))
		case doc.Warning() != "":
			fmt.Fprintf(&b, "%s (%s)\n", doc.ID, doc.Warning())
		default:
			fmt.Fprintln(&b, doc.ID)
		}
	}
	return b.String()
}
