package charter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/pack"
)

// A packer spends a snapshot's budget.
type packer struct {
	*viewpoint
	cut  *cut
	plan snapshotPlan
	// reserved is room that is promised to something later in the packet.
	reserved int
	spent    map[string]int // by subscription
	// misses counts the outlines that were made and did not fit.
	misses int
	// short says that the budget made it leave something out.
	short bool
}

func (v *viewpoint) newPacker(plan snapshotPlan) *packer {
	return &packer{viewpoint: v, cut: v.newCut(plan.via, plan.budget), plan: plan, spent: map[string]int{}}
}

// maxOutlineMisses stops a full packet from parsing the rest of a large project.
const maxOutlineMisses = 32

func (p *packer) room() int { return p.cut.budget - p.cut.size() - p.reserved }

func (p *packer) pack(candidates []candidate, sources []Event, news news, reserve int) error {
	c := p.cut
	neverCut, rest := lo.FilterReject(candidates, func(c candidate, _ int) bool { return c.role.neverCut() })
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

	chosen, subscribed := lo.FilterReject(rest, func(c candidate, _ int) bool { return c.urgent != nil || compareRoles(c.role, RoleDependency) < 0 })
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
	p.short = !c.tell(news, p.room()) || p.short || !toldAll
	if toldAll {
		c.catchUp(news)
	}
	p.reserved = 0
	p.noteOmissions()

	// Stable parts come first, for the sake of prompt caches.
	slices.SortStableFunc(c.items, func(a, b item) int {
		if a.Form == FormNotice || b.Form == FormNotice || a.Role == RolePrompt && b.Role == RolePrompt {
			return lo.Ternary(a.Form == FormNotice, 1, 0) - lo.Ternary(b.Form == FormNotice, 1, 0)
		}
		return cmp.Or(compareRoles(a.Role, b.Role), cmp.Compare(a.DocumentID, b.DocumentID))
	})
	return nil
}

func (p *packer) packNeverCut(candidates []candidate, sources []Event) error {
	c := p.cut
	if len(sources) > 0 {
		lines := lo.Map(sources, func(e Event, _ int) string { return e.line(MaxSummarySize) })
		c.closing = append(c.closing, pack.Block{Title: "the events that this run responds to", Body: strings.Join(lines, "")})
	}
	if instructions := p.run.Progress.Instructions; instructions != "" {
		c.closing = append(c.closing, pack.Block{Title: "instructions", Body: instructions})
	}
	for _, candidate := range candidates {
		p.addText(candidate)
		if candidate.role == RoleMandatory {
			c.mandatory = append(c.mandatory, candidate.doc.ID)
		}
	}
	if over := -p.room(); over > 0 {
		ids := lo.Map(candidates, func(c candidate, _ int) string { return c.doc.ID })
		cause := fmt.Errorf("what is never cut takes %d bytes, %d more than the budget of %d (documents: %s)", c.size(), over, c.budget, listOf(ids))
		return shortfallError{raisedBudget(c.budget, over), &Error{Kind: ErrBudget, Code: CodeNeverCutTooLarge, Cause: cause, Next: "raise the budget, shorten them, or require less"}}
	}
	return nil
}

// packRefusal spends up to half of the room on why the last attempt was refused.
func (p *packer) packRefusal() {
	if p.plan.refusal == "" {
		return
	}
	block := pack.Block{Title: "an earlier attempt at this work was refused; the documents above are current", Body: "x"}
	kept := pack.Cut(p.plan.refusal, max(p.room()/2-block.Size(), 0))
	if kept < len(p.plan.refusal) {
		p.cut.notes = append(p.cut.notes, fmt.Sprintf("the earlier refusal was cut to %d of its %d bytes", kept, len(p.plan.refusal)))
	}
	if block.Body = p.plan.refusal[:kept]; kept > 0 {
		p.cut.closing = slices.Insert(p.cut.closing, 0, block)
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
		it := p.notice(c)
		if room -= it.size(); room >= 0 {
			p.cut.add(it)
		} else {
			p.cut.postponeNotice(it)
		}
	}
	return room >= 0
}

