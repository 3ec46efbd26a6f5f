// This example is a CI tool's own check of a pull request. It needs a clone and
// git, and no store:
//
//	go run ./examples/ci origin/main
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/charter/charter/adapter/receipt"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: ci BASE")
	}
	holds, err := check(context.Background(), os.Stdout, ".", os.Args[1])
	if err != nil {
		log.Fatal(err) // A shallow clone, say. An error is never a pass.
	}
	if !holds {
		os.Exit(3)
	}
}

func check(ctx context.Context, out io.Writer, dir, base string) (holds bool, err error) {
	report, err := receipt.Check(ctx, dir, base)
	if err != nil {
		return false, err
	}
	broken := report.Broken()
	fmt.Fprintf(out, "receipts: %d, broken: %d\n", len(report.Receipts), len(broken))
	for _, r := range broken {
		fmt.Fprintln(out, r.Scope, "has changed")
		for _, change := range r.Changes {
			fmt.Fprint(out, change.Diff)
		}
	}
	return len(broken) == 0, nil
}
