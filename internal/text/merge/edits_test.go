package merge

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func longestCommon(a, b []symbol) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			row[j+1] = max(row[j], above[j+1])
			if x == y {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func TestEditsAreRightAndFewest(t *testing.T) {
	const size = 4
	sequences := rapid.SliceOfN(rapid.Int32Range(0, size-1), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		a, b := sequences.Draw(t, "a"), sequences.Draw(t, "b")
		for _, spent := range []int{0, searchSteps - 10} {
			rebuilt, kept, done := []symbol{}, len(a), 0
			for _, e := range (&differ{steps: spent}).edits(a, b, size) {
				rebuilt = slices.Concat(rebuilt, a[done:e.old.start], b[e.new.start:e.new.end])
				kept, done = kept-e.old.len(), e.old.end
			}
			require.True(t, slices.Equal(b, append(rebuilt, a[done:]...)))
			if spent == 0 {
				require.Equal(t, longestCommon(a, b), kept)
			}
		}
	})
}
