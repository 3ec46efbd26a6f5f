package fileguard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// documentReads sets the reads of tracked files against their documents, which may say
// something else, or be superseded.
type documentReads struct {
	*runview.View
	out    *packet.Builder
	copies map[record.File]ledger.CopyState
	room   int
	// untold counts the files whose lag did not fit.
	untold int
}

// lagNote stands for the differences that did not fit a packet.
const lagNote = "%d of the files that you read are behind their documents; what they lack follows"

// lagging returns the text that the runner has, if that is behind the document.
func lagging(v *runview.View, doc record.Document, r fileReading, copied ledger.CopyState) (from ledger.Body, behind bool) {
	if _, atHome := v.PlaceOf(r.File); atHome {
		return r.text, doc.Exists() && r.text.SHA256 != doc.SHA256
	}
	if r.whole {
		return copied.Base, len(copied.BehindKeys) > 0
	}
	return copied.Base, lo.Some(copied.BehindKeys, append(r.seen, r.glimpsed...))
}

func draftsRead(r fileReading, copied ledger.CopyState) []string {
	drafts := lo.Without(copied.DraftKeys, copied.BehindKeys...)
	return markdown.Strings(lo.Filter(drafts, func(key markdown.Key, _ int) bool { return r.whole || lo.Contains(r.seen, key) }))
}

// hasDocument reports whether a whole read of a file would tell the run nothing of its document.
func hasDocument(v *runview.View, doc record.Document, r fileReading, copied ledger.CopyState) bool {
	counts := v.InContext
	if copied.IsDraft() {
		counts = func(s record.Sighting) bool { return v.Seen(s) && !v.Lost(s) }
	}
	_, behind := lagging(v, doc, r, copied)
	known := v.Sighted(doc.ID, counts)
	return !behind && lo.Every(v.Known(doc.ID).File.BaseDrafts, draftsRead(r, copied)) && (known.Whole && known.Version == doc.Version || !doc.Exists())
}

func (d *documentReads) add(doc record.Document, r fileReading) {
	copied := d.copies[r.File]
	from, behind := lagging(d.View, doc, r, copied)
	it := packet.Item{Entry: record.Entry{DocumentID: doc.ID, Version: doc.Version, Form: record.FormGlimpse, Role: cmp.Or(d.NeverCut(doc.ID, doc.Kind), record.RoleReliedOn)}}
	items := d.sightings(it, doc, r, copied.IsDraft() || doc.Fault != "", behind)
	remarked := d.withRemarks(items[0], doc, r, from, behind)
	switch {
	case d.out.Size()+remarked.Size() <= d.room:
		items[0] = remarked
	case behind:
		items, d.untold = []packet.Item{d.postponeLag(it, doc, from)}, d.untold+1
	}
	for _, it := range items {
		d.out.Add(it)
	}
	drafts := draftsRead(r, copied)
	if !r.whole {
		drafts = lo.Union(markdown.Strings(d.StandingDrafts(doc.ID)), drafts)
	}
	d.AmendFile(doc.ID, func(f *record.FileKnowledge) {
		if f.BaseDrafts = drafts; r.whole || f.BaseSHA256 == "" {
			f.BaseVersion = items[0].Version
		}
	})
}

// sightings returns at least one item. A draft says something else than the document, so to read it is only a glimpse.
func (d *documentReads) sightings(it packet.Item, doc record.Document, r fileReading, drafted, behind bool) (items []packet.Item) {
	seen := it
	if seen.Via = record.ViaGlimpse; !drafted {
		seen.Form, seen.Via = record.FormFile, record.ViaPull
	}
	if r.whole {
		return []packet.Item{seen}
	}
	if seen.Spans = markdown.Strings(r.seen); len(seen.Spans) > 0 {
		items = append(items, seen)
	}
	if added := lo.Without(r.glimpsed, r.relied.Among(r.glimpsed, r.text.Spans)...); len(added) > 0 {
		// The file may have changed after the tool read it, so changes count from the
		// version that the run was last told of.
		if told := d.KnownVersion(doc, d.Told).Version; !behind && d.Version(doc.ID, told).Exists() {
			it.Version = told
		}
		it.Via, it.Spans = record.ViaGlimpse, markdown.Strings(added)
		return append(items, it)
	}
	return lo.CoalesceSliceOrEmpty(items, []packet.Item{it})
}

// withRemarks adds what the file itself does not show.
func (d *documentReads) withRemarks(it packet.Item, doc record.Document, r fileReading, from ledger.Body, behind bool) packet.Item {
	var remarks []string
	if warning := doc.Warning(); warning != "" && d.Acquired(doc.ID).Empty() {
		remarks = append(remarks, doc.ID+" is "+warning)
	}
	switch {
	case behind && doc.Deleted:
		remarks = append(remarks, fmt.Sprintf("the file that you read is behind: %s was deleted, and no longer holds", doc.ID))
	case behind:
		lag, _ := d.LagOf(doc, from)
		remark := fmt.Sprintf("the file that you read is behind: %s is different in version %d, which is what holds", words.Place(doc.ID, markdown.Keys(lag.Spans)), doc.Version)
		if _, atHome := d.PlaceOf(r.File); atHome && d.IsHeldBack(doc.ID) {
			remark = fmt.Sprintf("the checkout is in the middle of a merge or rebase; before that, %s was different as follows, which is no reason to drop either side", doc.ID)
		}
		remarks = append(remarks, remark)
		it.Notice.Body = lag.History() + markdown.Terminated(d.Diff(from.Spans, d.Current(doc)))
		it.EventIDs = lo.Map(lag.Events, func(e record.Event, _ int) int64 { return e.Seq })
	}
	it.Notice.Title = strings.Join(remarks, "; ")
	return it
}

// postponeLag leaves it to refreshes to bring what a file lacks: as a diff, if the
// runner has a version to start from, and otherwise as the whole text.
func (d *documentReads) postponeLag(it packet.Item, doc record.Document, from ledger.Body) packet.Item {
	if lag, dated := d.LagOf(doc, from); dated {
		it.Version, it.Via = lag.OldVersion, record.ViaGlimpse
	} else {
		d.OweText(doc)
	}
	return it
}
