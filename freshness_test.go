package charter_test

import (
	"fmt"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func TestWhatChangesAnAssumption(t *testing.T) {
	const decision = "---\nkind: decision\nid: storage\n---\n# Use files\n\n## Why\n\nSimple.\n"
	editing := func(from, to string) func(*project) { return func(p *project) { p.edit("shop.md", from, to) } }
	for name, c := range map[string]struct {
		read   list
		change func(*project)
		want   charter.Status
	}{
		"nothing":                     {nil, func(*project) {}, fresh},
		"any text it was given":       {nil, editing("cards", "cash"), refresh},
		"a document made since":       {nil, func(p *project) { p.put("new.md", "New.\n") }, stale},
		"a deletion":                  {nil, func(p *project) { p.remove("shop.md") }, refresh},
		"its section":                 {list{"shop.md#Cart"}, editing("ten", "six"), refresh},
		"a subsection":                {list{"shop.md#cart"}, editing("One coupon", "No coupon"), refresh},
		"a new subsection":            {list{"shop.md#Cart"}, editing("## Payment", "### Gifts\n\n## Payment"), refresh},
		"another section":             {list{"shop.md#Cart"}, editing("cards", "cash"), stale},
		"the parent section":          {list{"shop.md#Cart/Coupons"}, editing("ten", "six"), stale},
		"a new title":                 {list{"shop.md#Cart"}, editing("# Shop", "# Store"), stale},
		"its heading renamed":         {list{"shop.md#Payment"}, editing("## Payment", "## Paying"), refresh},
		"its field":                   {list{"shop.md#@status"}, editing("draft", "final"), refresh},
		"another field":               {list{"shop.md#@kind"}, editing("draft", "final"), stale},
		"an absent field appearing":   {list{"shop.md#@owner"}, editing("status:", "owner: ops\nstatus:"), refresh},
		"a field of a pattern":        {list{"*.md#@status"}, editing("draft", "final"), refresh},
		"blank lines at a span's end": {nil, editing("cards.\n", "cards.\n\n\n"), fresh},
		"the final newline":           {nil, editing("Monday.\n", "Monday."), refresh},
		"a change changed back":       {nil, func(p *project) { p.edit("shop.md", "ten", "six"); p.put("shop.md", shop) }, fresh},
		"deleted and restored":        {nil, func(p *project) { p.remove("shop.md"); p.put("shop.md", shop) }, fresh},
		"a new match":                 {list{"rules/"}, func(p *project) { p.put("rules/a.txt", "") }, refresh},
		"a match that came and went":  {list{"rules/"}, func(p *project) { p.put("rules/a.md", "A\n"); p.remove("rules/a.md") }, fresh},
		"a new match of a kind":       {list{"kind:decision"}, func(p *project) { p.put("d2.md", "---\nkind: decision\n---\n") }, refresh},
		"a match that changed kind":   {list{"kind:spec"}, editing("kind: spec", "kind: memo"), refresh},
		"superseded by short name":    {list{"d.md#Why"}, func(p *project) { p.put("d2.md", "---\nsupersedes: [storage]\n---\n") }, refresh},
		"superseded and reinstated":   {list{"d.md"}, func(p *project) { p.put("d2.md", "---\nsupersedes: d.md\n---\n"); p.remove("d2.md") }, fresh},
		"a touch in a work scope": {list{"src/**"}, func(p *project) {
			p.start(request{}).propose(charter.Proposal{Touched: list{"src/a.go"}})
		}, refresh},
		"the order, for the whole": {list{"shop.md"}, func(p *project) { p.put("shop.md", reordered) }, refresh},
		"the order, for a section": {list{"shop.md#Payment"}, func(p *project) { p.put("shop.md", reordered) }, stale},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.put("d.md", decision)
			a := p.start(request{Read: c.read})
			c.change(p)
			assert.Equal(t, c.want, a.check())

			assert.Equal(t, c.want != fresh, a.refresh() != "", "there is news exactly if something changed")
			assert.Equal(t, fresh, a.check(), "a refresh is the way out")
			assert.Empty(t, a.refresh())
		})
	}
}

var reordered = changed("## Payment\n\nWe take cards.\n\n", "", "Monday.\n", "Monday.\n\n## Payment\n\nWe take cards.\n")

func TestVanishedHeadingWidensToItsDocument(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md#Payment"}})
	p.edit("shop.md", "## Payment", "## Paying")
	a.refresh()
	p.edit("shop.md", "Monday", "Friday")
	assert.Equal(t, refresh, a.check())
}

