package cli

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
)

// firstCommands are all that a newcomer needs. The help lists them before the others.
var firstCommands = []string{"init", "subscribe", "run", "install", "doctor", "ui"}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "charter",
		Short: "Shared documents for agents, checked for freshness at every write",
		Long: `Charter gives each agent run a packet of versioned documents, and accepts its
result only if what it relied on still holds and nobody's change would be undone.

Exit codes: 0 accepted (fresh or stale), 1 error, 2 usage, 3 refresh-required,
4 rebase-required, 5 conflict, 6 rejected.`,
		Example: `  charter init docs
  charter subscribe writer docs/
  charter run writer --read 'docs/api.md#Auth' --out docs/summary.md -- ./summarise
  charter status`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return checkGiven(cmd) },
	}
	root.PersistentFlags().StringVar(&a.storeFlag, "store", "", "the store: a `FILE` or a postgres:// URL (default $"+storeVariable+", else the project's)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON object")

	const startHere = "Start here"
	root.AddGroup(&cobra.Group{ID: startHere, Title: startHere + ":"})
	group := func(title string, commands ...*cobra.Command) {
		if !root.ContainsGroup(title) {
			root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		}
		for _, cmd := range commands {
			cmd.GroupID = lo.Ternary(slices.Contains(firstCommands, cmd.Name()), startHere, title)
			root.AddCommand(cmd)
		}
	}
	group("Set up a project", a.initCommand(), a.untrackCommand(), a.consumerCommand(), a.subscribeCommand(), a.unsubscribeCommand(),
		a.requireCommand(), a.policyCommand())
	group("Read and write documents", a.getCommand(), a.putCommand(), a.rmCommand(), a.lsCommand(), a.logCommand(), a.diffCommand())
	group("Work as a run", a.workCommand(), a.runCommand(), a.startCommand(), a.refreshCommand(), a.claimCommand(), a.releaseCommand(), a.checkCommand(),
		a.submitCommand(), a.rebaseCommand(), a.cancelCommand())
	group("Work with coding agents", slices.Concat(a.installCommands(), []*cobra.Command{a.hookCommand()}, a.agentCommands())...)
	group("Work through pull requests", slices.Concat(a.patchCommands(), a.receiptCommands())...)
	group("See what is going on", a.uiCommands()...)
	group("See what is going on", a.statusCommand(), a.runsCommand(), a.explainCommand(), a.manifestCommand(), a.proposalCommand(),
		a.consumersCommand(), a.subscriptionsCommand(), a.eventsCommand(), a.publishCommand())
	group("Serve and maintain", slices.Concat(a.serverCommands(), a.mcpCommands(), a.dataCommands(), []*cobra.Command{a.verifyCommand()})...)
	root.AddCommand(a.versionCommand())
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
	for _, cmd := range root.Commands() {
		a.markBeginning(cmd)
	}
	return root
}

// checkGiven refuses values that would pass for a flag left out. One that comes
// from an unset variable must not choose another store, or read for no run.
func checkGiven(cmd *cobra.Command) error {
	for _, name := range []string{"store", "run", "work", "key", "manifest", "out", "consumer", "lease"} {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() == lo.Ternary(name == "lease", "0s", "") {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	if given := cmd.Flags().Changed; given("next") && given("work") {
		return errors.New("--work names an item and --next takes the first that is ready; leave one out")
	} else if cmd.Flags().Lookup("next") != nil && given("wait") && !given("next") {
		return errors.New("--wait is for --next; give that too")
	}
	return nil
}

// markBeginning makes cmd and those below it record that cobra let them run.
func (a *app) markBeginning(cmd *cobra.Command) {
	run := cmd.RunE
	if !cmd.Runnable() {
		// Cobra would answer a mistyped subcommand with help, and exit 0.
		cmd.Args, run = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.began = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		a.markBeginning(sub)
	}
}

// takes checks the arguments against their names. Those in [brackets] are optional.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s is missing", names[len(args)])
		}
		return nil
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print Charter's version",
		Example: "  charter version",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			v := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
			}{buildVersion(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return a.print(cmd.Context(), v, func(p *page) { p.linef("charter version %s (%s, %s)", v.Version, v.Go, v.Platform) })
		},
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
