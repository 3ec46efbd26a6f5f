package betweenstep_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/store/sqlite"
)

func ExampleLoop_Step() {
	ctx, dir := context.Background(), lo.Must(os.MkdirTemp("", "example"))
	defer func() { lo.Must0(os.RemoveAll(dir)) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { lo.Must0(st.Close()) }()
	c := charter.New(st, nil)
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md"}))

	loop := lo.Must(betweenstep.Start(ctx, c, charter.Request{Consumer: "planner"}, nil))
	callModel := func(_ context.Context, news string) error {
		fmt.Println("told of tokens:", strings.Contains(news, "Use tokens."))
		return nil
	}
	lo.Must(loop.Step(ctx, callModel))
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n"}))
	lo.Must(loop.Step(ctx, callModel))
	lo.Must(loop.Step(ctx, callModel))
	// Output:
	// told of tokens: false
	// told of tokens: true
	// told of tokens: false
}
