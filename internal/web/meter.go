package web

import (
	"bytes"
	"errors"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// Work is counted, and not timed, so that a text is always shown in the same
// way. Its unit is a byte that the parser may have to read.
const (
	workPerPage = 32 << 20
	// These are dearer, as they are written out.
	workPerCell, workPerRepeatedByte = 256, 32
	workPerLine                      = 32
)

var errTooMuchWork = errors.New("too much work")

// A meter parses the sections of one page. On some texts goldmark's work, or its
// result, grows with the square of their length, and it cannot be cancelled. So
// the meter goes ahead of its parsers, charges the worst case of each step, and
// unwinds the parse that runs out.
// A link that is given by reference works only if its definition is on the same page.
type meter struct {
	// left is the page's work, of which the present parse must spare some.
	left, spared int
	// references are the link definitions of all sections.
	references parser.Context
}

func newMeter() *meter { return &meter{left: workPerPage, references: parser.NewContext()} }

// parse returns nil if the source would take over half of the work that is left.
func (m *meter) parse(p parser.Parser, source []byte) ast.Node {
	defer func() {
		if cause := recover(); cause != nil && cause != any(errTooMuchWork) {
			panic(cause)
		}
	}()
	m.spared = m.left / 2
	escapedPipes := bytes.Count(source, []byte(`\|`)) // Tables compare each with each.
	m.charge(escapedPipes, escapedPipes)
	return p.Parse(meteredReader{text.NewReader(source), m}, parser.WithContext(meteredContext{parser.NewContext(), m}))
}

func (m *meter) charge(steps, each int) {
	if int64(steps)*int64(each) > int64(m.left-m.spared) {
		panic(errTooMuchWork)
	}
	m.left -= steps * each
}

func sizeOf(block ast.Node) int {
	lines := block.Lines()
	if lines.Len() == 0 {
		return 0
	}
	return lines.At(lines.Len()-1).Stop - lines.At(0).Start
}

// Trigger and Parse make it an inline parser, which takes nothing: any markup
// may have all of its block searched for its other end.
func (*meter) Trigger() []byte { return []byte("*_~`![]<") }

func (m *meter) Parse(block ast.Node, _ text.Reader, _ parser.Context) ast.Node {
	m.charge(1, sizeOf(block))
	return nil
}

// Transform charges for what a paragraph may turn into: link definitions, or a
// table whose short rows are filled up.
func (m *meter) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	lines, columns, definitions := paragraph.Lines(), 0, 0
	for _, segment := range lines.Sliced(0, lines.Len()) {
		line := segment.Value(reader.Source())
		columns, definitions = max(columns, bytes.Count(line, []byte("|"))), definitions+bytes.Count(line, []byte("]:"))
	}
	m.charge(definitions, sizeOf(paragraph))
	m.charge(lines.Len(), columns*workPerCell)
	m.charge(lines.Len(), lines.Len()) // A line is found by counting.
}

// A meteredReader charges for a line again in each list or quote around it.
type meteredReader struct {
	text.Reader
	meter *meter
}

func (r meteredReader) PeekLine() ([]byte, text.Segment) {
	line, segment := r.Reader.PeekLine()
	r.meter.charge(1, workPerLine+len(line))
	return line, segment
}

// A meteredContext charges for each use of a link definition.
type meteredContext struct {
	parser.Context
	meter *meter
}

func (c meteredContext) AddReference(r parser.Reference) { c.meter.references.AddReference(r) }

func (c meteredContext) Reference(label string) (parser.Reference, bool) {
	r, ok := c.meter.references.Reference(label)
	if ok {
		c.meter.charge(len(r.Destination()), workPerRepeatedByte)
	}
	return r, ok
}
