package charter_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/chartertest"
)

// writesQuickly reports whether an accepted write took no snapshot.
func (a *agent) writesQuickly(target, text string) bool {
	a.p.t.Helper()
	views := a.p.store.views.Load()
	require.True(a.p.t, a.write(target, text).Accepted())
	return a.p.store.views.Load() == views
}

func TestARunJudgedUnderTheLockAloneMissesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*project, *agent)
		want   charter.Status
	}{
		"an assumption": {func(p *project, _ *agent) { p.edit("shop.md", "ten", "six") }, refresh},
		"a new match":   {func(p *project, _ *agent) { p.put("rules/a.md", "A.\n") }, refresh},
		"its target":    {func(p *project, _ *agent) { p.put("todo.md", "Theirs.\n") }, conflict},
		"a claim":       {func(p *project, _ *agent) { p.start(request{Claim: list{"*.md"}}) }, rejected},
		"its authority": {func(p *project, _ *agent) {
			p.consumer("agent", func(c *charter.Consumer) { c.MayWrite = list{"a.md"} })
		}, rejected},
		"its end": {func(p *project, a *agent) { require.NoError(p.t, lo.Must(p.Run(p.ctx, a.ID())).Cancel(p.ctx)) }, rejected},
		"a record that a caller alters": {func(p *project, _ *agent) {
			lo.Must(p.SetConsumer(p.ctx, "agent", func(c *charter.Consumer) { c.MayWrite = list{"todo.md"} })).MayWrite[0] = "a.md"
		}, fresh},
	} {
		for _, elsewhere := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/elsewhere=", elsewhere), func(t *testing.T) {
				p := newProject(t)
				a := p.start(request{Read: list{"shop.md", "rules/"}})
				a.write("todo.md", "One.\n")
				require.True(t, a.writesQuickly("todo.md", "Two.\n"))
				if elsewhere {
					p.meanwhile(func(other *project) { c.change(other, a) })
				} else {
					c.change(p, a)
				}
				assert.Equal(t, c.want, a.write("todo.md", "Three.\n"))
			})
		}
	}
}

func TestLargeTextsAreWorkedOnOutsideTheLock(t *testing.T) {
	p := newProject(t)
	p.put("large.md", "# Large\n\n"+strings.Repeat("A line.\n", 1<<18))
	a := p.start(request{Read: list{"large.md#Large"}})
	a.write("todo.md", "One.\n")
	require.True(t, a.writesQuickly("todo.md", "Two.\n"))

	p.edit("large.md", "Large", "Large\n\nNew.")
	views := p.store.views.Load()
	assert.Equal(t, refresh, a.write("todo.md", "Three.\n"))
	assert.Greater(t, p.store.views.Load(), views)
}

func TestAFailedCommitLeavesNothingOnTheShelf(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	a.write("todo.md", "One.\n")
	doomed := writing("todo.md", "Undone.\n")
	doomed.OnAccept = func(context.Context, charter.RunFreshness) error { return errLost }
	_, err := a.Submit(p.ctx, doomed)
	require.ErrorIs(t, err, errLost)
	assert.Equal(t, map[string]int{"todo.md": 3}, a.propose(writing("todo.md", "Two.\n")).Written)
}

// A forgetfulStore keeps no stamp, so nothing is ever taken from the shelf.
type forgetfulStore struct{ charter.Store }

func (s forgetfulStore) Update(ctx context.Context, fn func(context.Context, charter.Tx) error) error {
	return s.Store.Update(ctx, func(ctx context.Context, tx charter.Tx) error { return fn(ctx, forgetfulTx{tx}) })
}

type forgetfulTx struct{ charter.Tx }

func (tx forgetfulTx) Write(ctx context.Context, b charter.Batch) error {
	b.Stamp = 0
	return tx.Tx.Write(ctx, b)
}

func TestTheShelfChangesNoOutcome(t *testing.T) {
	for seed := range uint64(4) {
		with, without := emptyProject(t, chartertest.SQLite(t)), emptyProject(t, forgetfulStore{chartertest.SQLite(t)})
		require.Equal(t, improvise(without, seed), improvise(with, seed), "seed %d", seed)
		assert.Less(t, with.store.views.Load(), without.store.views.Load())
	}
}

// improvise has three runs and a person do random things, and returns what came of each.
func improvise(p *project, seed uint64) (outcomes []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	document := func() string { return pick("a.md", "b.md", "c.md", "d.md") }
	text := func() string { return fmt.Sprintf("## X\n\n%d\n\n## Y\n\n%d\n", random.IntN(3), random.IntN(3)) }
	start := func() *agent { return p.start(request{Read: list{pick("a.md#X", "b.md", "kind:rule")}}) }
	p.put("a.md", text())
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "{a,c}.md"})
	agents := []*agent{start(), start(), start()}

	for range 150 {
		i := random.IntN(len(agents))
		var f charter.RunFreshness
		var err error
		switch a := agents[i]; random.IntN(24) {
		case 0:
			p.put(pick("b.md", "c.md"), pick("", "---\nkind: rule\n---\n", "---\nsupersedes: a.md\n---\n")+text())
		case 1, 2:
			a.refresh()
		case 3:
			_, err = a.Claim(p.ctx, document())
		case 4:
			p.wait(time.Hour)
		case 5:
			f, err = a.ApplyRebase(p.ctx, nil)
		case 6:
			require.NoError(p.t, a.Cancel(p.ctx))
			agents[i] = start()
		case 7:
			f, err = a.Submit(p.ctx, charter.Proposal{Touched: list{"main.go"}, Key: pick("one", "two")})
		case 8, 9:
			f, err = a.Submit(p.ctx, writing("a.md#Y", "## Y\n\n"+pick("1\n", "2\n")))
		default:
			f, err = a.Submit(p.ctx, writing(pick(document(), fmt.Sprint(i, ".md")), text()))
		}
		changes := lo.Map(f.ChangedRelevantDocuments, func(c charter.Change, _ int) string {
			return fmt.Sprint(c.DocumentID, c.OldVersion, c.Spans, c.Assumption, len(c.Events), c.Diff)
		})
		outcomes = append(outcomes, fmt.Sprint(f.Status, f.CurrentDocumentVersions, f.Written, len(f.Findings), changes, err == nil))
	}
	return outcomes
}
