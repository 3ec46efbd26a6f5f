package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter/adapter/internal/git"

	"github.com/charter/charter/adapter/internal/abspath"
)

// A listing is the files that a checkout may hold of the tracked paths. Some
// may be gone: git lists its index too.
type listing struct {
	names   map[string]string // by id
	sparse  map[string]bool   // ids that git may have left out of the checkout
	aliases map[string]bool   // ids whose name would lead to a file of another case
	// conflicts are the ids that git has as unmerged.
	conflicts map[string]bool
	missing   []missingRule
	warnings  []string
	// repositories are the nested ones, which git does not enter.
	repositories []string
	// fromGit is git's answer as it came.
	fromGit staged
}

// A missingRule is a tracked path whose folder is gone.
type missingRule struct {
	rule
	why *holdError
}

func newListing() *listing {
	return &listing{names: map[string]string{}, sparse: map[string]bool{}, aliases: map[string]bool{}, conflicts: map[string]bool{}}
}

// checkFree fails for a document that is held back.
func (l *listing) checkFree(id string) error {
	if l.conflicts[id] {
		return errConflict
	}
	return l.whyMissing(id)
}

func (l *listing) whyMissing(id string) error {
	if m, found := lo.Find(l.missing, func(m missingRule) bool { return m.holds(id) }); found {
		return m.why
	}
	return nil
}

func (f *folder) list(ctx context.Context) (*listing, error) { return f.listWithin(ctx, everywhere) }

// listWithin may leave out the files that lie in none of these folders.
func (f *folder) listWithin(ctx context.Context, dirs []string) (*listing, error) {
	if err := f.checkIdle(); err != nil {
		return nil, err
	}
	l := newListing()
	for _, r := range f.rules {
		if !isFile(r.Tracked) {
			err := f.checkPresent(ctx, r)
			if why, held := errors.AsType[*holdError](err); held {
				l.missing = append(l.missing, missingRule{r, why})
			} else if err != nil {
				return nil, err
			}
		} else if name, found := f.nameOf(r.Path); found {
			l.add(f, name)
		}
	}
	if f.gitDir != "" {
		return l, l.addFromGit(ctx, f, dirs)
	}
	for _, r := range f.rules {
		if !isFile(r.Tracked) {
			l.addByWalking(f, baseOf(r.Tracked))
		}
	}
	return l, ctx.Err()
}

func (f *folder) topsWithin(dirs []string) []string {
	return lo.Ternary(slices.Equal(dirs, everywhere), f.layout.tops(f.location), dirs)
}

// checkPresent tells a folder that was deleted from one that is out of reach.
func (f *folder) checkPresent(ctx context.Context, r rule) error {
	id := baseOf(r.Tracked)
	name, _ := f.nameOf(id)
	info, err := f.root.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return nil
	case err != nil && !isAbsent(err):
		return missingFolder(f.abs(name), cause(err).Error())
	case r.strayedFrom != "":
		return missingFolder(f.abs(name), "it was tracked in "+r.strayedFrom+", and did not come here with the store")
	case f.gitDir == "":
		return missingFolder(f.abs(name), "no such folder")
	}
	committed, err := f.namesAtHead(ctx, searchFrom(id))
	if lo.SomeBy(committed, func(name string) bool { return strings.HasPrefix(norm.NFC.String(name), id+"/") }) {
		return missingFolder(f.abs(name), "HEAD still has it; if it is meant to go, commit that")
	}
	return err
}

// add takes note of a name if it is one of the home's, and then returns its id.
func (l *listing) add(f *folder, name string) (id string, held bool) {
	if id = norm.NFC.String(name); !f.holds(id) {
		return "", false
	}
	if warning := unfitName(name, id); warning != "" {
		l.warnings = append(l.warnings, warning)
		return "", false
	}
	if _, taken := l.names[id]; taken {
		l.addTwin(f, id, name)
	} else {
		l.names[id] = name
	}
	return id, true
}

// addTwin settles between names that differ only in how their letters are composed.
func (l *listing) addTwin(f *folder, id, name string) {
	if name == l.names[id] {
		return
	}
	held, err := os.Lstat(f.abs(l.names[id]))
	if err != nil {
		l.names[id] = name
		return
	}
	if other, err := os.Lstat(f.abs(name)); err == nil && !os.SameFile(held, other) {
		l.warnings = append(l.warnings, twinWarning(prefer(l.names, id, name), id))
	}
}

func (l *listing) addFromGit(ctx context.Context, f *folder, dirs []string) error {
	out, err := git.Run(ctx, f.location, "", git.WithPaths(f.topsWithin(dirs), "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")...)
	l.fromGit = staged(out)
	for _, record := range git.Records(out) {
		tag, name, _ := strings.Cut(record, " ")
		if strings.HasSuffix(name, "/") {
			l.repositories = append(l.repositories, path.Clean(name))
			continue
		}
		switch id, held := l.add(f, name); {
		case held && tag == "S":
			l.sparse[id] = true
		case held && tag == "M":
			l.conflicts[id] = true
		}
	}
	return err
}

func (l *listing) addByWalking(f *folder, base string) {
	top, _ := f.nameOf(base)
	_ = fs.WalkDir(f.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case isAbsent(err):
		case err != nil:
			l.warnings = append(l.warnings, fmt.Sprintf("the folder %q cannot be read: %v", name, cause(err)))
			return fs.SkipDir
		case !entry.IsDir():
			l.add(f, name)
		case isPrivate(name):
			return fs.SkipDir
		}
		return nil
	})
}

// place finds the names of ids that were not listed, and adds them. It returns
// those that git would not list even if they had a file, which live in the store.
func (l *listing) place(ctx context.Context, f *folder, ids []string) (ignored map[string]bool, err error) {
	ignored = map[string]bool{}
	asked := map[string]string{}
	for _, id := range ids {
		if l.names[id] != "" {
			continue
		}
		name, _ := f.nameOf(id)
		l.names[id], l.aliases[id] = name, f.isAlias(name)
		switch {
		case f.gitDir == "" || f.isLinked(path.Dir(name)):
		case f.layout.namesFile(id):
		case inOtherRepository(f.location, path.Dir(name)):
			ignored[id] = true
		default:
			asked["./"+name] = id // "./" keeps a leading colon literal
		}
	}
	if len(asked) > 0 {
		var out string
		out, err = git.Ask(ctx, f.location, strings.Join(slices.Collect(maps.Keys(asked)), "\x00")+"\x00", "check-ignore", "--no-index", "--stdin", "-z")
		for _, name := range git.Records(out) {
			ignored[asked[name]] = true
		}
	}
	maps.DeleteFunc(l.names, func(id, _ string) bool { return ignored[id] })
	return ignored, err
}

func inOtherRepository(location, dir string) bool { return repositoryOf(location, dir) != "." }

// repositoryOf returns the root of the innermost nested repository that holds dir, or else ".".
func repositoryOf(location, dir string) string {
	for ; dir != "."; dir = path.Dir(dir) {
		if gitDir, _ := gitDirOf(abspath.Under(location, dir)); gitDir != "" {
			break
		}
	}
	return dir
}