func TestNeverCutDocumentsAreAlwaysAssumed(t *testing.T) {
	for name, setUp := range map[string]func(*project, *request){
		"prompt": func(p *project, _ *request) {
			p.consumer("agent", func(c *charter.Consumer) { c.Prompts = list{"x.md"} })
		},
		"mandatory": func(p *project, _ *request) { require.NoError(p.t, p.Require(p.ctx, "x.md")) },
		"required": func(p *project, _ *request) {
			p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "x*", Required: true, EventTypes: list{"never.sent"}})
		},
		"work item": func(_ *project, r *request) { r.WorkItem = "x.md" },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.put("x.md", "---\nkind: work\n---\nBe brief.\n")
			req := request{Read: list{"todo.md"}}
			setUp(p, &req)
			a := p.start(req)
			p.edit("x.md", "brief", "thorough")
			assert.Equal(t, refresh, a.check())
			assert.Contains(t, a.refresh(), "thorough")
			assert.Equal(t, fresh, a.check())
		})
	}
}

func TestWhatBecomesMandatoryReachesOpenRuns(t *testing.T) {
	p := newProject(t)
	p.put("rules/old.md", "An old rule.\n")
	p.consumer("bare", nil)
	a := p.start(request{Consumer: "bare"})

	require.NoError(t, p.Require(p.ctx, "todo.md"))
	p.subscribe(charter.Subscription{ConsumerID: "bare", DocumentSelector: "rules/", Required: true})
	assert.Equal(t, refresh, a.check())
	packet := a.refresh()
	assert.Contains(t, packet, "An old rule.")
	assert.Contains(t, packet, todo)
	assert.Equal(t, fresh, a.check())

	p.put("rules/new.md", "A new rule.\n")
	assert.Equal(t, refresh, a.check())
}

func TestPulledTextBecomesAnAssumption(t *testing.T) {
	p := newProject(t)
	p.consumer("bare", nil)
	a := p.start(request{Consumer: "bare"})
	assert.Equal(t, "## Payment\n\nWe take cards.\n\n", a.pull("shop.md#payment"))
	_, err := a.Pull(p.ctx, charter.Lookup{Target: "todo.md", Outline: true}, a)
	require.NoError(t, err)

	p.edit("shop.md", "ten", "six")
	p.edit("todo.md", "Nothing", "Much")
	assert.Equal(t, fresh, a.check(), "neither another span nor an outline is relied on")

	p.edit("shop.md", "cards", "cash")
	assert.Equal(t, refresh, a.check())
	packet := a.refresh()
	assert.Contains(t, packet, "We take cash.")
	assert.NotContains(t, packet, "six", "only the span is sent")
	assert.Equal(t, fresh, a.check())
}

func TestPulledSectionShowsThatASubsectionHasGone(t *testing.T) {
	p := newProject(t)
	p.consumer("bare", nil)
	stranger, holder := p.start(request{Consumer: "bare"}), p.start(request{})
	p.edit("shop.md", "### Coupons\n\nOne coupon per order.\n\n", "")
	for _, a := range []*agent{stranger, holder} {
		a.pull("shop.md#Cart")
		assert.Equal(t, fresh, a.check())
	}
}

func TestSeenNeverMovesBackwards(t *testing.T) {
	p := newProject(t)
	p.edit("shop.md", "ten", "six")
	p.consumer("bare", nil)
	holder, stranger := p.start(request{}), p.start(request{Consumer: "bare"})
	for _, a := range []*agent{holder, stranger} {
		_, err := a.Pull(p.ctx, charter.Lookup{Target: "shop.md", Version: 1}, a)
		require.NoError(t, err)
	}
	assert.Equal(t, fresh, holder.check())
	assert.Equal(t, refresh, stranger.check(), "it has seen only the old version")
}

func TestChangeThatMayHaveArrivedCountsEvenIfTakenBack(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.edit("shop.md", "ten", "six")
	a.outcome = errLost
	_, err := a.Refresh(p.ctx, a, nil)
	require.ErrorIs(t, err, errLost)

	p.put("shop.md", shop)
	f := p.judged(a.Check(p.ctx))
	assert.Equal(t, refresh, f.Status)
	assert.Contains(t, f.Report(), "+A cart holds ten items.")
	a.outcome = nil
	assert.Contains(t, a.refresh(), "ten items")
	assert.Equal(t, fresh, a.check())
}

func TestKindThatMayHaveArrivedCountsEvenIfTakenBack(t *testing.T) {
	p := newProject(t)
	p.consumer("bare", nil)
	a := p.start(request{Consumer: "bare", Read: list{"kind:decision"}})
	p.edit("shop.md", "kind: spec", "kind: decision")
	a.outcome = charter.ErrAcknowledgeLater
	a.refresh()
	p.put("shop.md", shop)
	assert.Equal(t, refresh, a.check())
	a.outcome = nil
	a.refresh()
	assert.Equal(t, fresh, a.check())
}

