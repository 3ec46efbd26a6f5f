package agenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

const (
	rules, api, plan, code = "docs/rules.md", "docs/api.md", "docs/plan.md", "src/token.go"

	// The padding keeps each change smaller than its document, so that it goes as a diff.
	padding = "\nThis paragraph is here so that the document is longer than any change to it.\n"
)

// setUp gives a project the two commands of the README, and a mandatory document.
func setUp(t *testing.T, programs ...program) *project {
	p := newProject(t)
	filler := strings.Repeat(padding, 4)
	p.saveAt(p.path(rules), "# Rules\n\nNever log a secret.\n"+filler)
	p.saveAt(p.path(api), "# API\n\n## Auth\n\nTokens last one hour.\n"+filler+"\n## Errors\n\nErrors have codes.\n"+filler)
	p.saveAt(p.path(plan), "# Plan\n\nShip in May.\n")
	p.saveAt(p.path(code), "package token\n\nconst hours = 0\n")
	p.charter("init", "docs")
	p.charter("require", rules)
	for _, agent := range programs {
		p.charter("install", agent.name())
	}
	p.run("git", "add", ".")
	p.run("git", "-c", "user.name=Author", "-c", "user.email=author@example.com", "commit", "--quiet", "--message", "Start")
	return p
}

func forEachProgram(t *testing.T, test func(t *testing.T, p *project, agent program)) {
	if !enter(t) {
		return
	}
	for _, agent := range []program{claudeCode{}, codex{}, copilot{}, gemini{}} {
		t.Run(agent.name(), func(t *testing.T) { test(t, setUp(t, agent), agent) })
	}
}

func report[T any](p *project, args ...string) (value T) {
	p.t.Helper()
	require.NoError(p.t, json.Unmarshal([]byte(p.charter(append(args, "--json")...)), &value))
	return value
}

// onlyRun explains the one run that a program has had.
func (p *project) onlyRun(agent program) charter.Explanation {
	p.t.Helper()
	runs := report[struct{ Runs []charter.RunState }](p, "runs", "--consumer", agent.name()).Runs
	require.Len(p.t, runs, 1)
	return report[charter.Explanation](p, "explain", runs[0].ID)
}

func TestAStaleEditIsDeniedOnce(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		s := p.start(agent)
		assert.Contains(t, s.context(), "Never log a secret.", "the packet reaches the model")
		assert.NotContains(t, s.context(), "Tokens last one hour.")
		assert.Contains(t, s.do(s.read(p.path(api))), "Tokens last one hour.")
		s.do(s.read(p.path(code)))

		before := p.text(code)
		p.change(api, "one hour", "two hours")
		denial := s.do(s.edit(p.path(code), "const hours = 0", "const hours = 1"))
		assert.Equal(t, before, p.text(code), "the edit is denied")
		assert.Contains(t, denial, "-Tokens last one hour.\n+Tokens last two hours.")

		s.do(s.edit(p.path(code), "const hours = 0", "const hours = 2"))
		assert.Contains(t, p.text(code), "hours = 2", "the retry passes")
		s.finish()

		assert.NotEqual(t, charter.Open, p.onlyRun(agent).Run.Phase, "the run ends with the session")
		assert.Regexp(t, `ok +`+agent.name()+` .*last fired`, p.charter("doctor"))
	})
}

func TestTheCurrentRulesAreThereAfterCompaction(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		s := p.start(agent)
		p.change(rules, "a secret", "a password")
		assert.Contains(t, s.do(s.read(p.path(plan))), "a password", "a change comes between steps")
		require.NotContains(t, s.context(), p.text(rules), "it comes as a diff")

		s.overflow(p)
		require.Contains(t, s.context(), summary, "the program has compacted")
		assert.Contains(t, s.context(), p.text(rules))
		s.do(s.read(p.path(code)))
		s.do(s.edit(p.path(code), "const hours = 0", "const hours = 1"))
		assert.Contains(t, p.text(code), "hours = 1")
		s.finish()
	})
}

