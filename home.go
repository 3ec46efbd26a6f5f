package charter

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// A Home keeps the documents whose truth lies outside the store, such as the
// files of a folder. Charter looks at it before every call that reads or judges
// documents, and writes to it whatever it accepts. Package adapter/worktree
// has one.
type Home interface {
	// Look returns how the tracked paths differ from what r holds. Charter
	// calls it in a snapshot and, if it found anything, again under the write
	// lock. Outside the lock it may return [ErrHomeMoved] to ask for that.
	Look(ctx context.Context, tracked []Tracked, r Reader, locked bool) (Survey, error)

	// Write applies those of writes that the home holds, all or none. It runs
	// under the write lock, as the last step before the commit. If the home is
	// no longer as imported it returns [ErrHomeMoved], and Charter imports and
	// judges again.
	//
	// Charter calls settle, if not nil, once the lock is released. Unless that
	// says committed, the outcome is open, as after a crash: the next locked
	// Look must undo the writes that the store does not hold.
	Write(ctx context.Context, tracked []Tracked, writes []HomeWrite) (settle func(committed bool), err error)

	// Holder returns the tracked path that holds a document, or would if it were
	// created, with its Location as it is now. It goes by the id alone.
	Holder(tracked []Tracked, id string) (t Tracked, ok bool, err error)

	// Copies returns the other copies of tracked documents. It may leave out those
	// that equal what r holds, and must leave out those that it cannot read.
	Copies(ctx context.Context, tracked []Tracked, r Reader, q CopyQuery) ([]HomeCopy, error)

	// Files returns those of the documents that the home has, as it keeps them.
	Files(ctx context.Context, tracked []Tracked, ids []string) ([]HomeFile, error)

	// Ignored returns those of the files that may be private, as those are that
	// git ignores. Charter stores neither their texts nor their names.
	Ignored(ctx context.Context, tracked []Tracked, files []File) ([]File, error)

	// Untracked returns those of the ids that name a file which is there, and
	// which the home does not hold. Charter creates no document with such an id.
	Untracked(ctx context.Context, tracked []Tracked, ids []string) ([]string, error)
}

// ErrHomeMoved is how a [Home] asks to be looked at again, under the lock.
var ErrHomeMoved = errors.New("the tracked files kept changing during the write; try again")

// Tracked is a path whose documents live at a [Home]. Only the home interprets it.
type Tracked struct {
	// Path is a folder, a file or a pattern, as a document id.
	Path string `json:"path"`
	// Home is the kind of home, such as "folder", and Location is where it is.
	Home     string `json:"home"`
	Location string `json:"location"`
	// Ref is set if the truth is the files at this git ref, such as "origin/main".
	// Such a home takes no write. Commit is where the ref stood at the last import.
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Memo is whatever else the home has to remember of its last import.
	Memo json.RawMessage `json:"memo,omitempty"`
	// WithStore says that the store lies at Location too, and moves with it.
	WithStore bool `json:"withStore,omitempty"`
	// Folder says that Path is a folder, not a file or a pattern.
	Folder bool `json:"folder,omitempty"`
	// Except lists paths below Path whose documents live in the store.
	Except []string `json:"except,omitempty"`
	// Hold says what the last look could not import.
	Hold Hold `json:"hold,omitzero"`
}

// A Survey is what a look at a [Home] found.
type Survey struct {
	Imports []Import
	// Tracked, unless nil, replaces the tracked paths in the same transaction.
	Tracked []Tracked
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
	Version Version
	Text    string
	// Replaces is the hash of the text that the home should hold now, or "" if
	// it should hold none.
	Replaces string
}

// Holder returns the tracked path that holds a document, or would if it were
// created. ok is false if its home is the store.
func (c *Charter) Holder(ctx context.Context, path string) (t Tracked, ok bool, err error) {
	id, err := CleanID(path)
	if err != nil {
		return t, false, err
	}
	err = c.snapshot(ctx, func(l *ledger) error {
		t, ok = l.holder(id)
		return nil
	})
	return t, ok, err
}

func (l *ledger) holder(id string) (Tracked, bool) {
	if !l.hasHome() {
		return Tracked{}, false
	}
	t, ok, err := l.home.Holder(l.project.Tracked, id)
	l.fail(err)
	return t, ok
}

// hasHome reports whether there is a home to ask. It fails if there should be.
func (l *ledger) hasHome() bool {
	if len(l.project.Tracked) > 0 && l.home == nil {
		l.fail(errNoHome)
	}
	return len(l.project.Tracked) > 0 && l.err == nil
}

