// Package words puts names, lines and diffs into messages, within fixed bounds.
package words

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
)

const (
	// MaxDescribed is how many changes a verdict gives with their events and diffs.
	MaxDescribed = 100
	maxDiffSize  = 32 << 10
	// MaxSummary is how much of a summary a packet or a report repeats.
	MaxSummary = 1000
	// MaxListed is how many names a message lists.
	MaxListed = 10
)

// Place names a path, or some spans of it.
func Place(path string, spans []markdown.Key) string {
	if spans = lo.Without(spans, markdown.Body); len(spans) == 0 {
		return path
	}
	return path + " in " + List(markdown.Strings(spans))
}

// List names up to [MaxListed], and counts the rest.
func List(names []string) string {
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > MaxListed:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:MaxListed], ", "), Count(names)-MaxListed)
	}
	return strings.Join(names, ", ")
}

// Line makes any text one line of at most limit bytes.
func Line(s string, limit int) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(s, "?"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if s = strings.Join(words, " "); len(s) > limit {
		s = s[:pack.Cut(s, limit-len("..."))] + "..."
	}
	return s
}

// ClipDiff cuts a long diff short, and says so.
func ClipDiff(diff string) string {
	if len(diff) <= maxDiffSize {
		return diff
	}
	kept := pack.Cut(diff, maxDiffSize)
	return fmt.Sprintf("%s(%d more bytes of this diff are not shown)\n", markdown.Terminated(diff[:kept]), len(diff)-kept)
}

// MaxSpanNames bounds the spans that an event or a change lists.
const MaxSpanNames = 100

const moreSpans = "(%d more)"

// Count returns how many a list names, with those that [SpanNames] has only counted.
func Count(names []string) int {
	var more int
	if len(names) == MaxSpanNames+1 {
		if _, err := fmt.Sscanf(names[MaxSpanNames], moreSpans, &more); err == nil {
			return MaxSpanNames + more
		}
	}
	return len(names)
}

// SpanNames names up to a hundred spans, and counts the rest.
func SpanNames(keys []markdown.Key) []string {
	if len(keys) > MaxSpanNames {
		return append(markdown.Strings(keys[:MaxSpanNames]), fmt.Sprintf(moreSpans, len(keys)-MaxSpanNames))
	}
	return markdown.Strings(keys)
}
