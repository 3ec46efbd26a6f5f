package worktree

import (
	"context"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/onecall"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
)

// A resurvey makes the next survey from the last, and so finds what a scan has to look at.
type resurvey struct {
	last *survey
	next survey
	// suspects are the ids at which a file and a document may differ. With all, any may.
	suspects map[string]bool
	all      bool
	// revisited are those of the suspects whose documents, or HEAD, may have changed.
	revisited map[string]bool
	// changes counts the documents that have changed in the store, at whichever home.
	changes int
	// relisted are the folders below which the files were listed again, if any were.
	relisted []string
}

// maxOtherChanges is how many changes to other homes' documents are passed over before the survey is renewed.
const maxOtherChanges = 200

// findSuspects narrows the scan to the files and the documents that may differ.
func (sc *scan) findSuspects(ctx context.Context) error {
	memory := sc.home.memoryOf(sc.location)
	if sc.last = memory.survey.Load(); sc.last == nil {
		sc.last = loadSurvey(sc.cacheFile(surveyFile))
	}
	sc.next, sc.suspects, sc.revisited = *sc.last, map[string]bool{}, map[string]bool{}
	sc.next.Rules = sc.layout.sum()
	if err := sc.suspectChangedDocuments(ctx); err != nil {
		return err
	}
	sweeps := sc.recovered || !onecall.Covers(ctx, sc.last.swept)
	if sweeps {
		sc.next.swept = time.Now()
	}
	if len(sc.last.Uncommitted) > 0 && sc.headCommit() != sc.last.Head {
		sc.revisit(sc.last.Uncommitted...)
	}
	if stale := sc.staleFolders(ctx, sweeps); len(stale) > 0 {
		if err := sc.listAgain(ctx, stale); err != nil {
			return err
		}
	} else {
		sc.keepListing(sweeps)
	}
	// Only git can tell a file that was deleted from one that it has left out.
	unexplained := func(f file) bool {
		return isAbsent(f.err) && lo.HasKey(sc.docs, f.id) && !withinAny(sc.listing.names[f.id], sc.relisted)
	}
	if err := sc.examineSuspects(ctx); err != nil || !slices.ContainsFunc(sc.files, unexplained) {
		return err
	}
	if err := sc.listAgain(ctx, everywhere); err != nil {
		return err
	}
	return sc.examineSuspects(ctx)
}

func (sc *scan) keepListing(sweeps bool) {
	if sc.listing = newListing(); sweeps {
		sc.suspectChangedFiles(true)
	}
	for id := range sc.suspects {
		if i, found := sc.last.file(id); found {
			sc.listing.names[id] = sc.last.files[i].name
		}
	}
}

// sum covers all of a layout that decides which files a folder holds.
func (l layout) sum() string {
	rules := fmt.Appendf(nil, "%q", settingsEnvironment())
	for _, r := range l {
		rules = fmt.Appendf(rules, "%q %q %t %q %q", r.home, r.Path, r.Folder, r.Except, r.strayedFrom)
	}
	return hash(rules)
}

func (r *resurvey) revisit(ids ...string) {
	for _, id := range ids {
		r.suspects[id], r.revisited[id] = true, true
	}
}

func (sc *scan) suspectChangedDocuments(ctx context.Context) error {
	if sc.all = sc.next.Rules != sc.last.Rules || sc.last.Seq == 0; sc.all {
		return nil
	}
	events, err := sc.reader.Events(ctx, store.EventQuery{After: sc.last.Seq - 1, Limit: 2})
	if sc.all = len(events) == 0 || events[0].Seq != sc.last.Seq || events[0].CreatedAt.UnixNano() != sc.last.SeqTime; sc.all {
		return err
	}
	if sc.revisit(sc.last.Open...); len(events) == 1 {
		return nil
	}
	changed, err := sc.reader.Documents(ctx, store.DocumentQuery{ChangedAfter: sc.last.Seq})
	for _, doc := range changed {
		if sc.holds(doc.ID) {
			sc.revisit(doc.ID)
		}
	}
	sc.changes = len(changed)
	return err
}

func (sc *scan) suspectChangedFiles(followLinks bool) {
	for i, now := range sweep(sc.location, sc.next.files, followLinks, sc.began) {
		if e := sc.next.files[i]; !now.matches(e.stamp) {
			sc.suspects[e.id()] = true
		}
	}
}

