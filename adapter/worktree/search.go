package worktree

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// So many files can be read, or have their hashes looked up, in less time than git takes to say which have changed.
const (
	fewFiles       = 100
	maxHashedFiles = 2000
)

// searchIn returns one worktree's files that differ from the store.
func (s *search) searchIn(ctx context.Context, root string) (finds []find, err error) {
	f, err := openFolder(s.layout, root)
	if err != nil {
		return nil, err
	}
	defer f.close()
	if err := f.checkIdle(); err != nil {
		return nil, err
	}
	head, err := s.headOf(ctx, f)
	if err != nil {
		return nil, err
	}
	ids := s.ids
	if ids != nil && len(ids) <= maxHashedFiles {
		hashes := s.home.hashesIn(ctx, f, ids, s.home.now())
		ids = unlike(ids, hashes, lo.SliceToMap(ids, func(id string) (string, string) { return id, s.docs[id].SHA256 }))
		if s.draftsOnly && head != "" {
			ids = s.home.changedSinceParting(ctx, &workplace{f, s.repository, head}, s.tip, ids, hashes)
		}
	}
	few := s.ids != nil && len(ids) <= fewFiles
	if few {
		finds = s.differing(ctx, f, lo.SliceToMap(ids, func(id string) (string, suspect) { return id, suspect{name: f.spell(id)} }))
	}
	if !few || slices.ContainsFunc(finds, func(c find) bool { return s.isDoubtful(f, c) }) {
		suspects, err := s.suspects(ctx, f)
		if err != nil {
			return nil, err
		}
		finds = s.differing(ctx, f, suspects)
	}
	if len(finds) == 0 {
		return nil, nil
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
	return !s.docs[c.DocumentID].Exists() || c.File == nil && contains(f.gitDir, "info/sparse-checkout") || hasMarkers(c.File)
}

// A suspect is a file that may differ from its document.
type suspect struct {
	name string
	// listed says that git was asked, and blob is what the file is then known to hold.
	listed bool
	blob   blob
}

// suspects returns, by id, the files that git does not vouch for.
func (s *search) suspects(ctx context.Context, f *folder) (map[string]suspect, error) {
	x, err := indexOf(ctx, f.location, s.layout.tops(s.key))
	if err != nil {
		return nil, err
	}
	truth := s.truth()
	unlike := map[string]blob{}
	for name, b := range x.blobs {
		if !b.holdsSameAs(truth[name]) {
			unlike[name] = b
		}
	}
	names, _ := s.layout.namesIn(unlike, s.key)
	for id := range s.docs {
		if !lo.HasKey(x.blobs, id) && !lo.HasKey(names, id) {
			names[id] = f.spell(id)
		}
	}
	if s.ids != nil {
		names = lo.PickByKeys(names, s.ids)
	}
	names = lo.OmitBy(names, func(_, name string) bool { return x.unmerged[name] || x.sparse[name] && !contains(f.location, name) })
	return lo.MapValues(names, func(name, _ string) suspect { return suspect{name, true, x.blobs[name]} }), nil
}

// differing returns those of the suspects that differ from the store.
func (s *search) differing(ctx context.Context, f *folder, suspects map[string]suspect) (finds []find) {
	for id, file := range suspects {
		r := s.read(ctx, f, file)
		switch doc := s.docs[id]; {
		case isAbsent(r.err) && !doc.Exists():
		case r.err != nil && !isAbsent(r.err):
		case r.err == nil && doc.Exists() && r.sha256 == doc.SHA256:
		case s.livesInStore(doc):
		default:
			finds = append(finds, find{HomeCopy: store.HomeCopy{DocumentID: id, File: r.content}, suspect: file})
		}
	}
	return finds
}

// A readFile has the hash of its decoded text.
type readFile struct {
	object
	sha256 string
}

func (s *search) read(ctx context.Context, f *folder, file suspect) (r readFile) {
	if known, ok := s.staged.Load(file.blob); ok {
		return known.(readFile)
	}
	if r.content, r.err = f.contentOf(ctx, file.name); r.err != nil {
		return r
	}
	text, err := charter.Decode(r.content)
	r.sha256, r.err = hash([]byte(text)), err
	if file.blob.hash != "" && !file.blob.isLink() {
		s.staged.Store(file.blob, r)
	}
	return r
}

// livesInStore reports whether a folder has no file for a document, as git ignores its path.
func (s *search) livesInStore(doc charter.Document) bool {
	return s.key == s.dir && doc.Exists() && !contains(s.dir, doc.ID) && !contains(s.dir, norm.NFD.String(doc.ID))
}
