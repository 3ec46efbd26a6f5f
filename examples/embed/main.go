// Embed shows a host that keeps a table of its own in Charter's database, and
// commits a row to it with each accepted proposal: both happen, or neither.
//
//	go run ./examples/embed app.db
//	go run ./examples/embed postgres://localhost/app
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/charter/charter"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: embed FILE|URL")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address string, out io.Writer) (err error) {
	h, err := openHost(ctx, address)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.close()) }()

	if _, err := h.charter.SetConsumer(ctx, "planner", nil); err != nil {
		return err
	}
	// Two agents start from the same plan, and both rewrite it.
	var runs [2]*charter.Run
	for i := range runs {
		if runs[i], err = h.startPlanner(ctx); err != nil {
			return err
		}
	}
	for _, r := range runs {
		f, err := h.submitPlan(ctx, r, "The plan of run "+r.ID()+".\n")
		if _, refused := errors.AsType[*charter.RefusalError](err); err != nil && !refused {
			return err
		}
		waiting, err := h.outbox(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s; the outbox holds %d\n", f.Status, len(waiting))
	}
	return nil
}
