package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/taskboundary"
)

// obstaclesToStart finds what keeps any consumer from starting its plainest run.
func obstaclesToStart(ctx context.Context, c *charter.Charter, subject string, mandatory []string) []diagnosis {
	var found []diagnosis
	fault := func(message, remedy string) {
		found = append(found, diagnosis{Subject: subject, Level: levelFault, Message: message, Remedy: "To let runs start and hooks allow edits, " + remedy + "."})
	}
	report := func(err error) {
		advised := lo.Filter(causesOf(err), func(e *charter.Error, _ int) bool { return e.Next != "" })
		for _, e := range advised {
			fault(e.Cause.Error()+".", e.Next+commandsFor(e))
		}
		if err != nil && len(advised) == 0 {
			fault(err.Error(), "mend that")
		}
	}
	consumers, err := c.Consumers(ctx)
	report(err)
	if len(consumers) == 0 { // The first hook will make one.
		consumers = []charter.Consumer{{ID: "agent"}}
	}
	for _, consumer := range consumers {
		budget, err := c.BudgetToStart(ctx, charter.Request{Consumer: consumer.ID}, taskboundary.NewTransport(io.Discard))
		report(err)
		if budget > charter.DefaultBudget {
			documents := phrases(labelled("prompts:", consumer.Prompts...), labelled("mandatory:", mandatory...), requiredBy(ctx, c, consumer.ID))
			fault(fmt.Sprintf("What is never cut (%s) does not fit the default budget of %s.", documents, size(charter.DefaultBudget)),
				"shorten those documents, or require less with 'charter require --remove', 'charter consumer --prompt' or 'charter unsubscribe'")
		}
	}
	return lo.Uniq(found)
}

func requiredBy(ctx context.Context, c *charter.Charter, consumerID string) string {
	subs, _ := c.Subscriptions(ctx, consumerID) // The fault stands without them.
	return labelled("required by "+consumerID+":", lo.FilterMap(subs, func(s charter.Subscription, _ int) (string, bool) { return s.DocumentSelector, s.Required })...)
}
