package lines

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An Output is what a tool gave a model, ready to be matched against files.
type Output struct {
	text string
	// readings has, for each line, the lines of a file that it could show.
	readings [][]string
	places   map[string][]place
}

// A place is a line of the output, with the number that it gives a file's line, or 0.
type place struct{ at, number int }

const (
	// maxPrefix bounds the path and the number that a tool puts before a line.
	maxPrefix = 512
	// maxTries bounds the places in the output at which one line is tried.
	maxTries = 8
)

// NewOutput takes a decoded text.
func NewOutput(text string) *Output {
	o := &Output{text: text, places: map[string][]place{}}
	for line := range strings.Lines(text) {
		at := len(o.readings)
		o.readings = append(o.readings, nil)
		eachReading(line, func(shown string, number int) {
			shown = strings.TrimSpace(shown)
			o.readings[at], o.places[shown] = append(o.readings[at], shown), append(o.places[shown], place{at, number})
		})
	}
	return o
}

// eachReading takes off what grep, cat -n, a diff and their like put before a line.
func eachReading(line string, found func(shown string, number int)) {
	found(strings.TrimPrefix(line, "+"), 0)
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "+") {
		found(line, 0)
	}
	for start := 0; start < min(len(line), maxPrefix); {
		rest := strings.TrimLeft(line[start:], "0123456789")
		number, _ := strconv.Atoi(line[start : len(line)-len(rest)])
		if number > 0 {
			found(afterNumber(rest), number)
		}
		next := strings.IndexAny(line[start:], ":-")
		if next < 0 {
			return
		}
		if start += next + 1; line[start-1] == ':' {
			found(line[start:], 0)
		}
	}
}

func afterNumber(rest string) string {
	for _, mark := range []string{":", "-", "→", "|", " |", "."} {
		if shown, ok := strings.CutPrefix(rest, mark); ok {
			return shown
		}
	}
	return rest
}

// MayShow is false for most files of which [Output.Shows] would find no line, and for
// no other. It takes a file as it is saved, and copies nothing.
func (o *Output) MayShow(saved []byte) bool {
	if len(saved) > 0 && saved[0] >= 0xef { // It may start with a byte-order mark.
		return true
	}
	count := 0
	for line := range bytes.Lines(saved) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		// A file that is shown whole may begin and end in the middle of the output's lines.
		if count++; len(o.places[string(line)]) > 0 {
			return true
		}
	}
	return count == 2
}

// Shows says which lines of a text the output shows: those that it numbers, those that
// are unique in the text and not mere punctuation, and the lines that it gives next to them.
func (o *Output) Shows(text string) []bool {
	lines := Split(text)
	shown := make([]bool, len(lines))
	if whole := strings.TrimSpace(text); strings.Contains(whole, "\n") && strings.Contains(o.text, whole) {
		return slices.Repeat([]bool{true}, len(lines))
	}
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	count := counts(lines)
	for i, line := range lines {
		if shown[i] || line == "" {
			continue
		}
		unique, tries := count[line] == 1 && strings.ContainsFunc(line, isAlphanumeric), 0
		for _, p := range o.places[line] {
			if tries < maxTries && (p.number == i+1 || unique) {
				tries++
				o.spread(shown, lines, i, p.at, 1)
				o.spread(shown, lines, i, p.at, -1)
			}
		}
	}
	return shown
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// spread marks lines from i on, for as long as the output goes on with them from at.
func (o *Output) spread(shown []bool, lines []string, i, at, step int) {
	for ; 0 <= i && i < len(lines) && 0 <= at && at < len(o.readings) && slices.Contains(o.readings[at], lines[i]); i, at = i+step, at+step {
		shown[i] = true
	}
}
