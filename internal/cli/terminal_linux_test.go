package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A terminal is the person's end of a pseudo-terminal that charter runs in.
type terminal struct {
	*os.File
	t   *testing.T
	cmd *exec.Cmd
}

func (s sandbox) onTerminal(args ...string) terminal {
	outer, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(s.t, err)
	require.NoError(s.t, unix.IoctlSetPointerInt(int(outer.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(outer.Fd()), unix.TIOCGPTN)
	require.NoError(s.t, err)
	inner, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(s.t, err)

	cmd := s.command("charter", args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(cmd.Environ(), "TERM=xterm"), inner, inner, inner
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(s.t, cmd.Start())
	require.NoError(s.t, inner.Close())
	watchdog := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	s.t.Cleanup(func() {
		watchdog.Stop()
		_ = outer.Close()
	})
	return terminal{outer, s.t, cmd}
}

// await returns what is shown up to the text.
func (term terminal) await(text string) string {
	var shown strings.Builder
	for !strings.HasSuffix(shown.String(), text) {
		_, err := io.CopyN(&shown, term, 1)
		require.NoError(term.t, err, shown.String())
	}
	return strings.TrimSuffix(shown.String(), text)
}

func (term terminal) press(keys string) {
	_, err := term.WriteString(keys)
	require.NoError(term.t, err)
}

func (term terminal) finish() outcome {
	shown, _ := io.ReadAll(term) // It ends with an error, once the other end is closed.
	_ = term.cmd.Wait()
	return outcome{code: term.cmd.ProcessState.ExitCode(), stdout: string(shown)}
}

func TestColourAndProgressAreForTerminalsOnly(t *testing.T) {
	s := seeded(t)
	for i := range 2 * longImport {
		s.save(fmt.Sprintf("%s/%d.md", []string{"shown", "silent"}[i%2], i), "Text\n")
	}
	assert.Empty(t, s.call("init", "silent").stderr)
	assert.Contains(t, s.onTerminal("init", "shown").finish().stdout, "Importing")

	assert.NotContains(t, s.ok("status"), "\x1b")
	assert.Contains(t, s.onTerminal("status").finish().stdout, "\x1b[1m")
	s.env = append(s.env, "NO_COLOR=1")
	assert.NotContains(t, s.onTerminal("status").finish().stdout, "\x1b")
}

func TestCommandCanAskThePersonAtTheTerminal(t *testing.T) {
	s := seeded(t)
	term := s.onTerminal("run", "agent", "--out", "answer.md", "--", "sh", "-c", `echo Ready? >&2; read answer </dev/tty; echo "$answer"`)
	term.await("Ready?")
	term.press("Yes\n")
	assert.Zero(t, term.finish().code)
	assert.Equal(t, "Yes\n", s.ok("get", "answer.md"))
}

const ctrlC = "\x03"

func TestCtrlCEndsAChildThatIgnoresIt(t *testing.T) {
	s := seeded(t)
	// A shell's background job ignores Ctrl-C, and here the hangup too.
	term := s.onTerminal("run", "agent", "--claim", "api.md", "--", "sh", "-c", `trap '' HUP; sleep 60 >/dev/null 2>&1 & sleep 1; echo "child=$!;"; wait`)
	term.await("child=")
	child, err := strconv.Atoi(term.await(";"))
	require.NoError(t, err)
	term.press(ctrlC)

	o := term.finish()
	assert.Equal(t, exitError, o.code)
	assert.Contains(t, o.stdout, "interrupted")
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child))
	assert.Regexp(t, `^$|\) Z `, string(stat), "the child lives on")
	assert.Contains(t, s.ok("runs"), "cancelled")
	s.start("--claim", "api.md")
}

func TestCtrlCEndsAPutThatAwaitsItsText(t *testing.T) {
	s := seeded(t)
	term := s.onTerminal("put", "api.md", "--force")
	term.await("Ctrl-D")
	term.press("Half a line\n" + ctrlC)
	assert.Equal(t, exitError, term.finish().code)
	assert.Contains(t, s.ok("get", "api.md"), "one hour")
}
