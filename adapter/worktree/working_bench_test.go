package worktree_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// BenchmarkWorkingFiles asks about 300 files, of which the main branch and another worktree have each changed ten.
func BenchmarkWorkingFiles(b *testing.B) {
	p := repo(b)
	paths := lo.Times(300, func(i int) string { return fmt.Sprintf("src/%d/%d.go", i%20, i) })
	for _, path := range paths {
		p.save(path, strings.Repeat("// Some words here.\n", 250))
	}
	p.commit("Author", "Add")
	w := p.worktree()
	for i := range 10 {
		p.save(paths[i], "merged")
		w.save(paths[10+i], "draft")
	}
	p.commit("Author", "Merge")
	files := lo.Map(paths, func(path string, _ int) charter.File { return p.at(path) })
	for name, call := range map[string]func(){
		"Read":          func() { lo.ForEach(paths, func(path string, _ int) { p.working(path) }) },
		"Committed":     func() { p.committed(paths...) },
		"Merged/level":  func() { p.merged(paths...) },
		"Merged/behind": func() { w.merged(paths...) },
		"Drafts":        func() { p.workingDrafts(paths...) },
		"Ignored":       func() { lo.Must(p.hook().Ignored(b.Context(), nil, files)) },
	} {
		b.Run(name, func(b *testing.B) {
			call()
			for b.Loop() {
				call()
			}
		})
	}
}
