package markdown

import "slices"

// Only returns a document of just the named spans. They keep their lines.
func (d *Doc) Only(keys []Key) *Doc {
	if d == nil {
		return nil
	}
	return Assemble(Frame{}, d.pick(keys))
}

// Overlay returns onto with each named span as it is in from: replaced, removed,
// or inserted after its nearest predecessor there. [Order] takes from's order.
// The result is absent if from is absent and no span is left.
//
// [Body] in source that is divided on both sides is all of it, as it was when a
// store of format 1 recorded that key.
func Overlay(onto, from *Doc, keys []Key) *Doc {
	if len(keys) == 0 {
		return onto
	}
	named := setOf(keys)
	if named[Body] && from.isSource() && !from.Has(Body) && !onto.Has(Body) {
		return from
	}
	spans := make([]Span, 0, len(onto.spans()))
	for _, s := range onto.spans() {
		if !named[s.Key] {
			spans = append(spans, s)
		} else if replacement, ok := from.Span(s.Key); ok {
			spans = append(spans, replacement)
		}
	}
	if from == nil && len(spans) == 0 {
		return nil
	}
	if named[Order] {
		spans = reorder(spans, from)
	}
	spans = weave(spans, from, func(key Key) bool { return named[key] && !onto.Has(key) })
	frame := onto.frame()
	if onto == nil {
		frame = from.frame()
	}
	return Assemble(frame, spans).numbered().readBody()
}

// reorder puts spans in the guide's order. Those that the guide lacks follow
// their predecessors.
func reorder(spans []Span, guide *Doc) []Span {
	before := Assemble(Frame{}, spans)
	var shared []Span
	for _, s := range guide.spans() {
		if own, ok := before.Span(s.Key); ok {
			shared = append(shared, own)
		}
	}
	return weave(shared, before, func(key Key) bool { return !guide.Has(key) })
}

// weave returns a copy of spans with the wanted spans of from, which must not
// be among them, each inserted after its nearest predecessor in from.
func weave(spans []Span, from *Doc, wanted func(Key) bool) []Span {
	present := make(map[Key]bool, len(spans))
	for _, s := range spans {
		present[s.Key] = true
	}
	followers := map[Key][]int{}
	var predecessor Key
	for i, s := range from.spans() {
		if present[s.Key] {
			predecessor = s.Key
		} else if wanted(s.Key) {
			followers[predecessor] = append(followers[predecessor], i)
		}
	}

	var due []int // a stack of positions in from
	push := func(key Key) {
		slices.Reverse(followers[key])
		due = append(due, followers[key]...)
	}
	woven := make([]Span, 0, len(spans))
	push("")
	for _, s := range spans {
		for len(due) > 0 && !from.waitsFor(due[len(due)-1], s) {
			woven, due = append(woven, from.Spans[due[len(due)-1]]), due[:len(due)-1]
		}
		woven = append(woven, s)
		push(s.Key)
	}
	for _, i := range slices.Backward(due) {
		woven = append(woven, from.Spans[i])
	}
	return woven
}

// waitsFor reports whether d's span i goes after next. A new section must not
// come between another and its subsections, or it would adopt them.
func (d *Doc) waitsFor(i int, next Span) bool {
	if j, ok := d.position(next.Key); ok {
		return j < i && next.rank() > d.Spans[i].rank()
	}
	return next.rank() >= d.Spans[i].rank()
}

// rank orders spans that follow one predecessor: the highest comes first.
func (s Span) rank() int {
	const deepestLevel = 6
	switch {
	case s.code != nil:
		return s.codeRank()
	case s.Key == FrontMatter:
		return deepestLevel + 4
	case s.front != nil:
		return deepestLevel + 3
	case s.heading == nil:
		return deepestLevel + 2
	case s.Key == Title:
		return deepestLevel + 1
	}
	return s.heading.level
}

func setOf(keys []Key) map[Key]bool {
	set := make(map[Key]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}
