//go:build unix

package cli

import (
	"bufio"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

const patience, pollInterval = 20 * time.Second, 50 * time.Millisecond

// background starts charter, and returns its standard output.
func (s sandbox) background(args ...string) (*exec.Cmd, *bufio.Scanner) {
	cmd := s.command("charter", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(cmd.Environ(), "TMPDIR="+s.dir)
	stdout, err := cmd.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, cmd.Start())
	s.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd, bufio.NewScanner(stdout)
}

// working starts a run of work.md whose command lasts as long as the file "busy".
func (s sandbox) working(lease string) (cmd *exec.Cmd, run string) {
	s.put("work.md", workItem)
	s.save("busy", "")
	cmd, stdout := s.background("run", "agent", "--work", "work.md", "--lease", lease, "--",
		"sh", "-c", `echo Half > "$CHARTER_OUT/result.md"; echo $CHARTER_RUN; while test -e busy; do sleep 0.1; done`)
	require.True(s.t, stdout.Scan())
	return cmd, stdout.Text()
}

func TestWorkOfACrashedRunIsFreedAndTheRunFenced(t *testing.T) {
	s := seeded(t)
	cmd, crashed := s.working("500ms")
	require.NoError(t, cmd.Process.Kill())
	require.Eventually(t, func() bool { return s.call("start", "agent", "--work", "work.md").code == 0 }, patience, pollInterval)
	assert.Equal(t, 6, s.call("submit", crashed, "--done").code)
}

func TestSilentButLiveCommandKeepsItsWork(t *testing.T) {
	const lease = 2 * time.Second
	s := seeded(t)
	cmd, holder := s.working(lease.String())
	rival := s.start()
	for start := time.Now(); time.Since(start) < 2*lease; time.Sleep(lease / 4) {
		o := s.call("claim", rival, "work.md")
		require.Equal(t, 6, o.code)
		require.Contains(t, o.stderr, holder)
	}
	require.NoError(t, os.Remove(filepath.Join(s.dir, "busy")))
	require.NoError(t, cmd.Wait())
	s.ok("claim", rival, "work.md")
}

func TestSignalEndsTheCommandTheRunAndItsClaims(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			s := seeded(t)
			cmd, run := s.working("30m")
			require.NoError(t, cmd.Process.Signal(signal))
			assert.EqualError(t, cmd.Wait(), "exit status 1")
			assert.Equal(t, charter.Cancelled, decoded[charter.Explanation](t, s.ok("explain", run, "--json")).Run.Phase)
			assert.NotContains(t, s.ok("ls"), "result.md")
			s.start("--work", "work.md")
		})
	}
}

