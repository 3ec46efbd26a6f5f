package lifecycle_test

import (
	"context"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestWhatAnotherRunnerWasGivenCountsForNothing(t *testing.T) {
	for name, take := range map[string]func(*fixture.Agent){
		"a refresh":  func(other *fixture.Agent) { other.News() },
		"a snapshot": func(other *fixture.Agent) { other.RefreshWith(charter.RefreshOptions{Full: true}) },
		"a read":     func(other *fixture.Agent) { other.MustPull("shop.md") },
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			a := p.MustStart(charter.Request{})
			p.Replace("shop.md", "ten items", "five items")
			require.NoError(t, a.CheckRunner(p.Ctx))
			other := a.Elsewhere()
			take(other)
			assert.Equal(t, charter.Fresh, other.Status())
			assert.NoError(t, other.CheckRunner(p.Ctx))

			assert.Equal(t, charter.RefreshRequired, a.Write("plan.md", "Ten.\n"))
			assert.Contains(t, a.News(), "five items")
			assert.Equal(t, charter.Fresh, a.Write("plan.md", "Five.\n"))
			assert.ErrorIs(t, a.CheckRunner(p.Ctx), charter.ErrTakenOver)
			assert.ErrorIs(t, other.CheckRunner(p.Ctx), charter.ErrTakenOver)
		})
	}
}

func TestAChangeOutsideThePacketIsFoundAgainForEachRunner(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"specs/"}})
	other := a.Elsewhere()
	p.Save("specs/new.md", "A new rule.\n")
	other.Outcome = charter.ErrAcknowledgeLater
	late := other.RefreshWith(charter.RefreshOptions{})
	a.MustPull("todo.md")
	require.NoError(t, other.Acknowledge(p.Ctx, late.Manifest.PacketID))

	assert.Equal(t, charter.Fresh, other.Status())
	assert.Equal(t, charter.RefreshRequired, a.Status())
	named := charter.Proposal{ManifestID: late.Manifest.ID, Done: true}
	assert.Equal(t, charter.RefreshRequired, a.Propose(named).Status, "under the other's manifest")
	assert.Contains(t, a.News(), "A new rule.")
}

func TestAnotherRunnersWriteIsNoBase(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
	other := a.Elsewhere()
	require.Equal(t, charter.Fresh, other.Write("shop.md", fixture.Changed("ten items", "five items")))
	assert.Equal(t, charter.RebaseRequired, a.Write("shop.md", fixture.Changed("Monday", "Friday")))
	assert.Contains(t, p.Text("shop.md"), "five items")
}

func TestHandlesOfOneNameAreOneRunner(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Runner: "server"})
	as := func(name string) *fixture.Agent {
		handle := a.Elsewhere()
		handle.Run = handle.As(name)
		return handle
	}
	p.Replace("shop.md", "ten items", "five items")
	as("person").News()
	assert.Equal(t, charter.RefreshRequired, as("server").Status())
	as("server").News()
	assert.Equal(t, charter.Fresh, a.Status())

	p.Replace("shop.md", "five items", "two items")
	as("person").News()
	a.Run = lo.Must(a.Continue(p.Ctx, "", ""))
	assert.Equal(t, charter.RefreshRequired, a.Status(), "in the run that carries on")
}

func TestARebaseDoesNotLandWithoutItsOnAccept(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.Replace("shop.md", "ten items", "five items")
	calls := 0
	count := func(context.Context, charter.RunFreshness) error { calls++; return nil }
	writes := []charter.Write{{Target: "shop.md", Text: fixture.Changed("Monday", "Friday")}}
	require.Equal(t, charter.RebaseRequired, a.Propose(charter.Proposal{Writes: writes, OnAccept: count}).Status)

	_, err := a.Elsewhere().ApplyRebase(p.Ctx, nil)
	require.ErrorIs(t, err, charter.ErrInvalid)
	assert.ErrorContains(t, err, "RebaseOptions.OnAccept")
	assert.NotContains(t, p.Text("shop.md"), "Friday")

	p.Judged(a.ApplyRebase(p.Ctx, &charter.RebaseOptions{OnAccept: count}))
	assert.Contains(t, p.Text("shop.md"), "Friday")
	assert.Equal(t, 1, calls)
}

func TestAnEventFilterMatchesAKindWithASlash(t *testing.T) {
	p := fixture.New(t)
	p.Save("api.md", "---\nkind: spec/api\n---\nOld.\n")
	p.MustSubscribe(charter.Subscription{ConsumerID: "watcher", DocumentSelector: "api.md", EventTypes: []string{"*.updated"}})
	a := p.MustStart(charter.Request{Consumer: "watcher", Read: []string{"todo.md"}})
	p.Replace("api.md", "Old", "New")
	assert.Contains(t, a.News(), "spec/api.document.updated")
}

func TestASessionHasOneOpenRun(t *testing.T) {
	p := fixture.New(t)
	first := p.MustStart(charter.Request{Session: "s"})
	require.NoError(t, first.Cancel(p.Ctx))
	second := p.MustStart(charter.Request{Session: "s"})
	_, err := first.Continue(p.Ctx, "", "")
	assert.ErrorContains(t, err, second.ID())
	assert.Len(t, lo.Must(p.Runs(p.Ctx, charter.RunQuery{Session: "s", Phase: charter.Open})), 1)
}

func TestAParentMustExist(t *testing.T) {
	p := fixture.New(t)
	parent := p.MustStart(charter.Request{})
	for _, id := range []string{"0123456789abcdef", parent.ID()[:6]} {
		assert.ErrorIs(t, p.NewAgent().TryStart(charter.Request{Parent: id}), charter.ErrNotFound)
	}
	assert.NoError(t, p.NewAgent().TryStart(charter.Request{Parent: parent.ID()}))
}
