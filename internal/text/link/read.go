// Package link reads a document's status and its links, as people write them for
// MADR, adr-tools, Backlog.md and Obsidian, and works out which document a link
// names. The store and the check of receipts both go by it.
package link

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/lazy"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/words"
)

// Statements are a document's status and links. A link is one line with no span: a
// wikilink as [[name]], a Markdown link as ./path, and any other as it was written.
type Statements struct {
	Status       string
	DependsOn    []string
	Supersedes   []string
	SupersededBy []string
}

// Read takes the links from the fields, and from wherever the status is given.
func Read(m markdown.Meta) Statements {
	s := Statements{
		Status:    cmp.Or(words.Line(m.Status, maxStatus), firstSentence(m.StatusText)),
		DependsOn: inFields(m.DependsOn), Supersedes: inFields(m.Supersedes), SupersededBy: inFields(m.SupersededBy),
	}
	s.readStatus(m.Status)
	s.readStatus(m.StatusText)
	s.DependsOn, s.Supersedes, s.SupersededBy = tidy(s.DependsOn), tidy(s.Supersedes), tidy(s.SupersededBy)
	return s
}

// blanks are what templates put where there is no link.
var blanks = []string{"", "-", "n/a", "none", "nothing", "null"}

func tidy(links []string) []string {
	var kept []string
	for _, link := range links {
		if link = withoutSpan(link); !slices.Contains(blanks, strings.ToLower(link)) {
			kept = append(kept, link)
		}
	}
	if kept == nil {
		return nil
	}
	return lo.Uniq(kept)
}

func withoutSpan(link string) string {
	if id, _, err := scope.SplitRef(link); err == nil {
		return lo.Ternary(strings.HasPrefix(link, "./"), "./", "") + id
	}
	if file, _, ok := strings.Cut(link, "#"); ok && markdown.HasSpans(file) {
		link = file
	}
	return words.Line(link, scope.MaxIDLength)
}

// inFields takes each value as one link, unless it is plainly a list of them.
func inFields(values []string) (links []string) {
	for _, value := range values {
		if listed, rest := cutTargets(value); len(listed) > 0 && strings.Trim(rest, " .") == "" {
			links = append(links, listed...)
		} else {
			links = append(links, value)
		}
	}
	return links
}

var (
	// verb starts a clause whose subject is the document itself. In any other place,
	// as in "section 3 is superseded by", it says less than that. Early adr-tools
	// spelled it with a c.
	verb = lazy.Regexp(`(?:\A|\n\s*\n|\n\s*[-*+>]\s|[.;,(—–|]|\s-\s)[^\pL\pN|]*` +
		`(?i:(?:status\W+)?(?:(?:this(?: \pL+)?|it|and) (?:is |was |has been )?)?(?:(?:` + degrees + `) )?[*_]*super[sc]ede(s|d[*_]*(?:` + when + `)?\s+by))\b[*_:]*` +
		`|\n[\s*_]*Super[sc]ede(s|d by)\b[*_:]*`)
	// target is a wikilink, a Markdown link, a file's name or a number, with any remark in brackets.
	target = lazy.Regexp(`\A[\s*_]*(?:(?i:the|adr|decision)\s+)??(?:` +
		`\[\[([^\]|#]+)[^\]]*\]\]` +
		`|\[(?:[^\[\]]|\[[^\[\]]*\])*\]\(\s*(?:<([^>]+)>|((?:[^\s()]|\([^\s()]*\))+))(?:\s+"[^"]*")?\s*\)` +
		"|`([^`\n]+)`" +
		`|([^\s,;()\[\]]+\.(?i:markdown|mdx|mdc|md)\b(?:#[^\s,;()]*)?)` +
		`|\[?((?:\pL+[-_]|(?i:adr|rfc|decision) ?#?)?\d+(?:\.\d+)*(?:[-_][\pL\pN]+)*)\b\]?` +
		`)[*_]*(?:\s+\([^()]*\))?`)
	separator = lazy.Regexp(`\A(?:\s*,\s*(?:and\s)?|\s+(?:and|&)\s|[ \t]*\n\s*[-*+]\s)`)
	firstItem = lazy.Regexp(`\A[ \t]*\n\s*[-*+]\s`)
	// count is a number that is not written as a document's, and so could be a date or a quantity.
	count = lazy.Regexp(`\A[1-9]`)
)

const (
	degrees = `partly|partially|in part|provisionally|fully|now`
	when    = `\s+(?:on\s+|in\s+)?\(?\d[\d-]+\)?`
)

func (s *Statements) readStatus(text string) {
	if !strings.Contains(strings.ToLower(text), "super") {
		return
	}
	text = struck().ReplaceAllString(text, "")
	for _, at := range verb().FindAllStringSubmatchIndex(text, -1) {
		if text[at[0]] == '|' && isChoice(text) {
			continue
		}
		rest := firstItem().ReplaceAllString(text[at[1]:], " ")
		links, _ := cutTargets(rest)
		if links = slices.DeleteFunc(links, count().MatchString); len(links) == 0 {
			// It then names nothing, unless it is a short name, and is reported.
			line, _, _ := strings.Cut(strings.TrimLeft(rest, " \t"), "\n")
			links = []string{strings.Trim(firstSentence(line), ".)")}
		}
		if ending := text[max(at[2], at[4])]; ending == 's' || ending == 'S' {
			s.Supersedes = append(s.Supersedes, links...)
		} else {
			s.SupersededBy = append(s.SupersededBy, links...)
		}
	}
}

// cutTargets returns the links that a text starts with.
func cutTargets(text string) (links []string, rest string) {
	for next := text; ; {
		found := target().FindStringSubmatch(next)
		if found == nil {
			return links, text
		}
		switch destination := found[2] + found[3]; {
		case found[1] != "":
			links = append(links, "[["+strings.TrimSpace(strings.TrimSuffix(found[1], `\`))+"]]")
		case destination != "":
			links = append(links, pathOf(destination))
		default:
			links = append(links, found[4]+found[5]+found[6])
		}
		text = next[len(found[0]):]
		gap := separator().FindString(text)
		if next = text[len(gap):]; gap == "" && !strings.HasPrefix(strings.TrimSpace(text), "[") {
			return links, text
		}
	}
}

// pathOf returns the link for a Markdown link's destination.
func pathOf(destination string) string {
	if strings.Contains(destination, "://") {
		return destination
	}
	file, _, _ := strings.Cut(destination, "#")
	if decoded, err := url.PathUnescape(file); err == nil {
		file = decoded
	}
	if file == "" || strings.HasPrefix(file, "/") || strings.HasPrefix(file, "./") || strings.HasPrefix(file, "../") {
		return cmp.Or(file, destination)
	}
	return "./" + file
}
