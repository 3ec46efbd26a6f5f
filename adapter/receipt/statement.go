package receipt

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/reliance"
)

const (
	// readable is the most trailers that a run gets before they are grouped.
	readable = 10
	// leastGroup is the fewest files that are worth a group.
	leastGroup = 3
)

// A statement is a trailer with the scopes that it stands for.
type statement struct {
	Trailer
	scopes []reliance.PathScope
	// lost says that no commit has the files among which its group chose. It
	// then stands for its whole pattern, and cannot hold.
	lost bool
}

// hashOver returns what a trailer for s would hold, if readings were what the run saw.
func (s statement) hashOver(readings func(reliance.PathScope) []reliance.Reading) string {
	return hashOf(lo.Map(s.scopes, func(x reliance.PathScope, _ int) string { return x.Digest(readings(x)) }))
}

// isOf reports whether one of the hashes is that of s in t. Nothing else tells a receipt of the first release.
func (s statement) isOf(t *tree, hashes ...string) bool {
	return slices.Contains(hashes, s.hashOver(t.readings)) ||
		slices.Contains(hashes, hashOf(lo.Map(s.scopes, func(x reliance.PathScope, _ int) string { return t.firstDigest(x) })))
}

// expand looks for a group's files in the history of a tree.
func (r *repo) expand(t Trailer, from *tree) statement {
	whole := statement{Trailer: t, scopes: []reliance.PathScope{t.scope}, lost: t.group != nil}
	if t.group == nil {
		return whole
	}
	for past := range r.history(from) {
		if scopes, ok := t.group.scopes(past.listing(t.scope), t.scope.Span()); ok {
			return statement{Trailer: t, scopes: scopes}
		}
	}
	return whole
}

// condense returns a statement, yet without hashes, for each scope or, if that
// would be too many to read, for each group of like files in t.
func (t *tree) condense(run string, scopes []reliance.PathScope) []statement {
	type likeness struct {
		extension, span string
		mixed           bool
	}
	manySpans := len(lo.UniqBy(scopes, reliance.PathScope.Span)) > readable
	alike := lo.GroupBy(scopes, func(x reliance.PathScope) likeness {
		switch id := pathOf(x); {
		case len(scopes) <= readable || !t.has(id):
			return likeness{}
		case manySpans && x.Span() != "":
			return likeness{extension: path.Ext(id), mixed: true}
		default:
			return likeness{extension: path.Ext(id), span: x.Span()}
		}
	})
	var statements []statement
	for like, members := range alike {
		byID := lo.GroupBy(members, pathOf)
		ids := slices.Sorted(maps.Keys(byID))
		if pattern, ok := patternFor(ids, like.extension, like.span); ok && len(ids) >= leastGroup {
			g := newGroup(t.listing(pattern), ids)
			if like.mixed {
				g.spans = packSpans(lo.Map(ids, func(id string, _ int) []reliance.PathScope { return byID[id] }))
			}
			statements = append(statements, statement{
				Trailer: Trailer{run: run, scope: pattern, group: g},
				scopes:  lo.FlatMap(ids, func(id string, _ int) []reliance.PathScope { return byID[id] }),
			})
			continue
		}
		for _, x := range members {
			statements = append(statements, statement{Trailer: Trailer{run: run, scope: x}, scopes: []reliance.PathScope{x}})
		}
	}
	slices.SortFunc(statements, func(a, b statement) int { return strings.Compare(a.String(), b.String()) })
	return statements
}

// pathOf is "" for a pattern.
func pathOf(x reliance.PathScope) string {
	id, _ := x.Path()
	return id
}

// patternFor returns the pattern for an extension below the folder that holds all of ids.
func patternFor(ids []string, extension, span string) (reliance.PathScope, bool) {
	folder := path.Dir(ids[0])
	for folder != "." && !strings.HasPrefix(ids[len(ids)-1], folder+"/") {
		folder = path.Dir(folder)
	}
	top, err := reliance.PathScopeOf(folder, "")
	if err != nil || extension == "" || strings.ContainsAny(extension, "*?{}") {
		return reliance.PathScope{}, false
	}
	pattern, err := reliance.ParsePathScope(top.String() + "/**/*" + extension + lo.Ternary(span == "", "", "#"+span))
	return pattern, err == nil
}
