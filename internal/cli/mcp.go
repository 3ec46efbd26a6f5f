package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
	"github.com/charter/charter/adapter/mcp"
)

const consumerVariable = "CHARTER_CONSUMER"

// mcpCommands returns mcp.
func (a *app) mcpCommands() []*cobra.Command {
	var opts mcp.Options
	var program string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve an agent over MCP, on standard input and output",
		Long: `Serve one MCP client. It gets a run on first use, and another after each
completion. The run and its claims end when the client leaves.

While CHARTER_RUN is set, the client acts as that run and never ends it; the
consumer, scopes and budget are then that run's.

With --hooks, as 'charter install' writes it, a call that has passed through the
program's hooks acts as their run. The default consumer is then the program's.`,
		Example: `  charter mcp --consumer planner
  charter mcp --consumer coder --work work/login.md --write 'docs/auth/'`,
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return a.serveMCP(cmd.Context(), opts, program) },
	}
	cmd.Flags().StringVar(&opts.Request.Consumer, "consumer", "", "act as the consumer `NAME` (default $"+consumerVariable+", else the project's only one)")
	choiceFlag(cmd, &program, "hooks", "share the runs of this program's hooks", programNames()...)
	a.requestFlags(cmd, &opts.Request)
	cmd.Flags().IntVar(&opts.MaxResultBytes, "max-result", mcp.DefaultMaxResultBytes, "the most `BYTES` in one tool result; the rest follows in parts")
	completeFlags(cmd, a.complete(consumerNames), "consumer")
	return []*cobra.Command{cmd}
}

func (a *app) serveMCP(ctx context.Context, opts mcp.Options, program string) error {
	stdio := &sdk.StdioTransport{MaxLineLength: mcp.DefaultMaxRequestBytes}
	opts.Hooked = program != ""
	opts.Request.Worktree, opts.Request.Branch = a.place(ctx)
	c, err := a.openAndFollow(ctx, storeOnFirstUse)
	if opts.Hooked && errors.Is(err, charter.ErrNotFound) {
		// The settings are committed, and this clone may not use Charter. Like the
		// hooks, the server then keeps quiet: it has no tools.
		return sdk.NewServer(&sdk.Implementation{Name: "charter", Version: buildVersion()}, nil).Run(ctx, stdio)
	} else if err != nil {
		return err
	}
	run, err := enclosingRun(ctx, c)
	switch {
	case err != nil:
	case run != nil:
		opts.Join = run.ID()
	case opts.Hooked && opts.Request.Consumer == "":
		opts.Request.Consumer = cmp.Or(os.Getenv(consumerVariable), program)
		err = hook.EnsureConsumer(ctx, c, opts.Request.Consumer)
	default:
		opts.Request.Consumer, err = chooseConsumer(ctx, c, opts.Request.Consumer)
	}
	if err != nil {
		return err
	}
	if isTerminal(os.Stdin) {
		a.remark(func(p *page) { p.linef("Waiting for an MCP client on standard input; Ctrl-D stops.") })
	}
	return mcp.Serve(ctx, c, stdio, &opts)
}

func chooseConsumer(ctx context.Context, c *charter.Charter, flag string) (string, error) {
	if named := cmp.Or(flag, os.Getenv(consumerVariable)); named != "" {
		return named, nil
	}
	consumers, err := c.Consumers(ctx)
	names := lo.Map(consumers, func(consumer charter.Consumer, _ int) string { return consumer.ID })
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", errors.New("the project has no consumer; create one with 'charter subscribe NAME SELECTOR' or 'charter consumer NAME'")
	case len(names) > 1:
		return "", usagef("the project has several consumers (%s); name one with --consumer or %s", strings.Join(names, ", "), consumerVariable)
	}
	return names[0], nil
}
