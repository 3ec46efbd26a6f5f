// Package markdown cuts a document into spans: each top-level front-matter
// field, the text before the first heading, and one section per heading; or in
// source code, each declaration and each piece of the rest. It names spans,
// compares them between versions, and puts them together again.
//
// A nil *Doc is an absent document, which every function and method accepts.
package markdown

import (
	"errors"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/charter/charter/internal/text/source"
)

// Limits on a Markdown document, which bound the time and memory of [Parse].
const (
	// MaxFrontMatter is the most bytes between the front matter's fences.
	MaxFrontMatter = 1 << 20
	// MaxHeadings is the most sections.
	MaxHeadings = 200_000
	// MaxHeadingText is the most bytes in all headings together. Only the
	// first 512 bytes of a heading count, and only they name its section.
	MaxHeadingText = 4 << 20
	// MaxLines is the most lines up to the last one that looks like a heading.
	// A line counts once for each list, item, quote or other block that holds
	// it, and as often again for each 128 bytes of its length.
	MaxLines = 2_000_000
)

// ErrLimit is wrapped by every error of [Parse].
var ErrLimit = errors.New("past the limits for Markdown")

// Is reports whether id names a Markdown document.
func Is(id string) bool {
	switch strings.ToLower(path.Ext(id)) {
	case ".md", ".mdx", ".mdc", ".markdown":
		return true
	}
	return false
}

// Format names the way in which [Parse] cuts a document with this id. It is
// empty for one that is always a single span.
func Format(id string) string {
	if Is(id) {
		return "Markdown"
	}
	return source.Syntax(id)
}

// HasSpans reports whether id names Markdown or source code.
func HasSpans(id string) bool { return Format(id) != "" }

// A Span is the smallest part of a document that is known to change.
type Span struct {
	Key  Key
	Text string // raw, with its trailing blank lines
	Line int    // the first line, from 1

	end     int      // the last line
	code    *code    // set in source
	heading *heading // set for a section
	front   *front   // set for a part of the front matter
}

// Split parts the span's text from the blank lines at its end. The content
// keeps the newline of its own last line.
func (s Span) Split() (content, blanks string) {
	if s.Key == Body {
		return s.Text, ""
	}
	return cutTrailingBlanks(s.Text)
}

// A Frame is the text of a document that belongs to no span.
type Frame struct {
	Open  string // the fence before the front matter, and blank lines after it
	Close string // the fence after the front matter
	Gap   string // blank lines before the first span that is no field
	Bare  bool   // the fences stand even with no field between them
}

// A Doc is a parsed document. It must not be modified, and is safe to share
// between goroutines.
type Doc struct {
	Spans []Span
	Meta  Meta
	Frame Frame

	index map[Key]int
}

// Parse cuts text into spans. A document that is neither Markdown nor source
// with declarations is the one span [Body]. The only errors are for Markdown
// past the limits above.
func Parse(id, text string) (*Doc, error) {
	switch {
	case Is(id):
		return parse(text)
	case HasSpans(id):
		return parseSource(id, text), nil
	}
	return Assemble(Frame{}, []Span{{Key: Body, Text: text}}).numbered(), nil
}

func parse(text string) (*Doc, error) {
	frame, spans, body, err := cutFrontMatter(text)
	if err != nil {
		return nil, err
	}
	frame.Gap, body = cutLeadingBlanks(body)
	sections, err := cutSections(body)
	if err != nil {
		return nil, err
	}
	return Assemble(frame, append(spans, sections...)).numbered().readBody(), nil
}

// Assemble makes a document of spans taken from others, without parsing. It
// keeps the slice. Keys must be unique, and front matter must come first.
func Assemble(frame Frame, spans []Span) *Doc {
	d := &Doc{Spans: spans, Frame: frame, index: make(map[Key]int, len(spans))}
	for i, s := range spans {
		d.index[s.Key] = i
		if s.front != nil {
			d.Meta.add(s.front.meta)
		}
	}
	return d
}

// numbered sets each span's lines, in a document that is not yet shared.
func (d *Doc) numbered() *Doc {
	line, next := 1, 0
	for part := range d.Parts() {
		lines := countLines(part.Text)
		if part.Key != "" {
			d.Spans[next].Line, d.Spans[next].end = line, line+lines-1
			next++
		}
		line += lines
	}
	return d
}

