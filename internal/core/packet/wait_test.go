package packet_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
)

// waiting has a run wait from the present end of the log.
func waiting(t *testing.T, p *fixture.Project, a *fixture.Agent) <-chan error {
	after, done := lo.Must(p.Project(p.Ctx)).Seq, make(chan error, 1)
	go func() { done <- lo.T2(a.Wait(t.Context(), after)).B }()
	return done
}

func TestAWaitEndsForWhatARefreshTellsAndForNothingElse(t *testing.T) {
	const decision = "---\nkind: decision\n---\n# Choice\n\nUse tea.\n"
	type change = func(*fixture.Project, *fixture.Agent)
	save := func(id, text string) change { return func(p *fixture.Project, _ *fixture.Agent) { p.Save(id, text) } }
	publish := func(eventType string) change {
		return func(p *fixture.Project, _ *fixture.Agent) { lo.Must(p.Publish(p.Ctx, charter.Event{Type: eventType})) }
	}
	for name, c := range map[string]struct {
		change change
		news   bool
	}{
		"a document that it reads":       {save("shop.md", fixture.Changed("cards", "cash")), true},
		"a new one in its read scope":    {save("specs/new.md", "# New\n"), true},
		"a new one in its write scope":   {save("out/new.md", "# New\n"), true},
		"a new one of a subscribed kind": {save("adr/2.md", decision), true},
		"one that loses that kind":       {save("adr/1.md", "# Choice\n\nUse tea.\n"), true},
		"one that supersedes its own":    {save("next.md", "---\nsupersedes: shop.md\n---\n# Next\n"), true},
		"a subscribed event":             {publish("ci.failed"), true},
		"another event":                  {publish("deploy.done"), false},
		"another document":               {save("other.md", "# Other\n\nChanged.\n"), false},
		"a new one of another kind":      {save("adr/3.md", "---\nkind: note\n---\n"), false},
		"another run":                    {func(p *fixture.Project, _ *fixture.Agent) { p.MustStart(charter.Request{}).MustCancel() }, false},
		"one that it pulled meanwhile": {func(p *fixture.Project, a *fixture.Agent) {
			a.MustPull("other.md")
			p.Save("other.md", "# Other\n\nChanged.\n")
		}, true},
		"one that it subscribed to meanwhile": {func(p *fixture.Project, a *fixture.Agent) {
			p.MustSubscribe(charter.Subscription{ConsumerID: a.ConsumerID(), DocumentSelector: "late/"})
			p.Save("late/a.md", "# Late\n")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := fixture.New(t)
				p.Save("other.md", "# Other\n")
				p.Save("adr/1.md", decision)
				p.MustSubscribe(charter.Subscription{ConsumerID: "watcher", DocumentSelector: "kind:decision"})
				p.MustSubscribe(charter.Subscription{ConsumerID: "watcher", DocumentSelector: "ci/", EventTypes: []string{"ci.*"}})
				a := p.MustStart(charter.Request{Consumer: "watcher", Read: []string{"shop.md", "specs/"}, Write: []string{"out/"}})
				done := waiting(t, p, a)
				synctest.Wait()
				c.change(p, a)
				time.Sleep(time.Second)
				assert.Equal(t, c.news, len(done) > 0, "the wait has ended")
				assert.Equal(t, c.news, a.News() != "", "a refresh has news")

				a.MustCancel()
				require.NoError(t, <-done)
				assert.ErrorIs(t, <-waiting(t, p, a), charter.ErrEnded)
			})
		})
	}
}

func TestAWriteCostsTheSameHoweverManyWait(t *testing.T) {
	views := func(waiters int) (count int64) {
		synctest.Test(t, func(t *testing.T) {
			p := fixture.New(t)
			p.MustSubscribe(charter.Subscription{ConsumerID: "worker", DocumentSelector: "kind:work"})
			p.Configure("reader", nil)
			for range waiters {
				waiting(t, p, p.MustStart(charter.Request{Consumer: "reader", Read: []string{"shop.md"}}))
				go p.NewAgent().TryStart(charter.Request{Consumer: "worker", Next: true, Wait: true}) //nolint:errcheck // it ends with the test
				go func() {
					for _, err := range p.Watch(t.Context(), 0) {
						assert.NoError(t, err)
					}
				}()
			}
			synctest.Wait()
			count = -p.Store.Views.Load()
			p.Save("other.md", "# Other\n")
			synctest.Wait()
			count += p.Store.Views.Load()
		})
		return count
	}
	assert.Equal(t, views(1), views(20))
}

func TestAWaitFindsItsEventFarBackInTheLog(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		p.Configure("reader", nil)
		a := p.MustStart(charter.Request{Consumer: "reader", Read: []string{"shop.md"}})
		after := lo.Must(p.Project(p.Ctx)).Seq
		p.MustStart(charter.Request{}).Propose(charter.Proposal{Touched: lo.Times(600, func(i int) string { return fmt.Sprint("src/", i) })})
		p.Save("shop.md", fixture.Changed("cards", "cash"))
		seq, err := a.Wait(p.Ctx, after)
		require.NoError(t, err)
		assert.Equal(t, lo.Must(p.Project(p.Ctx)).Seq, seq)
	})
}
