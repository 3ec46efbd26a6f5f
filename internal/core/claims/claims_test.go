package claims_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/internal/text/words"
)

// holder returns the run whose claim made err a refusal, or "".
func holder(t *testing.T, err error) string {
	t.Helper()
	if err == nil {
		return ""
	}
	var refusal *charter.RefusalError
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, charter.Rejected, refusal.Freshness.Status)
	return refusal.Freshness.Findings[0].HeldBy
}

func TestClaimsOverlap(t *testing.T) {
	p := fixture.New(t)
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
		a, b := p.MustStart(charter.Request{Claim: []string{c.held}}), p.MustStart(charter.Request{})
		_, err := b.Claim(p.Ctx, c.wanted)
		assert.Equal(t, c.overlap, holder(t, err) == a.ID(), "%s and %s", c.held, c.wanted)
		require.NoError(t, a.Cancel(p.Ctx))
		require.NoError(t, b.Cancel(p.Ctx))
	}
}

func TestClaimStopsOthersOnlyWhereItLies(t *testing.T) {
	p := fixture.New(t)
	owner, a := p.MustStart(charter.Request{Claim: []string{"shop.md#Cart", "src/"}}), p.MustStart(charter.Request{})
	assert.Equal(t, charter.Rejected, a.Write("shop.md", fixture.Changed("One coupon", "No coupon")))
	assert.Equal(t, charter.Rejected, a.Propose(charter.Proposal{Touched: []string{"src/a.go"}}).Status)
	assert.Equal(t, charter.Fresh, a.Write("shop.md", fixture.Changed("cards", "cash")))

	edit := charter.Edit{DocumentID: "shop.md", Text: fixture.Changed("ten", "six"), Base: 2}
	_, err := p.Put(p.Ctx, edit)
	assert.Equal(t, owner.ID(), holder(t, err))
	require.NoError(t, owner.Release(p.Ctx, "shop.md#Cart"))
	_, err = p.Put(p.Ctx, edit)
	assert.NoError(t, err)
}

func TestGrantSaysWhatItMatches(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	for scope, want := range map[string][]string{"*.md": {"shop.md", "todo.md"}, "*.md -- today": {}} {
		grant, err := a.Claim(p.Ctx, scope)
		require.NoError(t, err)
		assert.Equal(t, want, grant.Documents)
	}
}

func TestWhatRenewsALease(t *testing.T) {
	for name, c := range map[string]struct {
		call   func(*fixture.Agent)
		renews bool
	}{
		"refresh": {func(a *fixture.Agent) { a.News() }, true},
		"pull":    {func(a *fixture.Agent) { a.MustPull("todo.md") }, true},
		"check":   {func(a *fixture.Agent) { a.Status() }, true},
		"submit":  {func(a *fixture.Agent) { a.Write("todo.md", "Mine.\n") }, true},
		"push": {func(a *fixture.Agent) {
			a.Project.Save("new.md", "New.\n")
			a.RefreshWith(charter.RefreshOptions{Pushed: true})
		}, false},
		"explain": {func(a *fixture.Agent) { _, _ = a.Explain(a.Project.Ctx) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			a := p.MustStart(charter.Request{Claim: []string{"src/"}, Lease: time.Hour})
			p.PassTime(40 * time.Minute)
			c.call(a)
			p.PassTime(40 * time.Minute)
			assert.Equal(t, c.renews, holder(t, p.NewAgent().TryStart(charter.Request{Claim: []string{"src/a.go"}})) == a.ID())
		})
	}
}

