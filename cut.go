package charter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/pack"
	"github.com/charter/charter/internal/text"
)

// A cut is a packet in the making, cut from one snapshot.
type cut struct {
	runner runner
	via    Via
	seq    int64
	budget int

	// The packet is the items, then the news, then the closing blocks.
	items   []item
	news    []pack.Block
	closing []pack.Block
	used    int // by the items
	// bare is a packet that is one item's text, with no framing.
	bare bool
	// silent is one that has no news, and is not sent.
	silent bool

	omitted    []omitted
	eventIDs   []int64
	checkpoint string
	mandatory  []string
	notes      []string
	merged     []Merged
	// changedAfter narrows the groups of omissions to the documents that changed.
	changedAfter int64

	// cursors are where it takes up each subscription. reached and position are
	// where its acknowledgement brings the run, if anywhere.
	cursors, reached map[string]int64
	position         int64
	// What the run relies on, or is owed, once the packet is recorded.
	firstTexts, owed, owedOutlines []string
	pulled                         map[string][]string
	// required are the selectors whose matches it took into account.
	required []string
	// drafts stand for what it tells that is told only once.
	drafts []string

	// rendered saves doing that again under the lock.
	rendered *Packet
}

// An item is what a packet holds of one document.
type item struct {
	Entry
	// notice, if it has a title, tells of a change ahead of the text.
	notice   pack.Block
	eventIDs []int64
	text     string
	// remark goes in the text's title.
	remark string
	// via and seq make the item a sighting, if via is set.
	via Via
	seq int64
}

type omitted struct {
	Omission
	// selector is the scope that could stand for it in a group.
	selector string
}

// The reasons for an omission.
const (
	reasonBudget     = "over the budget"
	reasonShare      = "over the budget, or the subscription's share of it"
	reasonSummary    = "the subscription includes only a summary"
	reasonNone       = "the subscription includes no text"
	reasonPull       = "the subscription is delivered by pull"
	reasonOwed       = "did not fit this delivery; a later refresh brings it"
	reasonMissing    = "named by depends_on, and does not exist"
	reasonUnwanted   = "no longer asked for"
	reasonIndexed    = "in the index; the runner reads its file"
	reasonUnreadable = "its file cannot be read"
)

func (v *viewpoint) newCut(via Via, budget int) *cut {
	c := &cut{runner: v.runner, via: via, seq: v.project.Seq, budget: budget, cursors: map[string]int64{}}
	for _, in := range v.interests {
		c.cursors[in.ID] = in.cursor
	}
	return c
}

func (c *cut) size() int { return pack.Overhead + c.used + sizeOf(c.news) + sizeOf(c.closing) }

func sizeOf(blocks []pack.Block) int { return lo.SumBy(blocks, pack.Block.Size) }

func (c *cut) add(it item) {
	c.items, c.used = append(c.items, it), c.used+it.size()
}

func (c *cut) omit(doc Document, reason, selector string, outlined bool) {
	c.omitted = append(c.omitted, omitted{Omission{DocumentID: doc.ID, Version: doc.Version, Reason: reason, Outlined: outlined}, selector})
}

// catchUp makes the packet's acknowledgement move every cursor past the news.
func (c *cut) catchUp(n news) {
	c.reached = lo.MapValues(c.cursors, func(int64, string) int64 { return n.upTo })
}

func (it item) size() int { return sizeOf(it.blocks()) }

func (it item) blocks() []pack.Block {
	var blocks []pack.Block
	if it.notice.Title != "" {
		blocks = append(blocks, it.notice)
	}
	if it.Form != FormNotice && it.Form != FormFile && it.Form != FormGlimpse {
		blocks = append(blocks, pack.Block{Title: it.title(), Body: it.text})
	}
	return blocks
}

func (it item) title() string {
	title := fmt.Sprintf("document %s, version %d (%s)", it.DocumentID, it.Version, it.Role)
	switch {
	case it.Form == FormDiff:
		title = fmt.Sprintf("diff to version %d", it.Version)
		if it.notice.Title == "" {
			title = fmt.Sprintf("diff of %s to version %d", it.DocumentID, it.Version)
		}
	case it.Form == FormOutline:
		title = fmt.Sprintf("outline of %s, version %d (%s)", it.DocumentID, it.Version, it.Role)
	case len(it.Spans) > 0:
		title += ", only " + listOf(it.Spans)
	}
	if p := it.Part; p != nil {
		title += fmt.Sprintf(", bytes %d to %d of %d", p.Start, p.End, p.Size)
	}
	return title + it.remark
}

// announcing returns it with a notice of the change.
func (it item) announcing(c Change) item {
	it.notice = pack.Block{Title: c.Type + ": " + c.phrase(), Body: c.history()}
	it.eventIDs = lo.Map(c.Events, func(e Event, _ int) int64 { return e.Seq })
	return it
}

// partFrom returns the part of the item's text that begins at start and fits
// room. It ends at a line's end, unless mayBreakLine and no line fits.
func (it item) partFrom(start, room int, mayBreakLine bool) (item, bool) {
	whole := it.text
	it.Part = &Part{Form: it.Form, Start: start, End: len(whole), Size: len(whole), SHA256: text.Hash(whole)}
	if it.text = whole[start:]; it.size() <= room {
		return it, true
	}
	// Measured with the longest title, and with the remark on a missing newline.
	it.text = "x"
	it.text = whole[start : start+pack.Cut(whole[start:], max(room-it.size()+len("x"), 0))]
	it.Part.End = start + len(it.text)
	return it, it.text != "" && (mayBreakLine || it.text[len(it.text)-1] == '\n')
}

