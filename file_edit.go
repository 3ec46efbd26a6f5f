package charter

import "github.com/samber/lo"

// A FileEdit is a change that the runner is about to make with its own tools.
type FileEdit struct {
	File
	// Whole says that it replaces or deletes the file, whatever is in it.
	Whole, Delete bool
	// Read returns the file as it is now, or nil if there is none. It is called
	// only for a tracked path or an ignored file, and in the end under the write lock.
	Read func() ([]byte, error)
	// Apply returns what the edit would make of the file's decoded text. If it
	// is nil or cannot tell, the edit is taken to change every span.
	Apply func(text string) (string, bool)
}

func tidyEdits(edits []FileEdit) ([]FileEdit, error) {
	if err := checkCount("edits", len(edits), MaxPaths); err != nil {
		return nil, err
	}
	return lo.MapErr(edits, func(e FileEdit, _ int) (_ FileEdit, err error) {
		if e.Read == nil {
			return e, errorf(ErrInvalid, "the edit of %.80q has no Read; give it one", e.Path)
		}
		e.File, err = e.tidied()
		return e, err
	})
}

// present returns the file's text, unless it could be no document.
func (e FileEdit) present(l *ledger) (body, bool) {
	content, readErr := e.Read()
	b, err := l.savedBody(e.Path, content)
	return b, readErr == nil && err == nil
}

// foresee returns the text that the edit would leave, if it can tell.
func (e FileEdit) foresee(l *ledger, before body) (body, bool) {
	if e.Delete || e.Apply == nil {
		return body{}, e.Delete
	}
	edited, known := e.Apply(before.text)
	after, err := l.savedBody(e.Path, append([]byte{}, edited...))
	return lo.Ternary(known, after, body{}), known && err == nil
}
