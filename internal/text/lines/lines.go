// Package lines follows a text line by line: which lines a tool's output shows, what a
// reader then knows of the text, and which changes a write would undo. It knows
// nothing of spans, so a wrong outline can never make it lose a line.
package lines

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/merge"
)

// Split returns the lines of a text, each with its newline.
func Split(text string) []string { return slices.Collect(strings.Lines(text)) }

// IsBlank reports whether a line holds only white space.
func IsBlank(line string) bool { return strings.TrimSpace(line) == "" }

// Take returns old with some of its changes towards updated.
func Take(old, updated string, take func(merge.Hunk) bool) string {
	from, to := Split(old), Split(updated)
	var out []string
	done := 0
	for _, h := range merge.Hunks(old, updated) {
		if take(h) {
			out, done = append(append(out, from[done:h.OldStart]...), to[h.NewStart:h.NewEnd]...), h.OldEnd
		}
	}
	return strings.Join(append(out, from[done:]...), "")
}

// MostlyNew reports whether more than half of the text in after is in lines that before lacks.
func MostlyNew(before, after string) bool {
	had := counts(Split(before))
	return 2*lo.SumBy(Split(after), func(line string) int { return lo.Ternary(had[line] == 0, len(line), 0) }) > len(after)
}

// Keeps reports whether after has every change from base to before.
func Keeps(base, before, after string) bool {
	merged, clean := merge.Lines(base, after, before)
	return clean && merged == after
}

// Undo returns before with those of its changes since base taken back that after takes
// back. A change that after has changed further is not undone.
func Undo(base, before, after string) string {
	from, to, edits := Split(base), Split(before), merge.Hunks(base, after)
	had, has := counts(to), counts(Split(after))
	fresh := lo.Filter(Split(after), func(line string, _ int) bool { return has[line] > had[line] })
	return Take(before, base, func(h merge.Hunk) bool {
		added, removed := to[h.OldStart:h.OldEnd], from[h.NewStart:h.NewEnd]
		if !slices.ContainsFunc(edits, func(e merge.Hunk) bool { return e.OldStart <= h.NewEnd && h.NewStart <= e.OldEnd }) {
			return slices.ContainsFunc(slices.Concat(added, removed), hasText)
		}
		// Next to an edit, only the lines themselves can tell.
		gone := func(line string) bool { return has[line] < had[line] }
		back := func(line string) bool { return has[line] > had[line] }
		if slices.ContainsFunc(removed, hasText) {
			return allWithText(removed, back) && (!slices.ContainsFunc(added, hasText) || slices.ContainsFunc(added, gone))
		}
		vanished := func(line string) bool {
			return gone(line) && !slices.ContainsFunc(fresh, func(other string) bool { return resembles(line, other) })
		}
		return slices.ContainsFunc(added, hasText) && allWithText(added, vanished)
	})
}

// resembles reports whether b could be a after a formatter or a rename.
func resembles(a, b string) bool {
	words := func(line string) []string {
		return strings.FieldsFunc(line, func(r rune) bool { return !isAlphanumeric(r) })
	}
	x, y := words(a), words(b)
	return 4*lo.CountBy(x, func(word string) bool { return slices.Contains(y, word) }) >= 3*max(len(x), len(y))
}

func hasText(line string) bool { return !IsBlank(line) }

func allWithText(lines []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return hasText(line) && !holds(line) })
}

func counts(lines []string) map[string]int {
	count := make(map[string]int, len(lines))
	for _, line := range lines {
		count[line]++
	}
	return count
}

// Cosmetic reports whether two texts differ only in white space, and in the ticks of a
// task list. With indented, the white space that starts a line counts.
func Cosmetic(a, b string, indented bool) bool {
	return slices.Equal(substance(a, indented), substance(b, indented))
}

func substance(text string, indented bool) (words []string) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; indented && len(fields) > 0 {
			words = append(words, indent+"\n")
		}
		if len(fields) > 1 && isListMark(fields[0]) && strings.EqualFold(fields[1], "[x]") {
			fields = slices.Replace(fields, 1, 2, "[", "]")
		}
		words = append(words, fields...)
	}
	return words
}

func isListMark(word string) bool {
	mark := strings.TrimLeft(word, "0123456789")
	if mark == word {
		return word == "-" || word == "*" || word == "+"
	}
	return mark == "." || mark == ")"
}
