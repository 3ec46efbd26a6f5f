package fileguard

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/source"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func tidyEdits(db *ledger.DB, edits []record.FileEdit) ([]record.FileEdit, error) {
	if err := check.Count("edits", len(edits), record.MaxPaths); err != nil {
		return nil, err
	}
	_, homeReads := db.Home.(store.Checkout)
	return lo.MapErr(edits, func(e record.FileEdit, _ int) (_ record.FileEdit, err error) {
		switch {
		case e.Read == nil && !homeReads:
			return e, check.Errorf(record.ErrInvalid, "the edit of %.80q has no Read, and the project has no home that reads files; give it one of them", e.Path)
		case !slices.Contains([]record.Means{"", record.ByRevert, record.ByScript, record.ByPattern}, e.Means):
			return e, check.Errorf(record.ErrInvalid, "%.60q is no means of an edit; leave it empty for a plain write", e.Means)
		case e.MovedFrom != "":
			if e.MovedFrom, err = check.CleanID(e.MovedFrom); err != nil {
				return e, err
			}
		}
		if e.File, err = check.TidyFile(e.File); err != nil {
			return e, err
		}
		return e, check.Name("the call", e.Call)
	})
}

// isScript reports whether a call only may write a file.
func isScript(m record.Means) bool { return m == record.ByScript || m == record.ByPattern }

// present returns the file of an edit as it is now.
func present(l *ledger.Ledger, e record.FileEdit) ledger.Saved {
	if e.Read == nil {
		return l.Working(e.File)
	}
	return ledger.NewSaved(e.Read())
}

// foresee returns what the edit would leave, if it can tell.
func foresee(e record.FileEdit, before ledger.Saved) (after ledger.Saved, foreseen bool) {
	if e.Delete || e.Apply == nil || before.NoText && !e.Whole {
		return ledger.Saved{}, e.Delete
	}
	if edited, known := e.Apply(before.Text); known {
		return ledger.NewSaved(append([]byte{}, edited...), nil), true
	}
	return ledger.Saved{}, false
}

// newUses returns the identifiers in the lines that an edit of source adds.
func newUses(path, before, after string) []string {
	byLine := source.Uses(path, after)
	var used []string
	for _, h := range merge.Hunks(before, after) {
		used = append(used, lo.Flatten(lo.Slice(byLine, h.NewStart, h.NewEnd))...)
	}
	return set.Sorted(used)
}
