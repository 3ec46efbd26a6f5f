package fileguard

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

func tidyEdits(edits []record.FileEdit) ([]record.FileEdit, error) {
	if err := check.Count("edits", len(edits), record.MaxPaths); err != nil {
		return nil, err
	}
	return lo.MapErr(edits, func(e record.FileEdit, _ int) (_ record.FileEdit, err error) {
		if e.Read == nil {
			return e, check.Errorf(record.ErrInvalid, "the edit of %.80q has no Read; give it one", e.Path)
		}
		e.File, err = check.TidyFile(e.File)
		return e, err
	})
}

// present returns the file's text, unless it could be no document.
func present(e record.FileEdit, l *ledger.Ledger) (ledger.Body, bool) {
	content, readErr := e.Read()
	b, err := l.SavedBody(e.Path, content)
	return b, readErr == nil && err == nil
}

// foresee returns the text that the edit would leave, if it can tell.
func foresee(e record.FileEdit, l *ledger.Ledger, before ledger.Body) (ledger.Body, bool) {
	if e.Delete || e.Apply == nil {
		return ledger.Body{}, e.Delete
	}
	edited, known := e.Apply(before.Text)
	after, err := l.SavedBody(e.Path, append([]byte{}, edited...))
	return lo.Ternary(known, after, ledger.Body{}), known && err == nil
}
