package managed_test

import (
	"context"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/pull"
)

// resumeElsewhere has another agent take a step of the run.
func (f *fixture) resumeElsewhere() *managed.Agent {
	model := managed.ModelFunc(func(ctx context.Context, _ managed.Prompt) (managed.Reply, error) { return replying(list)(ctx) })
	other := lo.Must(managed.Resume(f.Context(), f.c, f.agent.ID(), model, nil))
	lo.Must(other.Step(f.Context()))
	return other
}

func TestNewsThatWentElsewhereStopsTheAgent(t *testing.T) {
	outside := func(f *fixture) *pull.Session { return pull.New(f.c, f.agent.Run, nil) }
	for name, intrude := range map[string]func(*fixture){
		"a resume":  func(f *fixture) { f.resumeElsewhere() },
		"a refresh": func(f *fixture) { lo.Must(outside(f).Refresh(f.Context(), nil)) },
		"a read":    func(f *fixture) { lo.Must(outside(f).Read(f.Context(), "specs/api.md")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(charter.Request{}, managed.Options{})
			f.step()
			f.put("specs/api.md", "Use passkeys.\n")
			intrude(f)
			_, err := f.try(replying(edit("plan.md", "Tokens.\n", 0)))
			require.ErrorIs(t, err, managed.ErrTakenOver)
			assert.Zero(t, f.get("plan.md"))

			f.agent = lo.Must(managed.Resume(t.Context(), f.c, f.agent.ID(), f, f.options(managed.Options{})))
			assert.True(t, f.step(finish))
			assert.Contains(t, f.latest(), "Use passkeys.")
		})
	}
}

func TestOfTwoAgentsTheLaterGoesOn(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{}, managed.Options{})
	var later *managed.Agent
	f.answer = func(ctx context.Context) (managed.Reply, error) {
		later = f.resumeElsewhere()
		return replying(read("role.md"), edit("plan.md", "Tokens.\n", 0))(ctx)
	}
	require.ErrorIs(t, f.agent.Work(t.Context()), managed.ErrTakenOver)
	assert.Zero(t, f.get("plan.md"))
	_, err := later.Step(t.Context())
	assert.NoError(t, err)
}

func TestAHostsToolMayReadAsTheRun(t *testing.T) {
	f := newFixture(t)
	quote := managed.NewTool("quote", "Quote the API.", func(ctx context.Context, from managed.Origin, _ struct{}) (string, error) {
		e, err := pull.New(f.c, from.Run, nil).Read(ctx, "specs/api.md")
		return e.Text, err
	})
	f.start(charter.Request{}, managed.Options{Tools: []managed.Tool{quote}})
	f.step(managed.Call{Name: "quote"}, read("role.md"))
	assert.True(t, f.step(finish))
}

func TestAReadThatNoPromptHeldIsNotSeen(t *testing.T) {
	f := newFixture(t)
	f.put("notes.md", "Unread.\n")
	f.start(charter.Request{}, managed.Options{MaxSteps: 1})
	f.answer = replying(read("notes.md"))
	require.ErrorIs(t, f.agent.Work(t.Context()), managed.ErrLimit)
	assert.NotContains(t, lo.Must(f.agent.Explain(t.Context())).Knows, "notes.md")
}
