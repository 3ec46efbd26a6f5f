package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// A holdError says why a path's files can be neither imported nor written. Its
// hold is stored and told to runs, so only the message says where the files are.
type holdError struct {
	hold    charter.Hold
	message string
}

func (e *holdError) Error() string { return e.message }

// missingFault is the fault of each document whose home is gone.
const missingFault = "its tracked folder or ref is missing; put that back, or untrack it"

func missingf(format string, args ...any) *holdError {
	return &holdError{charter.Hold{Reason: "its home is missing", Missing: true}, fmt.Sprintf(format, args...)}
}

func missingFolder(where, why string) *holdError {
	return missingf("the tracked folder %s is missing (%s); put it back, or untrack its paths to keep their documents in the store (if it has moved, untrack them first and then track them from there)", where, why)
}

func rebasing(location string) *holdError {
	return &holdError{
		charter.Hold{Reason: "its checkout is in the middle of a rebase"},
		fmt.Sprintf("the checkout %s is in the middle of a rebase, so its files are neither imported nor written; finish or abort that first", location),
	}
}

const conflictReason = "it has a conflict, which has yet to be resolved and staged"

var errConflict = errors.New("it has a conflict, and is neither imported nor written until that is resolved and staged with git add")

// hasMarkers reports whether a file looks as git leaves one that has a conflict.
func hasMarkers(content []byte) bool { return bytes.Contains(content, []byte("<<<<<<< ")) }

// news is what a scan of one home found.
type news struct {
	imports []store.Import
	// holds are by tracked path.
	holds   map[string]charter.Hold
	commits []store.Commit
}

// heldWhole is the news of a home of which nothing can be imported.
func (h *Home) heldWhole(ctx context.Context, l layout, home string, r store.Reader, why *holdError) (n news, err error) {
	h.warnf("%v", why)
	n.holds = lo.SliceToMap(l, func(r rule) (string, charter.Hold) { return r.Path, why.hold })
	if why.hold.Missing {
		var docs map[string]charter.Document
		docs, err = documentsAt(ctx, r, l, home)
		n.imports = faultsOfMissing(docs)
	}
	return n, err
}

// faultsOfMissing leaves a document the fault that it has, which may outlast the home's absence.
func faultsOfMissing(docs map[string]charter.Document) []store.Import {
	return lo.FilterMap(slices.Sorted(slices.Values(lo.Keys(docs))), func(id string, _ int) (store.Import, bool) {
		return store.Import{DocumentID: id, Fault: missingFault}, docs[id].Fault == ""
	})
}

// backAtRef clears the faults that a missing ref left. A scan may not, as it
// reads nothing of a ref that has not moved on.
func backAtRef(ctx context.Context, home refHome, r store.Reader, found []store.Import) ([]store.Import, error) {
	docs, err := documentsAt(ctx, r, home.layout, home.key)
	if err != nil {
		return nil, err
	}
	docs = lo.OmitByKeys(docs, lo.Map(found, func(i store.Import, _ int) string { return i.DocumentID }))
	faulty := lo.FilterKeys(docs, func(_ string, doc charter.Document) bool { return doc.Fault == missingFault })
	slices.Sort(faulty)
	return lo.MapErr(faulty, func(id string, _ int) (store.Import, error) { return asStored(ctx, r, docs[id]) })
}

// recordHolds puts a home's holds into the survey, if they are not those that are stored.
func (h *Home) recordHolds(s *store.ScanResult, l layout, home string, holds map[string]charter.Hold) {
	for i, r := range l {
		hold := holds[r.Path]
		if r.home != home || hold.Reason == r.Hold.Reason && slices.Equal(hold.DocumentIDs, r.Hold.DocumentIDs) {
			continue
		}
		if hold.Reason != "" {
			hold.Since = lo.Ternary(hold.Reason == r.Hold.Reason, r.Hold.Since, h.now().UTC())
		}
		l.amend(s, i).Hold = hold
	}
}
