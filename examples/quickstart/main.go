// Quickstart lets two runs edit one document. The second is refused, with the
// diff, and lands after a rebase. It works in a temporary folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

const api = `# API

## Auth

Keys last a day.

## Billing

Invoices are monthly.
`

func main() {
	if err := quickstart(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func quickstart(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "charter-quickstart")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	st, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	return collide(ctx, charter.New(st, nil), out)
}

func collide(ctx context.Context, c *charter.Charter, out io.Writer) error {
	if _, err := c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: api}); err != nil {
		return err
	}

	fmt.Fprintln(out, "1. Two agents start from the same api.md.")
	security, err := start(ctx, c, "security", out)
	if err != nil {
		return err
	}
	finance, err := start(ctx, c, "finance", out)
	if err != nil {
		return err
	}

	fmt.Fprintln(out, "\n2. security shortens the life of a key.")
	verdict, err := security.Submit(ctx, replace("a day", "an hour", "Shorten the life of a key"))
	if err != nil {
		return err
	}
	fmt.Fprint(out, verdict.Report())

	fmt.Fprintln(out, "\n3. finance hands in its own copy, in which keys still last a day.")
	_, err = finance.Submit(ctx, replace("monthly", "weekly", "Bill weekly"))
	refusal, refused := errors.AsType[*charter.RefusalError](err)
	if !refused {
		return errors.Join(errors.New("the second write should have been refused"), err)
	}
	fmt.Fprint(out, refusal.Freshness.Report())

	fmt.Fprintln(out, "\n4. finance rebases.")
	if verdict, err = finance.ApplyRebase(ctx, nil); err != nil {
		return err
	}
	fmt.Fprint(out, verdict.Report())

	final, err := c.Get(ctx, charter.Lookup{Target: "api.md"})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n5. Version %d holds both edits.\n\n%s", final.Version, final.Text)
	return nil
}

// start subscribes a consumer to api.md, and starts a run for it.
func start(ctx context.Context, c *charter.Charter, consumer string, out io.Writer) (*charter.Run, error) {
	if _, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: consumer, DocumentSelector: "api.md"}); err != nil {
		return nil, err
	}
	// A real transport would give p.Text to a model.
	transport := charter.NewTransport(charter.Capabilities{Adapter: "quickstart", Mode: charter.Pull}, func(_ context.Context, p charter.Packet) error {
		_, err := fmt.Fprintf(out, "%s got api.md at version %d, in a packet of %d bytes.\n", consumer, p.Manifest.DocumentVersions["api.md"], len(p.Text))
		return err
	})
	return c.Start(ctx, charter.Request{Consumer: consumer}, transport)
}

// replace proposes the first version of api.md with one change.
func replace(from, to, summary string) charter.Proposal {
	return charter.Proposal{Writes: []charter.Write{{Target: "api.md", Text: strings.Replace(api, from, to, 1)}}, Summary: summary, Done: true}
}
