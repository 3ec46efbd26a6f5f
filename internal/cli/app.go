// Package cli is the charter command. It holds no rule: it parses, calls the
// library, and presents.
//
// A command is a method of [app] that returns a *cobra.Command, listed in root.go.
//
// Opening. RunE: a.withProject(fn) hands fn the existing project, and
// a.withRun(fn) the run that the first argument names. A command that may create
// the store calls a.open(ctx, createStore) itself, and one that changes a setting
// does so through a.changeSettings. After opening, a.store is the
// store, a.home its tracked files and a.location its name; Main closes it. The
// context ends on Ctrl-C and SIGTERM.
//
// Printing. a.print(ctx, value, func(p *page)) writes value as one JSON object
// under --json, and otherwise the page. A page makes whatever it is given
// harmless to a terminal. Wrap a slice in list so that it is never null.
// a.remark writes a page to standard error, and a.write exact bytes to standard output.
//
// Failing. Return the error. A *charter.RefusalError is printed as a note or as
// JSON and exits 3 to 6, one from usagef exits 2, and any other exits 1. What an
// agent must not do starts with a.forbidInRun, which is a rejection while
// CHARTER_RUN is set.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"os/user"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
)

const (
	storeVariable = "CHARTER_STORE"
	runVariable   = "CHARTER_RUN"
)

const (
	exitError = 1
	exitUsage = 2
)

var exitCodes = map[charter.Status]int{
	charter.RefreshRequired: 3,
	charter.RebaseRequired:  4,
	charter.Conflict:        5,
	charter.Rejected:        6,
}

// app is the state of one invocation.
type app struct {
	storeFlag string
	json      bool

	// began tells a command's own errors from cobra's, which are all about usage.
	began bool
	// openModel is set only in the program that links the model SDKs.
	openModel modelOpener
	// heed, if set, takes the warnings that would go to standard error.
	heed func(message string)

	location location
	store    charter.Store
	home     *worktree.Home

	settings teamSettings
	// settingsFault says why the settings file could not be adopted when the store was opened.
	settingsFault error
	// unfollow, if set, ends the watch on that file.
	unfollow func()
}

// Main runs the command in os.Args, and returns its exit code.
func Main() int {
	putOffCollection()
	return new(app).main(os.Args[1:])
}

// putOffCollection lets the heap reach 32 MiB before it is first collected. Most
// commands end before that, and would spend a tenth of their time on collections.
func putOffCollection() {
	const percent = 800 // The least heap is 4 MiB at 100.
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(percent)
		runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

func (a *app) main(args []string) int {
	if isPlainHook(args) {
		return a.hookMain(args[1])
	}
	ctx, stop := signal.NotifyContext(context.Background(), interruptions()...)
	defer stop()
	// A write to a closed pipe must fail, not kill: the run still has to be ended.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.close()
	return a.exit(ctx, cmd, err)
}

func (a *app) stopFollowing() {
	if a.unfollow != nil {
		a.unfollow()
	}
}

func (a *app) close() {
	a.stopFollowing()
	if a.store != nil {
		_ = a.store.Close() // All that was acknowledged is on disk already.
	}
}

func interruptions() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// An exitCode ends a command that has already said all there is to say.
type exitCode int //nolint:errname // it is a result rather than a fault

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

type usageError struct{ error }

// usagef is an error in how the command was typed.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (a *app) exit(ctx context.Context, cmd *cobra.Command, err error) int {
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		err = a.remarkVerdict(ctx, refusal.Freshness, nil)
	}
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	_, misused := errors.AsType[usageError](err)
	misused = misused || !a.began
	message := withCommands(err)
	for _, arg := range os.Args { // A URL that was typed in the wrong place may be quoted.
		message = strings.ReplaceAll(message, arg, redacted(arg))
	}
	a.remark(func(p *page) {
		p.linef("%s %s", red("charter:"), prose(message))
		if misused {
			p.linef("Usage: %s\nSee '%s --help'.", cmd.UseLine(), cmd.CommandPath())
		}
	})
	if misused {
		return exitUsage
	}
	return exitError
}

// runE is the type of cobra.Command.RunE.
type runE = func(*cobra.Command, []string) error

// withProject opens the existing store for fn.
func (a *app) withProject(fn func(ctx context.Context, c *charter.Charter, args []string) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.openAndFollow(cmd.Context(), storeOnFirstUse)
		if err != nil {
			return err
		}
		return fn(cmd.Context(), c, args)
	}
}

// withRun picks up the run that the first argument names, and passes on the rest.
func (a *app) withRun(fn func(ctx context.Context, run *charter.Run, args []string) error) runE {
	return a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
		run, err := pickUp(ctx, c, args[0])
		if err != nil {
			return err
		}
		return fn(ctx, run, args[1:])
	})
}

// pickUp returns a run by its id. All commands are one runner. Inside the run, that
// is the runner which it was started for.
func pickUp(ctx context.Context, c *charter.Charter, id string) (*charter.Run, error) {
	run, err := c.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	if os.Getenv(runVariable) != run.ID() {
		return run.As(adapterName), nil
	}
	state, err := run.State(ctx)
	return run.As(state.Adapter), err
}

// enclosingRun returns the run in CHARTER_RUN, or nil if a person is at work.
func enclosingRun(ctx context.Context, c *charter.Charter) (*charter.Run, error) {
	id := os.Getenv(runVariable)
	if id == "" {
		return nil, nil
	}
	run, err := pickUp(ctx, c, id)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", runVariable, err)
	}
	return run, nil
}

// forbidInRun returns a rejection while CHARTER_RUN is set. The deed completes
// "A run may not", as in "change policy".
func (*app) forbidInRun(deed string) error {
	id := os.Getenv(runVariable)
	if id == "" {
		return nil
	}
	return &charter.RefusalError{Freshness: charter.RunFreshness{
		RequestID: id, Status: charter.Rejected, CheckedAt: time.Now().UTC(),
		CurrentDocumentVersions: map[string]int{}, ChangedRelevantDocuments: []charter.Change{},
		Findings: []charter.Finding{{Status: charter.Rejected, Message: fmt.Sprintf("A run may not %s, and %s is set.", deed, runVariable)}},
		Next:     "Ask a person to do it, outside the run.",
	}}
}

// person names the user of this process, or nobody if the system cannot.
func person() string {
	u, err := user.Current()
	if err != nil {
		return ""
	}
	return u.Username
}
