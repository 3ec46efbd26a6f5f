package charter_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/testkit/chartertest"
)

func TestVerdictIsThatAtTheCommit(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*project, *agent)
		want      charter.Status
	}{
		"an assumption": {func(p *project, _ *agent) { p.edit("shop.md", "ten", "six") }, refresh},
		"a new match":   {func(p *project, _ *agent) { p.put("rules/a.md", "A.\n") }, refresh},
		"its target":    {func(p *project, _ *agent) { p.edit("todo.md", "Nothing", "Much") }, conflict},
		"a claim":       {func(p *project, _ *agent) { p.start(request{Claim: list{"*.md"}}) }, rejected},
		"authority":     {func(p *project, _ *agent) { require.NoError(p.t, p.Require(p.ctx, "todo.md")) }, rejected},
		"its end": {func(p *project, a *agent) {
			run, err := p.Run(p.ctx, a.ID()[:6])
			require.NoError(p.t, err)
			require.NoError(p.t, run.Cancel(p.ctx))
		}, rejected},
	} {
		t.Run(name, func(t *testing.T) {
			chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
				p := emptyProject(t, st).seeded()
				a := p.start(request{Read: list{"shop.md", "rules/"}})
				p.meanwhile(func(other *project) { c.meanwhile(other, a) })
				assert.Equal(t, c.want, a.write("todo.md", "# To do\n\nMine.\n"))
			})
		})
	}
}

func TestChangeBetweenCutAndRecordIsNotSeen(t *testing.T) {
	p := newProject(t)
	p.meanwhile(func(other *project) { other.edit("shop.md", "ten", "six") })
	a := p.start(request{})
	assert.Equal(t, refresh, a.check())
	p.meanwhile(func(other *project) { other.edit("shop.md", "six", "two") })
	assert.Contains(t, a.refresh(), "six")
	assert.Equal(t, refresh, a.check())
}

// together submits for all the agents at once, and holds the first commit until
// they have all prepared.
func (p *project) together(agents []*agent, proposal func(i int) charter.Proposal) []charter.Status {
	views := p.store.views.Load()
	p.meanwhile(func(*project) {
		assert.Eventually(p.t, func() bool { return p.store.views.Load() >= views+int64(len(agents)) }, patience, tick)
	})
	statuses := make([]charter.Status, len(agents))
	var wg sync.WaitGroup
	for i, a := range agents {
		wg.Go(func() {
			f, err := a.Submit(p.ctx, proposal(i))
			assert.NotEmpty(p.t, f.Status, "%v", err)
			statuses[i] = f.Status
		})
	}
	wg.Wait()
	return statuses
}

func writing(target, text string) charter.Proposal {
	return charter.Proposal{Writes: []charter.Write{{Target: target, Text: text}}}
}

func TestConcurrentCallersShareACommit(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		agents := lo.Times(32, func(int) *agent { return p.start(request{Read: list{"shop.md"}}) })
		before := p.store.updates.Load()
		statuses := p.together(agents, func(i int) charter.Proposal { return writing(fmt.Sprint(i, ".md"), "Mine.\n") })
		assert.Equal(t, map[charter.Status]int{fresh: 1, stale: 31}, lo.CountValues(statuses), "each is judged against those before it")
		assert.Less(t, p.store.updates.Load()-before, int64(8))
	})
}

func TestRacesHaveOneWinnerAndJoinsHoldAll(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		rivals := lo.Times(8, func(int) *agent { return p.start(request{}) })
		statuses := p.together(rivals, func(i int) charter.Proposal { return writing("shop.md", changed("ten", fmt.Sprint(i))) })
		assert.Equal(t, map[charter.Status]int{fresh: 1, conflict: 7}, lo.CountValues(statuses))

		section := func(i int, body string) string { return fmt.Sprintf("## S%d\n\n%s\n\n", i, body) }
		p.put("board.md", strings.Join(lo.Times(8, func(i int) string { return section(i, "open") }), ""))
		target := func(i int) string { return fmt.Sprint("board.md#S", i) }
		owners := lo.Times(8, func(i int) *agent { return p.start(request{Read: list{target(i)}, Write: list{target(i)}}) })
		p.together(owners, func(i int) charter.Proposal { return writing(target(i), section(i, "done")) })
		assert.Equal(t, 8, strings.Count(p.text("board.md"), "done"))

		a := p.start(request{})
		statuses = p.together(lo.RepeatBy(8, func(int) *agent { return a }), func(int) charter.Proposal { return charter.Proposal{Done: true, Key: "k"} })
		assert.Equal(t, map[charter.Status]int{fresh: 8}, lo.CountValues(statuses), "a key's repeats get the first verdict")
	})
}

