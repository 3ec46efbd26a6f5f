package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	oneHour  = "# API\n\n## Auth\n\nTokens last one hour.\n"
	twoHours = "# API\n\n## Auth\n\nTokens last two hours.\n"
	authCode = "package main\n\nfunc Renew(token string) string {\n\treturn token\n}\n\nfunc Invoice(cents int) int {\n\treturn cents\n}\n"
	callsIt  = "package main\n\nvar session = Renew(\"a\")\n"
)

// A team has main in the folder trunk, and topic in the sandbox's own.
type team struct {
	sandbox
	trunk sandbox
}

func newTeam(t *testing.T, tracking ...string) team {
	s := newSandbox(t).with("GIT_EDITOR=true", "GITHUB_ACTIONS=")
	for name, text := range map[string]string{"docs/api.md": oneHour, "README.md": "# Read me\n", "CLAUDE.md": "@STYLE.md\n", "STYLE.md": "Use tabs.\n", "auth.go": authCode} {
		s.save("trunk/"+name, text)
	}
	trunk := s.in("trunk")
	trunk.git("init", "-q", "-b", "main")
	trunk.git("add", "-A")
	trunk.commit("-m", "Start")
	trunk.ok(append([]string{"init"}, lo.CoalesceSliceOrEmpty(tracking, []string{"docs", "--ref", "main"})...)...)
	trunk.ok("install", "git")
	trunk.git("worktree", "add", "-qb", "topic", "../topic")
	return team{s.in("topic"), trunk}
}

func (w team) onMain(name, text string) {
	w.trunk.git("add", w.trunk.save(name, text))
	w.trunk.commit("-m", "Change "+name)
}

func (w team) commitAll(subject string) string {
	w.git("add", "-A")
	return w.commit("-m", subject)
}

func (w team) ci(code int) string {
	w.t.Helper()
	o := w.call("ci", "--base", "main")
	require.Equal(w.t, code, o.code, o.stdout+o.stderr+w.git("log", "main.."))
	return o.stdout
}

// A coder is a session of Claude Code, or a subagent of one.
type coder struct {
	sandbox
	id, agent string
	heard     string
}

func (s sandbox) coder(id string) *coder {
	c := &coder{sandbox: s, id: id}
	c.hook("SessionStart", map[string]any{"source": "startup"})
	return c
}

func (c *coder) hook(event string, fields map[string]any) string {
	cmd := c.command("charter", "hook", "claude-code")
	payload := lo.Assign(map[string]any{"hook_event_name": event, "session_id": c.id, "agent_id": c.agent, "cwd": c.dir}, fields)
	cmd.Stdin = strings.NewReader(string(lo.Must(json.Marshal(payload))))
	said := c.must(cmd)
	c.heard += said
	return said
}

// use repeats a call that is denied, as a model would.
func (c *coder) use(tool string, input map[string]any, act func() any) {
	call := map[string]any{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint(len(c.heard))}
	if strings.Contains(c.hook("PreToolUse", call), `"deny"`) {
		c.hook("PostToolBatch", nil)
		require.NotContains(c.t, c.hook("PreToolUse", call), `"deny"`)
	}
	c.hook("PostToolUse", lo.Assign(call, map[string]any{"tool_response": act()}))
	c.hook("PostToolBatch", nil)
}

func (c *coder) sh(command string) {
	c.use("Bash", map[string]any{"command": command}, func() any { return map[string]any{"stdout": c.must(c.command("sh", "-ec", command))} })
}

func (c *coder) write(name, text string) {
	c.use("Write", map[string]any{"file_path": filepath.Join(c.dir, name), "content": text}, func() any { return c.save(name, text) })
}

// work commits ttl.go from a session that has read the API.
func (w team) work() *coder {
	c := w.coder("first")
	c.sh("cat docs/api.md")
	c.write("ttl.go", "package main\n\nconst ttl = 1\n")
	require.Contains(w.t, w.commitAll("Add the lifetime"), "docs/api.md")
	return c
}

func TestASessionStampsOnlyItsOwnUncommittedEdits(t *testing.T) {
	w := newTeam(t)
	w.coder("reader").sh("cat docs/api.md")
	c := w.coder("worker")
	c.sh("cat README.md")
	c.write("a.txt", "One\nTwo\n")
	c.write("docs/new.md", "# New\n")
	c.sh("cat docs/api.md")
	c.hook("SessionEnd", nil)

	w.git("add", w.save("typo.txt", "Mended.\n"))
	assert.NotContains(t, w.commit("-m", "By hand"), relied)
	w.git("add", w.save("a.txt", "Zero\n  One\nTwo\n"))
	assert.Regexp(t, `^Mixed\n\n`+relied+`\w+ \w+ README.md\n.* docs/new.md$`, w.commit("-m", "Mixed"), "with no instructions, and no later read")
	assert.Contains(t, w.commitAll("A draft"), "README.md")

	for _, text := range []string{"Other\n", "One\nTwo\n"} {
		w.save("a.txt", text)
		assert.NotContains(t, w.commit("-am", "By hand again"), relied)
	}
	assert.Contains(t, w.ci(0), "has no receipt: By hand again")
	w.onMain("README.md", "# Read this\n")
	assert.Contains(t, w.ci(3), "+# Read this")
}

