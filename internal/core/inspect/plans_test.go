package inspect_test

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store/record"
)

func TestAPlanKnowsWhatItWasMadeFrom(t *testing.T) {
	p := fixture.New(t)
	p.Save("AGENTS.md", "Be brief.\n")
	planner := p.MustStart(charter.Request{Read: []string{"shop.md#Payment", "AGENTS.md"}})
	require.True(t, planner.Write("plan.md", "Take cards.\nThen ship.\n").Accepted())
	planner.MustCancel()
	lo.Must(p.Prune(t.Context(), 0, func(charter.Pruning) bool { return true }))
	outdated := func() []record.Plan { return lo.Must(inspect.OutdatedPlans(t.Context(), bridge.DB(p.Charter))) }

	assert.Len(t, lo.Must(p.Impact(t.Context(), "shop.md#Payment")).Plans, 1)
	assert.Empty(t, lo.Must(p.Impact(t.Context(), "shop.md#Cart")).Plans)
	p.Save("AGENTS.md", "Be thorough.\n")
	p.Replace("shop.md", "ten", "six")
	assert.Empty(t, outdated())

	p.Replace("shop.md", "cards", "cash")
	require.Len(t, outdated(), 1)
	const said = "it was made from shop.md in Payment, which changed since"
	assert.Contains(t, lo.Must(p.Get(t.Context(), charter.Lookup{Target: "plan.md"})).Warning(), said)
	reader := p.MustStart(charter.Request{Read: []string{"plan.md"}})
	assert.Contains(t, lo.Must(reader.Packet(t.Context(), "")).Text, said)
	assert.True(t, reader.Status().Accepted())

	p.Replace("plan.md", "cards", "cash")
	assert.Empty(t, outdated(), "an edit takes in what has changed")
	p.Replace("shop.md", "cash", "cheques")
	assert.Len(t, outdated(), 1)
	p.Remove("plan.md")
	p.Save("plan.md", "By hand.\n")
	p.Replace("shop.md", "cheques", "gold")
	assert.Empty(t, outdated())
}
