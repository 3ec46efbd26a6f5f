package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/text/words"
)

// disregarded is what people wrote that has no effect.
type disregarded struct {
	BadFrontMatter []badFrontMatter       `json:"badFrontMatter"`
	DanglingLinks  []inspect.DanglingLink `json:"danglingLinks"`
	PassedOver     []worktree.PassedOver  `json:"passedOver"`
}

type badFrontMatter struct {
	DocumentID string `json:"documentId"`
	Fault      string `json:"fault"`
}

func (a *app) disregarded(ctx context.Context, c *charter.Charter, docs []charter.Document, tracked []charter.Tracked) (d disregarded, err error) {
	d.BadFrontMatter = lo.FilterMap(docs, func(doc charter.Document, _ int) (badFrontMatter, bool) {
		return badFrontMatter{doc.ID, doc.FrontMatterFault}, doc.FrontMatterFault != ""
	})
	if d.DanglingLinks, err = inspect.DanglingLinks(ctx, bridge.DB(c), docs); err != nil {
		return d, err
	}
	d.PassedOver, err = a.home.PassedOver(ctx, tracked)
	d.DanglingLinks, d.PassedOver = list(d.DanglingLinks), list(d.PassedOver)
	return d, err
}

func (d disregarded) diagnoses(subject string) (found []diagnosis) {
	add := func(message, remedy string) {
		found = append(found, diagnosis{Subject: subject, Level: levelWarning, Message: message, Remedy: remedy})
	}
	for _, b := range d.BadFrontMatter {
		add(b.DocumentID+": the front matter does not parse, and so is plain text: "+b.Fault,
			`Mend that line. In YAML, a value needs quotes if it holds ": " or starts with @ or *.`)
	}
	for _, k := range d.DanglingLinks {
		add(fmt.Sprintf("%s: %q %s", k.DocumentID, asWritten(k), whyDangling(k)), "Give the path of a document, or track its folder. Until then the link has no effect.")
	}
	for _, o := range d.PassedOver {
		found = append(found, diagnosis{Subject: subject, Level: levelOff, Message: passedOver(o) + ".", Remedy: "To track some, run '" + trackKind(o) + "'."})
	}
	return found
}

// warnOfLinks tells what has no effect in an edit that was applied. A fault of
// the store goes untold, as the edit stands.
func (a *app) warnOfLinks(ctx context.Context, c *charter.Charter, e charter.Edit) {
	id, _, _ := charter.SplitTarget(e.DocumentID)
	n, _ := inspect.NeighboursOf(ctx, bridge.DB(c), id, "", 1)
	d, _ := a.disregarded(ctx, c, []charter.Document{n.Document}, nil)
	found := d.diagnoses("")
	for _, finding := range lo.Slice(found, 0, maxShown) {
		a.warn(finding.Message)
	}
	if more := len(found) - maxShown; more > 0 {
		a.warn(fmt.Sprintf("and %d more: charter doctor", more))
	}
}

func (p *page) disregarded(d disregarded) {
	if len(d.BadFrontMatter) > 0 {
		p.heading("Front matter that does not parse")
		p.excerpt(lo.Map(d.BadFrontMatter, func(b badFrontMatter, _ int) []cell { return []cell{bold(b.DocumentID), plain(b.Fault)} }), "charter doctor")
	}
	if len(d.DanglingLinks) > 0 {
		p.heading("Links that have no effect")
		p.excerpt(lo.Map(d.DanglingLinks, func(k inspect.DanglingLink, _ int) []cell {
			return []cell{bold(k.DocumentID), red(asWritten(k)), plain(whyDangling(k))}
		}), "charter doctor")
	}
	if len(d.PassedOver) > 0 {
		p.heading("Not tracked")
		p.excerpt(lo.Map(d.PassedOver, func(o worktree.PassedOver, _ int) []cell { return []cell{plain(passedOver(o))} }), "charter doctor")
	}
}

func asWritten(k inspect.DanglingLink) string { return k.Field + ": " + k.Link }

func whyDangling(k inspect.DanglingLink) string {
	if len(k.Candidates) == 0 {
		return "names no document"
	}
	return "names several documents: " + words.List(k.Candidates)
}

func passedOver(o worktree.PassedOver) string {
	kinds := lo.Map(o.Kinds, func(k worktree.FileKind, _ int) string {
		return fmt.Sprint(k.Files, " ", lo.CoalesceOrEmpty(k.Extension, "with no extension"))
	})
	total := lo.SumBy(o.Kinds, func(k worktree.FileKind) int { return k.Files })
	return fmt.Sprintf("%s/ has %s other than Markdown: %s", o.Path, count(total, "text file"), strings.Join(kinds, ", "))
}

// trackKind returns the command that tracks the commonest kind.
func trackKind(o worktree.PassedOver) string {
	return fmt.Sprintf(`charter init "%s/**/*%s"`, o.Path, o.Kinds[0].Extension) + lo.Ternary(o.Ref == "", "", " --ref "+o.Ref)
}
