package runview

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/source"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// What a runner has read of a file is compared with up to three texts. A document has
// its versions, like any other. Any file that is not a document's truth has the file
// itself, and whatever no home binds has the main branch too. For those two there are
// no numbers, so the run's sightings name texts by their hashes.

// A FileText is a text of a file that is no version.
type FileText struct {
	Worktree string
	Body     ledger.Body
	// Main says that it is the main branch's, and not the file's own.
	Main bool
}

// FileRegion is the part of a path that the run relies on for having read its file.
func (v *View) FileRegion(id string) region.Region {
	f := v.Known(id).File
	return region.Region{Whole: f.Whole, Keys: markdown.Keys(f.Spans)}
}

// WatchedFiles returns the files that the run has read or relies on, by worktree and in order.
func (v *View) WatchedFiles() map[string][]string {
	watched := map[string][]string{}
	for k := range v.Knowledge.All() {
		if f := k.File; f.Worktree != "" && (f.Whole || len(f.Spans)+len(f.Texts) > 0) {
			watched[f.Worktree] = append(watched[f.Worktree], k.DocumentID)
		}
	}
	for _, paths := range watched {
		slices.Sort(paths)
	}
	return watched
}

// SeenText returns the hash of the last text of a file that the run has seen, or of the main branch's.
func (v *View) SeenText(id string, main bool) (sha256 string, ok bool) {
	s, _, ok := lo.FindLastIndexOf(v.Known(id).File.Texts, func(s record.Sighting) bool { return s.Main == main && s.Arrived() && v.Seen(s) })
	return s.SHA256, ok
}

// ByVersions reports whether a file's changes reach the run as versions. They do at a
// document's home, unless the run knew the file before it was one.
func (v *View) ByVersions(f record.File) bool {
	_, atHome := v.PlaceOf(f)
	return atHome && !slices.ContainsFunc(v.Known(f.Path).File.Texts, func(s record.Sighting) bool { return !s.Main })
}

// homeIsAway reports whether a document's home is on a branch that does not bind the run.
func (v *View) homeIsAway(id string) bool {
	if v.Run.Worktree == "" || v.Run.Mode == record.TaskBoundary || !slices.ContainsFunc(v.Project.Tracked, func(t record.Tracked) bool { return t.Away }) {
		return false
	}
	binds, _ := v.PlaceOf(record.File{Worktree: v.Run.Worktree, Path: id})
	return !binds && v.IsTracked(id)
}

// readsDocument reports whether a change to a document is one to the file that the run has read.
func (v *View) readsDocument(id string) bool {
	f := record.File{Worktree: v.Known(id).File.Worktree, Path: id}
	if f.Worktree == "" {
		return false
	}
	tracked, atHome := v.PlaceOf(f)
	return tracked && (!atHome || v.ByVersions(f))
}

// fileDifferences compares the watched files, and their main branch, with what the run has seen.
func (v *View) fileDifferences() (found []Difference) {
	watched := v.WatchedFiles()
	for k := range v.Knowledge.All() {
		if id := k.DocumentID; v.homeIsAway(id) && !v.ReliedOn(v.Document(id)).Empty() {
			watched[v.Run.Worktree] = append(watched[v.Run.Worktree], id)
		}
	}
	for _, worktree := range slices.Sorted(maps.Keys(watched)) {
		watched[worktree] = set.Sorted(watched[worktree])
		var unbound []string
		for _, id := range watched[worktree] {
			if tracked, atHome := v.PlaceOf(record.File{Worktree: worktree, Path: id}); !tracked || atHome {
				unbound = append(unbound, id)
			}
		}
		found = slices.Concat(found, v.changedInFiles(worktree, watched[worktree]), v.changedOnMain(worktree, unbound))
	}
	// One that git has come to ignore may now hold what is private.
	ignored := v.Ignored(lo.Map(found, func(d Difference, _ int) record.File { return d.file() }))
	return slices.DeleteFunc(found, func(d Difference) bool { return slices.Contains(ignored, d.file()) })
}

func (d Difference) file() record.File {
	return record.File{Worktree: d.File.Worktree, Path: d.DocumentID}
}

