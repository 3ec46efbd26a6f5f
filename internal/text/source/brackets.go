package source

// pairBrackets gives each opening bracket its mate. If they do not pair as they
// stand, it goes by indentation too: it adds the closing brackets that are
// missing, and drops those that close nothing.
func pairBrackets(tokens []token) (paired []token, ok bool) {
	var open []int
	for i, t := range tokens {
		switch {
		case t.kind == opener:
			if open = append(open, i); len(open) > MaxNesting {
				return nil, false
			}
		case t.kind != closer:
		case len(open) == 0 || !closes(t, tokens[open[len(open)-1]]):
			return pairByIndentation(tokens)
		default:
			tokens[open[len(open)-1]].mate = int32(i)
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return pairByIndentation(tokens)
	}
	return tokens, true
}

func closes(t, open token) bool { return t.kind == closer && oneOf(open.text+t.text, "()", "[]", "{}") }

func pairByIndentation(tokens []token) (paired []token, ok bool) {
	type bracket struct {
		index  int
		indent int32 // of the line on which its statement began
	}
	var (
		open     []bracket
		indent   int32
		unpaired int
	)
	shut := func(t token) {
		top := open[len(open)-1]
		open, indent = open[:len(open)-1], min(indent, top.indent)
		paired[top.index].mate = int32(len(paired))
		paired = append(paired, t)
	}
	supply := func() {
		last := paired[len(paired)-1]
		shut(token{kind: closer, operand: true, offset: last.offset, line: last.last, last: last.last, above: last.last})
		unpaired++
	}
	for _, t := range tokens {
		for t.first && len(open) > 0 {
			top := open[len(open)-1]
			if t.indent > top.indent || t.indent == top.indent && (closes(t, paired[top.index]) || oneOf(t.text, "case", "default")) {
				break
			}
			supply()
		}
		if t.first && !oneOf(t.text, "throws", "extends", "implements") {
			indent = t.indent
		}
		switch top := len(open) - 1; {
		case t.kind == opener:
			open = append(open, bracket{len(paired), indent})
			paired = append(paired, t)
		case t.kind != closer:
			paired = append(paired, t)
		case top >= 0 && closes(t, paired[open[top].index]) && (!t.first || t.text != "}" || t.indent <= open[top].indent):
			shut(t)
		default:
			unpaired++
		}
		if len(open) > MaxNesting || unpaired > MaxUnpaired {
			return nil, false
		}
	}
	for len(open) > 0 {
		supply()
	}
	return paired, true
}

// pairAngles pairs the < and > of type arguments. A comparison differs by the
// space before it, or by what comes before any >.
func pairAngles(tokens []token) {
	var open []int // angles, and the brackets between them
	for i := range tokens {
		t := &tokens[i]
		for len(open) > 0 && tokens[open[len(open)-1]].kind == mark && endsComparison(*t, tokens[open[len(open)-1]]) {
			open = open[:len(open)-1]
		}
		switch top := len(open) - 1; {
		case t.kind == opener:
			open = append(open, i)
		case t.kind == closer:
			open = open[:top]
		case t.kind != mark:
		case t.text == "<" && (i == 0 || t.first || !tokens[i-1].operand || int(t.offset-tokens[i-1].offset) == len(tokens[i-1].text)):
			open = append(open, i)
		case t.text == ">" && top >= 0 && tokens[open[top]].kind == mark:
			tokens[open[top]].mate, t.operand = int32(i), true
			open = open[:top]
		}
	}
}

func endsComparison(t, angle token) bool {
	return t.kind == closer || t.kind == mark && oneOf(t.text, ";", "&&", "||") || t.first && t.indent <= angle.indent && t.text != ">"
}
