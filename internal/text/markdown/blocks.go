package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	// maxName is how much of a heading's text is read.
	maxName = 512
	// bytesPerLine is the length at which a line counts again towards MaxLines.
	bytesPerLine = 128
)

// A mark is a heading as the block parser finds it.
type mark struct {
	offset  int // of its first line
	level   int
	written string
}

// A scanner finds the headings that are in no list or quote. It wraps
// goldmark's block parsers to meter their work, and drops each finished block,
// which spares both the tree and the inline pass over it.
type scanner struct {
	parser parser.Parser
	scan
}

// A scan is a scanner's work on one body.
type scan struct {
	body       string
	marks      []mark
	lines      int  // counted towards MaxLines
	nameBytes  int  // counted towards MaxHeadingText
	underlined bool // the paragraph being closed is about to become a heading
}

// scanners are reused, as one takes longer to make than a page takes to scan.
var scanners = sync.Pool{New: func() any { return newScanner() }}

func newScanner() *scanner {
	s := new(scanner)
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		blocks[i].Value = meteredParser{block.Value.(parser.BlockParser), s}
	}
	definitions := parser.DefaultParagraphTransformers()[0]
	definitions.Value = s
	s.parser = parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithParagraphTransformers(definitions))
	return s
}

func scanHeadings(body string) ([]mark, error) {
	reused := scanners.Get().(*scanner)
	reused.body = body
	reused.parser.Parse(text.NewReader([]byte(throughLastCandidate(body))))
	s := reused.scan
	reused.scan = scan{}
	scanners.Put(reused)

	switch {
	case s.lines > MaxLines:
		return nil, fmt.Errorf("%w: more than %d lines, where a line counts again for each list or quote around it; split the document or nest less deeply", ErrLimit, MaxLines)
	case len(s.marks) > MaxHeadings:
		return nil, fmt.Errorf("%w: more than %d headings; split the document", ErrLimit, MaxHeadings)
	case s.nameBytes > MaxHeadingText:
		return nil, fmt.Errorf("%w: more than %d bytes of headings; split the document", ErrLimit, MaxHeadingText)
	}
	return s.marks, nil
}

// throughLastCandidate drops the lines after the last that could make a
// heading, since nothing in them bears on the lines before.
func throughLastCandidate(body string) string {
	for body != "" {
		start := lineStart(body, len(body)-1)
		line := strings.Trim(body[start:], blank)
		if line != "" && (line[0] == '#' || strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "") {
			break
		}
		body = body[:start]
	}
	return body
}

func (s *scanner) exhausted() bool {
	return s.lines > MaxLines || len(s.marks) > MaxHeadings || s.nameBytes > MaxHeadingText
}

func (s *scanner) record(h *ast.Heading) {
	var written strings.Builder
	for i := 0; i < h.Lines().Len() && written.Len() <= maxName; i++ {
		line := h.Lines().At(i)
		written.WriteString(clip(strings.Trim(s.body[line.Start:line.Stop], blank), maxName) + " ")
	}
	name := strings.ToValidUTF8(clip(strings.TrimSuffix(written.String(), " "), maxName), "\uFFFD")
	s.nameBytes += len(name)
	s.marks = append(s.marks, mark{lineStart(s.body, h.Pos()), h.Level, name})
}

// Transform takes link definitions out of a paragraph, but only where that
// decides what a heading is: goldmark's time for it is quadratic.
func (s *scanner) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	underlined := s.underlined
	s.underlined = false
	lines := paragraph.Lines()
	if !underlined || lines.Len() == 0 || s.body[lines.At(0).Start] != '[' {
		return
	}
	n := min(lines.Len(), 1<<15)
	if s.lines += n * (4 + n/32); !s.exhausted() {
		parser.LinkReferenceParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// A meteredParser opens and continues nothing once a limit is passed, which
// ends the parse.
type meteredParser struct {
	parser.BlockParser
	*scanner
}

func lineCost(reader text.Reader) int {
	_, rest := reader.Position()
	return 1 + rest.Len()/bytesPerLine
}

func (p meteredParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if p.exhausted() {
		return nil, parser.NoChildren
	}
	cost := lineCost(reader)
	node, state := p.BlockParser.Open(parent, reader, pc)
	if node != nil {
		p.lines += cost
		p.underlined = state&parser.RequireParagraph != 0
	}
	return node, state
}

func (p meteredParser) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	if p.exhausted() {
		return parser.Close
	}
	cost := lineCost(reader)
	state := p.BlockParser.Continue(node, reader, pc)
	if state&parser.Continue != 0 {
		p.lines += cost
	}
	return state
}

func (p meteredParser) Close(node ast.Node, reader text.Reader, pc parser.Context) {
	p.BlockParser.Close(node, reader, pc)
	parent := node.Parent()
	if parent == nil || parent.Kind() != ast.KindDocument || p.underlined {
		return
	}
	if h, ok := node.(*ast.Heading); ok {
		p.record(h)
	}
	parent.RemoveChild(parent, node)
}
