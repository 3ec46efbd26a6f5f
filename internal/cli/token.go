package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke the tokens that clients of serve need",
		Example: `  charter token create --consumer planner
  charter token list
  charter token revoke 3f9c21ab`,
	}
	cmd.AddCommand(a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
	return cmd
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var wanted charter.Token
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Create a token, and print its secret",
		Long: `Create a token. Its secret goes alone to standard output, and is not stored.

An admin may do anything. A reader may read anything, and change nothing. A
consumer's token starts that consumer's runs, and reads and writes through them.`,
		Example: `  charter token create --role admin --name ops
  charter token create --role reader --name dashboard
  TOKEN=$(charter token create --consumer planner)`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			if wanted.Role == "" && wanted.ConsumerID == "" {
				return usagef("say whose token it is, with --consumer NAME, --role reader or --role admin")
			}
			if err := a.forbidInRun("create a token"); err != nil {
				return err
			}
			wanted.Role = cmp.Or(wanted.Role, charter.TokenConsumer)
			token, secret, err := c.CreateToken(ctx, wanted)
			if err != nil {
				return err
			}
			if !a.json {
				a.remark(func(p *page) {
					p.linef("Created token %s (%s). Keep its secret: it cannot be shown again.", bold(short(token.ID)), tokenHolder(token))
				})
			}
			return a.print(ctx, struct {
				charter.Token
				Secret string `json:"secret"`
			}{token, secret}, func(p *page) { p.linef("%s", secret) })
		}),
	}
	choiceFlag(cmd, &wanted.Role, "role", "what the token may do", charter.TokenAdmin, charter.TokenReader, charter.TokenConsumer)
	cmd.Flags().StringVar(&wanted.ConsumerID, "consumer", "", "a token for the consumer `NAME`")
	cmd.Flags().StringVar(&wanted.Name, "name", "", "a `NAME` for lists, and for the author of an admin's writes")
	completeFlags(cmd, a.complete(consumerNames), "consumer")
	return cmd
}

func (a *app) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tokens, revoked ones too",
		Example: "  charter token list",
		Args:    takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			tokens, err := c.Tokens(ctx)
			if err != nil {
				return err
			}
			return printList(ctx, a, "tokens", tokens, func(t charter.Token, _ int) []cell {
				state := lo.Ternary(t.RevokedAt.IsZero(), faint("created "+humanize.Time(t.CreatedAt)), red("revoked "+humanize.Time(t.RevokedAt)))
				return []cell{bold(short(t.ID)), plain(tokenHolder(t)), plain(t.Name), state}
			})
		}),
	}
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "revoke ID",
		Short:             "Revoke a token, and end its open streams",
		Example:           "  charter token revoke 3f9c21ab",
		Args:              takes("ID"),
		ValidArgsFunction: a.completeArgs(liveTokenIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			if err := a.forbidInRun("revoke a token"); err != nil {
				return err
			}
			token, err := c.RevokeToken(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(ctx, token, func(p *page) { p.linef("Token %s (%s) is revoked.", bold(short(token.ID)), tokenHolder(token)) })
		}),
	}
}

func tokenHolder(t charter.Token) string {
	return strings.TrimSpace(string(t.Role) + " " + t.ConsumerID)
}

func liveTokenIDs(ctx context.Context, c *charter.Charter, _ []string, _ string) ([]string, error) {
	tokens, err := c.Tokens(ctx)
	return lo.FilterMap(tokens, func(t charter.Token, _ int) (string, bool) { return t.ID, t.RevokedAt.IsZero() }), err
}
