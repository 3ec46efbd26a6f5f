package guard

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/internal/text/shell"
)

// Bounds on the search for the files that one call names.
const (
	maxBases    = 32      // folders from which a word is tried
	maxPatterns = 256     // that are expanded, counted once for each such folder
	maxEntries  = 200_000 // that patterns may list
	maxBraces   = 4       // in a pattern, since the matcher's time is exponential in them
)

// names gathers what the words of a call stand for, as absolute paths in their order.
type names struct {
	project project
	// bases are the folders from which a word may start.
	bases []string
	// files are named singly, and matched by a pattern.
	files, matched, folders []string

	tried             map[string]bool
	listings          map[string]map[string]bool
	patterns, entries int
}

// newNames tries words before and after each cd, as a program may report the folder
// in which a command began or the one in which it ended.
func newNames(p project, dir string, entered []string) *names {
	n := &names{project: p, tried: map[string]bool{}, listings: map[string]map[string]bool{}}
	n.startFrom(dir)
	for _, folder := range entered {
		n.startFrom(absolute(dir, folder))
	}
	return n
}

func (n *names) startFrom(folders ...string) {
	n.bases = lo.Slice(lo.Union(n.bases, folders), 0, maxBases)
}

// arguments adds the words that the shell's own rules make paths or patterns.
func (n *names) arguments(ctx context.Context, dir string, named []shell.Path) {
	for _, name := range named {
		if name.Glob {
			n.pattern(ctx, dir, name.Name)
		}
		n.word(dir, name.Name)
	}
}

// text adds any word of a text.
func (n *names) text(ctx context.Context, text string) {
	for _, word := range shell.Words(text) {
		// A star with no name beside it is more likely a product or a comment.
		isPattern := strings.ContainsAny(word, "*?{") && strings.ContainsAny(word, "./") && strings.ContainsFunc(word, unicode.IsLetter)
		for _, base := range n.bases {
			if n.word(base, word); isPattern {
				n.pattern(ctx, base, word)
			}
		}
	}
}

func (n *names) word(base, word string) {
	if !n.mayExist(base, word) {
		return
	}
	path := absolute(base, word)
	if n.tried[path] {
		return
	}
	n.tried[path] = true
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.IsDir():
		n.folders = append(n.folders, path)
	case info.Mode().IsRegular():
		n.files = append(n.files, path)
	}
}

// mayExist rules out most words by one listing of their folder, where each would take a system call.
func (n *names) mayExist(base, word string) bool {
	first, _, _ := strings.Cut(path.Clean(filepath.ToSlash(word)), "/")
	if filepath.IsAbs(word) || slices.Contains([]string{".", "..", "~"}, first) || strings.ContainsAny(first, "*?[{") {
		return true
	}
	listing, listed := n.listings[base]
	if !listed {
		entries, _ := os.ReadDir(base) // What cannot be listed holds nothing.
		// Some file systems take no heed of case.
		listing = lo.SliceToMap(entries, func(e os.DirEntry) (string, bool) { return strings.ToLower(e.Name()), true })
		n.listings[base] = listing
	}
	return listing[strings.ToLower(first)]
}

// pattern looks only inside the project, so that "/**/*.go" costs nothing.
func (n *names) pattern(ctx context.Context, base, pattern string) {
	key := base + "\x00" + pattern
	if n.tried[key] || n.patterns >= maxPatterns || !doublestar.ValidatePattern(pattern) || !n.mayExist(base, pattern) {
		return
	}
	n.tried[key] = true
	if folder, _ := doublestar.SplitPattern(pattern); n.project.worktreeOf(ctx, abspath.Resolve(absolute(base, folder))) == "" {
		return
	}
	n.patterns++
	folders, files := lo.FilterReject(glob(base, pattern, &n.entries), func(path string, _ int) bool { return isFolder(path) })
	n.folders, n.matched = append(n.folders, folders...), append(n.matched, files...)
}

// glob returns a pattern's matches. It adds to entries what it lists, and stops at [maxEntries].
func glob(base, pattern string, entries *int) []string {
	if strings.Count(pattern, "{") > maxBraces {
		return nil
	}
	folder, rest := doublestar.SplitPattern(pattern)
	folder = absolute(base, folder)
	// A bad pattern matches nothing.
	matches, _ := doublestar.Glob(boundedFS{os.DirFS(folder), entries}, rest, doublestar.WithNoFollow(), doublestar.WithNoHidden())
	return lo.Map(matches, func(match string, _ int) string { return filepath.Join(folder, match) })
}

// A boundedFS lists no more folders once it has given [maxEntries].
type boundedFS struct {
	fs.FS
	entries *int
}

func (b boundedFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(b.FS, name) }

func (b boundedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if *b.entries >= maxEntries {
		return nil, nil
	}
	entries, err := fs.ReadDir(b.FS, name)
	*b.entries += len(entries)
	return entries, err
}
