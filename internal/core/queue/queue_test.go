package queue_test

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
	"pgregory.net/rapid"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store/record"
)

func item(fields ...string) string {
	return "---\n" + strings.Join(append(fields, "kind: work"), "\n") + "\n---\nDo it.\n"
}

func task(status string) string { return "---\nid: t\nstatus: " + status + "\n---\nDo it.\n" }

// newQueue has the consumer "worker", which subscribes to tasks/.
func newQueue(t testing.TB, st charter.Store) *fixture.Project {
	p := fixture.Empty(t, st)
	p.MustSubscribe(charter.Subscription{ConsumerID: "worker", DocumentSelector: "tasks/"})
	return p
}

var nextItem = charter.Request{Consumer: "worker", Next: true}

func states(p *fixture.Project) map[string]record.WorkState {
	q, err := p.Queue(p.Ctx)
	require.NoError(p.T, err)
	return lo.SliceToMap(q.Items, func(i charter.WorkItem) (string, record.WorkState) { return i.ID, i.State })
}

func itemOf(a *fixture.Agent) string {
	state, err := a.State(a.Project.Ctx)
	require.NoError(a.Project.T, err)
	return state.WorkItemID
}

func complete(a *fixture.Agent) {
	require.True(a.Project.T, a.Propose(charter.Proposal{Done: true}).Status.Accepted())
}

// drain completes every item that becomes ready, and returns them in that order.
func drain(p *fixture.Project) (ids []string) {
	for {
		a := p.NewAgent()
		if err := a.TryStart(nextItem); err != nil {
			assert.Equal(p.T, record.FoundNoWork, rejection(p.T, err).Code)
			return ids
		}
		ids = append(ids, itemOf(a))
		complete(a)
	}
}

func rejection(t testing.TB, err error) charter.Finding {
	t.Helper()
	var refusal *charter.RefusalError
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, charter.Rejected, refusal.Freshness.Status)
	require.NotEmpty(t, refusal.Freshness.Next)
	return refusal.Freshness.Findings[0]
}

func TestWhichDocumentsAreWorkItems(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	for id, text := range map[string]string{
		"any.md": item(), "tasks/a.md": task("To Do"), "x/Tasks/y/b.md": task("In Progress"), "tasks/c.md": task("Done (in May)"),
		"tasks/d.md": task("Won't Do"), "tasks/s.md": task("Superseded by task 4"), "tasks/e.md": task("Not done"), "completed/f.md": task("Done"),
		"tasks/readme.md": "# Tasks\n", "tasks/spec.md": "---\nkind: spec\nstatus: draft\n---\n", "subtasks/g.md": task("To Do"), "completed/h.md": task("To Do"),
	} {
		p.Save(id, text)
	}
	assert.Equal(t, map[string]record.WorkState{
		"any.md": "ready", "tasks/a.md": "ready", "x/Tasks/y/b.md": "ready", "tasks/c.md": "done", "tasks/d.md": "done", "tasks/s.md": "done", "tasks/e.md": "ready", "completed/f.md": "done",
	}, states(p))
}

func TestStartRefusesItemsThatAreDoneOrBlocked(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	p.Save("spec.md", "No item.\n")
	p.Save("tasks/plant.md", item("depends_on: [dig, spec.md, nothing.md, tasks/plant.md]"))
	p.Save("tasks/dig.md", item("id: dig"))
	try := func(id string) error { return p.NewAgent().TryStart(charter.Request{Consumer: "worker", WorkItem: id}) }
	assert.Equal(t, "tasks/plant.md is blocked until tasks/dig.md is done.", rejection(t, try("tasks/plant.md")).Message)

	digger := p.MustStart(nextItem)
	assert.Equal(t, map[string]record.WorkState{"tasks/dig.md": "claimed", "tasks/plant.md": "blocked"}, states(p))
	complete(digger)
	assert.Contains(t, rejection(t, try("tasks/dig.md")).Message, digger.ID())

	planter := p.MustStart(nextItem)
	require.NoError(t, p.Reopen(p.Ctx, "tasks/dig.md", "ann"))
	assert.Equal(t, record.FoundWorkBlocked, planter.Propose(charter.Proposal{Done: true}).Findings[0].Code)
	complete(p.MustStart(nextItem))
	complete(planter)
	assert.ErrorIs(t, p.Reopen(p.Ctx, "spec.md", "ann"), charter.ErrInvalid)
}

