package scope

import "slices"

// Overlap reports whether some path could match both a and b, whether or not
// it exists. It ignores spans, and is false for a "kind:" scope.
//
// A bare name with an extension is taken for a file, so api.md does not
// overlap **/*.go. It is taken for a folder only where the other scope spells
// out a folder of that name, so conf.d overlaps conf.d/*.yml.
//
// The time is at worst the product of the two scopes' expanded sizes.
func Overlap(a, b Scope) bool {
	for _, x := range a.globs {
		for _, y := range b.globs {
			if intersect(x.segments, y.segments, segment.isAnyFolders, namesMeet) &&
				y.spellsFolder(x.unlikelyFolder) && x.spellsFolder(y.unlikelyFolder) {
				return true
			}
		}
	}
	return false
}

// spellsFolder reports whether g has a folder of that name, if one is given.
func (g glob) spellsFolder(name string) bool {
	folders := g.segments[:len(g.segments)-1]
	return name == "" || slices.ContainsFunc(folders, func(s segment) bool { return s.text == name })
}

func namesMeet(a, b segment) bool {
	return intersect(a.runes, b.runes, isAnyText, runesMeet)
}

func runesMeet(a, b rune) bool {
	return a == b || isAnyRune(a) || isAnyRune(b)
}

// intersect reports whether some sequence matches both patterns. A star stands
// for any run of items, and any other element for one item; meet reports
// whether two of those have an item in common. The same rule serves for the
// names in a path and the runes in a name.
func intersect[T any](a, b []T, isStar func(T) bool, meet func(T, T) bool) bool {
	for len(a) > 0 && len(b) > 0 && !isStar(a[0]) && !isStar(b[0]) {
		if !meet(a[0], b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && !isStar(a[len(a)-1]) && !isStar(b[len(b)-1]) {
		if !meet(a[len(a)-1], b[len(b)-1]) {
			return false
		}
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	switch {
	case !slices.ContainsFunc(b, isStar):
		return covers(a, b, isStar, meet)
	case !slices.ContainsFunc(a, isStar):
		return covers(b, a, isStar, meet)
	}
	// The ends agree, and each side has a star to absorb the other's middle.
	return true
}

// covers is intersect where fixed has no star. On a mismatch it need only give
// one more item to the latest star.
func covers[T any](pattern, fixed []T, isStar func(T) bool, meet func(T, T) bool) bool {
	p, f := 0, 0
	afterStar, absorbed := -1, 0
	for f < len(fixed) {
		switch {
		case p < len(pattern) && isStar(pattern[p]):
			p++
			afterStar, absorbed = p, f
		case p < len(pattern) && meet(pattern[p], fixed[f]):
			p, f = p+1, f+1
		case afterStar >= 0:
			absorbed++
			p, f = afterStar, absorbed
		default:
			return false
		}
	}
	for p < len(pattern) && isStar(pattern[p]) {
		p++
	}
	return p == len(pattern)
}
