// This example owns the model's loop. The specification changes during the first
// call, and the call that should carry that news fails, so it comes again.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/examples/internal/demo"
)

func main() { demo.Main(host) }

var errOverloaded = errors.New("the model is overloaded")

func host(ctx context.Context, c *charter.Charter, _ string) error {
	loop, err := betweenstep.Start(ctx, c, charter.Request{Consumer: "planner", Write: []string{"plan.md"}}, nil)
	if err != nil {
		return err
	}

	var conversation, reply string
	for n := 1; n <= 3; n++ {
		step, err := loop.Step(ctx, func(ctx context.Context, news string) error {
			if n == 2 {
				return errOverloaded
			}
			conversation += news
			reply = demo.Model(conversation)
			// Someone edits during the call. After the first, that changes nothing.
			return demo.Specify(ctx, c, "passkeys")
		})
		if errors.Is(err, errOverloaded) {
			fmt.Printf("step %d: %v\n", n, err)
			continue
		}
		if err != nil {
			return err
		}

		verdict, err := step.Submit(ctx, demo.Plan(reply))
		if err != nil && !demo.Refused(err) {
			return err
		}
		fmt.Printf("step %d: %s: %s", n, verdict.Status, reply)
	}
	return nil
}
