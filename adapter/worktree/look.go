package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Look implements [charter.Home].
func (h *Home) Scan(ctx context.Context, tracked []charter.Tracked, r store.Reader, locked bool) (s store.ScanResult, err error) {
	l, err := h.layout(tracked)
	if err != nil {
		return s, err
	}
	if m, ok := ctx.Value(moveKey{}).(*move); ok {
		return m.look(ctx, l, r, locked)
	}
	for _, home := range l.refHomes() {
		found, err := h.lookAtRef(ctx, home, r, false)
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
		n, err := h.lookAt(ctx, l, location, r, locked)
		if why, held := errors.AsType[*holdError](err); held {
			n, err = h.heldWhole(ctx, l, location, r, why)
		}
		if err != nil {
			return s, err
		}
		s.Imports = append(s.Imports, n.imports...)
		h.recordHolds(&s, l, location, n.holds)
		recordBranch(ctx, &s, l, location, tracked)
	}
	return s, nil
}

// A look compares one checkout with the store.
type look struct {
	*folder
	comparison
	locked bool
	began  time.Time

	listing *listing
	files   []file
	known   map[string]reading
}

func (h *Home) lookAt(ctx context.Context, l layout, location string, r store.Reader, locked bool) (none news, err error) {
	f, err := openFolder(l, location)
	if err != nil {
		return none, err
	}
	defer f.close()
	if journals := f.journals(); len(journals) > 0 {
		if !locked {
			return none, record.ErrHomeMoved
		}
		if err := f.recover(ctx, journals, r); err != nil {
			return none, err
		}
	}
	k := &look{folder: f, comparison: comparison{home: h, reader: r}, locked: locked, began: h.now()}
	lull := k.lastLull()
	if lull.lasts(ctx) {
		return none, f.checkIdle()
	}
	for _, step := range []func(context.Context) error{k.survey, k.placeUnlisted, k.compare, k.catchConflicts, k.attribute} {
		if err := step(ctx); err != nil {
			return none, err
		}
	}
	// A rebase may have begun while the files were read.
	if err := f.checkIdle(); err != nil {
		return none, err
	}
	lull.renew(ctx)
	return news{k.imports, k.heldBack()}, nil
}

// heldBack returns what is held back of each tracked path, and warns of it.
func (k *look) heldBack() map[string]charter.Hold {
	holds := map[string]charter.Hold{}
	for _, id := range slices.Sorted(maps.Keys(k.listing.conflicts)) {
		k.home.warnf("%s: %v", id, errConflict)
		path := k.layout.holder(id).Path
		holds[path] = charter.Hold{Reason: conflictReason, DocumentIDs: append(holds[path].DocumentIDs, id)}
	}
	for _, m := range k.listing.missing {
		k.home.warnf("%v", m.why)
		holds[m.Path] = m.why.hold
	}
	return holds
}

// survey lists the files and the documents, side by side.
func (k *look) survey(ctx context.Context) (err error) {
	listed := make(chan error, 1)
	go func() {
		var err error
		if k.listing, err = k.list(ctx); err == nil {
			k.known = k.cache().load(k.folder)
			free := lo.OmitBy(k.listing.names, func(id, _ string) bool { return k.listing.checkFree(id) != nil })
			k.files = lo.MapToSlice(free, func(id, name string) file { return k.fileAt(ctx, id, name) })
		}
		listed <- err
	}()
	k.docs, err = documentsAt(ctx, k.reader, k.layout, k.location)
	if err := errors.Join(<-listed, err); err != nil {
		return err
	}
	if len(k.docs) > 1 && len(k.entries(".")) == 0 {
		return missingFolder(k.location, "it is empty, as when a disk is not mounted")
	}
	for _, warning := range k.listing.warnings {
		k.home.warnf("%s", warning)
	}
	gone := lo.PickBy(k.docs, func(id string, _ charter.Document) bool { return k.listing.whyMissing(id) != nil })
	k.imports = faultsOfMissing(gone)
	maps.DeleteFunc(k.docs, func(id string, _ charter.Document) bool { return lo.HasKey(gone, id) })
	return nil
}

