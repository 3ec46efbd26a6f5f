package work

import (
	"maps"
	"slices"
)

// Cycles returns the groups of items that wait for each other, given the blockers of
// each. They are the strongly connected components, which Tarjan's search finds.
func Cycles(blockers map[string][]string) [][]string {
	cycles := [][]string{}
	var stack []string
	// depth is an item's place on the stack, from 1. One whose group is known lies past them all.
	depth, grouped := map[string]int{}, len(blockers)+1
	var visit func(id string) (reach int)
	visit = func(id string) int {
		if d, seen := depth[id]; seen {
			return d
		}
		stack = append(stack, id)
		own := len(stack)
		depth[id] = own
		reach := own
		for _, blocker := range blockers[id] {
			reach = min(reach, visit(blocker))
		}
		if reach < own {
			return reach
		}
		group := stack[own-1:]
		for _, member := range group {
			depth[member] = grouped
		}
		if stack = stack[:own-1]; len(group) > 1 {
			cycles = append(cycles, slices.Sorted(slices.Values(group)))
		}
		return grouped
	}
	for _, id := range slices.Sorted(maps.Keys(blockers)) {
		visit(id)
	}
	slices.SortFunc(cycles, slices.Compare)
	return cycles
}
