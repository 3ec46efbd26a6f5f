package charter_test

import (
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store/record"
)

func (p *project) board(last *inspect.Board) *inspect.Board {
	p.t.Helper()
	b, err := inspect.NewBoard(p.ctx, bridge.DB(p.Charter), last)
	require.NoError(p.t, err)
	return b
}

func TestABoardPutsTroubleFirst(t *testing.T) { chartertest.EachStore(t, putsTroubleFirst) }

func putsTroubleFirst(t *testing.T, st charter.Store) {
	p := emptyProject(t, st).seeded()
	refused, caughtUp, stopped := p.start(request{}), p.start(request{}), p.start(request{})
	p.start(request{Read: list{"todo.md"}})
	p.edit("shop.md", "cards", "cash")
	require.Equal(t, refresh, refused.write("plan.md", "a"))
	require.Equal(t, refresh, caughtUp.write("plan.md", "b"))
	caughtUp.refresh()
	outOfScope := p.start(request{Write: list{"plan.md"}})
	require.Equal(t, rejected, outOfScope.write("other.md", "c"))

	standings := p.board(nil).Runs
	assert.Equal(t, list{refused.ID(), stopped.ID(), outOfScope.ID()}, lo.FilterMap(standings, func(s inspect.RunStatus, _ int) (string, bool) { return s.Run.ID, s.InTrouble() }))
	assert.Equal(t, []charter.Status{refresh, refresh, fresh, stale, fresh}, lo.Map(standings, func(s inspect.RunStatus, _ int) charter.Status { return s.Freshness.Status }))
}

func TestABoardIsKeptUntilSomethingHappens(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Claim: list{"todo.md"}})
	for _, happen := range []func(){
		func() { p.edit("shop.md", "cards", "cash") },
		// None of these makes an event.
		func() { a.refresh() },
		func() { p.start(request{}) },
		func() { require.NoError(t, p.Require(p.ctx, "todo.md")) },
		func() { p.consumer("agent", func(c *charter.Consumer) { c.Policy.RefuseStale = true }) },
		func() {
			p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "todo.md", Required: true})
		},
		func() { p.wait(time.Hour) },
	} {
		before := p.board(nil)
		require.Same(t, before, p.board(before))
		happen()
		require.NotEqual(t, before.Stamp, p.board(before).Stamp)
	}
}

func TestStakesAreBySpan(t *testing.T) {
	p := newProject(t)
	whole := p.start(request{})
	part := p.start(request{Read: list{"shop.md#Cart"}, Write: list{"shop.md#Shipping"}, Claim: list{"shop.md#Payment"}})
	p.start(request{Read: list{"todo.md"}})
	p.subscribe(charter.Subscription{ConsumerID: "keeper", DocumentSelector: "kind:spec", Required: true})
	keeper := p.start(request{Consumer: "keeper", Read: list{"todo.md"}})
	board := p.board(nil)
	stakes, next, err := board.Uses(p.ctx, "shop.md", 0, 10)
	require.NoError(t, err)
	stake := func(a *agent, tie record.UseKind, spans ...string) inspect.DocumentUse {
		return inspect.DocumentUse{RunID: a.ID(), ConsumerID: a.ConsumerID(), Status: fresh, Use: tie, Spans: spans}
	}
	assert.Equal(t, []inspect.DocumentUse{
		stake(part, record.UseClaims, "Payment"), stake(keeper, record.UseRelies),
		stake(part, record.UseRelies, "Cart", "Cart/Coupons"), stake(part, record.UseWrites, "Shipping"), stake(whole, record.UseRelies),
	}, stakes)
	assert.Zero(t, next)

	first, next := lo.Must2(board.Uses(p.ctx, "shop.md", 0, 1))
	second, _ := lo.Must2(board.Uses(p.ctx, "shop.md", next, 10))
	assert.Equal(t, stakes, append(first, second[1:]...), "each page has the claims")
}

func TestAnObserverChangesNothing(t *testing.T) {
	p := newProject(t)
	observer := p.Observer()
	run, err := observer.Run(p.ctx, p.start(request{Claim: list{"todo.md"}}).ID())
	require.NoError(t, err)
	assert.ErrorIs(t, run.Renew(p.ctx), charter.ErrInvalid)
	_, err = observer.Put(p.ctx, charter.Edit{DocumentID: "new.md", Text: "new"})
	assert.ErrorIs(t, err, charter.ErrInvalid)
}

