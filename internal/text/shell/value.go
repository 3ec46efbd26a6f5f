package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
	"mvdan.cc/sh/v3/syntax"
)

// A value is a word or a stream. The zero value is one that only running would tell.
type value struct {
	text    string
	known   bool
	glob    bool   // the shell replaces it with its matches
	pattern string // text, with what was quoted escaped
	place   bool   // it starts with ~ or $PWD, so it names a path but is not its text
}

func known(text string) value {
	return value{text: text, known: true, pattern: escape(text, globMarks)}
}

const globMarks = `*?[]{}\`

// literal is the value where the shell matches no patterns.
func (v value) literal() value {
	v.glob, v.pattern = false, escape(v.text, globMarks)
	return v
}

// exact reports whether a program gets just this text.
func (v value) exact() bool { return v.known && !v.glob && !v.place }

func escape(text, marks string) string {
	if !strings.ContainsAny(text, marks) {
		return text
	}
	var out strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(marks, c) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}

// unescape drops the backslash before these characters, and a backslash with a newline.
func unescape(text, marks string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (text[i+1] == '\n' || strings.IndexByte(marks, text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// join makes one text of several, if all are exact.
func (r *reader) join(values []value, between string) value {
	if !lo.EveryBy(values, value.exact) || !r.spend(lo.SumBy(values, func(v value) int { return len(v.text) })) {
		return value{}
	}
	return known(strings.Join(texts(values), between))
}

func texts(values []value) []string {
	return lo.Map(values, func(v value, _ int) string { return strings.TrimPrefix(v.text, startDir) })
}

// fields expands the words of a command.
func (r *reader) fields(words ...*syntax.Word) (values []value) {
	for _, word := range words {
		braced := &syntax.Word{Parts: slices.Clone(word.Parts)} // A loop comes back to the original.
		if word.End().Offset()-word.Pos().Offset() <= MaxWordBytes {
			syntax.SplitBraces(braced)
		}
		for _, parts := range r.alternatives(braced.Parts) {
			values = append(values, r.expand(parts, true))
		}
	}
	return values
}

// alternatives expands braces. A sequence such as {1..9} is left, and so is not known.
func (r *reader) alternatives(parts []syntax.WordPart) (words [][]syntax.WordPart) {
	for i, part := range parts {
		if braces, ok := part.(*syntax.BraceExp); ok && !braces.Sequence {
			for _, choice := range braces.Elems {
				if r.spend(len(parts)) {
					words = append(words, r.alternatives(slices.Concat(parts[:i], choice.Parts, parts[i+1:]))...)
				}
			}
			return words
		}
	}
	return [][]syntax.WordPart{parts}
}

// single expands a word that the shell does not split.
func (r *reader) single(word *syntax.Word) value {
	if word == nil {
		return known("")
	}
	return r.expand(word.Parts, false)
}

func (r *reader) expand(parts []syntax.WordPart, splits bool) value {
	var pieces []value
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = append(pieces, bare(part.Value, i == 0))
		case *syntax.SglQuoted:
			pieces = append(pieces, lo.Ternary(part.Dollar, decode(part.Value), known(part.Value)))
		case *syntax.DblQuoted:
			pieces = append(pieces, r.quoted(part.Parts, "$`\\\""))
		default:
			v := r.substitute(part)
			if splits && !v.glob && (v.text == "" || strings.ContainsAny(v.text, " \t\n*?[")) {
				v = value{}
			}
			pieces = append(pieces, v)
		}
	}
	return r.concat(pieces)
}

// bare reads text outside quotes.
func bare(text string, starts bool) value {
	v := value{known: true, place: starts && strings.HasPrefix(text, "~")}
	var plain, pattern strings.Builder
	for i := 0; i < len(text); i++ {
		quoted := text[i] == '\\' && i+1 < len(text)
		if quoted {
			i++
		}
		c := text[i : i+1]
		v.glob = v.glob || !quoted && (c == "*" || c == "?" || c == "]" && i > 0)
		plain.WriteString(c)
		pattern.WriteString(escape(c, lo.Ternary(quoted, globMarks, "{}")))
	}
	v.text, v.pattern = plain.String(), pattern.String()
	return v
}

