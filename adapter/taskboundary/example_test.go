//go:build unix

package taskboundary_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/taskboundary"
	"github.com/charter/charter/store/sqlite"
)

// A program that knows nothing of Charter reads a packet and writes a document.
func ExampleRun() {
	ctx := context.Background()
	dir := lo.Must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "# API\n\n## Auth\n\nTokens last one hour.\n"}))
	lo.Must(c.SetConsumer(ctx, "writer", nil))

	freshness, err := taskboundary.Run(ctx, c, taskboundary.Task{
		Request: charter.Request{Consumer: "writer", Read: []string{"api.md#Auth"}},
		Command: []string{"grep", "Tokens"},
		Out:     "summary.md",
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(freshness.Status)
	fmt.Print(lo.Must(c.Get(ctx, charter.Lookup{Target: "summary.md"})).Text)
	// Output:
	// fresh
	// Tokens last one hour.
}