// loadHashes passes over the paths whose changes reach the run as versions.
func (v *View) loadHashes(worktree string, paths []string) {
	v.LoadWorkingHashes(worktree, lo.Filter(paths, func(id string, _ int) bool { return len(v.KnowledgeAbout(v.Run.ID, id).File.Texts) > 0 }))
}

func (v *View) changedInFiles(worktree string, paths []string) (found []Difference) {
	v.loadHashes(worktree, paths)
	for _, id := range paths {
		file := record.File{Worktree: worktree, Path: id}
		seen, ok := v.SeenText(id, false)
		if !ok || v.WorkingHash(file) == seen {
			continue
		}
		now, isText := v.Parse(id, v.Working(file))
		if d, differs := v.compareTexts(id, v.Body(id, seen), FileText{Worktree: worktree, Body: now}, nil); isText && differs {
			found = append(found, d)
		}
	}
	return found
}

func (v *View) changedOnMain(worktree string, paths []string) (found []Difference) {
	if len(paths) == 0 {
		return nil
	}
	for _, main := range v.Merged(worktree, paths) {
		id, before := main.DocumentID, main.Base
		if seen, ok := v.SeenText(id, true); ok {
			before = v.Body(id, seen)
		}
		// The worktree may have made the same change.
		own, _ := v.Parse(id, v.Working(record.File{Worktree: worktree, Path: id}))
		lacks := func(key markdown.Key) bool { return !markdown.Same(own.Spans, main.File.Spans, key) }
		if d, differs := v.compareTexts(id, before, FileText{Worktree: worktree, Body: main.File, Main: true}, lacks); differs {
			d.MergedIn = main.Branch
			found = append(found, d)
		}
	}
	return found
}

// compareTexts gives the change in the spans that the run relies on and that count, which all do if that is nil.
func (v *View) compareTexts(id string, before ledger.Body, text FileText, counts func(markdown.Key) bool) (Difference, bool) {
	now, declared, read := text.Body, v.Read.In(id), v.FileRegion(id)
	switch {
	case text.Main && v.homeIsAway(id):
		declared = v.Declared(id, v.Document(id).Kind).Union(v.pulled(id))
	case v.IsTracked(id):
		declared = region.Region{} // What it declares of a document is the document, and no copy.
	}
	all := markdown.Changed(before.Spans, now.Spans)
	keys := declared.Widened(now.Spans).Union(read).Among(all, before.Spans, now.Spans)
	if counts != nil {
		keys = lo.Filter(keys, func(key markdown.Key, _ int) bool { return counts(key) })
	}
	if len(keys) == 0 {
		return Difference{}, false
	}
	drift := Drift{Before: before.Spans, Now: now.Spans, Spans: keys, existence: before.Exists() != now.Exists()}
	if len(keys) < len(all) && !drift.existence {
		// Only the changes in those spans are to show in the diff.
		relevant := region.Region{Keys: keys}
		others := lines.Take(before.Text, now.Text, func(h merge.Hunk) bool { return len(relevant.Among(keysOf(h, before, now))) == 0 })
		if b, err := v.NewBody(id, others); err == nil {
			drift.Before = b.Spans
		}
	}
	d := Difference{Doc: record.Document{ID: id, SHA256: now.SHA256}, Drift: drift, File: &text, Given: true}
	d.Change = record.Change{DocumentID: id, Type: ledger.VersionEventType("", before.Exists(), now.Exists()), Spans: words.SpanNames(keys)}
	d.Declared = drift.breaks(declared) && !v.LeftAs(id, now.SHA256)
	d.Assumption = d.Declared
	v.weighRead(&d, drift, read)
	if !text.Main {
		d.Drift.touches = v.MadeByOthers(d.file(), now.SHA256)
	}
	d.Role = d.ordinaryRole(false)
	return d, true
}

// CaughtUp returns an old text with the changes towards a later one, except in the spans
// that the run relies on and has not seen anew.
func (v *View) CaughtUp(id string, old, later ledger.Body, relied region.Region, seen []markdown.Key) ledger.Body {
	held := region.Region{Keys: lo.Without(relied.Among(markdown.Changed(old.Spans, later.Spans), old.Spans, later.Spans), seen...)}
	if held.Empty() {
		return later
	}
	text, err := v.NewBody(id, lines.Take(old.Text, later.Text, func(h merge.Hunk) bool { return len(held.Among(keysOf(h, old, later))) == 0 }))
	if err != nil {
		return old
	}
	return text
}

