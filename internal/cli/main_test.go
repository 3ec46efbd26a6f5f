package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

// TestMain puts the test binary on the PATH as charter.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"charter": func() { os.Exit(Main()) }})
}

// cleanEnv keeps the developer's own git settings and Charter project out of the tests.
var cleanEnv = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
	"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com", storeVariable + "=", runVariable + "=", "NO_COLOR=",
	"CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "COPILOT_HOME=", "GORACE=atexit_sleep_ms=0",
}

// TestScripts runs testdata/script. Besides testscript's own commands there are:
//
//	exits CODE PROGRAM ARG...  runs it, and checks the exit code
//	capture NAME PATTERN       sets NAME to the pattern's first group, in the last output
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, append(slices.Clone(cleanEnv), "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir))...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exited %d, want %s", code, args[0])
	}
	if stdout := ts.ReadFile("stdout"); slices.Contains(args, "--json") && stdout != "" {
		var object map[string]json.RawMessage
		ts.Check(json.Unmarshal([]byte(stdout), &object))
		if strings.Contains(strings.ReplaceAll(stdout, `"manifest":null`, ""), `":null`) {
			ts.Fatalf("the JSON holds a null")
		}
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if found == nil {
		ts.Fatalf("no output matches %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

// A sandbox is a folder in which a test calls the command.
type sandbox struct {
	t   *testing.T
	dir string
	env []string
}

type outcome struct {
	code           int
	stdout, stderr string
}

func newSandbox(t *testing.T) sandbox {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return sandbox{t, dir, slices.Concat(os.Environ(), cleanEnv, []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir), "HOME=" + t.TempDir()})}
}

// seeded has the document api.md, and a consumer "agent" that is told of all.
func seeded(t *testing.T) sandbox {
	s := newSandbox(t)
	s.ok("init")
	s.put("api.md", "# API\n\nTokens last one hour.\n")
	s.ok("subscribe", "agent", "**")
	return s
}

func (s sandbox) in(dir string) sandbox {
	s.dir = filepath.Join(s.dir, dir)
	return s
}

func (s sandbox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func finish(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	if cmd.Stderr = &stderr; cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return outcome{-1, "", err.Error()}
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (s sandbox) call(args ...string) outcome { return finish(s.command("charter", args...)) }

func (s sandbox) must(cmd *exec.Cmd) string {
	s.t.Helper()
	o := finish(cmd)
	require.Zero(s.t, o.code, "%v: %s%s", cmd.Args, o.stdout, o.stderr)
	return o.stdout
}

func (s sandbox) ok(args ...string) string {
	s.t.Helper()
	return s.must(s.command("charter", args...))
}

func (s sandbox) git(args ...string) string {
	s.t.Helper()
	return s.must(s.command("git", args...))
}

// save writes a file, and returns its name.
func (s sandbox) save(name, text string) string {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o644))
	return name
}

func (s sandbox) put(id, text string) { s.ok("put", id, s.save("input.tmp", text), "--force") }

func (s sandbox) start(flags ...string) string {
	return decoded[delivery](s.t, s.ok(append([]string{"start", "agent", "--json"}, flags...)...)).RequestID
}

func decoded[T any](t *testing.T, output string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(output), &value), output)
	return value
}
