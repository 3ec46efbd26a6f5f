package agenttest

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/cli"
	"github.com/charter/charter/internal/testkit/sandboxtest"
)

// TestMain lets the test binary be the charter command, under that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "charter" {
		os.Exit(cli.Main())
	}
	m.Run()
}

// installed returns the path of a file that npm has installed.
func installed(name string) string {
	return lo.Must(filepath.Abs(filepath.Join("testdata/programs/node_modules", name)))
}

// enter reports whether the test is in its sandbox, with all that it needs.
func enter(t *testing.T) bool {
	_, err := os.Stat(installed(".bin"))
	sandboxtest.Need(t, err == nil, "the agent programs: npm ci --ignore-scripts --prefix internal/e2e/agenttest/testdata/programs")
	sandboxtest.Node(t, 22)
	t.Parallel()
	return sandboxtest.Enter(t)
}

// A project is a git repository, on a machine with a scratch home.
type project struct {
	t    *testing.T
	home sandboxtest.Home
	dir  string
	// bin is first on PATH, and holds charter.
	bin string
}

func newProject(t *testing.T) *project {
	p := &project{t: t, home: sandboxtest.NewHome(t), dir: t.TempDir(), bin: t.TempDir()}
	require.NoError(t, os.Symlink(lo.Must(os.Executable()), filepath.Join(p.bin, "charter")))
	p.run("git", "init", "--quiet", "--initial-branch=main")
	return p
}

func (p *project) command(env []string, name string, args ...string) *exec.Cmd {
	cmd := p.home.Command(name, args...)
	cmd.Dir, cmd.Env = p.dir, slices.Concat(cmd.Env, env, []string{"PATH=" + p.bin + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"})
	return cmd
}

func (p *project) run(name string, args ...string) string {
	p.t.Helper()
	cmd := p.command(nil, name, args...)
	cmd.Stderr = p.t.Output()
	out, err := cmd.Output()
	require.NoError(p.t, err, "%s", out)
	return string(out)
}

func (p *project) charter(args ...string) string {
	p.t.Helper()
	return p.run(filepath.Join(p.bin, "charter"), args...)
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) saveAt(file, text string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(p.t, os.WriteFile(file, []byte(text), 0o644))
}

func (p *project) text(name string) string { return string(lo.Must(os.ReadFile(p.path(name)))) }

// change edits a file as a person would.
func (p *project) change(name, old, replacement string) {
	require.Contains(p.t, p.text(name), old)
	p.saveAt(p.path(name), strings.Replace(p.text(name), old, replacement, 1))
}

// patience bounds one step of a program, on a machine that may be busy.
const patience = 3 * time.Minute

// A session is a running program, whose model the test plays.
type session struct {
	program
	t      *testing.T
	model  *model
	exited chan error

	// last is the request that waits for a reply.
	last request
}

// start returns once the program has asked its model for the first step.
func (p *project) start(agent program) *session {
	p.t.Helper()
	s := &session{program: agent, t: p.t, exited: make(chan error, 1), model: &model{program: agent, requests: make(chan request), replies: make(chan reply)}}
	server := httptest.NewServer(s.model)
	cmd := agent.command(p, server.URL)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	require.NoError(p.t, cmd.Start())
	go func() {
		s.exited <- cmd.Wait()
		close(s.exited)
	}()
	p.t.Cleanup(func() {
		ended := <-s.exited // The end of the test kills it.
		server.CloseClientConnections()
		server.Close()
		if p.t.Failed() {
			p.t.Logf("%s ended (%v), having printed:\n%s", agent.name(), ended, &output)
		}
	})
	s.await()
	return s
}

// context is all that the model was last sent.
func (s *session) context() string { return strings.Join(s.last.texts, "\n") }

// do gives the model's reply, and returns what is new in the next request.
func (s *session) do(r reply) string {
	s.t.Helper()
	s.model.replies <- r
	return s.await()
}

func (s *session) await() (news string) {
	s.t.Helper()
	known := lo.CountValues(s.last.texts)
	select {
	case s.last = <-s.model.requests:
	case err := <-s.exited:
		require.FailNow(s.t, "the program exited before its work was done", "%s: %v", s.name(), err)
	case <-time.After(patience):
		require.FailNow(s.t, "the program did not come back to its model", s.name())
	}
	return strings.Join(lo.Filter(s.last.texts, func(text string, _ int) bool {
		known[text]--
		return known[text] < 0
	}), "\n")
}

// finish ends the model's turn, and expects the program to exit.
func (s *session) finish() {
	s.t.Helper()
	s.model.replies <- reply{text: "Done."}
	select {
	case err := <-s.exited:
		require.NoError(s.t, err)
	case r := <-s.model.requests:
		require.FailNow(s.t, "the agent was sent back to work", "%s: %q", s.name(), lo.Without(r.texts, s.last.texts...))
	case <-time.After(patience):
		require.FailNow(s.t, "the program did not exit", s.name())
	}
}
