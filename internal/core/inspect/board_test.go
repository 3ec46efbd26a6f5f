package inspect_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store/record"
)

func boardOf(p *fixture.Project, last *inspect.Board) *inspect.Board {
	p.T.Helper()
	b, err := inspect.NewBoard(p.Ctx, bridge.DB(p.Charter), last)
	require.NoError(p.T, err)
	return b
}

func TestABoardPutsTroubleFirst(t *testing.T) { chartertest.EachStore(t, putsTroubleFirst) }

func putsTroubleFirst(t *testing.T, st charter.Store) {
	p := fixture.Empty(t, st).Seeded()
	refused, caughtUp, stopped := p.MustStart(charter.Request{}), p.MustStart(charter.Request{}), p.MustStart(charter.Request{})
	p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.Replace("shop.md", "cards", "cash")
	require.Equal(t, charter.RefreshRequired, refused.Write("plan.md", "a"))
	require.Equal(t, charter.RefreshRequired, caughtUp.Write("plan.md", "b"))
	caughtUp.News()
	outOfScope := p.MustStart(charter.Request{Write: []string{"plan.md"}})
	require.Equal(t, charter.Rejected, outOfScope.Write("other.md", "c"))

	standings := boardOf(p, nil).Runs
	assert.Equal(t, []string{refused.ID(), stopped.ID(), outOfScope.ID()}, lo.FilterMap(standings, func(s inspect.RunStatus, _ int) (string, bool) { return s.Run.ID, s.InTrouble() }))
	assert.Equal(t, []charter.Status{charter.RefreshRequired, charter.RefreshRequired, charter.Fresh, charter.Stale, charter.Fresh}, lo.Map(standings, func(s inspect.RunStatus, _ int) charter.Status { return s.Freshness.Status }))
}

func TestABoardIsKeptUntilSomethingHappens(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Claim: []string{"todo.md"}})
	for _, happen := range []func(){
		func() { p.Replace("shop.md", "cards", "cash") },
		// None of these makes an event.
		func() { a.News() },
		func() { p.MustStart(charter.Request{}) },
		func() { require.NoError(t, p.Require(p.Ctx, "todo.md")) },
		func() { p.Configure("agent", func(c *charter.Consumer) { c.Policy.RefuseStale = true }) },
		func() {
			p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "todo.md", Required: true})
		},
		func() { p.PassTime(time.Hour) },
	} {
		before := boardOf(p, nil)
		require.Same(t, before, boardOf(p, before))
		happen()
		require.NotEqual(t, before.Stamp, boardOf(p, before).Stamp)
	}
}

func TestABoardJudgesAgainOnlyTheRunsThatAreConcerned(t *testing.T) {
	p := fixture.New(t)
	p.Configure("reader", nil)
	shop := p.MustStart(charter.Request{Consumer: "reader", Read: []string{"shop.md"}, Claim: []string{"src/"}})
	p.MustStart(charter.Request{Consumer: "reader", Read: []string{"kind:decision"}, Write: []string{"out/"}})
	blocked := p.MustStart(charter.Request{})
	timeless := func(b *inspect.Board) []inspect.RunStatus {
		return lo.Map(b.Runs, func(s inspect.RunStatus, _ int) inspect.RunStatus {
			s.Freshness.CheckedAt = time.Time{}
			return s
		})
	}
	last := boardOf(p, nil)
	for i, happen := range []func(){
		func() { p.Save("other.md", "# Other\n") },
		func() { p.Replace("shop.md", "cards", "cash") },
		func() { p.Save("adr.md", "---\nkind: decision\n---\n") },
		func() { p.Save("adr.md", "# Withdrawn\n") },
		func() { p.Save("out/a.md", "# A\n") },
		func() { blocked.Propose(charter.Proposal{Touched: []string{"src/a.go"}}) },
		func() { shop.News() },
		func() { shop.Status() },
		func() { p.MustSubscribe(charter.Subscription{ConsumerID: "reader", DocumentSelector: "other.md"}) },
		func() { p.Save("other.md", "# Other\n\nMore.\n") },
		func() { p.Configure("reader", func(c *charter.Consumer) { c.Policy.RefuseStale = true }) },
		func() { require.NoError(t, p.Require(p.Ctx, "adr.md")) },
		func() { p.PassTime(time.Hour) },
		func() { p.MustStart(charter.Request{Claim: []string{"src/"}}) },
		func() { shop.MustCancel() },
	} {
		happen()
		next := boardOf(p, last)
		require.Equal(t, timeless(boardOf(p, nil)), timeless(next), "after step %d", i)
		if i == 0 {
			versions := func(b *inspect.Board) string {
				s, _ := lo.Find(b.Runs, func(s inspect.RunStatus) bool { return s.Run.ID == shop.ID() })
				return fmt.Sprintf("%p", s.Freshness.CurrentDocumentVersions)
			}
			assert.Equal(t, versions(last), versions(next), "the very same verdict")
		}
		last = next
	}
}

