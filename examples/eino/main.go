// Command eino gives an agent of the eino framework Charter's tools, and news between
// its steps. All that it takes is in glue.go. The model is scripted, so it needs no key.
//
//	go run -C examples/eino .
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/store/sqlite"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	st, err := sqlite.Open(ctx, ":memory:")
	if err != nil {
		return err
	}
	defer func() { _ = st.Close() }()
	c := seeded(ctx, st)

	if err := work(ctx, c, planner(ctx, c), out); err != nil {
		return err
	}
	plan, err := c.Get(ctx, charter.Lookup{Target: "plan.md"})
	fmt.Fprintln(out, "plan.md:", plan.Text)
	return err
}

func seeded(ctx context.Context, st charter.Store) *charter.Charter {
	c := charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use keys.\n"}))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md"}))
	return c
}

// work has an agent do one run, and prints the first line of each tool's result.
func work(ctx context.Context, c *charter.Charter, chatModel model.BaseChatModel, out io.Writer) error {
	loop, err := betweenstep.Start(ctx, c, charter.Request{Consumer: "planner"}, nil)
	if err != nil {
		return err
	}
	defer func() { _ = loop.Cancel(context.WithoutCancel(ctx)) }() // unless it has ended
	defer loop.KeepClaims(ctx)()

	cfg := &adk.ChatModelAgentConfig{Name: "planner", Description: "Plans the work.", Instruction: "You write plans.", Model: chatModel}
	equip(cfg, c, loop)
	agent, err := adk.NewChatModelAgent(ctx, cfg)
	if err != nil {
		return err
	}

	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent}).Query(ctx, "Write plan.md.")
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		if event.Err != nil && !errors.Is(event.Err, charter.ErrEnded) {
			return event.Err
		}
		if message, _, _ := adk.GetMessage(event); message != nil && message.Role == schema.Tool {
			firstLine, _, _ := strings.Cut(message.Content, "\n")
			fmt.Fprintf(out, "%s: %s\n", message.ToolName, firstLine)
		}
	}
	state, err := loop.State(ctx)
	if err == nil && state.Phase != charter.Completed {
		return fmt.Errorf("the agent stopped before it had finished; its run was %s", state.Phase)
	}
	return err
}
