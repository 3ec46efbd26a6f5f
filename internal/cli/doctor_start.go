package cli

import (
	"context"
	"errors"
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
		fault(causeAndRemedy(err))
	}
	if len(consumers) == 0 { // The first hook will make one.
		consumers = []charter.Consumer{{ID: "agent"}}
	}
	for _, consumer := range consumers {
		budget, err := c.BudgetToStart(ctx, charter.Request{Consumer: consumer.ID}, taskboundary.NewTransport(io.Discard))
		for _, err := range unjoined(err) {
			fault(causeAndRemedy(err))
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

// unjoined undoes [errors.Join].
func unjoined(err error) []error {
	if _, own := err.(*charter.Error); !own { //nolint:errorlint // Only the outermost error says whether there are several.
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			return joined.Unwrap()
		}
	}
	return lo.Compact([]error{err})
}

// commandsFor names the commands that take an error's next step.
var commandsFor = map[charter.ErrorCode]string{
	charter.CodePromptUnusable:    " with 'charter consumer --prompt'",
	charter.CodeMandatoryUnusable: " with 'charter require --remove'",
	charter.CodeNeverCutTooLarge:  " with 'charter require --remove' or 'charter consumer --prompt'",
}

// withCommands words an error for the command line.
func withCommands(err error) string {
	return strings.Join(lo.Map(unjoined(err), func(err error, _ int) string {
		if e, ok := errors.AsType[*charter.Error](err); ok {
			return err.Error() + commandsFor[e.Code]
		}
		return err.Error()
	}), "\n")
}

func causeAndRemedy(err error) (cause, remedy string) {
	if e, ok := errors.AsType[*charter.Error](err); ok && e.Next != "" {
		return e.Cause.Error() + ".", e.Next + commandsFor[e.Code]
	}
	return err.Error(), "mend that"
}
