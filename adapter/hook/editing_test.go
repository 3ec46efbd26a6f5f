package hook_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

// start begins a run that no hook serves.
func (p *project) start(req charter.Request) *charter.Run {
	lo.Must(p.SetConsumer(p.t.Context(), req.Consumer, nil))
	return lo.Must(p.Start(p.t.Context(), req, quiet(charter.Pull)))
}

func TestAnEditIsTheRunsOwnVersion(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	silent(t, a.use("Edit", a.editInput("docs/api.md", "Ten requests a second.", ""), func() object {
		p.change("docs/api.md", "Ten requests a second.\n", "") // The tool takes the line's end too.
		require.NoError(t, p.Sync(t.Context()))                 // And another process looks first.
		return nil
	}))
	assert.Equal(t, charter.Provenance{Actor: "claude-code", Authority: charter.ByAgent, RunID: a.run().ID()}, p.newest("docs/api.md").Provenance)
	assert.Equal(t, map[string]int{"docs/api.md": 2}, a.explain().Knows)
}

func TestASaveThatMixesWithAnEditIsStillTold(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	h := a.use("Edit", a.editInput("docs/api.md", "monthly", "weekly"), func() object {
		p.change("docs/api.md", "an hour", "two hours")
		p.change("docs/api.md", "monthly", "weekly")
		return nil
	})
	assert.Contains(t, h.text, "+Tokens last two hours.")
	assert.NotContains(t, h.text, "+Invoices")
	assert.Equal(t, charter.ByImport, p.newest("docs/api.md").Authority)
	denied(t, a.write("docs/api.md", strings.Replace(api, "monthly", "daily", 1)), "would undo")
}

func TestAWholeFileWriteMustKeepTheirChange(t *testing.T) {
	t.Parallel()
	for _, inCopy := range []bool{false, true} {
		t.Run(fmt.Sprint("in a copy: ", inCopy), func(t *testing.T) {
			p := newProject(t)
			if inCopy {
				p = p.topic()
			}
			a, mine := p.agent("one"), strings.Replace(api, "monthly", "weekly", 1)
			denied(t, a.write("docs/api.md", mine), "never read", "Read the whole file")
			a.read("docs/api.md")
			p.change("docs/api.md", "an hour", "two hours")

			for range 2 {
				denied(t, a.write("docs/api.md", mine), "+Tokens last two hours.", "denied again")
			}
			allowed(t, a.edit("docs/api.md", "Ten", "Twenty"))
			denied(t, a.write("docs/api.md", mine), "would undo")
			allowed(t, a.write("docs/api.md", strings.Replace(mine, "an hour", "two hours", 1)))
			assert.Contains(t, lo.Must(a.run().Verdicts(t.Context()))[1].Proposal.Writes[0].Text, "weekly", "the denied text is kept")
		})
	}
}

func TestWritingAFileThatWasDeletedIsDeniedOnce(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/plan.md")
	require.NoError(t, os.Remove(p.path("docs/plan.md")))
	denied(t, a.write("docs/plan.md", plan+"More.\n"), "was deleted", "A retry can pass")
	silent(t, a.write("docs/plan.md", plan+"More.\n"))
}

func TestClaimsAndAuthorityDenyForGood(t *testing.T) {
	p := newProject(t)
	p.requireRules()
	holder := p.start(charter.Request{Consumer: "other", Claim: []string{"docs/api.md#Auth", "src/**"}})
	a := p.agent("one")
	for range 2 {
		denied(t, a.edit("docs/api.md", "an hour", "a day"), holder.ID(), "until that claim ends")
		denied(t, a.write("src/new.go", "package src\n"), holder.ID())
		denied(t, a.edit("docs/rules.md", "Never", "Always"), "no authority", "denied too")
	}
	allowed(t, a.edit("docs/api.md", "monthly", "weekly"))
	denied(t, p.topic().agent("two").edit("docs/api.md", "an hour", "a day"), holder.ID())

	require.NoError(t, os.Symlink("docs/rules.md", p.path("RULES.md")))
	denied(t, a.edit("RULES.md", "Never", "Always"), "docs/rules.md")

	lo.Must(p.SetConsumer(t.Context(), "claude-code", func(c *charter.Consumer) { c.MayWrite = []string{"docs/api.md#Limits"} }))
	require.NoError(t, p.SetPolicy(t.Context(), func(p *charter.Policy) { p.RequireScopes = true }))
	denied(t, a.editCode(), "no authority to write main.go")
	denied(t, a.edit("docs/api.md", "weekly", "daily"), "Billing")
	allowed(t, a.edit("docs/api.md", "Ten", "Twenty"))
}

