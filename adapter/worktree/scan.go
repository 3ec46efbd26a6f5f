package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Scan implements [charter.Home].
func (h *Home) Scan(ctx context.Context, tracked []charter.Tracked, r store.Reader, locked bool) (s store.ScanResult, err error) {
	l, err := h.layout(tracked)
	if err != nil {
		return s, err
	}
	if m, ok := ctx.Value(moveKey{}).(*move); ok {
		return m.scan(ctx, l, r, locked)
	}
	for _, home := range l.refHomes() {
		found, err := h.scanRef(ctx, home, r, false)
		var n news
		if why, held := errors.AsType[*holdError](err); held {
			n, err = h.heldWhole(ctx, l, home.key, r, why)
		} else if err == nil && home.Hold.Missing {
			n.imports, err = backAtRef(ctx, home, r, found.imports)
		}
		if err != nil {
			return s, err
		}
		found.addTo(&s, l)
		s.Imports = append(s.Imports, n.imports...)
		h.recordHolds(&s, l, home.key, n.holds)
	}
	for _, location := range l.locations() {
		n, err := h.scanFolder(ctx, l, location, r, locked)
		if why, held := errors.AsType[*holdError](err); held {
			n, err = h.heldWhole(ctx, l, location, r, why)
		}
		if err != nil {
			return s, err
		}
		s.Imports, s.Commits = append(s.Imports, n.imports...), append(s.Commits, n.commits...)
		h.recordHolds(&s, l, location, n.holds)
		recordBranch(ctx, &s, l, location, tracked)
	}
	return s, nil
}

// A scan compares one checkout with the store.
type scan struct {
	*folder
	comparison
	resurvey
	locked bool
	// recovered says that it has put files back after a crash.
	recovered bool
	began     time.Time
	// headCommit is "" outside git, and before the first commit.
	headCommit func() string

	// The listing has at least the suspects, and files are those that may be imported.
	listing *listing
	files   []file
	found   map[string]entry // by id
	// fileless are the documents that live in the store, as git would ignore their files.
	fileless []string
	// uncommitted are the documents, deleted ones too, for which commits are looked for.
	uncommitted map[string]charter.Document
	commits     []store.Commit
}

func (h *Home) scanFolder(ctx context.Context, l layout, location string, r store.Reader, locked bool) (none news, err error) {
	f, err := openFolder(l, location)
	if err != nil {
		return none, err
	}
	defer f.close()
	journals := f.journals()
	if len(journals) > 0 {
		if !locked {
			return none, record.ErrHomeMoved
		}
		if err := f.recover(ctx, journals, r); err != nil {
			return none, err
		}
	}
	sc := &scan{
		folder: f, comparison: comparison{home: h, reader: r}, locked: locked, recovered: len(journals) > 0, began: h.now(), found: map[string]entry{},
		headCommit: sync.OnceValue(func() (commit string) {
			if repo := repositoryAt(location); repo != nil && f.gitDir != "" {
				commit, _ = repo.headOf(ctx, f)
			}
			return commit
		}),
	}
	for _, step := range []func(context.Context) error{sc.findSuspects, sc.checkListing, sc.placeUnlisted, sc.compare, sc.catchConflicts, sc.findCommits, sc.attribute} {
		if err := step(ctx); err != nil {
			return none, err
		}
	}
	// A rebase may have begun while the files were read.
	if err := f.checkIdle(); err != nil {
		return none, err
	}
	sc.keepSurvey(ctx)
	return news{imports: sc.imports, commits: sc.commits, holds: sc.heldBack()}, nil
}

// heldBack returns what is held back of each tracked path, and warns of it.
func (sc *scan) heldBack() map[string]charter.Hold {
	holds := map[string]charter.Hold{}
	for _, id := range slices.Sorted(maps.Keys(sc.listing.conflicts)) {
		sc.home.warnf("%s: %v", id, errConflict)
		path := sc.layout.holder(id).Path
		holds[path] = charter.Hold{Reason: conflictReason, DocumentIDs: append(holds[path].DocumentIDs, id)}
	}
	for _, m := range sc.listing.missing {
		sc.home.warnf("%v", m.why)
		holds[m.Path] = m.why.hold
	}
	return holds
}

// checkListing deals with what the listing could not reach.
func (sc *scan) checkListing(context.Context) error {
	if len(sc.docs) > 1 && len(sc.entries(".")) == 0 {
		return missingFolder(sc.location, "it is empty, as when a disk is not mounted")
	}
	for _, warning := range sc.listing.warnings {
		sc.home.warnf("%s", warning)
	}
	gone := lo.PickBy(sc.docs, func(id string, _ charter.Document) bool { return sc.listing.whyMissing(id) != nil })
	sc.imports, sc.faulty = faultsOfMissing(gone), lo.Keys(gone)
	maps.DeleteFunc(sc.docs, func(id string, _ charter.Document) bool { return lo.HasKey(gone, id) })
	return nil
}

