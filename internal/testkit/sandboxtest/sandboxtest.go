// Package sandboxtest runs other people's programs in tests, with a scratch
// home, an empty environment, and no network but loopback.
//
// Where that cannot be had a test is skipped or, when CI=true, fails.
package sandboxtest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
)

// insideVariable marks the copy of the test binary that is in the sandbox.
const insideVariable = "CHARTER_TEST_SANDBOX"

// unshare's arguments, before the command. With a namespace for processes too,
// nothing outlives the test.
var unshare = []string{
	"--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc",
	"sh", "-c", `PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"`, "sh",
}

// Need skips the test unless ok, and says what it needs.
func Need(t testing.TB, ok bool, what string) {
	t.Helper()
	if !ok {
		require.NotEqual(t, "true", os.Getenv("CI"), "this test needs %s", what)
		t.Skipf("this test needs %s", what)
	}
}

// Node needs the node on PATH to be of a major version, or later.
func Node(t testing.TB, major int) {
	t.Helper()
	check := fmt.Sprintf("process.exitCode = parseInt(process.versions.node) >= %d ? 0 : 1", major)
	Need(t, exec.CommandContext(t.Context(), "node", "--eval", check).Run() == nil, fmt.Sprintf("Node %d or later on PATH", major))
}

// Enter runs the calling top-level test again in a sandbox, where the servers
// that it starts share a loopback with its programs. It reports whether this is
// that run:
//
//	if !sandboxtest.Enter(t) {
//		return
//	}
//
// Call it after [Need] and [Node], so that a skip shows.
func Enter(t *testing.T) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		return true
	}
	Need(t, exec.CommandContext(t.Context(), "unshare", append(unshare, "true")...).Run() == nil, "Linux, with unshare, ip and user namespaces")
	self, err := os.Executable()
	require.NoError(t, err)
	args := slices.Concat(unshare, []string{self, "-test.v", "-test.run=^" + regexp.QuoteMeta(t.Name()) + "$" + chosenSubtests()})
	if deadline, ok := t.Deadline(); ok {
		// The inner test times out first, and says where it was stuck.
		args = append(args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	cmd := exec.CommandContext(t.Context(), "unshare", args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), insideVariable+"=1"), t.Output(), t.Output()
	require.NoError(t, cmd.Run(), "the test failed in its sandbox")
	return false
}

// chosenSubtests returns what follows the test's name in -run, with its slash.
func chosenSubtests() string {
	_, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	return lo.Ternary(ok, "/"+subtests, "")
}

// A Home is a scratch home folder, which is removed after the test.
type Home struct {
	Dir string

	t    testing.TB
	temp string
}

// NewHome returns an empty home. The test must have called [Enter].
func NewHome(t testing.TB) Home {
	t.Helper()
	require.NotEmpty(t, os.Getenv(insideVariable), "call sandboxtest.Enter first")
	return Home{Dir: t.TempDir(), t: t, temp: t.TempDir()}
}

// Command starts in the home, has only HOME, TMPDIR and PATH in its environment,
// and is killed when the test ends.
func (h Home) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), name, args...)
	cmd.Env = []string{"HOME=" + h.Dir, "TMPDIR=" + h.temp, "PATH=" + os.Getenv("PATH")}
	cmd.Dir, cmd.WaitDelay = h.Dir, time.Second
	return cmd
}
