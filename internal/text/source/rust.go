package source

func findRust(f *file) []node { return f.rustItems(0, len(f.tokens), place{}) }

func (f *file) rustItems(i, to int, p place) (nodes []node) {
	for i < to && p.depth < maxDepth {
		if f.is(i, "#") && f.is(i+1, "!") {
			i = f.next(i + 2)
			continue
		}
		n := node{from: i}
		for f.is(i, "#") && f.is(i+1, "[") {
			i = f.next(i + 1)
		}
		n.head = i
		keyword := f.pastRustModifiers(i)
		end := f.seek(keyword, to, "{", ";")
		if f.is(keyword, "const", "static", "type", "use") && !f.is(keyword+1, "{") {
			end = f.seek(keyword, to, ";")
		}
		n.to = min(f.next(end), to)
		i = n.to
		inside := func(c container) []node {
			if end == to {
				return nil
			}
			from, to := f.inside(end)
			return f.rustItems(from, to, p.enter(c))
		}
		switch {
		case keyword >= end && !f.is(keyword, "{"):
		case f.is(keyword, "fn"):
			n.names, n.body, n.children = f.name(keyword+1), end, inside(function)
		case p.within != module:
		case f.is(keyword, "struct", "enum", "union", "type", "const", "static"):
			n.names = f.name(f.past(keyword+1, "mut"))
		case f.is(keyword, "macro_rules"):
			n.names = f.name(keyword + 2)
		case f.is(keyword, "trait"):
			n.names, n.children = f.name(keyword+1), inside(class)
		case f.is(keyword, "mod") && f.is(end, "{"):
			n.names, n.children = f.name(keyword+1), inside(module)
		case f.is(keyword, "impl"):
			owner := f.implemented(keyword, end)
			for _, item := range inside(module) {
				item.owner = owner
				nodes = append(nodes, item)
			}
		case keyword == end || f.is(end-1, "!"): // An extern block, or a macro that wraps items.
			nodes = append(nodes, inside(module)...)
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func (f *file) pastRustModifiers(i int) int {
	if f.is(i, "pub") {
		i = f.past(i+1, "(")
	}
	for f.is(i, "default", "async", "unsafe", "safe", "auto", "extern") || f.is(i-1, "extern") && f.at(i).kind == literal ||
		f.is(i, "const") && f.is(i+1, "fn", "async", "unsafe", "extern") {
		i++
	}
	return i
}

// implemented returns the name of the type that an impl block is for.
func (f *file) implemented(keyword, to int) string {
	to = f.seek(keyword, to, "where")
	i := f.past(keyword+1, "<")
	if after := f.seek(i, to, "for"); after < to {
		i = after + 1
	}
	for ; i < to; i++ {
		if f.isWord(i) && !f.is(i, "mut", "dyn", "const") && !f.is(i+1, "::") {
			return f.tokens[i].text
		}
	}
	return "impl"
}
