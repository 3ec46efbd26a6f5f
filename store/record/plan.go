package record

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
)

// A Basis is what a run relied on when it created a document, or rewrote most of it.
// A document that has one is a plan.
type Basis struct {
	RunID string `json:"requestId"`
	// SHA256 is the text that the run left, and Seq the event at which it did. In
	// another worktree, that comes before the version.
	SHA256  string   `json:"sha256"`
	Seq     int64    `json:"seq"`
	Sources []Source `json:"sources"`
}

// A Source is a part of a document that a plan was made from.
type Source struct {
	DocumentID string `json:"documentId"`
	// Spans limits it; with none it is the whole document.
	Spans []string `json:"spans,omitempty"`
}

// A Plan is a document with some of its sources.
type Plan struct {
	DocumentID string   `json:"documentId"`
	Sources    []Source `json:"sources"`
}

// Outdated says, after "is", that a plan's sources have changed. It is "" for none.
func Outdated(changed []Source) string {
	if len(changed) == 0 {
		return ""
	}
	return "perhaps out of date: it was made from " + words.List(lo.Map(changed, func(s Source, _ int) string { return s.String() })) + ", which changed since"
}

// String names the document and the spans.
func (s Source) String() string { return words.Place(s.DocumentID, markdown.Keys(s.Spans)) }
