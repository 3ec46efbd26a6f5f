package hook_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
)

func quiet(mode charter.Mode) charter.Transport {
	return charter.NewTransport(charter.Capabilities{Adapter: "test", Mode: mode}, func(context.Context, charter.Packet) error { return nil })
}

// Other tools' users found project rules missing in delegated agents.
func TestASubagentGetsTheRulesBeforeItWrites(t *testing.T) {
	p := newProject(t)
	p.requireRules()
	parent := p.agent("one")
	parent.read("docs/api.md")
	p.change("docs/rules.md", "a token", "a secret")

	announced, unannounced := agent{p, "one", "first"}, agent{p, "one", "second"}
	assert.Contains(t, announced.fire("SubagentStart", nil).text, "Never log a secret.")
	denied(t, unannounced.write("b.go", "package main\n"), "Never log a secret.", "A retry can pass")
	silent(t, unannounced.write("b.go", "package main\n"))
	assert.Equal(t, []string{"docs/api.md", "docs/rules.md"}, announced.explain().ReliesOn)
	denied(t, parent.editCode(), "a secret")
}

func TestASubagentAndItsParentAreOneTeam(t *testing.T) {
	p := newProject(t)
	parent, child := p.agent("one"), agent{p, "one", "first"}
	lo.Must(parent.run().Claim(t.Context(), "main.go"))
	child.fire("SubagentStart", nil)
	for _, a := range []agent{parent, child, parent} {
		allowed(t, a.editCode())
	}

	silent(t, child.fire("SubagentStop", nil))
	silent(t, agent{p, "one", "never started"}.fire("SubagentStop", nil))
	assert.Equal(t, []charter.Phase{charter.Completed, charter.Open}, lo.Map(p.runs(), func(r charter.RunState, _ int) charter.Phase { return r.Phase }))
}

// Other tools' users found a remembered copy of the rules restored after compaction.
func TestAfterCompactionEditsWaitForTheCurrentRules(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"PreCompact", "PostCompact"} {
		t.Run(event, func(t *testing.T) {
			p := newProject(t)
			p.requireRules()
			a := p.agent("one")
			a.read("docs/api.md")
			silent(t, a.fire(event, nil))
			p.change("docs/rules.md", "a token", "a secret")
			denied(t, a.editCode(), "lost its context", "# Rules\n\nNever log a secret.", "A retry can pass")
			silent(t, a.editCode())

			a.fire("PreCompact", nil)
			assert.Contains(t, a.fire("SessionStart", object{"source": "compact"}).text, "Never log a secret.")
			a.fire("PostCompact", nil)
			silent(t, a.editCode())

			p.change("docs/api.md", "an hour", "two hours")
			denied(t, a.editCode(), "+Tokens last two hours.")
		})
	}
}

func TestRulesTooLargeForOneMessageHoldBackEdits(t *testing.T) {
	p := newProject(t)
	p.save("docs/rules.md", long("rule", 20_000))
	p.requireRules()
	a := agent{project: p, session: "one"}
	told := a.fire("SessionStart", nil).text
	for h, tries := a.editCode(), 0; h.refused; h, tries = a.editCode(), tries+1 {
		told += h.text
		require.Less(t, tries, 4)
	}
	for line := range strings.Lines(p.file("docs/rules.md")) {
		require.Contains(t, told, line)
	}
}

func TestStopSendsTheAgentBackOnceForEachChange(t *testing.T) {
	p := newProject(t)
	writer, reader := p.agent("one"), p.agent("two")
	writer.read("docs/api.md")
	reader.read("docs/api.md")
	writer.editCode()
	for _, change := range [][2]string{{"an hour", "two hours"}, {"monthly", "weekly"}} {
		p.change("docs/api.md", change[0], change[1])
		denied(t, writer.fire("Stop", nil), change[1])
		silent(t, writer.fire("Stop", nil))
		silent(t, reader.fire("Stop", nil))
	}
	p.change("docs/plan.md", "Nothing", "Something")
	silent(t, writer.fire("Stop", nil))
}

func TestAResumedSessionInheritsItsAssumptions(t *testing.T) {
	p := newProject(t)
	p.requireRules()
	a := p.agent("one")
	agent{p, "one", "never stopped"}.fire("SubagentStart", nil)
	a.read("docs/api.md")
	a.read("docs/plan.md")
	first := a.run()
	lo.Must(first.Claim(t.Context(), "src/**"))
	silent(t, a.fire("SessionEnd", nil))
	assert.Empty(t, lo.Must(p.Claims(t.Context())))
	assert.Empty(t, lo.Must(p.Runs(t.Context(), charter.RunQuery{Phase: charter.Open})))

	p.change("docs/api.md", "an hour", "two hours")
	p.save("docs/plan2.md", "---\nsupersedes: docs/plan.md\n---\n")
	resumed := a.fire("SessionStart", object{"source": "resume"}).text
	assert.Contains(t, resumed, rules)
	assert.Contains(t, resumed, "superseded by docs/plan2.md")
	assert.Equal(t, first.ID(), a.explain().Run.Continues)
	denied(t, a.editCode(), "+Tokens last two hours.")
	allowed(t, a.editCode())
}

