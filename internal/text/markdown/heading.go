package markdown

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/text/unicode/norm"
)

// A heading describes a section. It points to its parent, so that a span can
// still be named in a document that lacks the spans above it.
type heading struct {
	key     Key
	parent  *heading // nil at the top; may be the title
	level   int
	label   string   // its plain text, short and printable
	segment string   // the label as it stands in a path
	exact   string   // the segment, folded
	aliases []string // its other folded names: plain text, as written, anchor
	nth     int      // its place among like headings under its parent, from 1
	unique  bool     // the segment names it without nth
}

// above returns the parent as keys count it, which is never the title.
func (h *heading) above() *heading {
	if h.parent == nil || h.parent.key == Title {
		return nil
	}
	return h.parent
}

// cutSections cuts a body that starts with no blank line into spans.
func cutSections(body string) ([]Span, error) {
	marks, err := scanHeadings(body)
	if err != nil {
		return nil, err
	}
	marks = append(marks, mark{offset: len(body)})
	spans := make([]Span, 0, len(marks))
	if intro := body[:marks[0].offset]; intro != "" {
		spans = append(spans, Span{Key: Intro, Text: intro})
	}
	names := namer{latest: map[sibling]*heading{}, anchors: map[string]int{}}
	for i, m := range marks[:len(marks)-1] {
		h := names.next(m)
		spans = append(spans, Span{Key: h.key, Text: body[m.offset:marks[i+1].offset], heading: h})
	}
	return spans, nil
}

// A namer names a document's headings, in order.
type namer struct {
	previous *heading
	latest   map[sibling]*heading
	anchors  map[string]int // for each anchor in use, the last suffix added to it
}

type sibling struct {
	parent *heading
	exact  string
}

func (n *namer) next(m mark) *heading {
	plain := plainText(m.written)
	name := cmp.Or(tidy(plain), tidy(m.written))
	h := &heading{parent: n.previous, level: m.level, label: label(name), nth: 1, unique: true}
	for h.parent != nil && h.parent.level >= h.level {
		h.parent = h.parent.parent
	}
	h.segment = segment(h.label)
	h.exact = fold(h.segment)
	for _, alias := range slices.Compact([]string{h.segment, name, m.written, n.anchor(plain)})[1:] {
		if alias = fold(alias); alias != "" && alias != h.exact && !slices.Contains(h.aliases, alias) {
			h.aliases = append(h.aliases, alias)
		}
	}
	if n.previous == nil && h.level == 1 {
		h.key = Title
		n.latest[sibling{nil, h.exact}] = &heading{} // a namesake is first, yet not unique
	} else {
		h.key = n.key(h)
	}
	n.previous = h
	return h
}

// key counts h among its siblings and returns its path.
func (n *namer) key(h *heading) Key {
	place := sibling{h.above(), h.exact}
	if like := n.latest[place]; like != nil {
		h.nth, h.unique, like.unique = like.nth+1, false, false
	}
	n.latest[place] = h
	key := Key(h.segment)
	if h.nth > 1 {
		key += Key(repeatMark(h.nth))
	}
	if place.parent != nil {
		key = place.parent.key + "/" + key
	}
	return key
}

// anchor returns the fragment that GitHub gives the next heading with this text.
func (n *namer) anchor(plain string) string {
	slug := strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFC.String(plain))
	for anchor := slug; ; anchor = slug + "-" + strconv.Itoa(n.anchors[slug]) {
		if _, taken := n.anchors[anchor]; !taken {
			n.anchors[anchor] = 0
			return anchor
		}
		n.anchors[slug]++
	}
}

// maxMarkup is the most markup characters in a heading that is not simply taken
// as written. Inline parsing is quadratic in them.
const maxMarkup = 48

var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	)
})

// plainText returns what a reader sees of a heading. It knows no link
// definitions, so that a key depends on nothing outside its own headings.
func plainText(written string) string {
	markup := 0
	for _, mark := range "*_`[<&\\" {
		markup += strings.Count(written, string(mark))
	}
	if markup == 0 || markup > maxMarkup {
		return written
	}
	source := []byte(written)
	return string(appendPlain(nil, inlineParser().Parse(text.NewReader(source)), source))
}

func appendPlain(plain []byte, node ast.Node, source []byte) []byte {
	switch node := node.(type) {
	case *ast.Image:
		return plain
	case *ast.AutoLink:
		return append(plain, node.Label(source)...)
	case *ast.Text:
		value := node.Value(source)
		if !node.IsRaw() {
			value = util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(value)))
		}
		return append(plain, value...)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		plain = appendPlain(plain, child, source)
	}
	return plain
}
