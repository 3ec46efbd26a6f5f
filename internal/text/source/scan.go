package source

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A scanner cuts text into tokens. It never fails on bad syntax: a string that
// is not closed ends with its line, or with the file if it may span lines.
type scanner struct {
	grammar
	text   string
	tokens []token

	pos          int
	line, indent int32
	reached      int32 // the last line of the last token
	above, below int32 // the lines of the last block of comments
	operand      bool  // the last token can end an expression
	nesting      int   // strings and elements around pos
	tooDeep      bool
	plainUntil   int             // no regular expression starts before this
	closingTags  map[string]bool // filled on first need
}

func scan(g grammar, text string) (tokens []token, ok bool) {
	s := scanner{grammar: g, text: text, line: 1, tokens: make([]token, 0, len(text)/8)}
	s.pos = len(text) - len(strings.TrimPrefix(text, "\uFEFF"))
	if s.has("#!") && !s.has("#![") {
		s.pos = s.lineEnd()
	}
	s.measureIndent()
	s.code(nil)
	return s.tokens, !s.tooDeep
}

func (s *scanner) has(prefix string) bool { return strings.HasPrefix(s.text[s.pos:], prefix) }

func (s *scanner) more() bool { return s.pos < len(s.text) && !s.tooDeep }

func (s *scanner) lineEnd() int {
	line, _, _ := strings.Cut(s.text[s.pos:], "\n")
	return s.pos + len(line)
}

func (s *scanner) measureIndent() {
	rest := s.text[s.pos:]
	s.indent = int32(len(rest) - len(strings.TrimLeft(rest, " \t")))
}

// skip moves on to an offset, and counts the lines on the way.
func (s *scanner) skip(to int) {
	s.line += int32(strings.Count(s.text[s.pos:to], "\n"))
	s.pos = to
}

// emit makes a token of the text up to an offset.
func (s *scanner) emit(k kind, to int) {
	to = min(to, len(s.text))
	t := token{text: s.text[s.pos:to], kind: k, offset: int32(s.pos), line: s.line, above: s.line, indent: s.indent, inner: s.nesting > 0}
	t.first = s.line > s.reached && !t.inner
	if s.line > s.reached && s.above > s.reached && s.below >= s.line-1 {
		t.above = s.above
	}
	switch k {
	case word:
		s.operand = !isOperator(t.text) || len(s.tokens) > 0 && oneOf(s.tokens[len(s.tokens)-1].text, ".", "as")
	case mark:
		s.operand = s.operand && !t.first && oneOf(t.text, "!", "++", "--")
	default:
		s.operand = k != opener
	}
	t.operand = s.operand
	if t.inner {
		if t.kind = literal; k == word {
			t.kind = innerWord
		}
	}
	t.last = s.line + int32(strings.Count(strings.TrimSuffix(t.text, "\n"), "\n"))
	s.skip(to)
	s.reached = t.last
	s.tokens = append(s.tokens, t)
}

// isOperator reports whether a word of JavaScript needs something after it.
func isOperator(word string) bool {
	switch word {
	case "return", "typeof", "keyof", "instanceof", "in", "new", "case", "else", "yield", "await", "throw",
		"extends", "implements", "as", "satisfies", "is", "async", "export", "default", "const", "let", "var":
		return true
	}
	return false
}

// code scans to the end of the text, or of an expression inside a string or JSX.
func (s *scanner) code(within *quote) {
	for open := 0; s.more(); {
		c := s.text[s.pos]
		switch {
		case within != nil && open == 0 && s.endsHole(*within):
			return
		case s.space():
		case c == '\\' && s.language == Python:
			s.pos++
			s.reached = s.line + 1
		case s.wordEnd(s.pos) > s.pos:
			s.word()
		case c == '(' || c == '[' || c == '{':
			open++
			s.emit(opener, s.pos+1)
		case c == ')' || c == ']' || c == '}':
			open = max(open-1, 0)
			s.emit(closer, s.pos+1)
		case s.quoted(s.pos):
		case c == '/' && s.patterns && !s.operand && s.pattern():
		case c == '<' && s.markup && !s.operand && s.startsElement():
			s.element()
		default:
			s.emit(mark, s.markEnd())
		}
	}
}

// space steps over a blank or a comment, if there is one.
func (s *scanner) space() bool {
	switch c := s.text[s.pos]; {
	case c == '\n':
		s.skip(s.pos + 1)
		s.measureIndent()
	case c <= ' ':
		s.pos++
	case c == s.comment[0] && s.has(s.comment):
		s.remark(s.lineEnd())
	case c == '/' && s.blocks && s.has("/*"):
		s.remark(s.blockEnd())
	default:
		return false
	}
	return true
}

// remark steps over a comment, and notes its lines for the token below it.
func (s *scanner) remark(to int) {
	if s.line <= s.reached || s.language == Rust && s.has("//!") { // It is about what came before.
		s.skip(to)
		return
	}
	if s.above <= s.reached || s.below < s.line-1 {
		s.above = s.line
	}
	s.skip(to)
	s.below = s.line
}

func (s *scanner) blockEnd() int {
	depth := 1
	for i := s.pos + 2; i+1 < len(s.text); i++ {
		switch pair := s.text[i : i+2]; {
		case pair == "/*" && s.nested:
			depth++
			i++
		case pair == "*/":
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return len(s.text)
}

// wordEnd returns the end of the identifier or number at an offset.
func (s *scanner) wordEnd(i int) int {
	for i < len(s.text) {
		r, size := utf8.DecodeRuneInString(s.text[i:])
		if r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)) {
			break
		}
		i += size
	}
	return i
}

func (s *scanner) word() {
	end := s.wordEnd(s.pos)
	switch text := s.text[s.pos:end]; {
	case '0' <= text[0] && text[0] <= '9':
		s.emit(literal, end)
	case len(text) <= 2 && strings.Trim(text, s.prefixes) == "" && s.quoted(end):
	case s.language == Rust && s.has("r#"):
		s.pos += 2
	default:
		s.emit(word, end)
	}
}

func (s *scanner) markEnd() int {
	if s.has("...") {
		return s.pos + 3
	}
	switch s.text[s.pos:min(s.pos+2, len(s.text))] {
	case "=>", "->", "::", ":=", "==", "!=", "<=", "<<", "++", "--", "&&", "||":
		return s.pos + 2
	}
	_, size := utf8.DecodeRuneInString(s.text[s.pos:])
	return s.pos + size
}
