// Package region says which part of one document some scopes cover. It is pure.
package region

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
)

// A Region is a part of one document: all of it, some spans, or nothing.
type Region struct {
	Whole bool
	Spans []SpanRef
	Keys  []markdown.Key // single spans, without their subsections
}

// A SpanRef names a field, or a heading with its subsections.
type SpanRef struct {
	Ref string
	// Spelled says that the scope named this very document, not a pattern.
	Spelled bool
}

// Empty reports whether the region names nothing.
func (r Region) Empty() bool { return !r.Whole && len(r.Spans) == 0 && len(r.Keys) == 0 }

// Union returns what lies in either region.
func (r Region) Union(other Region) Region {
	return Region{r.Whole || other.Whole, slices.Concat(r.Spans, other.Spans), slices.Concat(r.Keys, other.Keys)}
}

// Widened makes the region whole if one of its headings has vanished.
func (r Region) Widened(now *markdown.Doc) Region {
	r.Whole = r.Whole || slices.ContainsFunc(r.Spans, func(s SpanRef) bool {
		return s.Spelled && !markdown.IsField(s.Ref) && len(now.Covered(s.Ref)) == 0
	})
	return r
}

// Among returns those of keys that lie in the region, in any of these versions.
func (r Region) Among(keys []markdown.Key, versions ...*markdown.Doc) []markdown.Key {
	if r.Whole || slices.Contains(r.Keys, markdown.Body) { // All of a file, even if it is now divided.
		return keys
	}
	covered := slices.Clone(r.Keys)
	for _, s := range r.Spans {
		for _, doc := range versions {
			covered = append(covered, doc.Covered(s.Ref)...)
		}
	}
	return set.Intersect(keys, covered)
}

// Scopes are the parsed scopes of one list, such as a run's reads.
type Scopes []scope.Scope

// First returns the first scope that matches a path of one of these kinds.
func (ss Scopes) First(id string, kinds ...string) (scope.Scope, bool) {
	return lo.Find(ss, func(s scope.Scope) bool { return Matches(s, id, kinds) })
}

// Matches reports whether s selects a path that has, or had, one of these kinds.
func Matches(s scope.Scope, id string, kinds []string) bool {
	if s.Kind() != "" {
		return slices.Contains(kinds, s.Kind())
	}
	return s.Match(id, "")
}

// In returns the part of one document that the scopes name.
func (ss Scopes) In(id string, kinds ...string) Region {
	var r Region
	for _, s := range ss {
		if !Matches(s, id, kinds) {
			continue
		}
		if _, single := s.Path(); s.Span() == "" {
			r.Whole = true
		} else {
			r.Spans = append(r.Spans, SpanRef{s.Span(), single})
		}
	}
	return r
}
