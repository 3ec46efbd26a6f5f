package packet

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// A Builder is a packet in the making. All of it comes from one transaction.
type Builder struct {
	runner ledger.Runner
	via    record.Via
	seq    int64
	budget int

	// The packet is the items, then the news, then the closing blocks.
	Items   []Item
	News    []pack.Block
	Closing []pack.Block
	used    int // by the items
	// Bare is a packet that is one item's text, with no framing.
	Bare bool
	// silent is one that has no news, and is not sent.
	silent bool

	omitted    []omitted
	eventIDs   []int64
	checkpoint string
	mandatory  []string
	Notes      []string
	Merged     []record.Merged
	// changedAfter narrows the groups of omissions to the documents that changed.
	changedAfter int64

	// cursors are where it takes up each subscription. reached and position are
	// where its acknowledgement brings the run, if anywhere.
	cursors, reached map[string]int64
	position         int64
	// What the run relies on, or is owed, once the packet is recorded.
	FirstTexts, Owed, owedOutlines []string
	Pulled                         map[string][]string
	// required are the selectors whose matches it took into account.
	required []string
	// toldOnce are the keys of what it tells that is told only once.
	toldOnce []string

	// rendered and folded save doing that again under the lock.
	rendered *record.Packet
	folded   record.PacketText
}

// NewBuilder starts an empty packet for the view's runner.
func NewBuilder(v *runview.View, via record.Via, budget int) *Builder {
	b := &Builder{runner: v.Runner, via: via, seq: v.Project.Seq, budget: budget, cursors: map[string]int64{}}
	for _, sub := range v.Subscribed {
		b.cursors[sub.ID] = sub.ToldUpTo
	}
	return b
}

type omitted struct {
	record.Omission
	// selector is the scope that could stand for it in a group.
	selector string
}

// Size returns the bytes that the packet takes so far.
func (b *Builder) Size() int { return pack.Overhead + b.used + sizeOf(b.News) + sizeOf(b.Closing) }

func sizeOf(blocks []pack.Block) int { return lo.SumBy(blocks, pack.Block.Size) }

// Add appends an item, whether or not it fits.
func (b *Builder) Add(it Item) {
	b.Items, b.used = append(b.Items, it), b.used+it.Size()
}

func (b *Builder) omit(doc record.Document, reason, selector string, outlined bool) {
	b.omitted = append(b.omitted, omitted{record.Omission{DocumentID: doc.ID, Version: doc.Version, Reason: reason, Outlined: outlined}, selector})
}

// catchUp makes the packet's acknowledgement move every cursor past the news.
func (b *Builder) catchUp(n news) {
	b.reached = lo.MapValues(b.cursors, func(int64, string) int64 { return n.upTo })
}

func (b *Builder) render() string {
	if b.Bare {
		return lo.FirstOrEmpty(b.Items).Text
	}
	return pack.Render(slices.Concat(lo.FlatMap(b.Items, func(it Item, _ int) []pack.Block { return it.blocks() }), b.News, b.Closing))
}

// Packet returns the packet, with a manifest that is yet to be sealed.
func (b *Builder) Packet(l *ledger.Ledger, countTokens func(string) int) record.Packet {
	if b.rendered != nil {
		return *b.rendered
	}
	p := record.Packet{Text: b.render(), Merged: b.Merged}
	m := record.Manifest{
		Via: b.via, Seq: b.seq, Budget: b.budget, Notes: lo.Compact(append(slices.Clip(b.Notes), b.checkpoint)), SubscriptionCursors: b.cursors,
		DocumentVersions: map[string]int{}, PromptDocumentVersions: map[string]int{},
		MandatoryDocuments: append([]string{}, set.Sorted(b.mandatory)...), Entries: []record.Entry{}, EventIDs: append([]int64{}, b.eventIDs...),
		PacketBytes: len(p.Text), PacketTokens: (len(p.Text) + 2) / 3, TokensEstimated: countTokens == nil, PacketSHA256: text.Hash(p.Text),
	}
	if len(m.Notes) == 0 {
		m.Notes = nil // as it will be read back
	}
	if countTokens != nil {
		m.PacketTokens = countTokens(p.Text)
	}
	for _, it := range b.Items {
		m.Entries, m.EventIDs, p.Texts = append(m.Entries, it.Entry), append(m.EventIDs, it.EventIDs...), append(p.Texts, it.Text)
		if it.Complete() && it.File == nil {
			m.DocumentVersions[it.DocumentID] = it.Version
			if it.Role == record.RolePrompt {
				m.PromptDocumentVersions[it.DocumentID] = it.Version
			}
		}
	}
	slices.Sort(m.EventIDs)
	m.EventIDs = slices.Compact(m.EventIDs)
	m.Omissions, m.OmissionGroups = b.omissions()
	p.Manifest = m
	b.rendered, b.folded = &p, l.Fold(p)
	return p
}

