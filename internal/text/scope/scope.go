// Package scope holds the grammar of document ids, and of the scopes that
// select them.
//
//	api.md           that path, and all below it should it be a folder
//	specs/           all below specs
//	.                everything
//	specs/**/v?-*.md * is any part of a name, ? one character, ** any folders
//	{a,b}.md         a.md and b.md; braces may nest
//	api.md#Auth      a span; "#" starts one only after an extension of Markdown
//	auth.go#Renew    or of source code
//	kind:decision    the documents of that kind
//	what{?}.md       {*}, {?}, {{} and {}} stand for the character itself
//
// Matching is case-sensitive, and square brackets are literal. Nothing lies
// below what a wildcard pattern matches, unless it ends in a slash or in **.
package scope

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/markdown"
)

// Limits that keep parsing, matching and overlap quick on any input.
const (
	MaxIDLength     = 1024 // bytes in an id, or in one alternative of a pattern
	MaxLength       = 4096 // bytes in a scope or a reference, with its span
	MaxAlternatives = 256  // patterns that a scope's braces expand to
	MaxExpansion    = 4096 // bytes in all those patterns together
)

const kindPrefix = "kind:"

var (
	errKind       = errors.New(`"kind:" takes one plain name, as in kind:decision; for a path, start with "./"`)
	errBracedSpan = errors.New(`a span goes after the braces, and needs Markdown or source in every alternative, as in {a,b}.md#Auth`)
)

// A Scope selects documents or paths. It is immutable. The zero Scope matches nothing.
type Scope struct {
	text  string // tidied, without the span
	span  string
	kind  string
	path  string // set if the scope spells one path
	globs []glob
}

// AnyMarkdown is the scope of every Markdown file.
const AnyMarkdown = "**/*.{md,mdx,mdc,markdown}"

// Parse reads a scope.
func Parse(s string) (Scope, error) {
	scope, err := parse(s)
	if err == nil {
		err = checkText(scope.String()) // tidying can lengthen it
	}
	if err != nil {
		return Scope{}, invalid("scope", s, err)
	}
	return scope, nil
}

// Literal returns the scope of exactly the clean id, whatever characters it
// holds. Its String parses to the bare name, which also covers what lies below.
func Literal(id string) Scope {
	return Scope{text: escape(id), path: id, globs: []glob{exactly(id)}}
}

func parse(s string) (Scope, error) {
	if err := checkText(s); err != nil {
		return Scope{}, err
	}
	if kind, ok := strings.CutPrefix(s, kindPrefix); ok {
		return parseKind(kind)
	}
	pattern, span, err := cutSpan(s, patternSpanStart(s))
	if err != nil {
		return Scope{}, err
	}
	if strings.ContainsFunc(pattern, unicode.IsControl) {
		return Scope{}, errControl
	}
	if pattern, err = tidy(pattern); err != nil {
		return Scope{}, err
	}
	alternatives, err := expand(pattern)
	if errors.Is(err, errUnclosed) && span != "" && strings.Contains(span, "}") {
		err = errBracedSpan
	}
	if err != nil {
		return Scope{}, err
	}
	scope := Scope{text: pattern, span: span}
	for _, alternative := range alternatives {
		globs, err := compile(alternative)
		if err != nil {
			return Scope{}, err
		}
		scope.globs = append(scope.globs, globs...)
	}
	if first := scope.globs[0]; first.isLiteral() && escape(first.prefix) == pattern {
		scope.path = first.prefix
	}
	return scope, nil
}

func parseKind(kind string) (Scope, error) {
	kind = strings.TrimSpace(kind)
	if kind == "" || strings.ContainsAny(kind, special+"#") || strings.ContainsFunc(kind, unicode.IsControl) {
		return Scope{}, errKind
	}
	return Scope{kind: kind}, nil
}

// patternSpanStart is spanStart for a pattern, where braces may supply the
// extension, as in api.{md,mdx}#Auth.
func patternSpanStart(s string) int {
	hash := spanStart(s)
	if end := strings.Index(s, "}#") + 1; end > 0 && (hash < 0 || end < hash) {
		if paths, err := expand(s[:end]); err == nil && lo.EveryBy(paths, markdown.HasSpans) {
			return end
		}
	}
	return hash
}

// String returns the tidied scope, which parses to the same again.
func (s Scope) String() string {
	if s.kind != "" {
		return kindPrefix + s.kind
	}
	text := s.text
	if strings.HasPrefix(text, kindPrefix) {
		text = "./" + text
	}
	if s.span != "" {
		text += "#" + s.span
	}
	return text
}

// Span returns what follows "#", as typed, or "".
func (s Scope) Span() string { return s.span }

// Kind returns the name in a "kind:" scope, or "".
func (s Scope) Kind() string { return s.kind }

// Path returns the one path that s spells, if it has no wildcard, no braces
// and no trailing slash.
func (s Scope) Path() (string, bool) { return s.path, s.path != "" }

// Match reports whether s selects the document or path with this clean id and
// kind. It ignores the span.
func (s Scope) Match(id, kind string) bool {
	if s.kind != "" {
		return s.kind == kind
	}
	for i := range s.globs {
		if s.globs[i].match(id) {
			return true
		}
	}
	return false
}

// Prefixes returns sorted strings such that every match starts with exactly
// one of them. It is [""] if anything may match.
func (s Scope) Prefixes() []string {
	if s.kind != "" {
		return []string{""}
	}
	all := lo.Map(s.globs, func(g glob, _ int) string { return g.prefix })
	slices.Sort(all)
	var shortest []string
	for _, prefix := range all {
		if n := len(shortest); n == 0 || !strings.HasPrefix(prefix, shortest[n-1]) {
			shortest = append(shortest, prefix)
		}
	}
	return shortest
}
