//go:build unix

package doctest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// standIn returns the check that takes a command's place, or nil if it can run.
// The rule: a command runs unless it builds or tests Charter itself, never ends,
// or needs what lies outside the scratch folder.
func (s *session) standIn(args []string, store string) func() error {
	hasURL := strings.Contains(strings.Join(args, " ")+store, "://")
	switch program := args[0]; {
	case program == "go":
		return func() error { return checkGo(args[1:]) }
	case program == "charter" && (hasURL || len(args) > 1 && slices.Contains([]string{"serve", "ui", "mcp", "agent"}, args[1]) || slices.Contains(args, "--follow")):
		return func() error { return lo.T2(s.help(args[1:])).B }
	case program == "npm":
		return func() error {
			return lo.T2(os.Stat(filepath.Join(root, lo.NthOrEmpty(args, slices.Index(args, "--prefix")+1), "package-lock.json"))).B
		}
	case program == "letta" || hasURL:
		return func() error { return nil } // It is another project's, so only its syntax is checked.
	}
	return nil
}

// A session is a reader's shell, in a fresh clone of a small project.
type session struct {
	t          *testing.T
	bin, clone string
	env        []string
	shell      *interp.Runner
	printed    *os.File // The parts of a pipeline write to it at once.
	prepared   sync.Once
}

func newSession(t *testing.T, bin string) *session {
	home := t.TempDir()
	s := &session{t: t, bin: bin, clone: filepath.Join(home, "project"), env: []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + t.TempDir(), "GIT_CEILING_DIRECTORIES=" + home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Editor", "GIT_AUTHOR_EMAIL=editor@example.com", "GIT_COMMITTER_NAME=Editor", "GIT_COMMITTER_EMAIL=editor@example.com",
	}}
	s.printed = lo.Must(os.OpenFile(filepath.Join(home, "printed"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	t.Cleanup(func() { _ = s.printed.Close() })
	s.shell = lo.Must(interp.New(interp.Dir(home), interp.Env(expand.ListEnviron(s.env...)), interp.Params("-o", "pipefail"),
		interp.StdIO(nil, s.printed, s.printed), interp.ExecHandlers(s.intercept)))

	project := lo.Must(txtar.ParseFile(filepath.Join("testdata", "project.txtar")))
	require.NoError(t, txtar.Write(project, filepath.Join(home, "origin")))
	require.NoError(t, s.run(block{text: string(project.Comment)}))
	return s
}

var changing = regexp.MustCompile(`\b[0-9a-f]{7,}\b|last fired .*`) // ids, hashes and times

func (s *session) run(b block) error {
	script, err := syntax.NewParser().Parse(strings.NewReader(b.text), b.place)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	defer cancel()
	require.NoError(s.t, s.printed.Truncate(0))
	printed := func() string { return string(lo.Must(os.ReadFile(s.printed.Name()))) }
	for i, statement := range script.Stmts {
		command := b.text[statement.Pos().Offset():statement.End().Offset()]
		want := "0"
		if i == len(script.Stmts)-1 {
			want = cmp.Or(b.exit, want)
		}
		err := s.shell.Run(ctx, statement)
		got, exited := errors.AsType[interp.ExitStatus](err)
		if err != nil && !exited {
			return fmt.Errorf("%s: %w", command, err)
		}
		if strconv.Itoa(int(got)) != want {
			return fmt.Errorf("%s: exited %d, not %s:\n%s", command, int(got), want, printed())
		}
	}
	steady := func(text string) []string { return linesOf(changing.ReplaceAllString(text, "ID")) }
	here := lo.Must(filepath.EvalSymlinks(filepath.Dir(s.clone))) + "/" + filepath.Base(s.clone)
	if !standsIn(steady(b.output), steady(strings.ReplaceAll(printed(), here, "/home/you"))) {
		return fmt.Errorf("the page shows:\n%s\nbut the block printed:\n%s", b.output, printed())
	}
	return nil
}

func (s *session) intercept(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		call := interp.HandlerCtx(ctx)
		if check := s.standIn(args, call.Env.Get("CHARTER_STORE").String()); check != nil {
			s.t.Logf("checked, not run: %s", strings.Join(args, " "))
			if call.Stdin != nil {
				_, _ = io.Copy(io.Discard, call.Stdin) // What feeds it must not meet a closed pipe.
			}
			return check()
		}
		if args[0] == "charter" {
			// A page that does not begin by making a project takes one for granted.
			s.prepared.Do(func() {
				if !slices.Contains(args, "init") {
					lo.Must(s.charter("init", "docs", "specs"))
				}
			})
		}
		return next(ctx, args)
	}
}

// help has the command parse its flags, and do nothing.
func (s *session) help(args []string) (string, error) {
	end := lo.Ternary(slices.Contains(args, "--"), slices.Index(args, "--"), len(args))
	return s.charter(append(slices.Clone(args[:end]), "--help")...)
}

func (s *session) charter(args ...string) (string, error) {
	cmd := exec.CommandContext(s.t.Context(), filepath.Join(s.bin, "charter"), args...)
	cmd.Dir, cmd.Env = s.clone, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
	}
	return string(out), nil
}