func TestFollowStreamsUntilInterrupted(t *testing.T) {
	s := seeded(t)
	cmd, lines := s.background("events", "--follow", "--json")
	for i, id := range []string{"api.md", "later.md"} {
		require.True(t, lines.Scan())
		e := decoded[charter.Event](t, lines.Text())
		assert.Equal(t, id, e.DocumentID)
		assert.EqualValues(t, i+1, e.Seq)
		s.put("later.md", "Later\n")
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.NoError(t, cmd.Wait())
}

func TestInterruptedDeliveryCountsAsUnseen(t *testing.T) {
	s := seeded(t)
	run := s.start("--budget", "4000000")
	s.put("api.md", strings.Repeat("More than a pipe holds.\n", 50_000))
	cmd, lines := s.background("refresh", run)
	require.True(t, lines.Scan())
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.EqualError(t, cmd.Wait(), "exit status 1")
	assert.Equal(t, 3, s.call("check", run).code)
}

func TestDeliveryThatNobodyReadsMovesNothing(t *testing.T) {
	outputs := map[string]func(s sandbox, args []string) *exec.Cmd{
		"reader gone": func(s sandbox, args []string) *exec.Cmd {
			reader, writer, err := os.Pipe()
			require.NoError(s.t, err)
			require.NoError(s.t, reader.Close())
			s.t.Cleanup(func() { _ = writer.Close() })
			cmd := s.command("charter", args...)
			cmd.Stdout = writer
			return cmd
		},
		"closed": func(s sandbox, args []string) *exec.Cmd {
			return s.command("sh", append([]string{"-c", `exec charter "$@" >&-`, "sh"}, args...)...)
		},
	}
	for name, unread := range outputs {
		t.Run(name, func(t *testing.T) {
			s := seeded(t)
			run := s.start()
			s.put("api.md", "# API\n\nTokens last two hours.\n")
			require.Equal(t, 5, s.call("submit", run, "--put", "api.md="+s.save("mine.md", "Mine\n")).code)
			cursors := s.ok("subscriptions", "--json")

			for _, args := range [][]string{
				{"refresh", run}, {"refresh", run, "--json"}, {"get", "api.md", "--run", run}, {"rebase", run}, {"start", "agent", "--claim", "api.md"},
			} {
				o := finish(unread(s, args))
				assert.Equal(t, exitError, o.code, args)
				assert.Contains(t, o.stderr, "not delivered", args)
			}
			assert.Equal(t, cursors, s.ok("subscriptions", "--json"))
			assert.Equal(t, 3, s.call("check", run).code)
			s.ok("claim", run, "api.md")
			assert.Contains(t, s.ok("refresh", run), "two hours")
			s.must(s.command("sh", "-c", "charter start agent >/dev/null"))
		})
	}
}

func TestFullStoreChangesNothing(t *testing.T) {
	s := seeded(t)
	s.save("big.md", strings.Repeat("More than there is room for.\n", 100_000))
	o := finish(s.command("sh", "-c", "ulimit -f 1024; exec charter put api.md big.md --force"))
	assert.Equal(t, exitError, o.code)
	assert.Contains(t, o.stderr, s.storePath())
	assert.Contains(t, o.stderr, "full")

	// A command's output outlives a store that has no room for it.
	o = finish(s.command("sh", "-c", `ulimit -f 1024; TMPDIR=$PWD exec charter run agent -- sh -c 'ln big.md "$CHARTER_OUT/api.md"'`))
	assert.Equal(t, exitError, o.code)
	_, kept, _ := strings.Cut(o.stderr, "kept in ")
	assert.FileExists(t, filepath.Join(strings.TrimSpace(kept), "out", "api.md"), o.stderr)

	assert.Contains(t, s.ok("get", "api.md"), "one hour")
	s.ok("verify")
}

func TestReadOnlyGitDirectoryIsNoReasonForASecondStore(t *testing.T) {
	for _, exists := range []bool{true, false} {
		t.Run(map[bool]string{true: "with a store", false: "without"}[exists], func(t *testing.T) {
			s := newSandbox(t)
			s.git("init", "-q")
			commands := [][]string{{"init"}}
			if exists {
				s.ok("init")
				s.ok("consumer", "agent")
				commands = [][]string{{"put", "plan.md", s.save("plan.md", "# Plan\n")}, {"start", "agent"}, {"init", "plan.md"}}
			}
			unprivileged := s.unprivileged()
			gitDir := filepath.Join(s.dir, ".git")
			chmodAll(t, gitDir, 0o555)
			t.Cleanup(func() { chmodAll(t, gitDir, 0o755) })

			for _, args := range commands {
				o := finish(unprivileged(args))
				assert.Equal(t, exitError, o.code, args)
				assert.Contains(t, o.stderr, filepath.Join(gitDir, "charter", storeFile))
				assert.Regexp(t, "write access|may write", o.stderr)
			}
			assert.NoDirExists(t, filepath.Join(s.dir, ownFolder))
		})
	}
}

func chmodAll(t *testing.T, root string, mode fs.FileMode) {
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, mode) }))
}

// unprivileged makes commands that permissions apply to. If the test runs as
// root, that means giving the sandbox, and a copy of charter, to another user.
func (s sandbox) unprivileged() func(args []string) *exec.Cmd {
	if os.Getuid() != 0 {
		return func(args []string) *exec.Cmd { return s.command("charter", args...) }
	}
	const nobody = 65534
	program := filepath.Join(s.dir, "charter")
	s.must(s.command("cp", s.command("charter").Path, program))
	require.NoError(s.t, filepath.WalkDir(filepath.Dir(s.dir), func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	return func(args []string) *exec.Cmd {
		cmd := s.command(program, args...)
		cmd.Env = append(cmd.Environ(), "HOME="+s.dir)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd
	}
}
