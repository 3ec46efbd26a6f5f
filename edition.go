package charter

import (
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
	"github.com/charter/charter/internal/text"
)

// An Edition is a text of a document with no version number: a file in a
// commit, say, or what a run takes the document to be. It needs no store, and
// never changes. A nil *Edition is an absent document, which every method accepts.
type Edition struct {
	id string
	// parse returns the spans or, for a file that cannot be a document, its hash.
	parse func() (spans *markdown.Doc, unreadable string)
	// maySupersede is false if that is plain without parsing.
	maySupersede bool
}

// NewEdition returns a file's content, as it was saved, as an edition of the
// document with this clean id. Content that cannot be a document is compared
// byte for byte.
func NewEdition(id string, content []byte) *Edition {
	decoded, err := Decode(content)
	return &Edition{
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

func editionOf(id string, spans *markdown.Doc) *Edition {
	if spans == nil {
		return nil
	}
	return &Edition{id: id, maySupersede: true, parse: func() (*markdown.Doc, string) { return spans, "" }}
}

func (e *Edition) content() (spans *markdown.Doc, unreadable string) {
	if e == nil {
		return nil, ""
	}
	return e.parse()
}

func (e *Edition) spans() *markdown.Doc {
	spans, _ := e.content()
	return spans
}

func (e *Edition) unreadable() bool { return e != nil && e.spans() == nil }

// Same reports whether going from one edition to the other is no change.
func (e *Edition) Same(other *Edition) bool {
	a, rawA := e.content()
	b, rawB := other.content()
	return rawA == rawB && sameContent(a, b)
}

// Taking returns e with some spans as they are in from: those for which take
// says so. take is handed a function that compares that one span in any two editions.
func (e *Edition) Taking(from *Edition, take func(same func(a, b *Edition) bool) bool) *Edition {
	if e == from || e.unreadable() || from.unreadable() {
		return e
	}
	keys := lo.Filter(markdown.Changed(e.spans(), from.spans()), func(key markdown.Key, _ int) bool {
		return take(func(a, b *Edition) bool {
			return !a.unreadable() && !b.unreadable() && markdown.Same(a.spans(), b.spans(), key)
		})
	})
	if len(keys) == 0 {
		return e
	}
	return editionOf(lo.CoalesceOrEmpty(e, from).id, markdown.Overlay(e.spans(), from.spans(), keys))
}

// Superseders returns a function that lists, in order, the ids of those among
// all that supersede a document.
func Superseders(all []*Edition) func(*Edition) []string {
	linkers := map[string][]string{}
	for _, e := range all {
		if e != nil && e.maySupersede && !e.unreadable() {
			for _, link := range cleanLinks(e.spans().Meta.Supersedes) {
				linkers[link] = append(linkers[link], e.id)
			}
		}
	}
	return func(e *Edition) []string {
		if e == nil || len(linkers) == 0 || e.unreadable() {
			return nil
		}
		name, _ := scope.CleanID(e.spans().Meta.Name)
		return lo.Without(sortedUnion(linkers[e.id], linkers[name]), e.id)
	}
}