func TestReopening(t *testing.T) {
	const id = "tasks/a.md"
	p := newQueue(t, chartertest.SQLite(t))
	after := func(status string) record.WorkState {
		p.Save(id, task(status))
		return states(p)[id]
	}
	assert.Equal(t, record.WorkDone, after("Done"))
	assert.Equal(t, record.WorkReady, after("To Do"))
	assert.Equal(t, []string{id}, drain(p))
	assert.Equal(t, record.WorkDone, after("In Progress"), "a status that goes forward")
	assert.Equal(t, record.WorkReady, after("To Do"))

	after("Done")
	require.NoError(t, p.Reopen(p.Ctx, id, "ann"))
	assert.Equal(t, task("Done"), p.Text(id))
	assert.Equal(t, record.WorkReady, after("Done # reworded"))

	after("To Do")
	drain(p)
	p.Save(id, "No item for now.\n")
	assert.Equal(t, record.WorkDone, after("To Do"))
	p.Remove(id)
	assert.Equal(t, record.WorkReady, after("To Do"), "it is made again")
}

func TestNextGoesByPriorityAndThenID(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := newQueue(t, st)
		p.MustSubscribe(charter.Subscription{ConsumerID: "worker", DocumentSelector: "more/*.md"})
		p.Save("other/x.md", item("priority: -9"))
		p.Save("more/deep/x.md", item("priority: -9"))
		want := []string{"tasks/k.md", "tasks/j.md", "tasks/i.md", "more/h.md", "tasks/g.md", "tasks/e.md", "tasks/f.md", "tasks/d.md", "tasks/c.md", "tasks/a.md", "tasks/b.md"}
		for i, priority := range []string{"-2", "-0.5", "P0", "High", "1.5", "medium", "2", "low", "10", "soon", ""} {
			p.Save(want[i], item("priority: "+priority))
		}
		q, err := p.Queue(p.Ctx)
		require.NoError(t, err)
		assert.Equal(t, want, lo.Map(q.Items[2:], func(i charter.WorkItem, _ int) string { return i.ID }))
		assert.Contains(t, q.Items[11].Problem, `"soon"`)
		assert.Equal(t, want, drain(p))
	})
}

func TestAnItemThatKeepsFailingStarvesNoOther(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	p.Save("tasks/huge.md", item("priority: 0")+strings.Repeat("word ", charter.DefaultBudget/4))
	p.Save("tasks/bad.md", item("priority: 1"))
	p.Save("tasks/good.md", item("priority: 2"))

	failed := p.MustStart(nextItem)
	require.NoError(t, failed.Fail(p.Ctx, "broke"))
	abandoned := p.MustStart(nextItem)
	p.PassTime(charter.DefaultLease + time.Second)
	assert.Equal(t, []string{"tasks/bad.md", "tasks/bad.md", "tasks/good.md", "tasks/bad.md"}, []string{itemOf(failed), itemOf(abandoned), itemOf(p.MustStart(nextItem)), itemOf(p.MustStart(nextItem))})
	assert.Equal(t, charter.Rejected, abandoned.Propose(charter.Proposal{Done: true}).Status)

	err := p.NewAgent().TryStart(nextItem)
	require.ErrorIs(t, err, charter.ErrBudget)
	assert.ErrorContains(t, err, "tasks/huge.md")
}