func TestEventInTheSameCommitAsARefreshIsStillTold(t *testing.T) {
	p := newProject(t)
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**", EventTypes: list{"ci.*", "*.created"}})
	a := p.start(request{})
	p.put("new.md", "New.\n")

	// The run moves on while the two wait, so the refresh is cut again under the lock.
	var queued sync.WaitGroup
	var told string
	p.meanwhile(func(*project) {
		for _, call := range []func(){
			func() { _, _ = p.Publish(p.ctx, charter.Event{Type: "ci.failed"}) },
			func() { told = a.refresh() },
		} {
			views := p.store.views.Load()
			queued.Go(call)
			assert.Eventually(t, func() bool { return p.store.views.Load() > views }, patience, tick)
		}
	})
	a.write("todo.md", "Mine.\n")
	queued.Wait()
	assert.Contains(t, told+a.refresh(), "ci.failed")
}

func TestCancelledCallerLeavesTheQueue(t *testing.T) {
	p := newProject(t)
	ctx, cancel := context.WithCancel(p.ctx)
	p.meanwhile(func(*project) {
		views := p.store.views.Load()
		queued := make(chan error)
		go func() {
			_, err := p.Put(ctx, charter.Edit{DocumentID: "late.md", Text: "Late.\n"})
			queued <- err
		}()
		assert.Eventually(t, func() bool { return p.store.views.Load() > views }, patience, tick)
		cancel()
		assert.ErrorIs(t, <-queued, context.Canceled)
	})
	p.put("first.md", "First.\n")
	assert.Equal(t, list{"document.created"}, p.eventTypes(2))
}

// arriveLate has a call join the queue while the next commit is writing. atItsWrite
// runs as the call's own records are about to be written.
func (p *project) arriveLate(call func(), atItsWrite func(context.Context)) (wait func()) {
	var late sync.WaitGroup
	p.store.beforeWrite.Store(new(func(context.Context) {
		late.Go(call)
		assert.Eventually(p.t, func() bool { return bridge.DB(p).Waiting() == 1 }, patience, tick)
		p.store.beforeWrite.Store(&atItsWrite)
	}))
	return late.Wait
}

func TestALatecomerJoinsTheCommitAndIsJudgedAfterIt(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		a := p.start(request{Read: list{"shop.md"}})
		before := p.store.updates.Load()
		wait := p.arriveLate(func() { assert.Equal(t, refresh, a.write("todo.md", "Mine.\n")) }, func(context.Context) {})
		p.edit("shop.md", "ten", "six")
		wait()
		assert.Equal(t, before+1, p.store.updates.Load())
	})
}

func TestALatecomerWhoGivesUpLeavesTheOthersUnharmed(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		ctx, cancel := context.WithCancel(p.ctx)
		wait := p.arriveLate(func() {
			_, err := p.Put(ctx, charter.Edit{DocumentID: "late.md", Text: "Late.\n"})
			assert.ErrorIs(t, err, context.Canceled)
		}, func(round context.Context) { cancel(); <-round.Done() })
		assert.Equal(t, 1, p.put("first.md", "First.\n"))
		wait()
		assert.Equal(t, list{"document.created"}, p.eventTypes(2))
	})
}

func TestACommitOutlastsTheCallerWhoBeganIt(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		ctx, cancel := context.WithCancel(p.ctx)
		wait := p.arriveLate(func() { p.put("late.md", "Late.\n") }, func(context.Context) { cancel() })
		_, err := p.Put(ctx, charter.Edit{DocumentID: "first.md", Text: "First.\n"})
		require.NoError(t, err)
		wait()
		assert.Equal(t, list{"document.created", "document.created"}, p.eventTypes(2))
	})
}

func TestALatecomerLearnsOfAPanic(t *testing.T) {
	p := newProject(t)
	wait := p.arriveLate(func() {
		_, err := p.Put(p.ctx, charter.Edit{DocumentID: "late.md", Text: "Late.\n"})
		assert.ErrorIs(t, err, charter.ErrUnknownOutcome)
	}, func(context.Context) { panic("a bug") })
	assert.Panics(t, func() { p.put("first.md", "First.\n") })
	wait()
	assert.Equal(t, 1, p.put("late.md", "Late.\n"))
}
