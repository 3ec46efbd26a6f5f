package scope

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"
)

// Ends are the literal text before a pattern's first wildcard, and after its last.
// An index of them finds the few scopes that may overlap another.
type Ends struct{ Head, Tail string }

// Meet reports whether one head starts with the other, and one tail ends with the other.
func (e Ends) Meet(other Ends) bool {
	return (strings.HasPrefix(e.Head, other.Head) || strings.HasPrefix(other.Head, e.Head)) &&
		(strings.HasSuffix(e.Tail, other.Tail) || strings.HasSuffix(other.Tail, e.Tail))
}

// Cover reports whether e meets all that other does.
func (e Ends) Cover(other Ends) bool {
	return strings.HasPrefix(other.Head, e.Head) && strings.HasSuffix(other.Tail, e.Tail)
}

// Common returns the longest ends that cover all of these, of which there are some.
func Common(all []Ends) Ends {
	common := all[0]
	for _, e := range all {
		for !strings.HasPrefix(e.Head, common.Head) {
			_, size := utf8.DecodeLastRuneInString(common.Head)
			common.Head = common.Head[:len(common.Head)-size]
		}
		for !strings.HasSuffix(e.Tail, common.Tail) {
			_, size := utf8.DecodeRuneInString(common.Tail)
			common.Tail = common.Tail[size:]
		}
	}
	return common
}

// Ends returns those of the scope's alternatives. If two scopes overlap, or one matches
// the id of which the other is the [Literal], then some of their ends meet.
func (s Scope) Ends() []Ends {
	return lo.Uniq(lo.FilterMap(s.globs, func(g glob, _ int) (Ends, bool) {
		e := Ends{g.prefix, g.suffix}
		if g.isLiteral() {
			e.Head += "/" // It stands for what lies below too, and not for longer names.
		}
		// Only such a pattern reaches below a name with an extension, whose tail it lacks.
		if slices.ContainsFunc(g.segments[:len(g.segments)-1], func(s segment) bool { return hasExtension(s.text) }) {
			e.Tail = ""
		}
		return e, g.unlikelyFolder == ""
	}))
}
