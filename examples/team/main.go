// In this example a managed agent, a shell script and a person share a project.
// The person supersedes a decision while the other two are working from it.
//
// The agent's model is scripted, unless -model names a real one.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"sync"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/models"
	"github.com/charter/charter/adapter/taskboundary"
	"github.com/charter/charter/examples/internal/demo"
)

//go:embed index.sh
var indexScript string

const (
	workItem    = "---\nkind: work\n---\nWrite plan.md: one line on how to build sessions, as the decisions say.\n"
	oldDecision = "---\nkind: decision\nid: cookies\n---\nKeep sessions in cookies.\n"
	newDecision = "---\nkind: decision\nsupersedes: cookies\n---\nKeep sessions in the database.\n"
)

func main() {
	var endpoint managed.Endpoint
	flag.StringVar(&endpoint.Model, "model", "", "a real model, as anthropic:NAME or openai:NAME")
	flag.Parse()

	var model managed.Model = managed.ModelFunc(scripted)
	if endpoint.Model != "" {
		var err error
		if model, err = models.Open(endpoint); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("the agent's model is", cmp.Or(endpoint.Model, "scripted: no real model is called"))
	demo.Main(func(ctx context.Context, c *charter.Charter, _ string) error { return team(ctx, c, model) })
}

func team(ctx context.Context, c *charter.Charter, model managed.Model) error {
	if err := errors.Join(put(ctx, c, "work/sessions.md", workItem), put(ctx, c, "decisions/1-cookies.md", oldDecision)); err != nil {
		return err
	}
	for _, consumer := range []string{"planner", "indexer"} {
		if _, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: consumer, DocumentSelector: "kind:decision", Required: true}); err != nil {
			return err
		}
	}

	// The agent works between the script's first packet and its result.
	planned := sync.OnceValue(func() error { return plan(ctx, c, model) })
	verdict, err := taskboundary.Run(ctx, c, taskboundary.Task{
		Request: charter.Request{Consumer: "indexer"}, Command: []string{"sh", "-c", indexScript}, Out: "index.md", Retries: 1,
		OnStart: func(m charter.Manifest) {
			fmt.Println("script: starts with", m.MandatoryDocuments)
			_ = planned() // Its error is returned below.
		},
		OnRetry: func(refusal charter.RunFreshness) { fmt.Println("script:", refusal.Status) },
	})
	if err := cmp.Or(err, planned()); err != nil {
		return err
	}
	fmt.Println("script:", verdict.Status)

	for _, id := range []string{"plan.md", "index.md"} {
		doc, err := c.Get(ctx, charter.Lookup{Target: id})
		if err != nil {
			return err
		}
		fmt.Printf("\n%s:\n%s", id, doc.Text)
	}
	return nil
}

func plan(ctx context.Context, c *charter.Charter, model managed.Model) error {
	supersede := sync.OnceValue(func() error {
		fmt.Println("person: supersedes decisions/1-cookies.md")
		return put(ctx, c, "decisions/2-database.md", newDecision)
	})
	// The person edits while the model is thinking about its first prompt.
	overtaken := managed.ModelFunc(func(ctx context.Context, p managed.Prompt) (managed.Reply, error) {
		reply, err := model.Reply(ctx, p)
		return reply, cmp.Or(err, supersede())
	})
	agent, err := managed.Start(ctx, c, charter.Request{Consumer: "planner", WorkItem: "work/sessions.md"}, overtaken, &managed.Options{
		MaxSteps: 12,
		OnSend: func(s managed.Sending) {
			for _, p := range s.Packets {
				fmt.Printf("agent: step %d gets a packet (%s) with %v\n", s.Step, p.Manifest.Via, p.Manifest.MandatoryDocuments)
			}
		},
		OnCall: func(o managed.Outcome) {
			if o.Verdict != nil {
				fmt.Printf("agent: %s is %s\n", o.Call.Name, o.Verdict.Status)
			}
		},
	})
	if err != nil {
		return err
	}
	return agent.Work(ctx)
}

// put is a person's edit.
func put(ctx context.Context, c *charter.Charter, id, text string) error {
	_, err := c.Put(ctx, charter.Edit{DocumentID: id, Text: text, Actor: "architect"})
	return err
}
