package charter

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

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

func isName(s string) bool {
	return len(s) <= MaxNameSize && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// checkName accepts the empty name: whether one is needed is the caller's rule.
func checkName(what, name string) error {
	if !isName(name) {
		return errorf(ErrInvalid, "%s %.60q must be one line of UTF-8, of at most %d bytes", what, name, MaxNameSize)
	}
	return nil
}

func checkSummary(summary string) error { return checkRemark("the summary", summary) }

func checkRemark(what, remark string) error {
	if len(remark) > MaxSummarySize {
		return errorf(ErrInvalid, "%s: %d bytes are over the limit of %d; put long text in a document", what, len(remark), MaxSummarySize)
	}
	if !utf8.ValidString(remark) || strings.ContainsRune(remark, 0) {
		return errorf(ErrInvalid, "%s must be UTF-8 text with no NUL byte", what)
	}
	return nil
}

func checkCount(what string, count, limit int) error {
	if count > limit {
		return errorf(ErrInvalid, "%d %s are over the limit of %d; use fewer", count, what, limit)
	}
	return nil
}
