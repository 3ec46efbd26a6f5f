package adapter_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/store/sqlite"
)

func Example_pull() {
	ctx, req := context.Background(), charter.Request{Consumer: "planner"}
	c, remove := exampleProject(ctx)
	defer remove()

	s, first, err := pull.Start(ctx, c, req, nil) // or pull.Resume(ctx, c, runID, nil)
	must(err)
	fmt.Println(first.Manifest.DocumentVersions)
	outline, err := s.Outline(ctx, "api.md")
	must(err)
	fmt.Println(strings.Contains(outline.Text, "Auth"))
	auth, err := s.Read(ctx, "api.md#Auth")
	must(err)
	news, err := s.Refresh(ctx, nil) // nil if nothing has changed
	must(err)
	verdict, err := s.Submit(ctx, proposalFrom(auth.Text))
	must(err)
	fmt.Println(news == nil, verdict.Status)
	// Output:
	// map[api.md:1]
	// true
	// true fresh
}

func Example_betweenSteps() {
	ctx, req := context.Background(), charter.Request{Consumer: "planner"}
	c, remove := exampleProject(ctx)
	defer remove()

	loop, err := betweenstep.Start(ctx, c, req, nil)
	must(err)
	var reply string
	step, err := loop.Step(ctx, func(ctx context.Context, news string) (err error) {
		reply, err = callModel(ctx, news)
		return err
	})
	must(err)
	verdict, err := step.Submit(ctx, proposalFrom(reply))
	must(err)
	fmt.Println(verdict.Status, reply)
	// Output: fresh Hand out keys.
}

func Example_promptResident() {
	ctx, req := context.Background(), charter.Request{Consumer: "planner"}
	c, remove := exampleProject(ctx)
	defer remove()

	prompt := &resident.Memory{MaxBytes: 32 << 10} // or resident.File{Path: "AGENTS.md"}
	r, err := resident.Start(ctx, c, req, prompt)
	must(err)
	switchToTokens(ctx, c)
	_, err = r.Refresh(ctx, nil) // before each turn
	must(err)
	reply, err := callModel(ctx, prompt.String())
	must(err)
	verdict, err := r.Submit(ctx, proposalFrom(reply))
	must(err)
	fmt.Println(verdict.Status, reply)
	// Output: fresh Hand out tokens.
}

// exampleProject holds api.md, to which the consumer "planner" subscribes.
func exampleProject(ctx context.Context) (c *charter.Charter, remove func()) {
	dir := lo.Must(os.MkdirTemp("", "example"))
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	c = charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "# API\n\n## Auth\n\nClients send a key.\n"}))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md"}))
	return c, func() {
		must(st.Close())
		must(os.RemoveAll(dir))
	}
}

func switchToTokens(ctx context.Context, c *charter.Charter) {
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "# API\n\n## Auth\n\nClients send a token.\n", Base: 1}))
}

func callModel(ctx context.Context, prompt string) (string, error) {
	return lo.Ternary(strings.Contains(prompt, "send a token"), "Hand out tokens.\n", "Hand out keys.\n"), ctx.Err()
}

func proposalFrom(reply string) charter.Proposal {
	return charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: reply}}, Done: true}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
