package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
	"github.com/charter/charter/internal/agents"
)

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook PROGRAM",
		Short: "Answer one of a coding agent's hooks (its program calls this)",
		Long: `Read one hook event of claude-code, codex, copilot, gemini or cursor from standard
input, and answer it. 'charter install' has the program call this.

The session's runs are those of $` + consumerVariable + `, or else of a consumer named for
the program. With neither a store nor a charter.toml it does nothing. It exits 0 whatever
happens, and denies an edit that it cannot check.`,
		Example:   "  charter hook claude-code < event.json",
		Args:      takes("PROGRAM"),
		ValidArgs: hook.Programs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.answerHook(cmd.Context(), args[0])
		},
	}
}

// isPlainHook reports whether the arguments are those that an installed hook has.
func isPlainHook(args []string) bool {
	return len(args) == 2 && args[0] == "hook" && slices.Contains(hook.Programs(), args[1])
}

// hookMain runs before and after each of an agent's steps, so it builds no
// commands and starts no threads to watch for signals.
func (a *app) hookMain(program string) int {
	signal.Ignore(syscall.SIGPIPE)
	defer a.close()
	_ = a.answerHook(context.Background(), program) // which fails only for an unknown program
	return 0
}

func (a *app) answerHook(ctx context.Context, program string) error {
	err := hook.Serve(ctx, program, os.Stdin, os.Stdout, hook.Options{
		Consumer: os.Getenv(consumerVariable), Run: os.Getenv(runVariable),
		Open: func(ctx context.Context, dir string) (*hook.Project, error) { return a.openForHook(ctx, program, dir) },
	})
	if err != nil && slices.Contains(hook.Programs(), program) {
		a.warn(err.Error())
		return nil
	}
	return err // Not a usage error, whose exit code would deny every tool.
}

// openForHook looks for the store where the agent is, and then where its program
// began, as the agent may have stepped into another repository. It returns nil if there is none.
func (a *app) openForHook(ctx context.Context, program, dir string) (*hook.Project, error) {
	started, _ := os.Getwd()
	for _, at := range []string{dir, os.Getenv(projectVariables[program]), started} {
		if os.Chdir(at) != nil {
			continue
		}
		c, err := a.open(ctx, storeOnFirstUse)
		if err != nil && a.hasNoStore(ctx, err) {
			continue
		} else if err != nil {
			return nil, err
		}
		return &hook.Project{Charter: c, Dir: at, Root: a.location.project, Notice: a.hookNotice, Fired: func() {
			if folder, err := localFolder(ctx, at); err == nil {
				agents.NoteFired(folder, program)
			}
		}}, nil
	}
	return nil, nil
}

// hookNotice says what the user may not know of the set-up.
func (a *app) hookNotice() (notice string) {
	if !a.settings.sharedStore && os.Remove(filepath.Join(filepath.Dir(a.location.address), newStoreMark)) == nil {
		notice = "Charter created its store for this clone, " + a.location.String() + ", with the settings of " + charter.SettingsFileName + ".\n"
	}
	if a.settingsFault != nil {
		notice += "Charter cannot use " + lo.Ellipsis(a.settingsFault.Error(), maxFaultSize) + ". " + settingsStay + " Tell the user.\n"
	}
	return notice
}

const maxFaultSize = 500

// projectVariables name the folder that a program was started in.
var projectVariables = map[string]string{
	"claude-code": "CLAUDE_PROJECT_DIR", "copilot": "COPILOT_PROJECT_DIR", "gemini": "GEMINI_PROJECT_DIR", "cursor": "CURSOR_PROJECT_DIR",
}

// hasNoStore tells a store that never was from one that failed to open, as when
// it has been emptied or git distrusts its repository.
func (a *app) hasNoStore(ctx context.Context, failure error) bool {
	where, _ := a.locate(ctx)
	if where.postgres {
		return errors.Is(failure, charter.ErrNotFound)
	}
	return where.address != "" && !exists(where.address)
}
