package submit_test

import (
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
)

// Properties run from a fixed seed, unless -rapid.seed gives another.
func init() { lo.Must0(flag.Set("rapid.seed", "1")) }

// Runs that each own one section, and hand in whole texts made from their first
// packet, all land in any order, and no edit is lost.
func TestJoinsHoldEveryEdit(t *testing.T) {
	p := fixture.Empty(t, chartertest.SQLite(t))
	p.Configure("agent", nil)
	round := 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		id := fmt.Sprintf("r%d.md", round)
		render := func(bodies []string) string {
			return strings.Join(lo.Map(bodies, func(body string, i int) string { return fmt.Sprintf("## S%d\n%s", i, body) }), "")
		}
		base := []string{"zero\n", "one\n\n", "two\n"}
		p.Save(id, render(base))
		agents := lo.Times(len(base), func(i int) *fixture.Agent {
			section := []string{fmt.Sprintf("%s#S%d", id, i)}
			return p.MustStart(charter.Request{Read: section, Write: section})
		})

		want := slices.Clone(base)
		for turn, i := range rapid.SliceOfN(rapid.IntRange(0, len(base)-1), 1, 5).Draw(t, "turns") {
			if rapid.Bool().Draw(t, "refreshes") {
				agents[i].News()
			}
			mine := slices.Clone(base)
			mine[i] = fmt.Sprintf("turn %d\n", turn) + rapid.SampledFrom([]string{"", "\n", "\n### Sub\n\ntext\n"}).Draw(t, "tail")
			want[i] = mine[i]
			require.True(t, agents[i].Write(id, render(mine)).Accepted())
			require.Equal(t, render(want), p.Text(id))
		}
	})
}
