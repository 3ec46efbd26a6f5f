package main

import (
	"context"
	"fmt"
	"regexp"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/managed"
)

// inForce finds a decision in the prompt whose title does not call it superseded.
var inForce = regexp.MustCompile(`\(mandatory\)\n---\n[^=]*?Keep sessions in ([a-z ]+)\.`)

// scripted is no model. It writes a plan for the decision in its system prompt,
// and finishes once that is accepted.
func scripted(_ context.Context, p managed.Prompt) (managed.Reply, error) {
	call := managed.Call{Name: "finish", Arguments: `{"summary":"Planned the sessions."}`}
	if results := lo.LastOrEmpty(p.Turns).Results; len(results) == 0 || results[0].Failed {
		plan := "Build sessions on " + lo.LastOrEmpty(inForce.FindStringSubmatch(p.Resident)) + ".\n"
		call = managed.Call{Name: "edit", Arguments: fmt.Sprintf(`{"writes":[{"target":"plan.md","text":%q,"base":0}]}`, plan)}
	}
	return managed.Reply{Calls: []managed.Call{call}}, nil
}
