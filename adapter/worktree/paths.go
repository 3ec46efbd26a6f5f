package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
)

// A place is where a person typed paths.
type place struct {
	dir     string
	gitRoot string    // "" outside git
	ref     *namedRef // if the paths are meant at a ref
}

func newPlace(ctx context.Context, dir string) (place, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return place{}, err
	}
	checkout, _, err := Locate(ctx, abs)
	return place{dir: abspath.Resolve(abs), gitRoot: checkout.Root}, err
}

// root returns the folder from which ids count: git's root, else a folder that
// is a home already, else the one that holds the store, else the place itself.
func (p place) root(tracked []charter.Tracked) string {
	if p.gitRoot != "" {
		return p.gitRoot
	}
	for _, t := range tracked {
		if _, inside := relative(t.Location, p.dir); inside {
			return t.Location
		}
	}
	for dir := p.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, storeFolder)); err == nil && info.IsDir() {
			return dir
		}
	}
	return p.dir
}

// parse returns a typed path as a record at root, and whether anything is there.
// A name that exists is taken as it is, whatever characters it has.
func (p place) parse(root, typed string) (t charter.Tracked, exists bool, err error) {
	if typed == "" {
		return t, false, invalidf("a path is empty; name a folder, a file or a pattern")
	}
	literal, pattern := filepath.ToSlash(typed), ""
	if _, err := os.Lstat(abspath.Under(p.dir, typed)); err != nil {
		if i := strings.IndexAny(literal, wildcards); i >= 0 {
			cut := strings.LastIndexByte(literal[:i], '/') + 1
			literal, pattern = literal[:cut], literal[cut:]
		}
	}
	abs := abspath.Under(p.dir, literal)
	info, err := os.Stat(abs)
	exists, isDir := err == nil, err == nil && info.IsDir()
	if isDir {
		abs = abspath.Resolve(abs)
	} else { // a link to a file is a document under its own name
		abs = filepath.Join(abspath.Resolve(filepath.Dir(abs)), filepath.Base(abs))
	}
	id, inside := relative(root, abs)
	if !inside {
		return t, false, invalidf("%s lies outside %s, from which this project's ids count; name a path inside it", typed, root)
	}
	if id != "." {
		if id, err = charter.CleanID(id); err != nil {
			return t, false, err
		}
	}
	if isPrivate(id) {
		return t, false, invalidf("%s is git's or Charter's own; name another path", typed)
	}

	t = charter.Tracked{Path: id, Home: folderHome, Location: root, Folder: isDir && pattern == ""}
	if t.Folder {
		return t, true, nil
	}
	t.Path = escape(id)
	if pattern != "" {
		if _, err := matcher(pattern); err != nil {
			return t, false, err
		}
		if _, err := charter.CleanID("x/" + strings.TrimSuffix(pattern, "/")); err != nil {
			return t, false, invalidf("%s names a span, and only whole files are tracked; remove that", typed)
		}
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		t.Path = path.Join(t.Path, norm.NFC.String(pattern))
	}
	return t, exists, nil
}

// scopeOf returns the scope of all that t names.
func scopeOf(t charter.Tracked) string {
	if t.Folder {
		return escape(t.Path)
	}
	return t.Path
}

// covers reports whether all that t names is known to be tracked.
func (l layout) covers(t charter.Tracked) bool {
	// At its own home a file gets a record regardless, which sets git's ignore rules aside.
	if home := l.home(t.Path); isFile(t) && home != "" && home != homeOf(t) {
		return true
	}
	return slices.ContainsFunc(l, func(r rule) bool {
		return r.Path == t.Path && (r.Folder || !t.Folder) || r.Folder && t.Folder && within(t.Path, r.Path) && !r.excepts(t.Path)
	})
}

// overlaps reports whether r may hold something that t names.
func (r rule) overlaps(t charter.Tracked) bool {
	base := baseOf(t)
	switch {
	case r.excepts(base) || slices.Contains(r.Except, scopeOf(t)):
		return false
	case isFile(t) && path.Ext(t.Path) != "":
		return r.holds(t.Path)
	}
	return within(base, baseOf(r.Tracked)) && !isFile(r.Tracked) || within(baseOf(r.Tracked), base)
}
