package merge

import "github.com/charter/charter/internal/text/markdown"

// Unified returns the hunks of a patch from old to updated. Unlike [Diff] it
// leaves out no byte, and takes any: a line is whatever ends with a line feed.
func Unified(old, updated string) string {
	var p printer
	var lines alphabet
	whole := func(text string) stretch {
		return newStretch([]markdown.Span{{Text: text, Line: 1}}, extent{0, 1}, &lines)
	}
	before, after := whole(old), whole(updated)
	p.hunks(before, after, p.edits(before.lines, after.lines, len(lines.lines)))
	return p.out.String()
}
