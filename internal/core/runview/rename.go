package runview

import (
	"slices"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

// FollowRenames moves the run's reliance along with each file that git has renamed.
// It saves run if it stages anything.
func (v *View) FollowRenames(run *record.RunState) {
	for worktree, paths := range v.WatchedFiles() {
		v.DocumentsByID(paths)
		v.loadHashes(worktree, paths)
		for _, id := range paths {
			f := record.File{Worktree: worktree, Path: id}
			if !v.goneUnseen(f) || v.FileRegion(id).Empty() {
				continue
			}
			if to := v.Renamed(f); to != "" {
				v.Rename(f, to)
				v.AmendFile(to, func(k *record.FileKnowledge) { k.RenamedFrom = id })
				v.SaveRun(run)
			}
		}
	}
}

func (v *View) goneUnseen(f record.File) bool {
	if v.ByVersions(f) {
		doc := v.Document(f.Path)
		gone := doc.Deleted && v.Sighted(doc.ID, v.Seen).Version < doc.Version
		return gone || doc.Fault != "" && v.Working(f) == ledger.Saved{}
	}
	seen, _ := v.SeenText(f.Path, false)
	return seen != "" && v.WorkingHash(f) == "" && v.Working(f) == ledger.Saved{}
}

// Rename stages that what the run knows of a file is now about another path.
func (v *View) Rename(from record.File, to string) {
	seen, old := v.lastSeen(from), v.Known(from.Path).File
	_, base := v.FileBase(v.Document(from.Path))
	v.AmendFile(from.Path, func(f *record.FileKnowledge) { *f = record.FileKnowledge{Kept: f.Kept} })

	doc, k := v.Document(to), v.KnowledgeAbout(v.Run.ID, to)
	k.File = record.FileKnowledge{
		Worktree: from.Worktree, Whole: old.Whole, Spans: old.Spans, BaseSHA256: base.SHA256, BaseVersion: doc.Version, Unread: old.Unread,
		BaseWithOwnSHA256: old.BaseWithOwnSHA256, LeftSHA256: old.LeftSHA256, Own: old.Own, Uses: old.Uses, Kept: k.File.Kept,
		Lost: slices.Concat(k.File.Lost, old.Lost),
	}
	// It knew the text before it had this name, so this counts in whichever turn.
	s := record.Sighting{Via: record.ViaGlimpse, Version: doc.Version, Runner: v.Runner.Name}
	if doc.Exists() {
		k = With(k, s)
	}
	if _, atHome := v.PlaceOf(record.File{Worktree: from.Worktree, Path: to}); seen.Exists() && (!atHome || seen.SHA256 != doc.SHA256) {
		s.Version, s.SHA256 = 0, seen.SHA256
		k.File.Texts = []record.Sighting{s}
	}
	v.Knowledge.Put(k)
	v.KeepFile(to, seen)
}

// lastSeen returns the text that the run takes a file to have, if it relies on any of it.
func (v *View) lastSeen(f record.File) ledger.Body {
	if !v.ByVersions(f) || v.FileRegion(f.Path).Empty() {
		seen, _ := v.SeenText(f.Path, false)
		return v.Body(f.Path, seen)
	}
	b, _ := v.NewBody(f.Path, Assemble(v.Ledger, f.Path, v.KnownVersion(v.Document(f.Path), v.Seen)).Text())
	return b
}
