package hook_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// diverge commits other texts of some files to main and to the branch topic.
func (p *project) diverge(names ...string) {
	for _, side := range []*project{p.topic(), p} {
		for _, name := range names {
			side.save(name, side.file(name)+side.dir+"\n")
		}
		side.commit()
	}
}

// conflict runs a command of git's that is to stop at a conflict.
func (p *project) conflict(args ...string) {
	p.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Owner", "-c", "user.email=owner@example.com"}, args...)...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, _ := cmd.CombinedOutput()
	require.Contains(p.t, string(out), "CONFLICT")
}

func TestAMovedFolderStopsOnlyThoseWhoRelyOnIt(t *testing.T) {
	p := newProject(t)
	reader, other := p.agent("reader"), p.agent("other")
	reader.read("docs/api.md")
	require.NoError(t, os.Rename(p.path("docs"), p.path("manual")))
	denied(t, reader.editCode(), "docs/api.md", "missing")
	allowed(t, other.editCode())
	allowed(t, p.agent("late").editCode())

	require.NoError(t, os.Rename(p.path("manual"), p.path("docs")))
	allowed(t, reader.write("new.go", "package main\n"))
}

func TestARemovedHomeWorktreeStopsOnlyThoseWhoRelyOnIt(t *testing.T) {
	t.Parallel()
	p := untracked(t, chartertest.SQLite(t))
	home := p.topic()
	require.NoError(t, worktree.New(nil).Track(t.Context(), p.Charter, home.dir, "docs"))
	reader, other := p.agent("reader"), p.agent("other")
	reader.read("docs/api.md")
	p.git("worktree", "remove", home.dir)
	denied(t, reader.editCode(), "docs/api.md", "missing")
	assert.Contains(t, other.step().text, "its home is missing")
	allowed(t, other.editCode())
	allowed(t, p.agent("late").editCode())
}

func TestReadingAFileThatCannotBeADocumentStopsNothing(t *testing.T) {
	p := newProject(t)
	p.save("docs/old.md", "Caf\xe9.\n")
	p.save("docs/plan.md", "Th\xe9.\n")
	a := p.agent("one")
	silent(t, a.shell("cat docs/*.md"))
	assert.Contains(t, a.read("docs/old.md").text, "docs/old.md cannot be a document")
	silent(t, a.read("docs/old.md"))
	allowed(t, a.editCode())

	p.change("docs/api.md", "an hour", "two hours")
	denied(t, a.editCode(), "+Tokens last two hours.")
}

func TestAConflictHoldsBackOnlyItsFileAndItsReadersAreTold(t *testing.T) {
	p := newProject(t)
	p.diverge("docs/plan.md", "docs/rules.md", "main.go")
	p.requireRules()
	planner, other := p.agent("planner"), p.agent("other")
	planner.read("docs/plan.md")
	other.read("docs/api.md")
	p.conflict("merge", "topic")

	assert.Contains(t, planner.step().text, "held back: changes to docs/plan.md")
	silent(t, planner.step())
	assert.NotContains(t, other.step().text, "docs/plan.md")
	p.change("docs/api.md", "an hour", "two hours")
	denied(t, other.editCode(), "+Tokens last two hours.")

	mender := agent{project: p, session: "mender"}
	assert.Contains(t, mender.fire("SessionStart", nil).text, "held back: changes to docs/rules.md")
	mender.read("docs/plan.md")
	allowed(t, mender.write("docs/plan.md", "# Plan\n\nSettled.\n"))
	p.git("add", "docs/plan.md")
	denied(t, planner.editCode(), "Settled.")
}

func TestAgentsAreToldOfEachRebaseThatPausesTheImports(t *testing.T) {
	p := newProject(t)
	p.diverge("main.go")
	a := p.agent("one")
	for range 2 {
		p.conflict("rebase", "topic")
		assert.Contains(t, a.step().text, "middle of a rebase")
		silent(t, a.write("other.go", "package main\n"))
		p.git("rebase", "--abort")
		silent(t, a.step())
	}
}
