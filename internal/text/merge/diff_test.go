package merge_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
)

func TestDiff(t *testing.T) {
	for _, tc := range []struct{ name, old, updated, want string }{
		{"blank lines only", "## A\n## B\n", "## A\n\n## B\n", ""},
		{"one line", "# T\n## A\n1\n2\n3\n## B\n", "# T\n## A\n1\n2\nx\n## B\n", "@@ -3,3 +3,3 @@ A\n 1\n 2\n-3\n+x\n"},
		{"new section", "## A\n## C\n", "## A\n## B\n## C\n", "@@ -1,0 +2,1 @@ B\n+## B\n"},
		{"renamed parent", "## A\n1\n2\n### a\n3\n", "## B\n1\n2\n### a\n3\n", "@@ -1,3 +1,3 @@ B\n-## A\n+## B\n 1\n 2\n"},
		{"moved", "## A\n## B\n", "## B\n## A\n", "@@ -1,1 +0,0 @@ A\n-## A\n@@ -2,0 +2,1 @@ A\n+## A\n"},
		{"first field", "# T\n", "---\na: 1\n---\n# T\n", "@@ -0,0 +1,3 @@ @a\n+---\n+a: 1\n+---\n"},
		{"final newline", "x\n", "x", "@@ -1,1 +1,1 @@ (intro)\n-x\n+x\n\\ No newline at end of file\n"},
	} {
		assert.Equal(t, tc.want, merge.Diff(parse(t, tc.old), parse(t, tc.updated)), tc.name)
	}
}

func TestDiffOfAbsentAndPartialDocuments(t *testing.T) {
	d := parse(t, "## A\n### x\n## B\n### x\n")
	assert.Empty(t, merge.Diff(nil, nil))
	assert.Equal(t, "@@ -0,0 +3,1 @@ B\n+## B\n", merge.Diff(nil, d.Only([]markdown.Key{"B"})))
	assert.Equal(t, "@@ -2,1 +4,1 @@ B/x\n-### x\n+### x\n",
		merge.Diff(d.Only([]markdown.Key{"A/x"}), d.Only([]markdown.Key{"B/x"})))
}

func TestDiffShowsEveryNewAndLostLine(t *testing.T) {
	texts := rapid.SliceOfN(rapid.SampledFrom([]string{
		"# T\n", "## A\n", "## B\n", "### C\n", "\n", "1\n", "2\n", "3\n", "a: 1\n", "```\n",
	}), 0, 20)
	rapid.Check(t, func(t *rapid.T) {
		a, b := strings.Join(texts.Draw(t, "old"), ""), strings.Join(texts.Draw(t, "new"), "")
		diff := merge.Diff(parse(t, a), parse(t, b))
		require.Equal(t, len(markdown.Changed(parse(t, a), parse(t, b))) == 0, diff == "")
		for line := range strings.Lines(a + b) {
			if line != "\n" && !strings.Contains("\n"+a, "\n"+line) {
				require.Contains(t, diff, "\n+"+line)
			}
			if line != "\n" && !strings.Contains("\n"+b, "\n"+line) {
				require.Contains(t, diff, "\n-"+line)
			}
		}
	})
}
