package hook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

const (
	api = `# API

What callers can count on, from the first request to the last invoice.

## Auth

Tokens last an hour.

They travel in a header.

Clients renew them by themselves.

## Billing

Invoices go out monthly.

## Limits

Ten requests a second.
`
	plan  = "# Plan\n\nNothing yet.\n"
	rules = "# Rules\n\nNever log a token.\n"
)

// A project is a git repository that tracks docs, and is verified when the test ends.
type project struct {
	*charter.Charter
	t     *testing.T
	dir   string
	store *watchedStore
	opts  hook.Options
}

// A watchedStore counts its locks, and has a clock that a test can put forward.
type watchedStore struct {
	charter.Store
	locks, ahead atomic.Int64
}

type lateReader struct {
	store.Tx
	ahead time.Duration
}

func (r lateReader) Project(ctx context.Context) (charter.Project, error) {
	p, err := r.Tx.Project(ctx)
	p.Now = p.Now.Add(r.ahead)
	return p, err
}

type readOnly struct{ store.Reader }

func (readOnly) Write(context.Context, charter.Batch) error { return os.ErrPermission }

func (s *watchedStore) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return s.Store.View(ctx, func(ctx context.Context, r store.Reader) error {
		return fn(ctx, lateReader{readOnly{r}, time.Duration(s.ahead.Load())})
	})
}

func (s *watchedStore) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	s.locks.Add(1)
	return s.Store.Update(ctx, func(ctx context.Context, tx store.Tx) error {
		return fn(ctx, lateReader{tx, time.Duration(s.ahead.Load())})
	})
}

func newProject(t *testing.T) *project {
	t.Parallel()
	return projectIn(t, chartertest.SQLite(t))
}

func projectIn(t *testing.T, st charter.Store) *project {
	p := untracked(t, st)
	require.NoError(t, worktree.New(nil).Track(t.Context(), p.Charter, p.dir, "docs"))
	return p
}

func untracked(t *testing.T, st charter.Store) *project {
	p := &project{t: t, dir: filepath.Join(lo.Must(filepath.EvalSymlinks(t.TempDir())), "main"), store: &watchedStore{Store: st}}
	open := func() *charter.Charter { return charter.New(p.store, &charter.Options{Home: worktree.New(nil)}) }
	p.Charter = open()
	p.opts.Open = func(context.Context, string) (*hook.Project, error) { return &hook.Project{Charter: open()}, nil }
	for name, text := range map[string]string{"docs/api.md": api, "docs/plan.md": plan, "docs/rules.md": rules, "main.go": "package main\n"} {
		p.save(name, text)
	}
	p.git("init", "-qb", "main")
	p.commit()
	t.Cleanup(func() {
		_, err := p.Verify(context.WithoutCancel(t.Context()))
		assert.NoError(t, err)
	})
	return p
}

// topic returns the project as it is seen from a new worktree, on a branch of that name.
func (p *project) topic() *project {
	const branch = "topic"
	other := *p
	other.dir = filepath.Join(filepath.Dir(p.dir), branch)
	p.git("worktree", "add", "-qb", branch, other.dir)
	return &other
}

func (p *project) git(args ...string) {
	p.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Owner", "-c", "user.email=owner@example.com"}, args...)...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", out)
}

func (p *project) commit() {
	p.git("add", "-A")
	p.git("commit", "-qm", "Change")
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) file(name string) string { return string(lo.Must(os.ReadFile(p.path(name)))) }

func (p *project) save(name, text string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	require.NoError(p.t, os.WriteFile(p.path(name), []byte(text), 0o666))
}

// change edits a file as a person would.
func (p *project) change(name, from, to string) {
	p.t.Helper()
	require.Contains(p.t, p.file(name), from)
	p.save(name, strings.Replace(p.file(name), from, to, 1))
}

func (p *project) requireRules() { require.NoError(p.t, p.Require(p.t.Context(), "docs/rules.md")) }

func (p *project) runs() []charter.RunState {
	return lo.Must(p.Runs(p.t.Context(), charter.RunQuery{}))
}

func (p *project) newest(id string) charter.Version {
	return lo.Must(p.History(p.t.Context(), id, 0, 1))[0]
}

// An object is a payload, or a part of one, as a program would send it.
type object = map[string]any

// heard is what a program makes of a hook's answer.
type heard struct {
	refused bool
	text    string
	raw     string
}

func (p *project) hook(program string, payload object) heard {
	p.t.Helper()
	h, err := p.tryHook(program, payload)
	require.NoError(p.t, err)
	return h
}

