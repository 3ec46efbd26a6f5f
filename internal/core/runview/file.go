package runview

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// FileBase is the text that the runner takes a file to have: its last read or,
// failing that, what Charter gave it.
func (v *View) FileBase(doc record.Document) (number int, b ledger.Body) {
	if file := v.Known(doc.ID).File; file.BaseSHA256 != "" || file.BaseGone {
		return file.BaseVersion, v.Body(doc.ID, file.BaseSHA256)
	}
	if v.Sighted(doc.ID, v.Given).Whole {
		return v.DefaultBase(doc)
	}
	return 0, ledger.Body{}
}

// LeftAs reports whether the runner's own last edit left a file with this text.
func (v *View) LeftAs(id, sha256 string) bool {
	f := v.Known(id).File
	return sha256 != "" && f.LeftSHA256 == sha256 && !f.Delegated
}

// AmendFile stages a change to what the runner knows of a file.
func (v *View) AmendFile(id string, change func(*record.FileKnowledge)) {
	k := v.KnowledgeAbout(v.Run.ID, id)
	change(&k.File)
	v.Knowledge.Put(k)
}

// KeepFile stages a text of a file, to stay in the store for as long as the run does.
func (v *View) KeepFile(id string, b ledger.Body) {
	if key := record.KeptKey(b.SHA256); b.Exists() && !slices.Contains(v.KnowledgeAbout(v.Run.ID, id).File.Kept, key) {
		v.Keep(b)
		v.AmendFile(id, func(f *record.FileKnowledge) { f.Kept = append(slices.Clip(f.Kept), key) })
	}
}

// KeepText is [View.KeepFile] for a text that needs no spans yet. It returns its hash.
func (v *View) KeepText(id, text string) string {
	b := v.Unparsed(text)
	v.KeepFile(id, b)
	return b.SHA256
}

// OweText holds back the run's edits until refreshes have brought a document,
// unless the runner has it.
func (v *View) OweText(doc record.Document) {
	if known := v.Sighted(doc.ID, v.InContext); doc.Exists() && !known.Whole {
		v.AmendFile(doc.ID, func(f *record.FileKnowledge) { f.Owed = true })
	}
}

// withoutOwnDraft takes out of a drift what the run itself drafted, and has since
// reached the home as it left it.
func (v *View) withoutOwnDraft(doc record.Document, d Drift) Drift {
	file := v.Known(doc.ID).File
	if len(file.Drafted) == 0 || !d.Edited() {
		return d
	}
	left := v.Body(doc.ID, file.LeftSHA256)
	own := lo.Filter(markdown.Keys(file.Drafted), func(key markdown.Key, _ int) bool { return markdown.Same(left.Spans, d.Now, key) })
	d.Spans, d.existence = lo.Without(d.Spans, own...), d.existence && left.SHA256 != doc.SHA256
	return d
}

// StandingDrafts returns the drafted spans that the run has read or written, less those
// that it has since seen the home change.
func (v *View) StandingDrafts(id string) []markdown.Key {
	k := v.Known(id)
	if k.File.BaseSHA256 == "" {
		return nil
	}
	return lo.Reject(markdown.Keys(k.File.BaseDrafts), func(key markdown.Key, _ int) bool {
		return slices.ContainsFunc(k.Sightings, func(s record.Sighting) bool {
			return s.Version > k.File.BaseVersion && s.Arrived() && v.Seen(s) && s.Covers(key) &&
				!markdown.Same(v.BodyAt(id, k.File.BaseVersion).Spans, v.BodyAt(id, s.Version).Spans, key)
		})
	})
}