func TestAReviewTellsSeenFromUnseen(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md#Payment"}})
	p.edit("shop.md", "cards", "cash")
	p.put("later.md", "---\nsupersedes: todo.md\n---\n")
	a.refresh()
	p.edit("shop.md", "Monday", "Friday")

	review, err := inspect.ReviewOf(p.ctx, bridge.Handle(a.Run), 0, 10)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 3}, []int{review.Unseen, review.Seen})
	assert.Equal(t, inspect.SeenDocument{DocumentID: "shop.md", Version: 2, Current: 3, Relied: true}, review.Documents[0])
	unseen, seen := review.Changes[0], review.Changes[1]
	assert.Equal(t, []bool{false, true}, []bool{unseen.Seen, seen.Seen})
	assert.Contains(t, unseen.Diff, "+Parcels leave on Friday.")
	assert.Contains(t, seen.Diff, "+We take cash.")
	assert.NotContains(t, seen.Diff, "Friday")
	assert.Equal(t, list{"later.md"}, review.Changes[2].SupersededBy)

	second, err := inspect.ReviewOf(p.ctx, bridge.Handle(a.Run), 2, 2)
	require.NoError(t, err)
	assert.Equal(t, review.Changes[2:], second.Changes)

	spent, err := inspect.Spending(p.ctx, bridge.Handle(a.Run), "")
	require.NoError(t, err)
	assert.Equal(t, map[charter.Role]int{charter.RoleInScope: len(shop), charter.RoleSubscribed: len(todo)}, spent)
}

func TestPagesOfHistoryAddUpToTheVerdicts(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Write: list{"todo.md"}})
	for _, target := range (list{"shop.md", "shop.md", "todo.md", "shop.md", "shop.md"}) {
		a.write(target, "# Short\n")
	}
	all, err := a.Verdicts(p.ctx)
	require.NoError(t, err)
	for i := range all {
		assert.Equal(t, all[i:i+1], lo.Must(inspect.VerdictPage(p.ctx, bridge.Handle(a.Run), i+2, 1)))
	}
	assert.Equal(t, []charter.Verdict{all[4], all[3]}, lo.Must(inspect.VerdictPage(p.ctx, bridge.Handle(a.Run), 0, 2)))

	refusals, err := inspect.Refusals(p.ctx, bridge.DB(p.Charter), lo.Must(p.Events(p.ctx, 0, 0)))
	require.NoError(t, err)
	assert.Equal(t, map[int64]int{all[0].Seq: 1, all[1].Seq: 2, all[3].Seq: 4, all[4].Seq: 5}, lo.MapValues(refusals, func(v charter.Verdict, _ int64) int { return v.Number }))
}

func TestARefusalIsTracedToTheEditOfWhatTheRunReliedOn(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md#Cart"}})
	p.edit("shop.md", "cards", "cash")
	p.edit("shop.md", "One coupon", "No coupon")
	p.edit("shop.md", "Monday", "Friday")
	require.Equal(t, refresh, a.write("plan.md", "a"))

	standing, verdict := p.board(nil).Runs[0], lo.Must(inspect.VerdictPage(p.ctx, bridge.Handle(a.Run), 0, 1))[0]
	announced := lo.Must(inspect.Refusals(p.ctx, bridge.DB(p.Charter), lo.Must(p.Events(p.ctx, 0, 0))))[verdict.Seq]
	for _, f := range []charter.RunFreshness{standing.Freshness, *standing.Refusal, verdict.Freshness, announced.Freshness} {
		assert.Equal(t, []int{3}, lo.Map(f.ChangedRelevantDocuments[0].Events, func(e charter.Event, _ int) int { return e.NewVersion }))
	}
}

func TestADeletionIsNoHolding(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md", "todo.md"}})
	p.remove("todo.md")
	a.refresh()

	review, err := inspect.ReviewOf(p.ctx, bridge.Handle(a.Run), 0, 10)
	require.NoError(t, err)
	assert.Equal(t, []inspect.SeenDocument{{DocumentID: "shop.md", Version: 1, Current: 1, Relied: true}}, review.Documents)
}

func TestAHistoryWithNoLimitIsWhole(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	a.write("plan.md", "One.\n")
	a.write("plan.md", "Two.\n")

	verdicts, err := inspect.VerdictPage(p.ctx, bridge.Handle(a.Run), 0, 0)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1}, lo.Map(verdicts, func(v charter.Verdict, _ int) int { return v.Number }))
}
