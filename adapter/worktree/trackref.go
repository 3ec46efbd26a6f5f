package worktree

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/store"
)

// TrackRef is [Home.Track] with a git ref for the home, such as "origin/main":
// the truth is then the files at that ref, as last fetched. No write to their
// documents is accepted, and every working file is a [charter.Copy].
//
// A document that was written to the store under such a path, and that the ref
// lacks, stays in the store.
func (h *Home) TrackRef(ctx context.Context, c *charter.Charter, dir, ref string, paths ...string) error {
	p, err := newPlace(ctx, dir)
	if err != nil {
		return err
	}
	if p.ref, err = refIn(ctx, lo.CoalesceOrEmpty(p.gitRoot, p.dir), ref); err != nil {
		return err
	}
	return h.track(ctx, c, p, paths)
}

func refIn(ctx context.Context, root, ref string) (*namedRef, error) {
	repo := repositoryAt(root)
	if repo == nil || !contains(root, ".git") {
		return nil, invalidf("%s is not in a git worktree, so it has no ref %s; work in one, or track the folder itself", root, ref)
	}
	return repo.findRef(ctx, ref)
}

// A namedRef is a ref that paths are about to be tracked at.
type namedRef struct {
	short, full, location string
	// isFolder has the paths that the ref holds, as a [charter.Tracked] would give them.
	isFolder map[string]bool
}

func (r *repository) findRef(ctx context.Context, typed string) (*namedRef, error) {
	found, err := git.RefsNamed(ctx, r.dir, typed)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, errorf(charter.ErrNotFound, "%s has no branch or tag %q; name one such as origin/main, which needs a commit and may need a fetch", r.dir, typed)
	case len(found) > 1:
		return nil, invalidf("%s may be %s; give the full name", typed, strings.Join(found, " or "))
	}
	tip, err := r.commitOf(ctx, found[0])
	if err != nil || tip == "" {
		return nil, lo.CoalesceOrEmpty(err, invalidf("%s does not lead to a commit; name a branch", typed))
	}
	tree, err := treeOf(ctx, r.dir, tip, []string{"."})
	ref := &namedRef{short: typed, full: found[0], location: r.location(), isFolder: map[string]bool{}}
	for name := range tree {
		id := norm.NFC.String(name)
		ref.isFolder[escape(id)] = false
		for dir := path.Dir(id); !ref.isFolder[dir]; dir = path.Dir(dir) {
			ref.isFolder[dir] = true
		}
	}
	return ref, err
}

// adopt moves a record that was made from the working files to the ref, and
// reports whether the ref has anything there.
func (ref *namedRef) adopt(t charter.Tracked, tracked []charter.Tracked) (_ charter.Tracked, exists bool) {
	t.Home, t.Location, t.Ref, t.Memo = refHomeKind, ref.location, ref.short, lo.Must(json.Marshal(trail{Name: ref.full}))
	for _, other := range tracked {
		switch {
		case other.Location != t.Location:
		case trailOf(other).Name == ref.full:
			t.Ref, t.Commit, t.Memo = other.Ref, other.Commit, other.Memo
		case other.Ref == t.Ref:
			t.Ref = ref.full
		}
	}
	isFolder, exists := ref.isFolder[t.Path]
	if exists {
		t.Folder = isFolder
	}
	return t, exists || !isFile(t) && ref.isFolder[baseOf(t)]
}

// adoptRef is [move.adopt] for a ref. It cannot give the store's documents files.
func (m *move) adoptRef(ctx context.Context, home refHome, r store.Reader, found *store.ScanResult) error {
	news, err := m.home.scanRef(ctx, home, r, !sameAt(home.key, m.before, m.after))
	if m.passesOver(home.key, err) {
		return nil
	}
	if err != nil {
		return err
	}
	news.addTo(found, m.after)
	k := comparison{reader: r}
	if k.docs, err = documentsAt(ctx, r, m.after, home.key); err != nil {
		return err
	}
	newcomers := lo.Filter(news.imports, func(i store.Import, _ int) bool {
		return k.docs[i.DocumentID].Exists() && i.Fault == "" && m.before.home(i.DocumentID) == ""
	})
	versions, err := k.currentVersions(ctx, lo.Map(newcomers, func(i store.Import, _ int) string { return i.DocumentID }))
	for _, i := range newcomers {
		switch v := versions[i.DocumentID]; {
		case !i.Deleted:
			m.notef("%s now has its text at %s; the store's is kept as version %d", i.DocumentID, home.Ref, v.Number)
		case v.Authority == charter.ByImport:
			m.notef("%s is not at %s, so it counts as deleted; its text is kept as version %d", i.DocumentID, home.Ref, v.Number)
		default:
			m.fileless = append(m.fileless, i)
		}
	}
	return err
}

// keepInStore makes exceptions of documents that a ref lacks.
func (m *move) keepInStore(docs []store.Import) {
	for _, doc := range docs {
		m.kept = append(m.kept, escape(doc.DocumentID))
		m.home.warnf("%s stays in the store, as %s has no such file; once it has, track it by name", doc.DocumentID, m.after.holder(doc.DocumentID).Ref)
	}
}

// releaseRef is [move.release] for a ref.
func (m *move) releaseRef(ctx context.Context, home refHome, r store.Reader, found *store.ScanResult) error {
	last, err := m.home.scanRef(ctx, home, r, false)
	if err != nil {
		m.notef(unreachableNote, home.Ref)
	}
	last.imports, err = m.withoutFaults(ctx, home.key, r, last.imports)
	last.addTo(found, m.after)
	return err
}
