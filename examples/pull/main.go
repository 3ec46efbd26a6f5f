// This example starts with an outline, and reads only the section that it needs.
// That section changes, so its first plan is refused.
package main

import (
	"context"
	"fmt"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/examples/internal/demo"
)

func main() { demo.Main(host) }

func host(ctx context.Context, c *charter.Charter, _ string) error {
	_, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "specs/", Include: charter.IncludeSummary})
	if err != nil {
		return err
	}
	s, first, err := pull.Start(ctx, c, charter.Request{Consumer: "planner", Write: []string{"plan.md"}}, nil)
	if err != nil {
		return err
	}
	for _, e := range first.Manifest.Entries {
		fmt.Println("given the", e.Form, "of", e.DocumentID)
	}

	for range 2 {
		auth, err := s.Read(ctx, "specs/api.md#Auth")
		if err != nil {
			return err
		}
		fmt.Println("read", auth.Spans, "at version", auth.Version)
		reply := demo.Model(auth.Text)

		// Someone edits while the model works. The second time, that changes nothing.
		if err := demo.Specify(ctx, c, "passkeys"); err != nil {
			return err
		}

		verdict, err := s.Submit(ctx, demo.Plan(reply))
		if err != nil && !demo.Refused(err) {
			return err
		}
		fmt.Printf("%s: %s", verdict.Status, reply)
	}
	return nil
}
