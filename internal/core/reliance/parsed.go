package reliance

import (
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/internal/text/markdown"
)

// A ParsedText is a text of a document with no version number: a file in a
// commit, say, or what a run takes the document to be. It needs no store, and
// never changes. A nil *ParsedText is an absent document, which every method accepts.
type ParsedText struct {
	id string
	// parse returns the spans or, for a file that cannot be a document, its hash.
	parse func() (spans *markdown.Doc, unreadable string)
	hints
	links func() link.Doc
}

// Parse returns a file's content, as it was saved, as a text of the
// document with this clean id. Content that cannot be a document is compared
// byte for byte.
func Parse(id string, content []byte) *ParsedText {
	decoded, err := check.Decode(content)
	return newParsedText(id, hintsOf(decoded), sync.OnceValues(func() (*markdown.Doc, string) {
		if err == nil {
			if spans, err := markdown.Parse(id, decoded); err == nil {
				return spans, ""
			}
		}
		return nil, text.Hash(string(content))
	}))
}

func newParsedText(id string, h hints, parse func() (*markdown.Doc, string)) *ParsedText {
	t := &ParsedText{id: id, hints: h, parse: parse}
	t.links = sync.OnceValue(t.readLinks)
	return t
}

func parsedFrom(id string, spans *markdown.Doc) *ParsedText {
	if spans == nil {
		return nil
	}
	return newParsedText(id, hints{true, true}, func() (*markdown.Doc, string) { return spans, "" })
}

func (t *ParsedText) content() (spans *markdown.Doc, unreadable string) {
	if t == nil {
		return nil, ""
	}
	return t.parse()
}

func (t *ParsedText) spans() *markdown.Doc {
	spans, _ := t.content()
	return spans
}

func (t *ParsedText) unreadable() bool { return t != nil && t.spans() == nil }

// Same reports whether going from one text to the other is no change.
func (t *ParsedText) Same(other *ParsedText) bool {
	a, rawA := t.content()
	b, rawB := other.content()
	return rawA == rawB && ledger.SameContent(a, b)
}

// Taking returns t with some spans as they are in from: those for which take
// says so. take is handed a function that compares that one span in any two texts.
func (t *ParsedText) Taking(from *ParsedText, take func(same func(a, b *ParsedText) bool) bool) *ParsedText {
	if t == from || t.unreadable() || from.unreadable() {
		return t
	}
	keys := lo.Filter(markdown.Changed(t.spans(), from.spans()), func(key markdown.Key, _ int) bool {
		return take(func(a, b *ParsedText) bool {
			return !a.unreadable() && !b.unreadable() && markdown.Same(a.spans(), b.spans(), key)
		})
	})
	if len(keys) == 0 {
		return t
	}
	return overlaid(lo.CoalesceOrEmpty(t, from).id, markdown.Overlay(t.spans(), from.spans(), keys), from.spans())
}

// overlaid is parsedFrom for an overlay. One that has come to equal its source
// takes that one's blank lines too, since the digest of whole source has them.
func overlaid(id string, spans, from *markdown.Doc) *ParsedText {
	if ledger.SameContent(spans, from) {
		spans = from
	}
	return parsedFrom(id, spans)
}
