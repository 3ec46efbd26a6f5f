package source

import "slices"

type kind uint8

const (
	mark kind = iota // punctuation
	word
	literal
	opener
	closer
	innerWord // an identifier inside a string or JSX, where all else is a literal
	docstring
)

type token struct {
	text       string // empty for a bracket that was missing
	offset     int32
	line, last int32
	above      int32 // the first line of the comments just above, or else line
	indent     int32 // of its line
	mate       int32 // for an opening bracket, the index of the closing one
	kind       kind
	first      bool // it starts a line
	operand    bool // an expression or a type can end with it
	inner      bool // it is a part of a string or of JSX
}

// A file is tokens whose brackets are all paired.
type file struct {
	text   string
	tokens []token
}

// A place is what a run of statements is inside of.
type place struct {
	within container
	depth  int
}

type container uint8

const (
	module container = iota
	class
	function
)

func (p place) enter(c container) place { return place{c, p.depth + 1} }

// at returns a token, or an empty one beyond either end.
func (f *file) at(i int) token {
	if i < 0 || i >= len(f.tokens) {
		return token{}
	}
	return f.tokens[i]
}

// is reports whether a token is code, and one of these.
func (f *file) is(i int, texts ...string) bool {
	return i >= 0 && i < len(f.tokens) && !f.tokens[i].inner && slices.Contains(texts, f.tokens[i].text)
}

func (f *file) isWord(i int) bool { return f.at(i).kind == word }

// name returns the token as a node's only name, if it is an identifier.
func (f *file) name(i int) []string {
	if !f.isWord(i) {
		return nil
	}
	return []string{f.tokens[i].text}
}

// next steps over a token, or over a pair of brackets with all that they hold.
func (f *file) next(i int) int { return max(i, int(f.at(i).mate)) + 1 }

// inside returns the range between a bracket and its mate.
func (f *file) inside(i int) (from, to int) { return i + 1, f.next(i) - 1 }

// seek returns the first of these tokens outside brackets, or else to.
func (f *file) seek(from, to int, texts ...string) int {
	for from < to && !f.is(from, texts...) {
		from = f.next(from)
	}
	return min(from, to)
}

// past steps over a token if it is one of these.
func (f *file) past(i int, texts ...string) int {
	if f.is(i, texts...) {
		return f.next(i)
	}
	return i
}

// pastDotted steps over a name such as a.b.c.
func (f *file) pastDotted(i int) int {
	for f.is(i+1, ".") && f.isWord(i+2) {
		i += 2
	}
	return f.next(i)
}

// pastDecorators steps over any number of @a.b(c).
func (f *file) pastDecorators(i int) int {
	for f.is(i, "@") && f.isWord(i+1) && !f.is(i+1, "interface") {
		i = f.past(f.past(f.pastDotted(i+1), "<"), "(")
	}
	return i
}

func oneOf(text string, texts ...string) bool { return slices.Contains(texts, text) }