func TestAnAllowedEditReservesItsFile(t *testing.T) {
	p := newProject(t)
	one, two, elsewhere := p.agent("one"), p.agent("two"), p.topic().agent("three")
	call := object{"tool_name": "Edit", "tool_input": one.editInput("docs/api.md", "monthly", "weekly")}
	allowed(t, one.fire("PreToolUse", call))

	denied(t, two.edit("docs/api.md", "Ten", "Twenty"), "is editing the file", "in a few seconds")
	allowed(t, elsewhere.edit("docs/api.md", "Ten", "Twenty"))
	f, _ := p.start(charter.Request{Consumer: "other", Attach: []string{"docs/api.md"}}).
		Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "docs/api.md", Text: plan}}})
	assert.Equal(t, charter.RemedyRetry, f.Remedy)
	assert.Empty(t, lo.Must(p.Claims(t.Context())))

	one.fire("PostToolUseFailure", call)
	allowed(t, two.edit("docs/api.md", "Ten", "Twenty"))

	allowed(t, one.fire("PreToolUse", call))
	p.store.ahead.Store(int64(31 * time.Second))
	allowed(t, two.edit("docs/api.md", "Twenty", "Thirty"))
}

func TestAgentsAtOnceLoseNoEdit(t *testing.T) {
	p := newProject(t)
	var group sync.WaitGroup
	for i := range 4 {
		a := p.agent(fmt.Sprint("session", i))
		group.Go(func() {
			for round := 0; round < 3; {
				text := p.file("docs/plan.md")
				a.fire("PostToolUse", object{"tool_name": "Read", "tool_input": object{"file_path": p.path("docs/plan.md")}, "tool_response": readResponse(text)})
				text += fmt.Sprintf("Agent %d, round %d.\n", i, round)
				written := a.use("Write", object{"file_path": p.path("docs/plan.md"), "content": text}, func() object {
					p.save("next.txt", text) // Nobody is to read half a file.
					assert.NoError(t, os.Rename(p.path("next.txt"), p.path("docs/plan.md")))
					return nil
				})
				round += lo.Ternary(written.refused, 0, 1)
			}
		})
	}
	group.Wait()
	assert.Equal(t, 12, strings.Count(p.file("docs/plan.md"), "Agent"))
}

func TestAnEditInOneWorktreeIsADraftToTheOthers(t *testing.T) {
	p := newProject(t)
	one, two, elsewhere := p.agent("one"), p.agent("two"), p.topic().agent("three")
	elsewhere.read("main.go")
	silent(t, one.edit("main.go", "main", "shop"))

	h := elsewhere.editCode()
	allowed(t, h)
	assert.Contains(t, h.text, "main.go is being changed on the branch main")
	silent(t, elsewhere.editCode())

	denied(t, two.write("main.go", "package store\n"), "never read")
	allowed(t, two.edit("main.go", "shop", "store"))
}

func TestAnEditInAnotherWorktreeIsJudgedThere(t *testing.T) {
	p := newProject(t)
	p.git("worktree", "add", "-qb", "topic", ".worktrees/topic")
	a := p.agent("one")
	p.change("docs/api.md", "an hour", "two hours")
	denied(t, a.edit(".worktrees/topic/docs/api.md", "an hour", "a day"), "copy of docs/api.md")
}

func TestAWriteOutsideEveryWorktreeIsNoEdit(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	p.change("docs/api.md", "an hour", "two hours")
	allowed(t, a.write("../notes.txt", "An hour.\n"))
}

func TestAFileThatCannotBeADocumentCanBeMended(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/plan.md")
	p.save("docs/plan.md", "# Plan \xff\n")
	denied(t, a.editCode(), "docs/plan.md", "until that file is mended")
	denied(t, a.write("docs/plan.md", plan), "cannot tell what", "until that file is mended")
	denied(t, p.agent("two").write("docs/plan.md", plan), "cannot tell what")
	assert.Equal(t, "# Plan \xff\n", p.file("docs/plan.md"))

	allowed(t, a.edit("docs/plan.md", " \xff", ""))
	allowed(t, a.editCode())
}

func TestOnlyItsToolCanVouchForAnEditThatWasNotForeseen(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/plan.md")
	loose := a.editInput("docs/plan.md", "nothing  yet", "Something")
	h := a.use("Edit", loose, func() object { p.change("docs/plan.md", "Nothing yet", "Something"); return nil })
	assert.Contains(t, h.text, "Something.", "what was not foreseen has to be shown")
	assert.Equal(t, charter.ByAgent, p.newest("docs/plan.md").Authority)

	allowed(t, a.fire("PreToolUse", tool("Edit", loose)))
	p.change("docs/plan.md", "Something", "A person's words")
	assert.Contains(t, a.step().text, "A person's words")
	assert.Equal(t, charter.ByImport, p.newest("docs/plan.md").Authority)
}

func TestAPartialReadLetsNoWriteUndoAChangeThatWasOnlyAnnounced(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"docs/api.md", "docs/new.md"} {
		a := p.agent(name)
		p.save(name, api)
		a.step()
		p.change(name, "an hour", "a day")
		assert.NotContains(t, a.step().text, "a day")
		a.shell("head -1 " + name)
		denied(t, a.write(name, api+"\nMine.\n"), "never read")
		a.read(name)
		allowed(t, a.write(name, p.file(name)+"\nMine.\n"))
	}
}
