package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/receipt"
)

func (a *app) receiptCommands() []*cobra.Command {
	return []*cobra.Command{a.receiptCommand(), a.ciCommand()}
}

func (a *app) receiptCommand() *cobra.Command {
	var opts receipt.Options
	var messageFile, cause string
	cmd := &cobra.Command{
		Use:   "receipt RUN",
		Short: "Print what a run relied on, as trailers for a commit message",
		Long: `Each trailer holds the run, a hash of what it last saw in a scope, and the scope.
'charter ci' checks them. After 'charter install git', every commit gets them.`,
		Example: `  git commit -m 'Shorten sessions' -m "$(charter receipt 3f9c2a7d)"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("stamp") || cmd.Flags().Changed("restore") {
				return takes()(cmd, args)
			}
			return takes("RUN")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("restore") {
				return a.restoreReceipts(cmd.Context(), cause)
			}
			if len(args) == 0 {
				return a.stamp(cmd.Context(), messageFile)
			}
			return a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
				run, err := c.Run(ctx, args[0])
				if err != nil {
					return err
				}
				trailers, err := receipt.For(ctx, c, run, ".", &opts)
				if err != nil {
					return err
				}
				return a.printTrailers(ctx, trailers, "Run "+short(run.ID())+" relies on no tracked file, so it has no receipt.")
			})(cmd, args)
		},
	}
	cmd.Flags().StringVar(&opts.Base, "base", "", "the `REF` that the branch is to be merged into (default the tracked ref, or the main branch)")
	cmd.Flags().StringVar(&messageFile, "stamp", "", "instead, add the trailers of this checkout's runs to the message in `FILE`, as the hook does")
	cmd.Flags().StringVar(&cause, "restore", "", "instead, put back the receipts that a `CAUSE`, amend or rebase, has dropped, as the post-rewrite hook does")
	cmd.MarkFlagsMutuallyExclusive("base", "stamp", "restore")
	return cmd
}

// printTrailers puts nothing else on standard output, which goes into a commit.
func (a *app) printTrailers(ctx context.Context, trailers []receipt.Trailer, ifNone string) error {
	if a.json {
		return a.print(ctx, map[string][]receipt.Trailer{"trailers": list(trailers)}, nil)
	}
	if len(trailers) == 0 {
		a.remark(func(p *page) { p.linef("%s", ifNone) })
	}
	var lines strings.Builder
	for _, t := range trailers {
		lines.WriteString(t.String() + "\n")
	}
	return a.write(ctx, []byte(lines.String()))
}
