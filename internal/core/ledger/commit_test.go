package ledger_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestVerdictIsThatAtTheCommit(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*fixture.Project, *fixture.Agent)
		want      charter.Status
	}{
		"an assumption": {func(p *fixture.Project, _ *fixture.Agent) { p.Replace("shop.md", "ten", "six") }, charter.RefreshRequired},
		"a new match":   {func(p *fixture.Project, _ *fixture.Agent) { p.Save("rules/a.md", "A.\n") }, charter.RefreshRequired},
		"its target":    {func(p *fixture.Project, _ *fixture.Agent) { p.Replace("todo.md", "Nothing", "Much") }, charter.Conflict},
		"a claim":       {func(p *fixture.Project, _ *fixture.Agent) { p.MustStart(charter.Request{Claim: []string{"*.md"}}) }, charter.Rejected},
		"authority":     {func(p *fixture.Project, _ *fixture.Agent) { require.NoError(p.T, p.Require(p.Ctx, "todo.md")) }, charter.Rejected},
		"its end": {func(p *fixture.Project, a *fixture.Agent) {
			run, err := p.Run(p.Ctx, a.ID()[:6])
			require.NoError(p.T, err)
			require.NoError(p.T, run.Cancel(p.Ctx))
		}, charter.Rejected},
	} {
		t.Run(name, func(t *testing.T) {
			chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
				p := fixture.Empty(t, st).Seeded()
				a := p.MustStart(charter.Request{Read: []string{"shop.md", "rules/"}})
				p.Meanwhile(func(other *fixture.Project) { c.meanwhile(other, a) })
				assert.Equal(t, c.want, a.Write("todo.md", "# To do\n\nMine.\n"))
			})
		})
	}
}

func TestChangeBetweenCutAndRecordIsNotSeen(t *testing.T) {
	p := fixture.New(t)
	p.Meanwhile(func(other *fixture.Project) { other.Replace("shop.md", "ten", "six") })
	a := p.MustStart(charter.Request{})
	assert.Equal(t, charter.RefreshRequired, a.Status())
	p.Meanwhile(func(other *fixture.Project) { other.Replace("shop.md", "six", "two") })
	assert.Contains(t, a.News(), "six")
	assert.Equal(t, charter.RefreshRequired, a.Status())
}

// together submits for all the agents at once, and holds the first commit until
// they have all prepared.
func together(p *fixture.Project, agents []*fixture.Agent, proposal func(i int) charter.Proposal) []charter.Status {
	views := p.Store.Views.Load()
	p.Meanwhile(func(*fixture.Project) {
		assert.Eventually(p.T, func() bool { return p.Store.Views.Load() >= views+int64(len(agents)) }, time.Minute, time.Millisecond)
	})
	statuses := make([]charter.Status, len(agents))
	var wg sync.WaitGroup
	for i, a := range agents {
		wg.Go(func() {
			f, err := a.Submit(p.Ctx, proposal(i))
			assert.NotEmpty(p.T, f.Status, "%v", err)
			statuses[i] = f.Status
		})
	}
	wg.Wait()
	return statuses
}

func TestConcurrentCallersShareACommit(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		agents := lo.Times(32, func(int) *fixture.Agent { return p.MustStart(charter.Request{Read: []string{"shop.md"}}) })
		before := p.Store.Updates.Load()
		statuses := together(p, agents, func(i int) charter.Proposal { return fixture.Writing(fmt.Sprint(i, ".md"), "Mine.\n") })
		assert.Equal(t, map[charter.Status]int{charter.Fresh: 1, charter.Stale: 31}, lo.CountValues(statuses), "each is judged against those before it")
		assert.Less(t, p.Store.Updates.Load()-before, int64(8))
	})
}

func TestRacesHaveOneWinnerAndJoinsHoldAll(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		rivals := lo.Times(8, func(int) *fixture.Agent { return p.MustStart(charter.Request{}) })
		statuses := together(p, rivals, func(i int) charter.Proposal { return fixture.Writing("shop.md", fixture.Changed("ten", fmt.Sprint(i))) })
		assert.Equal(t, map[charter.Status]int{charter.Fresh: 1, charter.Conflict: 7}, lo.CountValues(statuses))

		section := func(i int, body string) string { return fmt.Sprintf("## S%d\n\n%s\n\n", i, body) }
		p.Save("board.md", strings.Join(lo.Times(8, func(i int) string { return section(i, "open") }), ""))
		target := func(i int) string { return fmt.Sprint("board.md#S", i) }
		owners := lo.Times(8, func(i int) *fixture.Agent {
			return p.MustStart(charter.Request{Read: []string{target(i)}, Write: []string{target(i)}})
		})
		together(p, owners, func(i int) charter.Proposal { return fixture.Writing(target(i), section(i, "done")) })
		assert.Equal(t, 8, strings.Count(p.Text("board.md"), "done"))

		a := p.MustStart(charter.Request{})
		statuses = together(p, lo.RepeatBy(8, func(int) *fixture.Agent { return a }), func(int) charter.Proposal { return charter.Proposal{Done: true, Key: "k"} })
		assert.Equal(t, map[charter.Status]int{charter.Fresh: 8}, lo.CountValues(statuses), "a key's repeats get the first verdict")
	})
}

