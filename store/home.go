package store

import (
	"context"
	"io/fs"

	"github.com/charter/charter/store/record"
)

// A Home keeps the documents whose truth lies outside the store, such as the
// files of a folder. Charter scans it before every call that reads or judges
// documents, and writes to it whatever it accepts. Package adapter/worktree
// has one.
type Home interface {
	// Scan returns how the tracked paths differ from what r holds. Charter
	// calls it in a read transaction and, if it found anything, again under the write
	// lock. Outside the lock it may return [record.ErrHomeMoved] to ask for that.
	Scan(ctx context.Context, tracked []record.Tracked, r Reader, locked bool) (ScanResult, error)

	// Write applies those of writes that the home holds, all or none. It runs
	// under the write lock, as the last step before the commit. If the home is
	// no longer as imported it returns [record.ErrHomeMoved], and Charter imports and
	// judges again.
	//
	// Charter calls settle, if not nil, once the lock is released. Unless that
	// says committed, the outcome is open, as after a crash: the next locked
	// Scan must undo the writes that the store does not hold.
	Write(ctx context.Context, tracked []record.Tracked, writes []HomeWrite) (settle func(committed bool), err error)

	// Holder returns the tracked path that holds a document, or would if it were
	// created, with its Location as it is now. It goes by the id alone.
	Holder(tracked []record.Tracked, id string) (t record.Tracked, ok bool, err error)

	// Copies returns the other copies of tracked documents. It may leave out those
	// that equal what r holds, and must leave out those that it cannot read.
	Copies(ctx context.Context, tracked []record.Tracked, r Reader, q CopyQuery) ([]HomeCopy, error)

	// Files returns those of the documents that the home has, as it keeps them.
	Files(ctx context.Context, tracked []record.Tracked, ids []string) ([]HomeFile, error)

	// Ignored returns those of the files that may be private, as those are that
	// git ignores. Charter stores neither their texts nor their names.
	Ignored(ctx context.Context, tracked []record.Tracked, files []record.File) ([]record.File, error)

	// Untracked returns those of the ids that name a file which is there, and
	// which the home does not hold. Charter creates no document with such an id.
	Untracked(ctx context.Context, tracked []record.Tracked, ids []string) ([]string, error)
}

// A ScanResult is what a scan of a [Home] found.
type ScanResult struct {
	Imports []Import
	// Commits are those that have come to hold documents which are Uncommitted.
	Commits []Commit
	// Tracked, unless nil, replaces the tracked paths in the same transaction.
	Tracked []record.Tracked
}

// A Commit holds a version of a document that was imported before it was committed.
type Commit struct {
	VersionKey
	Hash, Author, Subject string
}

// An Import is the state of one document at its home. It is subject to neither
// claims nor authority.
type Import struct {
	DocumentID string
	// Content is the file as it was saved.
	Content []byte
	Deleted bool
	// Fault says why the file could not be read. Charter finds for itself what
	// is wrong with Content.
	Fault string

	Actor, Commit, Summary string
}

// A HomeWrite is an accepted version on its way to a [Home].
type HomeWrite struct {
	Version record.Version
	Text    string
	// Replaces is the hash of the text that the home should hold now, or "" if
	// it should hold none.
	Replaces string
}

// A HomeCopy is a document's file in a worktree that is not its [Home].
type HomeCopy struct {
	DocumentID, Worktree, Branch string
	// File is the copy as it was saved, and Base the same file where the worktree
	// parted from the home. Each is nil if there is no such file.
	File, Base []byte
}

// A CopyQuery narrows charter.Charter.Copies. The zero value asks for all.
type CopyQuery struct {
	// DocumentIDs, unless nil, are the documents to look for. They need not exist.
	DocumentIDs []string
	// Worktree, unless empty, is the root of the one checkout to look in.
	Worktree string
	// DraftsOnly leaves out the copies that are only behind.
	DraftsOnly bool
}

// A HomeFile is a document as its [Home] keeps it.
type HomeFile struct {
	DocumentID string
	// Name is its path, which may compose its letters otherwise than the id does.
	Name    string
	Mode    fs.FileMode
	Content []byte
}
