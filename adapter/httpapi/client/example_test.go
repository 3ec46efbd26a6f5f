package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/adapter/httpapi/client"
	"github.com/charter/charter/store/sqlite"
)

// A planner works through a server. The spec changes during its first step, so it takes a second.
func Example() {
	ctx := context.Background()
	st := lo.Must(sqlite.Open(ctx, ":memory:"))
	defer func() { _ = st.Close() }()
	project := charter.New(st, nil)
	lo.Must(project.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use keys.\n"}))
	lo.Must(project.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md"}))
	_, secret := lo.Must2(project.CreateToken(ctx, charter.Token{Role: charter.TokenConsumer, ConsumerID: "planner"}))
	server := httptest.NewServer(httpapi.New(project, nil))
	defer server.Close()
	url := server.URL

	proposal := charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Follow the spec.\n"}}, Done: true}
	callModel := func(ctx context.Context, _ string) error {
		_, err := project.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n", Force: true})
		return err
	}

	c, err := client.New(url, secret, nil) // in place of charter.New(st, nil)
	lo.Must0(err)
	loop, err := betweenstep.Start(ctx, c, charter.Request{Consumer: "planner"}, nil)
	lo.Must0(err)
	for {
		step, err := loop.Step(ctx, callModel)
		lo.Must0(err)
		verdict, err := step.Submit(ctx, proposal)
		fmt.Println(verdict.Status)
		if _, refused := errors.AsType[*charter.RefusalError](err); !refused {
			break
		}
	}
	// Output:
	// refresh-required
	// fresh
}