func (k *look) cache() *statCache { return &k.home.memoryOf(k.location).hashes }

// A file is what is found under a document's name, before it is opened.
type file struct {
	id, name string
	stamp    stamp
	err      error
}

func (k *look) fileAt(ctx context.Context, id, name string) file {
	if k.listing.aliases[id] {
		return file{id: id, err: fs.ErrNotExist}
	}
	target, s, err := k.examine(ctx, name)
	return file{id, target, s, err}
}

// placeUnlisted has the files of unlisted documents looked for by name, so that
// a folder which git cannot enter deletes nothing. Where git ignores the path,
// a document that came from a file goes, and one that was written to the store stays.
func (k *look) placeUnlisted(ctx context.Context) error {
	unlisted := lo.FilterKeys(k.docs, func(id string, _ charter.Document) bool { return k.listing.names[id] == "" })
	ignored, err := k.listing.place(ctx, k.folder, unlisted)
	if err != nil {
		return err
	}
	for _, id := range unlisted {
		if !ignored[id] {
			k.files = append(k.files, k.fileAt(ctx, id, k.listing.names[id]))
		}
	}
	versions, err := k.currentVersions(ctx, lo.Keys(ignored))
	if err != nil {
		return err
	}
	for id := range ignored {
		if doc := k.docs[id]; versions[id].Authority == charter.ByImport {
			k.imports = append(k.imports, store.Import{DocumentID: id, Deleted: true})
		} else if doc.Fault != "" {
			cleared, err := asStored(ctx, k.reader, doc)
			if err != nil {
				return err
			}
			k.imports = append(k.imports, cleared)
		}
	}
	return nil
}

func (k *look) compare(ctx context.Context) error {
	var suspects []file
	for _, f := range k.files {
		switch r, cached := k.known[f.id]; {
		case f.err != nil:
			k.unreadable(f.id, f.err)
		case cached && r.Stamp == f.stamp && agrees(r, k.docs[f.id]):
			k.report(f.id, r, nil)
		default:
			suspects = append(suspects, f)
		}
	}

	fresh := map[string]reading{}
	for i, s := range suspects {
		if err := ctx.Err(); err != nil {
			return err
		}
		if content, _, err := k.read(s.name); err != nil {
			k.unreadable(s.id, err)
		} else {
			r := k.interpret(s, content)
			k.report(s.id, r, content)
			if s.stamp.settledBy(k.began) && r != k.known[s.id] {
				fresh[s.id] = r
			}
		}
		if !k.locked { // the look under the lock goes over the same files
			k.home.progress(i+1, len(suspects))
		}
	}
	k.cache().update(k.folder, fresh, k.listing.names)
	slices.SortFunc(k.imports, func(a, b store.Import) int { return strings.Compare(a.DocumentID, b.DocumentID) })
	return nil
}

// catchConflicts holds back the files that got a conflict after git had listed them.
func (k *look) catchConflicts(ctx context.Context) error {
	if k.gitDir == "" || !slices.ContainsFunc(k.imports, func(i store.Import) bool { return hasMarkers(i.Content) }) {
		return nil
	}
	again := newListing()
	if err := again.addFromGit(ctx, k.folder); err != nil {
		return err
	}
	maps.Copy(k.listing.conflicts, again.conflicts)
	k.imports = slices.DeleteFunc(k.imports, func(i store.Import) bool { return again.conflicts[i.DocumentID] })
	return nil
}

func (k *look) unreadable(id string, err error) {
	_, known := k.docs[id]
	_, system := errors.AsType[*fs.PathError](err)
	switch absent := isAbsent(err); {
	case absent && !known:
	case absent && k.listing.sparse[id]:
		k.report(id, reading{Fault: errSparse.Error()}, nil)
	case absent:
		k.imports = append(k.imports, store.Import{DocumentID: id, Deleted: true})
	case system:
		k.report(id, reading{Fault: fmt.Sprintf("it cannot be read (%v); make it readable, or remove it", cause(err))}, nil)
	default:
		k.report(id, reading{Fault: err.Error()}, nil)
	}
}
