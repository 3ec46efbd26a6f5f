package merge

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/charter/charter/internal/text/markdown"
)

// contextLines is how many unchanged lines stand on each side of a change.
const contextLines = 2

// Diff shows what changed as unified hunks, each headed by the key of the span
// where it starts. It is empty if no span changed. Only the stretches between
// unchanged spans are compared, so no context comes from those.
func Diff(old, updated *markdown.Doc) string {
	changed := markdown.Changed(old, updated)
	if len(changed) == 0 {
		return ""
	}
	var p printer
	var identities alphabet
	a, b := partsOf(old), partsOf(updated)
	x, y := identify(a, &identities), identify(b, &identities)
	for _, e := range p.edits(x, y, len(identities.lines)) {
		var lines alphabet
		before, after := newStretch(a, e.old, &lines), newStretch(b, e.new, &lines)
		p.hunks(before, after, p.edits(before.lines, after.lines, len(lines.lines)))
	}
	if p.out.Len() == 0 {
		// The same lines make up other spans: show those whole.
		var lines alphabet
		a, b = partsOf(old.Only(changed)), partsOf(updated.Only(changed))
		before, after := newStretch(a, extent{0, len(a)}, &lines), newStretch(b, extent{0, len(b)}, &lines)
		p.hunks(before, after, []edit{{extent{0, len(before.lines)}, extent{0, len(after.lines)}}})
	}
	return p.out.String()
}

// partsOf returns the document's parts, giving those of the frame a line too.
func partsOf(d *markdown.Doc) []markdown.Span {
	parts := slices.Collect(d.Parts())
	for i := range parts {
		if parts[i].Key == "" {
			parts[i].Line = lineAfter(parts[:i])
		}
	}
	return parts
}

func lineAfter(parts []markdown.Span) int {
	if len(parts) == 0 {
		return 1
	}
	last := parts[len(parts)-1]
	return last.Line + strings.Count(markdown.Terminated(last.Text), "\n")
}

// identify gives parts the same symbol if they are the same span, unchanged.
func identify(parts []markdown.Span, identities *alphabet) []symbol {
	symbols := make([]symbol, len(parts))
	for i, part := range parts {
		content, _ := part.Split()
		symbols[i] = identities.symbol(string(part.Key) + "\n" + content)
	}
	return symbols
}

// A stretch is the lines of some consecutive parts.
type stretch struct {
	alphabet *alphabet
	lines    []symbol
	parts    []markdown.Span
	starts   []int // where each part starts in lines
	line     int   // where the stretch stands, if it has no part
}

func newStretch(parts []markdown.Span, e extent, lines *alphabet) stretch {
	s := stretch{alphabet: lines, parts: parts[e.start:e.end], line: lineAfter(parts[:e.start])}
	for _, part := range s.parts {
		s.starts = append(s.starts, len(s.lines))
		s.lines = append(s.lines, lines.encode(part.Text)...)
	}
	return s
}

// partAt returns the index of the part that holds line i, or -1.
func (s stretch) partAt(i int) int { return sort.SearchInts(s.starts, i+1) - 1 }

// keyOf returns the key of the first span within e.
func (s stretch) keyOf(e extent) markdown.Key {
	for i := s.partAt(e.start); e.len() > 0 && i < len(s.parts) && s.starts[i] < e.end; i++ {
		if s.parts[i].Key != "" {
			return s.parts[i].Key
		}
	}
	return ""
}

// position writes e as a hunk header does, where an empty extent is placed by
// the line before it.
func (s stretch) position(e extent) string {
	line := s.line
	if i := s.partAt(e.start); i >= 0 {
		line = s.parts[i].Line + e.start - s.starts[i]
	}
	if e.len() == 0 {
		line--
	}
	return fmt.Sprintf("%d,%d", line, e.len())
}

type printer struct {
	differ
	out strings.Builder
}

// hunks prints edits, together where their context would meet.
func (p *printer) hunks(before, after stretch, edits []edit) {
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].old.start-edits[n-1].old.end <= 2*contextLines {
			n++
		}
		p.hunk(before, after, edits[:n])
		edits = edits[n:]
	}
}

func (p *printer) hunk(before, after stretch, edits []edit) {
	first, last := edits[0], edits[len(edits)-1]
	lead, trail := min(contextLines, first.old.start), min(contextLines, len(before.lines)-last.old.end)
	old := extent{first.old.start - lead, last.old.end + trail}
	updated := extent{first.new.start - lead, last.new.end + trail}
	fmt.Fprintf(&p.out, "@@ -%s +%s @@%s\n", before.position(old), after.position(updated), caption(before, after, edits))
	done := old.start
	for _, e := range edits {
		p.print(' ', before, extent{done, e.old.start})
		p.print('-', before, e.old)
		p.print('+', after, e.new)
		done = e.old.end
	}
	p.print(' ', before, extent{done, old.end})
}

// caption names the first span that the edits touch.
func caption(before, after stretch, edits []edit) string {
	for _, e := range edits {
		if key := cmp.Or(after.keyOf(e.new), before.keyOf(e.old)); key != "" {
			return " " + string(key)
		}
	}
	return ""
}

func (p *printer) print(sign byte, s stretch, e extent) {
	for _, symbol := range s.lines[e.start:e.end] {
		line := s.alphabet.lines[symbol]
		p.out.WriteByte(sign)
		p.out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			p.out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
