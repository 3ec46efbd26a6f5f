package charter_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store/record"
)

const month = 30 * 24 * time.Hour

func approved(charter.Pruning) bool { return true }

func (p *project) prune(approve func(charter.Pruning) bool) charter.Pruning {
	p.t.Helper()
	result, err := p.Prune(p.ctx, month, approve)
	require.NoError(p.t, err)
	return result
}

func prunedIDs(p charter.Pruning) list {
	return lo.Map(p.Runs, func(run record.PrunedRun, _ int) string { return run.ID })
}

func (a *agent) cancel() *agent {
	require.NoError(a.p.t, a.Cancel(a.p.ctx))
	return a
}

// packetsKept says of each step whether its packet can still be read.
func (a *agent) packetsKept() []bool {
	return lo.Map(lo.Must(a.Manifests(a.p.ctx, 0, 0)), func(m charter.Manifest, _ int) bool {
		_, err := a.Packet(a.p.ctx, m.ID)
		return err == nil
	})
}

func TestPruneRemovesOnlyWhatWasApproved(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		old := p.start(request{Write: list{"todo.md"}})
		require.Equal(t, rejected, old.write("shop.md", "Closed.\n"))
		old.propose(charter.Proposal{Key: "k", Done: true, Writes: []charter.Write{{Target: "todo.md", Text: "All done.\n"}}})
		endedLate := p.start(request{})
		p.wait(month)
		endedLate.cancel()
		recent := p.start(request{}).cancel()

		before := lo.Must(p.Export(p.ctx, io.Discard))
		plan := p.prune(nil)
		assert.Equal(t, charter.Pruning{
			Before: plan.Before, RefusedProposals: 1, Keys: 1, Packets: 2, Bytes: int64(len(old.last.Text + endedLate.last.Text + "Closed.\n")),
			Runs: []record.PrunedRun{{
				ID: old.ID(), ConsumerID: "agent", Phase: charter.Completed, EndedAt: lo.Must(old.State(p.ctx)).EndedAt, RefusedProposals: 1, Keys: 1,
			}},
		}, plan)
		assert.False(t, p.prune(func(charter.Pruning) bool { return false }).Removed)
		assert.Equal(t, before, lo.Must(p.Export(p.ctx, io.Discard)))

		done := p.prune(approved)
		plan.Before, plan.Removed = done.Before, true
		assert.Equal(t, plan, done)
		_, err := p.Run(p.ctx, old.ID())
		assert.ErrorIs(t, err, charter.ErrNotFound)
		assert.Equal(t, []bool{false}, endedLate.packetsKept())
		assert.Equal(t, []bool{true}, recent.packetsKept())
		history := list{"event", "version", "text", "document"}
		assert.Equal(t, lo.PickByKeys(before.Counts, history), lo.PickByKeys(lo.Must(p.Export(p.ctx, io.Discard)).Counts, history))

		assert.False(t, p.prune(approved).Removed, "nothing is left")
		assert.NoError(t, emptyProject(t, chartertest.SQLite(t)).restore(p.export()))
	})
}

func TestPruneLeavesWhatAnOpenRunNeeds(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Write: list{"shop.md#Cart"}, Claim: list{"src/"}})
	var pending *charter.Packet
	for i, outcome := range []error{nil, charter.ErrAcknowledgeLater, nil, nil} {
		p.put("todo.md", fmt.Sprintln(i))
		a.outcome = outcome
		if packet := a.refreshWith(charter.RefreshOptions{}); outcome != nil {
			pending = packet
		}
	}
	p.wait(time.Hour)
	taker := p.start(request{Claim: list{"src/"}}).cancel()
	require.Equal(t, rejected, a.write("shop.md", changed("ten", "nine")))
	p.wait(2 * month)

	before := lo.Must(a.Explain(p.ctx))
	assert.Empty(t, p.prune(approved).Runs, "the run that fences an open one stays")
	assert.Equal(t, []bool{true, false, true, false, true}, a.packetsKept(), "the first, the pending and the latest")
	after := lo.Must(a.Explain(p.ctx))
	after.Freshness.CheckedAt = before.Freshness.CheckedAt
	assert.Equal(t, before, after)

	require.NoError(t, a.Acknowledge(p.ctx, pending.Manifest.PacketID))
	require.NoError(t, a.Release(p.ctx, "src/"))
	assert.Equal(t, fresh, a.applyRebase())
	assert.Equal(t, list{taker.ID()}, prunedIDs(p.prune(approved)))
}

func TestPruneKeepsALateProposal(t *testing.T) {
	p := newProject(t)
	before, during, idle := p.start(request{}).cancel(), p.start(request{}).cancel(), p.start(request{}).cancel()
	p.wait(month)
	require.Equal(t, rejected, before.write("todo.md", "Late.\n"))

	done := p.prune(func(plan charter.Pruning) bool {
		assert.ElementsMatch(t, list{during.ID(), idle.ID()}, prunedIDs(plan))
		return assert.Equal(t, rejected, during.write("todo.md", "Later.\n"))
	})
	assert.Equal(t, list{idle.ID()}, prunedIDs(done))
	assert.Equal(t, "Later.\n", lo.Must(during.Verdicts(p.ctx))[0].Proposal.Writes[0].Text)
}

func TestPruneWorksInSmallTransactions(t *testing.T) {
	p := newProject(t)
	p.put("long.txt", strings.Repeat("A line of sixteen\n", 1<<16))
	for range 6 {
		p.start(request{Budget: 2 << 20}).cancel()
	}
	p.wait(month)

	// Interrupted between its first transaction and its second.
	ctx, interrupt := context.WithCancel(p.ctx)
	p.meanwhile(func(*project) { p.meanwhile(func(*project) { interrupt() }) })
	part, err := p.Prune(ctx, month, approved)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 4, part.Packets)
	_, err = p.Verify(p.ctx)
	require.NoError(t, err)

	rest := p.prune(approved)
	assert.Equal(t, 2, rest.Packets)
	assert.Len(t, rest.Runs, 6)
}

func TestPruneRefusesANegativeAge(t *testing.T) {
	_, err := newProject(t).Prune(t.Context(), -time.Second, approved)
	assert.ErrorIs(t, err, charter.ErrInvalid)
}
