package markdown

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Key is a span's identity: unique in its document, valid UTF-8 on one line,
// and fit to show as it is. A field is "@status", a section "Auth/Scopes", and
// the second of like headings under one parent "Example[2]". A backslash marks
// a character of a heading that would otherwise read as part of this syntax.
//
// A declaration is its path, such as "Server.Renew". The rest of a source file
// is [Intro], "(before Server.Renew)" and [End], and what follows the last
// declaration inside another is "Server (end)".
type Key string

// The keys that do not come from a name in the document.
const (
	// Title is the section of the first heading, if that is of level 1.
	Title Key = "(title)"
	// Intro is the text before the first heading or declaration.
	Intro Key = "(intro)"
	// End is the text after the last declaration.
	End Key = "(end)"
	// Body is the whole of a document that is not divided.
	Body Key = "(text)"
	// Order stands for the order of the spans.
	Order Key = "(order)"
	// FrontMatter is the comments before the first field, or all of a front
	// matter whose fields do not each start a line, such as {a: 1, b: 2}.
	FrontMatter Key = "(front matter)"
)

// maxLabel bounds a name within a key, since every subsection repeats it.
const maxLabel = 100

var (
	pathEscaper  = strings.NewReplacer(`\`, `\\`, `/`, `\/`)
	repeatSuffix = regexp.MustCompile(`\[\d+\]$`)
)

func fieldKey(name string) Key { return Key("@" + label(norm.NFC.String(name))) }

// label makes a name short and printable.
func label(name string) string {
	if len(name) > maxLabel {
		name = fmt.Sprintf("%s…%08x", clip(name, maxLabel-20), crc32.ChecksumIEEE([]byte(name)))
	}
	return printable(name)
}

func printable(name string) string {
	var out strings.Builder
	out.Grow(len(name))
	for _, r := range name {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}

// segment escapes a heading's label for use in a path.
func segment(label string) string {
	if label == "" {
		return "(empty)"
	}
	s := pathEscaper.Replace(label)
	if strings.HasSuffix(s, "]") {
		s = repeatSuffix.ReplaceAllString(s, `\$0`)
	}
	if s[0] == '@' || s[0] == '(' && strings.HasSuffix(s, ")") {
		s = `\` + s
	}
	return s
}

func repeatMark(n int) string { return "[" + strconv.Itoa(n) + "]" }

// clip cuts text to at most size bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// tidy normalises a name's spaces and Unicode form.
func tidy(name string) string {
	if isPlain(name) {
		return name
	}
	return norm.NFC.String(strings.Join(strings.Fields(name), " "))
}

// isPlain reports whether a name is printable ASCII and tidy, as most are.
func isPlain(name string) bool {
	last := byte(' ')
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == ' ' && last == ' ' {
			return false
		}
		last = b
	}
	return last != ' '
}

// fold gives the form in which two names are compared.
func fold(name string) string {
	if isPlain(name) {
		return strings.ToLower(name)
	}
	return norm.NFC.String(cases.Fold().String(tidy(name)))
}
