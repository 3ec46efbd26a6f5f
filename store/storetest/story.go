package storetest

import (
	"context"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

// story puts Charter's rules on top of the store: one run changes what another
// relies on, which is refused, looks again, and lands.
func (s suite) story() {
	t, ctx, c := s.t, s.ctx, charter.New(s.st, nil)
	transport := charter.NewTransport(record.Capabilities{Adapter: "storetest", Mode: record.Pull},
		func(context.Context, record.Packet) error { return nil })
	start := func(req charter.Request) *charter.Run {
		_, err := c.SetConsumer(ctx, req.Consumer, func(*record.Consumer) {})
		require.NoError(t, err)
		run, err := c.Start(ctx, req, transport)
		require.NoError(t, err)
		return run
	}

	_, err := c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "# API\n\n## Auth\n\nKeys.\n", Actor: "editor"})
	require.NoError(t, err)
	planner := start(charter.Request{Consumer: "planner", Read: []string{"api.md#Auth"}, Write: []string{"plan.md"}})
	editor := start(charter.Request{Consumer: "editor", Write: []string{"api.md"}, Claim: []string{"api.md"}})
	_, err = editor.Submit(ctx, record.Proposal{Writes: []record.Write{{Target: "api.md", Text: "# API\n\n## Auth\n\nTokens.\n"}}, Done: true})
	require.NoError(t, err)

	accepted := 0
	plan := record.Proposal{
		Writes: []record.Write{{Target: "plan.md", Text: "Sign in.\n"}}, Done: true, Key: "plan",
		OnAccept: func(context.Context, record.RunFreshness) error {
			accepted++
			return nil
		},
	}
	refused, err := planner.Submit(ctx, plan)
	require.ErrorAs(t, err, new(*record.RefusalError))
	assert.Equal(t, record.RefreshRequired, refused.Status)

	// The run lives in the store, so another Charter can carry on with it.
	planner, err = charter.New(s.st, nil).Run(ctx, planner.ID())
	require.NoError(t, err)
	news, err := planner.Refresh(ctx, transport, nil)
	require.NoError(t, err)
	require.NotNil(t, news)
	assert.Contains(t, news.Text, "Tokens.")
	for range 2 {
		verdict, err := planner.Submit(ctx, plan)
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"plan.md": 1}, verdict.Written)
	}
	assert.Equal(t, 1, accepted, "a key applies once")

	claims, err := c.Claims(ctx)
	require.NoError(t, err)
	assert.Empty(t, claims)
	verification, err := c.Verify(ctx)
	require.NoError(t, err)
	assert.Empty(t, verification.Problems)
}
