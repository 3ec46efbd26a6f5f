package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
)

func TestEightWorkers(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { testWorkers(t, filepath.Join(t.TempDir(), "app.db")) })
	t.Run("postgres", func(t *testing.T) { testWorkers(t, pgtest.Start(t).URL()) })
	t.Run("pgbouncer", func(t *testing.T) { testWorkers(t, pgtest.Start(t).PgBouncer()) })
}

// Each worker submits plans, and writes to the host's table on its own too.
func testWorkers(t *testing.T, address string) {
	const workers, rounds = 8, 10
	ctx := t.Context()
	h, err := openHost(ctx, address)
	require.NoError(t, err)
	defer func() { assert.NoError(t, h.close()) }()
	lo.Must(h.charter.SetConsumer(ctx, "planner", nil))

	round := func(name string) error {
		r, err := h.startPlanner(ctx)
		if err != nil {
			return err
		}
		_, err = h.submitPlan(ctx, r, "The plan of "+name+".\n")
		if _, refused := errors.AsType[*charter.RefusalError](err); err != nil && !refused {
			return err
		}
		if _, err := h.db.NewInsert().Model(&announcement{RunID: name}).Exec(ctx); err != nil {
			return err
		}
		return h.db.RunInTx(ctx, nil, func(ctx context.Context, tx bun.Tx) error {
			own := &announcement{RunID: name}
			if err := tx.NewSelect().Model(own).WherePK().Scan(ctx); err != nil {
				return err
			}
			_, err := tx.NewDelete().Model(own).WherePK().Exec(ctx)
			return err
		})
	}
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for i := range rounds {
				_, err := h.outbox(ctx)
				assert.NoError(t, errors.Join(err, round(fmt.Sprint(worker, "-", i))))
			}
		})
	}
	wg.Wait()

	assert.Len(t, lo.Must(h.outbox(ctx)), lo.Must(h.charter.Get(ctx, charter.Lookup{Target: plan})).Version, "one row for each version")
	assert.Zero(t, h.db.Stats().MaxIdleClosed, "connections are used again")
}
