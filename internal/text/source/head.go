package source

import "strings"

// head spells a node's head so that only a change of its tokens changes it.
func (f *file) head(n node) string {
	var out strings.Builder
	out.WriteString(n.keyword)
	var previous token
	spell := func(from, to int) {
		for i := from; i < to; i++ {
			t := f.tokens[i]
			if t.text == "" || t.kind == docstring || f.isLayout(i) {
				continue
			}
			if previous.text != "" && spaced(previous, t) {
				out.WriteByte(' ')
			}
			out.WriteString(strings.ReplaceAll(t.text, "\r\n", "\n"))
			previous = t
		}
	}
	if n.body > 0 {
		spell(n.head, n.body)
		return out.String()
	}
	from := n.from
	for _, child := range n.children {
		spell(from, child.from)
		from = child.to
	}
	spell(from, n.to)
	return out.String()
}

// isLayout reports whether a token is one that a formatter adds or drops.
func (f *file) isLayout(i int) bool {
	switch next := f.at(i + 1); {
	case f.is(i, ";"):
		return true
	case f.is(i, ","):
		return next.kind == closer || f.is(i+1, ">")
	}
	return f.is(i, "|") && f.is(i-1, "=", ":")
}

func spaced(a, b token) bool {
	wide := func(t token) bool {
		return t.kind == mark && oneOf(t.text, "=", "=>", "->", "|", ":=", "==", "!=", "&&", "||", "+")
	}
	switch {
	case b.inner:
		return a.kind == innerWord && b.kind == innerWord
	case oneOf(a.text, "(", "[", "<"):
		return false
	case a.kind == word && b.text == "*" || a.text == ">" && b.kind == word:
		return true
	case wide(a) || wide(b) || oneOf(a.text, ",", ":", "{") || oneOf(b.text, "{", "}"):
		return true
	}
	return (a.kind != mark && a.kind != opener || a.operand) && b.kind != mark && b.kind != opener && b.kind != closer
}
