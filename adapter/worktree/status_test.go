package worktree_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkStatus reports the time of the command "charter status" over that of
// git status in every worktree, one after another. Each worktree has a committed
// and an uncommitted draft, and each is some documents further behind than the next.
func BenchmarkStatus(b *testing.B) {
	program := filepath.Join(b.TempDir(), "charter")
	build := exec.Command("go", "build", "-o", program, "../../cmd/charter")
	build.Env = slices.Concat(realEnviron, []string{"CGO_ENABLED=0"})
	out, err := build.CombinedOutput()
	require.NoError(b, err, "%s", out)
	for _, step := range []int{1, 10} {
		b.Run(fmt.Sprint("step=", step), func(b *testing.B) { benchmarkStatus(b, program, step) })
	}
}

func benchmarkStatus(b *testing.B, program string, step int) {
	const worktrees, documents = 20, 2000
	p := repo(b)
	p.fill(documents-2, 8<<10)
	p.commit("Author", "Many")
	edit := func(in *project, i int) {
		name := fmt.Sprintf("docs/%02d/%d.md", i%50, i)
		in.save(name, in.file(name)+"\n## More\n\nNew words.\n")
	}
	all := []*project{p}
	for n := 1; n < worktrees; n++ {
		other := p.from(tempDir(b))
		p.git("worktree", "add", "-qb", fmt.Sprint("topic", n), other.dir)
		edit(other, 1000+n)
		other.commit("Author", "Draft")
		edit(other, 1100+n)
		for i := range step {
			edit(p, n*step+i)
		}
		p.commit("Author", "Move on")
		all = append(all, other)
	}
	charter := func(args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "CHARTER_STORE=", "CHARTER_RUN=")
		out, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s", out)
		return string(out)
	}
	gitStatus := func() {
		for _, in := range all {
			require.NoError(b, exec.Command("git", "-C", in.dir, "status", "--porcelain").Run())
		}
	}
	time.Sleep(4 * time.Second) // Both sides read again whatever was saved a moment ago.

	for _, home := range [][]string{{"folder"}, {"ref", "--ref", "main"}} {
		b.Run("home="+home[0], func(b *testing.B) {
			charter(append([]string{"init", "docs"}, home[1:]...)...)
			defer charter("untrack", "docs")
			gitStatus()
			require.Equal(b, 2*(worktrees-1), strings.Count(charter("status", "--json"), `"draft":`))
			var ours, gits stopwatch
			for b.Loop() {
				ours.time(func() { charter("status") })
				gits.time(gitStatus)
			}
			b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
			b.ReportMetric(float64(ours)/float64(gits), "x-git-status")
		})
	}
}

// realEnviron is from before TestMain hides the home folder, where Go has its caches.
var realEnviron = os.Environ()
