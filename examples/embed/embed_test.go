package main

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
)

func TestSQLite(t *testing.T) { testHost(t, filepath.Join(t.TempDir(), "app.db")) }

// The server is the test's own, because the host uses the default schemas.
func TestPostgres(t *testing.T) { testHost(t, pgtest.Start(t).URL()) }

func testHost(t *testing.T, address string) {
	ctx := t.Context()
	var out strings.Builder
	require.NoError(t, run(ctx, address, &out))
	require.Equal(t, "fresh; the outbox holds 1\nconflict; the outbox holds 1\n", out.String(), "a refusal leaves no row")

	h := lo.Must(openHost(ctx, address))
	defer func() { assert.NoError(t, h.close()) }()
	before, r := lo.Must(h.outbox(ctx)), lo.Must(h.startPlanner(ctx))

	// The callback writes a row, and then fails on the table's key.
	failing := *h
	failing.tx = func(ctx context.Context) (bun.Tx, bool) {
		tx, ok := h.tx(ctx)
		lo.Must(tx.NewInsert().Model(&announcement{RunID: r.ID()}).Exec(ctx))
		return tx, ok
	}
	_, err := failing.submitPlan(ctx, r, "Ship on Friday.\n")
	require.ErrorContains(t, err, "outbox")
	assert.Equal(t, before, lo.Must(h.outbox(ctx)), "a failing callback leaves no row")
	assert.Equal(t, 1, lo.Must(h.charter.Get(ctx, charter.Lookup{Target: plan})).Version, "and no version")

	first := lo.Must(h.submitPlan(ctx, r, "Ship on Friday.\n"))
	assert.Equal(t, append(before, announcement{RunID: r.ID(), Version: 2}), lo.Must(h.outbox(ctx)))

	lo.Must(h.db.NewDelete().Model((*announcement)(nil)).Where("TRUE").Exec(ctx))
	assert.Equal(t, first.Written, lo.Must(h.submitPlan(ctx, r, "Ship on Friday.\n")).Written)
	assert.Empty(t, lo.Must(h.outbox(ctx)), "a key's replay leaves no row")
}
