// This example has a Letta agent write a plan, and then revise it after a person
// has changed the specification. It needs a server: see docs/letta.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/letta"
	"github.com/charter/charter/examples/internal/demo"
)

func main() {
	opts := letta.Options{Token: os.Getenv("LETTA_SERVER_TOKEN")}
	flag.StringVar(&opts.URL, "url", "", "the server's address, such as ws://127.0.0.1:4500/ws")
	flag.StringVar(&opts.Model, "model", "", "Letta's handle for the model")
	flag.Parse()
	demo.Main(func(ctx context.Context, c *charter.Charter, _ string) error { return host(ctx, c, opts) })
}

func host(ctx context.Context, c *charter.Charter, opts letta.Options) error {
	r, err := letta.Start(ctx, c, charter.Request{Consumer: "planner", Write: []string{"plan.md"}}, opts)
	if err != nil {
		return err
	}
	defer r.Close()

	turn := func(message string) error {
		reply, err := r.Turn(ctx, message)
		if err != nil {
			return err
		}
		plan, err := c.Get(ctx, charter.Lookup{Target: "plan.md"})
		if err != nil {
			return fmt.Errorf("the agent said %q: %w", reply.Text, err)
		}
		fmt.Printf("plan.md, version %d (done: %t): %s", plan.Version, reply.Done, plan.Text)
		return nil
	}
	if err := turn("Write plan.md, one line on how to build sign-in. Do not finish yet."); err != nil {
		return err
	}
	if err := demo.Specify(ctx, c, "passkeys"); err != nil {
		return err
	}
	return turn("Make sure that the plan still holds, and finish.")
}
