package shell

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Limits on [Words].
const (
	// MaxWords is the most words.
	MaxWords = 20_000
	// MaxWordBytes is the longest word.
	MaxWordBytes = 1024
)

// Words returns, once each, the words in the first [MaxBytes] of a command or of
// a tool's output that could be a path or a pattern. Most are neither. It finds
// them in any quoting, inside scripts, after "REF:" or "--flag=", before ":12:"
// and "-12-", and in the headers of a diff. Braces are left to the matcher.
//
// Words with a dot, a slash or a star come first, so they are the last to be
// lost to [MaxWords].
func Words(text string) []string {
	w := wordSet{seen: map[string]bool{}}
	for line := range strings.Lines(text[:min(len(text), MaxBytes)]) {
		line = strings.TrimSpace(line)
		w.spaced(line)
		for field := range strings.FieldsSeq(line) {
			w.field(field)
		}
	}
	words := slices.Concat(w.likely, w.plain)
	return words[:min(len(words), MaxWords)]
}

type wordSet struct {
	seen          map[string]bool
	likely, plain []string
}

func (w *wordSet) add(word string) {
	list := &w.plain
	if strings.ContainsAny(word, "./*") {
		list = &w.likely
	}
	if len(word) > MaxWordBytes || len(*list) >= MaxWords || w.seen[word] || strings.HasPrefix(word, "-") ||
		!strings.ContainsFunc(word, func(c rune) bool { return c == '*' || unicode.IsLetter(c) || unicode.IsDigit(c) }) {
		return
	}
	w.seen[word], *list = true, append(*list, word)
}

// spaced finds names that may hold spaces: in quotes, with the spaces escaped, or at the start of a line of output.
func (w *wordSet) spaced(line string) {
	for _, quote := range []string{`"`, `'`, "`"} {
		// Any two quotes may be a pair, as an apostrophe upsets the count.
		pieces := strings.Split(line, quote)
		for i := 1; i < len(pieces)-1; i++ {
			w.phrase(strings.TrimSuffix(pieces[i], `\`))
		}
	}
	if strings.Contains(line, `\ `) {
		for field := range strings.FieldsSeq(strings.ReplaceAll(line, `\ `, "\x00")) {
			w.phrase(strings.ReplaceAll(strings.TrimRight(field, ";)"), "\x00", " "))
		}
	}
	if start, _, _ := strings.Cut(line, ":"); hasExtension(start) {
		w.phrase(start)
	}
	if name, ok := strings.CutPrefix(line, "==> "); ok {
		w.phrase(strings.TrimSuffix(name, " <=="))
	}
	if name, ok := strings.CutPrefix(line, "+++ b/"); ok {
		w.phrase(name)
	}
}

func (w *wordSet) phrase(text string) {
	if text != strings.TrimSpace(text) || strings.ContainsAny(text, "\"=;|<>") {
		return
	}
	if _, name, ok := strings.Cut(text, ":"); ok {
		text = name
	}
	w.add(text)
}

func hasExtension(name string) bool {
	i := strings.LastIndexByte(name, '.')
	return i >= 0 && i+1 < len(name) && !strings.ContainsAny(name[i:], " ()")
}

// field cuts a run of text at ever more marks, since a name may hold some of them, as app/(shop)/[id].tsx does.
func (w *wordSet) field(field string) {
	const quotes, operators = "\"'`", ":;|&<>="
	for piece := range cut(field, operators) {
		if unquoted := strings.Join(slices.Collect(cut(piece, quotes+`\`)), ""); strings.Contains(unquoted, "/") {
			w.add(unquoted)
		}
		for piece := range cut(piece, quotes) {
			if strings.ContainsAny(piece, "/*") || strings.Contains(piece, "{") && strings.Contains(piece, ",") {
				w.add(piece)
				w.add(strings.TrimRight(piece, "),"))
			}
			for piece := range cut(piece, `()[]{},\#`) {
				w.name(piece)
			}
		}
	}
}

// name adds a word with and without what may stand around a path.
func (w *wordSet) name(word string) {
	if len(word) > 2*MaxWordBytes {
		word = word[:2*MaxWordBytes]
	}
	w.add(word)
	w.add(strings.TrimRight(strings.TrimPrefix(word, "@"), ".!?"))
	if strings.HasPrefix(word, "a/") || strings.HasPrefix(word, "b/") {
		w.add(word[2:])
	}
	// Around a match, grep prints path-12-text or path-text.
	for i, tries := 1, 0; i < len(word) && tries < 8; i++ {
		if word[i] != '-' {
			continue
		}
		after := strings.TrimLeft(word[i+1:], "0123456789")
		if tries++; hasExtension(word[:i]) || len(after) < len(word[i+1:]) && strings.HasPrefix(after, "-") {
			w.add(word[:i])
		}
	}
}

func cut(text, marks string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(marks, c) })
}
