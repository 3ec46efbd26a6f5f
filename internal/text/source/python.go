package source

func findPython(f *file) []node {
	for i := 0; i < len(f.tokens); i = f.next(i) {
		if t := &f.tokens[i]; t.kind == literal && t.first && (i+1 == len(f.tokens) || f.tokens[i+1].first) {
			t.kind = docstring
		}
	}
	return f.pythonBlock(0, len(f.tokens), place{})
}

// pythonBlock looks through if, try and the like, which open no scope.
func (f *file) pythonBlock(i, to int, p place) (nodes []node) {
	for i < to && p.depth < maxDepth {
		from := i
		for i < to && f.is(i, "@") {
			i = f.nextLine(i, to)
		}
		head, keyword := i, f.past(i, "async")
		i = f.nextLine(i, to)
		if keyword >= i || !f.is(keyword, "def", "class") {
			if head < to && p.within == module && f.tokens[head].indent == 0 {
				nodes = append(nodes, node{names: f.pythonTargets(head, i), from: head, to: i})
			}
			continue
		}
		n, block := node{names: f.name(keyword + 1), from: from, head: head}, i
		for i < to && f.tokens[i].indent > f.tokens[head].indent {
			i = f.nextLine(i, to)
		}
		n.to = i
		switch {
		case f.is(keyword, "def"):
			n.body, n.children = f.seek(keyword, block, ":"), f.pythonBlock(block, i, p.enter(function))
		case p.within == function:
			continue
		default:
			n.children = f.pythonBlock(block, i, p.enter(class))
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// nextLine returns the first token of the next line that starts outside brackets.
func (f *file) nextLine(i, to int) int {
	for i = f.next(i); i < to && !f.tokens[i].first; {
		i = f.next(i)
	}
	return min(i, to)
}

// pythonTargets returns the names that a line assigns or annotates.
func (f *file) pythonTargets(i, to int) (names []string) {
	if f.is(i, "type") && f.isWord(i+1) {
		return f.name(i + 1)
	}
	if f.is(i, "else", "try", "except", "finally", "lambda") {
		return nil
	}
	for ; i+1 < to && f.isWord(i) && f.is(i+1, ",", "=", ":"); i += 2 {
		if names = append(names, f.tokens[i].text); !f.is(i+1, ",") {
			return names
		}
	}
	return nil
}
