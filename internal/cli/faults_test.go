package cli

// Each test here is a way in which tools that coordinate agents have failed their users.

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

const workItem = "---\nkind: work\n---\n# Log in\n"

// together starts all the commands at once.
func (s sandbox) together(commands [][]string) []outcome {
	outcomes := make([]outcome, len(commands))
	var all sync.WaitGroup
	for i, args := range commands {
		all.Go(func() { outcomes[i] = s.call(args...) })
	}
	all.Wait()
	return outcomes
}

func TestSimultaneousEditsAreEachAppliedOrKept(t *testing.T) {
	const writers = 6
	s := seeded(t)
	base := strings.Join(lo.Times(writers, func(i int) string { return fmt.Sprintf("## Part %d\n\nOld %d.\n", i, i) }), "\n")
	s.put("parts.md", base)
	mark := func(i int) string { return fmt.Sprintf("New %d.", i) }
	commands := lo.Times(writers, func(i int) []string {
		file := s.save(fmt.Sprint(i, ".md"), strings.Replace(base, fmt.Sprintf("Old %d.", i), mark(i), 1))
		part := fmt.Sprintf("parts.md#Part %d", i)
		switch i % 3 {
		case 0:
			return []string{"put", "parts.md", file, "--base", "1", "--json"}
		case 1:
			return []string{"submit", s.start(), "--put", "parts.md=" + file, "--json"}
		}
		return []string{"submit", s.start("--read", part, "--write", part), "--put", "parts.md=" + file, "--json"}
	})

	outcomes := s.together(commands)
	final := s.ok("get", "parts.md")
	assert.GreaterOrEqual(t, strings.Count(final, "New"), 2, "the runs with a section each collide with nobody")
	for i, o := range outcomes {
		switch f := decoded[charter.RunFreshness](t, o.stdout); {
		case o.code == 0:
			assert.Contains(t, final, mark(i))
		case f.KeptAs != "":
			assert.Contains(t, s.ok("get", "--kept", f.KeptAs), mark(i))
		default:
			assert.Contains(t, s.ok("proposal", f.RequestID, "parts.md"), mark(i))
		}
	}
}

func TestEditFromAnyVersionButTheCurrentIsRefused(t *testing.T) {
	s := seeded(t)
	s.put("api.md", "Second\n")
	s.put("api.md", "# API\n\nTokens last one hour.\n") // The first text again, as version 3.
	before := s.ok("get", "api.md", "--json")
	for _, base := range []string{"0", "1", "2", "4"} {
		assert.Equal(t, 5, s.call("put", "api.md", s.save("mine.md", "Mine\n"), "--base", base).code, base)
		assert.Equal(t, 5, s.call("rm", "api.md", "--base", base).code, base)
	}
	assert.Equal(t, before, s.ok("get", "api.md", "--json"))
}

func TestOneWorkItemIsNeverGivenToTwoRuns(t *testing.T) {
	s := seeded(t)
	s.put("work.md", workItem)
	outcomes := s.together(lo.Times(8, func(int) []string { return []string{"start", "agent", "--work", "work.md", "--json"} }))
	won, lost := lo.FilterReject(outcomes, func(o outcome, _ int) bool { return o.code == 0 })
	require.Len(t, won, 1)
	for _, o := range lost {
		assert.Equal(t, 6, o.code)
		assert.Equal(t, decoded[delivery](t, won[0].stdout).RequestID, decoded[charter.RunFreshness](t, o.stdout).Findings[0].HeldBy)
	}
}

func TestClaimThatProtectsNothingSaysSo(t *testing.T) {
	for _, inGit := range []bool{true, false} {
		t.Run(fmt.Sprint("git=", inGit), func(t *testing.T) {
			s := newSandbox(t)
			if inGit {
				s.git("init", "-q")
			}
			s.save("src/auth/token.go", "package auth\n")
			s.save("docs/api.md", "# API\n")
			s.ok("init", "docs")
			s.ok("consumer", "agent")

			s = s.in("docs")
			started := s.call("start", "agent", "--claim", "lib/** -- 2026-01-01", "--read", "src/**", "--read", "scr/**")
			assert.Regexp(t, `2026-01-01 .* matches nothing`, started.stderr)
			assert.Contains(t, started.stderr, "scr/** matches nothing")
			assert.NotContains(t, started.stderr, "src/**")
			run := s.start()
			assert.Contains(t, s.ok("claim", run, "src/** -- 2026-01-01"), "matches nothing")
			assert.Contains(t, s.ok("claim", run, "src/**"), "matches 1 file (src/auth/token.go).")
			assert.Contains(t, s.ok("claim", run, "docs"), "matches 1 document (docs/api.md).")
		})
	}
}

