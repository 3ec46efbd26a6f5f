package charter_test

import (
	"context"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

// elsewhere picks the run up as another process would.
func (a *agent) elsewhere() *agent {
	other := a.p.newAgent()
	other.Run = lo.Must(a.p.Run(a.p.ctx, a.ID()))
	return other
}

func TestWhatAnotherRunnerWasGivenCountsForNothing(t *testing.T) {
	for name, take := range map[string]func(*agent){
		"a refresh":  func(other *agent) { other.refresh() },
		"a snapshot": func(other *agent) { other.refreshWith(charter.RefreshOptions{Full: true}) },
		"a read":     func(other *agent) { other.pull("shop.md") },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			a := p.start(request{})
			p.edit("shop.md", "ten items", "five items")
			require.NoError(t, a.CheckRunner(p.ctx))
			other := a.elsewhere()
			take(other)
			assert.Equal(t, fresh, other.check())
			assert.NoError(t, other.CheckRunner(p.ctx))

			assert.Equal(t, refresh, a.write("plan.md", "Ten.\n"))
			assert.Contains(t, a.refresh(), "five items")
			assert.Equal(t, fresh, a.write("plan.md", "Five.\n"))
			assert.ErrorIs(t, a.CheckRunner(p.ctx), charter.ErrTakenOver)
			assert.ErrorIs(t, other.CheckRunner(p.ctx), charter.ErrTakenOver)
		})
	}
}

func TestAChangeOutsideThePacketIsFoundAgainForEachRunner(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"specs/"}})
	other := a.elsewhere()
	p.put("specs/new.md", "A new rule.\n")
	other.outcome = charter.ErrAcknowledgeLater
	late := other.refreshWith(charter.RefreshOptions{})
	a.pull("todo.md")
	require.NoError(t, other.Acknowledge(p.ctx, late.Manifest.PacketID))

	assert.Equal(t, fresh, other.check())
	assert.Equal(t, refresh, a.check())
	named := charter.Proposal{ManifestID: late.Manifest.ID, Done: true}
	assert.Equal(t, refresh, a.propose(named).Status, "under the other's manifest")
	assert.Contains(t, a.refresh(), "A new rule.")
}

func TestAnotherRunnersWriteIsNoBase(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"todo.md"}})
	other := a.elsewhere()
	require.Equal(t, fresh, other.write("shop.md", changed("ten items", "five items")))
	assert.Equal(t, rebase, a.write("shop.md", changed("Monday", "Friday")))
	assert.Contains(t, p.text("shop.md"), "five items")
}

func TestHandlesOfOneNameAreOneRunner(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Runner: "server"})
	as := func(name string) *agent {
		handle := a.elsewhere()
		handle.Run = handle.As(name)
		return handle
	}
	p.edit("shop.md", "ten items", "five items")
	as("person").refresh()
	assert.Equal(t, refresh, as("server").check())
	as("server").refresh()
	assert.Equal(t, fresh, a.check())

	p.edit("shop.md", "five items", "two items")
	as("person").refresh()
	a.Run = lo.Must(a.Continue(p.ctx, "", ""))
	assert.Equal(t, refresh, a.check(), "in the run that carries on")
}

func TestARebaseDoesNotLandWithoutItsOnAccept(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"todo.md"}})
	p.edit("shop.md", "ten items", "five items")
	calls := 0
	count := func(context.Context, charter.RunFreshness) error { calls++; return nil }
	writes := []charter.Write{{Target: "shop.md", Text: changed("Monday", "Friday")}}
	require.Equal(t, rebase, a.propose(charter.Proposal{Writes: writes, OnAccept: count}).Status)

	_, err := a.elsewhere().ApplyRebase(p.ctx, nil)
	require.ErrorIs(t, err, charter.ErrInvalid)
	assert.ErrorContains(t, err, "RebaseOptions.OnAccept")
	assert.NotContains(t, p.text("shop.md"), "Friday")

	p.judged(a.ApplyRebase(p.ctx, &charter.RebaseOptions{OnAccept: count}))
	assert.Contains(t, p.text("shop.md"), "Friday")
	assert.Equal(t, 1, calls)
}

func TestAnEventFilterMatchesAKindWithASlash(t *testing.T) {
	p := newProject(t)
	p.put("api.md", "---\nkind: spec/api\n---\nOld.\n")
	p.subscribe(charter.Subscription{ConsumerID: "watcher", DocumentSelector: "api.md", EventTypes: list{"*.updated"}})
	a := p.start(request{Consumer: "watcher", Read: list{"todo.md"}})
	p.edit("api.md", "Old", "New")
	assert.Contains(t, a.refresh(), "spec/api.document.updated")
}

func TestASessionHasOneOpenRun(t *testing.T) {
	p := newProject(t)
	first := p.start(request{Session: "s"})
	require.NoError(t, first.Cancel(p.ctx))
	second := p.start(request{Session: "s"})
	_, err := first.Continue(p.ctx, "", "")
	assert.ErrorContains(t, err, second.ID())
	assert.Len(t, lo.Must(p.Runs(p.ctx, charter.RunQuery{Session: "s", Phase: charter.Open})), 1)
}

func TestAParentMustExist(t *testing.T) {
	p := newProject(t)
	parent := p.start(request{})
	for _, id := range []string{"0123456789abcdef", parent.ID()[:6]} {
		assert.ErrorIs(t, p.newAgent().tryStart(request{Parent: id}), charter.ErrNotFound)
	}
	assert.NoError(t, p.newAgent().tryStart(request{Parent: parent.ID()}))
}
