// Host is the smallest program that embeds Charter, as the README shows it. It
// keeps its project in charter.db, in the working directory.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

func main() {
	// A real model would be called here.
	model := func(packet string) string {
		return fmt.Sprintf("# Plan\n\nMade from %d bytes of context.\n", len(packet))
	}
	if err := plan(context.Background(), model); err != nil {
		log.Fatal(err)
	}
}

func plan(ctx context.Context, model func(packet string) string) (err error) {
	st, err := sqlite.Open(ctx, "charter.db")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	c := charter.New(st, nil)
	if _, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "specs/"}); err != nil {
		return err
	}
	var packet string
	transport := charter.NewTransport(charter.Capabilities{Adapter: "host", Mode: charter.TaskBoundary},
		func(_ context.Context, p charter.Packet) error { packet = p.Text; return nil })
	run, err := c.Start(ctx, charter.Request{Consumer: "planner", Write: []string{"plan.md"}}, transport)
	if err != nil {
		return err
	}
	_, err = run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: model(packet)}}, Done: true})
	return err // a *charter.RefusalError if a spec changed while the model worked
}
