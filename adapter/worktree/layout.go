package worktree

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store"
)

// These are the [charter.Tracked.Home] of this package's records. Their Location
// is a checkout's root or, for a ref, may be a bare repository. Each Except is a
// scope. Path is a scope too, unless it is a folder's.
const (
	folderHome  = "folder"
	refHomeKind = "ref"
)

// homeOf returns the key that the paths of one home share. A folder's is its location.
func homeOf(t charter.Tracked) string {
	if t.Ref == "" {
		return t.Location
	}
	return t.Location + "\x00" + t.Ref
}

const wildcards = "*?{}"

// escape returns the scope that spells a path.
var escape = strings.NewReplacer("*", "{*}", "?", "{?}", "{", "{{}", "}", "{}}").Replace

// A rule is a tracked path, ready to match ids.
type rule struct {
	charter.Tracked
	home    string
	matches func(id string) bool
	except  []func(id string) bool
	// strayedFrom is where a folder was tracked that followed the store, if it is not in the new place.
	strayedFrom string
}

// A layout says where each document lives: by the first rule that holds it, or
// else in the store.
type layout []rule

func newLayout(tracked []charter.Tracked) (layout, error) {
	return lo.MapErr(tracked, func(t charter.Tracked, _ int) (r rule, err error) {
		r.Tracked, r.home = t, homeOf(t)
		switch {
		case t.Home != lo.Ternary(t.Ref == "", folderHome, refHomeKind):
			return r, fmt.Errorf("%s is tracked at a home of the kind %q, which this program does not know; upgrade it", t.Path, t.Home)
		case t.Folder:
			r.matches = func(id string) bool { return within(id, t.Path) && markdown.Is(id) }
		case isFile(t):
			r.matches = func(id string) bool { return id == t.Path }
		default:
			if r.matches, err = matcher(t.Path); err != nil {
				return r, err
			}
		}
		r.except, err = lo.MapErr(t.Except, func(scope string, _ int) (func(string) bool, error) { return matcher(scope) })
		return r, err
	})
}

// amend returns the survey's record of the path at i, to be changed.
func (l layout) amend(s *store.ScanResult, i int) *charter.Tracked {
	if s.Tracked == nil {
		s.Tracked = lo.Map(l, func(r rule, _ int) charter.Tracked {
			r.Location = cmp.Or(r.strayedFrom, r.Location)
			return r.Tracked
		})
	}
	return &s.Tracked[i]
}

// matcher never takes its pattern for a "kind:" selector.
func matcher(pattern string) (func(id string) bool, error) {
	if known, ok := matchers.Load(pattern); ok {
		return known.(func(string) bool), nil
	}
	matches, err := charter.Matcher("./" + pattern)
	if err == nil {
		matchers.Store(pattern, matches)
	}
	return matches, err
}

// matchers has those of the tracked paths, since a layout is made for each id that a rule asks about.
var matchers sync.Map

func (r rule) excepts(id string) bool {
	return slices.ContainsFunc(r.except, func(matches func(string) bool) bool { return matches(id) })
}

func (r rule) holds(id string) bool { return r.matches(id) && !r.excepts(id) }

// holder returns the rule that holds id, or nil for the store.
func (l layout) holder(id string) *rule {
	for i := range l {
		if l[i].holds(id) && !isPrivate(id) {
			return &l[i]
		}
	}
	return nil
}

// home returns the key of the home that holds id, or "" for the store.
func (l layout) home(id string) string {
	if r := l.holder(id); r != nil {
		return r.home
	}
	return ""
}

// locations returns the homes that are folders.
func (l layout) locations() []string {
	return lo.Uniq(lo.FilterMap(l, func(r rule, _ int) (string, bool) { return r.Location, r.Ref == "" }))
}

// tops are the names at or below which all of a home's files lie.
func (l layout) tops(home string) []string {
	return outermost(lo.FilterMap(l, func(r rule, _ int) (string, bool) { return searchFrom(baseOf(r.Tracked)), r.home == home }))
}

// isFile reports whether t names one file, which is tracked even if git ignores it.
func isFile(t charter.Tracked) bool { return !t.Folder && !strings.ContainsAny(t.Path, wildcards) }

// baseOf returns the path at or below which all of t lies.
func baseOf(t charter.Tracked) string {
	if t.Folder {
		return t.Path
	}
	return upTo(t.Path, func(r rune) bool { return strings.ContainsRune(wildcards, r) })
}

// upTo cuts a path off before its first name that has such a character.
func upTo(p string, stop func(rune) bool) string {
	if i := strings.IndexFunc(p, stop); i >= 0 {
		return path.Dir(p[:i])
	}
	return p
}

// searchFrom returns a name on disk at or above the id, however its letters are composed there.
func searchFrom(id string) string {
	return upTo(id, func(r rune) bool { return r > unicode.MaxASCII })
}

// within reports whether p is dir or lies below it.
func within(p, dir string) bool {
	rest, ok := strings.CutPrefix(p, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// outermost drops the paths that lie below others.
func outermost(paths []string) []string {
	paths = lo.Uniq(paths)
	return lo.Reject(paths, func(p string, _ int) bool {
		return slices.ContainsFunc(paths, func(dir string) bool { return dir != p && within(p, dir) })
	})
}

// storeFolder holds the command line's store outside git.
const storeFolder = ".charter"

// isPrivate reports whether a path is git's or Charter's own, in any spelling
// that some file system takes for it.
func isPrivate(p string) bool {
	for name := range strings.SplitSeq(p, "/") {
		if !strings.HasPrefix(name, ".") && !strings.Contains(name, "~") {
			continue
		}
		name = strings.TrimRight(strings.ToLower(name), ". ")
		if name == ".git" || name == "git~1" || name == storeFolder || strings.HasPrefix(name, journalPrefix) {
			return true
		}
	}
	return false
}

// namesFile reports whether id is tracked by name, and so whatever git ignores.
func (l layout) namesFile(id string) bool {
	return slices.ContainsFunc(l, func(r rule) bool { return isFile(r.Tracked) && r.holds(id) })
}