// Parts yields the whole text in order: the spans, and the pieces of the frame
// as spans with no key or line. Every part but the last ends with a newline.
func (d *Doc) Parts() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		if d == nil {
			return
		}
		fields, body := d.Spans[:d.frontLen()], d.Spans[d.frontLen():]
		open, closing, gap := d.Frame.around(fields, body)
		var held Span
		for _, group := range [][]Span{{{Text: open}}, fields, {{Text: closing}, {Text: gap}}, body} {
			for _, part := range group {
				if part.Key == "" && part.Text == "" {
					continue
				}
				if held.Text != "" {
					held.Text = Terminated(held.Text)
					if !yield(held) {
						return
					}
				}
				held = part
			}
		}
		if held != (Span{}) {
			yield(held)
		}
	}
}

// around returns the pieces of the frame that these spans need.
func (f Frame) around(fields, body []Span) (open, closing, gap string) {
	if len(fields) == 0 && !f.Bare {
		return "", "", f.Gap
	}
	open, closing = f.Open, f.Close
	if open == "" || closing == "" {
		open, closing = fence+"\n", fence+"\n"
	}
	if len(body) == 0 && len(fields) > 0 && fields[len(fields)-1].endsAtFence() {
		return open, strings.TrimSuffix(closing, "\n"), ""
	}
	return open, closing, f.Gap
}

// frontLen counts the spans of the front matter.
func (d *Doc) frontLen() int {
	spans := d.spans()
	if i := slices.IndexFunc(spans, func(s Span) bool { return s.front == nil }); i >= 0 {
		return i
	}
	return len(spans)
}

func (d *Doc) spans() []Span {
	if d == nil {
		return nil
	}
	return d.Spans
}

func (d *Doc) frame() Frame {
	if d == nil {
		return Frame{}
	}
	return d.Frame
}

// Text puts the document together. For a parsed one it is the text exactly.
func (d *Doc) Text() string {
	var text strings.Builder
	for part := range d.Parts() {
		text.WriteString(part.Text)
	}
	return text.String()
}

// Keys lists the keys of the spans in order. [Order] is not among them.
func (d *Doc) Keys() []Key {
	var keys []Key
	for _, s := range d.spans() {
		keys = append(keys, s.Key)
	}
	return keys
}

// Has reports whether the document holds the span.
func (d *Doc) Has(key Key) bool {
	_, ok := d.position(key)
	return ok
}

// Span returns the span with that key, if the document holds it.
func (d *Doc) Span(key Key) (Span, bool) {
	i, ok := d.position(key)
	if !ok {
		return Span{}, false
	}
	return d.Spans[i], true
}

func (d *Doc) position(key Key) (int, bool) {
	if d == nil {
		return 0, false
	}
	i, ok := d.index[key]
	return i, ok
}

// Extract returns the raw text of the named spans, in document order.
func (d *Doc) Extract(keys []Key) string {
	var text strings.Builder
	spans := d.pick(keys)
	for i, s := range spans {
		if i < len(spans)-1 {
			s.Text = Terminated(s.Text)
		}
		text.WriteString(s.Text)
	}
	return text.String()
}

// pick copies the named spans, in document order.
func (d *Doc) pick(keys []Key) []Span {
	var positions []int
	for _, key := range keys {
		if i, ok := d.position(key); ok {
			positions = append(positions, i)
		}
	}
	slices.Sort(positions)
	spans := make([]Span, 0, len(positions))
	for _, i := range slices.Compact(positions) {
		spans = append(spans, d.Spans[i])
	}
	return spans
}

// Outline lists the fields and the headings, or the keys of the declarations,
// one per line, with no body text.
func (d *Doc) Outline() string {
	var out strings.Builder
	for _, s := range d.spans() {
		switch {
		case s.front != nil:
			for _, key := range s.front.fields {
				out.WriteString(string(key) + "\n")
			}
		case s.heading != nil:
			out.WriteString(strings.Repeat("#", s.heading.level) + " " + s.heading.label + "\n")
		case s.declares():
			out.WriteString(string(s.Key) + "\n")
		}
	}
	return out.String()
}
