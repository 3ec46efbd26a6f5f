package web

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

const diffLinesPerPage = 1000

// A diffLine is a line of a unified diff, less its sign.
type diffLine struct {
	// Kind is "added", "removed", "kept" or "caption".
	Kind string
	// Marked is the part that differs from the line that it replaces, or that replaces it.
	Before, Marked, After string
}

func diffLines(diff string) []diffLine {
	var lines []diffLine
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		var old, length, start int
		if kind, ok := map[string]string{"+": "added", "-": "removed", " ": "kept"}[line[:min(len(line), 1)]]; ok {
			lines = append(lines, diffLine{Kind: kind, Before: line[1:]})
		} else if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d", &old, &length, &start); err == nil {
			_, span, _ := strings.Cut(line, " @@ ")
			lines = append(lines, diffLine{Kind: "caption", Before: strings.Join(lo.Compact([]string{span, fmt.Sprint("line ", max(start, 1))}), " · ")})
		} else {
			lines = append(lines, diffLine{Kind: "caption", Before: line})
		}
	}
	markReplacements(lines)
	return lines
}

// markReplacements pairs the lines where some were replaced by as many.
func markReplacements(lines []diffLine) {
	endOf := func(kind string, i int) int {
		for i < len(lines) && lines[i].Kind == kind {
			i++
		}
		return i
	}
	for i := 0; i < len(lines); {
		added := endOf("removed", i)
		end := endOf("added", added)
		for j := i; j < added && end-added == added-i; j++ {
			markWords(&lines[j], &lines[added+j-i])
		}
		i = max(end, i+1)
	}
}

// markWords marks all but the words that both lines begin and end with.
func markWords(old, updated *diffLine) {
	a, b := strings.SplitAfter(old.Before, " "), strings.SplitAfter(updated.Before, " ")
	head, tail, most := 0, 0, min(len(a), len(b))
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for line, words := range map[*diffLine][]string{old: a, updated: b} {
		if end := len(words) - tail; head+tail > 0 {
			line.Before, line.Marked, line.After = strings.Join(words[:head], ""), strings.Join(words[head:end], ""), strings.Join(words[end:], "")
			if marked, spaced := strings.CutSuffix(line.Marked, " "); spaced && marked != "" {
				line.Marked, line.After = marked, " "+line.After
			}
		}
	}
}

type comparisonView struct {
	charter.Change
	Lines page[diffLine]
}

func (c comparisonView) heading() (title, menu string) {
	return fmt.Sprintf("%s v%d → v%d", c.DocumentID, c.OldVersion, c.NewVersion), "documents"
}

func (s *site) comparison(v *visit) (comparisonView, error) {
	change, err := s.observer.Diff(v.ctx, v.PathValue("id"), v.number("from"), v.number("to"))
	return comparisonView{change, pageOf(v, "lines", diffLines(change.Diff), diffLinesPerPage)}, err
}
