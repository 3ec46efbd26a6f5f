package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const relied = "Charter-Relied: "

// onTopic is a repository on a branch, with the hook, and docs/api.md tracked at main.
func onTopic(t *testing.T) sandbox {
	s := newSandbox(t)
	s = s.with("GIT_EDITOR=true", "GITHUB_ACTIONS=")
	s.git("init", "-q", "-b", "main")
	s.save("docs/api.md", "# API\n\n## Auth\n\nTokens last one hour.\n")
	s.git("add", "-A")
	s.at(-time.Hour).git("commit", "-qm", "Start")
	s.ok("init", "docs", "--ref", "main")
	s.ok("subscribe", "agent", "docs/")
	s.git("switch", "-qc", "topic")
	s.ok("install", "git")
	return s
}

// at sets git's clock off from the true time.
func (s sandbox) at(offset time.Duration) sandbox {
	date := fmt.Sprintf("@%d +0000", time.Now().Add(offset).Unix())
	return s.with("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
}

func (s sandbox) with(variables ...string) sandbox {
	s.env = slices.Concat(s.env, variables)
	return s
}

// commit returns the message as it was committed.
func (s sandbox) commit(flags ...string) string {
	s.t.Helper()
	s.git(append([]string{"commit", "-q", "--allow-empty"}, flags...)...)
	return strings.TrimSpace(s.git("log", "-1", "--format=%B"))
}

func (s sandbox) script(name, text string) {
	require.NoError(s.t, os.Chmod(filepath.Join(s.dir, s.save(name, text)), 0o755))
}

func TestHookWritesTrailersThatGitReads(t *testing.T) {
	s := onTopic(t)
	trailer := strings.TrimSpace(s.ok("receipt", s.start()))
	typing := s.with(`GIT_EDITOR=f() { { echo Typed; cat "$1"; } >"$1.new" && mv "$1.new" "$1"; }; f`)

	assert.Equal(t, "docs: mend\n\n"+trailer, s.commit("-m", "docs: mend"))
	assert.Equal(t, "#12 mend\n\n"+trailer, s.at(time.Minute).commit("-m", "#12 mend"))
	assert.Equal(t, "A\n\n---\n\nB\n\nFixes: 12\n"+trailer, s.commit("-m", "A\n\n---\n\nB\n\nFixes: 12"))
	assert.Equal(t, "A\n\nB\n\n"+trailer, s.commit("-m", "A", "-m", trailer, "-m", "B"))
	for i, comment := range []string{"#", ";", "auto"} {
		s.git("config", "core.commentChar", comment)
		s.git("add", s.save("notes.txt", fmt.Sprintln(trailer, i)))
		assert.Equal(t, "Typed\n\n"+trailer, typing.commit("-v"), comment)
	}
	assert.Equal(t, trailer, strings.TrimSpace(s.git("log", "-1", "--format=%(trailers)")))

	s.git("switch", "-q", "main")
	s.commit("-m", "Elsewhere")
	s.git("switch", "-q", "topic")
	s.git("merge", "-q", "--no-edit", "main")
	assert.Contains(t, s.git("log", "-1", "--format=%(trailers)"), trailer)
}

func TestEmptyMessageStillAbortsTheCommit(t *testing.T) {
	s := onTopic(t)
	s.start()
	s.git("add", s.save("template.txt", "Why:\n\n# Say why.\n"))
	before := s.git("rev-parse", "HEAD")
	for _, editor := range []string{"true", ":"} {
		for _, args := range [][]string{
			{"commit"}, {"commit", "-v"}, {"commit", "-s"}, {"commit", "-m", " "}, {"commit", "--cleanup=scissors"},
			{"-c", "core.commentChar=;", "commit", "-v"}, {"-c", "commit.template=template.txt", "commit"},
		} {
			assert.NotZero(t, finish(s.with("GIT_EDITOR="+editor).command("git", args...)).code, args)
		}
	}
	assert.Equal(t, before, s.git("rev-parse", "HEAD"))
}

func TestWhichRunsTheHookStamps(t *testing.T) {
	s := onTopic(t)
	s.git("worktree", "add", "-q", "-b", "other", "other")
	elsewhere := s.in("other").start()
	ended, open := s.start(), s.start()
	s.ok("cancel", ended)
	s.at(time.Minute).git("pull", "-q", "--rebase", ".", "main")

	first := s.at(2*time.Minute).commit("-m", "First")
	assert.Equal(t, 2, strings.Count(first, relied))
	assert.Contains(t, first, ended)
	assert.NotContains(t, first, elsewhere)
	assert.Equal(t, first, s.at(3*time.Minute).with("GIT_AUTHOR_DATE=").commit("--amend", "-m", "First"), "a new message keeps the receipts")

	second := s.at(4*time.Minute).commit("-m", "Second")
	assert.Contains(t, second, open)
	assert.NotContains(t, second, ended)

	s.git("switch", "-qc", "unrelated", "main")
	assert.NotContains(t, s.at(5*time.Minute).commit("-m", "Unrelated"), relied)

	s.git("switch", "-qc", "cut", "topic")
	assert.Contains(t, s.at(6*time.Minute).commit("-m", "On a branch that the run cut"), open)
	assert.Contains(t, s.at(7*time.Minute).commit("-m", "And again"), open)

	s.git("switch", "-q", "--detach", "main")
	assert.Contains(t, s.at(8*time.Minute).commit("-m", "Detached "+s.start()), relied)
}

func TestUncommittedWorkTakesItsRunToAnyBranch(t *testing.T) {
	s := onTopic(t).at(-time.Minute)
	s.git("config", "i18n.logOutputEncoding", "UTF-16")
	s.git("switch", "-q", "main")
	s.git("commit", "-q", "--allow-empty", "-m", "Move on")
	s.git("switch", "-q", "topic")
	var runs []string
	for _, move := range [][]string{{"switch", "-qc", "newer", "main"}, {"branch", "-m", "renamed"}, {"switch", "-q", "topic"}} {
		run := s.start()
		runs = append(runs, run)
		s.git(move...)
		s.git("commit", "-q", "--allow-empty", "-m", "Work")
		assert.Contains(t, s.git("cat-file", "commit", "HEAD"), run, move)
	}
	assert.NotContains(t, s.git("cat-file", "commit", "HEAD"), runs[1], "its work stayed on its branch")
}

func TestAcknowledgementIsNotCarriedToMoreWork(t *testing.T) {
	s := onTopic(t).at(0) // Commits of one second look like amended ones.
	s.start()
	s.commit("-m", "Work")
	s.git("switch", "-q", "main")
	s.git("commit", "-qnm", "Reverse", s.save("docs/api.md", "# API\n"))
	s.git("switch", "-q", "topic")
	s.commit("-m", "Reviewed", "-m", s.ok("ci", "--base", "main", "--ack"))
	s.ok("ci", "--base", "main")
	s.git("add", s.save("more.txt", "More.\n"))
	s.commit("-m", "More work")
	assert.Equal(t, 3, s.call("ci", "--base", "main").code)
}

func TestStampedReceiptUndoesNoAcknowledgement(t *testing.T) {
	s := onTopic(t)
	onMain := func(text string) {
		s.git("switch", "-q", "main")
		s.git("commit", "-qnm", "Edit", s.save("docs/api.md", text))
		s.git("switch", "-q", "topic")
	}
	onMain("# API\n\n## Auth\n\nOne hour.\n\n## Limits\n\nTen.\n")
	s.start("--read", "docs/api.md#Auth", "--read", "docs/api.md#Limits")
	s.git("add", s.save("work.txt", "Work.\n"))
	s.commit("-m", "Work")
	for _, limit := range []string{"Ten", "Six"} {
		onMain("# API\n\n## Auth\n\nTwo hours.\n\n## Limits\n\n" + limit + ".\n")
		s.commit("-m", "Reviewed", "-m", s.ok("ci", "--base", "main", "--ack"))
		s.ok("ci", "--base", "main")
	}
	s.git("merge", "-q", "--no-edit", "main")
	s.ok("ci", "--base", "main")
}

func TestReceiptOfASessionOnAStackedBranch(t *testing.T) {
	s := onTopic(t)
	const below = "# API\n\n## Auth\n\nTokens last two hours.\n"
	s.git("commit", "-qm", "Specify", s.save("docs/api.md", below))
	s.git("switch", "-qc", "above")
	file := filepath.Join(s.dir, "docs/api.md")
	hook := func(event, rest string) {
		cmd := s.command("charter", "hook", "claude-code")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": %q, "session_id": "one", "cwd": %q, %s}`, event, s.dir, rest))
		require.NotContains(t, s.must(cmd), `"deny"`)
	}
	hook("SessionStart", `"source": "startup"`)
	hook("PostToolUse", fmt.Sprintf(`"tool_name": "Read", "tool_input": {"file_path": %q}, "tool_response": {"type": "text", "file": `+
		`{"content": %q, "startLine": 1, "numLines": 6, "totalLines": 6}}`, file, below))
	hook("PostToolBatch", `"tool_calls": []`)

	const longer = below + "\n## Limits\n\nTen.\n"
	write := fmt.Sprintf(`"tool_name": "Write", "tool_use_id": "w", "tool_input": {"file_path": %q, "content": %q}`, file, longer)
	hook("PreToolUse", write)
	s.save("docs/api.md", longer)
	hook("PostToolUse", write)
	assert.Contains(t, s.commit("-am", "Add limits"), relied)
	s.ok("ci", "--base", "topic")

	s.git("switch", "-q", "topic")
	s.git("commit", "-qnm", "Specify again", s.save("docs/api.md", strings.Replace(below, "two", "three", 1)))
	s.git("switch", "-q", "above")
	assert.Equal(t, 3, s.call("ci", "--base", "topic").code)
}

func TestFirstCommitOfARepositoryIsStamped(t *testing.T) {
	s := newSandbox(t)
	s.git("init", "-q")
	s.git("add", s.save("docs/api.md", "# API\n"))
	s.ok("init", "docs")
	s.ok("subscribe", "agent", "docs/")
	s.ok("install", "git")
	run := s.start()
	assert.Contains(t, s.commit("-m", "Start"), relied+run)
}

func TestHookStopsNoCommit(t *testing.T) {
	s := onTopic(t)
	s.start()
	commit := func(s sandbox) string {
		o := finish(s.command("git", "commit", "-q", "--allow-empty", "-m", "Work"))
		require.Zero(t, o.code, o.stderr)
		return o.stderr
	}
	assert.Contains(t, commit(s.with(storeVariable+"=missing.db")), "without Charter's receipts")
	store := s.save(".git/charter/"+storeFile, strings.Repeat("not a database\n", 1000))
	assert.Contains(t, commit(s), "without Charter's receipts")
	require.NoError(t, os.RemoveAll(filepath.Join(s.dir, filepath.Dir(store))))
	assert.Empty(t, commit(s))

	if runtime.GOOS != "windows" {
		s.git("config", "charter.program", "gone")
		assert.Empty(t, commit(s.with("PATH="+strings.TrimSpace(s.git("--exec-path")))))
	}
}

func TestEarlierHookKeepsWorking(t *testing.T) {
	s := onTopic(t)
	s.start()
	s.git("config", "core.hooksPath", "my hooks")
	s.save("my hooks/shared.sh", `[ "$(basename "$0")" = commit-msg ] && ! grep -q -e Bad -e Charter "$1" && printf '\nChecked-by: hook\n' >>"$1"`)
	for _, earlier := range []string{
		"#!/usr/bin/env sh\n. \"$(dirname \"$0\")/shared.sh\"\n",
		"#!/bin/sh -e\n! grep -q Bad \"$1\" || false\nprintf '\\nChecked-by: hook\\n' >>\"$1\"\n",
		"grep -q Bad \"$1\" && exit 1\nprintf '\\nChecked-by: hook\\n' >>\"$1\"\n",
	} {
		s.script("my hooks/commit-msg", earlier)
		s.in("docs").ok("install", "git")
		assert.Contains(t, s.ok("install", "git"), "runs first")
		assert.Regexp(t, "^Good\n\nChecked-by: hook\n"+relied+".*$", s.commit("-m", "Good"))
		assert.NotZero(t, finish(s.command("git", "commit", "--allow-empty", "-m", "Bad")).code)

		s.ok("uninstall", "git")
		left, err := os.ReadFile(filepath.Join(s.dir, "my hooks/commit-msg"))
		require.NoError(t, err)
		assert.Equal(t, earlier, string(left))
		assert.NoFileExists(t, filepath.Join(s.dir, "my hooks/commit-msg.before-charter"))
	}

	s.ok("install", "git")
	s.script("my hooks/commit-msg", "#!/bin/sh\n# Written over Charter's.\n")
	assert.Contains(t, s.call("install", "git").stderr, "two hooks")
}

func TestEarlierHookThatIsALinkFindsItsFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	s := onTopic(t)
	s.ok("uninstall", "git")
	s.script("tools/check", "#!/bin/sh\ntest -f \"$(dirname \"$(realpath \"$0\")\")/check\"\n")
	require.NoError(t, os.Symlink("../../tools/check", filepath.Join(s.dir, ".git/hooks/commit-msg")))
	s.ok("install", "git")
	assert.Contains(t, s.commit("-m", "Work "+s.start()), relied)
}
