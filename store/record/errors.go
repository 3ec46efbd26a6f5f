package record

import (
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"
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
	// ErrTakenOver means that the run has had a delivery which went to another runner.
	ErrTakenOver = errors.New("someone else has resumed, refreshed or read as this run")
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

// An Error is one of Charter's own. [errors.Is] finds its kind and its cause.
type Error struct {
	// Kind is one of the errors above.
	Kind error
	// Code tells apart some errors of one kind.
	Code ErrorCode
	// Path is the file that it is about, where the code says so.
	Path string
	// Cause says what is wrong. Next says what to do, unless Cause does.
	Cause error
	Next  string
}

func (e *Error) Error() string {
	if e.Next == "" {
		return e.Cause.Error()
	}
	return e.Cause.Error() + "; " + e.Next
}

func (e *Error) Unwrap() []error { return []error{e.Kind, e.Cause} }

// An ErrorCode names the cause of an [Error], for programs.
type ErrorCode string

// The codes. The first are those of the kinds, which any error of that kind may have.
const (
	CodeInvalid        ErrorCode = "invalid"
	CodeNotFound       ErrorCode = "not-found"
	CodeBudget         ErrorCode = "over-budget"
	CodeEnded          ErrorCode = "ended"
	CodeUnreadable     ErrorCode = "unreadable"
	CodeUnavailable    ErrorCode = "unavailable"
	CodeUnknownOutcome ErrorCode = "unknown-outcome"
	CodeDamaged        ErrorCode = "damaged"
	CodeTakenOver      ErrorCode = "taken-over"

	CodePromptUnusable    ErrorCode = "prompt-unusable"     // a consumer's prompt document is missing or unreadable
	CodeMandatoryUnusable ErrorCode = "mandatory-unusable"  // so is a mandatory document
	CodeNeverCutTooLarge  ErrorCode = "never-cut-too-large" // such documents do not fit the budget
	CodeHidesFile         ErrorCode = "hides-file"          // a new document would hide the untracked file at Path
)

// ErrHomeMoved is how a store.Home asks to be scanned again, under the lock.
var ErrHomeMoved = errors.New("the tracked files kept changing during the write; try again")

// ErrUnauthenticated means a secret that belongs to no token, or to a revoked one.
var ErrUnauthenticated = errors.New("the token is unknown or revoked")

// ErrAcknowledgeLater is how charter.Transport.Deliver says that it took the packet,
// and that charter.Run.Acknowledge will follow once that has reached the runner.
var ErrAcknowledgeLater = errors.New("the packet will be acknowledged later")

// A RefusalError is a verdict that is not an acceptance. Nothing was applied.
type RefusalError struct {
	Freshness RunFreshness
}

// Error gives the worst finding and the next step; [RunFreshness.Report] gives all.
func (e *RefusalError) Error() string {
	f := e.Freshness
	return strings.TrimSpace(fmt.Sprintf("%s: %s %s", f.Status, lo.FirstOrEmpty(f.Findings).Message, f.Next))
}
