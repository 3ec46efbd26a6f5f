package scope

import (
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// A Range is the ids that start with Prefix and end with Suffix.
type Range struct {
	Prefix, Suffix string
	// Full says that the scope matches all of them, and that none lies in another of its
	// ranges or is one of its spelled ids. So they can be counted without being read.
	Full bool
}

// Ranges returns the ids that a scope spells out, and ranges that hold all its other matches.
func (s Scope) Ranges() (spelled []string, ranges []Range) {
	globs := lo.UniqBy(s.globs, func(g glob) [2]string { return [2]string{g.prefix, g.pattern} })
	for i, g := range globs {
		if g.isLiteral() {
			spelled = append(spelled, g.prefix)
			continue
		}
		shared := slices.ContainsFunc(slices.Concat(globs[:i], globs[i+1:]), func(other glob) bool {
			if other.isLiteral() {
				return g.match(other.prefix)
			}
			return Ends{g.prefix, g.suffix}.Meet(Ends{other.prefix, other.suffix})
		})
		ranges = append(ranges, Range{g.prefix, g.suffix, !shared && g.takesAnyMiddle()})
	}
	return spelled, lo.Uniq(ranges)
}

// takesAnyMiddle reports whether g is some folders or none, **/*, and the end of a name or none.
func (g glob) takesAnyMiddle() bool {
	names := lo.Map(g.segments, func(s segment, _ int) string { return s.text })
	return strings.Join(names, "/") == g.prefix+anyPath+g.suffix && !strings.Contains(g.suffix, "/") && (g.prefix == "" || strings.HasSuffix(g.prefix, "/"))
}

// Extensions returns those that the scope's matches have, such as ".md". It is [""] if they may have any.
func (s Scope) Extensions() []string {
	all := lo.Uniq(lo.Map(s.globs, func(g glob, _ int) string { return path.Ext(g.suffix) }))
	return lo.Ternary(len(all) == 0 || slices.Contains(all, ""), []string{""}, all)
}
