// Package merge combines two edits of one document, by lines or by spans, and
// shows what differs between two versions.
package merge

import (
	"slices"
	"strings"

	"github.com/charter/charter/internal/text/markdown"
)

// MaxLines is the most lines in a text that [Lines] merges.
const MaxLines = 1 << 20

// Lines merges three ways by lines, as git merge-file does: edits that overlap
// or touch are a conflict, unless they give the same text. A merge that is not
// clean has conflict markers, labelled "yours" and "current". Past [MaxLines],
// any two different edits are a conflict.
func Lines(base, mine, theirs string) (merged string, clean bool) {
	switch {
	case mine == base || mine == theirs:
		return theirs, true
	case theirs == base:
		return mine, true
	}
	var m merger
	if max(strings.Count(base, "\n"), strings.Count(mine, "\n"), strings.Count(theirs, "\n")) > MaxLines {
		m.conflict(mine, theirs)
		return m.out.String(), false
	}
	original := m.encode(base)
	yours, current := m.side(original, mine), m.side(original, theirs)
	done := 0
	for len(yours.edits)+len(current.edits) > 0 {
		start := min(yours.nextStart(), current.nextStart())
		m.out.WriteString(m.decode(original[done:start]))
		done = m.region(original, yours, current, start)
	}
	m.out.WriteString(m.decode(original[done:]))
	return m.out.String(), !m.conflicted
}

type merger struct {
	alphabet
	out        strings.Builder
	conflicted bool
}

// A side is one edited text, with the edits that are not yet merged.
type side struct {
	lines []symbol
	edits []edit
	shift int // how many lines the merged edits have added
}

func (m *merger) side(base []symbol, text string) *side {
	lines := m.encode(text)
	return &side{lines: lines, edits: new(differ).edits(base, lines, len(m.lines))}
}

func (s *side) nextStart() int {
	if len(s.edits) == 0 {
		return MaxLines + 2
	}
	return s.edits[0].old.start
}

// take consumes the next edit, and returns where it ends in the base.
func (s *side) take() int {
	e := s.edits[0]
	s.edits, s.shift = s.edits[1:], e.new.end-e.old.end
	return e.old.end
}

// region merges the edits that chain together from start, and returns where
// they end in the base.
func (m *merger) region(base []symbol, yours, current *side, start int) (end int) {
	yoursStart, currentStart := start+yours.shift, start+current.shift
	for end = start; min(yours.nextStart(), current.nextStart()) <= end; {
		if yours.nextStart() <= end {
			end = max(end, yours.take())
		} else {
			end = max(end, current.take())
		}
	}
	was := base[start:end]
	mine, theirs := yours.lines[yoursStart:end+yours.shift], current.lines[currentStart:end+current.shift]
	switch {
	case slices.Equal(mine, was) || slices.Equal(mine, theirs):
		m.out.WriteString(m.decode(theirs))
	case slices.Equal(theirs, was):
		m.out.WriteString(m.decode(mine))
	default:
		m.narrowConflict(mine, theirs)
	}
	return end
}

// narrowConflict keeps the lines that both sides start or end with out of the
// markers.
func (m *merger) narrowConflict(mine, theirs []symbol) {
	shorter := min(len(mine), len(theirs))
	head, tail := 0, 0
	for head < shorter && mine[head] == theirs[head] {
		head++
	}
	for head+tail < shorter && mine[len(mine)-1-tail] == theirs[len(theirs)-1-tail] {
		tail++
	}
	m.out.WriteString(m.decode(mine[:head]))
	m.conflict(m.decode(mine[head:len(mine)-tail]), m.decode(theirs[head:len(theirs)-tail]))
	m.out.WriteString(m.decode(mine[len(mine)-tail:]))
}

func (m *merger) conflict(mine, theirs string) {
	m.conflicted = true
	m.out.WriteString("<<<<<<< yours\n" + markdown.Terminated(mine) + "=======\n" + markdown.Terminated(theirs) + ">>>>>>> current\n")
}

func (m *merger) decode(symbols []symbol) string {
	var text strings.Builder
	for _, s := range symbols {
		text.WriteString(m.lines[s])
	}
	return text.String()
}
