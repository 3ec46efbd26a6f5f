package markdown

import (
	"sort"
	"strings"
)

// KeysAt lists the spans that hold the lines in [start, end), counted from 0.
// A line of the frame is in none.
func (d *Doc) KeysAt(start, end int) []Key {
	if start >= end {
		return nil
	}
	var keys []Key
	spans := d.spans()
	for _, s := range spans[sort.Search(len(spans), func(i int) bool { return spans[i].end > start }):] {
		if s.Line > end {
			break
		}
		keys = append(keys, s.Key)
	}
	return keys
}

// Lines returns a span's lines as [start, end), counted from 0, without the
// blank lines at its end. An absent span has none.
func (d *Doc) Lines(key Key) (start, end int) {
	s, ok := d.Span(key)
	if !ok {
		return 0, 0
	}
	_, blanks := cutTrailingBlanks(s.Text)
	return s.Line - 1, s.end - countLines(blanks)
}

// countLines counts as [strings.Lines] does.
func countLines(text string) int {
	n := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		n++
	}
	return n
}
