package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

// maxCompletions keeps Tab quick in a large project.
const maxCompletions = 500

// A suggester lists what may be typed. args are the words before it.
type suggester func(ctx context.Context, c *charter.Charter, args []string, prefix string) ([]string, error)

// complete offers nothing where there is no store.
func (a *app) complete(suggest suggester) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var words []string
		c, err := a.open(cmd.Context(), existingStore)
		if err == nil {
			words, err = suggest(cmd.Context(), c, args, prefix)
		}
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return lo.Filter(words, func(w string, _ int) bool { return strings.HasPrefix(w, prefix) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeArgs takes a suggester for each argument, or nil for a file.
func (a *app) completeArgs(suggesters ...suggester) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		switch {
		case len(args) >= len(suggesters):
			return nil, cobra.ShellCompDirectiveNoFileComp
		case suggesters[len(args)] == nil:
			return nil, cobra.ShellCompDirectiveDefault
		}
		return a.complete(suggesters[len(args)])(cmd, args, prefix)
	}
}

func completeFlags(cmd *cobra.Command, complete cobra.CompletionFunc, names ...string) {
	for _, name := range names {
		lo.Must0(cmd.RegisterFlagCompletionFunc(name, complete))
	}
}

func documentIDs(ctx context.Context, c *charter.Charter, _ []string, prefix string) ([]string, error) {
	docs, err := c.Documents(ctx, charter.Listing{Selector: "{" + prefix + "*," + prefix + "*/**}", Limit: maxCompletions})
	return idsOf(docs), err
}

func idsOf(docs []charter.Document) []string {
	return lo.Map(docs, func(d charter.Document, _ int) string { return d.ID })
}

func consumerNames(ctx context.Context, c *charter.Charter, _ []string, _ string) ([]string, error) {
	consumers, err := c.Consumers(ctx)
	return lo.Map(consumers, func(c charter.Consumer, _ int) string { return c.ID }), err
}

func subscribedSelectors(ctx context.Context, c *charter.Charter, args []string, _ string) ([]string, error) {
	subs, err := c.Subscriptions(ctx, args[0])
	return lo.Map(subs, func(s charter.Subscription, _ int) string { return s.DocumentSelector }), err
}

func claimedScopes(ctx context.Context, c *charter.Charter, args []string, _ string) ([]string, error) {
	claims, err := c.Claims(ctx)
	return lo.FilterMap(claims, func(c charter.Claim, _ int) (string, bool) { return c.Scope, strings.HasPrefix(c.RunID, args[0]) }), err
}

var anyRuns, openRuns = runIDs(""), runIDs(charter.Open)

func runIDs(phase charter.Phase) suggester {
	return func(ctx context.Context, c *charter.Charter, _ []string, prefix string) ([]string, error) {
		runs, err := c.Runs(ctx, charter.RunQuery{IDPrefix: prefix, Phase: phase, Limit: maxCompletions})
		return lo.Map(runs, func(r charter.RunState, _ int) string {
			return cobra.CompletionWithDesc(r.ID, fmt.Sprintf("%s, %s", r.ConsumerID, r.Phase))
		}), err
	}
}