func TestWorkingMarkdownThatHasNotChangedHolds(t *testing.T) {
	w := newTeam(t)
	w.onMain("docs/guide.md", "---\nsupersedes: [README.md]\n---\n# Guide\n")
	w.git("merge", "-q", "main")
	c := w.coder("one")
	c.sh("cat README.md " + w.save("scratch.md", "# Ideas\n"))
	c.write("a.txt", "One\n")
	require.NoError(t, os.Remove(filepath.Join(w.dir, "scratch.md")))
	assert.Regexp(t, `^Work\n\n.* README.md$`, w.commitAll("Work"))
	w.ci(0)
}

func TestEditsAtAFolderHomeAreStamped(t *testing.T) {
	w := newTeam(t, "docs")
	w.sandbox = w.trunk
	w.git("switch", "-qc", "here")
	c := w.coder("one")
	c.sh("cat docs/api.md")
	c.write("docs/api.md", twoHours)
	assert.Contains(t, w.commit("-am", "Lengthen"), relied)
	w.ci(0)

	c.write("docs/api.md", oneHour)
	c.sh("git stash -q")
	events := strings.Split(w.ok("events", "--json"), `{"seq":`)
	last, _, _ := lo.FindLastIndexOf(events, func(e string) bool { return strings.Contains(e, "newVersion") })
	assert.Contains(t, last, `"actor":"claude-code"`, "its stash is no person's commit")
	assert.NotContains(t, last, `"commit"`)
}

func TestWhatASessionCommitsItselfIsItsEdit(t *testing.T) {
	w := newTeam(t)
	c := w.coder("one")
	c.sh("cat docs/api.md")
	w.save("generated.txt", "One\n")
	c.sh("git add -A && git commit -qm Generate")
	assert.Contains(t, w.git("log", "-1"), "docs/api.md")
	w.save("generated.txt", "Two\n")
	assert.NotContains(t, w.commit("-am", "By hand"), relied)
}

func TestAParentAnswersForItsSubagentsEdit(t *testing.T) {
	w := newTeam(t)
	parent := w.coder("one")
	parent.sh("cat docs/api.md")
	child := &coder{sandbox: w.sandbox, id: "one", agent: "helper"}
	child.hook("SubagentStart", nil)
	child.sh("cat README.md")
	child.write("a.txt", "One\n")
	child.hook("SubagentStop", nil)
	assert.Regexp(t, `^Work\n\n.* README.md\n.* docs/api.md$`, w.commitAll("Work"))
}

func TestBeingToldMendsNothing(t *testing.T) {
	w := newTeam(t)
	c := w.work()
	c.write("more.txt", "More\n")
	w.onMain("docs/api.md", twoHours)
	assert.Contains(t, c.hook("UserPromptSubmit", nil), "two hours")
	c.sh("git commit -q --amend -m Reword")
	w.ci(3)
	c.hook("SessionEnd", nil)
	c.hook("SessionStart", map[string]any{"source": "resume"})
	c.sh("git add -A && git commit -qm More")
	w.ci(3)
	c.sh("git reset -q --soft HEAD~2 && git commit -qm Squash")
	w.ci(3)
	c.write("ttl.go", "package main\n\nconst ttl = 2\n")
	w.commitAll("Two hours")
	w.ci(0)
}

func TestRewritingLosesNoReceipt(t *testing.T) {
	t.Parallel()
	const rebase = `GIT_SEQUENCE_EDITOR="sed -i.old '%s'" GIT_EDITOR="echo New >" git rebase -qi HEAD~3`
	for name, script := range map[string]string{
		"an amend with more":  "git reset -q --hard HEAD^; echo x >x; git add x; git commit -q --amend -m New",
		"an amend unverified": "git reset -q --hard HEAD^; git commit -qn --amend -m New",
		"a reword":            fmt.Sprintf(rebase, "2s/pick/reword/"),
		"a fixup":             fmt.Sprintf(rebase, "2s/pick/fixup/"),
		"a squash":            fmt.Sprintf(rebase, "2,3s/pick/squash/"),
		"a reset":             "git reset -q HEAD~3; git add -A; git commit -qm New",
		"a squashed merge":    "git switch -qc other main; git merge -q --squash topic; git commit -qm New",
	} {
		t.Run(name, func(t *testing.T) {
			w := newTeam(t)
			w.save("before.txt", "Before\n")
			w.commitAll("Before")
			w.work()
			w.save("after.txt", "After\n")
			w.commitAll("After")
			w.onMain("docs/api.md", twoHours)
			require.NoError(t, os.RemoveAll(filepath.Join(w.trunk.dir, ".git/charter")))
			w.trunk.ok("init", "docs") // As in a teammate's clone, no run can stamp again.

			w.must(w.command("sh", "-ec", script))
			assert.Contains(t, w.ci(3), "1 of 1 receipt")
			assert.Equal(t, 1, strings.Count(w.git("log", "main.."), relied))
			assert.Empty(t, w.git("status", "--porcelain"))
		})
	}
}

