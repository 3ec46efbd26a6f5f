package charter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

// holder returns the run whose claim made err a refusal, or "".
func holder(t *testing.T, err error) string {
	t.Helper()
	if err == nil {
		return ""
	}
	var refusal *charter.RefusalError
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, rejected, refusal.Freshness.Status)
	return refusal.Freshness.Findings[0].HeldBy
}

func TestClaimsOverlap(t *testing.T) {
	p := newProject(t)
	for _, c := range []struct {
		held, wanted string
		overlap      bool
	}{
		{"src/**", "src/*/main.go", true},
		{"src/*.go", "src/*.md", false},
		{"shop.md", "shop.md#Cart", true},
		{"shop.md#Cart", "shop.md#coupons", true},
		{"shop.md#Cart", "shop.md#Payment", false},
		{"*.md#Cart", "shop.md#Coupons", true},
		{"*.md#@status", "s*.md#Cart", false},
	} {
		a, b := p.start(request{Claim: list{c.held}}), p.start(request{})
		_, err := b.Claim(p.ctx, c.wanted)
		assert.Equal(t, c.overlap, holder(t, err) == a.ID(), "%s and %s", c.held, c.wanted)
		require.NoError(t, a.Cancel(p.ctx))
		require.NoError(t, b.Cancel(p.ctx))
	}
}

func TestClaimStopsOthersOnlyWhereItLies(t *testing.T) {
	p := newProject(t)
	owner, a := p.start(request{Claim: list{"shop.md#Cart", "src/"}}), p.start(request{})
	assert.Equal(t, rejected, a.write("shop.md", changed("One coupon", "No coupon")))
	assert.Equal(t, rejected, a.propose(charter.Proposal{Touched: list{"src/a.go"}}).Status)
	assert.Equal(t, fresh, a.write("shop.md", changed("cards", "cash")))

	edit := charter.Edit{DocumentID: "shop.md", Text: changed("ten", "six"), Base: 2}
	_, err := p.Put(p.ctx, edit)
	assert.Equal(t, owner.ID(), holder(t, err))
	require.NoError(t, owner.Release(p.ctx, "shop.md#Cart"))
	_, err = p.Put(p.ctx, edit)
	assert.NoError(t, err)
}

func TestGrantSaysWhatItMatches(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	for scope, want := range map[string]list{"*.md": {"shop.md", "todo.md"}, "*.md -- today": {}} {
		grant, err := a.Claim(p.ctx, scope)
		require.NoError(t, err)
		assert.Equal(t, want, grant.Documents)
	}
}

func TestWhatRenewsALease(t *testing.T) {
	for name, c := range map[string]struct {
		call   func(*agent)
		renews bool
	}{
		"refresh": {func(a *agent) { a.refresh() }, true},
		"pull":    {func(a *agent) { a.pull("todo.md") }, true},
		"check":   {func(a *agent) { a.check() }, true},
		"submit":  {func(a *agent) { a.write("todo.md", "Mine.\n") }, true},
		"push":    {func(a *agent) { a.p.put("new.md", "New.\n"); a.refreshWith(charter.RefreshOptions{Pushed: true}) }, false},
		"explain": {func(a *agent) { _, _ = a.Explain(a.p.ctx) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			a := p.start(request{Claim: list{"src/"}, Lease: time.Hour})
			p.wait(40 * time.Minute)
			c.call(a)
			p.wait(40 * time.Minute)
			assert.Equal(t, c.renews, holder(t, p.newAgent().tryStart(request{Claim: list{"src/a.go"}})) == a.ID())
		})
	}
}

func TestLapsedClaims(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Claim: list{"todo.md"}})
	p.wait(time.Hour)
	assert.Equal(t, fresh, a.write("todo.md", "One.\n"), "nobody took it")
	assert.Equal(t, a.ID(), holder(t, p.newAgent().tryStart(request{Claim: list{"*.md"}})))

	for _, regain := range []func() error{
		func() error { _, err := a.Claim(p.ctx, "todo.md"); return err },
		func() error { return a.Release(p.ctx, "todo.md") },
	} {
		p.wait(time.Hour)
		require.NoError(t, p.start(request{Claim: list{"*.md"}}).Cancel(p.ctx))
		assert.Equal(t, rejected, a.write("other.txt", "Late.\n"), "it is fenced, though the taker has gone")
		require.NoError(t, regain())
		assert.Equal(t, fresh, a.check())
	}
}

