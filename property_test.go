package charter_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/text/pack"
)

// Whatever the documents say and however small the budget, every packet keeps
// within it, parses into exactly what its manifest lists, and refreshes end.
func TestPacketsKeepTheirBudgetAndTheirFraming(t *testing.T) {
	p := emptyProject(t, chartertest.SQLite(t))
	p.consumer("probe", nil)
	framing := strings.SplitAfter(p.start(request{Consumer: "probe", Instructions: "x"}).last.Text, "\n")
	line := rapid.OneOf(rapid.SampledFrom(framing), rapid.StringMatching(`(#{1,3} )?[a-cé ]{0,60}\n?`), rapid.Just(strings.Repeat("long ", 200)+"\n"))
	document := rapid.Map(rapid.SliceOfN(line, 0, 12), func(lines []string) string { return strings.Join(lines, "") })

	round := 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		folder := fmt.Sprintf("r%04d/", round)
		write := func() {
			for _, name := range rapid.SliceOfN(rapid.SampledFrom(list{"a.md", "b.md", "c.txt"}), 1, 3).Draw(t, "written") {
				_, err := p.Put(p.ctx, charter.Edit{DocumentID: folder + name, Text: document.Draw(t, "text"), Force: true, Summary: line.Draw(t, "summary")})
				require.NoError(t, err)
			}
		}
		p.subscribe(charter.Subscription{
			ConsumerID: folder, DocumentSelector: folder,
			Include:           rapid.SampledFrom([]charter.Include{"full", "full", "summary", "none"}).Draw(t, "include"),
			ContextBudgetHint: rapid.SampledFrom([]int{0, 0, 100, 600}).Draw(t, "hint"),
		})
		write()

		a := p.newAgent()
		budget := rapid.IntRange(100, 3000).Draw(t, "budget")
		a.caps.MaxBytes = rapid.SampledFrom([]int{0, 0, 700}).Draw(t, "limit")
		err := a.tryStart(request{Consumer: folder, Budget: budget, Read: list{folder + "a.md"}})
		for step := 0; err == nil; step++ {
			require.Less(t, step, 200, "the refreshes make no progress")
			requireHonest(t, a.last, min(budget, lo.CoalesceOrEmpty(a.caps.MaxBytes, budget)))
			if step < 2 {
				write()
			}
			var packet *charter.Packet
			if packet, err = a.Refresh(p.ctx, a, &charter.RefreshOptions{Full: step == 1 && budget%3 == 0}); err == nil && packet == nil && step >= 2 {
				require.Equal(t, fresh, a.check())
				return
			}
		}
		require.True(t, errors.Is(err, charter.ErrBudget) && budget < 600, "%v", err)
	})
}

func requireHonest(t *rapid.T, packet charter.Packet, limit int) {
	require.LessOrEqual(t, len(packet.Text), limit)
	blocks, err := pack.Parse(packet.Text)
	require.NoError(t, err)
	quoted := lo.FilterMap(blocks, func(b pack.Block, _ int) (string, bool) {
		return b.Body, slices.Contains(list{"document", "diff", "outline"}, strings.Fields(b.Title)[0])
	})
	listed := lo.Filter(packet.Texts, func(_ string, i int) bool { return packet.Manifest.Entries[i].Form != charter.FormNotice })
	require.Equal(t, listed, quoted)
}

// Runs that each own one section, and hand in whole texts made from their first
// packet, all land in any order, and no edit is lost.
func TestJoinsHoldEveryEdit(t *testing.T) {
	p := emptyProject(t, chartertest.SQLite(t))
	p.consumer("agent", nil)
	round := 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		id := fmt.Sprintf("r%d.md", round)
		render := func(bodies []string) string {
			return strings.Join(lo.Map(bodies, func(body string, i int) string { return fmt.Sprintf("## S%d\n%s", i, body) }), "")
		}
		base := list{"zero\n", "one\n\n", "two\n"}
		p.put(id, render(base))
		agents := lo.Times(len(base), func(i int) *agent {
			section := list{fmt.Sprintf("%s#S%d", id, i)}
			return p.start(request{Read: section, Write: section})
		})

		want := slices.Clone(base)
		for turn, i := range rapid.SliceOfN(rapid.IntRange(0, len(base)-1), 1, 5).Draw(t, "turns") {
			if rapid.Bool().Draw(t, "refreshes") {
				agents[i].refresh()
			}
			mine := slices.Clone(base)
			mine[i] = fmt.Sprintf("turn %d\n", turn) + rapid.SampledFrom(list{"", "\n", "\n### Sub\n\ntext\n"}).Draw(t, "tail")
			want[i] = mine[i]
			require.True(t, agents[i].write(id, render(mine)).Accepted())
			require.Equal(t, render(want), p.text(id))
		}
	})
}
