package merge

import (
	"slices"

	"github.com/charter/charter/internal/text/markdown"
)

// Join merges span by span. The result holds what either side added, removed,
// changed or reordered, and their blank lines; where both changed the same
// blank lines, theirs stand. It fails if both changed a span or the order
// differently, or if the joined text would not parse into the intended spans.
func Join(id string, base, mine, theirs *markdown.Doc) (text string, ok bool) {
	// The side that reordered gives the order, and the other's edits go onto it.
	onto, from := theirs, mine
	if !markdown.Same(base, mine, markdown.Order) {
		onto, from = mine, theirs
	}
	var edits []markdown.Key
	for _, key := range markdown.Changed(base, from) {
		switch {
		case markdown.Same(onto, from, key):
		case markdown.Same(base, onto, key):
			edits = append(edits, key)
		default:
			return "", false
		}
	}
	joined := markdown.Overlay(onto, from, edits)
	if joined == nil {
		return "", true
	}
	spans := slices.Clone(joined.Spans)
	for i := range spans {
		spans[i].Text = spaced(spans[i:], base, mine, theirs)
	}
	intended := markdown.Assemble(joinFrames(frameOf(base), frameOf(mine), frameOf(theirs)), spans)
	text = intended.Text()
	result, err := markdown.Parse(id, text)
	if err != nil || !sameSpans(intended, result) ||
		!keepsOrder(base, mine, theirs, result) || !keepsOrder(base, theirs, mine, result) {
		return "", false
	}
	return text, true
}

// either returns the value that differs from the base, and theirs if both do.
func either[T comparable](base, mine, theirs T) T {
	if theirs == base {
		return mine
	}
	return theirs
}

// spaced returns the text of the first span with the blank lines that it should
// have before the rest.
func spaced(spans []markdown.Span, base, mine, theirs *markdown.Doc) string {
	key := spans[0].Key
	content, blanks := spans[0].Split()
	if mine.Has(key) && theirs.Has(key) {
		blanks = either(blanksOf(base, key), blanksOf(mine, key), blanksOf(theirs, key))
	} else if blanks == "" && len(spans) > 1 {
		// Both sides added at the end: space the second as its own side did.
		next := spans[1].Key
		if isLast(theirs, key) && !theirs.Has(next) {
			blanks = blanksBefore(mine, next)
		} else if isLast(mine, key) && !mine.Has(next) {
			blanks = blanksBefore(theirs, next)
		}
	}
	switch {
	case len(spans) > 1:
		return markdown.Terminated(content) + blanks
	case content != markdown.Terminated(content):
		return content // blank lines would give it a final newline
	}
	return content + blanks
}

func isLast(d *markdown.Doc, key markdown.Key) bool {
	return d.Has(key) && d.Spans[len(d.Spans)-1].Key == key
}

func blanksOf(d *markdown.Doc, key markdown.Key) string {
	span, _ := d.Span(key)
	_, blanks := span.Split()
	return blanks
}

func blanksBefore(d *markdown.Doc, key markdown.Key) string {
	keys := d.Keys()
	if i := slices.Index(keys, key); i > 0 {
		return blanksOf(d, keys[i-1])
	}
	return ""
}

func frameOf(d *markdown.Doc) markdown.Frame {
	if d == nil {
		return markdown.Frame{}
	}
	return d.Frame
}

func joinFrames(base, mine, theirs markdown.Frame) markdown.Frame {
	return markdown.Frame{
		Open:  either(base.Open, mine.Open, theirs.Open),
		Close: either(base.Close, mine.Close, theirs.Close),
		Gap:   either(base.Gap, mine.Gap, theirs.Gap),
		Bare:  either(base.Bare, mine.Bare, theirs.Bare),
	}
}

func sameSpans(a, b *markdown.Doc) bool {
	return slices.EqualFunc(a.Spans, b.Spans, func(x, y markdown.Span) bool {
		first, _ := x.Split()
		second, _ := y.Split()
		return x.Key == y.Key && first == second
	})
}

// keepsOrder reports whether the result has the order of one side, as it must
// unless only the other side reordered.
func keepsOrder(base, one, other, result *markdown.Doc) bool {
	return markdown.Same(one, result, markdown.Order) ||
		markdown.Same(base, one, markdown.Order) && !markdown.Same(base, other, markdown.Order)
}
