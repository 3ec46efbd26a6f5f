package receipt

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/core/reliance"
	"github.com/charter/charter/internal/text/markdown"
)

// A tree is the documents of one commit, with any that were put in their place.
type tree struct {
	*repo
	commit string
	files  map[string]git.Entry
	// replaced holds nil for a document that was taken out.
	replaced map[string]*reliance.ParsedText
	// closed are the links and submodules, below which git lists nothing.
	closed map[string]bool

	sorted []string
	// superseders and firstSuperseders are set when first needed.
	superseders, firstSuperseders *map[string][]string
}

// treeOf returns an empty tree for no commit.
func (r *repo) treeOf(commit string) *tree {
	t := &tree{repo: r, commit: commit, files: map[string]git.Entry{}, closed: map[string]bool{}}
	if commit == "" {
		return t
	}
	entries, err := git.Tree(r.ctx, r.dir, commit, []string{"."})
	r.fail(err)
	for _, e := range entries {
		if e.Mode == git.Link || e.Mode == git.Submodule {
			t.closed[e.Name] = true
		}
		if id, ok := r.wanted(e.Name); ok && e.Mode != git.Submodule {
			t.files[id] = e
		}
	}
	return t
}

// with returns a copy of t that has these texts instead.
func (t *tree) with(texts map[string]*reliance.ParsedText) *tree {
	return &tree{repo: t.repo, commit: t.commit, files: t.files, replaced: lo.Assign(t.replaced, texts)}
}

func (t *tree) has(id string) bool {
	if e, ok := t.replaced[id]; ok {
		return e != nil
	}
	return lo.HasKey(t.files, id)
}

func (t *tree) ids() []string {
	if t.sorted == nil {
		t.sorted = lo.Filter(lo.Union(lo.Keys(t.files), lo.Keys(t.replaced)), func(id string, _ int) bool { return t.has(id) })
		slices.Sort(t.sorted)
	}
	return t.sorted
}

func (t *tree) get(id string) *reliance.ParsedText {
	if e, ok := t.replaced[id]; ok {
		return e
	}
	return t.textAt(t.commit, id, t.files[id])
}

func (t *tree) allMarkdown() []*reliance.ParsedText {
	ids := lo.Filter(t.ids(), func(id string, _ int) bool { return markdown.Is(id) })
	t.load(t.commit, lo.PickByKeys(t.files, ids))
	return lo.Map(ids, func(id string, _ int) *reliance.ParsedText { return t.get(id) })
}

func (t *tree) reading(id string) reliance.Reading {
	if t.superseders == nil {
		t.superseders = new(reliance.Superseders(t.allMarkdown()...))
	}
	return reliance.Reading{Text: t.get(id), SupersededBy: (*t.superseders)[id]}
}

// firstDigest is for a receipt of the first release.
func (t *tree) firstDigest(x reliance.PathScope) string {
	if t.firstSuperseders == nil {
		t.firstSuperseders = new(reliance.FirstSuperseders(t.allMarkdown()...))
	}
	return x.FirstDigest(lo.Map(t.covered(x), func(id string, _ int) reliance.Reading {
		return reliance.Reading{Text: t.get(id), SupersededBy: (*t.firstSuperseders)[id]}
	}))
}

// covered returns the ids in a scope.
func (t *tree) covered(x reliance.PathScope) []string {
	if id, _ := x.Path(); t.has(id) {
		return []string{id}
	}
	return lo.Filter(t.ids(), func(id string, _ int) bool { return x.Covers(id) })
}

func (t *tree) readings(x reliance.PathScope) []reliance.Reading {
	return lo.Map(t.covered(x), func(id string, _ int) reliance.Reading { return t.reading(id) })
}

// before returns the tree as it was before a commit, whose result t must be.
func (t *tree) before(c commit) *tree {
	files := maps.Clone(t.files)
	for id, e := range c.edits {
		if files[id] = e.old; e.old == (git.Entry{}) {
			delete(files, id)
		}
	}
	return &tree{repo: t.repo, commit: c.parents[0], files: files}
}
