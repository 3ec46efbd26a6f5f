package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/settingsfile"
)

func (a *app) requireCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "require ID",
		Short: "Make a document mandatory for every run",
		Long: `Make a document mandatory: every run gets it uncut and relies on it, open runs
too, and only a consumer whose --may-write covers it can change it.`,
		Example: `  charter require AGENTS.md
  charter require AGENTS.md --remove`,
		Args:              takes("ID"),
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			if err := a.forbidInRun("change what is mandatory"); err != nil {
				return err
			}
			id, err := charter.CleanID(args[0])
			if err != nil {
				return err
			}
			shared := settingsfile.IsInClones(ctx, c, a.home, id)
			err = a.changeSettings(ctx, func(f *settingsfile.File) error {
				f.SetMandatory(id, shared && !remove)
				return nil
			}, func() error { return lo.Ternary(remove, c.Unrequire, c.Require)(ctx, id) })
			if err != nil {
				return err
			}
			if !shared && !remove && hasSettingsFile(a.settings.root) {
				a.warn(id + " is no file that a clone has, so it is mandatory in this store alone")
			}
			return a.print(ctx, struct {
				DocumentID string `json:"documentId"`
				Mandatory  bool   `json:"mandatory"`
			}{id, !remove}, func(p *page) {
				p.linef("%s is %s.", bold(args[0]), lo.Ternary(remove, "not mandatory", "mandatory for every run"))
			})
		}),
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "make it an ordinary document again")
	return cmd
}

// policyWords are a policy as it is typed. An empty word changes nothing.
type policyWords struct {
	Stale  string `json:"stale"`
	Scopes string `json:"scopes"`
	Idle   string `json:"idle,omitempty"`
}

const (
	staleAccept, staleRefuse       = "accept", "refuse"
	scopesOptional, scopesRequired = "optional", "required"
)

func wordsOf(p charter.Policy) policyWords {
	return policyWords{lo.Ternary(p.RefuseStale, staleRefuse, staleAccept), lo.Ternary(p.RequireScopes, scopesRequired, scopesOptional), ""}
}

func (w policyWords) applyTo(p *charter.Policy) {
	if w.Stale != "" {
		p.RefuseStale = w.Stale == staleRefuse
	}
	if w.Scopes != "" {
		p.RequireScopes = w.Scopes == scopesRequired
	}
	if idle, err := time.ParseDuration(w.Idle); err == nil {
		p.Idle = idle
	}
}

// strictness is empty for the default policy.
func strictness(p charter.Policy) string {
	return phrases(lo.Ternary(p.RefuseStale, "stale results are refused", ""), lo.Ternary(p.RequireScopes, "a write scope is required", ""))
}

func (a *app) policyCommand() *cobra.Command {
	var consumer string
	var change policyWords
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Show or set how strict the verdicts are",
		Long:  "Show or set the policy of the project, or of one consumer. A run is held to the stricter of the two.",
		Example: `  charter policy
  charter policy --scopes required
  charter policy --consumer releaser --stale refuse`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			if change != (policyWords{}) {
				if err := a.setPolicy(ctx, c, consumer, change); err != nil {
					return err
				}
			}
			return a.showPolicy(ctx, c, consumer)
		}),
	}
	cmd.Flags().StringVar(&consumer, "consumer", "", "the policy of the consumer `NAME`, not the project's")
	choiceFlag(cmd, &change.Stale, "stale", "what to do with a stale result", staleAccept, staleRefuse)
	choiceFlag(cmd, &change.Scopes, "scopes", "whether a run has to declare a write scope", scopesOptional, scopesRequired)
	cmd.Flags().StringVar(&change.Idle, "idle", "", "end an agent's session as abandoned after a silence of this `DURATION`")
	cmd.MarkFlagsMutuallyExclusive("consumer", "idle")
	completeFlags(cmd, a.complete(consumerNames), "consumer")
	return cmd
}

func (a *app) setPolicy(ctx context.Context, c *charter.Charter, consumer string, change policyWords) error {
	if err := a.forbidInRun("change policy"); err != nil {
		return err
	}
	inFile := func(p *settingsfile.Policy) {
		p.Stale, p.Scopes = cmp.Or(change.Stale, p.Stale), cmp.Or(change.Scopes, p.Scopes)
	}
	if idle, err := time.ParseDuration(change.Idle); change.Idle != "" && (err != nil || idle <= 0) {
		return fmt.Errorf("%.0w--idle %.40q is no length of time; give one such as 30m or 8h", charter.ErrInvalid, change.Idle)
	}
	if consumer == "" {
		return a.changeSettings(ctx, func(f *settingsfile.File) error {
			inFile(&f.Policy.Policy)
			f.Policy.Idle = cmp.Or(change.Idle, f.Policy.Idle)
			return nil
		}, func() error { return c.SetPolicy(ctx, change.applyTo) })
	}
	// SetConsumer would turn a mistyped name into a new consumer.
	if _, err := c.Consumer(ctx, consumer); err != nil {
		return err
	}
	return a.changeSettings(ctx, func(f *settingsfile.File) error {
		inFile(&f.Consumer(consumer).Policy)
		return nil
	}, func() error {
		_, err := c.SetConsumer(ctx, consumer, func(c *charter.Consumer) { change.applyTo(&c.Policy) })
		return err
	})
}

func (a *app) showPolicy(ctx context.Context, c *charter.Charter, consumerID string) error {
	project, err := c.Project(ctx)
	if err != nil {
		return err
	}
	shown := struct {
		ConsumerID string `json:"consumerId,omitempty"`
		policyWords
		Project policyWords `json:"project,omitzero"`
	}{ConsumerID: consumerID, policyWords: wordsOf(project.Policy)}
	row := func(whose string, w policyWords) []cell {
		return []cell{bold(whose), plain("--stale " + w.Stale), plain("--scopes " + w.Scopes)}
	}
	shown.Idle = project.Policy.IdleLimit().String()
	rows := [][]cell{append(row("project", shown.policyWords), plain("--idle "+shown.Idle))}
	if consumerID != "" {
		consumer, err := c.Consumer(ctx, consumerID)
		if err != nil {
			return err
		}
		shown.Project, shown.policyWords = shown.policyWords, wordsOf(consumer.Policy)
		rows = append(rows, row(consumerID, shown.policyWords))
	}
	return a.print(ctx, shown, func(p *page) { p.table("", rows) })
}
