package record

import (
	"time"

	"github.com/charter/charter/internal/text"
)

// Defaults and limits. Sizes are in bytes.
const (
	DefaultBudget = 128 << 10
	DefaultLease  = 30 * time.Minute

	// MaxDocumentSize applies to the decoded text. No file larger than
	// MaxFileSize can be within it.
	MaxDocumentSize = text.MaxSize
	MaxFileSize     = text.MaxRawSize
	MaxProposalSize = 64 << 20
	// MaxPaths is the most writes, or touched paths, in one proposal.
	MaxPaths = 10_000
	// MaxSpanWrites is the most writes to spans of one document in one proposal.
	// Each counts as the whole document towards MaxProposalSize.
	MaxSpanWrites = 100
	// MaxScopes is the most scopes in one list, and links in one field.
	MaxScopes = 1_000
	// MaxSummarySize applies to a run's instructions too.
	MaxSummarySize = 64 << 10
	// MaxNameSize applies to consumers, actors, keys, kinds and event types.
	MaxNameSize = 200
	// MaxOmissions is how many omissions a manifest lists one by one.
	MaxOmissions = 1_000
)
