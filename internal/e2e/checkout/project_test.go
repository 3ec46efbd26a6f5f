//go:build unix

package checkout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const (
	api  = "# API\n\n## Auth\n\nA token lasts one hour.\n\n## Billing\n\nWe bill monthly.\n\n- [ ] Send receipts\n"
	auth = "package app\n\nfunc Renew(token string) string {\n\treturn token + \"renewed\"\n}\n\nfunc Revoke(token string) {\n\tprintln(\"revoked\", token)\n}\n"
	app  = "package app\n\nfunc Run() {\n\tprintln(\"running\")\n}\n"
)

// A project is a repository that tracks docs, and has source that nobody tracks.
type project struct {
	*charter.Charter
	t     *testing.T
	root  string
	calls int
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{t: t, root: filepath.Join(lo.Must(filepath.EvalSymlinks(t.TempDir())), "main")}
	for name, text := range map[string]string{"docs/api.md": api, "auth.go": auth, "app.go": app, "NOTES.md": api, ".gitignore": ".env\n"} {
		p.save(name, text)
	}
	p.sh(p.root, "git init -qb main && git add -A && git commit -qm Start")
	home := worktree.New(nil)
	p.Charter = charter.New(chartertest.SQLite(t), &charter.Options{Home: home})
	require.NoError(t, home.Track(t.Context(), p.Charter, p.root, "docs"))
	t.Cleanup(func() {
		_, err := p.Verify(context.WithoutCancel(t.Context()))
		assert.NoError(t, err)
	})
	return p
}

func (p *project) save(name, text string) {
	path := filepath.Join(p.root, name)
	require.NoError(p.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

func (p *project) text(name string) string {
	return string(lo.Must(os.ReadFile(filepath.Join(p.root, name))))
}

// replace is a person's save.
func (p *project) replace(name, from, to string) {
	require.Contains(p.t, p.text(name), from)
	p.save(name, strings.Replace(p.text(name), from, to, 1))
}

func (p *project) sh(dir, command string) string {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.root, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s: %s", command, out)
	return string(out)
}

// An agent sends the events of Claude Code.
type agent struct {
	*project
	dir, session, name string
	heard              string
}

type fields = map[string]any

func (p *project) agent() *agent { return p.agentIn(p.root) }

func (p *project) agentIn(dir string) *agent {
	p.calls++
	a := &agent{project: p, dir: dir, session: fmt.Sprint("s", p.calls)}
	a.send("SessionStart", fields{"source": "startup"})
	return a
}

func (p *project) agentOnBranch(branch string) *agent {
	p.sh(p.root, "git worktree add -q ../"+branch)
	return p.agentIn(filepath.Join(p.root, "..", branch))
}

func (a *agent) subagent() *agent {
	a.calls++
	sub := &agent{project: a.project, dir: a.dir, session: a.session, name: fmt.Sprint("a", a.calls)}
	sub.send("SubagentStart", nil)
	return sub
}

func (a *agent) state() charter.RunState {
	runs, err := a.Runs(a.t.Context(), charter.RunQuery{Session: "claude-code/" + a.session, Limit: 1})
	require.NoError(a.t, err)
	return runs[0]
}

type said struct {
	denied bool
	text   string
}

func (a *agent) send(event string, more fields) said {
	payload := fields{"hook_event_name": event, "session_id": a.session, "cwd": a.dir, "transcript_path": "/dev/null", "agent_id": a.name}
	maps.Copy(payload, more)
	var out bytes.Buffer
	open := func(context.Context, string) (*hook.Project, error) { return &hook.Project{Charter: a.Charter}, nil }
	require.NoError(a.t, hook.Serve(a.t.Context(), "claude-code", bytes.NewReader(lo.Must(json.Marshal(payload))), &out, hook.Options{Open: open}))
	var reply struct {
		Decision, Reason   string
		HookSpecificOutput struct{ PermissionDecision, PermissionDecisionReason, AdditionalContext string }
	}
	if out.Len() > 0 {
		require.NoError(a.t, json.Unmarshal(out.Bytes(), &reply))
	}
	own := reply.HookSpecificOutput
	s := said{reply.Decision == "block" || own.PermissionDecision == "deny", reply.Reason + own.PermissionDecisionReason + own.AdditionalContext}
	a.heard += s.text
	return s
}

// A call is a use of a tool, whose three moments a test can keep apart.
type call struct {
	agent   *agent
	payload fields
	act     func() (response fields)
}

func (a *agent) call(tool string, input fields, act func() fields) call {
	a.calls++
	return call{a, fields{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("t", a.calls)}, act}
}

func (c call) ask() said    { return c.agent.send("PreToolUse", c.payload) }
func (c call) make()        { c.payload["tool_response"] = c.act() }
func (c call) report() said { return c.agent.send("PostToolUse", c.payload) }

func (c call) run() said {
	if s := c.ask(); s.denied {
		return s
	}
	c.make()
	return c.report()
}

func (a *agent) shellCall(command string) call {
	return a.call("Bash", fields{"command": command}, func() fields { return fields{"stdout": a.sh(a.dir, command), "stderr": ""} })
}

func (a *agent) shell(command string) said { return a.shellCall(command).run() }

func (a *agent) editCall(name, from, to string) call {
	path := filepath.Join(a.dir, name)
	return a.call("Edit", fields{"file_path": path, "old_string": from, "new_string": to}, func() fields {
		before := string(lo.Must(os.ReadFile(path)))
		require.Contains(a.t, before, from)
		require.NoError(a.t, os.WriteFile(path, []byte(strings.Replace(before, from, to, 1)), 0o666))
		return fields{"originalFile": before}
	})
}

func (a *agent) edit(name, from, to string) said { return a.editCall(name, from, to).run() }

func (a *agent) writeCall(name, text string) call {
	path := filepath.Join(a.dir, name)
	return a.call("Write", fields{"file_path": path, "content": text}, func() fields {
		before, _ := os.ReadFile(path)
		require.NoError(a.t, os.WriteFile(path, []byte(text), 0o666))
		return fields{"originalFile": string(before)}
	})
}

func (a *agent) write(name, text string) said { return a.writeCall(name, text).run() }

// work is an edit that rests on nothing but prose.
func (a *agent) work() said { return a.write(fmt.Sprintf("work%d.txt", a.calls), "Done.\n") }

func (a *agent) stop() said { return a.send(lo.Ternary(a.name == "", "Stop", "SubagentStop"), nil) }

func (p *project) passes(s said, told ...string) {
	p.t.Helper()
	require.False(p.t, s.denied, s.text)
	for _, want := range told {
		assert.Contains(p.t, s.text, want)
	}
}

func (p *project) denies(s said, told ...string) {
	p.t.Helper()
	require.True(p.t, s.denied, s.text)
	p.passes(said{text: s.text}, told...)
}

func (p *project) silent(s said) {
	p.t.Helper()
	assert.Zero(p.t, s)
}

// script is a command that writes a file in a way that Charter cannot foresee.
func script(name, text string) string {
	return fmt.Sprintf("awk 'BEGIN { printf \"%s\" > \"%s\" }'", strings.NewReplacer("\n", `\n`, `"`, `\"`).Replace(text), name)
}
