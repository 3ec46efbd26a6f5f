// This example runs a program that reads standard input and writes standard
// output. The specification changes under it, so it is run again.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/taskboundary"
	"github.com/charter/charter/examples/internal/demo"
)

func main() {
	if isRunner() {
		runner()
	} else {
		demo.Main(host)
	}
}

// The example is its own runner, so that it needs no other program.
func isRunner() bool { return len(os.Args) == 2 && os.Args[1] == "runner" }

// runner knows nothing of Charter.
func runner() {
	packet, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(demo.Model(string(packet)))
}

func host(ctx context.Context, c *charter.Charter, _ string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	verdict, err := taskboundary.Run(ctx, c, taskboundary.Task{
		Request: charter.Request{Consumer: "planner", Write: []string{"plan.md"}},
		Command: []string{self, "runner"},
		Out:     "plan.md",
		Retries: 1,
		OnStart: func(m charter.Manifest) {
			fmt.Println("the runner starts with", m.DocumentVersions)
			// Someone edits while it works. The second time, that changes nothing.
			if err := demo.Specify(ctx, c, "passkeys"); err != nil {
				log.Print(err)
			}
		},
		OnRetry: func(refusal charter.RunFreshness) { fmt.Println("refused:", refusal.Status) },
	})
	if err != nil {
		return err
	}
	plan, err := c.Get(ctx, charter.Lookup{Target: "plan.md"})
	fmt.Printf("%s: %s", verdict.Status, plan.Text)
	return err
}
