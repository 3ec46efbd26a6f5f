package runview_test

import (
	"fmt"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestWhatChangesAnAssumption(t *testing.T) {
	const decision = "---\nkind: decision\nid: storage\n---\n# Use files\n\n## Why\n\nSimple.\n"
	editing := func(from, to string) func(*fixture.Project) {
		return func(p *fixture.Project) { p.Replace("shop.md", from, to) }
	}
	for name, c := range map[string]struct {
		read   []string
		change func(*fixture.Project)
		want   charter.Status
	}{
		"nothing":                     {nil, func(*fixture.Project) {}, charter.Fresh},
		"any text it was given":       {nil, editing("cards", "cash"), charter.RefreshRequired},
		"a document made since":       {nil, func(p *fixture.Project) { p.Save("new.md", "New.\n") }, charter.Stale},
		"a deletion":                  {nil, func(p *fixture.Project) { p.Remove("shop.md") }, charter.RefreshRequired},
		"its section":                 {[]string{"shop.md#Cart"}, editing("ten", "six"), charter.RefreshRequired},
		"a subsection":                {[]string{"shop.md#cart"}, editing("One coupon", "No coupon"), charter.RefreshRequired},
		"a new subsection":            {[]string{"shop.md#Cart"}, editing("## Payment", "### Gifts\n\n## Payment"), charter.RefreshRequired},
		"another section":             {[]string{"shop.md#Cart"}, editing("cards", "cash"), charter.Stale},
		"the parent section":          {[]string{"shop.md#Cart/Coupons"}, editing("ten", "six"), charter.Stale},
		"a new title":                 {[]string{"shop.md#Cart"}, editing("# Shop", "# Store"), charter.Stale},
		"its heading renamed":         {[]string{"shop.md#Payment"}, editing("## Payment", "## Paying"), charter.RefreshRequired},
		"its field":                   {[]string{"shop.md#@status"}, editing("draft", "final"), charter.RefreshRequired},
		"another field":               {[]string{"shop.md#@kind"}, editing("draft", "final"), charter.Stale},
		"an absent field appearing":   {[]string{"shop.md#@owner"}, editing("status:", "owner: ops\nstatus:"), charter.RefreshRequired},
		"a field of a pattern":        {[]string{"*.md#@status"}, editing("draft", "final"), charter.RefreshRequired},
		"blank lines at a span's end": {nil, editing("cards.\n", "cards.\n\n\n"), charter.Fresh},
		"the final newline":           {nil, editing("Monday.\n", "Monday."), charter.RefreshRequired},
		"a change changed back":       {nil, func(p *fixture.Project) { p.Replace("shop.md", "ten", "six"); p.Save("shop.md", fixture.Shop) }, charter.Fresh},
		"deleted and restored":        {nil, func(p *fixture.Project) { p.Remove("shop.md"); p.Save("shop.md", fixture.Shop) }, charter.Fresh},
		"a new match":                 {[]string{"rules/"}, func(p *fixture.Project) { p.Save("rules/a.txt", "") }, charter.RefreshRequired},
		"a match that came and went":  {[]string{"rules/"}, func(p *fixture.Project) { p.Save("rules/a.md", "A\n"); p.Remove("rules/a.md") }, charter.Fresh},
		"a new match of a kind":       {[]string{"kind:decision"}, func(p *fixture.Project) { p.Save("d2.md", "---\nkind: decision\n---\n") }, charter.RefreshRequired},
		"a match that changed kind":   {[]string{"kind:spec"}, editing("kind: spec", "kind: memo"), charter.RefreshRequired},
		"superseded by short name":    {[]string{"d.md#Why"}, func(p *fixture.Project) { p.Save("d2.md", "---\nsupersedes: [storage]\n---\n") }, charter.RefreshRequired},
		"superseded and reinstated":   {[]string{"d.md"}, func(p *fixture.Project) { p.Save("d2.md", "---\nsupersedes: d.md\n---\n"); p.Remove("d2.md") }, charter.Fresh},
		"a touch in a work scope": {[]string{"src/**"}, func(p *fixture.Project) {
			p.MustStart(charter.Request{}).Propose(charter.Proposal{Touched: []string{"src/a.go"}})
		}, charter.RefreshRequired},
		"the order, for the whole": {[]string{"shop.md"}, func(p *fixture.Project) { p.Save("shop.md", fixture.Reordered) }, charter.RefreshRequired},
		"the order, for a section": {[]string{"shop.md#Payment"}, func(p *fixture.Project) { p.Save("shop.md", fixture.Reordered) }, charter.Stale},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := fixture.New(t)
			p.Save("d.md", decision)
			a := p.MustStart(charter.Request{Read: c.read})
			c.change(p)
			assert.Equal(t, c.want, a.Status())

			assert.Equal(t, c.want != charter.Fresh, a.News() != "", "there is news exactly if something changed")
			assert.Equal(t, charter.Fresh, a.Status(), "a refresh is the way out")
			assert.Empty(t, a.News())
		})
	}
}

