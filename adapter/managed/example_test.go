package managed_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/store/sqlite"
)

func Example() {
	ctx := context.Background()
	dir := lo.Must(os.MkdirTemp("", "charter-"))
	defer func() { _ = os.RemoveAll(dir) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	lo.Must(c.SetConsumer(ctx, "planner", nil))

	// A script stands in for anthropic.New or openai.New.
	script := []managed.Call{
		{Name: "test", Arguments: `{"package":"auth"}`},
		{Name: "edit", Arguments: `{"writes":[{"target":"plan.md","text":"Ship it.\n","base":0}]}`},
		{Name: "finish", Arguments: `{"summary":"Planned."}`},
	}
	model := managed.ModelFunc(func(_ context.Context, p managed.Prompt) (managed.Reply, error) {
		return managed.Reply{Calls: []managed.Call{script[len(p.Turns)-1]}}, nil
	})

	type testArgs struct {
		Package string `json:"package" jsonschema:"The package to test."`
	}
	test := managed.NewTool("test", "Run a package's tests.", func(_ context.Context, _ managed.Origin, args testArgs) (string, error) {
		return args.Package + " passes.", nil
	})

	agent := lo.Must(managed.Start(ctx, c, charter.Request{Consumer: "planner", Instructions: "Plan the release."}, model, &managed.Options{
		Tools:  []managed.Tool{test},
		OnCall: func(o managed.Outcome) { fmt.Println(o.Result.Text) },
	}))
	lo.Must0(agent.Work(ctx))
	// Output:
	// auth passes.
	// Accepted.
	// It made version 1 of plan.md.
	// Accepted.
	// Your task is complete, and its claims have ended.
}
