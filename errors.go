package charter

import (
	"github.com/charter/charter/store/record"
)

// The kinds of error that callers can act on, for [errors.Is]. A refusal is a
// [*RefusalError] instead.
var (
	// ErrInvalid means bad input. Nothing was changed.
	ErrInvalid = record.ErrInvalid
	// ErrNotFound means an unknown document, version, run, consumer or the like.
	ErrNotFound = record.ErrNotFound
	// ErrBudget means that text which may not be cut does not fit the packet.
	ErrBudget = record.ErrBudget
	// ErrEnded means a delivery to a run that has ended.
	ErrEnded = record.ErrEnded
	// ErrTakenOver means that the run has had a delivery which went to another runner.
	ErrTakenOver = record.ErrTakenOver
	// ErrUnreadable means that a file which the call needs cannot be a document.
	ErrUnreadable = record.ErrUnreadable
	// ErrUnavailable means that the store is locked or out of reach. Nothing
	// was changed, and the same call may work later.
	ErrUnavailable = record.ErrUnavailable
	// ErrUnknownOutcome means that a commit was sent and no answer came. Repeat
	// a proposal with the same key to settle it.
	ErrUnknownOutcome = record.ErrUnknownOutcome
	// ErrDamaged means that the store lacks a record or holds a wrong one.
	ErrDamaged = record.ErrDamaged
)

// ErrUnauthenticated means a secret that belongs to no token, or to a revoked one.
var ErrUnauthenticated = record.ErrUnauthenticated

// An Error is one of Charter's own. [errors.Is] finds its kind and its cause, and its
// Code tells apart some errors of one kind.
type Error = record.Error

// An ErrorCode names the cause of an [Error], for programs. The codes, such as
// [record.CodeBudget], are in package store/record.
type ErrorCode = record.ErrorCode

// Defaults and limits. Sizes are in bytes.
const (
	DefaultBudget = record.DefaultBudget
	DefaultLease  = record.DefaultLease
	// MaxDocumentSize applies to the decoded text. No file larger than
	// MaxFileSize can be within it.
	MaxDocumentSize = record.MaxDocumentSize
	MaxFileSize     = record.MaxFileSize
	MaxProposalSize = record.MaxProposalSize
	// MaxPaths is the most writes, or touched paths, in one proposal.
	MaxPaths = record.MaxPaths
	// MaxSpanWrites is the most writes to spans of one document in one proposal.
	// Each counts as the whole document towards MaxProposalSize.
	MaxSpanWrites = record.MaxSpanWrites
	// MaxScopes is the most scopes in one list, and links in one field.
	MaxScopes = record.MaxScopes
	// MaxSummarySize applies to a run's instructions too.
	MaxSummarySize = record.MaxSummarySize
	// MaxNameSize applies to consumers, actors, keys, kinds and event types.
	MaxNameSize = record.MaxNameSize
	// MaxOmissions is how many omissions a manifest lists one by one.
	MaxOmissions = record.MaxOmissions
)
