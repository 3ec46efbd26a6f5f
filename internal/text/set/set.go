package set

import (
	"slices"

	"github.com/samber/lo"
)

func Sorted(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Intersect keeps the order of a.
func Intersect[T comparable](a, b []T) []T {
	inB := lo.Keyify(b)
	return lo.Filter(a, func(x T, _ int) bool { return lo.HasKey(inB, x) })
}
