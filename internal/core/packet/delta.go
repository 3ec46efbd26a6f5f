package packet

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/store/record"
)

// buildDelta returns a packet of at most limit bytes. It is empty with no news.
func buildDelta(v *runview.View, budget, limit int) (*Builder, error) {
	s := v.Changes()
	told, silenced := lo.FilterReject(s.Changes, func(c runview.Difference, _ int) bool { return tells(v, c) })
	// A text that is under way goes on first, or newer changes could starve it.
	started, fresh := lo.FilterReject(told, func(c runview.Difference, _ int) bool { return c.File == nil && underWay(v, c.DocumentID) != nil })
	told = slices.Concat(started, fresh)
	most := limit/minEntrySize + 1
	runview.AddEvents(v.Ledger, lo.Slice(told, 0, most), most)
	news := gatherNews(v, limit)

	// Only a packet that leaves something owed needs room to say so.
	var d *delta
	for _, closing := range [][]pack.Block{nil, {moreFollows}} {
		d = &delta{View: v, out: NewBuilder(v, record.ViaRefresh, budget), limit: limit, spent: map[string]int{}}
		d.out.Closing, d.out.position, d.out.changedAfter = closing, v.Project.Seq, v.Position
		tellLosses(v, d.out, limit)
		tellMoves(v, d.out, limit)
		if d.fill(told, news); !d.owing {
			break
		}
	}
	b := d.out
	if b.Size() > limit || d.owing && len(b.Items)+len(b.News) == 0 {
		return nil, check.Errorf(record.ErrBudget, "a budget of %d bytes is too small to carry any of the news; raise it", limit)
	}
	for _, doc := range s.Faults {
		d.leave(doc)
	}
	for _, c := range silenced {
		d.leave(c.Doc)
	}
	tellHolds(v, b, limit)
	d.addDrafts()
	d.addWorkingDrafts()
	return b, nil
}

// A delta spends one delivery's room on a run's changes.
type delta struct {
	*runview.View
	out   *Builder
	limit int
	spent map[string]int // by subscription
	// owing says that something that should be told did not fit.
	owing bool
	// named are the changes that are only named, in the room that is reserved for that.
	named    []runview.Difference
	reserved int
}

// minEntrySize is less than any entry takes.
const minEntrySize = 48

func (d *delta) room() int { return d.limit - d.reserved - d.out.Size() }

// capacity is the room in an empty packet.
func (d *delta) capacity() int { return d.limit - pack.Overhead - moreFollows.Size() }

// leave keeps a path among those that the run's next check looks at.
func (d *delta) leave(doc record.Document) {
	if doc.Seq > 0 { // A file is looked at every time.
		d.out.position = min(d.out.position, doc.Seq-1)
	}
}

func (d *delta) fill(changes []runview.Difference, news news) {
	b := d.out
	d.reserved = roomForNames(d.View, changes, d.limit)
	for i, ch := range changes {
		if ch.Role == record.RoleMandatory {
			b.mandatory = append(b.mandatory, ch.DocumentID)
		}
		if ch.Missing || ch.Owed {
			b.Owed = append(b.Owed, ch.DocumentID)
		}
		switch added := i <= d.limit/minEntrySize && d.room() >= minEntrySize && d.addChange(ch); {
		case added:
		case d.mayName(ch):
			d.named = append(d.named, ch)
		default:
			d.owing = true
			d.leave(ch.Doc)
			// A group is listed again from the versions, so it can stand only for edits.
			b.omit(ch.Doc, record.ReasonOwed, lo.Ternary(ch.Drift.Edited() && ch.Doc.Seq > d.Position, ch.Selector, ""), false)
		}
	}
	d.reserved = 0
	d.addNames()
	d.addOutlines()
	// Events wait for a packet of their own rather than be skipped.
	if d.owing = d.owing || len(b.Items) > 0 && news.size() > d.room(); !d.owing {
		b.tell(news, d.room())
		b.catchUp(news)
	}
}

// addChange reports whether all of the change is now in the packet.
func (d *delta) addChange(ch runview.Difference) bool {
	if ch.File != nil {
		return d.addFileChange(ch)
	}
	b, room := d.out, d.room()
	var sub *runview.ActiveSubscription
	if ch.Role == record.RoleSubscribed {
		sub = &ch.Subscribed[0]
		defer func(before int) { d.spent[sub.ID] += b.used - before }(b.used)
	}

	it, start, resumed := resume(d.View, ch)
	if !resumed {
		it = entry(d.View, ch, sub)
		// A long history gives way to the text, oldest first.
		for len(ch.Events) > 1 && it.Size() > d.capacity() && it.Notice.Size() > d.capacity()/4 {
			ch.Events = ch.Events[(len(ch.Events)+3)/4:]
			it = it.Announcing(ch.Change)
		}
	}
	if sub != nil && !resumed {
		if sub.ContextBudgetHint > 0 && it.Size() > sub.ContextBudgetHint {
			it = notice(d.View, ch)
		}
		// However small its share, a subscription tells one change in each packet.
		if d.spent[sub.ID] > 0 && it.Size() > share(*sub, room, d.spent[sub.ID]) {
			return false
		}
	}
	if !resumed && it.Size() <= room {
		b.Add(it)
		if it.Via == record.ViaNotice && sub != nil && ch.Drift.Edited() {
			b.omit(ch.Doc, omissionReason(*sub), "", false)
		}
		return true
	}

	// What would fit a packet of its own waits for one. The rest goes in parts.
	first := len(b.Items) == 0
	if d.mayName(ch) || !first && (it.Form == record.FormNotice || !resumed && it.Size() <= d.capacity()) {
		return false
	}
	for _, notice := range []pack.Block{it.Notice, {Title: it.Notice.Title}} {
		if it.Notice = notice; it.Form == record.FormNotice && it.Size() <= room {
			b.Add(it)
			return true
		}
		if part, ok := it.partFrom(start, room, first); ok && it.Form != record.FormNotice {
			b.Add(part)
			return part.Complete() && part.Version == ch.Doc.Version && (!resumed || !ch.Drift.Superseded && !ch.Drift.Touched)
		}
		if it.EventIDs = nil; !first {
			break
		}
	}
	return false
}