// omissions lists as many as it may, and counts the rest by selector.
func (b *Builder) omissions() ([]record.Omission, []record.OmissionGroup) {
	groupable := func(o omitted) bool { return o.selector != "" && !o.Outlined }
	spare := record.MaxOmissions - (len(b.omitted) - lo.CountBy(b.omitted, groupable))
	listed, groups := []record.Omission{}, []record.OmissionGroup(nil)
	for _, o := range b.omitted {
		if groupable(o) {
			spare--
		}
		if !groupable(o) || spare >= 0 {
			listed = append(listed, o.Omission)
			continue
		}
		i := slices.IndexFunc(groups, func(g record.OmissionGroup) bool { return g.Selector == o.selector })
		if i < 0 {
			i, groups = len(groups), append(groups, record.OmissionGroup{Selector: o.selector, Seq: b.seq, ChangedAfter: b.changedAfter, Reason: o.Reason})
		}
		groups[i].Count++
	}
	slices.SortStableFunc(listed, func(a, b record.Omission) int { return cmp.Compare(a.DocumentID, b.DocumentID) })
	return listed, groups
}

// moreFollows closes a packet that leaves something owed.
var moreFollows = pack.Block{Title: "more is waiting: refresh to get it"}

// postponeNotice lists a notice that did not fit, if it is of a deletion or a
// touch. Any other is of a document that the manifest accounts for anyway.
func (b *Builder) postponeNotice(it Item) {
	if it.Via == record.ViaRefresh || it.Version == 0 {
		b.omit(record.Document{ID: it.DocumentID, Version: it.Version}, record.ReasonOwed, "", false)
	}
}

// Split cuts the packet down to what one delivery carries, and owes the rest.
func (b *Builder) Split(limit int) error {
	if b.Size() <= limit {
		return nil
	}
	items := b.Items
	b.Items, b.used = nil, 0
	b.News, b.toldOnce, b.eventIDs, b.checkpoint, b.reached = nil, nil, nil, "", nil
	b.Closing = append(b.Closing, moreFollows)
	if b.Size() > limit {
		return check.Errorf(record.ErrBudget, "the transport carries %d bytes, and the packet's frame alone takes %d; raise its limit", limit, b.Size())
	}
	full := false
	for _, it := range items {
		if !full && it.Size() <= limit-b.Size() || it.File != nil {
			b.Add(it)
			continue
		}
		if it.Form == record.FormText && !full {
			if part, ok := it.partFrom(0, limit-b.Size(), len(b.Items) == 0); ok {
				b.Add(part)
			}
		}
		full = true
		switch it.Form {
		case record.FormText:
			if len(it.Spans) == 0 { // otherwise the document is an omission already
				b.omit(record.Document{ID: it.DocumentID, Version: it.Version}, record.ReasonOwed, "", false)
			}
		case record.FormOutline:
			b.owedOutlines = append(b.owedOutlines, it.DocumentID)
		case record.FormNotice:
			b.postponeNotice(it)
		}
	}
	postponed := lo.Keyify(b.owedOutlines)
	for i, o := range b.omitted {
		if lo.HasKey(postponed, o.DocumentID) {
			b.omitted[i].Outlined, b.omitted[i].selector = false, ""
		}
	}
	return nil
}
