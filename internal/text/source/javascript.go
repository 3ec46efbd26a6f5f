package source

import (
	"strings"
)

const unnamed = "(default)"

func findJavaScript(f *file) []node { return f.statements(0, len(f.tokens), place{}) }

func (f *file) statements(i, to int, p place) (nodes []node) {
	for i < to && p.depth < maxDepth {
		n := node{from: i, head: f.pastDecorators(i)}
		keyword := n.head
		for f.is(keyword, "export", "default", "declare", "abstract") || f.is(keyword, "async", "const") && f.is(keyword+1, "function", "enum") {
			keyword = f.pastDecorators(keyword + 1)
		}
		if keyword >= to {
			break
		}
		named := f.isWord(keyword+1) && !f.at(keyword+1).first
		isModule := f.is(keyword, "namespace", "module") && (named || f.at(keyword+1).kind == literal) || f.is(keyword, "global") && f.is(keyword+1, "{")
		var body int
		body, n.to = f.statementEnd(keyword, to, ending{block: isModule || f.is(keyword, "function", "class") || named && f.is(keyword, "interface", "enum")})
		i = n.to
		if f.is(keyword-1, "default") {
			n.names = []string{unnamed}
		}
		switch {
		case f.is(keyword, "function"):
			if name := f.name(f.past(keyword+1, "*")); name != nil {
				n.names = name
			}
			n.body, n.children = body, f.block(body, n.to, p.enter(function))
		case f.is(keyword, "const", "let", "var"):
			n.names = f.bindings(keyword+1, n.to, 0)
			if !f.value(&n, f.seek(keyword, n.to, "=")+1, p) && p.within == function {
				continue
			}
		case p.within == function:
			continue
		case f.is(keyword, "class", "interface", "enum", "type") && (named || f.is(keyword, "class")):
			if named && !f.is(keyword+1, "extends", "implements") {
				n.names = f.name(keyword + 1)
			}
			if f.is(keyword, "class", "interface") {
				n.children = f.members(body, n.to, false, p.enter(class))
			}
		case isModule:
			n.names, n.children = []string{strings.Trim(f.at(min(keyword+1, body-1)).text, `"'`)}, f.block(body, n.to, p.enter(module))
		case n.names != nil:
			if f.isWord(keyword) && f.past(keyword+1, ";") >= n.to { // It only exports what is declared elsewhere.
				continue
			}
			f.value(&n, keyword, p)
		case f.isWord(keyword) && f.is(keyword+1, ".") && f.is(f.pastDotted(keyword), "="):
			if equals := f.pastDotted(keyword); f.value(&n, equals+1, p) || len(n.children) > 0 {
				n.owner, n.names = f.assigned(keyword, equals)
			}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// block returns the declarations in the braces at i, if there are any before to.
func (f *file) block(i, to int, p place) []node {
	if i >= to || !f.is(i, "{") {
		return nil
	}
	from, to := f.inside(i)
	return f.statements(from, to, p)
}

// An ending says what ends a statement, besides a semicolon or a new line that cannot go on with it.
type ending struct {
	block  bool // its body
	member bool // a comma, and a new line that starts as only a member can
}

// statementEnd returns where a statement's body starts and where the statement
// ends. They are the same if it has no body.
func (f *file) statementEnd(from, to int, e ending) (body, end int) {
	for i := from; i < to; i = f.next(i) {
		complete := i > from && f.tokens[i-1].operand
		switch {
		case f.is(i, ";") || e.member && f.is(i, ","):
			return i + 1, i + 1
		case complete && e.block && f.is(i, "{"):
			if end = f.next(i); end < to && !f.tokens[end].first {
				end = f.past(end, ";", ",")
			}
			return i, end
		case complete && f.tokens[i].first && !f.continues(i, e):
			return i, i
		}
	}
	return to, to
}

// continues reports whether a token at the start of a line goes on with the statement above.
func (f *file) continues(i int, e ending) bool {
	switch t := f.tokens[i]; {
	case t.kind == word:
		return f.is(i, "extends", "implements", "as", "satisfies", "instanceof", "in") && (!e.member || !f.is(i+1, ":", "?", "(", "<", "="))
	case f.is(i, "(", "[", "<", "*"):
		return !e.member
	default:
		return t.kind == mark && !f.is(i, "@", "#", "!", "~", "++", "--")
	}
}

// bindings returns the names that a list such as "a = 1, {b, c: d} = e" declares.
func (f *file) bindings(i, to, depth int) (names []string) {
	for i < to && depth < maxDepth {
		i = f.past(i, "...")
		if depth > 0 && f.is(f.next(i), ":") {
			i = f.next(i) + 1
		}
		if f.is(i, "{", "[") {
			from, to := f.inside(i)
			names = append(names, f.bindings(from, to, depth+1)...)
		}
		names = append(names, f.name(i)...)
		i = f.seek(i, to, ",") + 1
	}
	return names
}

// assigned names what "A.prototype.b =" or "exports.b =" defines.
func (f *file) assigned(from, to int) (owner string, names []string) {
	var parts []string
	for i := from; i < to; i += 2 {
		if !f.is(i, "module", "exports", "prototype") {
			parts = append(parts, f.tokens[i].text)
		}
	}
	if len(parts) == 0 {
		return "", []string{unnamed}
	}
	return strings.Join(parts[:len(parts)-1], "."), parts[len(parts)-1:]
}

// value looks into the expression at i that a node is given, and reports whether it is a function.
func (f *file) value(n *node, i int, p place) bool {
	if i >= n.to {
		return false
	}
	body := f.functionBody(i, n.to)
	// A function that is wrapped, as in memo(() => {}), still has a signature.
	for to := n.to; body == 0 && p.within == module && f.isWord(i); {
		call := f.past(f.pastDotted(i), "<")
		if !f.is(call, "(") || f.past(f.next(call), ";", ",") < to {
			break
		}
		i, to = f.inside(call)
		body = f.functionBody(i, to)
	}
	switch {
	case body > 0:
		n.body, n.children = body, f.block(body, n.to, p.enter(function))
	case p.within != module:
	case f.is(i, "{"):
		n.children = f.members(i, n.to, true, p.enter(class))
	case f.is(i, "class"):
		n.children = f.members(f.seek(i, n.to, "{"), n.to, false, p.enter(class))
	}
	return body > 0
}

// functionBody returns where the body of the function at i starts, or 0 if there is no function.
func (f *file) functionBody(i, to int) int {
	if !f.is(i+1, "=>") {
		i = f.past(i, "async")
	}
	if f.is(i, "function") {
		body, _ := f.statementEnd(i, to, ending{block: true})
		return body
	}
	i = f.past(i, "<")
	arrow := f.next(i)
	if f.is(i, "(") && f.is(arrow, ":") {
		arrow = f.seek(arrow, to, "=>")
	}
	if arrow >= to || !f.is(arrow, "=>") {
		return 0
	}
	return arrow + 1
}

// members finds the methods in the braces of a class, an interface or an
// object, and the properties that are given a function.
func (f *file) members(braces, to int, object bool, p place) (nodes []node) {
	if braces >= to {
		return nil
	}
	i, to := f.inside(braces)
	for i < to && p.depth < maxDepth {
		n := node{from: i, head: f.pastDecorators(i)}
		name := f.pastMemberModifiers(n.head)
		if name >= to {
			break
		}
		after := f.past(f.next(name), "?", "!")
		switch {
		case f.is(name, "{"): // A static block.
			n.to = f.next(name)
		case f.is(after, "(", "<") && !f.is(name, "(", "<", "...") && !f.at(after).first:
			n.body, n.to = f.statementEnd(after, to, ending{block: true, member: true})
			n.names, n.children = f.memberName(name), f.block(n.body, n.to, p.enter(function))
		case object:
			n.to = min(f.seek(name, to, ",")+1, to)
			if f.is(after, ":") && f.value(&n, after+1, p) {
				n.names = f.memberName(name)
			}
		default:
			_, n.to = f.statementEnd(name, to, ending{member: true})
			if f.value(&n, f.seek(name, n.to, "=")+1, p) {
				n.names = f.memberName(name)
			}
		}
		if i = n.to; n.names != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (f *file) pastMemberModifiers(i int) int {
	for f.is(i, "*", "#") || (f.at(i+1).kind != mark || f.is(i+1, "*", "#")) && !f.is(i+1, "(") &&
		f.is(i, "public", "private", "protected", "static", "readonly", "abstract", "override", "declare", "accessor", "async", "get", "set") {
		i++
	}
	return i
}

// memberName reads a name that may be quoted, or computed as in [Symbol.iterator].
func (f *file) memberName(i int) []string {
	if f.is(i, "[") {
		i = f.next(i) - 2
	}
	return []string{strings.Trim(f.tokens[i].text, `"'`)}
}
