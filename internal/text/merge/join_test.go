package merge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
)

func parse(t require.TestingT, text string) *markdown.Doc {
	d, err := markdown.Parse("doc.md", text)
	require.NoError(t, err)
	return d
}

func join(t require.TestingT, base, mine, theirs string) (string, bool) {
	return merge.Join("doc.md", parse(t, base), parse(t, mine), parse(t, theirs))
}

func TestJoin(t *testing.T) {
	const ab = "## A\n\n## B\n"
	for _, tc := range []struct{ name, base, mine, theirs, want string }{
		{"two sections", ab, "## A\nx\n\n## B\n", "## A\n\n## B\ny\n", "## A\nx\n\n## B\ny\n"},
		{"the same change", ab, "## A\nx\n\n## B\n", "## A\nx\n\n## B\ny\n", "## A\nx\n\n## B\ny\n"},
		{"removed", ab, "## B\n", "## A\n\n## B\ny\n", "## B\ny\n"},
		{"my blank lines", ab, "## A\n\n\n## B\n", "## A\nx\n\n## B\n", "## A\nx\n\n\n## B\n"},
		{"their blank lines", ab, "## A\nx\n\n## B\n", "\n## A\n## B\n", "\n## A\nx\n## B\n"},
		{"both append", ab, ab + "\n## M\n", ab + "\n## T\n", ab + "\n## T\n\n## M\n"},
		{"a child and a sibling", ab, ab + "\n### M\n", ab + "\n## T\n", ab + "\n### M\n\n## T\n"},
		{"no final newline", ab, ab + "x", ab + "\n## T\n", ab + "x\n\n## T\n"},
		{"my order", ab, "## B\n\n## A\n", "## A\nx\n\n## B\n", "## B\n\n## A\nx\n"},
		{"their order", ab, "## A\n### a\n\n## B\n", "## B\n\n## A\n", "## B\n\n## A\n### a\n\n"},
		{"first fields", ab, "---\nm: 1\n---\n" + ab, "---\nt: 1\n---\n\n" + ab, "---\nt: 1\nm: 1\n---\n\n" + ab},
		{"last fields", "---\nm: 1\nt: 1\n---\n" + ab, "---\nt: 1\n---\n" + ab, "---\nm: 1\n---\n" + ab, ab},
	} {
		got, ok := join(t, tc.base, tc.mine, tc.theirs)
		assert.True(t, ok, tc.name)
		assert.Equal(t, tc.want, got, tc.name)
	}
}

func TestJoinFails(t *testing.T) {
	for name, tc := range map[string]struct{ base, mine, theirs string }{
		"both changed":        {"## A\n", "## A\nx\n", "## A\ny\n"},
		"removed and changed": {"## A\n## B\n", "## B\n", "## A\ny\n## B\n"},
		"unclosed fence":      {"## A\n", "## A\n```\n", "## A\n## B\n"},
		"parent removed":      {"## A\n## B\n", "## A\n## B\n### b\n", "## A\n"},
		"parent renamed":      {"## A\n", "## A\n### a\n", "## B\n"},
		"two orders":          {"## A\n## B\n## C\n", "## B\n## A\n## C\n", "## A\n## C\n## B\n"},
		"one span, two spots": {"## A\n", "## N\n## A\n", "## A\n## N\n"},
		"repeats shift":       {"## E\n1\n## E\n2\n", "## E\n2\n", "## E\n1\n## E\n2\n## E\n3\n"},
	} {
		_, ok := join(t, tc.base, tc.mine, tc.theirs)
		assert.False(t, ok, name)
	}
}

// editSections changes, removes and adds to the sections of one parity.
func editSections(t *rapid.T, sections []string, parity int) []string {
	var edited []string
	for i, section := range sections {
		if i%2 == parity {
			section = rapid.SampledFrom([]string{
				section, "", section + "\n", section + "edit\n\n",
				section + "### Child\n", fmt.Sprintf("%s## New %d\n\n", section, i),
			}).Draw(t, "edit")
		}
		edited = append(edited, section)
	}
	return edited
}

func TestJoinHoldsBothEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sections []string
		for i := range rapid.IntRange(1, 8).Draw(t, "sections") {
			sections = append(sections, fmt.Sprintf("## S%d\ntext\n\n", i))
		}
		first, second := editSections(t, sections, 0), editSections(t, sections, 1)
		if rapid.Bool().Draw(t, "reorder") {
			first = rapid.Permutation(first).Draw(t, "order")
		}
		base := parse(t, strings.Join(sections, ""))
		sides := []*markdown.Doc{parse(t, strings.Join(first, "")), parse(t, strings.Join(second, ""))}
		if rapid.Bool().Draw(t, "swap") {
			slices.Reverse(sides)
		}
		text, ok := merge.Join("doc.md", base, sides[0], sides[1])
		require.True(t, ok)
		result := parse(t, text)
		var edits []markdown.Key
		for _, side := range sides {
			for _, key := range markdown.Changed(base, side) {
				require.True(t, markdown.Same(side, result, key), "%s", key)
				edits = append(edits, key)
			}
		}
		require.Subset(t, edits, markdown.Changed(base, result))
	})
}
