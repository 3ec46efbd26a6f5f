package charter

import (
	"context"
	"errors"

	"github.com/charter/charter/internal/core/fileguard"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/lifecycle"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Home keeps the documents whose truth lies outside the store, such as the
// files of a folder. Charter scans it before every call that reads or judges
// documents, and writes to it whatever it accepts. Package adapter/worktree
// has one.
type Home = store.Home

// Tracked is a path whose documents live at a [Home]. Only the home interprets it.
type Tracked = record.Tracked

// A Hold says that a tracked path's files are in no state to be imported, as
// during a rebase. Their documents stay as last imported, and runs are told so.
// The zero Hold holds nothing back.
type Hold = record.Hold

// Track replaces the tracked paths with what change makes of them, and imports
// from the result in the same transaction. change may be called more than once.
// The documents of a path that is no longer tracked stay, in the store; the home
// gets a last scan, even if no path is left.
func (c *Charter) Track(ctx context.Context, change func([]Tracked) ([]Tracked, error)) error {
	return c.db().Track(ctx, change)
}

// Sync imports what has changed at the home, in one transaction, and ends the runs
// that are idle. Calls that need either do it themselves.
func (c *Charter) Sync(ctx context.Context) error {
	return errors.Join(c.db().Sync(ctx), lifecycle.EndIdle(ctx, c.db()))
}

// Holder returns the tracked path that holds a document, or would if it were
// created. ok is false if its home is the store.
func (c *Charter) Holder(ctx context.Context, path string) (t Tracked, ok bool, err error) {
	return c.db().Holder(ctx, path)
}

// A Copy is a tracked document's file in a git worktree that is not its home,
// where the two differ. With a ref for a home, every working file is a copy.
// Copies inform, and never change a verdict.
type Copy = record.Copy

// A CopyQuery narrows [Charter.Copies]. The zero value asks for all.
type CopyQuery = store.CopyQuery

// Copies returns the copies that differ from their homes, ordered by document
// and worktree. It passes over a worktree that is missing or in the middle of a
// rebase, and a file that has a conflict or cannot be a document.
func (c *Charter) Copies(ctx context.Context, q CopyQuery) ([]Copy, error) {
	return inspect.Copies(ctx, c.db(), q)
}

// Copies is [Charter.Copies] for the spans that the run relies on.
func (r *Run) Copies(ctx context.Context) ([]Copy, error) {
	return inspect.CopiesOfRun(ctx, r.handle())
}

// A Patch is a refused proposal's writes to tracked documents, for git apply at
// the root of a worktree.
type Patch = record.Patch

// Patch returns the run's last refused proposal as a patch against the files at
// the home. It is merged onto them as by [Run.Rebase], so it undoes nobody's
// later change, and it fails where that would conflict. It leaves out a document
// that the run has written since, and changes nothing.
func (r *Run) Patch(ctx context.Context) (Patch, error) {
	return submit.Patch(ctx, r.handle())
}

// A File is a path in one checkout, which a runner reads and edits with its own
// tools. It may be a document at its home, a copy of one, or any other file.
type File = record.File

// A Loss is a change that a run has undone, or made where it may not, and has yet to put right.
type Loss = record.Loss

// Means is the way in which a tool call comes to change a file.
type Means = record.Means

// The means of a [FileEdit], beside a plain write.
const (
	ByRevert  = record.ByRevert  // git puts the file back, along with others
	ByScript  = record.ByScript  // a script names it singly, and may write it
	ByPattern = record.ByPattern // a script names it only by a glob or a folder
)

// A FileRead is a read that the runner has made with its own tools.
type FileRead = record.FileRead

// NoteReads records what the runner's own tools have shown it of files, tracked or
// not. The run relies from then on on the spans that hold those lines, and has seen
// the spans that were shown whole. The transport gets a packet only if the runner
// has to be told something, as that a file is behind its document or is superseded.
// Of a file that is no text, or that the [Home] ignores, only a hash is kept.
//
// Once every line has been shown, at once or in pieces, the run relies on the whole file.
// A change to a span stays unseen if a later read shows only a part of that span. The run
// follows a rename that git has staged or committed, or that the runner made with mv. For
// each path, it watches the worktree in which it last read or edited it.
func (r *Run) NoteReads(ctx context.Context, reads []FileRead, t Transport) error {
	return fileguard.NoteReads(ctx, r.handle(), reads, t)
}

// Redact returns the reads with a hash in place of the content of each file that
// the [Home] ignores. [Run.NoteReads] does that itself; this is for a caller
// that saves reads, to note them later.
func (c *Charter) Redact(ctx context.Context, reads []FileRead) ([]FileRead, error) {
	return fileguard.Redact(ctx, c.db(), reads)
}

// A FileEdit is a change that the runner is about to make with its own tools.
type FileEdit = record.FileEdit

// Permit judges edits that the runner will make itself, by the table in
// docs/checkout.md. If it allows them, their files are reserved until [Run.Settle], or
// for 30 seconds. A refusal comes as a [*RefusalError] and is kept, unless its
// remedy is [RemedyRetry]. The caller owes the runner its diffs, and a refresh.
//
// A file that was deleted or emptied, or a log that keeps growing, cannot be read again,
// so there the first denial stands for the read. While a tracked file is unreadable, an
// edit of some of its lines is allowed, to mend it.
func (r *Run) Permit(ctx context.Context, edits []FileEdit) (RunFreshness, error) {
	return fileguard.Permit(ctx, r.handle(), edits)
}

// Settle ends the reservations that [Run.Permit] made for these edits. If they
// were made, it records each as the run's own: a version at a document's home, a
// draft in a copy, and otherwise a touched path. It judges nothing, since the
// files have changed already, and passes over an edit that was never permitted. If an
// edit has undone someone's change, that text is kept, and the next refresh says so.
func (r *Run) Settle(ctx context.Context, edits []FileEdit, made bool) error {
	return fileguard.Settle(ctx, r.handle(), edits, made)
}

// SettleCall is [Run.Settle] for all the edits that were permitted under one [FileEdit.Call].
func (r *Run) SettleCall(ctx context.Context, call string, made bool) error {
	return fileguard.SettleCall(ctx, r.handle(), call, made)
}

// PermitStop judges a runner that is about to stop. A [*RefusalError] sends it back to
// work, once for each cause. The caller then owes it the findings, and a refresh. Once a run
// with a [Request.Parent] may stop, the parent takes on its reliance and its edits.
func (r *Run) PermitStop(ctx context.Context) (RunFreshness, error) {
	return fileguard.PermitStop(ctx, r.handle())
}
