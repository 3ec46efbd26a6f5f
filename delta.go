package charter

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/pack"
	"github.com/charter/charter/internal/text"
)

// A delta spends one delivery's room on a run's changes.
type delta struct {
	*viewpoint
	cut   *cut
	limit int
	spent map[string]int // by subscription
	// owing says that something that should be told did not fit.
	owing bool
}

// cutDelta returns a packet of at most limit bytes. It is empty with no news.
func (v *viewpoint) cutDelta(budget, limit int) (*cut, error) {
	s := v.survey()
	told, silenced := lo.FilterReject(s.changes, func(c change, _ int) bool { return v.tells(c) })
	// A text that is under way goes on first, or newer changes could starve it.
	started, fresh := lo.FilterReject(told, func(c change, _ int) bool { return v.underWay(c.DocumentID) != nil })
	told = slices.Concat(started, fresh)
	most := limit/minEntrySize + 1
	v.addEvents(lo.Slice(told, 0, most), most)
	news := v.gatherNews(limit)

	// Only a packet that leaves something owed needs room to say so.
	var d *delta
	for _, closing := range [][]pack.Block{nil, {moreFollows}} {
		d = &delta{viewpoint: v, cut: v.newCut(ViaRefresh, budget), limit: limit, spent: map[string]int{}}
		d.cut.closing, d.cut.position, d.cut.changedAfter = closing, v.project.Seq, v.position
		if d.fill(told, news); !d.owing {
			break
		}
	}
	c := d.cut
	if c.size() > limit || d.owing && len(c.items)+len(c.news) == 0 {
		return nil, errorf(ErrBudget, "a budget of %d bytes is too small to carry any of the news; raise it", limit)
	}
	for _, doc := range append(s.faults, lo.Map(silenced, func(c change, _ int) Document { return c.doc })...) {
		d.leave(doc)
	}
	v.tellHolds(c, limit)
	d.addDrafts()
	return c, nil
}

// minEntrySize is less than any entry takes.
const minEntrySize = 48

func (d *delta) room() int { return d.limit - d.cut.size() }

// capacity is the room in an empty packet.
func (d *delta) capacity() int { return d.limit - pack.Overhead - moreFollows.Size() }

// leave keeps a path among those that the run's next check looks at.
func (d *delta) leave(doc Document) { d.cut.position = min(d.cut.position, doc.Seq-1) }

func (d *delta) fill(changes []change, news news) {
	c := d.cut
	for i, ch := range changes {
		if ch.role == RoleMandatory {
			c.mandatory = append(c.mandatory, ch.DocumentID)
		}
		if ch.Missing || ch.owed {
			c.owed = append(c.owed, ch.DocumentID)
		}
		if i > d.limit/minEntrySize || d.room() < minEntrySize || !d.addChange(ch) {
			d.owing = true
			d.leave(ch.doc)
			// A group is listed again from the versions, so it can stand only for edits.
			c.omit(ch.doc, reasonOwed, lo.Ternary(ch.drift.edited() && ch.doc.Seq > d.position, ch.selector, ""), false)
		}
	}
	d.addOutlines()
	// Events wait for a packet of their own rather than be skipped.
	if d.owing = d.owing || len(c.items) > 0 && news.size() > d.room(); !d.owing {
		c.tell(news, d.room())
		c.catchUp(news)
	}
}

// addChange reports whether all of the change is now in the packet.
func (d *delta) addChange(ch change) bool {
	c, room := d.cut, d.room()
	var in *interest
	if ch.role == RoleSubscribed {
		in = &ch.subscribed[0]
		defer func(before int) { d.spent[in.ID] += c.used - before }(c.used)
	}

	it, start, resumed := d.resume(ch)
	if !resumed {
		it = d.entry(ch, in)
		// A long history gives way to the text, oldest first.
		for len(ch.Events) > 1 && it.size() > d.capacity() && it.notice.Size() > d.capacity()/4 {
			ch.Events = ch.Events[(len(ch.Events)+3)/4:]
			it = it.announcing(ch.Change)
		}
	}
	if in != nil && !resumed {
		if in.ContextBudgetHint > 0 && it.size() > in.ContextBudgetHint {
			it = d.notice(ch)
		}
		// However small its share, a subscription tells one change in each packet.
		if d.spent[in.ID] > 0 && it.size() > in.share(room, d.spent[in.ID]) {
			return false
		}
	}
	if !resumed && it.size() <= room {
		c.add(it)
		if it.via == ViaNotice && in != nil && ch.drift.edited() {
			c.omit(ch.doc, in.reason(), "", false)
		}
		return true
	}

	// What would fit a packet of its own waits for one. The rest goes in parts.
	first := len(c.items) == 0
	if !first && (it.Form == FormNotice || !resumed && it.size() <= d.capacity()) {
		return false
	}
	for _, notice := range []pack.Block{it.notice, {Title: it.notice.Title}} {
		if it.notice = notice; it.Form == FormNotice && it.size() <= room {
			c.add(it)
			return true
		}
		if part, ok := it.partFrom(start, room, first); ok && it.Form != FormNotice {
			c.add(part)
			return part.complete() && part.Version == ch.doc.Version && (!resumed || !ch.drift.superseded && !ch.drift.touched)
		}
		if it.eventIDs = nil; !first {
			break
		}
	}
	return false
}

