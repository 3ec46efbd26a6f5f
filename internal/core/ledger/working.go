package ledger

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Saved is a file's content, not yet parsed. The zero Saved is no file.
type Saved struct {
	Text string
	// SHA256 is of the text or, if NoText, of the bytes. It is empty for a file that cannot be read.
	SHA256 string
	NoText bool
}

// NewSaved decodes a file's content; nil is no file.
func NewSaved(content []byte, readErr error) Saved {
	if content == nil || readErr != nil {
		return Saved{NoText: readErr != nil}
	}
	decoded, err := text.Decode(string(content))
	if err != nil {
		return Saved{SHA256: text.Hash(string(content)), NoText: true}
	}
	return Saved{Text: decoded, SHA256: text.Hash(decoded)}
}

// Parse returns a file's text with its spans, unless it could be no document.
func (l *Ledger) Parse(id string, s Saved) (b Body, ok bool) {
	if s.NoText || s.SHA256 == "" {
		return Body{}, !s.NoText
	}
	l.memo.hashes[s.Text] = s.SHA256
	b, err := l.NewBody(id, s.Text)
	return b, err == nil
}

// HasCheckout reports whether the home can read working files.
func (l *Ledger) HasCheckout() bool { return l.checkout() != nil }

func (l *Ledger) checkout() store.Checkout {
	home := l.Home
	if still, ok := home.(stillHome); ok {
		home = still.Home
	}
	c, _ := home.(store.Checkout)
	return c
}

// Working returns a file as it is now. A ledger reads each file once.
func (l *Ledger) Working(f record.File) Saved {
	if !l.HasCheckout() {
		return Saved{NoText: true}
	}
	saved := remember(l.working, f, func() Saved { return NewSaved(l.checkout().Read(f)) })
	l.workingHashes[f] = saved.SHA256
	return saved
}

// LoadWorkingHashes spares [Ledger.WorkingHash] reading those of the files that have not changed lately.
func (l *Ledger) LoadWorkingHashes(worktree string, paths []string) {
	paths = lo.Reject(paths, func(path string, _ int) bool {
		return lo.HasKey(l.workingHashes, record.File{Worktree: worktree, Path: path})
	})
	if l.HasCheckout() && len(paths) > 0 {
		for path, sha256 := range l.checkout().Hashes(worktree, paths) {
			l.workingHashes[record.File{Worktree: worktree, Path: path}] = sha256
		}
	}
}

// WorkingHash returns the SHA256 of [Ledger.Working].
func (l *Ledger) WorkingHash(f record.File) string {
	return remember(l.workingHashes, f, func() string { return l.Working(f).SHA256 })
}

// FilesRead lists the files that the ledger has looked at.
func (l *Ledger) FilesRead() []record.File { return lo.Keys(l.workingHashes) }

// StampOfFiles returns a hash of some files as they are now, or "" for none.
func (l *Ledger) StampOfFiles(files []record.File) string {
	if len(files) == 0 {
		return ""
	}
	return ident.Derive(slices.Sorted(slices.Values(lo.Map(files, func(f record.File, _ int) string { return f.Path + l.WorkingHash(f) })))...)
}

// Ignored returns those of the files whose texts and names are not to be kept.
func (l *Ledger) Ignored(files []record.File) []record.File {
	if l.Home == nil || len(files) == 0 {
		return nil
	}
	ignored, err := l.Home.Ignored(l.ctx, l.Project.Tracked, files)
	l.Fail(err)
	return ignored
}

// SpansOf returns a document's spans or, if there is none, those of the working file
// at that path: in the run's worktree, or where this process works, or in the tracked folder.
func (l *Ledger) SpansOf(id string) *markdown.Doc {
	if doc := l.Document(id); doc.Exists() || l.IsTracked(id) {
		return l.Current(doc).Spans
	}
	folder, _ := lo.Find(l.Project.Tracked, func(t record.Tracked) bool { return t.Ref == "" })
	for _, worktree := range lo.Uniq([]string{l.Worktree, "", folder.Location}) {
		if b, _ := l.Parse(id, l.Working(record.File{Worktree: worktree, Path: id})); b.Exists() {
			return b.Spans
		}
	}
	return nil
}

// Committed returns the files as their worktrees' HEADs have them.
func (l *Ledger) Committed(files []record.File) map[record.File]Saved {
	if !l.HasCheckout() || len(files) == 0 {
		return nil
	}
	found, err := l.checkout().Committed(l.ctx, files)
	l.Fail(err)
	return lo.MapValues(found, func(content []byte, _ record.File) Saved { return NewSaved(append([]byte{}, content...), nil) })
}

// Renamed returns the path to which git has renamed a file, or "".
func (l *Ledger) Renamed(f record.File) string {
	if !l.HasCheckout() {
		return ""
	}
	path, err := l.checkout().Renamed(l.ctx, f)
	l.Fail(err)
	return path
}

// Merged returns what the main branch has changed at these paths since a worktree parted from it.
func (l *Ledger) Merged(worktree string, paths []string) []CopyState {
	if !l.HasCheckout() {
		return nil
	}
	return l.compareToBase(l.checkout().Merged(l.ctx, l.Project.Tracked, worktree, paths))
}

// WorkingDrafts returns what the other worktrees are changing at these paths.
func (l *Ledger) WorkingDrafts(worktree string, paths []string) []CopyState {
	if !l.HasCheckout() {
		return nil
	}
	found := l.compareToBase(l.checkout().Drafts(l.ctx, l.Project.Tracked, worktree, paths))
	ignored := l.Ignored(lo.Map(found, func(s CopyState, _ int) record.File { return record.File{Worktree: s.Worktree, Path: s.DocumentID} }))
	return slices.DeleteFunc(found, func(s CopyState) bool {
		return slices.Contains(ignored, record.File{Worktree: s.Worktree, Path: s.DocumentID})
	})
}

func (l *Ledger) compareToBase(found []store.HomeCopy, err error) (states []CopyState) {
	l.Fail(err)
	for _, c := range found {
		file, fileErr := l.SavedBody(c.DocumentID, c.File)
		base, baseErr := l.SavedBody(c.DocumentID, c.Base)
		s := CopyState{Copy: record.Copy{DocumentID: c.DocumentID, Worktree: c.Worktree, Branch: c.Branch}, File: file, Base: base, Home: base}
		s.DraftKeys, s.Created, s.Deleted = markdown.Changed(base.Spans, file.Spans), !base.Exists(), !file.Exists()
		if s.Narrow(region.Region{Whole: true}); fileErr == nil && baseErr == nil && len(s.DraftKeys) > 0 {
			states = append(states, s)
		}
	}
	return states
}
