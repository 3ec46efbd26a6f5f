package charter

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/text"
)

// A Copy is a tracked document's file in a git worktree that is not its home,
// where the two differ. With a ref for a home, every working file is a copy.
// Copies inform, and never change a verdict.
type Copy struct {
	DocumentID string `json:"documentId"`
	// Worktree is the checkout's root: absolute, with no symbolic links.
	Worktree string `json:"worktree"`
	// Branch is the short name of its branch or, if it is on none, of its commit.
	Branch string `json:"branch"`
	// Draft names the spans in which the file differs from both the home and
	// their merge base, and Behind those in which the home differs from both.
	// A span that each side changed in its own way is in both lists.
	Draft  []string `json:"draft,omitempty"`
	Behind []string `json:"behind,omitempty"`
	// Created and Deleted say that the draft adds or removes the file itself.
	Created bool `json:"created,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
}

// IsDraft reports whether the worktree is changing the document.
func (c Copy) IsDraft() bool { return len(c.Draft) > 0 || c.Created || c.Deleted }

// A HomeCopy is a document's file in a worktree that is not its [Home].
type HomeCopy struct {
	DocumentID, Worktree, Branch string
	// File is the copy as it was saved, and Base the same file where the worktree
	// parted from the home. Each is nil if there is no such file.
	File, Base []byte
}

// A CopyQuery narrows [Charter.Copies]. The zero value asks for all.
type CopyQuery struct {
	// DocumentIDs, unless nil, are the documents to look for. They need not exist.
	DocumentIDs []string
	// Worktree, unless empty, is the root of the one checkout to look in.
	Worktree string
}

// Copies returns the copies that differ from their homes, ordered by document
// and worktree. It passes over a worktree that is missing or in the middle of a
// rebase, and a file that has a conflict or cannot be a document.
func (c *Charter) Copies(ctx context.Context, q CopyQuery) (copies []Copy, err error) {
	if len(q.DocumentIDs) > 0 {
		if q.DocumentIDs, err = cleanIDs(q.DocumentIDs); err != nil {
			return nil, err
		}
	}
	err = c.view(ctx, func(l *ledger) error {
		copies = plainCopies(l.copies(q))
		return nil
	})
	return copies, err
}

// Copies is [Charter.Copies] for the spans that the run relies on.
func (r *Run) Copies(ctx context.Context) (copies []Copy, err error) {
	err = r.c.view(ctx, func(l *ledger) error {
		run, err := l.run(r.id)
		if err != nil {
			return err
		}
		copies = plainCopies(l.viewpoint(run).copiesReliedOn())
		return nil
	})
	return copies, err
}

// A copyState is a copy with the three texts that were compared.
type copyState struct {
	Copy
	draft, behind    []markdown.Key
	file, base, home body
}

func plainCopies(states []copyState) []Copy {
	return lo.Map(states, func(s copyState, _ int) Copy { return s.Copy })
}

func (l *ledger) copies(q CopyQuery) []copyState {
	if q.DocumentIDs != nil && len(q.DocumentIDs) == 0 || !l.hasHome() {
		return nil
	}
	found, err := l.home.Copies(l.ctx, l.project.Tracked, l.reader, q)
	l.fail(err)
	docs := l.documentsByID(lo.Map(found, func(c HomeCopy, _ int) string { return c.DocumentID }))
	l.loadTexts(lo.Map(docs, func(d Document, _ int) string { return d.SHA256 }))

	var states []copyState
	earlier := map[string][]int{} // by document: the first copy of each kind, as many are alike
	compared := make([]copyState, len(found))
	for i, c := range found {
		twin, ok := lo.Find(earlier[c.DocumentID], func(j int) bool { return sameFile(c.File, found[j].File) && sameFile(c.Base, found[j].Base) })
		if !ok {
			twin, compared[i] = i, l.compareCopy(c, docs[i])
			earlier[c.DocumentID] = append(earlier[c.DocumentID], i)
		}
		if s := compared[twin]; s.differs() {
			s.Worktree, s.Branch = c.Worktree, c.Branch
			states = append(states, s)
		}
	}
	slices.SortFunc(states, func(a, b copyState) int {
		return cmp.Or(cmp.Compare(a.DocumentID, b.DocumentID), cmp.Compare(a.Worktree, b.Worktree))
	})
	return states
}

func sameFile(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// compareCopy finds no difference if either side cannot be a document.
func (l *ledger) compareCopy(c HomeCopy, doc Document) copyState {
	file, err := l.savedBody(doc.ID, c.File)
	if err != nil || doc.Fault != "" {
		return copyState{}
	}
	base := file
	if !sameFile(c.Base, c.File) {
		base, _ = l.savedBody(doc.ID, c.Base) // What was no document counts as absent.
	}
	s := copyState{Copy: Copy{DocumentID: doc.ID}, file: file, base: base, home: l.current(doc)}
	s.draft, s.behind = differsFromBoth(file, s.home, base), differsFromBoth(s.home, file, base)
	s.Created = file.exists() && !base.exists() && !s.home.exists()
	s.Deleted = !file.exists() && base.exists() && s.home.exists()
	s.narrow(region{whole: true})
	return s
}

func (c Copy) differs() bool { return c.IsDraft() || len(c.Behind) > 0 }

// differsFromBoth returns the spans in which a is like neither of the others.
func differsFromBoth(a, other, base body) []markdown.Key {
	if a.sha256 == base.sha256 || a.sha256 == other.sha256 {
		return nil
	}
	apart := markdown.Changed(other.spans, a.spans)
	if other.sha256 == base.sha256 {
		return apart
	}
	return intersect(apart, markdown.Changed(base.spans, a.spans))
}

// narrow leaves only the spans that lie in a region.
func (s *copyState) narrow(r region) {
	versions := []*markdown.Doc{s.file.spans, s.base.spans, s.home.spans}
	s.draft, s.behind = r.among(s.draft, versions...), r.among(s.behind, versions...)
	s.Draft, s.Behind = keyStrings(s.draft), keyStrings(s.behind)
	if !r.whole && len(s.draft) == 0 {
		s.Created, s.Deleted = false, false
	}
}

// savedBody parses a file's content; nil is no file.
func (l *ledger) savedBody(id string, content []byte) (body, error) {
	if content == nil {
		return body{}, nil
	}
	decoded, err := text.Decode(string(content))
	if err != nil {
		return body{}, err
	}
	return l.newBody(id, decoded)
}
