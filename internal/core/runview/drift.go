package runview

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// A Drift is how a path differs from the version that a run knows.
type Drift struct {
	From KnownVersion
	// Before is From's text and Now the current one. They are parsed only if
	// their hashes differ.
	Before, Now *markdown.Doc
	// Doubts are the texts that the run holds if a packet arrived that was never
	// acknowledged, and that differ from the current one.
	Doubts []*markdown.Doc
	Spans  []markdown.Key
	// existence says that the document came or went.
	existence, Superseded, Touched bool
	// touches are those of other runs. Only one in the run's own worktree sets Touched.
	touches []record.Touch
	// challenges are the new proposals to supersede it, which are only told.
	challenges []record.Supersession
}

// Drift compares a document with what counts of the run's sightings. It goes by content,
// not counters: a change that was changed back is none, unless the run may have seen it.
func (v *View) Drift(doc record.Document, counts Filter) Drift {
	d := Drift{From: v.KnownVersion(doc, counts)}
	d.touches = v.TouchesAfter(doc, d.From.Seq)
	if len(v.Known(doc.ID).File.Texts) > 0 { // The file itself says more.
		d.touches = lo.Reject(d.touches, func(t record.Touch, _ int) bool { return t.Settled })
	}
	d.Touched = slices.ContainsFunc(d.touches, v.SharesFile)
	d.Superseded, d.challenges = v.supersededUnseen(doc, d.From.Seq), v.challengesAfter(doc, d.From.Seq)
	d.Before, _ = d.add(v, doc, d.From)

	for _, s := range v.Known(doc.ID).Sightings {
		if s.Arrived() || !v.Told(s) {
			continue
		}
		d.Superseded = d.Superseded || s.Seq > d.From.Seq && v.supersededUnseen(doc, s.Seq)
		if counts(s) && (!d.From.Whole || s.Version > d.From.Version) {
			if text, differs := d.add(v, doc, d.From.With(s)); differs {
				d.Doubts = append(d.Doubts, text)
			}
		}
	}
	if d.Edited() && d.Before == nil {
		d.Before = Assemble(v.Ledger, doc.ID, d.From)
	}
	return v.withoutOwnDraft(doc, d)
}

// add takes in how p differs from the current text, and returns p's text if it does.
func (d *Drift) add(v *View, doc record.Document, known KnownVersion) (text *markdown.Doc, differs bool) {
	current := func(number int) bool { return number == doc.Version || v.Version(doc.ID, number).SHA256 == doc.SHA256 }
	if current(known.Version) && lo.EveryBy(known.Parts, func(s record.Sighting) bool { return current(s.Version) }) {
		return nil, false
	}
	text, d.Now = Assemble(v.Ledger, doc.ID, known), v.Current(doc).Spans
	spans, existence := markdown.Changed(text, d.Now), (text == nil) != (d.Now == nil)
	d.Spans, d.existence = lo.Union(d.Spans, spans), d.existence || existence
	return text, existence || len(spans) > 0
}

// Edited reports whether the text differs, as opposed to a supersession or a touch.
func (d Drift) Edited() bool { return d.existence || len(d.Spans) > 0 }

// hits reports whether the drift reaches into r.
func (d Drift) hits(r region.Region) bool {
	switch {
	case r.Empty():
		return false
	case d.Superseded || d.Touched:
		return true
	case r.Whole:
		return d.Edited()
	}
	return len(d.within(r)) > 0
}

func (d Drift) within(r region.Region) []markdown.Key {
	return r.Among(d.Spans, append([]*markdown.Doc{d.Before, d.Now}, d.Doubts...)...)
}

// breaks is hits for an assumption, which widens if its heading has vanished.
func (d Drift) breaks(r region.Region) bool {
	return d.hits(r) || d.Edited() && d.hits(r.Widened(d.Now))
}

// Shown returns the text to diff against: the one that the run knows or, if only a
// packet that it may have got differs, that.
func (d Drift) Shown() *markdown.Doc {
	if len(d.Doubts) > 0 && ledger.SameContent(d.Before, d.Now) {
		return d.Doubts[len(d.Doubts)-1]
	}
	return d.Before
}