// Sync imports what has changed at the home, in one transaction. Calls that
// need it do so themselves.
func (c *Charter) Sync(ctx context.Context) error {
	c.lastLook.Store(time.Now().UnixNano())
	return c.update(ctx, operation{apply: c.importHome, blind: true, alone: true})
}

// Track replaces the tracked paths with what change makes of them, and imports
// from the result in the same transaction. change may be called more than once.
// The documents of a path that is no longer tracked stay, in the store; the home
// gets a last look, even if no path is left.
func (c *Charter) Track(ctx context.Context, change func([]Tracked) ([]Tracked, error)) error {
	return c.update(ctx, operation{blind: true, alone: true, apply: func(l *ledger) error {
		tracked, err := change(slices.Clone(l.project.Tracked))
		if err != nil {
			return err
		}
		hadHome := len(l.project.Tracked) > 0 && c.home != nil
		l.project.Tracked = tracked
		l.saveProject()
		if hadHome {
			return c.look(l)
		}
		return c.importHome(l)
	}})
}

var errNoHome = errors.New("this project's documents live in tracked files, which would be missed; pass a Home in the Options (see package adapter/worktree)")

func (c *Charter) importHome(l *ledger) error {
	if len(l.project.Tracked) == 0 {
		return nil
	}
	if c.home == nil {
		return errNoHome
	}
	return c.look(l)
}

func (c *Charter) look(l *ledger) error {
	found, err := c.home.Look(l.ctx, l.project.Tracked, l.reader, l.locked)
	if errors.Is(err, ErrHomeMoved) && !l.locked {
		l.writes++ // so that the operation goes on to take the lock
		return nil
	}
	if err != nil {
		return err
	}
	if found.Tracked != nil {
		l.project.Tracked = found.Tracked
		l.saveProject()
	}
	return l.applyImports(found.Imports)
}

func (l *ledger) applyImports(imports []Import) error {
	ids := lo.Map(imports, func(i Import, _ int) string { return i.DocumentID })
	for _, id := range ids {
		if clean, err := CleanID(id); err != nil || clean != id {
			return errorf(ErrInvalid, "the home gave %q, which is not a clean document id", id)
		}
	}
	l.documentsByID(ids)

	var revisions []revision
	faults := map[string]string{}
	for _, i := range imports {
		r := revision{id: i.DocumentID, atHome: true, by: Provenance{
			Actor: tidyLine(i.Actor, MaxNameSize), Authority: ByImport, Commit: tidyLine(i.Commit, MaxNameSize), Summary: tidyLine(i.Summary, maxToldSummary),
		}}
		fault := i.Fault
		if !i.Deleted && fault == "" {
			decoded, err := text.Decode(string(i.Content))
			if err == nil {
				r.body, err = l.newBody(r.id, decoded)
			}
			if err != nil {
				fault = err.Error()
			}
		}
		if faults[r.id] = fault; fault == "" {
			revisions = append(revisions, l.credited(r))
		}
	}
	twins := l.caseTwins(revisions)
	for id, twin := range twins {
		faults[id] = caseError(id, twin).Error()
	}
	l.revise(lo.Reject(revisions, func(r revision, _ int) bool { return twins[r.id] != "" }))
	for _, id := range ids {
		l.setFault(l.document(id), tidyLine(faults[id], maxToldSummary))
	}
	return nil
}

func (l *ledger) setFault(doc Document, fault string) {
	if doc.Fault == fault {
		return
	}
	doc.Fault = fault
	doc.Seq = l.emit(Event{
		Type:       lo.Ternary(fault == "", EventReadable, EventUnreadable),
		DocumentID: doc.ID,
		Provenance: Provenance{Authority: ByImport, Summary: fault},
	})
	l.documents.put(doc)
}

// writeHome hands the home the versions that did not come from it.
func (c *Charter) writeHome(l *ledger) (settle func(committed bool), err error) {
	if len(l.homeward) == 0 || len(l.project.Tracked) == 0 {
		return nil, nil
	}
	if c.home == nil {
		return nil, errNoHome
	}
	tidy, err := c.home.Write(l.ctx, l.project.Tracked, l.homeward)
	if tidy == nil && err != nil {
		return nil, err
	}
	return func(committed bool) {
		if tidy != nil {
			tidy(committed)
		}
		if !committed {
			// Put the files back now. If that fails too, the next call does it.
			_ = c.Sync(context.WithoutCancel(l.ctx))
		}
	}, err
}
