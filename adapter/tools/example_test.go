package tools_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/tools"
	"github.com/charter/charter/store/sqlite"
)

// A model reads a document, someone else changes it, and the model's write is
// refused until it has caught up.
func Example() {
	ctx := context.Background()
	dir := lo.Must(os.MkdirTemp("", "charter"))
	defer func() { _ = os.RemoveAll(dir) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use keys.\n"}))
	lo.Must(c.SetConsumer(ctx, "planner", nil))

	// A real model gets tools.Pull.Instructions(), the first packet and the definitions.
	s, _ := lo.Must2(pull.Start(ctx, c, charter.Request{Consumer: "planner"}, nil))
	set := tools.New(c, s.Run, nil)
	fmt.Println(lo.Map(tools.Pull.Definitions(), func(d tools.Definition, _ int) string { return d.Name }))

	turn := func(name, arguments string) (firstLine string) {
		lo.Must0(s.NoteTurn(ctx)) // before each request to the model
		result := set.Call(ctx, tools.Call{Name: name, Arguments: arguments})
		firstLine, _, _ = strings.Cut(result.Text, "\n")
		return firstLine
	}
	fmt.Println(turn("read_document", `{"target": "api.md"}`))
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n", Base: 1}))
	fmt.Println(turn("submit", `{"writes": [{"target": "plan.md", "text": "Issue keys."}]}`))
	turn("refresh", `{}`)
	fmt.Println(turn("submit", `{"writes": [{"target": "plan.md", "text": "Issue tokens."}], "done": true}`))
	// Output:
	// [list_documents read_document refresh take_work claim release submit rebase explain]
	// api.md, version 1. All below this line is its text.
	// Refused (refresh-required). Nothing was applied. What to do:
	// Accepted.
}
