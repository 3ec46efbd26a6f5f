// Package source finds the declarations in a file of source code, and the names
// that its lines use. It reads Go with go/parser, and the other languages by
// their brackets, strings, comments and indentation.
//
// Time and memory are linear in the text. Lines end at "\n" and count from 1.
package source

import (
	"strconv"
	"strings"
)

// A file past any of these limits has no declarations.
const (
	// MaxBytes is the most bytes.
	MaxBytes = 2 << 20
	// MaxNesting is the most brackets, or strings and elements, inside one another.
	MaxNesting = 100
	// MaxUnpaired is the most brackets that lack their other half.
	MaxUnpaired = 100
	// LongLine is the most tokens in a line that does not look minified. Longer
	// lines may hold at most half of a file's tokens.
	LongLine = 500
)

// A declaration with a longer name, or with more around it, stays a part of its parent.
const (
	maxName  = 200
	maxDepth = 8
)

// A Declaration is a function, method, type, constant, variable or module. Two
// of them share no line unless one is inside the other, and the inner one then
// starts on a later line.
type Declaration struct {
	// Name is the identifier by which it is used, such as "Renew". A default
	// export that has none is "(default)".
	Name string
	// Others are further names that the same lines declare, as in "var a, b int".
	Others []string
	// Path is unique in the file: "Server.Renew", and "Server.Renew[2]" for the
	// second of that name.
	Path string
	// Start and End are its first and last line, with its comment and decorators.
	Start, End int
	// Parent is the index of the declaration whose lines hold it, or -1. A method
	// of Go, or in an impl block of Rust, is not inside its type.
	Parent int
	// Head is a function's signature. Of anything else it is all but the
	// declarations inside. Comments, layout and trailing commas do not show in it.
	Head string
}

// Outline returns the declarations of a file in the order of their first lines:
// those at the top level or in a module, methods and nested types, and named
// functions directly inside a function.
//
// A file has none if it is not source, is generated or binary, or is past the
// limits above. Where a bracket is missing, indentation stands in for it.
func Outline(path, text string) []Declaration {
	g := grammarOf(path)
	if g.language == "" || len(text) > MaxBytes || strings.Contains(text, "\x00") {
		return nil
	}
	tokens, ok := scan(g, text)
	if !ok || len(tokens) == 0 || isMinified(tokens) || isGenerated(text[:tokens[0].offset]) {
		return nil
	}
	if tokens, ok = pairBrackets(tokens); !ok {
		return nil
	}
	if g.generics {
		pairAngles(tokens)
	}
	o := outline{file: &file{text: text, tokens: tokens}, count: map[string]int{}}
	o.add(o.apart(g.find(o.file), 0), -1, "")
	return o.declarations
}

// Uses returns the identifiers outside comments and strings, keywords among
// them: element i has those of line i+1. An expression inside a template, an
// f-string or JSX counts. It returns nil if the file is not source or is past
// [MaxBytes], and finds nothing after strings that nest past [MaxNesting].
func Uses(path, text string) [][]string {
	g := grammarOf(path)
	if g.language == "" || len(text) > MaxBytes {
		return nil
	}
	lines := make([][]string, strings.Count(text, "\n")+1)
	tokens, _ := scan(g, text)
	for _, t := range tokens {
		if (t.kind == word || t.kind == innerWord) && t.text != "_" {
			lines[t.line-1] = append(lines[t.line-1], t.text)
		}
	}
	return lines
}

// isMinified counts tokens and not bytes, since a long string is no sign of it.
func isMinified(tokens []token) bool {
	crowded, start := 0, 0
	for i := 1; i <= len(tokens); i++ {
		if i == len(tokens) || tokens[i].line != tokens[start].line {
			if i-start > LongLine {
				crowded += i - start
			}
			start = i
		}
	}
	return crowded > len(tokens)/2
}

// isGenerated looks for the usual marks in the comments that open a file.
func isGenerated(comments string) bool {
	for line := range strings.Lines(strings.ToLower(comments)) {
		line = strings.TrimLeft(line, "/*#! \t")
		if strings.HasPrefix(line, "@generated") || strings.Contains(line, "generated") && strings.Contains(line, "do not edit") {
			return true
		}
	}
	return false
}

// A node is a declaration as a range of tokens, before it is given lines.
type node struct {
	names    []string
	owner    string // what stands before the name in the path, if not the parent
	keyword  string // what stands before the tokens in the head
	from, to int
	head     int // where a function's signature starts, after its decorators
	body     int // where it ends; 0 for what is no function
	children []node
}

type outline struct {
	*file
	declarations []Declaration
	count        map[string]int // by path
}

// apart keeps the nodes that start below a line, and joins those that share one.
func (o *outline) apart(nodes []node, below int32) (kept []node) {
	for _, n := range nodes {
		if n.from >= n.to || len(n.names) == 0 || n.names[0] == "" || len(n.owner)+len(n.names[0]) > maxName {
			continue
		}
		switch line := o.tokens[n.from].line; {
		case line <= below:
		case len(kept) > 0 && line <= o.tokens[kept[len(kept)-1].to-1].last:
			last := &kept[len(kept)-1]
			last.names, last.to = append(last.names, n.names...), max(last.to, n.to)
		default:
			kept = append(kept, n)
		}
	}
	return kept
}

func (o *outline) add(nodes []node, parent int, prefix string) {
	for _, n := range nodes {
		path := prefix + n.names[0]
		if n.owner != "" {
			path = prefix + n.owner + "." + n.names[0]
		}
		if o.count[path]++; o.count[path] > 1 {
			path += "[" + strconv.Itoa(o.count[path]) + "]"
		}
		n.children = o.apart(n.children, o.tokens[max(n.from, n.head, n.body-1)].line)
		d := Declaration{
			Name: n.names[0], Path: path, Parent: parent, Head: o.head(n),
			Start: int(o.tokens[n.from].above), End: int(o.tokens[n.to-1].last),
		}
		d.Others = append(d.Others, n.names[1:]...)
		o.declarations = append(o.declarations, d)
		o.add(n.children, len(o.declarations)-1, path+".")
	}
}