func TestLapsedClaims(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Claim: []string{"todo.md"}})
	p.PassTime(time.Hour)
	assert.Equal(t, charter.Fresh, a.Write("todo.md", "One.\n"), "nobody took it")
	assert.Equal(t, a.ID(), holder(t, p.NewAgent().TryStart(charter.Request{Claim: []string{"*.md"}})))

	for _, regain := range []func() error{
		func() error { _, err := a.Claim(p.Ctx, "todo.md"); return err },
		func() error { return a.Release(p.Ctx, "todo.md") },
	} {
		p.PassTime(time.Hour)
		require.NoError(t, p.MustStart(charter.Request{Claim: []string{"*.md"}}).Cancel(p.Ctx))
		assert.Equal(t, charter.Rejected, a.Write("other.txt", "Late.\n"), "it is fenced, though the taker has gone")
		require.NoError(t, regain())
		assert.Equal(t, charter.Fresh, a.Status())
	}
}

func TestWorkItem(t *testing.T) {
	p := fixture.New(t)
	p.Save("work/{1}.md", "---\nkind: work\n---\n# Ship\n")
	watcher, a := p.MustStart(charter.Request{}), p.MustStart(charter.Request{WorkItem: "work/{1}.md"})
	assert.Equal(t, a.ID(), holder(t, p.NewAgent().TryStart(charter.Request{WorkItem: "work/{1}.md"})))
	assert.Contains(t, watcher.News(), "work.claimed work/{1}.md")
	assert.Empty(t, watcher.News())

	p.Replace("shop.md", "ten", "six")
	require.Equal(t, charter.RefreshRequired, a.Propose(charter.Proposal{Done: true}).Status)
	assert.Equal(t, a.ID(), holder(t, p.NewAgent().TryStart(charter.Request{Claim: []string{"work/"}})), "a refused completion keeps the item")
	a.News()
	require.Equal(t, charter.Fresh, a.Propose(charter.Proposal{Done: true}).Status)
	assert.Equal(t, []string{"work.claimed", "spec.document.updated", "run.refused", "work.released", "work.completed", "run.completed"}, p.EventTypes(3))
	assert.ErrorContains(t, p.NewAgent().TryStart(charter.Request{WorkItem: "todo.md"}), "kind: work")
}

func TestWorkItemThatAnotherRunHoldsIsNotCompleted(t *testing.T) {
	p := fixture.New(t)
	p.Save("item.md", "---\nkind: work\n---\n")
	a := p.MustStart(charter.Request{WorkItem: "item.md"})
	require.NoError(t, a.Release(p.Ctx, "item.md"))
	successor := p.MustStart(charter.Request{WorkItem: "item.md"})
	_, err := a.Submit(p.Ctx, charter.Proposal{Done: true})
	assert.Equal(t, successor.ID(), holder(t, err))
}

func TestReleaseTakesAnySpellingOfTheScope(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Claim: []string{"src/", "shop.md#Cart"}})
	assert.ErrorIs(t, a.Release(p.Ctx, "shop.md#Coupons"), charter.ErrNotFound)
	require.NoError(t, a.Release(p.Ctx, "./src"))
	require.NoError(t, a.Release(p.Ctx, "shop.md#shop/cart"))
	claims, err := p.Claims(p.Ctx)
	require.NoError(t, err)
	assert.Empty(t, claims)
}

func TestNewTitleLeavesScopesThroughTheOldOneStanding(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md#Shop/Cart"}, Claim: []string{"shop.md#Shop/Cart"}})
	p.Replace("shop.md", "# Shop", "# Store")
	assert.Equal(t, charter.Stale, a.Status())
	assert.Equal(t, charter.Rejected, p.MustStart(charter.Request{}).Write("shop.md#Cart", "## Cart\n"))
}

func TestFailedFirstDeliveryEndsTheRun(t *testing.T) {
	p := fixture.New(t)
	a := p.NewAgent()
	a.Outcome = fixture.ErrLost
	require.ErrorIs(t, a.TryStart(charter.Request{Claim: []string{"src/"}}), fixture.ErrLost)
	runs, err := p.Runs(p.Ctx, charter.RunQuery{})
	require.NoError(t, err)
	assert.Equal(t, charter.Failed, runs[0].Phase)
	p.MustStart(charter.Request{Claim: []string{"src/"}})
}

