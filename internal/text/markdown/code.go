package markdown

import (
	"cmp"
	"math"
	"strings"

	"github.com/charter/charter/internal/text/source"
)

// code describes a span of source: the lines of a declaration up to the first
// one inside it, or a piece of the rest.
type code struct {
	owner *declared // the innermost declaration that holds it; nil at the top
}

// A declared points to its parent, so that a span can still be named in a
// document that lacks the spans around it.
type declared struct {
	source.Declaration
	key    Key
	parent *declared
}

func (d *declared) depth() int {
	if d == nil {
		return 0
	}
	return 1 + d.parent.depth()
}

// IsSource reports whether the span was cut from source code.
func (s Span) IsSource() bool { return s.code != nil }

func (s Span) owner() *declared {
	if s.code == nil {
		return nil
	}
	return s.code.owner
}

// declares reports whether a declaration starts with this span.
func (s Span) declares() bool { return s.owner() != nil && s.owner().key == s.Key }

// codeRank is [Span.rank] for source: the deeper comes first, and at one depth
// a declaration comes before the rest, which may close what holds it.
func (s Span) codeRank() int {
	switch {
	case s.Key == Intro:
		return math.MaxInt
	case s.declares():
		return 2*s.code.owner.depth() - 1
	}
	return 2 * s.code.owner.depth()
}

func (d *Doc) isSource() bool { return len(d.spans()) > 0 && d.Spans[0].IsSource() }

// Declaration returns the innermost declaration that a span belongs to, as it
// was in the text that the span was cut from. There is none in Markdown, or for
// what lies between the declarations at the top of a file.
func (d *Doc) Declaration(key Key) (source.Declaration, bool) {
	s, _ := d.Span(key)
	if s.owner() == nil {
		return source.Declaration{}, false
	}
	return s.code.owner.Declaration, true
}

func parseSource(id, text string) *Doc {
	outline := source.Outline(id, text)
	if len(outline) == 0 {
		return Assemble(Frame{}, []Span{{Key: Body, Text: text, code: &code{}}}).numbered()
	}
	gap, rest := cutLeadingBlanks(text)
	c := cutter{
		outline: outline, rest: rest, line: strings.Count(gap, "\n"),
		taken: map[Key]bool{Body: true, Order: true, FrontMatter: true, Title: true},
	}
	c.cutInside(nil, -1, math.MaxInt)
	return Assemble(Frame{Gap: gap}, c.spans).numbered()
}

// A cutter cuts source into spans, from the top down.
type cutter struct {
	outline []source.Declaration
	next    int    // the first declaration that is not yet cut
	rest    string // the text that is not yet cut
	line    int    // how many lines stand before it
	taken   map[Key]bool
	spans   []Span
}

// cutInside cuts the declaration with this index, or the file, through its last line.
func (c *cutter) cutInside(owner *declared, index, last int) {
	opening, closing := Intro, End
	if owner != nil {
		opening, closing = owner.key, owner.key+" "+End
	}
	first := c.next
	for c.next < len(c.outline) && c.outline[c.next].Parent == index {
		i := c.next
		inner := &declared{Declaration: c.outline[i], parent: owner}
		name := printable(inner.Path)
		if i == first {
			c.cut(opening, owner, inner.Start-1)
		} else {
			c.cut(Key("(before "+name+")"), owner, inner.Start-1)
		}
		inner.key = c.free(Key(name))
		c.next++
		c.cutInside(inner, i, inner.End)
	}
	if c.next == first {
		closing = opening
	}
	c.cut(closing, owner, last)
}

// cut makes a span of what is left through the last line, if anything is, and
// of the blank lines after it.
func (c *cutter) cut(key Key, owner *declared, last int) {
	size := 0
	for line := range strings.Lines(c.rest) {
		if c.line >= last && !isBlank(line) {
			break
		}
		size += len(line)
		c.line++
	}
	if size == 0 {
		return
	}
	key = c.free(key)
	c.taken[key] = true
	c.spans = append(c.spans, Span{Key: key, Text: c.rest[:size], code: &code{owner}})
	c.rest = c.rest[size:]
}

// free returns a key that no span has yet. Paths are unique, but a name in
// quotes can spell another key.
func (c *cutter) free(key Key) Key {
	var free Key
	for n := len(c.spans); c.taken[cmp.Or(free, key)]; n++ {
		free = key + Key(repeatMark(n))
	}
	return cmp.Or(free, key)
}
