package adapter_test

import (
	"context"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/adapter/taskboundary"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const api = "specs/api.md"

var planner = charter.Request{Consumer: "planner", Write: []string{"plan.md"}}

// A project has the API's specification, to which the planner subscribes.
type project struct {
	*charter.Charter
	t *testing.T
}

func newProject(t *testing.T, st charter.Store) project {
	t.Helper()
	p := project{charter.New(st, nil), t}
	p.specify("tokens")
	_, err := p.Subscribe(t.Context(), charter.Subscription{ConsumerID: planner.Consumer, DocumentSelector: "specs/"})
	require.NoError(t, err)
	return p
}

func (p project) put(id, text string) {
	p.t.Helper()
	_, err := p.Put(p.t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	require.NoError(p.t, err)
}

func (p project) specify(scheme string) {
	p.t.Helper()
	p.put(api, "# API\n\n## Paging\n\n"+strings.Repeat("Lists come in pages.\n", 20)+"\n## Auth\n\nUse "+scheme+".\n")
}

func (p project) plan() string {
	p.t.Helper()
	e, err := p.Get(p.t.Context(), charter.Lookup{Target: "plan.md"})
	require.NoError(p.t, err)
	return e.Text
}

// planFrom stands in for a model: it plans for the last scheme that it was shown.
func planFrom(shown string) charter.Proposal {
	scheme, _, _ := strings.Cut(shown[strings.LastIndex(shown, "Use ")+len("Use "):], ".")
	return charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Build " + scheme + ".\n"}}, Done: true}
}

// An agent is a runner in any mode.
type agent struct {
	run *charter.Run
	// shown is the last text that its model got.
	shown   string
	catchUp func()
	submit  func(context.Context, charter.Proposal) (charter.RunFreshness, error)
}

func (a *agent) propose(t *testing.T) (charter.RunFreshness, error) {
	return a.submit(t.Context(), planFrom(a.shown))
}

var modes = map[charter.Mode]func(project, charter.Request) *agent{
	charter.TaskBoundary:   taskBoundaryAgent,
	charter.Pull:           pullAgent,
	charter.BetweenStep:    betweenStepAgent,
	charter.PromptResident: residentAgent,
}

// taskBoundaryAgent catches up by starting again.
func taskBoundaryAgent(p project, req charter.Request) *agent {
	a, stdin := &agent{}, &pipe{}
	start := func() {
		a.run = lo.Must(p.Start(p.t.Context(), req, taskboundary.NewTransport(stdin)))
		a.shown, a.submit = stdin.take(), a.run.Submit
	}
	a.catchUp = func() {
		require.NoError(p.t, a.run.Cancel(p.t.Context()))
		req.Replaces = a.run.ID()
		start()
	}
	start()
	return a
}

func pullAgent(p project, req charter.Request) *agent {
	s, first := lo.Must2(pull.Start(p.t.Context(), p.Charter, req, nil))
	a := &agent{run: s.Run, shown: first.Text, submit: s.Submit}
	a.catchUp = func() { a.shown = lo.Must(textOf(s.Refresh(p.t.Context(), nil))) }
	return a
}

func betweenStepAgent(p project, req charter.Request) *agent {
	loop := lo.Must(betweenstep.Start(p.t.Context(), p.Charter, req, nil))
	a := &agent{run: loop.Run, submit: loop.Submit}
	a.catchUp = func() {
		lo.Must(loop.Step(p.t.Context(), func(_ context.Context, news string) error {
			a.shown = news
			return nil
		}))
	}
	a.catchUp()
	return a
}

func residentAgent(p project, req charter.Request) *agent {
	prompt := &resident.Memory{}
	r := lo.Must(resident.Start(p.t.Context(), p.Charter, req, prompt))
	a := &agent{run: r.Run, shown: prompt.String(), submit: r.Submit}
	a.catchUp = func() {
		lo.Must(r.Refresh(p.t.Context(), nil))
		a.shown = prompt.String()
	}
	return a
}

// The modes take turns in one project, under one subscription.
func TestOneStoryInEveryMode(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := newProject(t, st)
		subscribed := lo.Must(p.Subscriptions(t.Context(), planner.Consumer))
		for _, mode := range []charter.Mode{charter.TaskBoundary, charter.Pull, charter.BetweenStep, charter.PromptResident} {
			t.Run(string(mode), func(t *testing.T) {
				p := project{p.Charter, t}
				p.specify("tokens")
				p.put("plan.md", "To do.\n")
				a := modes[mode](p, planner)
				require.Contains(t, a.shown, "Use tokens.")
				assert.Equal(t, mode, lo.Must(a.run.State(t.Context())).Mode)

				p.specify("certificates")

				refused, err := a.propose(t)
				require.ErrorAs(t, err, new(*charter.RefusalError))
				assert.Equal(t, lo.Ternary(mode == charter.TaskBoundary, charter.RebaseRequired, charter.RefreshRequired), refused.Status)
				require.Len(t, refused.ChangedRelevantDocuments, 1)
				assert.Contains(t, refused.ChangedRelevantDocuments[0].Diff, "+Use certificates.")
				assert.Equal(t, "To do.\n", p.plan())

				a.catchUp()

				accepted, err := a.propose(t)
				require.NoError(t, err)
				assert.Equal(t, charter.Fresh, accepted.Status)
				assert.Equal(t, "Build certificates.\n", p.plan())
			})
		}

		after := lo.Must(p.Subscriptions(t.Context(), planner.Consumer))
		assert.Greater(t, after[0].Cursor, subscribed[0].Cursor)
		subscribed[0].Cursor = after[0].Cursor
		assert.Equal(t, subscribed, after, "nothing but its cursor changed")
		assert.Empty(t, lo.Must(p.Verify(t.Context())).Problems)
	})
}