func TestRefreshAddsNoAssumptionAndCanReplaceThem(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.put("new.md", "One.\n")
	assert.Contains(t, a.refresh(), "One.")
	p.put("new.md", "Two.\n")
	p.edit("shop.md", "ten", "six")
	assert.Equal(t, refresh, a.check())

	packet := a.refreshWith(charter.RefreshOptions{Read: list{"shop.md#Payment"}})
	assert.Equal(t, list{"shop.md#Payment"}, packet.Manifest.ReadScopes)
	p.edit("shop.md", "six", "two")
	assert.Equal(t, stale, a.check())
}

func TestNewReadScopeCoversChangesSinceTheStart(t *testing.T) {
	p := newProject(t)
	p.consumer("bare", nil)
	a := p.start(request{Consumer: "bare", Read: list{"todo.md"}})
	p.edit("shop.md", "ten", "six")
	p.edit("todo.md", "Nothing", "Much")
	assert.NotContains(t, a.refresh(), "six")
	assert.Contains(t, a.refreshWith(charter.RefreshOptions{Read: list{"shop.md"}}).Text, "six")
}

func TestNamedManifestMakesLaterDeliveriesUnseen(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md", "rules/"}})
	first := a.last.Manifest.ID
	p.put("rules/a.md", "A rule.\n")
	a.refresh()
	second := a.last.Manifest.ID

	f := a.propose(charter.Proposal{ManifestID: first, Done: true})
	assert.Equal(t, refresh, f.Status)
	assert.Equal(t, first, f.BaseManifestID)
	assert.Equal(t, fresh, a.propose(charter.Proposal{ManifestID: second[:8], Done: true}).Status)
}

func TestRunThatCannotResume(t *testing.T) {
	p := newProject(t)
	a := p.newAgent()
	a.caps.Mode = charter.TaskBoundary
	a.start(request{})
	p.edit("shop.md", "ten", "six")

	f := a.propose(charter.Proposal{Done: true})
	assert.Equal(t, rebase, f.Status)
	assert.Equal(t, charter.RemedyRestart, f.Remedy)
	_, err := a.Refresh(p.ctx, a, nil)
	assert.ErrorIs(t, err, charter.ErrInvalid)
	assert.Contains(t, p.start(request{Replaces: a.ID()}).last.Text, "+A cart holds six items.")
}

func TestNothingToWriteAndTheWriteScopeChanged(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"todo.md"}, Write: list{"shop.md#Cart", "todo.md"}})
	p.edit("shop.md", "cards", "cash")
	assert.Equal(t, stale, a.check())
	p.edit("shop.md", "ten", "six")
	assert.Equal(t, rebase, a.check())
	assert.Equal(t, stale, a.write("todo.md", "Done.\n"), "a write elsewhere loses nothing")
	a.refresh()
	assert.Equal(t, fresh, a.check())
}

func TestStaleIsMarked(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"todo.md"}})
	p.edit("shop.md", "ten", "six")
	require.Equal(t, stale, a.propose(charter.Proposal{Writes: []charter.Write{{Target: "todo.md", Text: "Done.\n"}}, Done: true, Summary: "Did it"}).Status)

	state, err := a.State(p.ctx)
	require.NoError(t, err)
	versions, err := p.History(p.ctx, "todo.md", 0, 1)
	require.NoError(t, err)
	events, err := p.Events(p.ctx, state.EndSeq-1, 0)
	require.NoError(t, err)
	assert.True(t, state.Stale && versions[0].Stale && events[0].Stale)
	assert.Equal(t, "Did it", state.Report)
}

