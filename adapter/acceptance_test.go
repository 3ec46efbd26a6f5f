package adapter_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/taskboundary"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// TestMain lets the test binary act as a runner that knows nothing of Charter.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"runner"}) {
		fmt.Print(planFrom(string(lo.Must(io.ReadAll(os.Stdin)))).Writes[0].Text)
		return
	}
	m.Run()
}

// inEveryMode gives each mode a project of its own, and the way to start an agent in it.
func inEveryMode(t *testing.T, check func(t *testing.T, p project, start func(charter.Request) *agent)) {
	for mode, start := range modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, chartertest.SQLite(t))
			check(t, p, func(req charter.Request) *agent { return start(p, req) })
		})
	}
}

// observed picks a run up as anyone else would: by its id.
func (p project) observed(a *agent) *charter.Run { return lo.Must(p.Run(p.t.Context(), a.run.ID())) }

func TestAUserCanInspectWhichVersionsARunStartedWith(t *testing.T) {
	inEveryMode(t, func(t *testing.T, p project, start func(charter.Request) *agent) {
		p.put("prompt.md", "You plan.\n")
		lo.Must(p.SetConsumer(t.Context(), planner.Consumer, func(c *charter.Consumer) { c.Prompts = []string{"prompt.md"} }))
		p.specify("cookies")
		a := start(planner)
		run, given := p.observed(a), a.shown
		p.specify("certificates")
		a.catchUp()

		first := lo.Must(run.Packet(t.Context(), ""))
		assert.Equal(t, map[string]int{api: 2, "prompt.md": 1}, first.Manifest.DocumentVersions)
		assert.Equal(t, map[string]int{"prompt.md": 1}, first.Manifest.PromptDocumentVersions)
		assert.Equal(t, given, first.Text)
		assert.Contains(t, given, lo.Must(p.Get(t.Context(), charter.Lookup{Target: api, Version: 2})).Text)
	})
}

func TestAConsumerCanSubscribeWithoutPromptResidency(t *testing.T) {
	inEveryMode(t, func(t *testing.T, p project, start func(charter.Request) *agent) {
		lo.Must(p.Subscribe(t.Context(), charter.Subscription{ConsumerID: planner.Consumer, DocumentSelector: "ops/", Include: charter.IncludeNone}))
		p.put("ops/rota.md", "Unquoted at first.\n")
		a := start(planner)
		assert.NotContains(t, a.shown, "Unquoted")

		p.put("ops/rota.md", "Unquoted later.\n")
		a.catchUp()
		assert.Regexp(t, `document\.updated:? ops/rota\.md`, a.shown)
		assert.NotContains(t, a.shown, "Unquoted")
	})
}

func TestARunnerWithOnlyStandardInputParticipatesFully(t *testing.T) {
	p := newProject(t, chartertest.SQLite(t))
	p.put("work/plan.md", "---\nkind: work\n---\nWrite the plan.\n")
	req := planner
	req.WorkItem = "work/plan.md"
	var refusals []charter.Status

	verdict, err := taskboundary.Run(t.Context(), p.Charter, taskboundary.Task{
		Request: req, Command: []string{lo.Must(os.Executable()), "runner"}, Out: "plan.md", Retries: 1,
		OnStart: func(charter.Manifest) { p.specify("certificates") }, // a change the first time only
		OnRetry: func(f charter.RunFreshness) { refusals = append(refusals, f.Status) },
	})
	require.NoError(t, err)
	assert.Equal(t, []charter.Status{charter.RebaseRequired}, refusals)
	assert.Equal(t, charter.Fresh, verdict.Status)
	assert.Equal(t, "Build certificates.\n", p.plan())
	assert.True(t, slices.ContainsFunc(lo.Must(p.Events(t.Context(), 0, 0)), func(e charter.Event) bool { return e.Type == "work.completed" }))
}

