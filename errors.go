package charter

import (
	"errors"
	"fmt"
)

// The kinds of error that callers can act on, for [errors.Is]. A refusal is a
// [*RefusalError] instead.
var (
	// ErrInvalid means bad input. Nothing was changed.
	ErrInvalid = errors.New("invalid input")
	// ErrNotFound means an unknown document, version, run, consumer or the like.
	ErrNotFound = errors.New("not found")
	// ErrBudget means that text which may not be cut does not fit the packet.
	ErrBudget = errors.New("over budget")
	// ErrEnded means a delivery to a run that has ended.
	ErrEnded = errors.New("the run has ended")
	// ErrUnreadable means that a file which the call needs cannot be a document.
	ErrUnreadable = errors.New("unreadable document")
	// ErrUnavailable means that the store is locked or out of reach. Nothing
	// was changed, and the same call may work later.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrUnknownOutcome means that a commit was sent and no answer came. Repeat
	// a proposal with the same key to settle it.
	ErrUnknownOutcome = errors.New("the outcome of the commit is unknown")
	// ErrDamaged means that the store lacks a record or holds a wrong one.
	ErrDamaged = errors.New("the store is damaged")
)

// kindError gives a message a kind without repeating the kind in it.
type kindError struct {
	kind, cause error
}

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

func errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Errorf(format, args...)}
}

// invalid marks err, if there is one, as bad input.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return kindError{ErrInvalid, err}
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; verify it, and restore it from a backup", ErrDamaged, fmt.Sprintf(format, args...))
}
