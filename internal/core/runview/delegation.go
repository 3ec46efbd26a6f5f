package runview

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// TakeOnReliance stages that the run relies on all that another does, as that one has seen
// it. This is no read of its own. Where it relied on a span already, what it has seen stays.
// The new sightings are dated before its first step, so that every view counts them.
func (v *View) TakeOnReliance(from *View) {
	for _, k := range slices.Collect(from.Knowledge.All()) {
		doc := v.Document(k.DocumentID)
		own, theirs := v.ReliedOn(doc), from.ReliedOn(doc)
		if own.Whole || theirs.Empty() || from.NeverCut(doc.ID, doc.Kind) != "" {
			continue
		}
		if doc.Version > 0 {
			v.takeOnVersions(from, doc, own)
		}
		v.takeOnTexts(from, doc.ID, own)

		mine, declared := v.KnowledgeAbout(v.Run.ID, doc.ID), from.Declared(doc.ID, doc.Kind).Union(from.pulled(doc.ID))
		if doc.Version > 0 && declared.Whole {
			mine.Pulled = []string{""}
		} else if doc.Version > 0 {
			mine.Pulled = set.Sorted(mine.Pulled, lo.Map(declared.Spans, func(s region.SpanRef, _ int) string { return s.Ref }))
		}
		mine.File.Whole, mine.File.Spans = k.File.Whole, set.Sorted(mine.File.Spans, k.File.Spans)
		mine.File.Instructions = k.File.Instructions && own.Empty()
		if mine.File.Worktree == "" {
			mine.File.Worktree = k.File.Worktree
		}
		v.Knowledge.Put(mine)
	}
}

func (v *View) takeOnVersions(from *View, doc record.Document, own region.Region) {
	known, k := from.KnownVersion(doc, from.Seen), v.KnowledgeAbout(v.Run.ID, doc.ID)
	for _, s := range append([]record.Sighting{{Version: known.Version}}, known.Parts...) {
		if !own.Empty() {
			text := v.BodyAt(doc.ID, s.Version).Spans
			keys := lo.Filter(text.Keys(), func(key markdown.Key, _ int) bool { return s.Covers(key) })
			if s.Spans = markdown.Strings(lo.Without(keys, own.Among(keys, text)...)); len(s.Spans) == 0 {
				continue
			}
		}
		if s.Version > 0 {
			k = With(k, record.Sighting{Via: record.ViaGlimpse, Version: s.Version, Spans: s.Spans})
		}
	}
	v.Knowledge.Put(k)
}

func (v *View) takeOnTexts(from *View, id string, own region.Region) {
	for _, main := range []bool{false, true} {
		theirs, ok := from.SeenText(id, main)
		mine, has := v.SeenText(id, main)
		if !ok || has && main {
			continue
		}
		text := v.Body(id, theirs)
		if has {
			text = v.CaughtUp(id, v.Body(id, mine), text, own, nil)
		}
		v.KeepFile(id, text)
		v.AmendFile(id, func(f *record.FileKnowledge) {
			f.Texts = append(slices.Clip(f.Texts), record.Sighting{Via: record.ViaGlimpse, SHA256: text.SHA256, Main: main})
		})
	}
}

// TakeOnEdits stages that the run answers for another's edits of files.
func (v *View) TakeOnEdits(from *View) {
	for k := range from.Knowledge.All() {
		theirs := k.File
		if theirs.LeftSHA256 == "" && !theirs.BaseGone {
			continue
		}
		v.AmendFile(k.DocumentID, func(f *record.FileKnowledge) {
			f.Worktree, f.LeftSHA256, f.Delegated, f.Own = theirs.Worktree, theirs.LeftSHA256, true, nil
			f.Uses, f.Lost, f.Kept = set.Sorted(f.Uses, theirs.Uses), lo.Union(f.Lost, theirs.Lost), lo.Union(f.Kept, theirs.Kept)
		})
	}
}
