package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter/charter/store/record"
)

// Errorf returns an error of one of record's kinds, with that kind's code.
func Errorf(kind error, format string, args ...any) error {
	return &record.Error{Kind: kind, Code: kindCodes[kind], Cause: fmt.Errorf(format, args...)}
}

var kindCodes = map[error]record.ErrorCode{
	record.ErrInvalid: record.CodeInvalid, record.ErrNotFound: record.CodeNotFound, record.ErrBudget: record.CodeBudget, record.ErrEnded: record.CodeEnded, record.ErrUnreadable: record.CodeUnreadable,
	record.ErrUnavailable: record.CodeUnavailable, record.ErrUnknownOutcome: record.CodeUnknownOutcome, record.ErrDamaged: record.CodeDamaged, record.ErrTakenOver: record.CodeTakenOver,
}

// The words of [KindOf] for errors that are not Charter's own.
const (
	CodeCancelled record.ErrorCode = "cancelled"
	CodeOther     record.ErrorCode = "other"
)

// KindOf names the kind of any error with one of a few fixed words, so that nothing
// which the error quotes can come with it.
func KindOf(err error) record.ErrorCode {
	if own, ok := errors.AsType[*record.Error](err); ok {
		err = own.Kind // Its cause may be of another.
	}
	for _, kind := range slices.SortedFunc(maps.Keys(kindCodes), func(a, b error) int { return strings.Compare(a.Error(), b.Error()) }) {
		if errors.Is(err, kind) {
			return kindCodes[kind]
		}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return CodeCancelled
	}
	return CodeOther
}

// Invalid marks err, if there is one, as bad input.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return Errorf(record.ErrInvalid, "%w", err)
}

// Damaged returns the error for a record that is missing or wrong.
func Damaged(format string, args ...any) error {
	return Errorf(record.ErrDamaged, "%w: %s; verify it, and restore it from a backup", record.ErrDamaged, fmt.Sprintf(format, args...))
}

// Refusal returns the error that goes with a verdict, if any.
func Refusal(f record.RunFreshness) error {
	if f.Status.Accepted() {
		return nil
	}
	return &record.RefusalError{Freshness: f}
}
