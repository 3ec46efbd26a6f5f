package cli

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) patchCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "patch RUN",
		Short: "Print a run's refused writes to tracked files, for git apply",
		Long: `Print the writes of the run's last refused proposal as a patch against the files
at their home. They are first merged onto those, so the patch undoes nobody's
later change. Apply it at the root of a worktree that is up to date.`,
		Example:           "  charter patch 3f9a | git apply",
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(anyRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, _ []string) error {
			patch, err := run.Patch(ctx)
			switch {
			case err != nil:
				return err
			case a.json && !utf8.ValidString(patch.Text):
				return errors.New("a file of this patch is in UTF-16, which JSON cannot carry; leave out --json")
			case len(patch.InStore) > 0:
				a.warn("the patch leaves out what lives in the store: " + strings.Join(patch.InStore, ", "))
			}
			if patch.Text == "" {
				a.remark(func(p *page) { p.linef("The patch is empty: the tracked files already have these changes.") })
			}
			return a.printExact(ctx, patch, patch.Text)
		}),
	}}
}
