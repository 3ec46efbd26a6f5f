package packet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// A packer spends a snapshot's budget.
type packer struct {
	*runview.View
	out  *Builder
	plan SnapshotPlan
	// reserved is room that is promised to something later in the packet.
	reserved int
	spent    map[string]int // by subscription
	// misses counts the outlines that were made and did not fit.
	misses int
	// short says that the budget made it leave something out.
	short bool
}

func newPacker(v *runview.View, plan SnapshotPlan) *packer {
	return &packer{View: v, out: NewBuilder(v, plan.Via, plan.Budget), plan: plan, spent: map[string]int{}}
}

// maxOutlineMisses stops a full packet from parsing the rest of a large project.
const maxOutlineMisses = 32

func (p *packer) room() int { return p.out.budget - p.out.Size() - p.reserved }

func (p *packer) pack(candidates []candidate, sources []record.Event, news news, reserve int) error {
	b := p.out
	neverCut, rest := lo.FilterReject(candidates, func(c candidate, _ int) bool { return c.role.NeverCut() })
	if err := p.packNeverCut(neverCut, sources); err != nil {
		return err
	}
	rest, err := p.packRewrites(rest)
	if err != nil {
		return err
	}
	p.reserved = min(reserve, p.room())
	p.packRefusal()
	toldAll := p.packNotices()

	chosen, subscribed := lo.FilterReject(rest, func(c candidate, _ int) bool {
		return c.urgent != nil || runview.CompareRoles(c.role, record.RoleDependency) < 0
	})
	for _, candidate := range chosen {
		p.packDocument(candidate)
	}
	// A long backlog of events must not crowd out the documents, nor they it.
	share := min(news.size(), p.room()/4)
	p.reserved += share
	for _, candidate := range subscribed {
		p.packDocument(candidate)
	}
	p.reserved = min(p.reserved-share, noteRoom/2)
	p.short = !b.tell(news, p.room()) || p.short || !toldAll
	if toldAll {
		b.catchUp(news)
	}
	p.reserved = 0
	p.noteOmissions()

	// Stable parts come first, for the sake of prompt caches.
	slices.SortStableFunc(b.Items, func(a, b Item) int {
		if a.Form == record.FormNotice || b.Form == record.FormNotice || a.Role == record.RolePrompt && b.Role == record.RolePrompt {
			return lo.Ternary(a.Form == record.FormNotice, 1, 0) - lo.Ternary(b.Form == record.FormNotice, 1, 0)
		}
		return cmp.Or(runview.CompareRoles(a.Role, b.Role), cmp.Compare(a.DocumentID, b.DocumentID))
	})
	return nil
}

func (p *packer) packNeverCut(candidates []candidate, sources []record.Event) error {
	b := p.out
	if len(sources) > 0 {
		lines := lo.Map(sources, func(e record.Event, _ int) string { return line(e, record.MaxSummarySize) })
		b.Closing = append(b.Closing, pack.Block{Title: "the events that this run responds to", Body: strings.Join(lines, "")})
	}
	if instructions := p.Run.Progress.Instructions; instructions != "" {
		b.Closing = append(b.Closing, pack.Block{Title: "instructions", Body: instructions})
	}
	for _, candidate := range candidates {
		p.addText(p.wholeItem(candidate))
		if candidate.role == record.RoleMandatory {
			b.mandatory = append(b.mandatory, candidate.doc.ID)
		}
	}
	if over := -p.room(); over > 0 {
		ids := lo.Map(candidates, func(c candidate, _ int) string { return c.doc.ID })
		cause := fmt.Errorf("what is never cut takes %d bytes, %d more than the budget of %d (documents: %s)", b.Size(), over, b.budget, words.List(ids))
		return ShortfallError{raisedBudget(b.budget, over), &record.Error{Kind: record.ErrBudget, Code: record.CodeNeverCutTooLarge, Cause: cause, Next: "raise the budget, shorten them, or require less"}}
	}
	return nil
}

// packRefusal spends up to half of the room on why the last attempt was refused.
func (p *packer) packRefusal() {
	if p.plan.Refusal == "" {
		return
	}
	block := pack.Block{Title: "an earlier attempt at this work was refused; the documents above are current", Body: "x"}
	kept := pack.Cut(p.plan.Refusal, max(p.room()/2-block.Size(), 0))
	if kept < len(p.plan.Refusal) {
		p.out.Notes = append(p.out.Notes, fmt.Sprintf("the earlier refusal was cut to %d of its %d bytes", kept, len(p.plan.Refusal)))
	}
	if block.Body = p.plan.Refusal[:kept]; kept > 0 {
		p.out.Closing = slices.Insert(p.out.Closing, 0, block)
	}
}

