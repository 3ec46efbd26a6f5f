package source

import (
	"strings"
	"unicode/utf8"
)

// quoted scans a string if one opens at an offset. What lies before that is its prefix.
func (s *scanner) quoted(at int) bool {
	prefix, rest := s.text[s.pos:at], s.text[at:]
	if s.language == Rust && strings.HasSuffix(prefix, "r") {
		if after := strings.TrimLeft(rest, "#"); strings.HasPrefix(after, `"`) {
			hashes := rest[:len(rest)-len(after)]
			s.contents(at+len(hashes)+1, quote{mark: `"` + hashes, multiline: true, raw: true})
			return true
		}
	}
	if s.language == Rust && prefix == "" && isLifetime(rest) {
		s.emit(literal, s.wordEnd(at+1))
		return true
	}
	for _, q := range s.quotes {
		if strings.HasPrefix(rest, q.mark) {
			if strings.ContainsAny(prefix, "ftFT") {
				q.hole = "{"
			}
			s.contents(at+len(q.mark), q)
			return true
		}
	}
	return false
}

// isLifetime tells Rust's 'a from 'a'.
func isLifetime(text string) bool {
	rest, ok := strings.CutPrefix(text, "'")
	r, size := utf8.DecodeRuneInString(rest)
	return ok && r != '\\' && !strings.HasPrefix(rest[size:], "'")
}

// contents scans the rest of a string, from an offset inside it.
func (s *scanner) contents(i int, q quote) {
	if q.hole != "" {
		s.emit(literal, i)
		defer s.nest()()
	}
	for i < len(s.text) && !s.tooDeep {
		switch rest := s.text[i:]; {
		case strings.HasPrefix(rest, q.mark):
			s.emit(literal, i+len(q.mark))
			return
		case rest[0] == '\n' && !q.multiline:
			s.emit(literal, i)
			return
		case !q.raw && strings.HasPrefix(rest, "\\\r\n"):
			i += 3
		case !q.raw && rest[0] == '\\' && !strings.HasPrefix(rest, `\{`), q.hole == "{" && strings.HasPrefix(rest, "{{"):
			i += 2
		case q.hole != "" && strings.HasPrefix(rest, q.hole):
			s.hole(i+len(q.hole), q)
			i = s.pos
		default:
			i++
		}
	}
	if s.pos < len(s.text) {
		s.emit(literal, len(s.text))
	}
}

// nest enters a string or an element, and returns how to leave it.
func (s *scanner) nest() (leave func()) {
	s.nesting++
	s.tooDeep = s.tooDeep || s.nesting > MaxNesting
	return func() { s.nesting-- }
}

// hole scans the expression that starts at an offset, up to its closing brace.
func (s *scanner) hole(at int, q quote) {
	s.emit(opener, at)
	s.code(&q)
}

// endsHole is asked outside any bracket of the expression. In an f-string, a format may follow it.
func (s *scanner) endsHole(q quote) bool {
	c := s.text[s.pos]
	return c == '}' || c == '\n' && !q.multiline || s.language == Python && (c == ':' || c == '!' && !s.has("!="))
}

// pattern scans a regular expression, if one ends on this line.
func (s *scanner) pattern() bool {
	if s.pos < s.plainUntil {
		return false
	}
	i, inSet := s.pos+1, false
	for ; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch c := s.text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inSet = c == '['
		case c == '/' && !inSet:
			s.emit(literal, s.wordEnd(i+1))
			return true
		}
	}
	s.plainUntil = i
	return false
}

// startsElement tells JSX from type parameters, such as <T,>, <T extends U> and <T>(a: T).
func (s *scanner) startsElement() bool {
	end := s.wordEnd(s.pos + 1)
	name, rest := s.text[s.pos+1:end], strings.TrimLeft(s.text[end:], " \t\r\n")
	switch {
	case name == "":
		return s.has("<>")
	case strings.HasPrefix(rest, ">("):
		return s.isClosed(name)
	}
	return name != "const" && !strings.HasPrefix(rest, ",") && !strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "extends ")
}

// isClosed reports whether the file has a closing tag of this name.
func (s *scanner) isClosed(name string) bool {
	if s.closingTags == nil {
		s.closingTags = map[string]bool{}
		for i := range len(s.text) {
			if strings.HasPrefix(s.text[i:], "</") {
				s.closingTags[s.text[i+2:s.wordEnd(i+2)]] = true
			}
		}
	}
	return s.closingTags[name]
}

// element scans an element of JSX. If it is not closed, it ends at a closing
// brace, which its text cannot hold.
func (s *scanner) element() {
	s.emit(literal, s.pos+1)
	defer s.nest()()
	if !s.tag() {
		return
	}
	for s.more() && !s.has("}") {
		switch {
		case s.has("</"):
			s.emit(literal, s.pos+2)
			s.tag()
			return
		case s.has("<"):
			s.element()
		case s.has("{"):
			s.braces()
		case s.text[s.pos] <= ' ':
			s.space()
		default:
			end := s.pos + 1
			for end < len(s.text) && !strings.ContainsRune("<{} \t\r\n", rune(s.text[end])) {
				end++
			}
			s.emit(literal, end)
		}
	}
}

// tag scans the rest of a tag, and reports whether children follow.
func (s *scanner) tag() bool {
	for angles := 0; s.more() && !s.has("}"); {
		switch c := s.text[s.pos]; {
		case s.space():
		case s.has("/>"):
			s.emit(literal, s.pos+2)
			return false
		case c == '>' && angles == 0:
			s.emit(literal, s.pos+1)
			return true
		case c == '{':
			s.braces()
		case c == '"' || c == '\'':
			s.contents(s.pos+1, quote{mark: string(c), multiline: true, raw: true})
		case s.wordEnd(s.pos) > s.pos:
			s.word()
		default:
			switch c {
			case '<': // The component has type arguments.
				angles++
			case '>':
				angles--
			}
			s.emit(literal, s.markEnd())
		}
	}
	return false
}

func (s *scanner) braces() {
	s.hole(s.pos+1, quote{multiline: true})
	if s.has("}") {
		s.emit(literal, s.pos+1)
	}
}
