package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/internal/cli"
	"github.com/charter/charter/internal/testkit/modeltest"
	"github.com/charter/charter/store/sqlite"
)

// TestMain puts the test binary on the PATH as both programs.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"charter": func() { os.Exit(cli.Main()) }, "charter-agent": main})
}

type (
	request  = modeltest.Request
	response = modeltest.Response
)

var (
	writePlan = modeltest.Calling("edit", `{"writes":[{"target":"plan.md","text":"Ship.\n","base":0}],"summary":"Draft"}`).Turn
	finish    = modeltest.Calling("finish", `{"summary":"Planned."}`).Turn
)

// A project has a planner, a mandatory rules.md and a work item.
type project struct {
	t      *testing.T
	c      *charter.Charter
	dir    string
	server *modeltest.Server
	// beforeSignal, if set, happens just ahead of the signal in [project.signalled].
	beforeSignal func()
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	st := lo.Must(sqlite.Open(t.Context(), filepath.Join(p.dir, "charter.db")))
	t.Cleanup(func() { assert.NoError(t, st.Close()) })
	p.c = charter.New(st, nil)
	p.put("rules.md", "Be brief.\n")
	p.put("work.md", "---\nkind: work\n---\nPlan.\n")
	require.NoError(t, p.c.Require(t.Context(), "rules.md"))
	lo.Must(p.c.SetConsumer(t.Context(), "planner", nil))
	return p
}

func (p *project) put(id, text string) {
	lo.Must(p.c.Put(p.t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true}))
}

func (p *project) serve(turns ...func(request) response) {
	p.server = modeltest.Serve(p.t, modeltest.InTurn(turns...))
}

