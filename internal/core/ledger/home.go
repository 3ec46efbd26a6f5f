package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/onecall"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Sync implements charter.Charter.Sync.
func (db *DB) Sync(ctx context.Context) error {
	db.lastScan.Store(time.Now().UnixNano())
	return db.Update(onecall.Begin(ctx), Operation{Name: "Sync", Routine: true, Apply: db.importHome, SkipsHome: true, Alone: true})
}

// Track implements charter.Charter.Track.
func (db *DB) Track(ctx context.Context, change func([]record.Tracked) ([]record.Tracked, error)) error {
	return db.Update(ctx, Operation{Name: "Track", SkipsHome: true, Alone: true, Apply: func(l *Ledger) error {
		tracked, err := change(slices.Clone(l.Project.Tracked))
		if err != nil {
			return err
		}
		hadHome := len(l.Project.Tracked) > 0 && db.Home != nil
		l.Project.Tracked = tracked
		l.SaveProject()
		if hadHome {
			return db.scanHome(l)
		}
		return db.importHome(l)
	}})
}

// Holder implements charter.Charter.Holder.
func (db *DB) Holder(ctx context.Context, path string) (t record.Tracked, ok bool, err error) {
	id, err := check.CleanID(path)
	if err != nil {
		return t, false, err
	}
	err = db.Read(ctx, func(l *Ledger) error {
		t, ok = l.Holder(id)
		return nil
	})
	return t, ok, err
}

// Holder returns the tracked path that holds a document, or would if it were created.
func (l *Ledger) Holder(id string) (record.Tracked, bool) {
	if !l.HasHome() {
		return record.Tracked{}, false
	}
	t, ok, err := l.Home.Holder(l.Project.Tracked, id)
	l.Fail(err)
	return t, ok
}

// IsTracked reports whether a document lives at the home.
func (l *Ledger) IsTracked(id string) bool {
	_, ok := l.Holder(id)
	return ok
}

// IsHeldBack reports whether changes to a document's file are not being imported.
func (l *Ledger) IsHeldBack(id string) bool {
	t, _ := l.Holder(id)
	return t.Hold.Covers(id)
}

// RefOf returns the git ref that is a document's home, if one is.
func (l *Ledger) RefOf(id string) string {
	t, _ := l.Holder(id)
	return t.Ref
}

// HasHome reports whether there is a home to ask. It fails if there should be.
func (l *Ledger) HasHome() bool {
	if len(l.Project.Tracked) > 0 && l.Home == nil {
		l.Fail(errNoHome)
	}
	return len(l.Project.Tracked) > 0 && l.Err == nil
}

// HomeFiles returns those of the documents that the home has, as it keeps them.
func (l *Ledger) HomeFiles(ids []string) []store.HomeFile {
	if !l.HasHome() {
		return nil
	}
	files, err := l.Home.Files(l.ctx, l.Project.Tracked, ids)
	l.Fail(err)
	return files
}

var errNoHome = errors.New("this project's documents live in tracked files, which would be missed; pass a Home in the Options (see package adapter/worktree)")

func (db *DB) importHome(l *Ledger) error {
	if len(l.Project.Tracked) == 0 {
		return nil
	}
	if db.Home == nil {
		return errNoHome
	}
	return db.scanHome(l)
}

func (db *DB) scanHome(l *Ledger) error {
	found, err := db.Home.Scan(l.ctx, l.Project.Tracked, l.reader, l.Locked)
	if errors.Is(err, record.ErrHomeMoved) && !l.Locked {
		l.writes++ // so that the operation goes on to take the lock
		return nil
	}
	if err != nil {
		return err
	}
	if found.Tracked != nil {
		l.Project.Tracked = found.Tracked
		l.SaveProject()
	}
	l.applyCommits(found.Commits)
	return l.applyImports(found.Imports)
}

func (l *Ledger) applyImports(imports []store.Import) error {
	ids := lo.Map(imports, func(i store.Import, _ int) string { return i.DocumentID })
	for _, id := range ids {
		if clean, err := check.CleanID(id); err != nil || clean != id {
			return check.Errorf(record.ErrInvalid, "the home gave %q, which is not a clean document id", id)
		}
	}
	l.DocumentsByID(ids)
	l.LoadClaimsOn(ids...)

	var revisions []Revision
	faults := map[string]string{}
	for _, i := range imports {
		r := Revision{ID: i.DocumentID, atHome: true, By: imported(i.Commit, i.Actor, i.Summary)}
		fault := i.Fault
		if !i.Deleted && fault == "" {
			decoded, err := text.Decode(string(i.Content))
			if err == nil {
				r.Body, err = l.NewBody(r.ID, decoded)
			}
			if err != nil {
				fault = err.Error()
			}
		}
		if faults[r.ID] = fault; fault == "" {
			revisions = append(revisions, l.credited(r))
		}
	}
	twins := l.caseTwins(revisions)
	for id, twin := range twins {
		faults[id] = caseError(id, twin).Error()
	}
	l.Revise(lo.Reject(revisions, func(r Revision, _ int) bool { return twins[r.ID] != "" }))
	for _, id := range ids {
		l.setFault(l.Document(id), words.Line(faults[id], words.MaxSummary))
	}
	return nil
}

func (l *Ledger) setFault(doc record.Document, fault string) {
	if doc.Fault == fault {
		return
	}
	doc.Fault = fault
	doc.Seq = l.Emit(record.Event{
		Type:       lo.Ternary(fault == "", record.EventReadable, record.EventUnreadable),
		DocumentID: doc.ID,
		Provenance: record.Provenance{Authority: record.ByImport, Summary: fault},
	})
	l.Documents.Put(doc)
}

// writeHome hands the home the versions that did not come from it.
func (db *DB) writeHome(l *Ledger) (settle func(committed bool), err error) {
	if len(l.homeward) == 0 || len(l.Project.Tracked) == 0 {
		return nil, nil
	}
	if db.Home == nil {
		return nil, errNoHome
	}
	tidy, err := db.Home.Write(l.ctx, l.Project.Tracked, l.homeward)
	if tidy == nil && err != nil {
		return nil, err
	}
	return func(committed bool) {
		if tidy != nil {
			tidy(committed)
		}
		if !committed {
			// Put the files back now. If that fails too, the next call does it.
			_ = db.Sync(context.WithoutCancel(l.ctx))
		}
	}, err
}
