package agenttest

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func TestHooksAndToolsShareARun(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		s := p.start(agent)
		assert.NotContains(t, s.do(s.charter("get_context", object{})), "Never log a secret.", "the packet is not sent again")
		assert.Contains(t, s.do(s.charter("claim", object{"scope": "src/"})), "Claimed src/")
		assert.Contains(t, s.do(s.charter("read_document", object{"target": api + "#Auth"})), "one hour")
		s.do(s.read(p.path(code)))

		// What a tool read, the hooks hold the agent to; and what it claimed is its own.
		p.change(api, "one hour", "two hours")
		edit := s.edit(p.path(code), "const hours = 0", "const hours = 2")
		assert.Contains(t, s.do(edit), "+Tokens last two hours.")
		s.do(edit)
		assert.Contains(t, p.text(code), "hours = 2")

		// What the hooks saw it read, a tool holds it to.
		s.do(s.read(p.path(plan)))
		p.change(plan, "May", "June")
		submit := s.charter("submit", object{"writes": []object{{"target": "docs/notes.md", "text": "Ship soon.\n"}}})
		assert.Contains(t, s.do(submit), "Refused (refresh-required)")
		s.do(s.charter("refresh", object{}))
		assert.Contains(t, s.do(submit), "Accepted.")
		assert.Equal(t, "Ship soon.\n", p.text("docs/notes.md"))
		s.finish()
		assert.Contains(t, p.onlyRun(agent).Knows, plan)
	})
}

func TestASubagentHasARunOfItsOwn(t *testing.T) {
	if !enter(t) {
		return
	}
	help := object{"description": "Help", "prompt": "Help out."}
	for agent, call := range map[program]reply{
		claudeCode{}: {tool: "Agent", arguments: lo.Assign(help, object{"subagent_type": "general-purpose", "run_in_background": false})},
		copilot{}:    {tool: "task", arguments: lo.Assign(help, object{"agent_type": "general-purpose", "name": "help"})},
	} {
		t.Run(agent.name(), func(t *testing.T) {
			p := setUp(t, agent)
			s := p.start(agent)
			s.do(s.charter("claim", object{"scope": "src/"}))

			s.do(call)
			require.NotContains(t, s.context(), "Claimed src/", "this is the subagent")
			assert.Contains(t, s.context(), "Never log a secret.")
			s.do(s.charter("read_document", object{"target": api}))
			assert.Contains(t, s.do(reply{text: "Helped."}), "Helped.")

			p.change(api, "one hour", "two hours")
			s.do(s.read(p.path(code)))
			s.do(s.edit(p.path(code), "const hours = 0", "const hours = 1"))
			assert.Contains(t, p.text(code), "hours = 1", "the read brought the change to what the subagent had relied on")
			assert.Contains(t, s.context(), "two hours")
			s.finish()

			runs := report[struct{ Runs []charter.RunState }](p, "runs").Runs
			require.Len(t, runs, 2)
			assert.Equal(t, runs[1].ID, runs[0].Parent)
			assert.Contains(t, report[charter.Explanation](p, "explain", runs[0].ID).Knows, api)
		})
	}
}

// enclosed is a program that charter run starts.
type enclosed struct{ program }

func (e enclosed) command(p *project, url string) *exec.Cmd {
	cmd := e.program.command(p, url)
	cmd.Path = filepath.Join(p.bin, "charter")
	cmd.Args = append([]string{cmd.Path, "run", "coder", "--"}, cmd.Args...)
	return cmd
}

func TestInsideCharterRunThereIsOneRun(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		p.charter("consumer", "coder")
		s := p.start(enclosed{agent})
		assert.Contains(t, s.do(s.charter("explain", object{})), "of coder is open")
		p.change(rules, "a secret", "a password")
		assert.Contains(t, s.do(s.shell("true")), "a password")
		s.finish()

		runs := report[struct{ Runs []charter.RunState }](p, "runs").Runs
		require.Len(t, runs, 1)
		assert.Equal(t, charter.Completed, runs[0].Phase)
	})
}

// distrustful is Codex before its user has trusted the hooks.
type distrustful struct{ codex }

func (d distrustful) command(p *project, url string) *exec.Cmd {
	cmd := d.codex.command(p, url)
	cmd.Args = lo.Without(cmd.Args, trustHooks)
	return cmd
}

func TestDoctorShowsThatCodexSkipsUntrustedHooks(t *testing.T) {
	if !enter(t) {
		return
	}
	p := setUp(t, codex{})
	s := p.start(distrustful{})
	assert.NotContains(t, s.context(), "Never log a secret.")
	assert.Contains(t, s.do(s.charter("get_context", object{})), "Never log a secret.", "the tools work alone")
	s.finish()
	assert.Regexp(t, `warning +codex .*never fired.*\n.*trust`, p.charter("doctor"))
}
