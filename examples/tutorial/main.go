// Tutorial is the program that docs/tutorial.md builds, step by step. A plan is refused
// because its spec changed, and lands after a refresh. It works in a temporary folder.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

func main() {
	if err := inNewStore(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func inNewStore(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "planner")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	st, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	return tutorial(ctx, charter.New(st, nil))
}

// model stands in for a language model. It follows the latest rule on tokens that it was given.
func model(conversation string) string {
	const rule = "Tokens last "
	life, _, _ := strings.Cut(conversation[strings.LastIndex(conversation, rule)+len(rule):], ".")
	return "Renew each token within " + life + ".\n"
}

func printJSON(m charter.Manifest) error {
	text, err := json.MarshalIndent(m, "", "  ")
	fmt.Println(string(text))
	return err
}

func tutorial(ctx context.Context, c *charter.Charter) error {
	spec := "# API\n\n## Auth\n\nTokens last a day.\n\n## Paging\n\nA page has 50 items.\n"
	version, err := c.Put(ctx, charter.Edit{DocumentID: "specs/api.md", Text: spec, Actor: "editor"})
	if err != nil {
		return err
	}
	fmt.Println("specs/api.md is at version", version.Number)

	_, err = c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "specs/"})
	if err != nil {
		return err
	}
	var conversation string
	transport := charter.NewTransport(charter.Capabilities{Adapter: "tutorial", Mode: charter.BetweenStep},
		func(_ context.Context, p charter.Packet) error {
			conversation += p.Text
			fmt.Print(p.Text)
			return nil
		})
	run, err := c.Start(ctx, charter.Request{
		Consumer:     "planner",
		Read:         []string{"specs/api.md#Auth"},
		Write:        []string{"plan.md"},
		Instructions: "Plan how clients renew their tokens.",
	}, transport)
	if err != nil {
		return err
	}
	fmt.Println("started a run for", run.ConsumerID())

	manifest, err := run.Manifest(ctx, "")
	if err != nil {
		return err
	}
	if err := printJSON(manifest); err != nil {
		return err
	}

	spec = strings.Replace(spec, "50 items", "20 items", 1)
	_, err = c.Put(ctx, charter.Edit{DocumentID: "specs/api.md", Text: spec, Base: 1, Actor: "editor", Summary: "Shorten pages"})
	if err != nil {
		return err
	}
	verdict, err := run.Check(ctx)
	if err != nil {
		return err
	}
	fmt.Println("after the edit to Paging:", verdict.Status)

	plan := model(conversation)
	spec = strings.Replace(spec, "a day", "an hour", 1)
	_, err = c.Put(ctx, charter.Edit{DocumentID: "specs/api.md", Text: spec, Base: 2, Actor: "security", Summary: "Shorten the life of a token"})
	if err != nil {
		return err
	}
	_, err = run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: plan}}, Done: true})
	refusal, refused := errors.AsType[*charter.RefusalError](err)
	if !refused {
		return errors.Join(errors.New("expected a refusal"), err)
	}
	fmt.Print(refusal.Freshness.Report())

	if _, err := run.Refresh(ctx, transport, nil); err != nil {
		return err
	}
	plan = model(conversation)
	verdict, err = run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: plan}}, Done: true})
	if err != nil {
		return err
	}
	stored, err := c.Get(ctx, charter.Lookup{Target: "plan.md"})
	if err != nil {
		return err
	}
	fmt.Println("after the refresh:", verdict.Status)
	fmt.Print("plan.md: ", stored.Text)

	return nil
}
