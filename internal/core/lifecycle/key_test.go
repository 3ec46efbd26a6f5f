package lifecycle_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestARepeatedStartGetsTheSameRunAndPacket(t *testing.T) {
	p := fixture.New(t)
	p.Save("work/a.md", "---\nkind: work\n---\nNo final newline")
	p.Save("long.md", fixture.Long("tea", 400))
	req := charter.Request{Key: "job", Next: true, Claim: []string{"src/"}, Session: "s", Budget: 4000, Instructions: "Be brief."}
	lost := p.NewAgent()
	lost.Outcome = charter.ErrAcknowledgeLater
	lost.MustStart(req)
	p.PassTime(charter.DefaultLease + time.Minute)

	req.Runner, req.Wait = "another", true
	again := p.MustStart(req)
	assert.Equal(t, lost.ID(), again.ID())
	assert.Equal(t, lost.Last, again.Last)
	assert.Len(t, lo.Must(p.Claims(p.Ctx)), 2, "its claims are renewed")
	assert.Equal(t, charter.Fresh, again.Status())
	p.Replace("shop.md", "ten items", "five items")
	assert.Equal(t, charter.RefreshRequired, again.Status())
}

func TestARepeatedStartIsReportedWithItsRun(t *testing.T) {
	p := fixture.New(t)
	var started []string
	p.Charter = charter.New(p.Store, &charter.Options{OnOperation: func(_ context.Context, op charter.Operation) {
		if op.Name == "Start" {
			started = append(started, op.RunID)
		}
	}})
	first := p.MustStart(charter.Request{Key: "job"})
	p.MustStart(charter.Request{Key: "job"})
	assert.Equal(t, []string{first.ID(), first.ID()}, started)
}

func TestStartsThatRaceWithOneKeyShareARun(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		var starts sync.WaitGroup
		for range 8 {
			starts.Go(func() { assert.NoError(t, p.NewAgent().TryStart(charter.Request{Key: "job", Claim: []string{"src/"}})) })
		}
		starts.Wait()
		p.MustSubscribe(charter.Subscription{ConsumerID: "other", DocumentSelector: "**"})
		p.MustStart(charter.Request{Consumer: "other", Key: "job"})
		assert.Len(t, lo.Must(p.Runs(p.Ctx, charter.RunQuery{Key: "job"})), 2, "one for each consumer")
	})
}

func TestAKeyIsNoWayIntoOtherWork(t *testing.T) {
	p := fixture.New(t)
	req := charter.Request{Key: "job"}
	a := p.MustStart(req)
	require.ErrorIs(t, p.NewAgent().TryStart(charter.Request{Key: "job", Write: []string{"plan.md"}}), charter.ErrInvalid)
	require.ErrorIs(t, p.NewAgent().TryStart(charter.Request{Key: "two\nlines"}), charter.ErrInvalid)

	broken := p.NewAgent()
	broken.Outcome = fixture.ErrLost
	require.ErrorIs(t, broken.TryStart(req), fixture.ErrLost)
	require.Equal(t, charter.Open, lo.Must(a.State(p.Ctx)).Phase, "its first runner has the packet")

	a.MustPull("shop.md")
	require.ErrorIs(t, p.NewAgent().TryStart(req), charter.ErrTakenOver)
	require.NoError(t, a.Cancel(p.Ctx))
	err := p.NewAgent().TryStart(req)
	require.ErrorIs(t, err, charter.ErrEnded)
	assert.ErrorContains(t, err, a.ID())
}