// entry returns a change in its best form: a diff, or the text where that is
// shorter or the run holds nothing to apply a diff to. sub is the subscription
// that alone asks for it, if any.
func entry(v *runview.View, ch runview.Difference, sub *runview.ActiveSubscription) Item {
	inContext := v.Sighted(ch.DocumentID, v.InContext)
	wanted := ch.Drift.Edited() || !inContext.Whole && (ch.Owed || ch.Missing)
	diffable := v.Transport.ReadsFiles && ch.Drift.Before != nil
	if !ch.Doc.Exists() || !wanted || sub != nil && (sub.Form != record.FormText || v.Transport.ReadsFiles && !diffable) {
		return notice(v, ch)
	}

	now := v.Current(ch.Doc)
	it := documentItem(ch.Doc, ch.Role, record.FormText, now.Text)
	it.Via, it.seq = record.ViaRefresh, v.Project.Seq
	if ch.Drift.Superseded {
		it.remark = "" // The notice says so.
	}
	if ch.Type != "" {
		it = it.Announcing(ch.Change)
	}
	switch {
	case len(ch.Drift.Doubts) == 0 && (inContext.Whole && ch.Drift.From.Whole || diffable && !ch.Missing && !ch.Owed):
		if diff := v.Diff(ch.Drift.Before, now); diff != "" && len(diff) < len(now.Text) {
			it.Form, it.Text, it.remark, it.Via = record.FormDiff, diff, "", lo.Ternary(inContext.Whole, record.ViaRefresh, record.ViaGlimpse)
		}
	case !inContext.Whole && len(inContext.Parts) > 0 && len(ch.Focus) > 0 && !slices.Contains(ch.Focus, markdown.Order):
		it.Spans, it.Text = markdown.Strings(ch.Focus), now.Spans.Extract(ch.Focus)
	}
	return it
}

// underWay returns the last part that arrived of a text that is not complete.
func underWay(v *runview.View, id string) *record.Sighting {
	last, _, ok := lo.FindLastIndexOf(v.Known(id).Sightings, func(s record.Sighting) bool { return !s.Pending && v.Seen(s) && !v.Lost(s) })
	if !ok || last.Arrived() {
		return nil
	}
	return &last
}

// resume makes again the text or diff that is under way, even if the document
// has moved on since: otherwise one that keeps changing would never arrive.
func resume(v *runview.View, ch runview.Difference) (it Item, start int, ok bool) {
	s := underWay(v, ch.DocumentID)
	if s == nil {
		return it, 0, false
	}
	then := v.BodyAt(ch.DocumentID, s.Version)
	it = Item{Entry: record.Entry{DocumentID: ch.DocumentID, Version: s.Version, Form: s.Part.Form, Role: ch.Role, Spans: s.Spans}, Text: then.Text, Via: s.Via, seq: s.Seq}
	if s.Part.Form == record.FormDiff {
		it.Text = v.Diff(runview.Assemble(v.Ledger, ch.DocumentID, ch.Drift.From), then)
	} else if len(s.Spans) > 0 {
		it.Text = then.Spans.Extract(markdown.Keys(s.Spans))
	}
	if len(it.Text) != s.Part.Size || text.Hash(it.Text) != s.Part.SHA256 {
		return it, 0, false
	}
	return it, s.Part.End, true
}

// addOutlines brings the outlines that a split packet left owed.
func (d *delta) addOutlines() {
	for _, doc := range d.DocumentsByID(d.Run.Progress.OwedOutlines) {
		if d.owing {
			return
		}
		it := Item{Entry: record.Entry{DocumentID: doc.ID, Version: doc.Version, Form: record.FormOutline, Role: record.RoleSubscribed}, Text: d.Current(doc).Spans.Outline()}
		if it.Text == "" || it.Size() > d.capacity() {
			continue // It stays an omission, as the first manifest says.
		}
		if d.owing = it.Size() > d.room(); !d.owing {
			d.out.Add(it)
		}
	}
}
