package worktree_test

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/testkit/chartertest"
)

// BenchmarkIdleScan reports the time of a call that finds nothing changed over
// that of git status, in the same run.
func BenchmarkIdleScan(b *testing.B) {
	for _, files := range []int{200, 5000} {
		p := repo(b)
		p.fill(files, 8<<10)
		p.commit("Author", "Many")
		p.home.Later()
		p.track("docs")
		for _, process := range []string{"same", "new"} {
			b.Run(fmt.Sprintf("files=%d/process=%s", files, process), func(b *testing.B) {
				var scanning, status stopwatch
				for b.Loop() {
					c := p.c
					if process == "new" {
						next := p.from(p.dir)
						next.home.Later()
						c = next.c
					}
					scanning.time(func() { require.NoError(b, c.Sync(b.Context())) })
					status.time(func() { require.NoError(b, exec.Command("git", "-C", p.dir, "status", "--porcelain").Run()) })
				}
				b.ReportMetric(float64(scanning)/float64(b.N), "ns/op")
				b.ReportMetric(float64(scanning)/float64(status), "x-git-status")
			})
		}
	}
}

type stopwatch time.Duration

func (s *stopwatch) time(do func()) {
	began := time.Now()
	do()
	*s += stopwatch(time.Since(began))
}

func BenchmarkFirstImport(b *testing.B) {
	p := repo(b)
	p.fill(5000, 8<<10)
	p.commit("Author", "Many")
	var tracking, adding stopwatch
	for b.Loop() {
		fresh := open(b, p.dir, chartertest.SQLiteFile(b))
		tracking.time(func() { fresh.track("docs") })
		p.remove(".git")
		p.git("init", "-q")
		adding.time(func() { p.commit("Author", "Many") })
	}
	b.ReportMetric(float64(tracking)/float64(b.N), "ns/op")
	b.ReportMetric(float64(tracking)/float64(adding), "x-git-add-commit")
}