func TestWorkItem(t *testing.T) {
	p := newProject(t)
	p.put("work/{1}.md", "---\nkind: work\n---\n# Ship\n")
	watcher, a := p.start(request{}), p.start(request{WorkItem: "work/{1}.md"})
	assert.Equal(t, a.ID(), holder(t, p.newAgent().tryStart(request{WorkItem: "work/{1}.md"})))
	assert.Contains(t, watcher.refresh(), "work.claimed work/{1}.md")
	assert.Empty(t, watcher.refresh())

	p.edit("shop.md", "ten", "six")
	require.Equal(t, refresh, a.propose(charter.Proposal{Done: true}).Status)
	assert.Equal(t, a.ID(), holder(t, p.newAgent().tryStart(request{Claim: list{"work/"}})), "a refused completion keeps the item")
	a.refresh()
	require.Equal(t, fresh, a.propose(charter.Proposal{Done: true}).Status)
	assert.Equal(t, list{"work.claimed", "spec.document.updated", "run.refused", "work.released", "work.completed", "run.completed"}, p.eventTypes(3))
	assert.ErrorContains(t, p.newAgent().tryStart(request{WorkItem: "todo.md"}), "kind: work")
}

func TestWorkItemThatAnotherRunHoldsIsNotCompleted(t *testing.T) {
	p := newProject(t)
	p.put("item.md", "---\nkind: work\n---\n")
	a := p.start(request{WorkItem: "item.md"})
	require.NoError(t, a.Release(p.ctx, "item.md"))
	successor := p.start(request{WorkItem: "item.md"})
	_, err := a.Submit(p.ctx, charter.Proposal{Done: true})
	assert.Equal(t, successor.ID(), holder(t, err))
}

func TestReleaseTakesAnySpellingOfTheScope(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Claim: list{"src/", "shop.md#Cart"}})
	assert.ErrorIs(t, a.Release(p.ctx, "shop.md#Coupons"), charter.ErrNotFound)
	require.NoError(t, a.Release(p.ctx, "./src"))
	require.NoError(t, a.Release(p.ctx, "shop.md#shop/cart"))
	claims, err := p.Claims(p.ctx)
	require.NoError(t, err)
	assert.Empty(t, claims)
}

func TestNewTitleLeavesScopesThroughTheOldOneStanding(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md#Shop/Cart"}, Claim: list{"shop.md#Shop/Cart"}})
	p.edit("shop.md", "# Shop", "# Store")
	assert.Equal(t, stale, a.check())
	assert.Equal(t, rejected, p.start(request{}).write("shop.md#Cart", "## Cart\n"))
}

func TestFailedFirstDeliveryEndsTheRun(t *testing.T) {
	p := newProject(t)
	a := p.newAgent()
	a.outcome = errLost
	require.ErrorIs(t, a.tryStart(request{Claim: list{"src/"}}), errLost)
	runs, err := p.Runs(p.ctx, charter.RunQuery{})
	require.NoError(t, err)
	assert.Equal(t, charter.Failed, runs[0].Phase)
	p.start(request{Claim: list{"src/"}})
}

func TestWorkItemIsNotCompletedByTwoRunsThatOverlap(t *testing.T) {
	p := newProject(t)
	p.put("item.md", "---\nkind: work\n---\n")
	start := func() *agent { return p.start(request{WorkItem: "item.md", Read: list{"shop.md"}}) }
	first := start()
	require.NoError(t, first.Release(p.ctx, "item.md"))
	second := start()
	assert.Equal(t, fresh, second.propose(charter.Proposal{Done: true}).Status)

	f := first.propose(charter.Proposal{Done: true})
	assert.Equal(t, rejected, f.Status)
	assert.Contains(t, f.Findings[0].Message, second.ID())
	assert.Equal(t, fresh, start().propose(charter.Proposal{Done: true}).Status, "one that begins afterwards takes it up again")
}
