package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"
	"go.yaml.in/yaml/v3"

	"github.com/charter/charter/internal/testkit/sandboxtest"
)

func TestUnderGitHubTextStaysText(t *testing.T) {
	const name, hostile = "docs/a,b 100%.md", "::error::forged\n##[error]forged\n```\n````\n<img src=x> [link](x) 100%0A\r::warning::forged\n"
	s := onTopic(t)
	s.start("--read", "docs/")
	s.commit("-m", "Work")
	s.git("switch", "-q", "main")
	s.git("add", s.save(name, "# A\n\n"+hostile))
	s.commit("-m", "``` <b>Add</b> ##[error]")
	s.git("switch", "-q", "topic")
	s = s.with("GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+s.save("summary.md", "Earlier.\n"))

	o := s.call("ci", "--base", "main")
	require.Equal(t, 3, o.code, o.stderr)
	first, _, _ := strings.Cut(o.stdout, "\n")
	token, stopped := strings.CutPrefix(first, "::stop-commands::")
	require.True(t, stopped)
	log, commands, _ := strings.Cut(o.stdout, "\n::"+token+"::\n")
	assert.Contains(t, log, "+::error::forged")
	assert.Regexp(t, `\A::error file=docs/a%2Cb 100%25.md,line=1,title=docs/ has changed::[^\r\n]*100%250A[^\r\n]*\n\z`, commands)

	o = s.call("ci", "--base", "main", "--json")
	assert.Contains(t, decoded[ciResult](t, o.stdout).Receipts[0].Changes[0].Diff, "##[error]")
	assert.NotContains(t, o.stdout, "##[")
	assert.Equal(t, commands, o.stderr)

	summary, err := os.ReadFile(filepath.Join(s.dir, "summary.md"))
	require.NoError(t, err)
	var page bytes.Buffer
	require.NoError(t, goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert(summary, &page))
	assert.Contains(t, page.String(), "<p>Earlier.</p>")
	assert.Contains(t, page.String(), "&lt;img src=x&gt; [link](x)")
	assert.NotRegexp(t, "<(img|a|b)[ >]", page.String())

	assert.Contains(t, s.ok("ci", "--base", "topic"), "::notice title=No receipts::")
}

// pullRequestBlocks returns the code blocks of docs/pull-requests.md in one language.
func pullRequestBlocks(t *testing.T, language string) (blocks []string) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "pull-requests.md"))
	require.NoError(t, err)
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		blocks = append(blocks, m[1])
	}
	return blocks
}

func TestWorkflowPassesActionlint(t *testing.T) {
	_, err := exec.LookPath("actionlint")
	sandboxtest.Need(t, err == nil, "actionlint: go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12")
	s := newSandbox(t)
	s.must(s.command("actionlint", s.save("charter.yml", pullRequestBlocks(t, "yaml")[0])))
}

// The jobs run in clones like their services', less the step that installs Charter.
func TestPullRequestManual(t *testing.T) {
	const longer = "# API\n\n## Auth\n\nTokens last two hours.\n"
	s := newSandbox(t)
	shell := func(s sandbox, script string) outcome { return finish(s.command("sh", "-ec", script)) }
	steps := pullRequestBlocks(t, "sh")
	setUp := shell(s, steps[0]+steps[1]+"cd ..; ln -s server origin.git; git clone -q --bare server fork.git")
	require.Zero(t, setUp.code, setUp.stderr)
	origin, work := s.in("server"), s.in("work")

	var github struct {
		On   []string
		Jobs map[string]struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	var gitlab map[string]struct{ Script []string }
	require.NoError(t, yaml.Unmarshal([]byte(pullRequestBlocks(t, "yaml")[0]), &github))
	require.NoError(t, yaml.Unmarshal([]byte(pullRequestBlocks(t, "yaml")[1]), &gitlab))
	action := lo.LastOrEmpty(github.Jobs["receipts"].Steps)
	// Only GitHub can evaluate the expression, so the jobs below are given its values.
	require.Equal(t, []string{"pull_request", "merge_group"}, github.On)
	require.Equal(t, "${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}", action.Env["BASE"])

	jobExits := func(code int, clone, script string, env ...string) {
		t.Helper()
		require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "ci")))
		require.Zero(t, shell(s, "git clone -q "+clone+" ci").code)
		o := shell(s.in("ci").with(append(env, "GITHUB_ACTIONS=")...), script)
		require.Equal(t, code, o.code, clone+"\n"+o.stdout+o.stderr)
		assert.NotContains(t, o.stdout, "no receipts")
	}
	jobsExit := func(code int) {
		t.Helper()
		for _, project := range []string{"origin", "fork"} {
			url := filepath.Join(s.dir, project+".git")
			work.git("push", "-qf", url, "HEAD")
			jobExits(code, "--single-branch -b sessions "+project+".git", strings.Join(gitlab["receipts"].Script[1:], "\n"),
				"CI_REPOSITORY_URL="+url, "CI_PROJECT_PATH="+project, "CI_MERGE_REQUEST_PROJECT_PATH=origin", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main")
		}
		jobExits(code, "-b sessions origin.git", action.Run, "BASE=origin/main")
	}
	queueExits := func(code int, ahead, text string) {
		t.Helper()
		origin.git("switch", "-qC", "queue", "main")
		origin.git("add", origin.save(ahead, text))
		origin.git("commit", "-qm", "Go first")
		previous := strings.TrimSpace(shell(origin, "git rev-parse HEAD").stdout)
		origin.git("merge", "-q", "--no-ff", "--no-edit", "sessions")
		origin.git("switch", "-q", "main")
		jobExits(code, "-b queue origin.git", action.Run, "BASE="+previous)
	}
	jobsExit(0)
	queueExits(0, "docs/plan.md", "# Plan\n")
	queueExits(3, "docs/api.md", longer)
	origin.git("commit", "-qm", "Lengthen tokens", origin.save("docs/api.md", longer))
	jobsExit(3)
	require.Zero(t, shell(work, "git fetch -q\n"+lo.LastOrEmpty(steps)).code)
	jobsExit(0)
	queueExits(0, "docs/plan.md", "# Plan\n")
}