// listAgain also suspects each file that came or went, or is reached through a link, as git's rules have a say in that.
func (sc *scan) listAgain(ctx context.Context, dirs []string) (err error) {
	whole := slices.Equal(dirs, everywhere)
	if sc.relisted = dirs; whole {
		sc.next.swept, sc.next.Index = time.Now(), lo.Ternary(sc.gitDir == "", "", indexState(sc.gitDir))
	}
	if sc.listing, err = sc.listWithin(ctx, dirs); err != nil {
		return err
	}
	if whole {
		sc.next.Staged = sc.heldAmong(sc.listing.fromGit)
	}
	for _, e := range sc.last.files {
		if !withinAny(e.name, dirs) {
			sc.listing.names[e.id()] = e.name
		}
	}
	sc.all = sc.all || len(sc.listing.missing) > 0
	sc.revisit(sc.last.Fileless...)
	had := make(map[string]entry, len(sc.last.files))
	for _, e := range sc.last.files {
		if id := e.id(); sc.listing.names[id] == e.name {
			had[id] = e
		} else {
			sc.suspects[id] = true
		}
	}
	sc.next.files = lo.Map(slices.Sorted(maps.Keys(sc.listing.names)), func(id string, _ int) entry {
		e, known := had[id]
		if e.name = sc.listing.names[id]; sc.all || !known || withinAny(e.name, dirs) && sc.isLinked(path.Dir(e.name)) {
			sc.suspects[id] = true
		}
		return e
	})
	if !sc.all {
		sc.suspectChangedFiles(false)
	}
	return nil
}

// examineSuspects finds their documents, and the stamps of those that are listed.
func (sc *scan) examineSuspects(ctx context.Context) (err error) {
	wanted := func(doc charter.Document) bool { return isPresent(doc) || doc.Uncommitted }
	if sc.all {
		sc.docs, err = recordsAt(ctx, sc.reader, sc.layout, sc.location, wanted)
		sc.revisit(lo.Keys(sc.docs)...)
	} else if len(sc.suspects) > 0 {
		var docs []charter.Document
		docs, err = sc.reader.Documents(ctx, store.DocumentQuery{IDs: lo.Keys(sc.suspects)})
		sc.docs = lo.FilterSliceToMap(docs, func(doc charter.Document) (string, charter.Document, bool) { return doc.ID, doc, wanted(doc) })
	}
	sc.uncommitted = lo.PickBy(sc.docs, func(id string, doc charter.Document) bool {
		return doc.Uncommitted && sc.gitDir != "" && sc.revisited[id]
	})
	maps.DeleteFunc(sc.docs, func(_ string, doc charter.Document) bool { return !isPresent(doc) })
	sc.files = nil
	for id := range sc.suspects {
		if name := sc.listing.names[id]; name != "" && sc.listing.checkFree(id) == nil {
			sc.files = append(sc.files, sc.fileAt(ctx, id, name))
		}
	}
	return err
}

// keepSurvey records what the scan has found. If the store fails, the next query will say so.
func (sc *scan) keepSurvey(ctx context.Context) {
	next := &sc.next
	next.Open = set.Sorted(sc.faulty, lo.Keys(sc.listing.conflicts),
		lo.Map(sc.imports, func(i store.Import, _ int) string { return i.DocumentID }),
		lo.Map(sc.commits, func(c store.Commit, _ int) string { return c.DocumentID }))
	revisited := func(id string, _ int) bool { return sc.all || sc.revisited[id] }
	next.Fileless = set.Sorted(lo.Reject(sc.last.Fileless, revisited), sc.fileless)
	if next.Uncommitted = set.Sorted(lo.Reject(sc.last.Uncommitted, revisited), lo.Keys(sc.uncommitted)); len(next.Uncommitted) > 0 {
		next.Head = sc.headCommit()
	}
	renewed := sc.noteFiles() || len(sc.revisited) > len(sc.last.Open) || sc.changes >= maxOtherChanges || sc.all
	if sc.relisted != nil {
		next.watch = sc.watchListing(ctx)
	}
	if lo.Contains(lo.Values(sc.listing.aliases), true) { // Its stamp would be that of another file.
		next.watch = watch{}
	}
	if renewed = renewed || !reflect.DeepEqual(next.findings, sc.last.findings) || !next.watch.equals(sc.last.watch); renewed {
		events, err := sc.reader.Events(ctx, store.EventQuery{Newest: true, Limit: 1})
		if err != nil {
			return
		}
		newest := lo.FirstOrEmpty(events)
		next.Seq, next.SeqTime = newest.Seq, newest.CreatedAt.UnixNano()
		next.save(sc.cacheFile(surveyFile))
	}
	sc.home.memoryOf(sc.location).survey.Store(new(*next))
}

// noteFiles puts what was found of the suspects among the survey's files, and reports whether those differ from the last.
func (sc *scan) noteFiles() (differ bool) {
	next := &sc.next
	maps.DeleteFunc(sc.found, func(id string, e entry) bool {
		i, listed := next.file(id)
		return listed && next.files[i] == e
	})
	if len(sc.found) == 0 {
		return sc.relisted != nil && !slices.Equal(next.files, sc.last.files)
	}
	next.files = slices.Clone(next.files)
	for id, e := range sc.found {
		if i, listed := next.file(id); listed {
			next.files[i] = e
		} else {
			next.files = slices.Insert(next.files, i, e)
		}
	}
	return true
}
