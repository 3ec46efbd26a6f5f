package charter

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// A drift is how a path differs from a run's picture of it.
type drift struct {
	from picture
	// before is from's text and now the current one. They are parsed only if
	// their hashes differ.
	before, now *markdown.Doc
	// doubts are the texts that the run holds if a packet arrived that was never
	// acknowledged, and that differ from the current one.
	doubts []*markdown.Doc
	spans  []markdown.Key
	// existence says that the document came or went.
	existence, superseded, touched bool
	// touches are those of other runs. Only one in the run's own worktree sets touched.
	touches []Touch
}

func (d drift) edited() bool { return d.existence || len(d.spans) > 0 }

// hits reports whether the drift reaches into r.
func (d drift) hits(r region) bool {
	switch {
	case r.empty():
		return false
	case d.superseded || d.touched:
		return true
	case r.whole:
		return d.edited()
	}
	return len(d.within(r)) > 0
}

func (d drift) within(r region) []markdown.Key {
	return r.among(d.spans, append([]*markdown.Doc{d.before, d.now}, d.doubts...)...)
}

// breaks is hits for an assumption, which widens if its heading has vanished.
func (d drift) breaks(r region) bool { return d.hits(r) || d.edited() && d.hits(r.widened(d.now)) }

// drift compares content, not counters: a change that was changed back is
// none, unless the run may have seen it.
func (v *viewpoint) drift(doc Document, counts lens) drift {
	d := drift{from: v.picture(doc, counts)}
	d.touches = v.touchesAfter(doc, d.from.seq)
	d.touched = slices.ContainsFunc(d.touches, v.sharesFile)
	d.superseded = v.supersededUnseen(doc, d.from.seq)
	d.before, _ = d.add(v, doc, d.from)

	for _, s := range v.known(doc.ID).Sightings {
		if s.arrived() || !v.told(s) {
			continue
		}
		d.superseded = d.superseded || s.Seq > d.from.seq && v.supersededUnseen(doc, s.Seq)
		if counts(s) && (!d.from.whole || s.Version > d.from.version) {
			if text, differs := d.add(v, doc, d.from.with(s)); differs {
				d.doubts = append(d.doubts, text)
			}
		}
	}
	if d.edited() && d.before == nil {
		d.before = v.assemble(doc.ID, d.from)
	}
	return v.withoutOwnDraft(doc, d)
}

// add takes in how p differs from the current text, and returns p's text if it does.
func (d *drift) add(v *viewpoint, doc Document, p picture) (text *markdown.Doc, differs bool) {
	current := func(number int) bool { return number == doc.Version || v.version(doc.ID, number).SHA256 == doc.SHA256 }
	if current(p.version) && lo.EveryBy(p.parts, func(s Sighting) bool { return current(s.Version) }) {
		return nil, false
	}
	text, d.now = v.assemble(doc.ID, p), v.current(doc).spans
	spans, existence := markdown.Changed(text, d.now), (text == nil) != (d.now == nil)
	d.spans, d.existence = lo.Union(d.spans, spans), d.existence || existence
	return text, existence || len(spans) > 0
}

// supersededUnseen reports whether what supersedes doc differs from what did at
// seq, the run's own doing aside.
func (v *viewpoint) supersededUnseen(doc Document, seq int64) bool {
	if len(doc.Supersessions) == 0 {
		return false
	}
	known := doc.supersededBy(func(s Supersession) bool { return s.Seq <= seq || s.RunID == v.run.ID })
	return !slices.Equal(known, doc.SupersededBy())
}

// shown is the text to diff against: the run's picture or, if only a packet that
// it may have got differs, that.
func (d drift) shown() *markdown.Doc {
	if len(d.doubts) > 0 && sameContent(d.before, d.now) {
		return d.doubts[len(d.doubts)-1]
	}
	return d.before
}
