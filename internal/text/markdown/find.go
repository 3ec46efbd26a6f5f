package markdown

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The errors that [Doc.Find] wraps.
var (
	ErrUnknown   = errors.New("unknown")
	ErrAmbiguous = errors.New("ambiguous")
)

// maxListed bounds the names in an error.
const maxListed = 60

// IsField reports whether ref names a front-matter field and not a heading.
func IsField(ref string) bool { return strings.HasPrefix(ref, "@") }

// Find resolves ref, the part of a scope after "#", to a span and then its
// subsections.
//
// A ref is "@field" or a path of headings, each named by its text in any case,
// with or without inline markup, or by its GitHub anchor. A path starts at any
// depth, or at the top after a leading "/", and may include the title. "[2]"
// picks the second of like headings under one parent. Where a ref can be read
// in several ways, the spelling of keys wins, so `a/b` is a path before it is a
// heading with a slash, which `a\/b` always names.
//
// In source a ref is a key, or the end of one after a dot. A whole key comes
// before an end, and the exact case before any other. A leading "/" asks for
// just that key, and not for its namesakes.
func (d *Doc) Find(ref string) ([]Key, error) {
	matches := d.match(ref)
	named, repeated, choices := "heading or field", "heading", d.choices
	if d.isSource() {
		named, repeated, choices = "declaration", "declaration", d.declarations
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%w %s %q; %s", ErrUnknown, named, clip(ref, maxName), choices())
	case 1:
		return d.under(matches), nil
	}
	return nil, fmt.Errorf("%w %s %q; name one of: %s", ErrAmbiguous, repeated, clip(ref, maxName), list(matches, d.Ref))
}

// Covered is a lenient [Doc.Find]: the spans under every match, or nil.
// A path that begins with no heading of the document may begin with a former title.
func (d *Doc) Covered(ref string) []Key {
	keys := d.match(ref)
	if slash := strings.Index(ref, "/"); keys == nil && slash > 0 && !IsField(ref) && d.Has(Title) && d.match(ref[:slash]) == nil {
		keys = d.match(ref[slash:])
	}
	return d.under(keys)
}

// Ref returns a ref that Find resolves to the span, whatever headings are added
// under other parents. It is empty if no ref names the span.
func (d *Doc) Ref(key Key) string {
	s, ok := d.Span(key)
	switch {
	case !ok || key == Body:
		return ""
	case s.front != nil && IsField(string(key)):
		return string(key)
	case s.heading == nil || key == Title:
		return "/" + string(key)
	}
	ref := ""
	for h := s.heading; h != nil; h = h.above() {
		if !h.unique {
			ref = repeatMark(h.nth) + ref
		}
		ref = "/" + h.segment + ref
	}
	return ref
}

// match returns the keys that ref names, in document order.
func (d *Doc) match(ref string) []Key {
	if d.isSource() {
		return d.matchCode(ref)
	}
	if IsField(ref) {
		return d.matchField(fieldKey(ref[1:]))
	}
	path := fold(ref)
	if key := Key(strings.TrimPrefix(path, "/")); key == Intro || key == FrontMatter {
		if d.Has(key) {
			return []Key{key}
		}
	}
	for _, r := range []reading{{}, {title: true}, {title: true, aliases: true}} {
		if r.title || strings.HasPrefix(path, "/") {
			if keys := d.matchHeadings(r, path); keys != nil {
				return keys
			}
		}
	}
	return nil
}

func (d *Doc) matchField(key Key) []Key {
	if d.Has(key) {
		return []Key{key}
	}
	if s, ok := d.Span(FrontMatter); ok && slices.Contains(s.front.fields, key) {
		return []Key{FrontMatter}
	}
	return nil
}

func (d *Doc) matchHeadings(r reading, path string) []Key {
	var keys []Key
	tried := map[Key]bool{}
	var try func(h *heading)
	try = func(h *heading) {
		if h == nil || tried[h.key] {
			return
		}
		tried[h.key] = true
		try(h.parent) // the document may lack the parent's own span
		if r.names(h, path) {
			keys = append(keys, h.key)
		}
	}
	for _, s := range d.spans() {
		try(s.heading)
	}
	return keys
}

// A reading says how freely a path is read.
type reading struct {
	title   bool // the title may be named by its text
	aliases bool // a heading may be named otherwise than as in keys
}

// names reports whether the folded path leads to h. It works from the path's
// end, since a name may itself hold slashes.
func (r reading) names(h *heading, path string) bool {
	if h.key == Title {
		if r.endsWith(h, path, string(Title)) {
			return true
		}
		return r.title && r.spells(h, path)
	}
	if strings.HasSuffix(path, "]") {
		if rest, ok := strings.CutSuffix(path, repeatMark(h.nth)); ok && r.spells(h, rest) {
			return true
		}
	}
	return r.spells(h, path)
}

func (r reading) spells(h *heading, path string) bool {
	return r.endsWith(h, path, h.exact) ||
		r.aliases && slices.ContainsFunc(h.aliases, func(alias string) bool { return r.endsWith(h, path, alias) })
}

// endsWith reports whether path is name, after a path that leads to h's parent.
func (r reading) endsWith(h *heading, path, name string) bool {
	rest, ok := strings.CutSuffix(path, name)
	switch {
	case !ok || rest == "":
		return ok
	case rest == "/":
		return h.above() == nil
	}
	rest, ok = strings.CutSuffix(rest, "/")
	return ok && h.parent != nil && r.names(h.parent, rest)
}

// under returns the spans that have one of these keys, or lie below one.
func (d *Doc) under(roots []Key) []Key {
	if len(roots) == 0 {
		return nil
	}
	isRoot := setOf(roots)
	var keys []Key
	for _, s := range d.spans() {
		covered := isRoot[s.Key]
		for h := s.heading; h != nil && !covered; h = h.parent {
			covered = isRoot[h.key]
		}
		for decl := s.owner(); decl != nil && !covered; decl = decl.parent {
			covered = isRoot[decl.key]
		}
		if covered {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

// choices tells what the document offers to name. If that is too much, it
// leaves out the deepest headings first.
func (d *Doc) choices() string {
	spans := slices.DeleteFunc(slices.Clone(d.spans()), func(s Span) bool {
		return s.heading == nil && !IsField(string(s.Key))
	})
	if len(spans) == 0 {
		return "the document has no headings or fields"
	}
	if len(spans) > maxListed {
		level := func(s Span) int {
			if s.heading == nil {
				return 2
			}
			return s.heading.level
		}
		slices.SortStableFunc(spans, func(a, b Span) int { return level(a) - level(b) })
	}
	return "the document has: " + list(spans, func(s Span) string {
		if s.Key == Title {
			return s.heading.segment
		}
		return string(s.Key)
	})
}

func list[T any](items []T, name func(T) string) string {
	var names []string
	for _, item := range items[:min(len(items), maxListed)] {
		names = append(names, name(item))
	}
	if more := len(items) - maxListed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
