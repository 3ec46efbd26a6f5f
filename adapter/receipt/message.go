package receipt

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
)

const scissors = " ------------------------ >8 ------------------------"

// A message is a commit's, as a hook gets it: with git's comments still in it.
type message struct {
	// lines keep their ends. tail is the scissors line and the diff below it.
	lines []string
	tail  string
	// comment starts the lines that git will drop, if it drops any.
	comment string
	// aborts says that git will take it for no message.
	aborts bool
}

func (r *repo) readMessage(text string) message {
	settings := map[string]string{}
	for _, record := range git.Records(r.ask("", "config", "-z", "--type=path", "--get-regexp", `^(core\.comment(char|string)|commit\.(cleanup|template))$`)) {
		key, value, _ := strings.Cut(record, "\n")
		settings[strings.Replace(key, "commentstring", "commentchar", 1)] = value
	}
	m := message{lines: slices.Collect(strings.Lines(text)), comment: cmp.Or(settings["core.commentchar"], "#")}
	// Git's own comments always hold a line with nothing but the mark.
	hasBare := func(mark string) bool {
		return slices.ContainsFunc(m.lines, func(line string) bool { return trimmed(line) == mark })
	}
	if m.comment == "auto" {
		m.comment = lo.FindOrElse(strings.Split("#;@!$%^&|:", ""), "#", hasBare)
	}
	if i := slices.IndexFunc(m.lines, func(line string) bool { return trimmed(line) == m.comment+scissors }); i >= 0 {
		m.lines, m.tail = m.lines[:i], strings.Join(m.lines[i:], "")
	}
	// Git sets GIT_EDITOR so when it opened no editor. "#12: fix" is then a message.
	if os.Getenv("GIT_EDITOR") == ":" && settings["commit.cleanup"] != "strip" && !hasBare(m.comment) {
		m.comment = ""
	}

	said := m.said()
	m.aborts = len(said) == 0
	if name := settings["commit.template"]; name != "" {
		template, _ := os.ReadFile(lo.Ternary(filepath.IsAbs(name), name, filepath.Join(r.dir, name))) // Git reports one that is missing.
		m.aborts = m.aborts || slices.Equal(said, message{lines: slices.Collect(strings.Lines(string(template))), comment: m.comment}.said())
	}
	return m
}

func trimmed(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) }

func (m message) isComment(line string) bool {
	return m.comment != "" && strings.HasPrefix(line, m.comment)
}

func (m message) isText(line string) bool { return trimmed(line) != "" && !m.isComment(line) }

// said returns the lines by which git tells whether anybody wrote anything.
func (m message) said() []string {
	return lo.FilterMap(m.lines, func(line string, _ int) (string, bool) {
		return trimmed(line), m.isText(line) && !strings.HasPrefix(line, "Signed-off-by: ")
	})
}

// ownTrailer reads a line that is a trailer of this commit, not a quotation of another's.
func ownTrailer(line string) (Trailer, bool) {
	value, ok := strings.CutPrefix(trimmed(line), Key+": ")
	if !ok {
		return Trailer{}, false
	}
	t, err := parseTrailer(value)
	return t, err == nil
}

func (m message) trailers() []Trailer {
	own := lo.FilterMap(m.lines, func(line string, _ int) (Trailer, bool) { return ownTrailer(line) })
	return lo.FlatMap(own, func(t Trailer, _ int) []Trailer { return t.split() })
}

// setTrailers puts these in the last paragraph, in place of all that were there.
func (m *message) setTrailers(trailers []Trailer) {
	lines := lo.Reject(m.lines, func(line string, _ int) bool { return lo.T2(ownTrailer(line)).B })
	_, last, _ := lo.FindLastIndexOf(lines, m.isText)
	body, rest := slices.Clone(lines[:last+1]), lines[last+1:]
	if last >= 0 {
		body[last] = strings.TrimSuffix(body[last], "\n") + "\n"
		if !m.endsWithTrailers(body) {
			body = append(body, "\n")
		}
	}
	m.lines = slices.Concat(body, lo.Map(joined(trailers), func(t Trailer, _ int) string { return t.String() + "\n" }), rest)
}

// endsWithTrailers reports whether the last paragraph is other trailers, which
// a blank line would cut off. A subject such as "docs: mend a link" is none.
func (m message) endsWithTrailers(lines []string) bool {
	lines = lo.DropWhile(lo.Reject(lines, func(line string, _ int) bool { return m.isComment(line) }), func(line string) bool { return trimmed(line) == "" })
	_, blank, found := lo.FindLastIndexOf(lines, func(line string) bool { return trimmed(line) == "" })
	return found && isTrailerLike(lines[blank+1]) && lo.EveryBy(lines[blank+1:], func(line string) bool {
		return isTrailerLike(line) || line[0] == ' ' || line[0] == '\t' || strings.HasPrefix(line, "(cherry picked from commit ")
	})
}

func isTrailerLike(line string) bool {
	key, _, ok := strings.Cut(line, ": ")
	return ok && key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (m message) String() string { return strings.Join(m.lines, "") + m.tail }
