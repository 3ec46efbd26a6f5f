package merge_test

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
)

func TestJoinSource(t *testing.T) {
	const class = "class A {\n  f() {}\n}\n"
	with := func(methods string) string { return strings.Replace(class, "\n}", "\n"+methods+"}", 1) }
	for _, tc := range []struct{ name, id, base, mine, theirs, want string }{
		{"neighbours", "a.py", "a = 1\nb = 1\n", "a = 2\nb = 1\n", "a = 1\nb = 2\n", "a = 2\nb = 2\n"},
		{"one declaration", "a.py", "a = 1\n", "a = 2\n", "a = 3\n", ""},
		{"both add a method", "a.ts", class, with("  m() {}\n"), with("  t() {}\n"), with("  t() {}\n  m() {}\n")},
		{"both add one name", "a.ts", class, with("  m(a) {}\n"), with("  m(b) {}\n"), ""},
		{"a method of a class that is gone", "a.ts", class + "let b\n", with("  m() {}\n") + "let b\n", "let b\n", ""},
		{
			"a function after a new method", "a.py", "class A:\n  def f(): pass\n",
			"class A:\n  def f(): pass\ndef m(): pass\n", "class A:\n  def f(): pass\n  def t(): pass\n",
			"class A:\n  def f(): pass\n  def t(): pass\ndef m(): pass\n",
		},
	} {
		doc := func(text string) *markdown.Doc { return lo.Must(markdown.Parse(tc.id, text)) }
		joined, ok := merge.Join(tc.id, doc(tc.base), doc(tc.mine), doc(tc.theirs))
		assert.Equal(t, tc.want, joined, tc.name)
		assert.Equal(t, tc.want != "", ok, tc.name)
	}
}

func TestDiffNamesTheDeclaration(t *testing.T) {
	old, updated := lo.Must(markdown.Parse("a.py", "a = 1\nb = 1\n")), lo.Must(markdown.Parse("a.py", "a = 1\nb = 2\n"))
	assert.Equal(t, "@@ -2,1 +2,1 @@ b\n-b = 1\n+b = 2\n", merge.Diff(old, updated))
}

func TestHunks(t *testing.T) {
	assert.Equal(t, []merge.Hunk{{0, 1, 0, 0}, {2, 2, 1, 2}, {3, 4, 3, 4}}, merge.Hunks("a\nb\nc\nd", "b\nx\nc\nd\n"))
	assert.Equal(t, []merge.Hunk{{0, 0, 0, 1}}, merge.Hunks("", "a"))
	assert.Empty(t, merge.Hunks("a\n", "a\n"))
}
