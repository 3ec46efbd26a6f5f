package check

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// CleanID implements charter.CleanID.
func CleanID(path string) (string, error) {
	id, err := scope.CleanID(path)
	return id, Invalid(err)
}

// SplitTarget implements charter.SplitTarget.
func SplitTarget(target string) (id, span string, err error) {
	id, span, err = scope.SplitRef(target)
	return id, span, Invalid(err)
}

// ScopeOf implements charter.ScopeOf.
func ScopeOf(id string) string { return scope.Literal(id).String() }

// Matcher implements charter.Matcher.
func Matcher(pattern string) (func(id string) bool, error) {
	s, err := ParsePathScope(pattern)
	return func(id string) bool { return s.Match(id, "") }, err
}

// CleanIDs cleans each path, and drops repeats.
func CleanIDs(paths []string) ([]string, error) {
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

// ParseSelector reads a scope, or a kind as in "kind:decision".
func ParseSelector(raw string) (scope.Scope, error) {
	s, err := scope.Parse(raw)
	return s, Invalid(err)
}

// ParsePathScope is for writes, claims and authority. A writer chooses a
// document's kind, so a kind can guard nothing.
func ParsePathScope(raw string) (scope.Scope, error) {
	s, err := ParseSelector(raw)
	if err == nil && s.Kind() != "" {
		err = Errorf(record.ErrInvalid, "%q selects by kind, which only subscriptions and read scopes can; name paths instead", raw)
	}
	return s, err
}

// TidyScopes checks scopes as typed, and returns them as they are stored.
func TidyScopes(raw []string, parse func(string) (scope.Scope, error)) ([]string, error) {
	if err := Count("scopes", len(raw), record.MaxScopes); err != nil || len(raw) == 0 {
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

// SpelledPaths returns the paths that tidied scopes name one by one.
func SpelledPaths(tidied []string) []string {
	return lo.FilterMap(tidied, func(raw string, _ int) (string, bool) {
		s, _ := scope.Parse(raw)
		return s.Path()
	})
}

// TidyFile returns f with a clean path.
func TidyFile(f record.File) (_ record.File, err error) {
	if f.Worktree == "" {
		return f, Errorf(record.ErrInvalid, "the file %.80q names no worktree; give its checkout's root", f.Path)
	}
	f.Path, err = CleanID(f.Path)
	return f, cmp.Or(err, Place(f.Worktree, ""))
}
