package worktree

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
)

// fewFiles can be read in less time than git takes to say which have changed.
const fewFiles = 100

// lookIn returns one worktree's files that differ from the store.
func (s *search) lookIn(ctx context.Context, root string) (finds []find, err error) {
	f, err := openFolder(s.layout, root)
	if err != nil {
		return nil, err
	}
	defer f.close()
	if err := f.checkIdle(); err != nil {
		return nil, err
	}
	few := s.ids != nil && len(s.ids) <= fewFiles
	if few {
		finds = s.differing(f, lo.SliceToMap(s.ids, func(id string) (string, string) { return id, "" }))
	}
	if !few || slices.ContainsFunc(finds, func(c find) bool { return s.isDoubtful(f, c) }) {
		suspects, err := s.suspects(ctx, f)
		if err != nil {
			return nil, err
		}
		finds = s.differing(f, suspects)
	}
	if len(finds) == 0 {
		return nil, nil
	}

	head, err := s.headOf(ctx, f)
	if err != nil {
		return nil, err
	}
	branch, err := Checkout{Root: root, CommonDir: s.common}.Branch(ctx)
	for i := range finds {
		const shortCommit = 7
		finds[i].head, finds[i].Worktree, finds[i].Branch = head, root, cmp.Or(branch, lo.Substring(head, 0, shortCommit))
	}
	return finds, err
}

// isDoubtful reports whether only git can tell that a find counts: a new file may
// be ignored, a missing one outside a sparse checkout, and markers a conflict.
func (s *search) isDoubtful(f *folder, c find) bool {
	return !s.docs[c.DocumentID].Exists() || c.File == nil && contains(f.gitDir, "info/sparse-checkout") || bytes.Contains(c.File, []byte("<<<<<<< "))
}

// suspects returns the ids whose files git does not vouch for, with their names if it has them.
func (s *search) suspects(ctx context.Context, f *folder) (map[string]string, error) {
	x, err := indexOf(ctx, f.location, s.layout.tops(s.key))
	if err != nil {
		return nil, err
	}
	truth := s.truth()
	suspects, _ := s.layout.namesIn(lo.OmitBy(x.blobs, func(name string, b blob) bool { return b.holdsSameAs(truth[name]) }), s.key)
	for id := range s.docs {
		if !lo.HasKey(x.blobs, id) && !lo.HasKey(suspects, id) && s.docs[id].Exists() {
			suspects[id] = ""
		}
	}
	if s.ids != nil {
		suspects = lo.PickByKeys(suspects, s.ids)
	}
	return lo.OmitBy(suspects, func(_, name string) bool { return x.sparse[name] && !contains(f.location, name) }), nil
}

// differing reads the files of some ids, and returns those that differ from the store.
func (s *search) differing(f *folder, names map[string]string) (finds []find) {
	for id, name := range names {
		if name == "" {
			name = f.spell(id)
		}
		doc := s.docs[id]
		content, err := f.contentOf(name)
		switch {
		case isAbsent(err) && !doc.Exists():
		case err != nil && !isAbsent(err):
		case err == nil && doc.Exists() && holdsText(content, doc.SHA256):
		case s.livesInStore(doc):
		default:
			finds = append(finds, find{HomeCopy: charter.HomeCopy{DocumentID: id, File: content}, name: name})
		}
	}
	return finds
}

// livesInStore reports whether a folder has no file for a document, as git ignores its path.
func (s *search) livesInStore(doc charter.Document) bool {
	return doc.Exists() && s.key == s.dir && !contains(s.dir, doc.ID) && !contains(s.dir, norm.NFD.String(doc.ID))
}
