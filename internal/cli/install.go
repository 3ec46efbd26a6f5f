package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/agents"
)

func (a *app) installCommands() []*cobra.Command {
	return []*cobra.Command{
		withTarget(a.install, a.installGit, &cobra.Command{
			Use:   "install NAME",
			Short: "Add Charter's hooks and MCP server to a coding agent, or its hook to git",
			Long: `Add Charter's hooks and its MCP server to the project settings of claude-code,
codex, copilot, gemini or cursor. All else in those files stays as it is, and it is
safe to repeat. It creates the store, tracks all Markdown if nothing is tracked,
and writes charter.toml. Commit the files, and a clone needs no set-up. They name
no path, and block nobody who lacks Charter.

With --user, add them to your own settings of the program instead, and change
nothing in the project. They then work in every repository that has a store or a
charter.toml, and are silent in the others.

With the NAME git, add a hook that stamps each commit with what its runs relied on.`,
			Example: "  charter install claude-code\n  charter install claude-code --user\n  charter install git",
		}),
		withTarget(a.uninstall, a.uninstallGit, &cobra.Command{
			Use:     "uninstall NAME",
			Short:   "Undo install",
			Long:    "Take out what install added, and remove the files that held nothing else. The store and charter.toml stay as they are.",
			Example: "  charter uninstall codex",
			PreRunE: func(*cobra.Command, []string) error { return a.forbidInRun("uninstall Charter") },
		}),
		a.doctorCommand(),
	}
}

func programNames() []string {
	return lo.Map(agents.Programs(), func(p agents.Program, _ int) string { return p.Name })
}

// withTarget completes a command whose argument is a program, or git.
func withTarget(forProgram func(context.Context, installTarget) error, forGit func(context.Context) error, cmd *cobra.Command) *cobra.Command {
	var user bool
	cmd.Flags().BoolVar(&user, "user", false, "use your own settings of the program, not the project's")
	cmd.ValidArgs = append(programNames(), "git")
	cmd.Args = cobra.MatchAll(takes("[NAME]"), func(_ *cobra.Command, args []string) error {
		if !slices.Contains(cmd.ValidArgs, lo.FirstOrEmpty(args)) {
			return fmt.Errorf("NAME has to be one of %s", strings.Join(cmd.ValidArgs, ", "))
		}
		return lo.Ternary(user && args[0] == "git", errors.New("--user goes with a coding agent; git's hook belongs to one clone"), nil)
	})
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		program, ok := agents.Named(args[0])
		if !ok {
			return forGit(cmd.Context())
		}
		to := installTarget{Program: program, user: user}
		var err error
		if user {
			to.Program, to.root, err = program.ForUser()
		} else {
			to.root, err = projectRoot(cmd.Context())
		}
		if err != nil {
			return err
		}
		return forProgram(cmd.Context(), to)
	}
	return cmd
}

// An installTarget is a program with its settings under root, which are the user's own or the project's.
type installTarget struct {
	agents.Program
	root string
	user bool
}

// projectRoot returns the folder that holds the programs' settings.
func projectRoot(ctx context.Context) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	checkout, inGit, err := worktree.Locate(ctx, dir)
	if inGit || err != nil {
		return checkout.Root, err
	}
	return nearestProject(dir), nil
}

// An installation is the outcome of install or uninstall.
type installation struct {
	Program string          `json:"program"`
	Root    string          `json:"root"`
	Files   []agents.Change `json:"files"`
	// Steps are left for the user.
	Steps []string `json:"steps"`
}

func (a *app) install(ctx context.Context, to installTarget) error {
	program, root := to.Program, to.root
	files, err := program.Install(root)
	if err != nil {
		return err
	}
	if !to.user {
		created, err := a.setUpProject(ctx)
		if err != nil {
			return fmt.Errorf("the hooks are installed, and the project is not set up: %w", err)
		}
		files = append(files, agents.Change{File: charter.SettingsFileName, Action: lo.Ternary(created, agents.Created, agents.Unchanged)})
	}
	setup, err := program.Inspect(root)
	if err != nil {
		return err
	}
	_, pathErr := exec.LookPath("charter")
	steps := lo.Compact(slices.Concat([]string{
		lo.Ternary(to.user, "In a repository that has no charter.toml, name your documents: 'charter init docs'. Until then the hooks do nothing there.", ""),
		lo.Ternary(a.storeFlag != "", "Set "+storeVariable+" wherever "+program.Title+" starts. The hooks know nothing of --store.", ""),
		lo.Ternary(pathErr != nil, pathStep, ""),
		switchStep(program, setup.Off),
		lo.Ternary(setup.Server == agents.SeparateServer, shareStep(program), ""),
	}, program.Steps, []string{
		"Check with 'charter doctor' that the hooks have fired.",
		lo.Ternary(to.user, "", "Commit these files, so that other worktrees and clones have them."),
	}))
	return a.print(ctx, installation{program.Name, root, files, steps}, func(p *page) {
		p.changes(files, "Charter is installed for "+program.Title, "Charter was already installed for "+program.Title, root)
		p.heading("What remains")
		for i, step := range steps {
			p.linef("  %d. %s", i+1, step)
		}
	})
}

// setUpProject reports whether it has created the settings file.
func (a *app) setUpProject(ctx context.Context) (bool, error) {
	if _, err := a.open(ctx, createStore); err != nil {
		return false, err
	}
	if !hasSettingsFile(a.settings.root) {
		if err := a.forbidInRun("write " + charter.SettingsFileName); err != nil {
			return false, err
		}
	}
	return a.settings.setUp(ctx)
}

const (
	createStoreStep = "Run 'charter install' for your coding agent, or name your documents: 'charter init docs'. Until then the hooks do nothing."
	pathStep        = "Put charter in a folder on PATH. Until then the hooks do nothing."
)

// switchStep is empty if nothing turns the hooks off.
func switchStep(program agents.Program, off *agents.Switch) string {
	if off == nil {
		return ""
	}
	return fmt.Sprintf("Remove %s from %s, and start %s again. Until then it runs no hooks.", off.Name, off.File, program.Title)
}

func shareStep(program agents.Program) string {
	return fmt.Sprintf("In %s, give your own MCP server charter the arguments --hooks %s, or remove it and install again.", program.ServerFile(), program.Name)
}

func (a *app) uninstall(ctx context.Context, from installTarget) error {
	program, root := from.Program, from.root
	files, err := program.Uninstall(root)
	if err != nil {
		return err
	}
	return a.print(ctx, installation{program.Name, root, files, []string{}}, func(p *page) {
		p.changes(files, "Charter is no longer installed for "+program.Title, "Charter was not installed for "+program.Title, root)
	})
}

func (p *page) changes(files []agents.Change, ifAny, ifNone, root string) {
	rows := lo.FilterMap(files, func(f agents.Change, _ int) ([]cell, bool) {
		return []cell{green(string(f.Action)), plain(f.File)}, f.Action != agents.Unchanged
	})
	p.linef("%s in %s.", lo.Ternary(len(rows) > 0, ifAny, ifNone), root)
	p.table("  ", rows)
}