func TestStakesAreBySpan(t *testing.T) {
	p := fixture.New(t)
	whole := p.MustStart(charter.Request{})
	part := p.MustStart(charter.Request{Read: []string{"shop.md#Cart"}, Write: []string{"shop.md#Shipping"}, Claim: []string{"shop.md#Payment"}})
	p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.MustSubscribe(charter.Subscription{ConsumerID: "keeper", DocumentSelector: "kind:spec", Required: true})
	keeper := p.MustStart(charter.Request{Consumer: "keeper", Read: []string{"todo.md"}})
	board := boardOf(p, nil)
	stakes, next, err := board.Uses(p.Ctx, "shop.md", 0, 10)
	require.NoError(t, err)
	stake := func(a *fixture.Agent, tie record.UseKind, spans ...string) inspect.DocumentUse {
		return inspect.DocumentUse{RunID: a.ID(), ConsumerID: a.ConsumerID(), Status: charter.Fresh, Use: tie, Spans: spans}
	}
	assert.Equal(t, []inspect.DocumentUse{
		stake(part, record.UseClaims, "Payment"), stake(keeper, record.UseRelies),
		stake(part, record.UseRelies, "Cart", "Cart/Coupons"), stake(part, record.UseWrites, "Shipping"), stake(whole, record.UseRelies),
	}, stakes)
	assert.Zero(t, next)

	first, next := lo.Must2(board.Uses(p.Ctx, "shop.md", 0, 1))
	second, _ := lo.Must2(board.Uses(p.Ctx, "shop.md", next, 10))
	assert.Equal(t, stakes, append(first, second[1:]...), "each page has the claims")
}

func TestAnObserverChangesNothing(t *testing.T) {
	p := fixture.New(t)
	observer := p.Observer()
	run, err := observer.Run(p.Ctx, p.MustStart(charter.Request{Claim: []string{"todo.md"}}).ID())
	require.NoError(t, err)
	assert.ErrorIs(t, run.Renew(p.Ctx), charter.ErrInvalid)
	_, err = observer.Put(p.Ctx, charter.Edit{DocumentID: "new.md", Text: "new"})
	assert.ErrorIs(t, err, charter.ErrInvalid)
}

