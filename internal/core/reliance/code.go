package reliance

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/source"
)

// A Declaration is one in a text of source. The zero value is one that is absent.
type Declaration struct {
	source.Declaration
	// Text is all its lines, and Line the first of them.
	Text string
	Line int
}

// Declaration returns the one with a path such as "Server.Renew".
func (t *ParsedText) Declaration(path string) Declaration {
	d, _ := t.spans().Declaration(markdown.Key(path))
	if d.Path != path {
		return Declaration{}
	}
	span, _ := t.spans().Span(markdown.Key(path))
	return Declaration{d, strings.TrimSpace(t.spans().Extract(t.spans().Covered("/" + path))), span.Line}
}

// Names are the identifiers that some lines use, by their language.
type Names map[source.Language][]string

// Add takes in the lines that a change adds to a file.
func (n Names) Add(path string, c Change) {
	language, byLine := source.LanguageOf(path), source.Uses(path, c.New)
	if language == "" {
		return
	}
	for _, h := range merge.Hunks(c.Old, c.New) {
		n[language] = append(n[language], lo.Flatten(lo.Slice(byLine, h.NewStart, h.NewEnd))...)
	}
	n[language] = lo.Without(lo.Uniq(n[language]), "_")
}

// Use reports whether they name a declaration of the file at path.
func (n Names) Use(path string, d Declaration) bool {
	return runview.Mentions(n[source.LanguageOf(path)], d.Declaration)
}

// IsSource reports whether a file has declarations.
func IsSource(path string) bool { return source.LanguageOf(path) != "" }

// Neighbours reports whether a declaration can move between two files unnoticed by its users.
func Neighbours(a, b string) bool {
	folder := func(path string) string { return path[:strings.LastIndexByte(path, '/')+1] }
	return source.LanguageOf(a) == source.Go && source.LanguageOf(b) == source.Go && folder(a) == folder(b)
}

// ShownCode is a file of source that a run has read some of.
type ShownCode struct {
	Path string
	// Text is the file as the run last saw it, and Main the main branch's, if it was told of that.
	Text, Main *ParsedText
	// Shown are the declarations of Text that it was shown.
	Shown []Declaration
}

// shownCode also returns what the run's own edits have used.
func shownCode(v *runview.View) (code []ShownCode, used Names) {
	used = Names{}
	for k := range v.Knowledge.All() {
		id, language := k.DocumentID, source.LanguageOf(k.DocumentID)
		if language == "" {
			continue
		}
		used[language] = lo.Union(used[language], k.File.Uses)
		read := v.FileRegion(id)
		if read.Empty() {
			continue
		}
		c := ShownCode{Path: id, Text: seenFile(v, id, false), Main: seenFile(v, id, true)}
		if doc := v.Document(id); v.IsTracked(id) && doc.Version > 0 {
			known := parsedFrom(id, runview.Assemble(v.Ledger, id, v.KnownVersion(doc, v.Seen)))
			c.Text, c.Main = lo.CoalesceOrEmpty(c.Text, known), lo.CoalesceOrEmpty(c.Main, known)
		}
		spans := c.Text.spans()
		paths := lo.FilterMap(read.Among(spans.Keys(), spans), func(key markdown.Key, _ int) (string, bool) {
			d, ok := spans.Declaration(key)
			return d.Path, ok
		})
		c.Shown = lo.Map(lo.Uniq(paths), func(path string, _ int) Declaration { return c.Text.Declaration(path) })
		code = append(code, c)
	}
	slices.SortFunc(code, func(a, b ShownCode) int { return strings.Compare(a.Path, b.Path) })
	return code, used
}

// seenFile returns the last text of a file, or of the main branch's, that the run has seen.
func seenFile(v *runview.View, id string, main bool) *ParsedText {
	sha256, _ := v.SeenText(id, main)
	return parsedFrom(id, v.Body(id, sha256).Spans)
}

// Changed says how a declaration of the file with this id differs between two texts.
func Changed(id, path string, before, now *ParsedText) Difference {
	only := func(t *ParsedText) *markdown.Doc { return t.spans().Only(t.spans().Covered("/" + path)) }
	return Difference{DocumentID: id, Deleted: now == nil, Spans: []string{path}, Line: now.Declaration(path).Line, Diff: merge.Diff(only(before), only(now))}
}