func documentItem(doc Document, role Role, form Form, text string) item {
	it := item{Entry: Entry{DocumentID: doc.ID, Version: doc.Version, Form: form, Role: role}, text: text}
	if by := doc.SupersededBy(); len(by) > 0 {
		it.remark = ", superseded by " + listOf(by)
	}
	return it
}

func (p *packer) documentItem(c candidate, form Form, text string) item {
	it := documentItem(c.doc, c.role, form, text)
	if form == FormText {
		it.via = lo.Ternary(p.plan.via == ViaStart, ViaStart, ViaRefresh)
	}
	return it
}

func (p *packer) wholeItem(c candidate) item {
	return p.documentItem(c, FormText, p.text(c.doc.SHA256))
}

func (p *packer) addText(c candidate) {
	p.cut.add(p.wholeItem(c))
	p.cut.owed = append(p.cut.owed, c.doc.ID)
}

// packDocument steps down from the text to an outline, and then to an omission.
func (p *packer) packDocument(c candidate) {
	if c.doc.Fault != "" {
		p.cut.omit(c.doc, reasonUnreadable, "", false)
		return
	}
	form, reason, room := FormText, reasonBudget, p.room()
	if in := c.interest; in != nil {
		form, reason, room = in.form, in.reason(), in.share(room, p.spent[in.ID])
		defer func(before int) { p.spent[in.ID] += p.cut.used - before }(p.cut.used)
	}
	frame := p.documentItem(c, FormText, "").size()
	if form == FormText && frame+c.doc.Size <= room && p.wholeItem(c).size() <= room {
		p.addText(c)
		return
	}

	outlined := false
	if !p.packChangedSpans(c) && form != FormNotice && markdown.Is(c.doc.ID) && frame < room && p.misses < maxOutlineMisses {
		it := p.documentItem(c, FormOutline, p.current(c.doc).spans.Outline())
		if outlined = it.text != "" && it.size() <= room; outlined {
			p.cut.add(it)
		} else if it.text != "" || form == FormText {
			p.misses++
		}
	}
	p.cut.omit(c.doc, reason, c.selector, outlined)
	p.short = p.short || form == FormText || form == FormOutline && !outlined
}

// packChangedSpans gives, of a document that is too large, what stops the run.
func (p *packer) packChangedSpans(c candidate) bool {
	if c.urgent == nil || len(c.urgent.drift.spans) == 0 || slices.Contains(c.urgent.drift.spans, markdown.Order) {
		return false
	}
	it := p.documentItem(c, FormText, c.urgent.drift.now.Extract(c.urgent.drift.spans))
	it.Spans = keyStrings(c.urgent.drift.spans)
	fits := it.size() <= p.room()
	if fits {
		p.cut.add(it)
	}
	return fits
}

// noteOmissions tells the model, as far as there is room, what it was not given.
func (p *packer) noteOmissions() {
	inPart := givenInPart(lo.Map(p.cut.items, func(it item, _ int) Entry { return it.Entry }))
	ids := lo.FilterMap(p.cut.omitted, func(o omitted, _ int) (string, bool) { return o.DocumentID, o.leftOut(inPart) })
	if len(ids) == 0 {
		return
	}
	block := pack.Block{Title: fmt.Sprintf("documents left out: %d (the manifest says why)", len(ids))}
	if block.Size() > p.room() {
		return
	}
	if block.Body = listOf(ids) + "\n"; block.Size() > p.room() {
		block.Body = ""
	}
	p.cut.news = append(p.cut.news, block)
}

// share is how much of the room a subscription may still take.
func (in interest) share(room, spent int) int {
	if in.ContextBudgetHint == 0 {
		return room
	}
	return min(room, in.ContextBudgetHint-spent)
}

// reason is why one of the subscription's documents goes without its text.
func (in interest) reason() string {
	switch {
	case in.Include == IncludeNone:
		return reasonNone
	case in.Include == IncludeSummary:
		return reasonSummary
	case in.form == FormOutline:
		return reasonPull
	case in.ContextBudgetHint > 0:
		return reasonShare
	}
	return reasonBudget
}
