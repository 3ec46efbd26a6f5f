package merge

import "strings"

// searchSteps bounds the search of one call, to about a second. What is still
// unmatched by then counts as replaced, which is coarse but never wrong.
const searchSteps = 100_000_000

// A symbol stands for a line or a span: equal symbols, equal text.
type symbol = int32

// An alphabet gives each distinct line a symbol.
type alphabet struct {
	symbols map[string]symbol
	lines   []string
}

func (a *alphabet) symbol(line string) symbol {
	s, ok := a.symbols[line]
	if !ok {
		if a.symbols == nil {
			a.symbols = map[string]symbol{}
		}
		s = symbol(len(a.lines))
		a.symbols[line], a.lines = s, append(a.lines, line)
	}
	return s
}

func (a *alphabet) encode(text string) []symbol {
	symbols := make([]symbol, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		symbols = append(symbols, a.symbol(line))
	}
	return symbols
}

// An extent is the half-open range [start, end) of a sequence.
type extent struct{ start, end int }

func (e extent) len() int { return e.end - e.start }

// An edit replaces an extent of the old sequence with one of the new.
type edit struct{ old, new extent }

// A differ finds edits. Its calls share one allowance of searchSteps.
type differ struct{ steps int }

// edits returns the edits from old to new in order, never two side by side.
// Symbols are below size.
func (d *differ) edits(old, updated []symbol, size int) []edit {
	a, b := newSequence(old, updated, size), newSequence(updated, old, size)
	s := search{differ: d, a: a, b: b}
	s.compare(extent{0, len(a.shared)}, extent{0, len(b.shared)})
	a.settle(b)
	b.settle(a)

	var edits []edit
	for x, y := a.runAt(0), b.runAt(0); ; x, y = a.runAt(x.end+1), b.runAt(y.end+1) {
		if x.len()+y.len() > 0 {
			edits = append(edits, edit{x, y})
		}
		if x.end == len(old) {
			return edits
		}
	}
}

// A sequence is one side of a comparison.
type sequence struct {
	symbols []symbol
	changed []bool
	shared  []symbol // the symbols that the other side has too: only they are searched
	places  []int32  // where each of those stands in symbols
}

func newSequence(symbols, other []symbol, size int) *sequence {
	inOther := make([]bool, size)
	for _, s := range other {
		inOther[s] = true
	}
	n := len(symbols)
	q := &sequence{symbols, make([]bool, n), make([]symbol, 0, n), make([]int32, 0, n)}
	for i, s := range symbols {
		if inOther[s] {
			q.shared, q.places = append(q.shared, s), append(q.places, int32(i))
		} else {
			q.changed[i] = true
		}
	}
	return q
}

func (q *sequence) markChanged(shared extent) {
	for _, i := range q.places[shared.start:shared.end] {
		q.changed[i] = true
	}
}

// runAt returns the run of changed symbols that touches position i. Between any
// two unchanged symbols lies one run, perhaps empty, so the runs of the two
// sides pair up.
func (q *sequence) runAt(i int) extent { return q.grow(extent{i, i}) }

func (q *sequence) grow(run extent) extent {
	for run.start > 0 && q.changed[run.start-1] {
		run.start--
	}
	for run.end < len(q.changed) && q.changed[run.end] {
		run.end++
	}
	return run
}

// settle gives one place to each run that could stand in several, as among
// repeated lines: opposite a change of the other side if it can, else as late
// as it can. The same edit made twice is then found in the same place, and in
// the place where git finds it.
func (q *sequence) settle(other *sequence) {
	c := cursor{q, other, q.runAt(0), other.runAt(0)}
	for {
		if c.run.len() > 0 {
			c.settle()
		}
		if c.run.end == len(q.symbols) {
			return
		}
		c.run, c.opposite = q.runAt(c.run.end+1), other.runAt(c.opposite.end+1)
	}
}

// A cursor is a run of one sequence, and the run opposite it in the other.
type cursor struct {
	own, other    *sequence
	run, opposite extent
}

func (c *cursor) settle() {
	faced := false
	for size := 0; size != c.run.len(); { // sliding may join runs, which can then slide further
		size = c.run.len()
		for c.canRise() {
			c.rise()
		}
		faced = c.opposite.len() > 0
		for c.canSink() {
			c.sink()
			faced = faced || c.opposite.len() > 0
		}
	}
	for faced && c.opposite.len() == 0 {
		c.rise()
	}
}

func (c *cursor) canRise() bool {
	return c.run.start > 0 && c.own.symbols[c.run.start-1] == c.own.symbols[c.run.end-1]
}

func (c *cursor) canSink() bool {
	return c.run.end < len(c.own.symbols) && c.own.symbols[c.run.start] == c.own.symbols[c.run.end]
}

func (c *cursor) rise() {
	c.own.changed[c.run.start-1], c.own.changed[c.run.end-1] = true, false
	c.run = c.own.grow(extent{c.run.start - 1, c.run.end - 1})
	c.opposite = c.other.runAt(c.opposite.start - 1)
}

func (c *cursor) sink() {
	c.own.changed[c.run.start], c.own.changed[c.run.end] = false, true
	c.run = c.own.grow(extent{c.run.start + 1, c.run.end + 1})
	c.opposite = c.other.runAt(c.opposite.end + 1)
}
