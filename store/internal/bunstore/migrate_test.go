package bunstore_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/internal/bunstore"
)

func TestAColumnThatANewerCharterDropsIsNoDamage(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		require.NoError(t, st.Update(t.Context(), func(ctx context.Context, _ store.Tx) error {
			tx, _ := bunstore.Tx(ctx)
			return second(tx.ExecContext(ctx, "ALTER TABLE charter_project DROP COLUMN prompts; INSERT INTO charter_migrations VALUES (?, ?)", bunstore.Format+1, epoch))
		}))
		for _, err := range []error{write(t.Context(), st, charter.Batch{}), st.View(t.Context(), func(context.Context, store.Reader) error { return nil })} {
			assert.ErrorContains(t, err, "upgrade Charter")
			assert.NotErrorIs(t, err, charter.ErrDamaged)
		}
	})
}