// notice tells of a change and gives no text. Of a deletion, that is all there is to see.
func (v *viewpoint) notice(ch change) item {
	it := item{Entry: Entry{DocumentID: ch.DocumentID, Version: ch.doc.Version, Form: FormNotice, Role: ch.role}, via: ViaNotice, seq: v.project.Seq}
	if ch.doc.Deleted {
		it.via = ViaRefresh
	}
	return it.announcing(ch.Change)
}

// entry returns a change in its best form: a diff, or the text where that is
// shorter or the run holds nothing to apply a diff to. in is the subscription
// that alone asks for it, if any.
func (v *viewpoint) entry(ch change, in *interest) item {
	held := v.sighted(ch.DocumentID, v.held)
	wanted := ch.drift.edited() || !held.whole && (ch.owed || ch.Missing)
	diffable := v.transport.ReadsFiles && ch.drift.before != nil
	if !ch.doc.Exists() || !wanted || in != nil && (in.form != FormText || v.transport.ReadsFiles && !diffable) {
		return v.notice(ch)
	}

	now := v.current(ch.doc)
	it := item{Entry: Entry{DocumentID: ch.DocumentID, Version: ch.doc.Version, Form: FormText, Role: ch.role}, text: now.text, via: ViaRefresh, seq: v.project.Seq}
	if by := ch.doc.SupersededBy(); len(by) > 0 && !ch.drift.superseded {
		it.remark = ", superseded by " + listOf(by)
	}
	if ch.Type != "" {
		it = it.announcing(ch.Change)
	}
	switch {
	case len(ch.drift.doubts) == 0 && (held.whole && ch.drift.from.whole || diffable && !ch.Missing && !ch.owed):
		if diff := v.diff(ch.drift.before, now); diff != "" && len(diff) < len(now.text) {
			it.Form, it.text, it.remark, it.via = FormDiff, diff, "", lo.Ternary(held.whole, ViaRefresh, ViaGlimpse)
		}
	case !held.whole && len(held.parts) > 0 && len(ch.focus) > 0 && !slices.Contains(ch.focus, markdown.Order):
		it.Spans, it.text = keyStrings(ch.focus), now.spans.Extract(ch.focus)
	}
	return it
}

// underWay returns the last part that arrived of a text that is not complete.
func (v *viewpoint) underWay(id string) *Sighting {
	last, _, ok := lo.FindLastIndexOf(v.known(id).Sightings, func(s Sighting) bool { return !s.Pending && v.recent(s) })
	if !ok || last.arrived() {
		return nil
	}
	return &last
}

// resume makes again the text or diff that is under way, even if the document
// has moved on since: otherwise one that keeps changing would never arrive.
func (v *viewpoint) resume(ch change) (it item, start int, ok bool) {
	s := v.underWay(ch.DocumentID)
	if s == nil {
		return it, 0, false
	}
	then := v.bodyAt(ch.DocumentID, s.Version)
	it = item{Entry: Entry{DocumentID: ch.DocumentID, Version: s.Version, Form: s.Part.Form, Role: ch.role, Spans: s.Spans}, text: then.text, via: s.Via, seq: s.Seq}
	if s.Part.Form == FormDiff {
		it.text = v.diff(v.assemble(ch.DocumentID, ch.drift.from), then)
	} else if len(s.Spans) > 0 {
		it.text = then.spans.Extract(spanKeys(s.Spans))
	}
	if len(it.text) != s.Part.Size || text.Hash(it.text) != s.Part.SHA256 {
		return it, 0, false
	}
	return it, s.Part.End, true
}

// addOutlines brings the outlines that a split packet left owed.
func (d *delta) addOutlines() {
	for _, doc := range d.documentsByID(d.run.Progress.OwedOutlines) {
		if d.owing {
			return
		}
		it := item{Entry: Entry{DocumentID: doc.ID, Version: doc.Version, Form: FormOutline, Role: RoleSubscribed}, text: d.current(doc).spans.Outline()}
		if it.text == "" || it.size() > d.capacity() {
			continue // It stays an omission, as the first manifest says.
		}
		if d.owing = it.size() > d.room(); !d.owing {
			d.cut.add(it)
		}
	}
}
