package lines_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/text/lines"
)

// text has a line for each word.
func text(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }

func numbers(shown []bool) []int {
	return lo.FilterMap(shown, func(is bool, i int) (int, bool) { return i + 1, is })
}

func TestWhichLinesAnOutputShows(t *testing.T) {
	const file = "func A() {\n\treturn\n}\n\nfunc B() {\n\treturn\n}\n"
	for output, want := range map[string][]int{
		file:                                 {1, 2, 3, 4, 5, 6, 7},
		"":                                   {},
		"a.go\n":                             {},
		"}\n\treturn\n":                      {},
		"func B() {\n":                       {5},
		"func B() {\n\treturn\n}\n":          {5, 6, 7},
		"src/a.go:6:\treturn\n":              {6},
		"src/a.go:3:\treturn\n":              {},
		"a.go-1-func A() {\na.go:2:\treturn": {1, 2},
		"     6\t\treturn\n     7\t}\n":      {6, 7},
		"+func B() {\n-func C() {\n":         {5},
		"func B() { and more\n":              {},
	} {
		assert.Equal(t, want, numbers(lines.NewOutput(output).Shows(file)), "%q", output)
	}
}

func TestWhatAWriteUndoes(t *testing.T) {
	for _, c := range []struct {
		base, before, after, undone string
		keeps                       bool
	}{
		{"a b c d e", "A b c d e", "A b c d E", "A b c d e", true},
		{"a b c d e", "A b c d e", "a b c d E", "a b c d e", false},
		{"a b c d e", "A b c d E", "a b c d E", "a b c d E", false},
		{"a b c d e", "a b x c d e", "a b c d E", "a b c d e", false},
		{"a b c d e", "a c d e", "a b c d E", "a b c d e", false},
		{"a b c d e", "A b c d e", "AA b c d e", "A b c d e", false},
		{"a b c d e", "a b x c d e", "a b y c d e", "a b c d e", false},
		{"a b", "a x:=old(1,2) b", "a x:=new(1,2) b", "a x:=old(1,2) b", false},
	} {
		assert.Equal(t, text(c.undone), lines.Undo(text(c.base), text(c.before), text(c.after)), "%+v", c)
		assert.Equal(t, c.keeps, lines.Keeps(text(c.base), text(c.before), text(c.after)), "%+v", c)
	}
}

func TestCosmetic(t *testing.T) {
	assert.True(t, lines.Cosmetic("- [ ] dig\n", "- [x]  dig\n\n", false))
	assert.True(t, lines.Cosmetic("if a:\n  b\n", "if a:\nb\n", false))
	assert.False(t, lines.Cosmetic("if a:\n  b\n", "if a:\nb\n", true))
	assert.False(t, lines.Cosmetic("a [ ] b\n", "a [x] b\n", false))
}

func TestPiecesAddUpToAWhole(t *testing.T) {
	file := text("a b c d")
	half := lines.Unread(file).AfterRead(file, []bool{true, true, false, false})
	assert.Equal(t, [][2]int{{2, 4}}, half.Unread)
	assert.Empty(t, half.AfterRead(file, []bool{false, false, true, true}).Unread)
	assert.Equal(t, lines.Base{Text: text("a b c D"), Unread: [][2]int{{2, 3}}}, half.AfterEdit(file, text("a b c D")))
}

func TestABaseNeverTakesALineThatWasNotShown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		old := lo.Times(12, func(i int) string { return fmt.Sprintf("old %d\n", i) })
		now := slices.Clone(old)
		for i := range 3 {
			at := random.IntN(len(now))
			now = slices.Replace(now, at, at+random.IntN(2), fmt.Sprintf("new %d\n", i))
		}
		shown := lo.Times(len(now), func(int) bool { return random.IntN(2) == 0 })
		base := lines.Base{Text: strings.Join(old, "")}.AfterRead(strings.Join(now, ""), shown)
		for _, line := range lines.Split(base.Text) {
			require.True(t, slices.Contains(old, line) || shown[slices.Index(now, line)], line)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\nb\n", "a\nx\nb\n", "2:x")
	f.Fuzz(func(t *testing.T, base, now, output string) {
		shown := lines.NewOutput(output).Shows(now)
		require.Len(t, shown, len(lines.Split(now)))
		lines.Unread(base).AfterRead(now, shown).AfterEdit(now, output)
		require.Equal(t, now, lines.Undo(base, now, now))
	})
}

func TestMayShowRulesOutOnlyWhatIsNotShown(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 0)), []string{"a", "b", "\n", "\n", "\r\n", " ", "+", "2:", "}"}
	some := func() string {
		return strings.Join(lo.Times(random.IntN(12), func(int) string { return pieces[random.IntN(len(pieces))] }), "")
	}
	for range 20_000 {
		saved := some()
		decoded := strings.ReplaceAll(saved, "\r\n", "\n")
		shown := some() + decoded[random.IntN(len(decoded)+1)/2:] + some()
		if output := lines.NewOutput(shown); slices.Contains(output.Shows(decoded), true) {
			require.True(t, output.MayShow([]byte(saved)), "%q in %q", saved, shown)
		}
	}
	assert.False(t, lines.NewOutput("ok\n").MayShow([]byte("# Plan\n\nOne.\nTwo.\n")))
}