func (c *cut) render() string {
	if c.bare {
		return lo.FirstOrEmpty(c.items).text
	}
	return pack.Render(slices.Concat(lo.FlatMap(c.items, func(it item, _ int) []pack.Block { return it.blocks() }), c.news, c.closing))
}

// packet returns the packet, with a manifest that is yet to be sealed.
func (c *cut) packet(countTokens func(string) int) Packet {
	if c.rendered != nil {
		return *c.rendered
	}
	p := Packet{Text: c.render(), Merged: c.merged}
	m := Manifest{
		Via: c.via, Seq: c.seq, Budget: c.budget, Notes: lo.Compact(append(slices.Clip(c.notes), c.checkpoint)), SubscriptionCursors: c.cursors,
		DocumentVersions: map[string]int{}, PromptDocumentVersions: map[string]int{},
		MandatoryDocuments: append([]string{}, sortedUnion(c.mandatory)...), Entries: []Entry{}, EventIDs: append([]int64{}, c.eventIDs...),
		PacketBytes: len(p.Text), PacketTokens: (len(p.Text) + 2) / 3, TokensEstimated: countTokens == nil, PacketSHA256: text.Hash(p.Text),
	}
	if len(m.Notes) == 0 {
		m.Notes = nil // as it will be read back
	}
	if countTokens != nil {
		m.PacketTokens = countTokens(p.Text)
	}
	for _, it := range c.items {
		m.Entries, m.EventIDs, p.Texts = append(m.Entries, it.Entry), append(m.EventIDs, it.eventIDs...), append(p.Texts, it.text)
		if it.complete() {
			m.DocumentVersions[it.DocumentID] = it.Version
			if it.Role == RolePrompt {
				m.PromptDocumentVersions[it.DocumentID] = it.Version
			}
		}
	}
	slices.Sort(m.EventIDs)
	m.EventIDs = slices.Compact(m.EventIDs)
	m.Omissions, m.OmissionGroups = c.omissions()
	p.Manifest, c.rendered = m, &p
	return p
}

// omissions lists as many as it may, and counts the rest by selector.
func (c *cut) omissions() ([]Omission, []OmissionGroup) {
	groupable := func(o omitted) bool { return o.selector != "" && !o.Outlined }
	spare := MaxOmissions - (len(c.omitted) - lo.CountBy(c.omitted, groupable))
	listed, groups := []Omission{}, []OmissionGroup(nil)
	for _, o := range c.omitted {
		if groupable(o) {
			spare--
		}
		if !groupable(o) || spare >= 0 {
			listed = append(listed, o.Omission)
			continue
		}
		i := slices.IndexFunc(groups, func(g OmissionGroup) bool { return g.Selector == o.selector })
		if i < 0 {
			i, groups = len(groups), append(groups, OmissionGroup{Selector: o.selector, Seq: c.seq, ChangedAfter: c.changedAfter, Reason: o.Reason})
		}
		groups[i].Count++
	}
	slices.SortStableFunc(listed, func(a, b Omission) int { return cmp.Compare(a.DocumentID, b.DocumentID) })
	return listed, groups
}

// moreFollows closes a packet that leaves something owed.
var moreFollows = pack.Block{Title: "more is waiting: refresh to get it"}

// postponeNotice lists a notice that did not fit, if it is of a deletion or a
// touch. Any other is of a document that the manifest accounts for anyway.
func (c *cut) postponeNotice(it item) {
	if it.via == ViaRefresh || it.Version == 0 {
		c.omit(Document{ID: it.DocumentID, Version: it.Version}, reasonOwed, "", false)
	}
}

// split cuts the packet down to what one delivery carries, and owes the rest.
func (c *cut) split(limit int) error {
	if c.size() <= limit {
		return nil
	}
	items := c.items
	c.items, c.used = nil, 0
	c.news, c.drafts, c.eventIDs, c.checkpoint, c.reached = nil, nil, nil, "", nil
	c.closing = append(c.closing, moreFollows)
	if c.size() > limit {
		return errorf(ErrBudget, "the transport carries %d bytes, and the packet's frame alone takes %d; raise its limit", limit, c.size())
	}
	full := false
	for _, it := range items {
		if !full && it.size() <= limit-c.size() {
			c.add(it)
			continue
		}
		if it.Form == FormText && !full {
			if part, ok := it.partFrom(0, limit-c.size(), len(c.items) == 0); ok {
				c.add(part)
			}
		}
		full = true
		switch it.Form {
		case FormText:
			if len(it.Spans) == 0 { // otherwise the document is an omission already
				c.omit(Document{ID: it.DocumentID, Version: it.Version}, reasonOwed, "", false)
			}
		case FormOutline:
			c.owedOutlines = append(c.owedOutlines, it.DocumentID)
		case FormNotice:
			c.postponeNotice(it)
		}
	}
	postponed := lo.Keyify(c.owedOutlines)
	for i, o := range c.omitted {
		if lo.HasKey(postponed, o.DocumentID) {
			c.omitted[i].Outlined, c.omitted[i].selector = false, ""
		}
	}
	return nil
}