// agent has a scratch home, a dummy key and nothing else in its environment. With
// no PATH, charter finds its second program beside itself.
func (p *project) agent(args ...string) *exec.Cmd {
	own := []string{"--store", "charter.db", "agent", "planner", "--model", "openai:scripted", "--base-url", p.server.URL}
	cmd := exec.CommandContext(p.t.Context(), "charter", append(own, args...)...)
	cmd.Dir, cmd.Env = p.dir, []string{"HOME=" + p.dir, "OPENAI_API_KEY=" + modeltest.Key, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func (p *project) run(cmd *exec.Cmd, code int) (stdout, stderr string) {
	p.t.Helper()
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	require.Equal(p.t, code, cmd.ProcessState.ExitCode(), "%v\n%s%s", err, &out, &errs)
	assert.NotContains(p.t, out.String()+errs.String(), modeltest.Key)
	return out.String(), errs.String()
}

func (p *project) state() charter.RunState {
	return lo.Must(p.c.Runs(p.t.Context(), charter.RunQuery{}))[0]
}

func TestItShowsStepsAsTheyHappen(t *testing.T) {
	p := newProject(t)
	p.serve(func(r request) response {
		p.put("rules.md", "Be exact.\n")
		return response{Text: "\x1b[2JDrafting.", Calls: writePlan(r).Calls}
	}, writePlan, finish)
	stdout, stderr := p.run(p.agent("--key-env", "OPENAI_API_KEY", "--work", "work.md", "--task", "Plan the release.", "--write", "plan.md"), 0)

	assert.Regexp(t, `(?s)Started run.*Step 1.*snapshot 2 documents.*[\d,]+ tokens in \(60 cached\), 7 out.*refresh-required: rules.md changed.*`+
		`Step 2.*news rules.md v2.*fresh: plan.md v1.*Step 3.*finish`, stderr)
	assert.NotContains(t, stderr, "\x1b")
	assert.Regexp(t, `^Run \w+ has ended \(completed\): 3 steps, [\d,]+ tokens in \(180 cached\), 21 out.\nPlanned.\n$`, stdout)
	assert.Contains(t, p.server.Requests()[0].Body, "Plan the release.")
	assert.Equal(t, modeltest.Key, p.server.Requests()[0].Key)
	assert.Equal(t, charter.DefaultBudget, p.state().Budget)
	assert.Equal(t, []string{"plan.md"}, p.state().Write)

	var stored bytes.Buffer
	lo.Must(p.c.Export(t.Context(), &stored))
	assert.NotContains(t, stored.String(), modeltest.Key)
}

func TestALimitLeavesTheRunToBeResumed(t *testing.T) {
	p := newProject(t)
	p.serve(writePlan, finish)
	stdout, stderr := p.run(p.agent("--max-steps", "1", "--key-env", "OPENAI_API_KEY", "--budget", "30000"), 1)
	assert.Contains(t, stdout, "--key-env OPENAI_API_KEY --budget 30000", "the command to go on with")
	assert.Contains(t, stderr, "limit of steps (1)")

	stdout, _ = p.run(p.agent("--json", "--resume", regexp.MustCompile(`--resume (\w+)`).FindStringSubmatch(stdout)[1]), 0)
	assert.JSONEq(t, `{"requestId":"`+p.state().ID+`","phase":"completed","status":"fresh","report":"Planned.","steps":1,
		"tokens":{"input":`+fmt.Sprint(p.server.Requests()[1].Tokens())+`,"cached":60,"output":7,"estimated":false}}`, stdout)
}

// signalled runs an agent that gets sig while it waits for its second reply.
func (p *project) signalled(sig os.Signal, code int, later ...func(request) response) {
	if runtime.GOOS == "windows" {
		p.t.Skip("this test needs Unix signals")
	}
	process, ended := make(chan *os.Process, 1), make(chan struct{})
	defer close(ended)
	p.serve(append([]func(request) response{writePlan, func(r request) response {
		if p.beforeSignal != nil {
			p.beforeSignal()
		}
		assert.NoError(p.t, (<-process).Signal(sig))
		<-ended
		return finish(r)
	}}, later...)...)
	cmd := p.agent("--work", "work.md")
	require.NoError(p.t, cmd.Start())
	process <- cmd.Process
	require.Error(p.t, cmd.Wait())
	require.Equal(p.t, code, cmd.ProcessState.ExitCode())
}

func TestCtrlCEndsTheRun(t *testing.T) {
	p := newProject(t)
	p.signalled(os.Interrupt, 1)
	assert.Equal(t, charter.Cancelled, p.state().Phase)
	assert.Empty(t, lo.Must(p.c.Claims(t.Context())))
}

func TestAKilledAgentResumesAndWritesOnce(t *testing.T) {
	p := newProject(t)
	p.signalled(os.Kill, -1, writePlan, finish)
	p.run(p.agent("--resume", p.state().ID), 0)
	assert.Contains(t, p.server.Requests()[2].Latest.String(), `plan.md (version 1): "Draft"`)
	assert.Len(t, lo.Must(p.c.History(t.Context(), "plan.md", 0, 0)), 1)
	assert.Equal(t, charter.Completed, p.state().Phase)
}

func TestARefusedKeyLeavesNoClaim(t *testing.T) {
	p := newProject(t)
	p.serve(response{Status: http.StatusUnauthorized}.Turn)
	_, stderr := p.run(p.agent("--work", "work.md", "--key-env", "OPENAI_API_KEY"), 1)
	assert.Contains(t, stderr, "401 Unauthorized: scripted fault for [key]")
	assert.Empty(t, lo.Must(p.c.Claims(t.Context())))
}

func TestACutPromptStopsTheAgent(t *testing.T) {
	p := newProject(t)
	p.put("rules.md", strings.Repeat("Be brief, and say why.\n", 2000))
	p.serve(response{Calls: writePlan(request{}).Calls, InputTokens: 4096}.Turn)
	_, stderr := p.run(p.agent("--work", "work.md"), 1)
	assert.Regexp(t, `cut the prompt: it counted 4096 tokens.*OLLAMA_CONTEXT_LENGTH`, stderr)
	assert.Empty(t, lo.Must(p.c.Claims(t.Context())))
}

func TestADeclinedStepShowsItsReason(t *testing.T) {
	p := newProject(t)
	p.serve(writePlan, response{Declined: "\x1b[2JNot this."}.Turn)
	stdout, stderr := p.run(p.agent("--model", "anthropic:scripted"), 1)
	assert.Regexp(t, `declined to answer: .*Not this. \(cyber\)`, stderr)
	assert.NotContains(t, stderr, "\x1b")
	assert.Contains(t, stdout, "--resume")
}

func TestAnotherServerGetsNoKeyUnasked(t *testing.T) {
	p := newProject(t)
	p.serve(modeltest.Calling("read", `{"target":"work.md"}`).Turn, response{End: modeltest.NoStream}.Turn)
	_, stderr := p.run(p.agent(), 1)
	assert.Empty(t, p.server.Requests()[0].Key)
	assert.Regexp(t, `(?s)work.md, version 1\n.*No key was sent.*--key-env`, stderr)
}

func TestCtrlCSparesARunThatWasResumedElsewhere(t *testing.T) {
	p := newProject(t)
	p.beforeSignal = func() {
		model := managed.ModelFunc(func(context.Context, managed.Prompt) (managed.Reply, error) {
			return managed.Reply{Text: "Thinking."}, nil
		})
		lo.Must(lo.Must(managed.Resume(t.Context(), p.c, p.state().ID, model, nil)).Step(t.Context()))
	}
	p.signalled(os.Interrupt, 1)
	assert.Equal(t, charter.Open, p.state().Phase)
}

func TestMistakesStartNoRun(t *testing.T) {
	p := newProject(t)
	p.serve()
	for args, want := range map[string]string{
		"--model=": "--model is missing", "--model=scripted": "anthropic:NAME", "--max-steps=0": "1 or more",
		"--key-env=" + modeltest.Key: "names no variable",
		"--resume=":                  "--resume is empty", "--resume=3f9a --work=work.md": "--work is for a new run",
	} {
		_, stderr := p.run(p.agent(strings.Fields(args)...), 2)
		assert.Contains(t, stderr, want)
	}
	assert.Empty(t, lo.Must(p.c.Runs(t.Context(), charter.RunQuery{})))
}

func TestCharterAloneSaysWhatToInstall(t *testing.T) {
	p := newProject(t)
	p.serve(finish)
	alone := func(args ...string) *exec.Cmd {
		cmd := p.agent(args...)
		cmd.Path = filepath.Join(p.dir, filepath.Base(cmd.Path))
		return cmd
	}
	installed := p.agent().Path
	require.NoError(t, os.Link(installed, alone().Path))

	_, stderr := p.run(alone(), 1)
	assert.Contains(t, stderr, "go install ")
	stdout, _ := p.run(alone("--help"), 0)
	assert.Contains(t, stdout, "--max-steps")

	onPath := alone()
	onPath.Env = append(onPath.Env, "PATH="+filepath.Dir(installed))
	p.run(onPath, 0)
}

func TestCharterLinksNoSDK(t *testing.T) {
	t.Parallel()
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../charter").Output()
	require.NoError(t, err)
	assert.NotRegexp(t, "anthropic-sdk-go|openai-go", string(linked))
}