func TestAReviewTellsSeenFromUnseen(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md#Payment"}})
	p.Replace("shop.md", "cards", "cash")
	p.Save("later.md", "---\nsupersedes: todo.md\n---\n")
	a.News()
	p.Replace("shop.md", "Monday", "Friday")

	review, err := inspect.ReviewOf(p.Ctx, bridge.Handle(a.Run), 0, 10)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 3}, []int{review.Unseen, review.Seen})
	assert.Equal(t, inspect.SeenDocument{DocumentID: "shop.md", Version: 2, Current: 3, Relied: true}, review.Documents[0])
	unseen, seen := review.Changes[0], review.Changes[1]
	assert.Equal(t, []bool{false, true}, []bool{unseen.Seen, seen.Seen})
	assert.Contains(t, unseen.Diff, "+Parcels leave on Friday.")
	assert.Contains(t, seen.Diff, "+We take cash.")
	assert.NotContains(t, seen.Diff, "Friday")
	assert.Equal(t, []string{"later.md"}, review.Changes[2].SupersededBy)

	second, err := inspect.ReviewOf(p.Ctx, bridge.Handle(a.Run), 2, 2)
	require.NoError(t, err)
	assert.Equal(t, review.Changes[2:], second.Changes)

	spent, err := inspect.Spending(p.Ctx, bridge.Handle(a.Run), "")
	require.NoError(t, err)
	assert.Equal(t, map[charter.Role]int{charter.RoleInScope: len(fixture.Shop), charter.RoleSubscribed: len(fixture.Todo)}, spent)
}

func TestPagesOfHistoryAddUpToTheVerdicts(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Write: []string{"todo.md"}})
	for _, target := range []string{"shop.md", "shop.md", "todo.md", "shop.md", "shop.md"} {
		a.Write(target, "# Short\n")
	}
	all, err := a.Verdicts(p.Ctx)
	require.NoError(t, err)
	for i := range all {
		assert.Equal(t, all[i:i+1], lo.Must(inspect.VerdictPage(p.Ctx, bridge.Handle(a.Run), i+2, 1)))
	}
	assert.Equal(t, []charter.Verdict{all[4], all[3]}, lo.Must(inspect.VerdictPage(p.Ctx, bridge.Handle(a.Run), 0, 2)))

	refusals, err := inspect.Refusals(p.Ctx, bridge.DB(p.Charter), lo.Must(p.Events(p.Ctx, 0, 0)))
	require.NoError(t, err)
	assert.Equal(t, map[int64]int{all[0].Seq: 1, all[1].Seq: 2, all[3].Seq: 4, all[4].Seq: 5}, lo.MapValues(refusals, func(v charter.Verdict, _ int64) int { return v.Number }))
}

func TestARefusalIsTracedToTheEditOfWhatTheRunReliedOn(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md#Cart"}})
	p.Replace("shop.md", "cards", "cash")
	p.Replace("shop.md", "One coupon", "No coupon")
	p.Replace("shop.md", "Monday", "Friday")
	require.Equal(t, charter.RefreshRequired, a.Write("plan.md", "a"))

	standing, verdict := boardOf(p, nil).Runs[0], lo.Must(inspect.VerdictPage(p.Ctx, bridge.Handle(a.Run), 0, 1))[0]
	announced := lo.Must(inspect.Refusals(p.Ctx, bridge.DB(p.Charter), lo.Must(p.Events(p.Ctx, 0, 0))))[verdict.Seq]
	for _, f := range []charter.RunFreshness{standing.Freshness, *standing.Refusal, verdict.Freshness, announced.Freshness} {
		assert.Equal(t, []int{3}, lo.Map(f.ChangedRelevantDocuments[0].Events, func(e charter.Event, _ int) int { return e.NewVersion }))
	}
}

func TestADeletionIsNoHolding(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md", "todo.md"}})
	p.Remove("todo.md")
	a.News()

	review, err := inspect.ReviewOf(p.Ctx, bridge.Handle(a.Run), 0, 10)
	require.NoError(t, err)
	assert.Equal(t, []inspect.SeenDocument{{DocumentID: "shop.md", Version: 1, Current: 1, Relied: true}}, review.Documents)
}

func TestAHistoryWithNoLimitIsWhole(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	a.Write("plan.md", "One.\n")
	a.Write("plan.md", "Two.\n")

	verdicts, err := inspect.VerdictPage(p.Ctx, bridge.Handle(a.Run), 0, 0)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1}, lo.Map(verdicts, func(v charter.Verdict, _ int) int { return v.Number }))
}