func TestVanishedHeadingWidensToItsDocument(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md#Payment"}})
	p.Replace("shop.md", "## Payment", "## Paying")
	a.News()
	p.Replace("shop.md", "Monday", "Friday")
	assert.Equal(t, charter.RefreshRequired, a.Status())
}

func TestNeverCutDocumentsAreAlwaysAssumed(t *testing.T) {
	for name, setUp := range map[string]func(*fixture.Project, *charter.Request){
		"prompt": func(p *fixture.Project, _ *charter.Request) {
			p.Configure("agent", func(c *charter.Consumer) { c.Prompts = []string{"x.md"} })
		},
		"mandatory": func(p *fixture.Project, _ *charter.Request) { require.NoError(p.T, p.Require(p.Ctx, "x.md")) },
		"required": func(p *fixture.Project, _ *charter.Request) {
			p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "x*", Required: true, EventTypes: []string{"never.sent"}})
		},
		"work item": func(_ *fixture.Project, r *charter.Request) { r.WorkItem = "x.md" },
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			p.Save("x.md", "---\nkind: work\n---\nBe brief.\n")
			req := charter.Request{Read: []string{"todo.md"}}
			setUp(p, &req)
			a := p.MustStart(req)
			p.Replace("x.md", "brief", "thorough")
			assert.Equal(t, charter.RefreshRequired, a.Status())
			assert.Contains(t, a.News(), "thorough")
			assert.Equal(t, charter.Fresh, a.Status())
		})
	}
}

func TestWhatBecomesMandatoryReachesOpenRuns(t *testing.T) {
	p := fixture.New(t)
	p.Save("rules/old.md", "An old rule.\n")
	p.Configure("bare", nil)
	a := p.MustStart(charter.Request{Consumer: "bare"})

	require.NoError(t, p.Require(p.Ctx, "todo.md"))
	p.MustSubscribe(charter.Subscription{ConsumerID: "bare", DocumentSelector: "rules/", Required: true})
	assert.Equal(t, charter.RefreshRequired, a.Status())
	packet := a.News()
	assert.Contains(t, packet, "An old rule.")
	assert.Contains(t, packet, fixture.Todo)
	assert.Equal(t, charter.Fresh, a.Status())

	p.Save("rules/new.md", "A new rule.\n")
	assert.Equal(t, charter.RefreshRequired, a.Status())
}

func TestPulledTextBecomesAnAssumption(t *testing.T) {
	p := fixture.New(t)
	p.Configure("bare", nil)
	a := p.MustStart(charter.Request{Consumer: "bare"})
	assert.Equal(t, "## Payment\n\nWe take cards.\n\n", a.MustPull("shop.md#payment"))
	_, err := a.Pull(p.Ctx, charter.Lookup{Target: "todo.md", Outline: true}, a)
	require.NoError(t, err)

	p.Replace("shop.md", "ten", "six")
	p.Replace("todo.md", "Nothing", "Much")
	assert.Equal(t, charter.Fresh, a.Status(), "neither another span nor an outline is relied on")

	p.Replace("shop.md", "cards", "cash")
	assert.Equal(t, charter.RefreshRequired, a.Status())
	packet := a.News()
	assert.Contains(t, packet, "We take cash.")
	assert.NotContains(t, packet, "six", "only the span is sent")
	assert.Equal(t, charter.Fresh, a.Status())
}

