package source

func findJava(f *file) []node { return f.javaMembers(0, len(f.tokens), "", 0) }

// javaMembers finds types and methods. A field stays a part of its type.
func (f *file) javaMembers(i, to int, owner string, depth int) (nodes []node) {
	for i < to && depth < maxDepth {
		n := node{from: i, head: f.pastDecorators(i)}
		i = n.head
		for i < to && !f.is(i, "(", "{", "=", ";") && !f.startsJavaType(i) {
			i = f.pastDecorators(f.next(i))
		}
		if i >= to {
			break
		}
		end := f.seek(i, to, "{", ";")
		if f.is(i, "=") || f.is(end-1, "default") {
			end = f.seek(i, to, ";")
		}
		n.to = min(f.next(end), to)
		switch {
		case f.startsJavaType(i):
			n.names = f.name(i + 1)
			if from, to := f.inside(end); end < n.to {
				if f.is(i, "enum") {
					from = f.seek(from, to, ";")
				}
				n.children = f.javaMembers(from, to, f.at(i+1).text, depth+1)
			}
		case i > n.head && (f.is(i, "(") || f.is(i, "{") && f.is(i-1, owner)):
			n.names, n.body = f.name(i-1), end
		}
		nodes, i = append(nodes, n), n.to
	}
	return nodes
}

func (f *file) startsJavaType(i int) bool {
	return f.isWord(i+1) && (f.is(i, "class", "interface", "enum") || f.is(i, "record") && f.is(i+2, "(", "<"))
}
