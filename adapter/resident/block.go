package resident

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"

	"github.com/charter/charter"
)

// The end marker carries a checksum of the block. A text cannot hold its own
// checksum, so nothing needs escaping, and an edit by hand shows. The begin
// marker never changes, for the sake of prompt caches.
const (
	beginMarker = "<!-- charter:begin -->"
	endFormat   = "<!-- charter:end %x -->"
)

var (
	endMarker = regexp.MustCompile(`^<!-- charter:end( [0-9a-f]+)? -->$`)
	codeFence = regexp.MustCompile("^ {0,3}(?:(`{3,})([^`]*)|(~{3,})(.*))$")
)

// A checksum ignores white space, which editors tidy when they save.
type checksum struct{ hash.Hash }

func newChecksum() checksum { return checksum{sha256.New()} }

func (c checksum) add(text string) {
	for word := range strings.FieldsSeq(text) {
		fmt.Fprint(c, word)
	}
}

func (c checksum) endMarker() string { return fmt.Sprintf(endFormat, c.Sum(nil)[:16]) }

// A markedFile is a file's content, with the place of its block.
type markedFile struct {
	raw   []byte
	lines []string // decoded
	// begin and end are the lines of the markers, or -1 if there is no block.
	begin, end int
}

// parseFile takes markers in a code fence for examples.
func parseFile(raw []byte) (markedFile, error) {
	text, err := charter.Decode(raw)
	if err != nil {
		return markedFile{}, err
	}
	f := markedFile{raw: raw, lines: slices.Collect(strings.Lines(text)), begin: -1, end: -1}
	fence, fenceLine := "", 0
	for i := 0; i < len(f.lines); i++ {
		line := f.trimmed(i)
		switch m := codeFence.FindStringSubmatch(line); {
		case m != nil && fence == "":
			fence, fenceLine = m[1]+m[3], i
		case fence != "":
			if m != nil && strings.HasPrefix(m[1]+m[3], fence) && m[2]+m[4] == "" {
				fence = ""
			}
		case line == beginMarker && f.begin >= 0:
			return f, lineError(i, "begins a second block; delete one of them")
		case line == beginMarker:
			f.begin = i
			if f.end, err = f.findEnd(); err != nil {
				return f, err
			}
			i = f.end
		case endMarker.MatchString(line):
			return f, lineError(i, "ends a block that does not begin; delete it, and what is left of that block")
		}
	}
	if fence != "" && f.begin < 0 {
		return f, lineError(fenceLine, "opens a code fence that would swallow the block; close it")
	}
	return f, nil
}

func lineError(index int, problem string) error {
	return fmt.Errorf("%w: line %d %s", charter.ErrInvalid, index+1, problem)
}

func (f markedFile) trimmed(i int) string { return strings.TrimRight(f.lines[i], " \t\n") }

// findEnd takes the last marker that fits, since a quoted one can fit the text
// before it. Any end marker fits an empty block.
func (f markedFile) findEnd() (int, error) {
	end, empty, marked, sum := -1, true, false, newChecksum()
	for i := f.begin + 1; i < len(f.lines); i++ {
		line := f.trimmed(i)
		if endMarker.MatchString(line) {
			if marked = true; empty || line == sum.endMarker() {
				end = i
			}
		}
		empty = empty && line == ""
		sum.add(line)
	}
	switch {
	case end >= 0:
		return end, nil
	case marked:
		return 0, lineError(f.begin, "begins a block that was edited by hand; move what you want to keep out of it, and delete the rest")
	}
	return 0, lineError(f.begin, "begins a block that does not end; delete it, and what is left of that block")
}

// text returns what lies between the markers.
func (f markedFile) text() string {
	if f.begin < 0 {
		return ""
	}
	return strings.Join(f.lines[f.begin+1:f.end], "")
}

// with returns the file's content with text in its block, which is added at the
// end if need be. All else is copied as bytes.
func (f markedFile) with(text string) []byte {
	sum := newChecksum()
	sum.add(text)
	block := beginMarker + "\n" + endingLine(text) + sum.endMarker() + "\n"
	bom := charter.EncodeLike("", f.raw)
	start, end := len(f.raw), len(f.raw)
	if f.begin >= 0 {
		start, end = f.offset(f.begin, bom), f.offset(f.end+1, bom)
	} else if len(f.lines) > 0 {
		last := f.lines[len(f.lines)-1]
		block = endingLine(last)[len(last):] + "\n" + block
	}
	return slices.Concat(f.raw[:start], charter.EncodeLike(block, f.raw)[len(bom):], f.raw[end:])
}

func endingLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// offset returns where a line starts in the raw content.
func (f markedFile) offset(line int, bom []byte) int {
	newline := charter.EncodeLike("\n", bom)[len(bom):]
	at := len(bom)
	for ; line > 0 && at < len(f.raw); at += len(newline) {
		if bytes.HasPrefix(f.raw[at:], newline) {
			line--
		}
	}
	return at
}
