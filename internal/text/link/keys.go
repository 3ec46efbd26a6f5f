package link

import (
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/lazy"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
)

// Names are the keys under which a document is indexed. A link can name it only if
// one of the link's [Keys] is among them, so neither end needs a search for the other.
type Names struct {
	Path   string // its id, less an extension of Markdown
	Short  string // its short name, if it has one
	File   string // its file's name, for wikilinks
	Number string // its neighbourhood and number, if it has one
}

// NamesOf returns the names of the document with this id and short name.
func NamesOf(id, name string) Names {
	n := Names{Path: pathKey(id), File: fileKey(id)}
	if name != "" {
		n.Short = shortKey(name)
	}
	if s, ok := serialOf(id, name); ok {
		n.Number = s.key(id)
	}
	return n
}

// List returns those that are set.
func (n Names) List() []string { return lo.Compact([]string{n.Path, n.Short, n.File, n.Number}) }

// Keys returns the names under which to look for what the links of one document name.
func Keys(from string, links ...string) []string {
	var keys []string
	for _, link := range links {
		for _, w := range ways(from, link) {
			keys = append(keys, w.key)
		}
	}
	return lo.Uniq(keys)
}

func pathKey(id string) string    { return "path:" + fold(bare(id)) }
func shortKey(name string) string { return "name:" + fold(name) }
func fileKey(id string) string    { return "file:" + fold(path.Base(bare(id))) }

// bare returns a path less an extension of Markdown.
func bare(id string) string {
	if markdown.Is(id) {
		return strings.TrimSuffix(id, path.Ext(id))
	}
	return id
}

func fold(s string) string {
	if utf8.RuneCountInString(s) == len(s) {
		return strings.ToLower(s)
	}
	return scope.Fold(s)
}

// A serial is a number in a series, such as ADR-0005 or task-4.2.
type serial struct{ series, digits string }

var (
	wholeSerial   = lazy.Regexp(`^(?:(\pL+)[-_ ]?#?)?(\d+(?:\.\d+)*)$`)
	leadingSerial = lazy.Regexp(`^(?:(\pL+)[-_ ]?)?(\d+(?:\.\d+)*)(?:$|[-_. ])`)
	leadingDate   = lazy.Regexp(`^\d{4}-\d\d-\d\d`)
)

func parseSerial(form func() *regexp.Regexp, text string) (serial, bool) {
	if !strings.ContainsAny(text, "0123456789") || leadingDate().MatchString(text) {
		return serial{}, false
	}
	found := form().FindStringSubmatch(text)
	if found == nil {
		return serial{}, false
	}
	return serial{fold(found[1]), found[2]}, true
}

// serialOf returns the number that starts a document's file name or, failing that, is its short name.
func serialOf(id, name string) (serial, bool) {
	if !markdown.Is(id) {
		return serial{}, false
	}
	if s, ok := parseSerial(leadingSerial, path.Base(bare(id))); ok {
		return s, true
	}
	return parseSerial(wholeSerial, name)
}

// key is the same for the neighbours of id whose numbers are equal, however padded.
func (s serial) key(id string) string {
	parts := lo.Map(strings.Split(s.digits, "."), func(part string, _ int) string { return strings.TrimLeft(part, "0") })
	return "number:" + neighbourhood(id) + "/" + strings.Join(parts, ".")
}

// neighbourhood is a document's folder. Backlog.md moves a task among several, which count as one.
func neighbourhood(id string) string {
	dir := path.Dir(id)
	switch path.Base(dir) {
	case "tasks", "completed", "drafts":
		if dir = path.Dir(dir); path.Base(dir) == "archive" {
			dir = path.Dir(dir)
		}
		return path.Join(dir, "tasks")
	}
	return dir
}

// fits reports whether s, in a link, may mean a neighbour that has the same number.
// REQ-1 is not TASK-1, and a ticket's number names no file that merely starts with it.
func (s serial) fits(d Doc) bool {
	own, _ := serialOf(d.ID, d.Name)
	named, _ := parseSerial(wholeSerial, d.Name)
	switch folder := fold(path.Base(path.Dir(d.ID))); {
	case s.series == "" || s.series == own.series || s.series == named.series:
		return true
	case s.series == "task" && own.series != "": // Backlog.md keeps such links when a project takes its own prefix.
		return folder == "tasks" || folder == "completed"
	case own.series != "":
		return false
	default:
		return s.series == "adr" || s.digits == own.digits && s.digits[0] == '0' || strings.HasPrefix(folder, s.series)
	}
}
