package receipt_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/internal/testkit/chartertest"
)

var (
	headingLine  = regexp.MustCompile(`^(#{1,6}) +(.*?)\s*$`)
	plainHeading = regexp.MustCompile(`^[A-Za-z][A-Za-z ]*$`)
)

// sections is the oracle, and shares no code with Charter. It gives the lines of
// each section below the title whose heading is plain and unique, with its
// subsections, after the names of the headings above it.
func sections(text string) map[string][]string {
	type heading struct {
		level int
		name  string
	}
	found, count := map[string][]string{}, map[string]int{}
	var open []heading
	fenced := false
	dropBlanks := func() {
		for _, h := range open {
			found[h.name] = lo.DropRightWhile(found[h.name], func(line string) bool { return strings.TrimSpace(line) == "" })
		}
	}
	for line := range strings.Lines(text) {
		fenced = fenced != strings.HasPrefix(strings.TrimSpace(line), "```")
		if m := headingLine.FindStringSubmatch(line); m != nil && !fenced {
			dropBlanks()
			count[strings.ToLower(m[2])]++
			open = slices.DeleteFunc(open, func(h heading) bool { return h.level >= len(m[1]) })
			if len(m[1]) > 1 {
				found[m[2]] = []string{fmt.Sprint(open)}
				open = append(open, heading{len(m[1]), m[2]})
			}
		}
		for _, h := range open {
			found[h.name] = append(found[h.name], line)
		}
	}
	dropBlanks()
	return lo.PickBy(found, func(name string, _ []string) bool {
		return plainHeading.MatchString(name) && count[strings.ToLower(name)] == 1
	})
}

// Before each of the real commits, two branches open that each rely on one
// section: of a file that the commit edits, and of any file. They are checked
// once it and ten more have landed.
func TestCorpusReplay(t *testing.T) {
	const lifetime = 10
	commits := chartertest.History(t)
	for _, edits := range commits {
		for i := range edits {
			edits[i].Path = "docs/" + edits[i].Path
		}
	}
	files := map[string]string{}
	for _, e := range slices.Backward(lo.Flatten(commits)) {
		files[e.Path] = e.Old
	}
	p := newProject(t, atRef, files)
	random := rand.New(rand.NewPCG(1, 2))

	paths := slices.Sorted(maps.Keys(files))

	type branch struct{ pick, name, path, heading, text string }
	opened := map[int][]branch{}
	tallies := map[string]map[string]int{"edited": {}, "any": {}}
	judge := func(b branch) {
		want := !slices.Equal(sections(b.text)[b.heading], sections(files[b.path])[b.heading])
		tally := tallies[b.pick]
		tally["branches"]++
		tally["section changed"] += lo.Ternary(want, 1, 0)
		tally["file changed"] += lo.Ternary(b.text != files[b.path], 1, 0)
		for _, step := range [][]string{{"switch", "-q", b.name}, {"rebase", "-q", "main"}, {"commit", "-q", "--amend", "--no-edit"}} {
			p.topic.git(step...)
			failed := len(p.topic.broken()) > 0
			assert.Equal(t, want, failed, "%s#%s after git %s", b.path, b.heading, step[0])
			tally["failed after "+step[0]] += lo.Ternary(failed, 1, 0)
		}
	}
	for i, edits := range commits {
		for _, pick := range []string{"edited", "any"} {
			path := lo.Ternary(pick == "any", paths[random.IntN(len(paths))], edits[random.IntN(len(edits))].Path)
			headings := lo.Keys(sections(files[path]))
			if slices.Sort(headings); len(headings) == 0 {
				continue
			}
			b := branch{pick, fmt.Sprint(pick, i), path, headings[random.IntN(len(headings))], files[path]}
			p.topic.git("switch", "-qc", b.name, "main")
			p.topic.save("src/work.go", "package main // "+b.name+"\n")
			p.rely(b.path + "#" + b.heading)
			opened[i] = append(opened[i], b)
		}
		for _, e := range edits {
			files[e.Path] = e.New
			p.main.save(e.Path, e.New)
		}
		p.main.commit()
		for at, branches := range opened {
			if at == i-lifetime || i == len(commits)-1 {
				lo.ForEach(branches, func(b branch, _ int) { judge(b) })
				delete(opened, at)
			}
		}
	}
	for pick, tally := range tallies {
		t.Log(len(commits), "commits,", pick, "file:", tally)
		assert.Positive(t, tally["section changed"])
	}
}
