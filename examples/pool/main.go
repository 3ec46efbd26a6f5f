// Pool has eight workers do 40 work items that depend on each other. Each commits a
// row of the host's own with its item. Kill it and start it again, or start several:
// every item still gets exactly one row.
//
//	go run ./examples/pool pool.db
//
// The same workers can be on other machines. Each then writes a document as its result.
//
//	go run ./examples/pool serve pool.db 127.0.0.1:7420 # prints a URL and a token
//	CHARTER_TOKEN=... go run ./examples/pool work http://127.0.0.1:7420
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
	"github.com/charter/charter/store/sqlite"
)

const workers, items = 8, 40

func main() {
	var err error
	switch ctx, args := context.Background(), os.Args[1:]; {
	case len(args) == 1:
		err = run(ctx, args[0])
	case len(args) == 3 && args[0] == "serve":
		err = serve(ctx, args[1], args[2])
	case len(args) == 2 && args[0] == "work":
		err = runRemotely(ctx, args[1], os.Getenv("CHARTER_TOKEN"))
	default:
		err = errors.New("usage: pool FILE, or pool serve FILE ADDRESS, or pool work URL")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string) error {
	st, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	if err := setUp(ctx, st, c); err != nil {
		return err
	}
	return drain(ctx, c, asRow)
}

// A result is the proposal by which a run completes an item.
type result func(item, runID string) charter.Proposal

func asRow(item, runID string) charter.Proposal {
	return charter.Proposal{Done: true, OnAccept: func(ctx context.Context, _ charter.RunFreshness) error {
		return exec(ctx, "INSERT INTO results VALUES (?, ?)", item, runID)
	}}
}

// drain keeps the workers busy until every item is done.
func drain[R adapter.Run](ctx context.Context, c adapter.Project[R], resultOf result) error {
	ctx, stop := context.WithCancel(ctx)
	var pool sync.WaitGroup
	defer pool.Wait()
	defer stop()
	for range workers {
		pool.Go(func() {
			for ctx.Err() == nil {
				if err := work(ctx, c, resultOf); err != nil && ctx.Err() == nil {
					log.Print(err)
				}
			}
		})
	}
	for ; ; time.Sleep(100 * time.Millisecond) {
		q, err := c.Queue(ctx)
		if err != nil || lo.EveryBy(q.Items, func(item charter.WorkItem) bool { return item.State == record.WorkDone }) {
			return err
		}
	}
}

// work waits for an item, and does it. If the process dies, the claim lapses after
// the lease, and another worker gets the item.
func work[R adapter.Run](ctx context.Context, c adapter.Project[R], resultOf result) error {
	var item string
	toModel := charter.NewTransport(charter.Capabilities{Adapter: "pool", Mode: charter.TaskBoundary},
		func(_ context.Context, p charter.Packet) error { item = p.Manifest.WorkItemID; return nil })
	run, err := c.Start(ctx, charter.Request{Consumer: "worker", Next: true, Wait: true, Lease: 2 * time.Second}, toModel)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // An item that is taken is seen through.
	defer run.KeepClaims(ctx)()

	time.Sleep(50 * time.Millisecond) // A real worker prompts its model with the packet's Text.
	_, err = run.Submit(ctx, resultOf(item, run.ID()))
	if err != nil {
		return errors.Join(err, run.Fail(ctx, err.Error())) // The item is ready again.
	}
	fmt.Println("done:", item)
	return nil
}

// setUp makes a tree of items, in which item 7 waits for item 3. A repeat changes nothing.
func setUp(ctx context.Context, st charter.Store, c *charter.Charter) error {
	for n := 1; n <= items; n++ {
		needs := lo.Ternary(n > 1, fmt.Sprintf("work/%d.md", n/2), "")
		text := fmt.Sprintf("---\nkind: work\ndepends_on: [%s]\n---\nDo step %d.\n", needs, n)
		if _, err := c.Put(ctx, charter.Edit{DocumentID: fmt.Sprintf("work/%d.md", n), Text: text, Force: true}); err != nil {
			return err
		}
	}
	_, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: "worker", DocumentSelector: "work/"})
	return errors.Join(err, st.Update(ctx, func(ctx context.Context, _ store.Tx) error {
		return exec(ctx, "CREATE TABLE IF NOT EXISTS results (item text, run text)")
	}))
}

// exec runs the host's SQL in Charter's transaction.
func exec(ctx context.Context, query string, args ...any) error {
	tx, _ := sqlite.Tx(ctx)
	_, err := tx.ExecContext(ctx, query, args...)
	return err
}