// quoted expands what is in double quotes or a here-document, where a backslash escapes these marks.
func (r *reader) quoted(parts []syntax.WordPart, marks string) value {
	return r.concat(lo.Map(parts, func(part syntax.WordPart, _ int) value {
		if text, ok := part.(*syntax.Lit); ok {
			return known(unescape(text.Value, marks))
		}
		return r.substitute(part)
	}))
}

func (r *reader) concat(pieces []value) value {
	var text, pattern strings.Builder
	whole := value{known: true}
	for _, piece := range pieces {
		if !piece.known || piece.place && text.Len() > 0 || !r.spend(len(piece.text)) {
			return value{}
		}
		text.WriteString(piece.text)
		pattern.WriteString(piece.pattern)
		whole.glob, whole.place = whole.glob || piece.glob, whole.place || piece.place
	}
	whole.text, whole.pattern = text.String(), pattern.String()
	return whole
}

// startDir stands for the folder in which the command starts, at the start of a value.
const startDir = "\x00"

func (r *reader) substitute(part syntax.WordPart) value {
	switch part := part.(type) {
	case *syntax.CmdSubst:
		if output := r.subshell(func() value { return r.statements(part.Stmts, value{}) }); output.known {
			return known(strings.TrimRight(output.text, "\n"))
		}
	case *syntax.ParamExp:
		if part.Param == nil || !part.Short && int(part.End().Offset()-part.Pos().Offset()) != len("${}")+len(part.Param.Value) {
			r.substitutions(part)
			return value{}
		}
		return r.variable(part.Param.Value)
	case *syntax.BraceExp:
	default:
		r.substitutions(part)
	}
	return value{}
}

func (r *reader) variable(name string) value {
	v, set := r.variables[name]
	switch {
	case set:
		return v
	case name == "HOME":
		v = known("~")
	case name == "PWD" && r.dir.known:
		v = known(lo.Ternary(isRooted(r.dir.text), r.dir.text, startDir+r.dir.text))
	}
	v.place = v.known
	return v
}

func (r *reader) hereDocument(redirect *syntax.Redirect) value {
	if redirect.Hdoc == nil {
		return known("")
	}
	var body value
	if mark := redirect.Word.Lit(); mark == "" || strings.Contains(mark, `\`) {
		body = known(redirect.Hdoc.Lit())
	} else {
		body = r.quoted(redirect.Hdoc.Parts, "$`\\")
	}
	if !body.exact() {
		return value{}
	}
	if redirect.Op != syntax.DashHdoc {
		return body
	}
	var out strings.Builder
	for line := range strings.Lines(body.text) {
		out.WriteString(strings.TrimLeft(line, "\t"))
	}
	return known(out.String())
}

func isRooted(name string) bool { return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") }

// resolve returns the path that a word names in the current folder.
func (r *reader) resolve(v value) (Path, bool) {
	name, dir := v.text, r.dir.text
	if v.glob {
		name, dir = v.pattern, r.dir.pattern
	}
	switch {
	case name == "" || len(name)+len(dir) > 4*MaxWordBytes:
		return Path{}, false
	case v.place || path.IsAbs(name):
		name = path.Clean(strings.TrimPrefix(name, startDir))
	case !r.dir.known:
		return Path{}, false
	default:
		name = path.Join(dir, name)
	}
	return Path{name, v.glob}, true
}

// name notes words that may be files.
func (r *reader) name(words ...value) {
	for _, word := range words {
		if p, ok := r.resolve(word); ok && !strings.HasPrefix(word.text, "-") && !strings.Contains(word.text, "\n") {
			r.Named = append(r.Named, p)
		}
	}
}

// target returns the file that a word names for writing, unless it is a device or is not known.
func (r *reader) target(v value) (Path, bool) {
	p, ok := r.resolve(v)
	if !ok || !r.spend(0) {
		r.Opaque = true
		return Path{}, false
	}
	return p, !strings.HasPrefix(p.Name, "/dev/")
}

// write notes one write for each word.
func (r *reader) write(w Write, words ...value) {
	for _, word := range words {
		if p, ok := r.target(word); ok {
			w.Path = p
			r.Writes = append(r.Writes, w)
		}
	}
}

// enter changes the current folder.
func (r *reader) enter(dir value) {
	p, ok := r.resolve(dir)
	if r.dir = (value{}); ok && !p.Glob && dir.text != "-" {
		r.dir = known(p.Name)
		r.Dirs = append(r.Dirs, p.Name)
	}
}
