package charter

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// A File is a path in one checkout, which a runner reads and edits with its own
// tools. It may be a document at its home, a copy of one, or any other file.
type File struct {
	// Worktree is the checkout's absolute root, and Path the way from there.
	Worktree string `json:"worktree"`
	Path     string `json:"path"`
}

func (f File) tidied() (_ File, err error) {
	if f.Worktree == "" {
		return f, errorf(ErrInvalid, "the file %.80q names no worktree; give its checkout's root", f.Path)
	}
	f.Path, err = CleanID(f.Path)
	return f, cmp.Or(err, checkPlace(f.Worktree, ""))
}

const anyMarkdown = "**/*.{md,mdx,markdown}"

// Selector returns a scope that covers the documents of a tracked path.
func (t Tracked) Selector() string {
	switch {
	case !t.Folder:
		return "./" + t.Path
	case t.Path == ".":
		return anyMarkdown
	}
	return scope.Literal(t.Path).String() + "/"
}

// placeOf says whether a file's path is tracked, and if so whether this file is the truth.
func (l *ledger) placeOf(f File) (tracked, atHome bool) {
	t, tracked := l.holder(f.Path)
	return tracked, tracked && t.Ref == "" && t.Location == f.Worktree
}

// copiesOf returns those of the files that are copies, and differ from their homes.
func (l *ledger) copiesOf(files ...File) map[File]copyState {
	copies := map[File]copyState{}
	elsewhere := lo.Filter(files, func(f File, _ int) bool { tracked, atHome := l.placeOf(f); return tracked && !atHome })
	for worktree, group := range lo.GroupBy(elsewhere, func(f File) string { return f.Worktree }) {
		ids := sortedUnion(lo.Map(group, func(f File, _ int) string { return f.Path }))
		for _, c := range l.copies(CopyQuery{DocumentIDs: ids, Worktree: worktree}) {
			copies[File{worktree, c.DocumentID}] = c
		}
	}
	return copies
}

// lagOf is the change from a text that is no longer the document's. dated says
// that it was a recent version, which the change's events then start from.
func (l *ledger) lagOf(doc Document, from body) (lag Change, dated bool) {
	recent := recentVersions(doc, 0, maxChangeEvents)
	l.loadVersions(recent)
	then, _, dated := lo.FindLastIndexOf(recent, func(k VersionKey) bool { return l.version(doc.ID, k.Number).SHA256 == from.sha256 })
	return l.changeFrom(doc, lo.Ternary(dated, then.Number, max(doc.Version-1, 0)), from), dated
}

// oweText holds back the run's edits until refreshes have brought a document,
// unless the runner has it.
func (v *viewpoint) oweText(doc Document) {
	if p := v.sighted(doc.ID, v.held); doc.Exists() && !p.whole {
		v.amendFile(doc.ID, func(f *FileKnowledge) { f.Owed = true })
	}
}

// withoutOwnDraft takes out of a drift what the run itself drafted, and has since
// reached the home as it left it.
func (v *viewpoint) withoutOwnDraft(doc Document, d drift) drift {
	file := v.known(doc.ID).File
	if len(file.Drafted) == 0 || !d.edited() {
		return d
	}
	left := v.body(doc.ID, file.LeftSHA256)
	own := lo.Filter(spanKeys(file.Drafted), func(key markdown.Key, _ int) bool { return markdown.Same(left.spans, d.now, key) })
	d.spans, d.existence = lo.Without(d.spans, own...), d.existence && left.sha256 != doc.SHA256
	return d
}

// fileBase is the text that the runner takes a file to have: its last read or,
// failing that, what Charter gave it.
func (v *viewpoint) fileBase(doc Document) (number int, b body) {
	if file := v.known(doc.ID).File; file.BaseSHA256 != "" || file.BaseGone {
		return file.BaseVersion, v.body(doc.ID, file.BaseSHA256)
	}
	if v.sighted(doc.ID, v.had).whole {
		return v.defaultBase(doc)
	}
	return 0, body{}
}

func (v *viewpoint) amendFile(id string, change func(*FileKnowledge)) {
	k := v.knowledgeAbout(v.run.ID, id)
	change(&k.File)
	v.knowledge.put(k)
}
