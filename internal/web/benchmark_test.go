package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
)

// grow gives the project n thousand documents, n hundred runs and over ten
// thousand times n events. All but n of the runs stay open, and each of them
// relies on hub.md. It returns one that was refused.
func (p *project) grow(n int) *charter.Run {
	ctx := p.t.Context()
	p.put("hub.md", api, "")
	for block := range n {
		loader := p.start(charter.Pull, "none/", charter.Request{Consumer: "loader"})
		for round := range 10 {
			writes := lo.Times(1000, func(i int) charter.Write {
				i += block * 1000
				needs := lo.Ternary(i%10 == 0, "hub.md", fmt.Sprintf("area%04d/0.md", i/10))
				return charter.Write{Target: fmt.Sprintf("area%04d/%d.md", i/10, i%10), Text: fmt.Sprintf("---\ndepends_on: %s\n---\n# Note %d\n\nDraft %d.\n", needs, i, round)}
			})
			lo.Must(loader.Submit(ctx, charter.Proposal{Writes: writes, Done: round == 9}))
		}
	}
	runs := lo.Times(99*n, func(i int) *charter.Run {
		area := fmt.Sprintf("area%04d/", i)
		return p.start(charter.Pull, area, charter.Request{
			Consumer: fmt.Sprint("agent", i), Read: []string{area, lo.Ternary(i%3 == 0, "hub.md#Limits", "hub.md#Auth")}, Claim: []string{area},
		})
	})
	p.edit("hub.md", "an API key", "a token", "Replace keys")
	for i := 1; i < 30; i += 3 {
		p.propose(runs[i], charter.RefreshRequired, "plan.md", "# Plan\n", "")
	}
	return runs[1]
}

// BenchmarkViews loads each view from a project of 10,000 documents, 1,000 runs
// and 100,000 events, and in turn from one a tenth of that. It reports medians.
func BenchmarkViews(b *testing.B) {
	projects := []*project{newProject(b), newProject(b)}
	refused := []*charter.Run{projects[0].grow(1), projects[1].grow(10)}
	compare := func(name string, load func(side int)) {
		b.Run(name, func(b *testing.B) {
			var took [2][]time.Duration
			for b.Loop() {
				for side := range took {
					began := time.Now()
					load(side)
					took[side] = append(took[side], time.Since(began))
				}
			}
			median := func(side int) float64 {
				return slices.Sorted(slices.Values(took[side]))[len(took[side])/2].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(0), "ms-tenth")
			b.ReportMetric(median(1), "ms-full")
			b.ReportMetric(median(1)/median(0), "ratio")
		})
	}

	// These two are what the server does in the background, and grow with the open runs.
	boards := make([]*inspect.Board, 2)
	compare("board-after-a-change", func(side int) {
		boards[side] = lo.Must(inspect.NewBoard(b.Context(), bridge.DB(projects[side].Charter), nil))
	})
	compare("board-unchanged", func(side int) {
		boards[side] = lo.Must(inspect.NewBoard(b.Context(), bridge.DB(projects[side].Charter), boards[side]))
	})

	projects[0].serve()
	projects[1].serve()
	for _, view := range [][2]string{
		{"now", "./"}, {"runs", "runs"}, {"run", "runs/RUN"}, {"packet", "runs/RUN/packets/1"},
		{"timeline", "timeline"}, {"timeline-early", "timeline?before=5000"}, {"documents", "documents"},
		{"document", "documents/area0001/1.md"}, {"document-all-rely-on", "documents/hub.md"}, {"diff", "diff/area0001/1.md?from=1"},
	} {
		compare(view[0], func(side int) { projects[side].page(strings.Replace(view[1], "RUN", refused[side].ID(), 1)) })
	}
}
