package charter

import (
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// CleanID returns a path as a document id: relative, with forward slashes, in
// Unicode NFC.
func CleanID(path string) (string, error) {
	id, err := scope.CleanID(path)
	return id, invalid(err)
}

// SplitTarget takes ID or ID#SPAN apart. The id is as from [CleanID].
func SplitTarget(target string) (id, span string, err error) {
	id, span, err = scope.SplitRef(target)
	return id, span, invalid(err)
}

// ScopeOf returns the scope of just the document with this clean id, whatever
// characters it holds.
func ScopeOf(id string) string { return scope.Literal(id).String() }

// Matcher returns a function that reports whether a scope matches a document id
// or a path. It disregards any span, and takes no "kind:" selector.
func Matcher(pattern string) (func(id string) bool, error) {
	s, err := parsePathScope(pattern)
	return func(id string) bool { return s.Match(id, "") }, err
}

func cleanIDs(paths []string) ([]string, error) {
	var ids []string
	for _, path := range paths {
		id, err := CleanID(path)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return lo.Uniq(ids), nil
}

func parseSelector(raw string) (scope.Scope, error) {
	s, err := scope.Parse(raw)
	return s, invalid(err)
}

// parsePathScope is for writes, claims and authority. A writer chooses a
// document's kind, so a kind can guard nothing.
func parsePathScope(raw string) (scope.Scope, error) {
	s, err := parseSelector(raw)
	if err == nil && s.Kind() != "" {
		err = errorf(ErrInvalid, "%q selects by kind, which only subscriptions and read scopes can; name paths instead", raw)
	}
	return s, err
}

// tidyScopes checks scopes as typed, and returns them as they are stored.
func tidyScopes(raw []string, parse func(string) (scope.Scope, error)) ([]string, error) {
	if err := checkCount("scopes", len(raw), MaxScopes); err != nil || len(raw) == 0 {
		return nil, err
	}
	tidied := make([]string, len(raw))
	for i := range raw {
		s, err := parse(raw[i])
		if err != nil {
			return nil, err
		}
		tidied[i] = s.String()
	}
	return lo.Uniq(tidied), nil
}

// spelledPaths returns the paths that tidied scopes name one by one.
func spelledPaths(tidied []string) []string {
	return lo.FilterMap(tidied, func(raw string, _ int) (string, bool) {
		s, _ := scope.Parse(raw)
		return s.Path()
	})
}

func (l *ledger) storedScope(stored string) scope.Scope {
	return remember(l.memo.scopes, stored, func() scope.Scope {
		s, err := scope.Parse(stored)
		if err != nil {
			l.fail(damaged("%v", err))
		}
		return s
	})
}

func (l *ledger) storedScopes(stored []string) scopes {
	return lo.Map(stored, func(s string, _ int) scope.Scope { return l.storedScope(s) })
}

// checkHeading fails if s names a heading of one document that is ambiguous
// there or, if it must exist, unknown. A field that is absent can be relied on.
func (l *ledger) checkHeading(s scope.Scope, mustExist bool) error {
	id, single := s.Path()
	if !single || s.Span() == "" {
		return nil
	}
	mustExist = mustExist && !markdown.IsField(s.Span())
	doc, err := l.readable(id)
	if err == nil {
		_, err = findSpan(id, l.current(doc), s.Span())
	}
	return lo.Ternary(mustExist || errors.Is(err, markdown.ErrAmbiguous), err, nil)
}

func (l *ledger) checkHeadings(stored []string, mustExist bool) error {
	for _, s := range l.storedScopes(stored) {
		if err := l.checkHeading(s, mustExist); err != nil {
			return err
		}
	}
	return nil
}

func findSpan(id string, b body, span string) ([]markdown.Key, error) {
	keys, err := b.spans.Find(span)
	if err != nil {
		return nil, errorf(ErrInvalid, "%s: %w", id, err)
	}
	return keys, nil
}

type scopes []scope.Scope

// first returns the first scope that matches a path of one of these kinds.
func (ss scopes) first(id string, kinds ...string) (scope.Scope, bool) {
	return lo.Find(ss, func(s scope.Scope) bool { return matches(s, id, kinds) })
}

func matches(s scope.Scope, id string, kinds []string) bool {
	if s.Kind() != "" {
		return slices.Contains(kinds, s.Kind())
	}
	return s.Match(id, "")
}

// in returns the part of one document that the scopes name.
func (ss scopes) in(id string, kinds ...string) region {
	var r region
	for _, s := range ss {
		if !matches(s, id, kinds) {
			continue
		}
		if _, single := s.Path(); s.Span() == "" {
			r.whole = true
		} else {
			r.spans = append(r.spans, spanRef{s.Span(), single})
		}
	}
	return r
}

// A region is a part of one document: all of it, some spans, or nothing.
type region struct {
	whole bool
	spans []spanRef
	keys  []markdown.Key // single spans, without their subsections
}

type spanRef struct {
	ref string
	// spelled says that the scope named this very document, not a pattern.
	spelled bool
}

func (r region) empty() bool { return !r.whole && len(r.spans) == 0 && len(r.keys) == 0 }

func (r region) union(other region) region {
	return region{r.whole || other.whole, slices.Concat(r.spans, other.spans), slices.Concat(r.keys, other.keys)}
}

// widened makes the region whole if one of its headings has vanished.
func (r region) widened(now *markdown.Doc) region {
	r.whole = r.whole || slices.ContainsFunc(r.spans, func(s spanRef) bool {
		return s.spelled && !markdown.IsField(s.ref) && len(now.Covered(s.ref)) == 0
	})
	return r
}

// among returns those of keys that lie in the region, in any of these versions.
func (r region) among(keys []markdown.Key, versions ...*markdown.Doc) []markdown.Key {
	if r.whole {
		return keys
	}
	covered := slices.Clone(r.keys)
	for _, s := range r.spans {
		for _, doc := range versions {
			covered = append(covered, doc.Covered(s.ref)...)
		}
	}
	return intersect(keys, covered)
}

// intersect keeps the order of a.
func intersect[T comparable](a, b []T) []T {
	inB := lo.Keyify(b)
	return lo.Filter(a, func(x T, _ int) bool { return lo.HasKey(inB, x) })
}