func TestALiveRunnerGetsDeltasUnderTheSameSubscription(t *testing.T) {
	p := newProject(t, chartertest.SQLite(t))
	batch := taskBoundaryAgent(p, planner)
	loop := lo.Must(betweenstep.Start(t.Context(), p.Charter, planner, nil))
	var heard []string
	step := func() {
		lo.Must(loop.Step(t.Context(), func(_ context.Context, news string) error {
			heard = append(heard, news)
			return nil
		}))
	}
	step()
	p.specify("certificates")
	require.NoError(t, loop.Watch(t.Context(), func(charter.Packet) {
		step()
		require.NoError(t, loop.Cancel(t.Context()))
	}))

	require.Len(t, heard, 2)
	assert.Contains(t, heard[1], "-Use tokens.\n+Use certificates.\n")
	assert.Less(t, len(heard[1]), len(heard[0]))
	assert.Equal(t, lo.Keys(lo.Must(batch.run.Manifest(t.Context(), "")).SubscriptionCursors), lo.Keys(lo.Must(loop.Manifest(t.Context(), "")).SubscriptionCursors))
}

func TestCharterDetectsARelevantChangeDuringARun(t *testing.T) {
	inEveryMode(t, func(t *testing.T, p project, start func(charter.Request) *agent) {
		a := start(planner)
		p.put("unrelated.md", "Nothing to do with it.\n")
		assert.Equal(t, charter.Fresh, lo.Must(a.run.Check(t.Context())).Status)

		p.specify("certificates")
		verdict, err := a.run.Check(t.Context())
		require.ErrorAs(t, err, new(*charter.RefusalError))
		require.Len(t, verdict.ChangedRelevantDocuments, 1)
		change := verdict.ChangedRelevantDocuments[0]
		assert.Equal(t, api, change.DocumentID)
		assert.Equal(t, []string{"Auth"}, change.Spans)
		assert.Equal(t, 2, verdict.CurrentDocumentVersions[api])
	})
}

func TestAStaleRunCannotSilentlyOverwriteANewerChange(t *testing.T) {
	inEveryMode(t, func(t *testing.T, p project, start func(charter.Request) *agent) {
		p.put("plan.md", "To do.\n")
		slow, quick := start(planner), start(planner)
		lo.Must(quick.submit(t.Context(), planFrom("Use cookies.")))

		verdict, err := slow.propose(t)
		require.ErrorAs(t, err, new(*charter.RefusalError))
		assert.Equal(t, charter.Conflict, verdict.Status)
		assert.Equal(t, "Build cookies.\n", p.plan())
		assert.Equal(t, "Build tokens.\n", lo.Must(slow.run.Verdicts(t.Context()))[0].Proposal.Writes[0].Text, "the refused text is kept")
	})
}

func TestOmissionsAndBudgetDecisionsAreVisibleInTheManifest(t *testing.T) {
	inEveryMode(t, func(t *testing.T, p project, start func(charter.Request) *agent) {
		long := strings.Repeat("Far too much to quote.\n", 500)
		p.put("specs/long.md", "# Long\n\n"+long)
		p.put("specs/long.txt", long)
		req := planner
		req.Budget = 3000

		m := lo.Must(p.observed(start(req)).Manifest(t.Context(), ""))
		assert.Equal(t, req.Budget, m.Budget)
		assert.LessOrEqual(t, m.PacketBytes, req.Budget)
		assert.Equal(t, map[string]int{api: 1}, m.DocumentVersions)
		assert.Equal(t, []charter.Omission{
			{DocumentID: "specs/long.md", Version: 1, Reason: "over the budget", Outlined: true},
			{DocumentID: "specs/long.txt", Version: 1, Reason: "over the budget"},
		}, m.Omissions)
	})
}

func TestAUserCanAskWhatAnAgentKnowsWhatChangedAndWhetherItIsSafe(t *testing.T) {
	inEveryMode(t, func(t *testing.T, p project, start func(charter.Request) *agent) {
		a := start(planner)
		p.specify("certificates")
		e := lo.Must(p.observed(a).Explain(t.Context()))
		assert.Equal(t, map[string]int{api: 1}, e.Knows)
		require.Len(t, e.Freshness.ChangedRelevantDocuments, 1)
		assert.Equal(t, "editor", e.Freshness.ChangedRelevantDocuments[0].Events[0].Actor)
		assert.False(t, e.Freshness.Status.Accepted())

		a.catchUp()
		e = lo.Must(p.observed(a).Explain(t.Context()))
		assert.Equal(t, map[string]int{api: 2}, e.Knows)
		assert.Equal(t, charter.Fresh, e.Freshness.Status)
	})
}