func TestWaitingWorkersGetAnItemEach(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := newQueue(t, st)
		p.Save("tasks/first.md", item())
		first := p.MustStart(nextItem)
		waiting := charter.Request{Consumer: "worker", Next: true, Wait: true}
		var workers sync.WaitGroup
		agents := lo.Times(6, func(n int) *fixture.Agent {
			p.Save(fmt.Sprintf("tasks/%d.md", n), item("depends_on: tasks/first.md"))
			a := p.NewAgent()
			workers.Go(func() { assert.NoError(t, a.TryStart(waiting)) })
			return a
		})
		complete(first)
		workers.Wait()
		assert.Len(t, lo.UniqBy(agents, itemOf), 6)

		ctx, cancel := context.WithTimeout(p.Ctx, 20*time.Millisecond)
		defer cancel()
		_, err := p.Start(ctx, waiting, p.NewAgent())
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestNextTakesAnotherItemIfItsOwnGoesMeanwhile(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	p.Save("tasks/a.md", item()+"Dig.\n")
	p.Save("tasks/b.md", item()+"Plant.\n")
	p.Meanwhile(func(other *fixture.Project) { other.MustStart(nextItem) })
	a := p.MustStart(nextItem)
	packet, err := a.Packet(p.Ctx, "")
	require.NoError(t, err)
	assert.Equal(t, "tasks/b.md", packet.Manifest.WorkItemID)
	assert.Contains(t, packet.Text, "Plant.")
	assert.NotContains(t, packet.Text, "Dig.")
}

func TestOtherItemsDoNotStopARunFromTheQueue(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	p.Save("tasks/a.md", item())
	p.Save("tasks/b.md", item())
	p.Save("tasks/rules.md", "Be brief.\n")
	a := p.MustStart(nextItem)
	p.Save("tasks/b.md", item("status: done"))
	assert.True(t, a.Status().Accepted())
	p.Save("tasks/rules.md", "Be thorough.\n")
	assert.False(t, a.Status().Accepted())

	retry := p.MustStart(charter.Request{Consumer: "worker", WorkItem: "tasks/a.md", Replaces: a.MustCancel().ID()})
	assert.NotContains(t, lo.Map(retry.Last.Manifest.Entries, func(e charter.Entry, _ int) string { return e.DocumentID }), "tasks/b.md")
}

func TestARunTakesAndCompletesItemsOneAtATime(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	a := p.MustStart(charter.Request{Consumer: "worker"})
	p.Save("tasks/a.md", item()+"Dig.\n")
	p.Save("tasks/b.md", item("depends_on: tasks/a.md"))
	_, err := a.Submit(p.Ctx, charter.Proposal{ItemDone: true})
	require.ErrorIs(t, err, charter.ErrInvalid)
	_, err = a.TakeItem(p.Ctx, "tasks/b.md")
	assert.Equal(t, record.FoundWorkBlocked, rejection(t, err).Code)

	assert.Equal(t, "tasks/a.md", lo.Must(a.TakeItem(p.Ctx, "")))
	_, err = a.TakeItem(p.Ctx, "")
	require.ErrorContains(t, err, "has the work item tasks/a.md")
	assert.Equal(t, charter.RefreshRequired, a.Propose(charter.Proposal{ItemDone: true}).Status)
	assert.Contains(t, a.News(), "Dig.")
	assert.Equal(t, charter.Fresh, a.Propose(charter.Proposal{ItemDone: true}).Status)

	assert.Equal(t, "tasks/b.md", lo.Must(a.TakeItem(p.Ctx, "")))
	a.Run = lo.Must(a.Continue(p.Ctx, "", ""))
	assert.Equal(t, map[string]record.WorkState{"tasks/a.md": "done", "tasks/b.md": "claimed"}, states(p))
	require.NoError(t, a.Release(p.Ctx, "tasks/b.md"))
	complete(a)
	assert.Equal(t, record.WorkReady, states(p)["tasks/b.md"], "it was given back")
}

func TestAnEarlierStoreLearnsItsItems(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	p.Save("tasks/a.md", item())
	drain(p)
	p.Save("tasks/b.md", item("depends_on: [a, d]", "priority: 1"))
	p.Save("tasks/c.md", item())
	p.Save("tasks/d.md", item("depends_on: a", "priority: 2"))
	require.NoError(t, bridge.DB(p.Charter).Update(p.Ctx, ledger.Operation{Apply: func(l *ledger.Ledger) error {
		for _, doc := range l.Items() {
			doc.Work = record.Work{}
			l.Documents.Put(doc)
		}
		l.Project.Reread = true
		l.SaveProject()
		return nil
	}}))
	assert.Equal(t, record.WorkBlocked, lo.Must(p.Documents(p.Ctx, charter.Listing{Selector: "tasks/b.md"}))[0].Work.State)
	assert.Equal(t, []string{"tasks/d.md", "tasks/b.md", "tasks/c.md"}, drain(p))
}

func TestQueueNamesCycles(t *testing.T) {
	p := newQueue(t, chartertest.SQLite(t))
	for id, needs := range map[string]string{"a": "b", "b": "c, x", "c": "a", "d": "a", "x": "y", "y": "x", "z": "z"} {
		p.Save(id+".md", item("id: "+id, "depends_on: ["+needs+"]"))
	}
	assert.Equal(t, [][]string{{"a.md", "b.md", "c.md"}, {"x.md", "y.md"}}, lo.Must(p.Queue(p.Ctx)).Cycles)
}

// The listing works out afresh what is blocked, where the next item comes from an index.
func TestStoredStatesFollowEveryEdit(t *testing.T) {
	ids := []string{"tasks/1-a.md", "tasks/2-b.md", "tasks/sub/1-a.md", "tasks/c.md", "c.md"}
	links := rapid.SampledFrom(append([]string{"one", "ONE", "two", "1-a", "c", "c.md", "../c.md", "TASK-2", "1"}, ids...))
	rapid.Check(t, func(r *rapid.T) {
		p := newQueue(t, chartertest.SQLite(t))
		for range 12 {
			id := rapid.SampledFrom(ids).Draw(r, "id")
			switch state, step := states(p)[id], rapid.IntRange(0, 5).Draw(r, "step"); {
			case step == 0 && state != "":
				p.Remove(id)
			case step == 1 && state == record.WorkDone:
				require.NoError(r, p.Reopen(p.Ctx, id, ""))
			case step == 2 && state == record.WorkReady:
				complete(p.MustStart(charter.Request{Consumer: "worker", WorkItem: id}))
			default:
				p.Save(id, fmt.Sprintf("---\nid: %s\nstatus: %s\ndepends_on: [%s, %s]\n---\n", rapid.SampledFrom([]string{"", "one", "two"}).Draw(r, "name"),
					rapid.SampledFrom([]string{"open", "open", "done", ""}).Draw(r, "status"), links.Draw(r, "link"), links.Draw(r, "link")))
			}
			states := states(p)
			for _, doc := range lo.Must(p.Documents(p.Ctx, charter.Listing{})) {
				require.Equal(r, states[doc.ID], doc.Work.State, doc.ID)
			}
		}
	})
}

// BenchmarkNextItem starts a run on the next item and cancels it, in a queue of 100 and
// one of 10,000 by turns. The items that are not ready have the higher priority.
func BenchmarkNextItem(b *testing.B) {
	const ready = 20
	shapes := map[string]func(n int) string{
		"ready": func(int) string { return item() },
		"done": func(n int) string {
			return item("priority: 1", "status: done", fmt.Sprintf("depends_on: tasks/%05d.md", n+1))
		},
		"blocked": func(int) string { return item("priority: 1", "depends_on: tasks/00000.md") },
	}
	for _, kind := range []string{"sqlite", "postgres"} {
		for _, shape := range []string{"ready", "done", "blocked"} {
			b.Run(kind+"/"+shape, func(b *testing.B) {
				queues := lo.Map([]int{100, 10_000}, func(size, _ int) *fixture.Project {
					p := fixture.Empty(b, lo.Ternary(kind == "sqlite", chartertest.SQLite, chartertest.Postgres)(b))
					p.Configure("author", nil)
					for _, writes := range lo.Chunk(lo.Times(size, func(n int) charter.Write {
						text := lo.Ternary(n < ready, item(lo.Ternary(shape == "done", fmt.Sprintf("depends_on: tasks/%05d.md", ready), "")), shapes[shape](n))
						return charter.Write{Target: fmt.Sprintf("tasks/%05d.md", n), Text: text}
					}), 500) {
						require.Equal(b, charter.Fresh, p.MustStart(charter.Request{Consumer: "author"}).Propose(charter.Proposal{Writes: writes, Done: true}).Status)
					}
					p.MustSubscribe(charter.Subscription{ConsumerID: "worker", DocumentSelector: "tasks/"})
					return p
				})
				var took [2]time.Duration
				for b.Loop() {
					for i, p := range queues {
						began := time.Now()
						a := p.MustStart(nextItem)
						took[i] += time.Since(began)
						require.NoError(b, a.Cancel(p.Ctx))
					}
				}
				b.ReportMetric(took[0].Seconds()*1000/float64(b.N), "ms/of-100")
				b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "ms/of-10000")
				b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
			})
		}
	}
}