func TestANewBranchGetsANewRun(t *testing.T) {
	p := newProject(t)
	p.requireRules()
	a := p.agent("one")
	a.read("docs/api.md")
	a.editCode()
	lo.Must(a.run().Claim(t.Context(), "src/**"))
	p.git("switch", "-qc", "topic")
	assert.Contains(t, a.step().text, "now on the branch topic")
	assert.Equal(t, []string{"topic", "main"}, lo.Map(p.runs(), func(r charter.RunState, _ int) string { return r.Branch }))
	assert.Len(t, lo.Must(p.Claims(t.Context())), 1)

	p.git("switch", "-qc", "another")
	p.change("docs/api.md", "an hour", "two hours")
	denied(t, a.editCode(), "+Tokens last two hours.")
	silent(t, a.editCode())
}

func TestHooksAtOnceShareOneRun(t *testing.T) {
	p := newProject(t)
	a := agent{project: p, session: "one"}
	for runs, branch := range []string{"first", "second"} {
		p.git("switch", "-qc", branch)
		var group sync.WaitGroup
		for _, name := range []string{"docs/api.md", "docs/plan.md", "docs/rules.md"} {
			group.Go(func() { a.read(name) })
		}
		group.Wait()
		assert.Len(t, p.runs(), runs+1)
		assert.Len(t, a.explain().ReliesOn, 3)
	}
}

func TestHooksTakeOverARunAndNeverEndIt(t *testing.T) {
	p := newProject(t)
	lo.Must(p.SetConsumer(t.Context(), "writer", nil))
	run := lo.Must(p.Start(t.Context(), charter.Request{Consumer: "writer", Read: []string{"docs/api.md#Auth"}, Write: []string{"main.go"}}, quiet(charter.TaskBoundary)))
	p.opts.Run = run.ID()
	a := p.agent("one")
	p.change("docs/api.md", "an hour", "two hours")
	denied(t, a.editCode(), "+Tokens last two hours.")
	silent(t, a.editCode())
	denied(t, a.write("other.go", ""), "outside the run's write scope")
	assert.Len(t, p.runs(), 1)

	denied(t, agent{p, "one", "first"}.write("other.go", ""), "outside the run's write scope")
	a.fire("SessionEnd", nil)
	lo.Must(run.Submit(t.Context(), charter.Proposal{Done: true}))
	silent(t, a.step())
	denied(t, a.editCode(), "has ended")
}

func TestTheConsumerCanBeChosen(t *testing.T) {
	p := newProject(t)
	lo.Must(p.Subscribe(t.Context(), charter.Subscription{ConsumerID: "planner", DocumentSelector: "docs/plan.md"}))
	for name, selector := range map[string]string{"planner": "docs/plan.md", "newcomer": "docs/"} {
		p.opts.Consumer = name
		p.agent(name)
		subs := lo.Must(p.Subscriptions(t.Context(), name))
		require.Len(t, subs, 1)
		assert.Equal(t, selector, subs[0].DocumentSelector)
	}
}

func TestAHookThatCannotCheckDenies(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	edit := a.payload("PreToolUse", object{"tool_name": "Edit", "tool_input": a.editInput("main.go", "main", "other")})
	for cause, open := range map[string]func(context.Context, string) (*hook.Project, error){
		"the disk is gone": func(context.Context, string) (*hook.Project, error) { return nil, errors.New("the disk is gone") },
		"a bug":            func(context.Context, string) (*hook.Project, error) { panic("a bug") },
	} {
		p.opts.Open = open
		h, err := p.tryHook("claude-code", edit)
		assert.ErrorContains(t, err, cause)
		denied(t, h, cause, "charter doctor")
		h, err = p.tryHook("claude-code", a.payload("Stop", nil))
		assert.Error(t, err)
		silent(t, h)
	}

	p.opts.Open = func(context.Context, string) (*hook.Project, error) { return nil, nil }
	assert.Empty(t, p.hook("claude-code", edit).raw, "with no store")
}

func TestStrangeInputDoesNoHarm(t *testing.T) {
	p := newProject(t)
	a := agent{project: p, session: strings.Repeat("é/", 200)}
	silent(t, a.fire("SomethingNew", object{"tool_input": 7}))
	silent(t, a.fire("SessionStart", object{"cursor_version": "3"}))
	assert.Empty(t, p.runs())

	a.fire("SessionStart", object{"new_field": []int{1}, "status": object{}})
	a.read("docs/api.md")
	for _, input := range []any{nil, "text", object{"file_path": 7}, object{"file_path": "a\x00b"}, object{"file_path": p.path("docs")}} {
		for _, tool := range []string{"Read", "Write", "Edit", "Bash"} {
			silent(t, a.fire("PostToolUse", object{"tool_name": tool, "tool_input": input, "tool_response": input}))
		}
	}
	p.change("docs/api.md", "an hour", "two hours")
	denied(t, a.fire("PreToolUse", object{"tool_name": "Edit", "tool_input": object{"file_path": "main.go", "old_string": 7}}), "two hours")

	assert.ErrorContains(t, hook.Serve(t.Context(), "codex", strings.NewReader("{"), io.Discard, p.opts), "no hook event")
	assert.ErrorContains(t, hook.Serve(t.Context(), "vim", strings.NewReader("{}"), io.Discard, p.opts), "claude-code, codex, copilot, cursor, gemini")
}

func TestARefreshFromOutsideTakesNoNewsFromTheAgent(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	p.change("docs/api.md", "an hour", "a day")
	lo.Must(a.run().Refresh(t.Context(), quiet(charter.Pull), nil))
	denied(t, a.editCode(), "a day")
	allowed(t, a.editCode())
}
