package receipt

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// A file is an entry of a git tree. The zero file is an absent one.
type file struct{ name, mode, object string }

const (
	absentMode    = "000000"
	linkMode      = "120000"
	submoduleMode = "160000"
)

// idOf returns the id of the document that a file would be, if it could be one.
func idOf(name string) (string, bool) {
	id, err := charter.CleanID(name)
	return id, err == nil && !strings.Contains(name, `\`)
}

// A tree is the documents of one commit, with any that were put in their place.
type tree struct {
	*repo
	commit string
	files  map[string]file
	// replaced holds nil for a document that was taken out.
	replaced map[string]*charter.Edition
	// closed are the links and submodules, below which git lists nothing.
	closed map[string]bool

	sorted      []string
	superseders func(*charter.Edition) []string
}

// treeOf returns an empty tree for no commit.
func (r *repo) treeOf(commit string) *tree {
	t := &tree{repo: r, commit: commit, files: map[string]file{}, closed: map[string]bool{}}
	if commit == "" {
		return t
	}
	for _, record := range git.Records(r.run("", "ls-tree", "-r", "-z", "--full-tree", commit)) {
		about, name, _ := strings.Cut(record, "\t")
		f := file{name, about[:len(absentMode)], about[strings.LastIndexByte(about, ' ')+1:]}
		if f.mode == linkMode || f.mode == submoduleMode {
			t.closed[name] = true
		}
		if id, ok := r.wanted(name); ok && f.mode != submoduleMode {
			t.files[id] = f
		}
	}
	return t
}

func (r *repo) wanted(name string) (id string, ok bool) {
	if !r.wants(name) {
		return "", false
	}
	return idOf(name)
}

// with returns a copy of t that has these editions instead.
func (t *tree) with(editions map[string]*charter.Edition) *tree {
	return &tree{repo: t.repo, commit: t.commit, files: t.files, replaced: lo.Assign(t.replaced, editions)}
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

func (t *tree) get(id string) *charter.Edition {
	if e, ok := t.replaced[id]; ok {
		return e
	}
	return t.editionAt(t.commit, id, t.files[id])
}

// editionAt reads through a symbolic link, as a home does.
func (r *repo) editionAt(commit, id string, f file) *charter.Edition {
	switch f.mode {
	case "":
		return nil
	case linkMode:
		return r.edition(id, commit+":"+f.name)
	}
	return r.edition(id, f.object)
}

func (t *tree) reading(id string) charter.Reading {
	if t.superseders == nil {
		t.superseders = charter.Superseders(lo.FilterMap(t.ids(), func(id string, _ int) (*charter.Edition, bool) {
			if !charter.IsMarkdown(id) {
				return nil, false
			}
			return t.get(id), true
		}))
	}
	e := t.get(id)
	return charter.Reading{Edition: e, SupersededBy: t.superseders(e)}
}

// covered returns the ids in an extent.
func (t *tree) covered(x charter.Extent) []string {
	if id, _ := x.Path(); t.has(id) {
		return []string{id}
	}
	return lo.Filter(t.ids(), func(id string, _ int) bool { return x.Covers(id) })
}

func (t *tree) readings(x charter.Extent) []charter.Reading {
	return lo.Map(t.covered(x), func(id string, _ int) charter.Reading { return t.reading(id) })
}

// hash is what a trailer for s would hold, if readings were what the run saw.
func (s statement) hashOver(readings func(charter.Extent) []charter.Reading) string {
	return hashOf(lo.Map(s.extents, func(x charter.Extent, _ int) string { return x.Digest(readings(x)) }))
}

// before returns the tree as it was before a commit, whose result t must be.
func (t *tree) before(c commit) *tree {
	files := maps.Clone(t.files)
	for id, e := range c.edits {
		if files[id] = e.old; e.old == (file{}) {
			delete(files, id)
		}
	}
	return &tree{repo: t.repo, commit: c.parents[0], files: files}
}