func TestEventInTheSameCommitAsARefreshIsStillTold(t *testing.T) {
	p := fixture.New(t)
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**", EventTypes: []string{"ci.*", "*.created"}})
	a := p.MustStart(charter.Request{})
	p.Save("new.md", "New.\n")

	// The run moves on while the two wait, so the refresh is cut again under the lock.
	var queued sync.WaitGroup
	var told string
	p.Meanwhile(func(*fixture.Project) {
		for _, call := range []func(){
			func() { _, _ = p.Publish(p.Ctx, charter.Event{Type: "ci.failed"}) },
			func() { told = a.News() },
		} {
			views := p.Store.Views.Load()
			queued.Go(call)
			assert.Eventually(t, func() bool { return p.Store.Views.Load() > views }, time.Minute, time.Millisecond)
		}
	})
	a.Write("todo.md", "Mine.\n")
	queued.Wait()
	assert.Contains(t, told+a.News(), "ci.failed")
}

func TestCancelledCallerLeavesTheQueue(t *testing.T) {
	p := fixture.New(t)
	ctx, cancel := context.WithCancel(p.Ctx)
	p.Meanwhile(func(*fixture.Project) {
		views := p.Store.Views.Load()
		queued := make(chan error)
		go func() {
			_, err := p.Put(ctx, charter.Edit{DocumentID: "late.md", Text: "Late.\n"})
			queued <- err
		}()
		assert.Eventually(t, func() bool { return p.Store.Views.Load() > views }, time.Minute, time.Millisecond)
		cancel()
		assert.ErrorIs(t, <-queued, context.Canceled)
	})
	p.Save("first.md", "First.\n")
	assert.Equal(t, []string{"document.created"}, p.EventTypes(2))
}

// arriveLate has a call join the queue while the next commit is writing. atItsWrite
// runs as the call's own records are about to be written.
func arriveLate(p *fixture.Project, call func(), atItsWrite func(context.Context)) (wait func()) {
	var late sync.WaitGroup
	p.Store.BeforeWrite.Store(new(func(context.Context) {
		late.Go(call)
		assert.Eventually(p.T, func() bool { return bridge.DB(p).Waiting() == 1 }, time.Minute, time.Millisecond)
		p.Store.BeforeWrite.Store(&atItsWrite)
	}))
	return late.Wait
}

func TestALatecomerJoinsTheCommitAndIsJudgedAfterIt(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		a := p.MustStart(charter.Request{Read: []string{"shop.md"}})
		before := p.Store.Updates.Load()
		wait := arriveLate(p, func() { assert.Equal(t, charter.RefreshRequired, a.Write("todo.md", "Mine.\n")) }, func(context.Context) {})
		p.Replace("shop.md", "ten", "six")
		wait()
		assert.Equal(t, before+1, p.Store.Updates.Load())
	})
}

func TestALatecomerWhoGivesUpLeavesTheOthersUnharmed(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		ctx, cancel := context.WithCancel(p.Ctx)
		wait := arriveLate(p, func() {
			_, err := p.Put(ctx, charter.Edit{DocumentID: "late.md", Text: "Late.\n"})
			assert.ErrorIs(t, err, context.Canceled)
		}, func(round context.Context) { cancel(); <-round.Done() })
		assert.Equal(t, 1, p.Save("first.md", "First.\n"))
		wait()
		assert.Equal(t, []string{"document.created"}, p.EventTypes(2))
	})
}

func TestACommitOutlastsTheCallerWhoBeganIt(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		ctx, cancel := context.WithCancel(p.Ctx)
		wait := arriveLate(p, func() { p.Save("late.md", "Late.\n") }, func(context.Context) { cancel() })
		_, err := p.Put(ctx, charter.Edit{DocumentID: "first.md", Text: "First.\n"})
		require.NoError(t, err)
		wait()
		assert.Equal(t, []string{"document.created", "document.created"}, p.EventTypes(2))
	})
}

func TestALatecomerLearnsOfAPanic(t *testing.T) {
	p := fixture.New(t)
	wait := arriveLate(p, func() {
		_, err := p.Put(p.Ctx, charter.Edit{DocumentID: "late.md", Text: "Late.\n"})
		assert.ErrorIs(t, err, charter.ErrUnknownOutcome)
	}, func(context.Context) { panic("a bug") })
	assert.Panics(t, func() { p.Save("first.md", "First.\n") })
	wait()
	assert.Equal(t, 1, p.Save("late.md", "Late.\n"))
}
