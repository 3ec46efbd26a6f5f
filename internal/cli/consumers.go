package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/settingsfile"
	"github.com/charter/charter/internal/text/ident"
)

func (a *app) consumerCommand() *cobra.Command {
	var prompts, mayWrite []string
	cmd := &cobra.Command{
		Use:   "consumer NAME",
		Short: "Create or change a consumer, a role that agents take",
		Long: `Create or change a consumer. A flag replaces its whole list, an empty value
clears it, and a list whose flag is not given stays as it is.

Without --may-write, a consumer may write anything but prompt documents and the
project's mandatory documents. It may write charter.toml only if --may-write names it.`,
		Example: `  charter consumer planner --prompt prompts/planner.md --may-write plans/
  charter consumer planner --may-write ''`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeArgs(consumerNames),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			if err := a.forbidInRun("change consumers"); err != nil {
				return err
			}
			given := func(flag, old []string) []string { return lo.Ternary(flag == nil, old, lo.Compact(flag)) }
			var consumer charter.Consumer
			err := a.changeSettings(ctx, func(f *settingsfile.File) error {
				c := f.Consumer(args[0])
				c.Prompts, c.MayWrite = given(prompts, c.Prompts), given(mayWrite, c.MayWrite)
				return nil
			}, func() (err error) {
				consumer, err = c.SetConsumer(ctx, args[0], func(c *charter.Consumer) {
					c.Prompts, c.MayWrite = given(prompts, c.Prompts), given(mayWrite, c.MayWrite)
				})
				return err
			})
			if err != nil {
				return err
			}
			return a.print(ctx, consumer, func(p *page) { p.table("", [][]cell{consumerRow(consumer, 0)}) })
		}),
	}
	cmd.Flags().StringArrayVar(&prompts, "prompt", nil, "open each of its packets with the document `ID` (repeatable)")
	cmd.Flags().StringArrayVar(&mayWrite, "may-write", nil, "let it write only in this `SCOPE` (repeatable)")
	completeFlags(cmd, a.complete(documentIDs), "prompt", "may-write")
	return cmd
}

func consumerRow(c charter.Consumer, _ int) []cell {
	authority := lo.Ternary(len(c.MayWrite) > 0, strings.Join(c.MayWrite, ", "), "all but prompt and mandatory documents")
	return []cell{bold(c.ID), plain(phrases("may write "+authority, labelled("prompted by", c.Prompts...), strictness(c.Policy)))}
}

func (a *app) consumersCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "consumers",
		Short:   "List the consumers",
		Example: "  charter consumers",
		Args:    takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			consumers, err := c.Consumers(ctx)
			if err != nil {
				return err
			}
			return printList(ctx, a, "consumers", consumers, consumerRow)
		}),
	}
}

func (a *app) subscribeCommand() *cobra.Command {
	s := charter.Subscription{Include: charter.IncludeFull, DeliveryMode: charter.TaskBoundary}
	cmd := &cobra.Command{
		Use:   "subscribe NAME SELECTOR",
		Short: "Tell a consumer of changes to some documents",
		Long: `Subscribe a consumer, which is created if need be. Its runs get the selected
documents in their packets, and are told what changed since the last one.
Subscribing again with the same selector changes the subscription.`,
		Example: `  charter subscribe planner 'docs/**/*.md'
  charter subscribe planner kind:decision --required
  charter subscribe reviewer docs/ --include none --events '*.deleted'`,
		Args:              takes("NAME", "SELECTOR"),
		ValidArgsFunction: a.completeArgs(consumerNames, documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			if err := a.forbidInRun(changeSubscriptions); err != nil {
				return err
			}
			s.ConsumerID, s.DocumentSelector = args[0], args[1]
			var stored charter.Subscription
			err := a.changeSettings(ctx, func(f *settingsfile.File) error {
				f.Subscribe(s)
				return nil
			}, func() (err error) {
				stored, err = c.Subscribe(ctx, s)
				return err
			})
			if err != nil {
				return err
			}
			if docs, err := c.Documents(ctx, charter.Listing{Selector: stored.DocumentSelector, Limit: 1}); err == nil && len(docs) == 0 {
				a.warn(stored.DocumentSelector + " matches no document now")
			}
			return a.print(ctx, stored, func(p *page) {
				p.linef("%s is subscribed to %s (%s).", bold(stored.ConsumerID), bold(stored.DocumentSelector), terms(stored))
			})
		}),
	}
	cmd.Flags().BoolVar(&s.Required, "required", false, "make the documents mandatory for this consumer")
	choiceFlag(cmd, &s.Include, "include", "how much of each goes in a packet", charter.IncludeFull, charter.IncludeSummary, charter.IncludeNone)
	cmd.Flags().StringArrayVar(&s.EventTypes, "events", nil, "tell only of events of this `TYPE`, which may hold * (repeatable)")
	choiceFlag(cmd, &s.DeliveryMode, "mode", "how changes are delivered", modes...)
	cmd.Flags().IntVar(&s.ContextBudgetHint, "budget", 0, "cap its share of a packet at this many `BYTES`")
	return cmd
}

const changeSubscriptions = "change subscriptions"

func terms(s charter.Subscription) string {
	return phrases(
		"include "+string(s.Include),
		lo.Ternary(s.Required, "required", ""),
		labelled("events", s.EventTypes...),
		lo.Ternary(s.DeliveryMode == charter.TaskBoundary, "", "mode "+string(s.DeliveryMode)),
		lo.Ternary(s.ContextBudgetHint == 0, "", "at most "+size(s.ContextBudgetHint)),
	)
}

func (a *app) unsubscribeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "unsubscribe NAME SELECTOR",
		Short:             "End a subscription, named by its selector or its id",
		Example:           "  charter unsubscribe planner 'docs/**/*.md'",
		Args:              takes("NAME", "SELECTOR"),
		ValidArgsFunction: a.completeArgs(consumerNames, subscribedSelectors),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			if err := a.forbidInRun(changeSubscriptions); err != nil {
				return err
			}
			// The file knows no ids. If there is no such consumer, Unsubscribe says so.
			subs, _ := c.Subscriptions(ctx, args[0])
			s := lo.FindOrElse(subs, charter.Subscription{DocumentSelector: args[1]}, func(s charter.Subscription) bool {
				return len(args[1]) >= ident.MinPrefix && strings.HasPrefix(s.ID, args[1])
			})
			err := a.changeSettings(ctx, func(f *settingsfile.File) error {
				f.Unsubscribe(args[0], s.DocumentSelector)
				return nil
			}, func() (err error) {
				s, err = c.Unsubscribe(ctx, args[0], args[1])
				return err
			})
			if err != nil {
				return err
			}
			return a.print(ctx, s, func(p *page) {
				p.linef("%s is no longer subscribed to %s.", bold(s.ConsumerID), bold(s.DocumentSelector))
			})
		}),
	}
}

func (a *app) subscriptionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "subscriptions [NAME]",
		Short:             "List the subscriptions of one consumer, or of all",
		Example:           "  charter subscriptions planner",
		Args:              takes("[NAME]"),
		ValidArgsFunction: a.completeArgs(consumerNames),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			subs, err := c.Subscriptions(ctx, lo.FirstOrEmpty(args))
			if err != nil {
				return err
			}
			return printList(ctx, a, "subscriptions", subs, func(s charter.Subscription, _ int) []cell {
				return []cell{yellow(short(s.ID)), bold(s.ConsumerID), plain(s.DocumentSelector), plain(terms(s)), faint(fmt.Sprintf("told up to event %d", s.Cursor))}
			})
		}),
	}
}
