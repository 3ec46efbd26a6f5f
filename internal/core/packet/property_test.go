package packet_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/internal/text/pack"
)

// Properties run from a fixed seed, unless -rapid.seed gives another.
func init() { lo.Must0(flag.Set("rapid.seed", "1")) }

// Whatever the documents say and however small the budget, every packet keeps
// within it, parses into exactly what its manifest lists, and refreshes end.
func TestPacketsKeepTheirBudgetAndTheirFraming(t *testing.T) {
	p := fixture.Empty(t, chartertest.SQLite(t))
	p.Configure("probe", nil)
	framing := strings.SplitAfter(p.MustStart(charter.Request{Consumer: "probe", Instructions: "x"}).Last.Text, "\n")
	line := rapid.OneOf(rapid.SampledFrom(framing), rapid.StringMatching(`(#{1,3} )?[a-cé ]{0,60}\n?`), rapid.Just(strings.Repeat("long ", 200)+"\n"))
	document := rapid.Map(rapid.SliceOfN(line, 0, 12), func(lines []string) string { return strings.Join(lines, "") })

	round := 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		folder := fmt.Sprintf("r%04d/", round)
		write := func() {
			for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a.md", "b.md", "c.txt"}), 1, 3).Draw(t, "written") {
				_, err := p.Put(p.Ctx, charter.Edit{DocumentID: folder + name, Text: document.Draw(t, "text"), Force: true, Summary: line.Draw(t, "summary")})
				require.NoError(t, err)
			}
		}
		p.MustSubscribe(charter.Subscription{
			ConsumerID: folder, DocumentSelector: folder,
			Include:           rapid.SampledFrom([]charter.Include{"full", "full", "summary", "none"}).Draw(t, "include"),
			ContextBudgetHint: rapid.SampledFrom([]int{0, 0, 100, 600}).Draw(t, "hint"),
		})
		write()

		a := p.NewAgent()
		budget := rapid.IntRange(100, 3000).Draw(t, "budget")
		a.Caps.MaxBytes = rapid.SampledFrom([]int{0, 0, 700}).Draw(t, "limit")
		err := a.TryStart(charter.Request{Consumer: folder, Budget: budget, Read: []string{folder + "a.md"}})
		for step := 0; err == nil; step++ {
			require.Less(t, step, 200, "the refreshes make no progress")
			requireHonest(t, a.Last, min(budget, lo.CoalesceOrEmpty(a.Caps.MaxBytes, budget)))
			if step < 2 {
				write()
			}
			var packet *charter.Packet
			if packet, err = a.Refresh(p.Ctx, a, &charter.RefreshOptions{Full: step == 1 && budget%3 == 0}); err == nil && packet == nil && step >= 2 {
				require.Equal(t, charter.Fresh, a.Status())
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
		return b.Body, slices.Contains([]string{"document", "diff", "outline"}, strings.Fields(b.Title)[0])
	})
	listed := lo.Filter(packet.Texts, func(_ string, i int) bool { return packet.Manifest.Entries[i].Form != charter.FormNotice })
	require.Equal(t, listed, quoted)
}