// keysOf returns the spans that hold a hunk's old and new lines.
func keysOf(h merge.Hunk, old, updated ledger.Body) []markdown.Key {
	return slices.Concat(old.Spans.KeysAt(h.OldStart, h.OldEnd), updated.Spans.KeysAt(h.NewStart, h.NewEnd))
}

// weighRead says what a drift means for the part of a file that the run has read. Any
// change there is told. Only one of substance can stop the run, and by itself only in prose.
func (v *View) weighRead(d *Difference, drift Drift, read region.Region) {
	if !drift.hits(read) {
		return
	}
	id := d.Doc.ID
	d.Given, d.OnlyRead = true, !d.Assumption && !drift.Superseded && !drift.Touched
	d.Unseen = lo.Reject(drift.within(read), func(key markdown.Key, _ int) bool { return v.isCosmetic(id, drift, key) || v.knowsSpan(*d, drift, key) })
	d.Assumption = !d.OnlyRead || v.isProse(id) && len(d.Unseen) > 0
}

func (v *View) isProse(id string) bool {
	return markdown.Is(id) || source.LanguageOf(id) == "" && v.IsTracked(id)
}

// ReadsFileIn reports whether the run relies on a part of a file in a scope, and whether that is prose.
func (v *View) ReadsFileIn(s scope.Scope) (relies, prose bool) {
	for k := range v.Knowledge.All() {
		read, changed := v.FileRegion(k.DocumentID), region.Scopes{s}.In(k.DocumentID)
		if read.Empty() || changed.Empty() {
			continue
		}
		if spans := v.SpansOf(k.DocumentID); len(read.Among(changed.Among(spans.Keys(), spans))) > 0 {
			relies, prose = true, prose || v.isProse(k.DocumentID)
		}
	}
	return relies, prose
}

func (v *View) isCosmetic(id string, drift Drift, key markdown.Key) bool {
	if key == markdown.Order {
		return source.LanguageOf(id) != ""
	}
	before, was := drift.Shown().Span(key)
	now, is := drift.Now.Span(key)
	return was && is && drift.Before != drift.Now && lines.Cosmetic(before.Text, now.Text, source.IndentationMatters(id))
}

// knowsSpan reports whether a changed span is as the run's own edit left it, or as the
// run has seen it by another way: in its copy before the home, or the other way round.
func (v *View) knowsSpan(d Difference, drift Drift, key markdown.Key) bool {
	id := d.Doc.ID
	f := v.Known(id).File
	if slices.Contains(f.Own, string(key)) && markdown.Same(v.Body(id, f.LeftSHA256).Spans, drift.Now, key) {
		return true
	}
	if d.File == nil {
		seen, ok := v.SeenText(id, false)
		return ok && markdown.Same(v.Body(id, seen).Spans, drift.Now, key)
	}
	if seen, ok := v.SeenText(id, true); ok && !d.File.Main {
		return markdown.Same(v.Body(id, seen).Spans, drift.Now, key)
	}
	known := v.Sighted(id, v.Seen)
	return known.Whole && known.Version > f.BaseVersion && markdown.Same(Assemble(v.Ledger, id, known), drift.Now, key)
}

// WithText returns k with a sighting of a file's text. Of the earlier ones it keeps
// those that a view can still ask for: the first packet's, and the last before the
// model's turn, before its last edit and before now.
func WithText(k record.Knowledge, s record.Sighting, p record.Progress) record.Knowledge {
	earlier := k.File.Texts
	k.File.Texts = lo.Filter(earlier, func(old record.Sighting, i int) bool {
		next, replaced := lo.Find(earlier[i+1:], func(later record.Sighting) bool {
			return later.Arrived() && later.Main == old.Main && later.Runner == old.Runner
		})
		isLastBefore := func(step int) bool { return !old.Pending && old.Step <= step && step < next.Step }
		return !replaced || old.Via == record.ViaStart || isLastBefore(p.Turn) || isLastBefore(p.LastEdit)
	})
	k.File.Texts = append(k.File.Texts, s)
	return k
}