func TestPulledSectionShowsThatASubsectionHasGone(t *testing.T) {
	p := fixture.New(t)
	p.Configure("bare", nil)
	stranger, holder := p.MustStart(charter.Request{Consumer: "bare"}), p.MustStart(charter.Request{})
	p.Replace("shop.md", "### Coupons\n\nOne coupon per order.\n\n", "")
	for _, a := range []*fixture.Agent{stranger, holder} {
		a.MustPull("shop.md#Cart")
		assert.Equal(t, charter.Fresh, a.Status())
	}
}

func TestSeenNeverMovesBackwards(t *testing.T) {
	p := fixture.New(t)
	p.Replace("shop.md", "ten", "six")
	p.Configure("bare", nil)
	holder, stranger := p.MustStart(charter.Request{}), p.MustStart(charter.Request{Consumer: "bare"})
	for _, a := range []*fixture.Agent{holder, stranger} {
		_, err := a.Pull(p.Ctx, charter.Lookup{Target: "shop.md", Version: 1}, a)
		require.NoError(t, err)
	}
	assert.Equal(t, charter.Fresh, holder.Status())
	assert.Equal(t, charter.RefreshRequired, stranger.Status(), "it has seen only the old version")
}

func TestChangeThatMayHaveArrivedCountsEvenIfTakenBack(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.Replace("shop.md", "ten", "six")
	a.Outcome = fixture.ErrLost
	_, err := a.Refresh(p.Ctx, a, nil)
	require.ErrorIs(t, err, fixture.ErrLost)

	p.Save("shop.md", fixture.Shop)
	f := p.Judged(a.Check(p.Ctx))
	assert.Equal(t, charter.RefreshRequired, f.Status)
	assert.Contains(t, f.Report(), "+A cart holds ten items.")
	a.Outcome = nil
	assert.Contains(t, a.News(), "ten items")
	assert.Equal(t, charter.Fresh, a.Status())
}

func TestKindThatMayHaveArrivedCountsEvenIfTakenBack(t *testing.T) {
	p := fixture.New(t)
	p.Configure("bare", nil)
	a := p.MustStart(charter.Request{Consumer: "bare", Read: []string{"kind:decision"}})
	p.Replace("shop.md", "kind: spec", "kind: decision")
	a.Outcome = charter.ErrAcknowledgeLater
	a.News()
	p.Save("shop.md", fixture.Shop)
	assert.Equal(t, charter.RefreshRequired, a.Status())
	a.Outcome = nil
	a.News()
	assert.Equal(t, charter.Fresh, a.Status())
}

func TestRefreshAddsNoAssumptionAndCanReplaceThem(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.Save("new.md", "One.\n")
	assert.Contains(t, a.News(), "One.")
	p.Save("new.md", "Two.\n")
	p.Replace("shop.md", "ten", "six")
	assert.Equal(t, charter.RefreshRequired, a.Status())

	packet := a.RefreshWith(charter.RefreshOptions{Read: []string{"shop.md#Payment"}})
	assert.Equal(t, []string{"shop.md#Payment"}, packet.Manifest.ReadScopes)
	p.Replace("shop.md", "six", "two")
	assert.Equal(t, charter.Stale, a.Status())
}

func TestNewReadScopeCoversChangesSinceTheStart(t *testing.T) {
	p := fixture.New(t)
	p.Configure("bare", nil)
	a := p.MustStart(charter.Request{Consumer: "bare", Read: []string{"todo.md"}})
	p.Replace("shop.md", "ten", "six")
	p.Replace("todo.md", "Nothing", "Much")
	assert.NotContains(t, a.News(), "six")
	assert.Contains(t, a.RefreshWith(charter.RefreshOptions{Read: []string{"shop.md"}}).Text, "six")
}

func TestNamedManifestMakesLaterDeliveriesUnseen(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md", "rules/"}})
	first := a.Last.Manifest.ID
	p.Save("rules/a.md", "A rule.\n")
	a.News()
	second := a.Last.Manifest.ID

	f := a.Propose(charter.Proposal{ManifestID: first, Done: true})
	assert.Equal(t, charter.RefreshRequired, f.Status)
	assert.Equal(t, first, f.BaseManifestID)
	assert.Equal(t, charter.Fresh, a.Propose(charter.Proposal{ManifestID: second[:8], Done: true}).Status)
}