// packNotices spends up to half of the room on what has changed, since a
// snapshot's texts do not show who changed them, nor what was deleted or touched.
func (p *packer) packNotices() (toldAll bool) {
	room := p.room() / 2
	for _, c := range p.plan.changes {
		if c.Type == "" {
			continue
		}
		it := notice(p.View, c)
		if room -= it.Size(); room >= 0 {
			p.out.Add(it)
		} else {
			p.out.postponeNotice(it)
		}
	}
	return room >= 0
}

func (p *packer) documentItem(c candidate, form record.Form, text string) Item {
	it := documentItem(*c.doc, c.role, form, text)
	if form == record.FormText {
		it.Via = lo.Ternary(p.plan.Via == record.ViaStart, record.ViaStart, record.ViaRefresh)
	}
	return it
}

func (p *packer) wholeItem(c candidate) Item {
	return p.documentItem(c, record.FormText, p.Text(c.doc.SHA256))
}

func (p *packer) addText(whole Item) {
	p.out.Add(whole)
	p.out.Owed = append(p.out.Owed, whole.DocumentID)
}

// packDocument steps down from the text to an outline, and then to an omission.
func (p *packer) packDocument(c candidate) {
	if c.doc.Fault != "" {
		p.out.omit(*c.doc, record.ReasonUnreadable, "", false)
		return
	}
	form, reason, room := record.FormText, record.ReasonBudget, p.room()
	if sub := c.subscription; sub != nil {
		form, reason, room = sub.Form, omissionReason(*sub), share(*sub, room, p.spent[sub.ID])
		defer func(before int) { p.spent[sub.ID] += p.out.used - before }(p.out.used)
	}
	frame := p.documentItem(c, record.FormText, "").Size()
	if form == record.FormText && frame+c.doc.Size <= room {
		if whole := p.wholeItem(c); whole.Size() <= room {
			p.addText(whole)
			return
		}
	}

	outlined := false
	if !p.packChangedSpans(c) && form != record.FormNotice && markdown.HasSpans(c.doc.ID) && frame < room && p.misses < maxOutlineMisses {
		it := p.documentItem(c, record.FormOutline, p.Current(*c.doc).Spans.Outline())
		if outlined = it.Text != "" && it.Size() <= room; outlined {
			p.out.Add(it)
		} else if it.Text != "" || form == record.FormText {
			p.misses++
		}
	}
	p.out.omit(*c.doc, reason, c.selector, outlined)
	p.short = p.short || form == record.FormText || form == record.FormOutline && !outlined
}

// packChangedSpans gives, of a document that is too large, what stops the run.
func (p *packer) packChangedSpans(c candidate) bool {
	if c.urgent == nil || len(c.urgent.Drift.Spans) == 0 || slices.Contains(c.urgent.Drift.Spans, markdown.Order) {
		return false
	}
	it := p.documentItem(c, record.FormText, c.urgent.Drift.Now.Extract(c.urgent.Drift.Spans))
	it.Spans = markdown.Strings(c.urgent.Drift.Spans)
	fits := it.Size() <= p.room()
	if fits {
		p.out.Add(it)
	}
	return fits
}

// noteOmissions tells the model, as far as there is room, what it was not given.
func (p *packer) noteOmissions() {
	ids := record.Manifest{
		Entries:   lo.Map(p.out.Items, func(it Item, _ int) record.Entry { return it.Entry }),
		Omissions: lo.Map(p.out.omitted, func(o omitted, _ int) record.Omission { return o.Omission }),
	}.LeftOut()
	if len(ids) == 0 {
		return
	}
	block := pack.Block{Title: fmt.Sprintf("documents left out: %d (the manifest says why)", len(ids))}
	if block.Size() > p.room() {
		return
	}
	if block.Body = words.List(ids) + "\n"; block.Size() > p.room() {
		block.Body = ""
	}
	p.out.News = append(p.out.News, block)
}

// share is how much of the room a subscription may still take.
func share(sub runview.ActiveSubscription, room, spent int) int {
	if sub.ContextBudgetHint == 0 {
		return room
	}
	return min(room, sub.ContextBudgetHint-spent)
}

// omissionReason is why one of the subscription's documents goes without its text.
func omissionReason(sub runview.ActiveSubscription) string {
	switch {
	case sub.Include == record.IncludeNone:
		return record.ReasonNone
	case sub.Include == record.IncludeSummary:
		return record.ReasonSummary
	case sub.Form == record.FormOutline:
		return record.ReasonPull
	case sub.ContextBudgetHint > 0:
		return record.ReasonShare
	}
	return record.ReasonBudget
}
