package charter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/pack"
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

// Selector returns a scope that covers the documents of a tracked path.
func (t Tracked) Selector() string {
	switch {
	case !t.Folder:
		return "./" + t.Path
	case t.Path == ".":
		return "**/*.{md,mdx,markdown}"
	}
	return scope.Literal(t.Path).String() + "/"
}

// placeOf says whether a file's path is tracked, and if so whether this file is the truth.
func (l *ledger) placeOf(f File) (tracked, atHome bool) {
	t, tracked := l.holder(f.Path)
	return tracked, tracked && t.Ref == "" && t.Location == f.Worktree
}

// lag returns how a copy of a document is behind its home, if it is.
func (l *ledger) lag(f File) (copyState, bool) {
	return lo.Find(l.copies(CopyQuery{DocumentIDs: []string{f.Path}, Worktree: f.Worktree}), func(c copyState) bool { return len(c.behind) > 0 })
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
	v.knowledge.put(v.ledger, k)
}

// A FileRead is a read that the runner has made with its own tools.
type FileRead struct {
	File
	// Content is the whole file as it was then, and may be as it was saved.
	Content []byte
	// Partial says that the runner was shown only some of it.
	Partial bool
}

// NoteRead records a read of a tracked file as a pulled one, so that the run
// relies on the document from then on. A partial read does not move what the run
// has seen. The packet is empty, unless the runner has to be told that the file
// is behind the document, or that the document is superseded. A read that adds
// nothing, or is of a file that is not tracked, delivers no packet.
func (r *Run) NoteRead(ctx context.Context, read FileRead, t Transport) (err error) {
	caps, capsErr := capabilitiesOf(t)
	if read.File, err = read.tidied(); cmp.Or(capsErr, err) != nil {
		return cmp.Or(capsErr, err)
	}
	var p *Packet
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) error {
		if p = nil; run.Phase != Open {
			return run.checkOpen()
		}
		if next := l.viewpoint(*run).through(caps).noteRead(read); next != nil {
			l.renew(*run)
			p = r.c.record(l, run, next, caps)
		}
		return nil
	})
	if err != nil || p == nil {
		return err
	}
	return r.handOver(ctx, p, t)
}

func (v *viewpoint) noteRead(read FileRead) *cut {
	doc, k := v.document(read.Path), v.known(read.Path)
	tracked, atHome := v.placeOf(read.File)
	if !tracked {
		return nil
	}
	text, _ := v.savedBody(doc.ID, read.Content) // One that cannot be a document is still relied on.
	again := slices.Contains(k.Pulled, "")
	if read.Partial && again {
		return nil
	}

	// from is the text that the runner has, if it lacks some of the document.
	from, behind := text, atHome && doc.Exists() && text.exists() && text.sha256 != doc.SHA256
	if !atHome {
		lag, lags := v.lag(read.File)
		from, behind = lag.base, lags
	}
	if p := v.sighted(doc.ID, v.held); again && !behind && k.File.BaseSHA256 == text.sha256 && (p.whole && p.version == doc.Version || !doc.Exists()) {
		return nil
	}
	if len(k.Pulled) == 0 {
		v.amendFile(doc.ID, func(f *FileKnowledge) { f.FirstRead = v.run.Progress.Steps + 1 })
	}
	if !read.Partial || k.File.BaseSHA256 == "" {
		v.amendFile(doc.ID, func(f *FileKnowledge) { f.BaseSHA256, f.BaseVersion, f.BaseGone = text.sha256, doc.Version, false })
		if text.sha256 != doc.SHA256 {
			v.keep(text)
		}
	}

	c, it := v.newCut(ViaPull, 0), v.readItem(doc, read.Partial)
	if by := doc.SupersededBy(); len(by) > 0 && !again {
		it.notice.Title = fmt.Sprintf("%s is superseded by %s", doc.ID, listOf(by))
	}
	if behind {
		it = v.withLag(c, it, v.lagOf(doc, from))
	}
	c.pulled, c.bare = map[string]string{doc.ID: ""}, it.size() == 0
	c.add(it)
	return c
}

func (v *viewpoint) readItem(doc Document, partial bool) item {
	it := item{Entry: Entry{DocumentID: doc.ID, Version: doc.Version, Form: FormFile, Role: cmp.Or(v.neverCut(doc.ID, doc.Kind), RoleReliedOn)}, via: ViaPull}
	if partial || doc.Fault != "" {
		it.Form, it.via = FormGlimpse, ""
		// Changes count from now, unless they did so already.
		if v.reliedOn(doc).empty() && !v.sighted(doc.ID, v.seen).whole {
			it.via = ViaGlimpse
		}
	}
	return it
}

// lagOf is the change from a text that is no longer the document's, with the
// events since it was, if that is not long ago.
func (l *ledger) lagOf(doc Document, from body) Change {
	recent := recentVersions(doc, 0, maxChangeEvents)
	l.loadVersions(recent)
	then, _, found := lo.FindLastIndexOf(recent, func(k VersionKey) bool { return l.version(doc.ID, k.Number).SHA256 == from.sha256 })
	return l.changeFrom(doc, lo.Ternary(found, then.Number, max(doc.Version-1, 0)), from)
}

// withLag adds to a read the changes that the file lacks. If they do not fit,
// later refreshes bring the document.
func (v *viewpoint) withLag(c *cut, it item, lag Change) item {
	spans := place(lag.DocumentID, spanKeys(lag.Spans))
	title := fmt.Sprintf("the file that you read is behind: %s is different in version %d, which is what holds", spans, lag.NewVersion)
	if v.document(lag.DocumentID).Deleted {
		title = fmt.Sprintf("the file that you read is behind: %s was deleted, and no longer holds", lag.DocumentID)
		lag.Diff = ""
	}
	told := it
	told.notice = pack.Block{Title: title + lo.Ternary(it.notice.Title == "", "", "; ") + it.notice.Title, Body: lag.history() + markdown.Terminated(lag.Diff)}
	told.eventIDs = lo.Map(lag.Events, func(e Event, _ int) int64 { return e.Seq })
	if len(lag.Diff) <= maxDiffSize && c.size()+told.size() <= v.transport.limit(v.run.Budget) {
		return told
	}
	it.Form, it.via, it.notice = FormGlimpse, "", pack.Block{Title: tidyLine(title, maxToldSummary/4) + "; its text follows"}
	c.owed = []string{it.DocumentID}
	return it
}
