package models_test

import (
	"context"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/anthropic"
	"github.com/charter/charter/internal/testkit/modeltest"
)

type testArgs struct {
	Package string `json:"package"`
}

func runTests(_ context.Context, name string) (string, error) { return name + " passes.", nil }

func host(ctx context.Context, c *charter.Charter, req charter.Request, name, key string, sdkOptions ...option.RequestOption) error {
	model, err := anthropic.New(managed.Endpoint{Model: name, Key: key}, sdkOptions...) // or openai.New
	if err != nil {
		return err
	}
	test := managed.NewTool("test", "Run a package's tests.", func(ctx context.Context, _ managed.Origin, args testArgs) (string, error) {
		return runTests(ctx, args.Package)
	})
	agent, err := managed.Start(ctx, c, req, model, &managed.Options{Tools: []managed.Tool{test}})
	if err != nil {
		return err
	}
	return agent.Work(ctx) // or agent.Step(ctx), one at a time
}

func TestTheManualsHost(t *testing.T) {
	t.Parallel()
	p := newProject(t, "anthropic")
	server := modeltest.Serve(t, modeltest.InTurn(modeltest.Calling("test", `{"package":"auth"}`).Turn, finish))
	require.NoError(t, host(t.Context(), p.c, charter.Request{Consumer: "planner"}, "scripted", modeltest.Key, option.WithBaseURL(server.URL)))
	assert.Equal(t, "auth passes.", server.Requests()[1].Latest.String())
}