func TestRunThatCannotResume(t *testing.T) {
	p := fixture.New(t)
	a := p.NewAgent()
	a.Caps.Mode = charter.TaskBoundary
	a.MustStart(charter.Request{})
	p.Replace("shop.md", "ten", "six")

	f := a.Propose(charter.Proposal{Done: true})
	assert.Equal(t, charter.RebaseRequired, f.Status)
	assert.Equal(t, charter.RemedyRestart, f.Remedy)
	_, err := a.Refresh(p.Ctx, a, nil)
	assert.ErrorIs(t, err, charter.ErrInvalid)
	assert.Contains(t, p.MustStart(charter.Request{Replaces: a.ID()}).Last.Text, "+A cart holds six items.")
}

func TestNothingToWriteAndTheWriteScopeChanged(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}, Write: []string{"shop.md#Cart", "todo.md"}})
	p.Replace("shop.md", "cards", "cash")
	assert.Equal(t, charter.Stale, a.Status())
	p.Replace("shop.md", "ten", "six")
	assert.Equal(t, charter.RebaseRequired, a.Status())
	assert.Equal(t, charter.Stale, a.Write("todo.md", "Done.\n"), "a write elsewhere loses nothing")
	a.News()
	assert.Equal(t, charter.Fresh, a.Status())
}

func TestStaleIsMarked(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.Replace("shop.md", "ten", "six")
	require.Equal(t, charter.Stale, a.Propose(charter.Proposal{Writes: []charter.Write{{Target: "todo.md", Text: "Done.\n"}}, Done: true, Summary: "Did it"}).Status)

	state, err := a.State(p.Ctx)
	require.NoError(t, err)
	versions, err := p.History(p.Ctx, "todo.md", 0, 1)
	require.NoError(t, err)
	events, err := p.Events(p.Ctx, state.EndSeq-1, 0)
	require.NoError(t, err)
	assert.True(t, state.Stale && versions[0].Stale && events[0].Stale)
	assert.Equal(t, "Did it", state.Report)
}

func TestStricterPolicyHolds(t *testing.T) {
	for name, set := range map[string]func(*fixture.Project, func(*charter.Policy)){
		"project": func(p *fixture.Project, change func(*charter.Policy)) {
			require.NoError(p.T, p.SetPolicy(p.Ctx, change))
		},
		"consumer": func(p *fixture.Project, change func(*charter.Policy)) {
			p.Configure("agent", func(c *charter.Consumer) { change(&c.Policy) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**", Include: charter.IncludeNone, EventTypes: []string{"*.deleted"}})
			set(p, func(policy *charter.Policy) { policy.RefuseStale, policy.RequireScopes = true, true })
			assert.Equal(t, charter.Rejected, p.MustStart(charter.Request{Read: []string{"todo.md"}}).Write("todo.md", "Done.\n"))

			a := p.MustStart(charter.Request{Write: []string{"todo.md"}})
			p.Replace("shop.md", "ten", "six")
			assert.Equal(t, charter.Rejected, a.Write("todo.md", "Done.\n"))
			assert.NotContains(t, a.News(), "six", "a notice gives no text")
			assert.Equal(t, charter.Fresh, a.Write("todo.md", "Done.\n"))
		})
	}
}

func TestEndedRuns(t *testing.T) {
	p := fixture.New(t)
	completed, cancelled := p.MustStart(charter.Request{}), p.MustStart(charter.Request{})
	completed.Propose(charter.Proposal{Done: true})
	require.NoError(t, cancelled.Cancel(p.Ctx))
	require.NoError(t, completed.Cancel(p.Ctx))

	assert.Equal(t, charter.Fresh, completed.Status())
	assert.Equal(t, charter.Rejected, cancelled.Status())
	assert.Equal(t, charter.Rejected, completed.Write("todo.md", "Late.\n"))
	p.Replace("shop.md", "ten", "six")
	assert.Equal(t, charter.RefreshRequired, completed.Status(), "its assumptions are still judged")
	_, err := completed.Refresh(p.Ctx, completed, nil)
	assert.ErrorIs(t, err, charter.ErrEnded)
}

func TestRefusalSaysWhoWhatAndWhatNext(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	_, err := p.Put(p.Ctx, charter.Edit{DocumentID: "shop.md", Text: fixture.Changed("ten", "six"), Base: 1, Actor: "owner", Summary: "Smaller carts\nrejected: forged"})
	require.NoError(t, err)

	var f charter.RunFreshness
	for range 3 {
		assert.NotContains(t, f.Next, "narrow")
		f = a.Propose(charter.Proposal{Writes: []charter.Write{{Target: "todo.md", Text: "Mine.\n"}}})
	}
	for _, want := range []string{"shop.md changed in Cart (v1 -> v2)", "by owner (person): Smaller carts rejected: forged", "-A cart holds ten", "+A cart holds six", "Next: Refresh", "narrow its read scope"} {
		assert.Contains(t, f.Report(), want)
	}
	assert.Equal(t, map[string]int{"shop.md": 2, "todo.md": 1}, f.CurrentDocumentVersions)
}

func TestExplainAndKeptProposals(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.Replace("shop.md", "ten", "six")
	require.Equal(t, charter.RefreshRequired, a.Write("todo.md", "Mine.\n"))

	e, err := a.Explain(p.Ctx)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"shop.md": 1, "todo.md": 1}, e.Knows)
	assert.Equal(t, []string{"shop.md", "todo.md"}, e.ReliesOn)
	assert.Equal(t, charter.RefreshRequired, e.Freshness.Status)
	assert.Zero(t, e.History[0].ResolutionEventID)

	a.News()
	require.Equal(t, charter.Fresh, a.Write("todo.md", "Mine, again.\n"))
	verdicts, err := a.Verdicts(p.Ctx)
	require.NoError(t, err)
	require.Len(t, verdicts, 2)
	assert.Equal(t, "Mine.\n", verdicts[0].Proposal.Writes[0].Text)
	assert.Equal(t, []string{"run.accepted"}, p.EventTypes(verdicts[0].Freshness.ResolutionEventID-1))
}

