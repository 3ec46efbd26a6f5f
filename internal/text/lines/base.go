package lines

import (
	"slices"
	"strings"

	"github.com/charter/charter/internal/text/merge"
)

// A Base is a text as its reader knows it, and so what a write of the whole starts from.
type Base struct {
	Text string
	// Unread are the lines that the reader was never shown, as ranges that count from 0
	// and leave out their end. Blank lines need no reading.
	Unread [][2]int
}

// Unread returns the base of a reader who has been shown nothing of a text.
func Unread(text string) Base {
	lines := Split(text)
	return baseOf(lines, make([]bool, len(lines)))
}

func baseOf(lines []string, read []bool) Base {
	b, open := Base{Text: strings.Join(lines, "")}, false
	for i, line := range lines {
		switch {
		case IsBlank(line):
		case read[i]:
			open = false
		case open:
			b.Unread[len(b.Unread)-1][1] = i + 1
		default:
			b.Unread, open = append(b.Unread, [2]int{i, i + 1}), true
		}
	}
	return b
}

func (b Base) lines() (lines []string, read []bool) {
	lines = Split(b.Text)
	read = slices.Repeat([]bool{true}, len(lines))
	for _, r := range b.Unread {
		for i := max(r[0], 0); i < min(r[1], len(read)); i++ {
			read[i] = false
		}
	}
	return lines, read
}

// AfterRead returns the base once some lines of a text have been shown. It takes each
// change of which every line was shown, or for a removal the lines around it.
func (b Base) AfterRead(text string, shown []bool) Base {
	to := Split(text)
	return b.follow(text, shown, func(h merge.Hunk) bool {
		start, end := h.NewStart, h.NewEnd
		if !slices.ContainsFunc(to[start:end], hasText) {
			for start--; start > 0 && IsBlank(to[start]); {
				start--
			}
			for end++; end < len(to) && IsBlank(to[end-1]); {
				end++
			}
		}
		return All(to, shown, start, end)
	})
}

// All reports whether every line in a range that has text is marked.
func All(lines []string, marked []bool, start, end int) bool {
	for i := max(start, 0); i < min(end, len(lines)); i++ {
		if !marked[i] && hasText(lines[i]) {
			return false
		}
	}
	return true
}

// AfterEdit returns the base with the reader's own edit, whose lines it has read. An edit
// that meets a change which the base lacks leaves the base as it is.
func (b Base) AfterEdit(before, after string) Base {
	merged, clean := merge.Lines(before, after, b.Text)
	if !clean {
		return b
	}
	return b.follow(merged, make([]bool, len(Split(merged))), func(merge.Hunk) bool { return true })
}

func (b Base) follow(text string, shown []bool, take func(merge.Hunk) bool) Base {
	from, wasRead := b.lines()
	to := Split(text)
	var lines []string
	var read []bool
	done := 0
	end := merge.Hunk{OldStart: len(from), OldEnd: len(from), NewStart: len(to), NewEnd: len(to)}
	for _, h := range append(merge.Hunks(b.Text, text), end) {
		for i := done; i < h.OldStart; i++ {
			lines, read = append(lines, from[i]), append(read, wasRead[i] || shown[i+h.NewStart-h.OldStart])
		}
		if done = h.OldEnd; take(h) {
			lines, read = append(lines, to[h.NewStart:h.NewEnd]...), append(read, slices.Repeat([]bool{true}, h.NewEnd-h.NewStart)...)
		} else {
			lines, read = append(lines, from[h.OldStart:h.OldEnd]...), append(read, wasRead[h.OldStart:h.OldEnd]...)
		}
	}
	return baseOf(lines, read)
}

// Knows returns a test of whether the reader knows a change that led to text: it has
// read the new lines, and does not still take removed ones to be there.
func (b Base) Knows(text string) func(merge.Hunk) bool {
	apart, to := merge.Hunks(b.Text, text), Split(text)
	_, read := b.follow(text, make([]bool, len(to)), func(merge.Hunk) bool { return true }).lines()
	return func(h merge.Hunk) bool {
		differs := slices.ContainsFunc(apart, func(d merge.Hunk) bool { return d.NewStart <= h.NewEnd && h.NewStart <= d.NewEnd })
		if h.NewStart == h.NewEnd {
			return !differs && All(to, read, h.NewStart-1, h.NewEnd+1)
		}
		return !differs && All(to, read, h.NewStart, h.NewEnd)
	}
}