func TestChangesMadeWhileNobodyListensAreNotSkipped(t *testing.T) {
	s := seeded(t)
	first, second := s.start(), s.start()
	s.put("api.md", "# API\n\nTokens last two hours.\n")
	s.put("new.md", "Brand new.\n")
	for _, run := range []string{first, second} {
		news := s.ok("refresh", run)
		assert.Contains(t, news, "two hours")
		assert.Contains(t, news, "Brand new.")
		assert.Empty(t, s.ok("refresh", run))
	}
}

func TestNewConsumerIsNotSentHistoryAsNews(t *testing.T) {
	s := seeded(t)
	for i := range 5 {
		s.ok("put", "api.md", s.save("api.md", fmt.Sprintf("Report %d\n", i)), "--force", "-m", "Old news")
	}
	s.ok("subscribe", "latecomer", "api.md")
	d := decoded[delivery](t, s.ok("start", "latecomer", "--json"))
	assert.Contains(t, d.Packet, "Report 4")
	assert.NotRegexp(t, "Report [0-3]|Old news", d.Packet)
	assert.Equal(t, map[string]int{"api.md": 6}, d.Manifest.DocumentVersions)
}

func TestInstructionsOverTheBudgetAreNeverClipped(t *testing.T) {
	s := seeded(t)
	long := strings.Repeat("A rule.\n", 300) + "The last rule.\n"
	for _, id := range []string{"prompt.md", "project.md", "required.md"} {
		s.put(id, long)
	}
	s.ok("consumer", "agent", "--prompt", "prompt.md")
	s.ok("require", "project.md")
	s.ok("subscribe", "agent", "required.md", "--required")

	for _, o := range []outcome{s.call("start", "agent", "--budget", "6000"), s.call("run", "agent", "--budget", "6000", "--", "charter", "version")} {
		assert.Equal(t, exitError, o.code)
		assert.Empty(t, o.stdout)
		assert.Regexp(t, `\d+ (bytes )?(more|over)`, o.stderr)
	}
	assert.Equal(t, 3, strings.Count(s.ok("start", "agent", "--budget", "9000"), long))
}

// twoWorktrees has docs/api.md committed, in the folders main and linked.
func twoWorktrees(t *testing.T) (main, linked sandbox) {
	s := newSandbox(t)
	main, linked = s.in("main"), s.in("linked")
	main.save("docs/api.md", "Old\n")
	main.git("init", "-q")
	main.git("add", ".")
	main.git("commit", "-qm", "Start")
	main.git("worktree", "add", "-qb", "topic", linked.dir)
	return main, linked
}

func TestWorktreesAreOneProject(t *testing.T) {
	main, linked := twoWorktrees(t)
	main.ok("init")
	main.put("plan.md", "First\n")
	linked.put("plan.md", "Second\n")
	linked.ok("init")
	for _, s := range []sandbox{main, linked, linked.in("docs")} {
		assert.Equal(t, charter.Excerpt{DocumentID: "plan.md", Version: 2, Text: "Second\n"}, decoded[charter.Excerpt](t, s.ok("get", "plan.md", "--json")))
	}
}

func TestOutOfDateWorktreeChangesNoDocument(t *testing.T) {
	main, linked := twoWorktrees(t)
	main.ok("init", "docs")
	main.ok("subscribe", "agent", "docs")
	main.save("docs/api.md", "New\n")
	main.save("docs/added.md", "Added\n")
	before := main.ok("ls", "--json")

	run := linked.start()
	for _, args := range [][]string{
		{"init"}, {"init", "docs"}, {"init", "docs/api.md"}, {"status"}, {"get", "docs/api.md"}, {"refresh", run, "--full"}, {"check", run},
		{"submit", run, "--done"}, {"run", "agent", "--", "charter", "ls"}, {"verify"}, {"untrack", "docs"},
	} {
		linked.ok(args...)
		assert.Equal(t, before, main.ok("ls", "--json"), args)
	}
	saved, err := os.ReadFile(filepath.Join(main.dir, "docs", "api.md"))
	require.NoError(t, err)
	assert.Equal(t, "New\n", string(saved))
	assert.Empty(t, linked.git("status", "--porcelain"))
}
