package markdown

import "slices"

// Same reports whether a span is alike in two documents, or absent from both.
// Blank lines at a Markdown span's end are no change; a final newline gained or
// lost is one. [Order] is the same if the spans that both hold stand in the
// same order.
func Same(a, b *Doc, key Key) bool {
	if a == b {
		return true
	}
	if key == Order {
		return sameOrder(a, b)
	}
	x, inA := a.Span(key)
	y, inB := b.Span(key)
	if !inA || !inB {
		return inA == inB
	}
	return x.same(y)
}

func (s Span) same(other Span) bool {
	first, _ := s.Split()
	second, _ := other.Split()
	return first == second && s.endsAtFence() == other.endsAtFence()
}

func sameOrder(a, b *Doc) bool {
	last := -1
	for _, s := range a.spans() {
		if i, ok := b.position(s.Key); ok {
			if i < last {
				return false
			}
			last = i
		}
	}
	return true
}

// Changed lists the keys that are not the [Same]. They are in b's order, with a
// span that only a holds where it stood, and [Order] last.
func Changed(a, b *Doc) []Key {
	if a == b {
		return nil
	}
	var keys []Key
	// Most edits leave the spans where they were, and then none has to be looked up.
	if slices.EqualFunc(a.spans(), b.spans(), func(x, y Span) bool { return x.Key == y.Key }) {
		for i, s := range b.spans() {
			if !s.same(a.Spans[i]) {
				keys = append(keys, s.Key)
			}
		}
		return slices.Clip(keys)
	}
	for _, s := range weave(b.spans(), a, func(key Key) bool { return !b.Has(key) }) {
		if !Same(a, b, s.Key) {
			keys = append(keys, s.Key)
		}
	}
	if !sameOrder(a, b) {
		keys = append(keys, Order)
	}
	return slices.Clip(keys)
}