func TestWorkItemIsNotCompletedByTwoRunsThatOverlap(t *testing.T) {
	p := fixture.New(t)
	p.Save("item.md", "---\nkind: work\n---\n")
	start := func() *fixture.Agent {
		return p.MustStart(charter.Request{WorkItem: "item.md", Read: []string{"shop.md"}})
	}
	first := start()
	require.NoError(t, first.Release(p.Ctx, "item.md"))
	second := start()
	assert.Equal(t, charter.Fresh, second.Propose(charter.Proposal{Done: true}).Status)

	f := first.Propose(charter.Proposal{Done: true})
	assert.Equal(t, charter.Rejected, f.Status)
	assert.Contains(t, f.Findings[0].Message, second.ID())
}

func TestACallReadsOnlyTheClaimsNearWhatItTouches(t *testing.T) {
	p := fixture.New(t)
	other := p.MustStart(charter.Request{Claim: []string{"src/a.go", "lib", "pkg/", "cmd/**/*.go", "tools/a-*.sh", "{app,test}/a/**", "gen/**/*.pb", "shop.md#Cart"}})
	p.Store.ClaimsRead.Store(0)

	a := p.MustStart(charter.Request{})
	assert.Equal(t, charter.Fresh, a.Status())
	assert.Empty(t, a.News())
	touched := []string{"src/b.go", "library", "cmd/a.md", "tools/b-1.sh", "app/b/c", "gen/a.go"}
	assert.Equal(t, charter.Fresh, a.Propose(charter.Proposal{Touched: touched}).Status)
	p.Save("notes.md", "A note.\n")
	_, err := a.Claim(p.Ctx, "gen/**/*.go")
	require.NoError(t, err)
	assert.Zero(t, p.Store.ClaimsRead.Load())

	// So many paths are looked up together, and still find the one claim among them.
	many := lo.Times(200, func(i int) string { return fmt.Sprintf("tools/b-%d.sh", i) })
	refused := a.Propose(charter.Proposal{Touched: append(many, "tools/a-1.sh")})
	require.Equal(t, charter.Rejected, refused.Status)
	assert.Equal(t, other.ID(), refused.Findings[0].HeldBy)
}

func TestAGrantCountsWhatAListingShows(t *testing.T) {
	p := fixture.New(t)
	for i := range 14 {
		for _, id := range []string{"a/%d.md", "a/b/%d.md", "a/b/%d_test.go", "ab/%d/README.md", "a/%d"} {
			p.Save(fmt.Sprintf(id, i), "Text.\n")
		}
	}
	p.Remove("a/0.md")
	p.Configure("reader", nil)
	a := p.MustStart(charter.Request{})
	for _, scope := range []string{
		".", "a", "a/", "a/1", "a/*", "a*/**", "a**/*.md", "**/*.md", "**/*.rs", "**/*.{md,go}", "**/*_test.go", "**/README.md", "**/*/README.md",
		"a/**/*.md", "{a,a/b}/**", "{a,a}/**", "{**/*.md,a/1.md,a/2}", "{a/**,**/*.md}", "shop.md#Cart",
	} {
		grant, err := a.Claim(p.Ctx, scope)
		require.NoError(t, err)
		matches := lo.Must(charter.Matcher(scope))
		want := lo.FilterMap(lo.Must(p.Documents(p.Ctx, charter.Listing{})), func(d charter.Document, _ int) (string, bool) { return d.ID, matches(d.ID) })
		assert.Equal(t, len(want), grant.Matches, scope)
		assert.Len(t, lo.Must(p.Documents(p.Ctx, charter.Listing{Selector: scope, Limit: 17})), min(len(want), 17), scope)
		assert.Len(t, lo.Must(p.MustStart(charter.Request{Consumer: "reader", Read: []string{scope}}).Manifest(p.Ctx, "")).Entries, len(want), scope)
		assert.Equal(t, lo.Slice(want, 0, words.MaxListed), grant.Documents, scope)
	}
}
