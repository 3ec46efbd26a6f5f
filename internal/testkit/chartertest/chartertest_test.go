package chartertest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

func TestEachStoreStartsEmpty(t *testing.T) {
	for range 2 {
		chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
			require.NoError(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
				found, err := tx.Documents(ctx, store.DocumentQuery{})
				require.NoError(t, err)
				assert.Empty(t, found)
				return tx.Write(ctx, charter.Batch{Documents: []charter.Document{{ID: "a.md"}}})
			}))
		})
	}
}
