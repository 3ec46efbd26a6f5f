package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
	"github.com/charter/charter/store/sqlite"
)

func ExampleServe() {
	ctx := context.Background()
	dir := lo.Must(os.MkdirTemp("", "charter"))
	defer func() { _ = os.RemoveAll(dir) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use keys.\n"}))
	lo.Must(c.SetConsumer(ctx, "planner", nil))

	// A real server passes &sdk.StdioTransport{}.
	clientEnd, serverEnd := sdk.NewInMemoryTransports()
	served := make(chan error)
	go func() {
		served <- mcp.Serve(ctx, c, serverEnd, &mcp.Options{Request: charter.Request{Consumer: "planner"}})
	}()

	agent := lo.Must(sdk.NewClient(&sdk.Implementation{Name: "agent"}, nil).Connect(ctx, clientEnd, nil))
	call := func(tool, args string) (firstLine string) {
		result := lo.Must(agent.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
		firstLine, _, _ = strings.Cut(result.Content[0].(*sdk.TextContent).Text, "\n")
		return firstLine
	}
	call("read_document", `{"target": "api.md"}`)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n", Base: 1}))
	fmt.Println(call("submit", `{"writes": [{"target": "plan.md", "text": "Issue keys."}]}`))
	call("refresh", `{}`)
	fmt.Println(call("submit", `{"writes": [{"target": "plan.md", "text": "Issue tokens."}], "done": true}`))

	lo.Must0(agent.Close())
	lo.Must0(<-served)
	// Output:
	// Refused (refresh-required). Nothing was applied. What to do:
	// Accepted.
}
