package store

import (
	"context"

	"github.com/charter/charter/store/record"
)

// A Checkout reads the working files that runs have read or written, whether or not
// they are tracked. Charter asks only for those, and never writes one. A [Home] that
// is also a Checkout has them protected; package adapter/worktree has one.
//
// Outside git, only Read finds anything.
type Checkout interface {
	// Read returns a file as it is saved, or nil if there is none. With no Worktree it
	// is in the checkout where this process works. A folder, and a link out of the
	// checkout or to an ignored file, count as none. For a file past
	// [record.MaxFileSize] it returns a NUL byte and a hash, which is no text either.
	Read(f record.File) ([]byte, error)

	// Hashes returns by path the hash of the text that Read would give, or "" for no file,
	// where it can tell that at less cost. It leaves out the others.
	Hashes(worktree string, paths []string) map[string]string
	// Committed returns those of the files that their worktree's HEAD has, as they are there.
	Committed(ctx context.Context, files []record.File) (map[record.File][]byte, error)

	// Renamed returns the present path of a file that is gone, if git has staged or
	// committed a rename of it, and otherwise "".
	Renamed(ctx context.Context, f record.File) (string, error)

	// Merged returns those of the paths that the main branch has changed since its merge
	// base with a worktree's HEAD. File is the main branch's, and Base the merge base's.
	// If paths are tracked at a ref, that ref is the main branch.
	Merged(ctx context.Context, tracked []record.Tracked, worktree string, paths []string) ([]HomeCopy, error)

	// Drafts returns the files at these paths in the repository's other worktrees, where
	// they differ from the main branch, from this worktree's, and from Base: the file at
	// the merge base of the two worktrees' HEADs.
	Drafts(ctx context.Context, tracked []record.Tracked, worktree string, paths []string) ([]HomeCopy, error)
}