// overflow has the model report a context so full that the program compacts it.
func (s *session) overflow(p *project) {
	step := s.shell("true")
	step.tokens = 990_000
	if s.program == (gemini{}) {
		// It compacts only between turns, so have Charter send it back for another.
		s.do(s.edit(p.path(plan), "Ship in May.", "Ship in June."))
		p.change(plan, "June", "July")
		step = reply{text: "Done.", tokens: 700_000}
	}
	s.do(step)
	// Copilot CLI compacts in the background, while the model goes on.
	for steps := 0; s.program == (copilot{}) && !s.last.mentions(summary) && steps < 20; steps++ {
		s.do(s.shell("true"))
	}
}

func TestLongRulesArriveUncut(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		lines := lo.Times(600, func(i int) string { return fmt.Sprintf("Règle %d: le café est à côté du thé.\n", i) })
		p.saveAt(p.path(rules), strings.Join(lines, ""))
		missing := func(s *session) []string {
			context := s.context()
			return lo.Reject(lines, func(line string, _ int) bool { return strings.Contains(context, line) })
		}

		s := p.start(agent)
		s.do(s.read(p.path(code)))
		for attempt := 0; !strings.Contains(p.text(code), "hours = 1"); attempt++ {
			require.Less(t, attempt, 5, "each denial brings a part")
			unseen := missing(s)
			s.do(s.edit(p.path(code), "const hours = 0", "const hours = 1"))
			assert.Equal(t, len(unseen) == 0, strings.Contains(p.text(code), "hours = 1"), "an edit passes once every line has arrived")
		}
		s.finish()
	})
}

func TestATeammateWithoutCharterIsNotStopped(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		require.NoError(t, os.Remove(filepath.Join(p.bin, "charter")))
		s := p.start(agent)
		s.do(s.read(p.path(api)))
		s.do(s.edit(p.path(api), "Errors have codes.", "Errors have names."))
		assert.NotContains(t, s.context(), "charter hook")
		s.finish()
		assert.Contains(t, p.text(api), "Errors have names.")
	})
}

func TestClaudeCodeAndCodexShareADocument(t *testing.T) {
	if !enter(t) {
		return
	}
	p := setUp(t, claudeCode{}, codex{})
	first, second := p.start(claudeCode{}), p.start(codex{})
	file := p.path(api)
	first.do(first.read(file))
	second.do(second.read(file))

	// Both models answer at the same moment. Whichever comes second has not seen the other's edit.
	sessions := []*session{first, second}
	edits := []reply{first.edit(file, "Tokens last one hour.", "Tokens last one day."), second.edit(file, "Errors have codes.", "Errors have names.")}
	lines := []string{"Tokens last one day.", "Errors have names."}
	for i, s := range sessions {
		s.model.replies <- edits[i]
	}
	news := lo.Map(sessions, func(s *session, _ int) string { return s.await() })
	loser := slices.IndexFunc(lines, func(line string) bool { return !strings.Contains(p.text(api), line) })
	require.NotEqual(t, -1, loser, "one of the two is denied")
	winner := 1 - loser
	assert.Contains(t, news[loser], "+"+lines[winner])
	assert.Contains(t, news[loser], sessions[winner].name())

	sessions[loser].do(edits[loser])
	for _, line := range lines {
		assert.Contains(t, p.text(api), line)
	}
	ahead, behind := p.onlyRun(sessions[loser]), p.onlyRun(sessions[winner])
	assert.Equal(t, 3, ahead.Knows[api])
	assert.Equal(t, charter.Fresh, ahead.Freshness.Status)
	assert.Equal(t, 2, behind.Knows[api])
	assert.Equal(t, charter.RefreshRequired, behind.Freshness.Status)

	sessions[loser].finish()
	assert.Contains(t, sessions[winner].do(reply{text: "Done."}), "+"+lines[loser], "the other is sent back with the diff")
	sessions[winner].finish()
}
