package resident

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"

	"github.com/charter/charter"
)

// The end marker carries a checksum of the block. A text cannot hold its own
// checksum, so nothing needs escaping, and an edit by hand shows. The begin
// marker never changes, for the sake of prompt caches.
const (
	beginMarker = "<!-- charter:begin -->"
	endFormat   = "<!-- charter:end %x -->"
)

var endMarker = regexp.MustCompile(`^<!-- charter:end( [0-9a-f]+)? -->$`)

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
	// begin and end are the lines of the markers. With no block, begin is -1.
	begin, end int
}

func parseFile(raw []byte) (f markedFile, err error) {
	content, err := charter.Decode(raw)
	if err != nil {
		return f, err
	}
	f = markedFile{raw: raw, lines: slices.Collect(strings.Lines(content))}
	stray := f.nextMarker(0)
	if f.begin = stray; stray >= 0 && f.trimmed(stray) == beginMarker {
		if f.end, err = f.findEnd(); err != nil {
			return f, err
		}
		stray = f.nextMarker(f.end + 1)
	}
	switch {
	case stray < 0:
		return f, nil
	case f.trimmed(stray) == beginMarker:
		return f, lineError(stray, "begins a second block; delete one of them")
	}
	return f, lineError(stray, "ends a block that does not begin; delete it, and what is left of that block")
}

// nextMarker returns the first marker at or after a line, or -1. One in a code
// fence is only an example.
func (f markedFile) nextMarker(from int) int {
	var fenced map[int]bool
	for i, offset := from, 0; i < len(f.lines); i++ {
		if line := f.trimmed(i); line == beginMarker || endMarker.MatchString(line) {
			if fenced == nil {
				fenced = fencedLines(strings.Join(f.lines[from:], ""))
			}
			if !fenced[offset] {
				return i
			}
		}
		offset += len(f.lines[i])
	}
	return -1
}

// fencedLines returns the offsets of the lines in top-level code fences. Those
// in lists and quotes are indented, and so cannot be markers.
func fencedLines(markdown string) map[int]bool {
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	fenced := map[int]bool{}
	for n := blocks.Parse(gmtext.NewReader([]byte(markdown))).FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() == ast.KindFencedCodeBlock {
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				fenced[line.Start] = true
			}
		}
	}
	return fenced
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