func (p *project) tryHook(program string, payload object) (heard, error) {
	var out bytes.Buffer
	err := hook.Serve(p.t.Context(), program, bytes.NewReader(lo.Must(json.Marshal(payload))), &out, p.opts)
	if out.Len() == 0 {
		return heard{}, err
	}
	var reply struct {
		Decision, Reason, Permission, AdditionalContext string
		Context                                         string `json:"additional_context"`
		Message                                         string `json:"user_message"`
		Followup                                        string `json:"followup_message"`
		Specific                                        struct {
			AdditionalContext, PermissionDecision, PermissionDecisionReason string
		} `json:"hookSpecificOutput"`
	}
	assert.NoError(p.t, json.Unmarshal(out.Bytes(), &reply))
	h := heard{
		refused: reply.Decision != "" || reply.Permission == "deny" || reply.Followup != "" || reply.Specific.PermissionDecision == "deny",
		text:    reply.Reason + reply.AdditionalContext + reply.Context + reply.Message + reply.Followup + reply.Specific.AdditionalContext + reply.Specific.PermissionDecisionReason,
		raw:     out.String(),
	}
	if program != "gemini" {
		assert.LessOrEqual(p.t, len(h.text), 9000)
	}
	return h, err
}

// An agent calls the hooks as Claude Code does, and uses its tools between them.
type agent struct {
	*project
	session, subagent string
}

func (p *project) agent(session string) agent {
	a := agent{project: p, session: session}
	a.fire("SessionStart", object{"source": "startup"})
	return a
}

func (a agent) payload(event string, fields object) object {
	payload := lo.Assign(object{"hook_event_name": event, "session_id": a.session, "cwd": a.dir}, fields)
	if a.subagent != "" {
		payload["agent_id"] = a.subagent
	}
	return payload
}

func (a agent) fire(event string, fields object) heard {
	a.t.Helper()
	return a.hook("claude-code", a.payload(event, fields))
}

func (a agent) run() *charter.Run {
	session := "claude-code/" + a.session + lo.Ternary(a.subagent == "", "", "/"+a.subagent)
	return a.RunOf(lo.Must(a.Runs(a.t.Context(), charter.RunQuery{Session: session}))[0])
}

func (a agent) explain() charter.Explanation { return lo.Must(a.run().Explain(a.t.Context())) }

// use runs a tool between its two hooks, unless the first denies it.
func (a agent) use(tool string, input object, work func() object) heard {
	a.t.Helper()
	before := a.fire("PreToolUse", object{"tool_name": tool, "tool_input": input})
	if before.refused {
		return before
	}
	after := a.fire("PostToolUse", object{"tool_name": tool, "tool_input": input, "tool_response": work()})
	after.text = before.text + after.text
	return after
}

func (a agent) read(name string) heard {
	a.t.Helper()
	return a.use("Read", object{"file_path": a.path(name)}, func() object { return readResponse(a.file(name)) })
}

func readResponse(text string) object {
	lines := strings.Count(text, "\n") + 1
	return object{"type": "text", "file": object{"content": text, "startLine": 1, "numLines": lines, "totalLines": lines}}
}

func (a agent) editInput(name, from, to string) object {
	return object{"file_path": a.path(name), "old_string": from, "new_string": to}
}

func (a agent) edit(name, from, to string) heard {
	a.t.Helper()
	return a.use("Edit", a.editInput(name, from, to), func() object { a.change(name, from, to); return nil })
}

func (a agent) write(name, text string) heard {
	a.t.Helper()
	return a.use("Write", object{"file_path": a.path(name), "content": text}, func() object { a.save(name, text); return nil })
}

func (a agent) editCode() heard {
	a.t.Helper()
	return a.edit("main.go", "package main", "package main ")
}

func (a agent) shell(command string) heard {
	a.t.Helper()
	return a.use("Bash", object{"command": command}, func() object {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = a.dir
		out, _ := cmd.Output()
		return object{"stdout": string(out)}
	})
}

func (a agent) step() heard {
	a.t.Helper()
	return a.fire("PostToolUse", object{"tool_name": "WebSearch"})
}

func denied(t *testing.T, h heard, words ...string) {
	t.Helper()
	require.True(t, h.refused, "it was allowed, and heard: %s", h.text)
	for _, word := range words {
		assert.Contains(t, h.text, word)
	}
}

func allowed(t *testing.T, h heard) {
	t.Helper()
	require.False(t, h.refused, h.text)
}

func silent(t *testing.T, h heard) {
	t.Helper()
	require.Empty(t, h.text)
}