func TestASkippedCommitLeavesTheUpstreamAlone(t *testing.T) {
	w := newTeam(t)
	w.work()
	w.onMain("ttl.go", "package main\n\nconst ttl = 99\n")
	w.must(w.command("sh", "-ec", "git rebase -q main || git rebase --skip"))
	assert.Equal(t, w.git("rev-parse", "main"), w.git("rev-parse", "HEAD"))
}

func TestANewSessionIsToldAndCanMend(t *testing.T) {
	w := newTeam(t)
	w.work().hook("SessionEnd", nil)
	w.onMain("docs/api.md", twoHours)
	c := w.coder("second")
	assert.Regexp(t, `ttl\.go.*two hours`, c.heard)
	assert.Empty(t, strings.TrimSpace(c.hook("UserPromptSubmit", nil)), "it is told once")

	c.write("other.txt", "Other\n")
	w.commitAll("Unrelated")
	w.ci(3)
	c.sh("cat ttl.go")
	c.write("ttl.go", "package main\n\nconst ttl = 2\n")
	w.onMain("docs/api.md", strings.Replace(oneHour, "one hour", "a day", 1))
	assert.Contains(t, c.hook("UserPromptSubmit", nil), "a day")
	w.commitAll("Two hours")
	w.ci(3)
	c.write("ttl.go", "package main\n\nconst ttl = 24\n")
	assert.Contains(t, w.commitAll("A day"), "(by ")
	w.ci(0)
}

func TestReceiptsOfCode(t *testing.T) {
	t.Parallel()
	for name, tracking := range map[string][]string{"working": nil, "tracked": {"docs", "auth.go", "--ref", "main"}} {
		t.Run(name, func(t *testing.T) {
			w := newTeam(t, tracking...)
			c := w.coder("one")
			c.sh("cat auth.go")
			c.write("use.go", callsIt)
			assert.Regexp(t, `^Call\n\n`+relied+`\w+ uses auth.go Renew:\w{12}$`, w.commitAll("Call"))
			c.hook("SessionEnd", nil)

			w.onMain("auth.go", strings.Replace(authCode, "cents int", "cents int64", 1))
			assert.NotContains(t, w.ci(0), "Note")
			w.onMain("auth.go", strings.Replace(authCode, "return token", `return ""`, 1))
			assert.Contains(t, w.ci(0), "the body of auth.go#Renew has changed")
			w.onMain("auth.go", "package main\n")
			assert.Contains(t, w.ci(3), "-func Renew")
			w.onMain("moved.go", authCode)
			w.ci(0)
			w.onMain("moved.go", "package main\n")
			w.onMain("auth.go", strings.Replace(authCode, "token string", "token string, hours int", 1))
			w.git("rebase", "-q", "main")
			assert.Contains(t, w.ci(3), "+func Renew(token string, hours int)")

			w.commit("-m", "Reviewed", "-m", w.ok("ci", "--base", "main", "--ack"))
			assert.Contains(t, w.ci(0), "Acknowledged: the change to auth.go#Renew, by Test")
			w.git("reset", "-q", "--hard", "HEAD^")
			w.save("use.go", "package main\n\n// Renew is no longer called.\n")
			w.commitAll("Lapse")
			w.ci(0)
			w.git("reset", "-q", "--hard", "HEAD^")

			second := w.coder("two")
			assert.Contains(t, second.heard, "hours int")
			second.sh("cat use.go")
			second.write("use.go", strings.Replace(callsIt, `"a"`, `"a", 2`, 1))
			w.commitAll("Pass the hours")
			w.ci(0)
		})
	}
}

func TestTheBranchsOwnHeadBreaksNothing(t *testing.T) {
	w := newTeam(t)
	c := w.coder("one")
	c.sh("cat auth.go")
	own := strings.Replace(authCode, "token string", "token string, hours int", 1) + "\nfunc Fresh() {}\n"
	c.write("auth.go", own)
	c.write("use.go", callsIt+"\nvar f = Fresh\n")
	assert.NotContains(t, w.commitAll("Work"), "Fresh")
	w.ci(0)
	w.onMain("auth.go", own)
	w.ci(0)
	w.onMain("auth.go", strings.Replace(own, "hours", "days", 1))
	w.ci(3)
}
