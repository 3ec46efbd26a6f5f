package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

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
	consumers, err := c.Consumers(ctx)
	if err != nil {
		fault(causeAndRemedy(err.Error()))
	}
	if len(consumers) == 0 { // The first hook will make one.
		consumers = []charter.Consumer{{ID: "agent"}}
	}
	for _, consumer := range consumers {
		budget, err := c.BudgetToStart(ctx, charter.Request{Consumer: consumer.ID}, taskboundary.NewTransport(io.Discard))
		for _, message := range unjoined(err) {
			fault(causeAndRemedy(message))
		}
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

// unjoined undoes [errors.Join], which puts each error on a line of its own.
func unjoined(err error) []string {
	if err == nil {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

// causeAndRemedy relies on the library's errors ending with what to do, after a semicolon.
func causeAndRemedy(message string) (cause, remedy string) {
	if i := strings.LastIndex(message, "; "); i >= 0 {
		return message[:i] + ".", message[i+len("; "):]
	}
	return message, "mend that"
}
