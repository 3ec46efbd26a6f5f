package worktree

import (
	"context"
	"strings"

	"github.com/charter/charter/adapter/internal/git"
)

// An index is what git knows of a checkout's files without being asked for their text.
type index struct {
	// blobs has every name. A file that may differ from what was staged has the zero blob.
	blobs map[string]blob
	// sparse are the names that git may have left out of the checkout.
	sparse map[string]bool
	// unmerged are those that have a conflict.
	unmerged map[string]bool
}

// indexOf lists the files at or below some names, less those that git ignores.
func indexOf(ctx context.Context, root string, names []string) (index, error) {
	out, err := git.Run(ctx, root, "", git.WithPaths(pathsCovering(names), "ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard")...)
	x := index{make(map[string]blob, strings.Count(out, "\x00")), map[string]bool{}, map[string]bool{}}
	for record := range strings.SplitSeq(out, "\x00") {
		// "? NAME", or "TAG MODE HASH STAGE", a tab and the name. A modified file comes again, tagged C.
		tag, rest, _ := strings.Cut(record, " ")
		about, name, _ := strings.Cut(rest, "\t")
		switch tag {
		case "":
		case "?":
			x.blobs[rest] = blob{}
		case "H":
			mode, rest, _ := strings.Cut(about, " ")
			hash, _, _ := strings.Cut(rest, " ")
			x.blobs[name] = blobOf(git.Entry{Mode: git.Mode(mode), Object: hash})
		case "M", "m":
			x.blobs[name], x.unmerged[name] = blob{}, true
		case "S", "s":
			x.blobs[name], x.sparse[name] = blob{}, true
		default: // modified, or one that git was told not to check
			x.blobs[name] = blob{}
		}
	}
	return x, err
}

// staged are the names in an index as git lists them: each has a tag and a space before it, and a NUL after it.
type staged string

// stagedIn asks git once for each state of a checkout's index.
func stagedIn(ctx context.Context, root, gitDir string) (staged, error) {
	answers, key, state := memoIn(commonDirOf(gitDir)), "staged "+gitDir, indexState(gitDir)
	if names, ok := answers.getAt(key, state); ok {
		return staged(names), nil
	}
	names, err := git.Run(ctx, root, "", "ls-files", "-z", "-t")
	if err == nil && indexState(gitDir) == state {
		answers.putAt(key, state, names)
	}
	return staged(names), err
}

// tagOf returns H for most names, M for one with a conflict, S for one outside a sparse
// checkout, and "" for one that is not there. It searches by halves, as git sorts them.
func (s staged) tagOf(name string) string {
	for rest := string(s); rest != ""; {
		start := strings.LastIndexByte(rest[:len(rest)/2], 0) + 1
		record, after, _ := strings.Cut(rest[start:], "\x00")
		switch tag, found, _ := strings.Cut(record, " "); strings.Compare(name, found) {
		case 0:
			return tag
		case 1:
			rest = after
		default:
			rest = rest[:start]
		}
	}
	return ""
}
