// This example keeps the specification in a block of AGENTS.md, which the model
// gets whole at each turn.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/examples/internal/demo"
)

func main() { demo.Main(host) }

func host(ctx context.Context, c *charter.Charter, dir string) error {
	agents := resident.File{Path: filepath.Join(dir, "AGENTS.md"), MaxBytes: 8 << 10}
	if err := os.WriteFile(agents.Path, []byte("Keep plans short.\n"), 0o600); err != nil {
		return err
	}
	r, err := resident.Start(ctx, c, charter.Request{Consumer: "planner", Write: []string{"plan.md"}}, agents)
	if err != nil {
		return err
	}

	for turn := 1; turn <= 2; turn++ {
		if _, err := r.Refresh(ctx, nil); err != nil {
			return err
		}
		prompt, err := os.ReadFile(agents.Path)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(prompt)) {
			if strings.HasPrefix(line, "Keep") || strings.HasPrefix(line, "Sign in") {
				fmt.Print("AGENTS.md: ", line)
			}
		}
		reply := demo.Model(string(prompt))

		// Someone edits during the turn. The second time, that changes nothing.
		if err := demo.Specify(ctx, c, "passkeys"); err != nil {
			return err
		}

		verdict, err := r.Submit(ctx, demo.Plan(reply))
		if err != nil && !demo.Refused(err) {
			return err
		}
		fmt.Printf("turn %d: %s: %s", turn, verdict.Status, reply)
	}
	return nil
}
