package backup_test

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
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store/record"
)

const month = 30 * 24 * time.Hour

func approved(charter.Pruning) bool { return true }

func prune(p *fixture.Project, approve func(charter.Pruning) bool) charter.Pruning {
	p.T.Helper()
	result, err := p.Prune(p.Ctx, month, approve)
	require.NoError(p.T, err)
	return result
}

func prunedIDs(p charter.Pruning) []string {
	return lo.Map(p.Runs, func(run record.PrunedRun, _ int) string { return run.ID })
}

// packetsKept says of each step whether its packet can still be read.
func packetsKept(a *fixture.Agent) []bool {
	return lo.Map(lo.Must(a.Manifests(a.Project.Ctx, 0, 0)), func(m charter.Manifest, _ int) bool {
		_, err := a.Packet(a.Project.Ctx, m.ID)
		return err == nil
	})
}

// ownLines is the size of a packet without its documents, which stay as versions.
func ownLines(p charter.Packet) int { return len(p.Text) - len(strings.Join(p.Texts, "")) }

func TestPruneRemovesOnlyWhatWasApproved(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		old := p.MustStart(charter.Request{Write: []string{"todo.md"}})
		require.Equal(t, charter.Rejected, old.Write("shop.md", "Closed.\n"))
		old.Propose(charter.Proposal{Key: "k", Done: true, Writes: []charter.Write{{Target: "todo.md", Text: "All done.\n"}}})
		endedLate := p.MustStart(charter.Request{})
		p.PassTime(month)
		endedLate.MustCancel()
		recent := p.MustStart(charter.Request{}).MustCancel()

		before := lo.Must(p.Export(p.Ctx, io.Discard))
		plan := prune(p, nil)
		assert.Equal(t, charter.Pruning{
			Before: plan.Before, RefusedProposals: 1, Keys: 1, Packets: 2, Bytes: int64(ownLines(old.Last) + ownLines(endedLate.Last) + len("Closed.\n")),
			Runs: []record.PrunedRun{{
				ID: old.ID(), ConsumerID: "agent", Phase: charter.Completed, EndedAt: lo.Must(old.State(p.Ctx)).EndedAt, RefusedProposals: 1, Keys: 1,
			}},
		}, plan)
		assert.False(t, prune(p, func(charter.Pruning) bool { return false }).Removed)
		assert.Equal(t, before, lo.Must(p.Export(p.Ctx, io.Discard)))

		done := prune(p, approved)
		plan.Before, plan.Removed = done.Before, true
		assert.Equal(t, plan, done)
		_, err := p.Run(p.Ctx, old.ID())
		assert.ErrorIs(t, err, charter.ErrNotFound)
		assert.Equal(t, []bool{false}, packetsKept(endedLate))
		assert.Equal(t, []bool{true}, packetsKept(recent))
		history := []string{"event", "version", "text", "document"}
		assert.Equal(t, lo.PickByKeys(before.Counts, history), lo.PickByKeys(lo.Must(p.Export(p.Ctx, io.Discard)).Counts, history))

		assert.False(t, prune(p, approved).Removed, "nothing is left")
		assert.NoError(t, restore(fixture.Empty(t, chartertest.SQLite(t)), export(p)))
	})
}

func TestPruneLeavesWhatAnOpenRunNeeds(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Write: []string{"shop.md#Cart"}, Claim: []string{"src/"}})
	var pending *charter.Packet
	for i, outcome := range []error{nil, charter.ErrAcknowledgeLater, nil, nil} {
		p.Save("todo.md", fmt.Sprintln(i))
		a.Outcome = outcome
		if packet := a.RefreshWith(charter.RefreshOptions{}); outcome != nil {
			pending = packet
		}
	}
	p.PassTime(time.Hour)
	taker := p.MustStart(charter.Request{Claim: []string{"src/"}}).MustCancel()
	require.Equal(t, charter.Rejected, a.Write("shop.md", fixture.Changed("ten", "nine")))
	p.PassTime(2 * month)

	before := lo.Must(a.Explain(p.Ctx))
	assert.Empty(t, prune(p, approved).Runs, "the run that fences an open one stays")
	assert.Equal(t, []bool{true, false, true, false, true}, packetsKept(a), "the first, the pending and the latest")
	after := lo.Must(a.Explain(p.Ctx))
	after.Freshness.CheckedAt = before.Freshness.CheckedAt
	assert.Equal(t, before, after)

	require.NoError(t, a.Acknowledge(p.Ctx, pending.Manifest.PacketID))
	require.NoError(t, a.Release(p.Ctx, "src/"))
	assert.Equal(t, charter.Fresh, a.MustApplyRebase())
	assert.Equal(t, []string{taker.ID()}, prunedIDs(prune(p, approved)))
}

func TestPruneKeepsALateProposal(t *testing.T) {
	p := fixture.New(t)
	before, during, idle := p.MustStart(charter.Request{}).MustCancel(), p.MustStart(charter.Request{}).MustCancel(), p.MustStart(charter.Request{}).MustCancel()
	p.PassTime(month)
	require.Equal(t, charter.Rejected, before.Write("todo.md", "Late.\n"))

	done := prune(p, func(plan charter.Pruning) bool {
		assert.ElementsMatch(t, []string{during.ID(), idle.ID()}, prunedIDs(plan))
		return assert.Equal(t, charter.Rejected, during.Write("todo.md", "Later.\n"))
	})
	assert.Equal(t, []string{idle.ID()}, prunedIDs(done))
	assert.Equal(t, "Later.\n", lo.Must(during.Verdicts(p.Ctx))[0].Proposal.Writes[0].Text)
}

func TestPruneWorksInSmallTransactions(t *testing.T) {
	p := fixture.New(t)
	p.Save("long.md", "# Long\n"+strings.Repeat("A line of sixteen\n", 1<<16))
	for range 6 { // A packet keeps a section itself, where it would only quote a whole text.
		a := p.MustStart(charter.Request{})
		a.MustPull("long.md#Long")
		a.MustCancel()
	}
	p.PassTime(month)

	// Interrupted between its first transaction and its second.
	ctx, interrupt := context.WithCancel(p.Ctx)
	p.Meanwhile(func(*fixture.Project) { p.Meanwhile(func(*fixture.Project) { interrupt() }) })
	part, err := p.Prune(ctx, month, approved)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 8, part.Packets)
	_, err = p.Verify(p.Ctx)
	require.NoError(t, err)

	rest := prune(p, approved)
	assert.Equal(t, 4, rest.Packets)
	assert.Len(t, rest.Runs, 6)
}

func TestPruneRefusesANegativeAge(t *testing.T) {
	_, err := fixture.New(t).Prune(t.Context(), -time.Second, approved)
	assert.ErrorIs(t, err, charter.ErrInvalid)
}
