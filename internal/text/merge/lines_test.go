package merge_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter/internal/text/merge"
)

// TestMain fixes the seed, which -rapid.seed still overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestLines(t *testing.T) {
	for _, tc := range []struct{ name, base, mine, theirs, want string }{
		{"apart", "a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		{"one side", "a\n", "a\n", "b\n", "b\n"},
		{"added by both", "a\n\nb\nc\n", "a\n\nx\n\nb\nc\n", "a\n\nx\n\nb\nC\n", "a\n\nx\n\nb\nC\n"},
		{"final newline lost", "a\nb\nc\n", "a\nb\nc", "A\nb\nc\n", "A\nb\nc"},
		{"same line", "a\nb\nc\n", "a\nx\nn\nc\n", "a\ny\nn\nc\n", "a\n<<<<<<< yours\nx\n=======\ny\n>>>>>>> current\nn\nc\n"},
		{"touching", "a\nb\n", "A\nb\n", "a\nB\n", "<<<<<<< yours\nA\nb\n=======\na\nB\n>>>>>>> current\n"},
		{"both created", "", "x", "y", "<<<<<<< yours\nx\n=======\ny\n>>>>>>> current\n"},
		{"removed and changed", "a\n", "", "b\n", "<<<<<<< yours\n=======\nb\n>>>>>>> current\n"},
	} {
		got, clean := merge.Lines(tc.base, tc.mine, tc.theirs)
		assert.Equal(t, tc.want, got, tc.name)
		assert.Equal(t, !strings.Contains(tc.want, "<<<"), clean, tc.name)
	}
}

func TestLinesGivesUpOnLargeUnlikeTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	shuffled := func() string {
		var text strings.Builder
		for _, n := range random.Perm(30_000) {
			fmt.Fprintln(&text, n)
		}
		return text.String()
	}
	_, clean := merge.Lines(shuffled(), shuffled(), shuffled())
	assert.False(t, clean)

	long := strings.Repeat("\n", merge.MaxLines+1)
	_, clean = merge.Lines(long, "a"+long, long+"b")
	assert.False(t, clean)
}

// editLines keeps, drops and adds to the base's lines. Added lines are unique
// but for blank ones.
func editLines(t *rapid.T, base []string, tag string) string {
	var text strings.Builder
	for i, line := range base {
		switch rapid.IntRange(0, 24).Draw(t, tag) {
		case 11:
		case 12:
			fmt.Fprintf(&text, "%s %d\n", tag, i)
		case 13:
			fmt.Fprintf(&text, "%s %d\n\n%s", tag, i, line)
		default:
			text.WriteString(line)
		}
	}
	return text.String()
}

func TestLinesAgainstGit(t *testing.T) {
	dir := t.TempDir()
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for i, blank := range rapid.SliceOfN(rapid.Bool(), 10, 40).Draw(t, "blank after") {
			if lines = append(lines, fmt.Sprintf("line %d\n", i)); blank {
				lines = append(lines, "\n")
			}
		}
		base, mine, theirs := strings.Join(lines, ""), editLines(t, lines, "mine"), editLines(t, lines, "theirs")
		merged, clean := merge.Lines(base, mine, theirs)
		if !clean {
			return
		}
		count := func(text, line string) int { return strings.Count("\n"+text, "\n"+line) }
		for line := range strings.Lines(base + mine + theirs) {
			if line != "\n" {
				want := max(0, count(mine, line)+count(theirs, line)-count(base, line))
				require.Equal(t, want, count(merged, line), "%q", line)
			}
		}
		for name, text := range map[string]string{"base": base, "mine": mine, "theirs": theirs} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		if byGit, err := exec.Command("git", "-C", dir, "merge-file", "-p", "theirs", "base", "mine").Output(); err == nil {
			compared++
			require.Equal(t, string(byGit), merged)
		}
	})
	assert.Greater(t, compared, 20, "too few clean merges to compare; is git installed?")
}
