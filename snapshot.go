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

// A snapshotPlan asks for a packet that stands alone: a run's first, or one for
// a runner that lost its context.
type snapshotPlan struct {
	via    Via
	budget int
	// changes are what the run has missed since an earlier packet. Those that
	// stop it come right after what is never cut or, with pinsFirst, after the
	// attachments too.
	changes   []change
	pinsFirst bool
	position  int64
	refusal   string
}

// A candidate is a document that a snapshot should hold.
type candidate struct {
	doc      Document
	role     Role
	selector string
	// interest is the subscription that alone asks for it, if any.
	interest *interest
	// urgent is the change to it that the run cannot go on without, if any.
	urgent *change
}

// candidates returns the documents in order of priority, and the links that
// lead nowhere.
func (v *viewpoint) candidates(plan snapshotPlan) (list []candidate, dangling []string, err error) {
	taken := map[string]bool{}
	take := func(role Role, selector string, in *interest, docs ...Document) {
		for _, doc := range docs {
			if !taken[doc.ID] && (doc.Exists() || doc.Fault != "") {
				taken[doc.ID], list = true, append(list, candidate{doc: doc, role: role, selector: selector, interest: in})
			}
		}
	}
	need := func(role Role, ids []string) {
		for _, doc := range v.documentsByID(ids) {
			// An open run is told of the deletion instead.
			if _, missing := v.readable(doc.ID); missing != nil && (plan.via == ViaStart || !doc.Deleted) {
				err = cmp.Or(err, fmt.Errorf("the run needs %s (%s): %w", doc.ID, role, missing))
			}
			take(role, "", nil, doc)
		}
	}

	need(RolePrompt, v.consumer.Prompts)
	need(RoleMandatory, v.project.Mandatory)
	for _, in := range v.interests {
		if in.Required {
			need(RoleMandatory, documentIDs(v.selected(in.selector)))
		}
	}
	need(RoleWorkItem, lo.Compact([]string{v.run.WorkItemID}))
	need(RoleAttached, v.run.Attach)
	for _, s := range slices.Concat(v.read, v.write) {
		take(RoleInScope, s.String(), nil, v.selected(s)...)
	}
	pulled := lo.FilterMap(slices.Collect(v.knowledge.all()), func(k Knowledge, _ int) (string, bool) { return k.DocumentID, len(k.Pulled) > 0 })
	take(RoleInScope, "", nil, v.documentsByID(sortedUnion(pulled))...)

	dependencies, dangling := v.dependencies(lo.Map(list, func(c candidate, _ int) Document { return c.doc }))
	take(RoleDependency, "", nil, dependencies...)

	subscribed := len(list)
	for i, in := range v.interests {
		take(RoleSubscribed, in.DocumentSelector, &v.interests[i], v.selected(in.selector)...)
	}
	slices.SortFunc(list[subscribed:], func(a, b candidate) int { return cmp.Compare(b.doc.Seq, a.doc.Seq) })

	urgent := map[string]*change{}
	for i, c := range plan.changes {
		if c.role == RoleReliedOn || c.role == RoleInScope {
			urgent[c.DocumentID] = &plan.changes[i]
			take(RoleReliedOn, "", nil, c.doc)
		}
	}
	for i, c := range list {
		if urgent[c.doc.ID] != nil {
			list[i].urgent, list[i].interest = urgent[c.doc.ID], nil
		}
		if c.doc.Fault != "" && !v.read.in(c.doc.ID, c.doc.Kind).empty() {
			err = cmp.Or(err, unreadable(c.doc))
		}
	}
	ahead, behind := lo.FilterReject(list, func(c candidate, _ int) bool { return c.role.neverCut() || plan.pinsFirst && c.role == RoleAttached })
	next, behind := lo.FilterReject(behind, func(c candidate, _ int) bool { return c.urgent != nil })
	return slices.Concat(ahead, next, behind), dangling, err
}

// noteRoom is kept free for the two notes that say what a packet left out.
const noteRoom = 240

func (v *viewpoint) cutSnapshot(plan snapshotPlan) (*cut, error) {
	candidates, dangling, err := v.candidates(plan)
	if err != nil {
		return nil, err
	}
	sources := v.eventsAt(v.run.SourceEventIDs)
	if missing := lo.Without(v.run.SourceEventIDs, lo.Map(sources, func(e Event, _ int) int64 { return e.Seq })...); len(missing) > 0 {
		return nil, errorf(ErrNotFound, "there is no event %d; the log runs from 1 to %d", missing[0], v.project.Seq)
	}
	c, err := lo.Ternary(v.transport.ReadsFiles, v.packIndexed, v.packTexts)(plan, candidates, sources)
	if err != nil {
		return nil, err
	}
	c.position = plan.position
	for _, link := range dangling {
		c.omit(Document{ID: link}, reasonMissing, "", false)
	}
	return c, nil
}

func (v *viewpoint) newPacker(plan snapshotPlan) *packer {
	return &packer{viewpoint: v, cut: v.newCut(plan.via, plan.budget), plan: plan, spent: map[string]int{}}
}

func (v *viewpoint) packTexts(plan snapshotPlan, candidates []candidate, sources []Event) (*cut, error) {
	v.preloadTexts(candidates, plan.budget)
	news := v.gatherNews(plan.budget)

	// Only a packet that leaves something out needs room to say so.
	var p *packer
	for _, reserve := range []int{0, noteRoom} {
		p = v.newPacker(plan)
		if err := p.pack(candidates, sources, news, reserve); err != nil {
			return nil, err
		}
		if !p.short {
			break
		}
	}
	return p.cut, nil
}

// preloadTexts reads in one query the texts that are likely to be needed.
func (l *ledger) preloadTexts(candidates []candidate, budget int) {
	var hashes []string
	for _, c := range candidates {
		if c.interest == nil || c.interest.form != FormNotice {
			if budget -= c.doc.Size + len(c.doc.ID); budget < 0 {
				break
			}
			hashes = append(hashes, c.doc.SHA256)
		}
	}
	l.loadTexts(hashes)
}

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

// maxOutlineMisses stops a full packet from parsing the rest of a large project.
const maxOutlineMisses = 32

func (p *packer) room() int { return p.cut.budget - p.cut.size() - p.reserved }

func (p *packer) pack(candidates []candidate, sources []Event, news news, reserve int) error {
	c := p.cut
	neverCut, rest := lo.FilterReject(candidates, func(c candidate, _ int) bool { return c.role.neverCut() })
	if err := p.packNeverCut(neverCut, sources); err != nil {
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
		return errorf(ErrBudget, "what is never cut takes %d bytes, %d more than the budget of %d (documents: %s); raise the budget, or require less",
			c.size(), over, c.budget, listOf(ids))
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

func (p *packer) documentItem(c candidate, form Form, text string) item {
	it := item{Entry: Entry{DocumentID: c.doc.ID, Version: c.doc.Version, Form: form, Role: c.role}, text: text}
	if by := c.doc.SupersededBy(); len(by) > 0 {
		it.remark = ", superseded by " + listOf(by)
	}
	if form == FormText {
		it.via = lo.Ternary(p.plan.via == ViaStart, ViaStart, ViaRefresh)
	}
	return it
}

func (p *packer) addText(c candidate) {
	p.cut.add(p.documentItem(c, FormText, p.text(c.doc.SHA256)))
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
	if form == FormText && frame+c.doc.Size <= room && p.documentItem(c, FormText, p.text(c.doc.SHA256)).size() <= room {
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
	ids := lo.FilterMap(p.cut.omitted, func(o omitted, _ int) (string, bool) { return o.DocumentID, !o.Outlined })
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
