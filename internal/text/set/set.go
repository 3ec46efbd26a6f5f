// Package set treats slices as sets, in a stable order.
package set

import (
	"slices"

	"github.com/samber/lo"
)

// Sorted returns the union of the lists, in order.
func Sorted(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Intersect returns the elements of a that are in b, in the order of a.
func Intersect[T comparable](a, b []T) []T {
	inB := lo.Keyify(b)
	return lo.Filter(a, func(x T, _ int) bool { return lo.HasKey(inB, x) })
}