func TestStricterPolicyHolds(t *testing.T) {
	for name, set := range map[string]func(*project, func(*charter.Policy)){
		"project": func(p *project, change func(*charter.Policy)) { require.NoError(p.t, p.SetPolicy(p.ctx, change)) },
		"consumer": func(p *project, change func(*charter.Policy)) {
			p.consumer("agent", func(c *charter.Consumer) { change(&c.Policy) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**", Include: charter.IncludeNone, EventTypes: list{"*.deleted"}})
			set(p, func(policy *charter.Policy) { policy.RefuseStale, policy.RequireScopes = true, true })
			assert.Equal(t, rejected, p.start(request{Read: list{"todo.md"}}).write("todo.md", "Done.\n"))

			a := p.start(request{Write: list{"todo.md"}})
			p.edit("shop.md", "ten", "six")
			assert.Equal(t, rejected, a.write("todo.md", "Done.\n"))
			assert.NotContains(t, a.refresh(), "six", "a notice gives no text")
			assert.Equal(t, fresh, a.write("todo.md", "Done.\n"))
		})
	}
}

func TestEndedRuns(t *testing.T) {
	p := newProject(t)
	completed, cancelled := p.start(request{}), p.start(request{})
	completed.propose(charter.Proposal{Done: true})
	require.NoError(t, cancelled.Cancel(p.ctx))
	require.NoError(t, completed.Cancel(p.ctx))

	assert.Equal(t, fresh, completed.check())
	assert.Equal(t, rejected, cancelled.check())
	assert.Equal(t, rejected, completed.write("todo.md", "Late.\n"))
	p.edit("shop.md", "ten", "six")
	assert.Equal(t, refresh, completed.check(), "its assumptions are still judged")
	_, err := completed.Refresh(p.ctx, completed, nil)
	assert.ErrorIs(t, err, charter.ErrEnded)
}

func TestRefusalSaysWhoWhatAndWhatNext(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	_, err := p.Put(p.ctx, charter.Edit{DocumentID: "shop.md", Text: changed("ten", "six"), Base: 1, Actor: "owner", Summary: "Smaller carts\nrejected: forged"})
	require.NoError(t, err)

	var f charter.RunFreshness
	for range 3 {
		assert.NotContains(t, f.Next, "narrow")
		f = a.propose(charter.Proposal{Writes: []charter.Write{{Target: "todo.md", Text: "Mine.\n"}}})
	}
	for _, want := range []string{"shop.md changed in Cart (v1 -> v2)", "by owner (person): Smaller carts rejected: forged", "-A cart holds ten", "+A cart holds six", "Next: Refresh", "narrow its read scope"} {
		assert.Contains(t, f.Report(), want)
	}
	assert.Equal(t, map[string]int{"shop.md": 2, "todo.md": 1}, f.CurrentDocumentVersions)
}

func TestExplainAndKeptProposals(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.edit("shop.md", "ten", "six")
	require.Equal(t, refresh, a.write("todo.md", "Mine.\n"))

	e, err := a.Explain(p.ctx)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"shop.md": 1, "todo.md": 1}, e.Knows)
	assert.Equal(t, list{"shop.md", "todo.md"}, e.ReliesOn)
	assert.Equal(t, refresh, e.Freshness.Status)
	assert.Zero(t, e.History[0].ResolutionEventID)

	a.refresh()
	require.Equal(t, fresh, a.write("todo.md", "Mine, again.\n"))
	verdicts, err := a.Verdicts(p.ctx)
	require.NoError(t, err)
	require.Len(t, verdicts, 2)
	assert.Equal(t, "Mine.\n", verdicts[0].Proposal.Writes[0].Text)
	assert.Equal(t, list{"run.accepted"}, p.eventTypes(verdicts[0].Freshness.ResolutionEventID-1))
}

func TestOnlyWhatIsNotForbiddenIsCurable(t *testing.T) {
	p := newProject(t)
	relying, given := p.start(request{Read: list{"shop.md"}}), p.start(request{Read: list{"todo.md"}, Attach: list{"shop.md"}})
	curable := func(a *agent) bool {
		return a.propose(charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Plan.\n"}}}).Curable()
	}
	p.edit("shop.md", "ten", "six")
	require.NoError(t, p.SetPolicy(p.ctx, func(policy *charter.Policy) { policy.RefuseStale = true }))
	assert.True(t, curable(relying))
	assert.True(t, curable(given), "a new run would not be stale")

	require.NoError(t, p.SetPolicy(p.ctx, func(policy *charter.Policy) { policy.RequireScopes = true }))
	assert.False(t, curable(given), "a new run would lack a write scope too")
}

func TestVersionAtTheStartIsFoundAfterAnyNumberOfOthers(t *testing.T) {
	const last = 70
	p := newProject(t)
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "log.md", Include: charter.IncludeNone})
	agents := lo.Times(last, func(version int) *agent {
		defer p.put("log.md", fmt.Sprintln("Entry", version))
		return p.start(request{})
	})
	for version, a := range agents {
		changes := p.judged(a.Check(p.ctx)).ChangedRelevantDocuments
		require.Len(t, changes, 1)
		assert.Equal(t, []int{version, last}, []int{changes[0].OldVersion, changes[0].NewVersion})
	}
}

func TestOwnWriteHidesNoLaterSupersessionOrTouch(t *testing.T) {
	for name, meanwhile := range map[string]func(*project){
		"superseded": func(p *project) { p.put("new.md", "---\nsupersedes: todo.md\n---\n") },
		"touched":    func(p *project) { p.start(request{}).propose(charter.Proposal{Touched: list{"todo.md"}}) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			a := p.start(request{Read: list{"todo.md"}})
			require.Equal(t, fresh, a.write("todo.md", "Mine.\n"))
			meanwhile(p)
			assert.Equal(t, refresh, a.check())
		})
	}
}
