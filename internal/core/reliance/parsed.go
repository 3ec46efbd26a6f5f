package reliance

import (
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
)

// An ParsedText is a text of a document with no version number: a file in a
// commit, say, or what a run takes the document to be. It needs no store, and
// never changes. A nil *Edition is an absent document, which every method accepts.
type ParsedText struct {
	id string
	// parse returns the spans or, for a file that cannot be a document, its hash.
	parse func() (spans *markdown.Doc, unreadable string)
	// maySupersede is false if that is plain without parsing.
	maySupersede bool
}

// Parse returns a file's content, as it was saved, as an edition of the
// document with this clean id. Content that cannot be a document is compared
// byte for byte.
func Parse(id string, content []byte) *ParsedText {
	decoded, err := check.Decode(content)
	return &ParsedText{
		id:           id,
		maySupersede: strings.HasPrefix(decoded, "---") && strings.Contains(decoded, "supersedes"),
		parse: sync.OnceValues(func() (*markdown.Doc, string) {
			if err == nil {
				if spans, err := markdown.Parse(id, decoded); err == nil {
					return spans, ""
				}
			}
			return nil, text.Hash(string(content))
		}),
	}
}

func parsedFrom(id string, spans *markdown.Doc) *ParsedText {
	if spans == nil {
		return nil
	}
	return &ParsedText{id: id, maySupersede: true, parse: func() (*markdown.Doc, string) { return spans, "" }}
}

func (e *ParsedText) content() (spans *markdown.Doc, unreadable string) {
	if e == nil {
		return nil, ""
	}
	return e.parse()
}

func (e *ParsedText) spans() *markdown.Doc {
	spans, _ := e.content()
	return spans
}

func (e *ParsedText) unreadable() bool { return e != nil && e.spans() == nil }

// Same reports whether going from one edition to the other is no change.
func (e *ParsedText) Same(other *ParsedText) bool {
	a, rawA := e.content()
	b, rawB := other.content()
	return rawA == rawB && ledger.SameContent(a, b)
}

// Taking returns e with some spans as they are in from: those for which take
// says so. take is handed a function that compares that one span in any two editions.
func (e *ParsedText) Taking(from *ParsedText, take func(same func(a, b *ParsedText) bool) bool) *ParsedText {
	if e == from || e.unreadable() || from.unreadable() {
		return e
	}
	keys := lo.Filter(markdown.Changed(e.spans(), from.spans()), func(key markdown.Key, _ int) bool {
		return take(func(a, b *ParsedText) bool {
			return !a.unreadable() && !b.unreadable() && markdown.Same(a.spans(), b.spans(), key)
		})
	})
	if len(keys) == 0 {
		return e
	}
	return parsedFrom(lo.CoalesceOrEmpty(e, from).id, markdown.Overlay(e.spans(), from.spans(), keys))
}

// Superseders returns a function that lists, in order, the ids of those among
// all that supersede a document.
func Superseders(all []*ParsedText) func(*ParsedText) []string {
	linkers := map[string][]string{}
	for _, e := range all {
		if e != nil && e.maySupersede && !e.unreadable() {
			for _, link := range ledger.CleanLinks(e.spans().Meta.Supersedes) {
				linkers[link] = append(linkers[link], e.id)
			}
		}
	}
	return func(e *ParsedText) []string {
		if e == nil || len(linkers) == 0 || e.unreadable() {
			return nil
		}
		name, _ := scope.CleanID(e.spans().Meta.Name)
		return lo.Without(set.Sorted(linkers[e.id], linkers[name]), e.id)
	}
}
