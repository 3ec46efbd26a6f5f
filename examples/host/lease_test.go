package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/store/sqlite"
)

// A host's own test: it needs no file, and its hours take no time.
func TestASilentWorkerLosesItsClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		st := lo.Must(sqlite.Open(ctx, ":memory:"))
		defer func() { _ = st.Close() }()
		c := charter.New(st, nil)
		lo.Must(c.SetConsumer(ctx, "worker", nil))
		req := charter.Request{Consumer: "worker", Claim: []string{"plan.md"}, Lease: time.Hour}
		first, _ := lo.Must2(pull.Start(ctx, c, req, nil))

		var refusal *charter.RefusalError
		time.Sleep(59 * time.Minute)
		_, _, err := pull.Start(ctx, c, req, nil)
		require.ErrorAs(t, err, &refusal) // The claim holds.

		time.Sleep(2 * time.Minute)
		_, _, err = pull.Start(ctx, c, req, nil)
		require.NoError(t, err) // It has lapsed, and a second worker takes it.

		_, err = first.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Late.\n"}}})
		require.ErrorAs(t, err, &refusal) // The first can no longer write there.
		require.Equal(t, charter.Rejected, refusal.Freshness.Status)
	})
}