// A file is what is found under a document's name, before it is opened.
type file struct {
	id, name string
	stamp    stamp
	err      error
}

func (sc *scan) fileAt(ctx context.Context, id, name string) file {
	if sc.listing.aliases[id] {
		return file{id: id, err: fs.ErrNotExist}
	}
	target, s, err := sc.examine(ctx, name)
	return file{id, target, s, err}
}

// placeUnlisted has the files of unlisted documents looked for by name, so that
// a folder which git cannot enter deletes nothing. Where git ignores the path,
// a document that came from a file goes, and one that was written to the store stays.
func (sc *scan) placeUnlisted(ctx context.Context) error {
	unlisted := lo.FilterKeys(sc.docs, func(id string, _ charter.Document) bool { return sc.listing.names[id] == "" })
	ignored, err := sc.listing.place(ctx, sc.folder, unlisted)
	if err != nil {
		return err
	}
	for _, id := range unlisted {
		if ignored[id] {
			sc.fileless = append(sc.fileless, id)
		} else {
			sc.files = append(sc.files, sc.fileAt(ctx, id, sc.listing.names[id]))
		}
	}
	versions, err := sc.currentVersions(ctx, lo.Keys(ignored))
	if err != nil {
		return err
	}
	for id := range ignored {
		if doc := sc.docs[id]; versions[id].Authority == charter.ByImport {
			sc.imports = append(sc.imports, store.Import{DocumentID: id, Deleted: true})
		} else if doc.Fault != "" {
			cleared, err := asStored(ctx, sc.reader, doc)
			if err != nil {
				return err
			}
			sc.imports = append(sc.imports, cleared)
		}
	}
	return nil
}

func (sc *scan) compare(ctx context.Context) error {
	var unread []file
	for _, f := range sc.files {
		doc, last := sc.docs[f.id], entry{}
		if i, listed := sc.last.file(f.id); listed {
			last = sc.last.files[i]
		}
		switch stored := (reading{lo.Ternary(doc.Fault == "", doc.SHA256, ""), doc.Fault}); {
		case f.err != nil:
			sc.unreadable(f, f.err)
		case isPresent(doc) && sc.entryOf(f, stored).content.matches(last.content):
			sc.note(f, stored, nil)
		default:
			unread = append(unread, f)
		}
	}
	for i, f := range unread {
		if err := ctx.Err(); err != nil {
			return err
		}
		if content, _, err := sc.read(f.name); err != nil {
			sc.unreadable(f, err)
		} else {
			sc.note(f, sc.interpret(f.id, content), content)
		}
		if !sc.locked { // the scan under the lock goes over the same files
			sc.home.progress(i+1, len(unread))
		}
	}
	slices.SortFunc(sc.imports, func(a, b store.Import) int { return strings.Compare(a.DocumentID, b.DocumentID) })
	return nil
}

func (sc *scan) entryOf(f file, r reading) entry {
	stamp := f.stamp.markAt(sc.began)
	return entry{sc.listing.names[f.id], stamp, stamp.with(r.SHA256, r.Fault)}
}

func (sc *scan) note(f file, r reading, content []byte) {
	sc.found[f.id] = sc.entryOf(f, r)
	sc.report(f.id, r, content)
}

// catchConflicts holds back the files that got a conflict after git had listed them.
func (sc *scan) catchConflicts(ctx context.Context) error {
	if sc.gitDir == "" || !slices.ContainsFunc(sc.imports, func(i store.Import) bool { return hasMarkers(i.Content) }) {
		return nil
	}
	again := newListing()
	if err := again.addFromGit(ctx, sc.folder, everywhere); err != nil {
		return err
	}
	maps.Copy(sc.listing.conflicts, again.conflicts)
	sc.imports = slices.DeleteFunc(sc.imports, func(i store.Import) bool { return again.conflicts[i.DocumentID] })
	return nil
}

func (sc *scan) unreadable(f file, err error) {
	id := f.id
	sc.found[id] = entry{name: sc.listing.names[id], stamp: lo.Ternary(isAbsent(f.err), f.stamp.markAt(sc.began), unknown)}
	_, known := sc.docs[id]
	_, system := errors.AsType[*fs.PathError](err)
	switch absent := isAbsent(err); {
	case absent && !known:
	case absent && sc.listing.sparse[id]:
		sc.report(id, reading{Fault: errSparse.Error()}, nil)
	case absent:
		sc.imports = append(sc.imports, store.Import{DocumentID: id, Deleted: true})
	case system:
		sc.report(id, reading{Fault: fmt.Sprintf("it cannot be read (%v); make it readable, or remove it", cause(err))}, nil)
	default:
		sc.report(id, reading{Fault: err.Error()}, nil)
	}
}