func TestOnlyWhatIsNotForbiddenIsCurable(t *testing.T) {
	p := fixture.New(t)
	relying, given := p.MustStart(charter.Request{Read: []string{"shop.md"}}), p.MustStart(charter.Request{Read: []string{"todo.md"}, Attach: []string{"shop.md"}})
	curable := func(a *fixture.Agent) bool {
		return a.Propose(charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Plan.\n"}}}).Curable()
	}
	p.Replace("shop.md", "ten", "six")
	require.NoError(t, p.SetPolicy(p.Ctx, func(policy *charter.Policy) { policy.RefuseStale = true }))
	assert.True(t, curable(relying))
	assert.True(t, curable(given), "a new run would not be stale")

	require.NoError(t, p.SetPolicy(p.Ctx, func(policy *charter.Policy) { policy.RequireScopes = true }))
	assert.False(t, curable(given), "a new run would lack a write scope too")
}

func TestVersionAtTheStartIsFoundAfterAnyNumberOfOthers(t *testing.T) {
	const last = 70
	p := fixture.New(t)
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "log.md", Include: charter.IncludeNone})
	agents := lo.Times(last, func(version int) *fixture.Agent {
		defer p.Save("log.md", fmt.Sprintln("Entry", version))
		return p.MustStart(charter.Request{})
	})
	for version, a := range agents {
		changes := p.Judged(a.Check(p.Ctx)).ChangedRelevantDocuments
		require.Len(t, changes, 1)
		assert.Equal(t, []int{version, last}, []int{changes[0].OldVersion, changes[0].NewVersion})
	}
}

func TestOwnWriteHidesNoLaterSupersessionOrTouch(t *testing.T) {
	for name, meanwhile := range map[string]func(*fixture.Project){
		"superseded": func(p *fixture.Project) { p.Save("new.md", "---\nsupersedes: todo.md\n---\n") },
		"touched": func(p *fixture.Project) {
			p.MustStart(charter.Request{}).Propose(charter.Proposal{Touched: []string{"todo.md"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
			require.Equal(t, charter.Fresh, a.Write("todo.md", "Mine.\n"))
			meanwhile(p)
			assert.Equal(t, charter.RefreshRequired, a.Status())
		})
	}
}
