package bunstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/internal/bunstore"
	"github.com/charter/charter/store/record"
)

func write(ctx context.Context, st charter.Store, b charter.Batch) error {
	return st.Update(ctx, func(ctx context.Context, tx store.Tx) error { return tx.Write(ctx, b) })
}

func TestAFailedWriteCannotBeCommitted(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		err := st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
			_ = tx.Write(ctx, charter.Batch{Texts: []record.Text{{SHA256: "a"}}, Documents: []charter.Document{{ID: "a.md", Kind: "\x00"}}})
			return nil
		})
		assert.ErrorIs(t, err, charter.ErrInvalid)
		assert.ErrorContains(t, err, `"a.md" among the documents: its kind holds a NUL`)
		require.NoError(t, st.View(t.Context(), func(ctx context.Context, r store.Reader) error {
			texts, err := r.Texts(ctx, []string{"a"})
			assert.Empty(t, texts)
			return err
		}))
	})
}

func TestAnUpdateWithinAnUpdateFailsAtOnce(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		var kept context.Context
		require.NoError(t, st.Update(t.Context(), func(ctx context.Context, _ store.Tx) error {
			kept = ctx
			assert.ErrorIs(t, write(ctx, st, charter.Batch{}), charter.ErrInvalid)
			return nil
		}))
		assert.NoError(t, write(kept, st, charter.Batch{}), "the first has ended")
	})
}

func TestATransactionCannotBeUsedAfterItsCall(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		var leaked store.Reader
		require.NoError(t, st.View(t.Context(), func(_ context.Context, r store.Reader) error { leaked = r; return nil }))
		_, err := leaked.Events(t.Context(), store.EventQuery{})
		assert.ErrorIs(t, err, sql.ErrTxDone)

		var writer store.Tx
		require.NoError(t, st.Update(t.Context(), func(_ context.Context, tx store.Tx) error { writer = tx; return nil }))
		assert.ErrorIs(t, writer.Write(t.Context(), charter.Batch{Documents: []charter.Document{{ID: "a.md"}}}), sql.ErrTxDone)
	})
}

func TestAStoreThatANewerCharterMigratesIsRefused(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		require.NoError(t, st.Update(t.Context(), func(ctx context.Context, _ store.Tx) error {
			tx, _ := bunstore.Tx(ctx)
			return second(tx.ExecContext(ctx, "INSERT INTO charter_migrations VALUES (?, ?)", bunstore.Format+1, epoch))
		}))
		assert.ErrorContains(t, write(t.Context(), st, charter.Batch{}), "upgrade Charter")
		assert.ErrorContains(t, st.Wait(t.Context(), 0), "upgrade Charter")
	})
}

func TestDamagedRowsAreReported(t *testing.T) {
	for _, damage := range []string{
		`UPDATE charter_documents SET depends_on = '{"not": "a list"}'`,
		"DELETE FROM charter_project",
		"DELETE FROM charter_migrations",
		"DROP TABLE charter_documents",
	} {
		chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
			require.NoError(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
				require.NoError(t, tx.Write(ctx, records(0, 1, true)))
				raw, _ := bunstore.Tx(ctx)
				return second(raw.ExecContext(ctx, damage))
			}))
			assert.ErrorIs(t, st.View(t.Context(), func(ctx context.Context, r store.Reader) error {
				return second(r.Documents(ctx, store.DocumentQuery{}))
			}), charter.ErrDamaged, damage)
		})
	}
}

func TestCloseEndsWaiting(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		done := make(chan error)
		go func() { done <- st.Wait(t.Context(), 1) }()
		require.NoError(t, write(t.Context(), st, records(0, 1, true)))
		require.NoError(t, st.Wait(t.Context(), 0))
		require.NoError(t, st.Close())
		assert.ErrorContains(t, <-done, "is closed")
		assert.ErrorContains(t, write(t.Context(), st, charter.Batch{}), "is closed")
	})
}

func eachStore(b *testing.B, fn func(b *testing.B, open func(testing.TB) charter.Store)) {
	b.Run("sqlite", func(b *testing.B) { fn(b, chartertest.SQLiteFile) })
	b.Run("postgres", func(b *testing.B) { fn(b, chartertest.Postgres) })
}

// project is n documents, each with its text, version and event.
func project(n int) charter.Batch {
	b := records(0, n, false)
	return charter.Batch{Documents: b.Documents, Texts: b.Texts, Versions: b.Versions, Events: b.Events}
}

func BenchmarkWrite100000Documents(b *testing.B) {
	batch := project(100_000)
	eachStore(b, func(b *testing.B, open func(testing.TB) charter.Store) {
		for b.Loop() {
			require.NoError(b, write(b.Context(), open(b), batch))
		}
	})
}

// BenchmarkView reads what a check does. Its time should not grow with the project.
func BenchmarkView(b *testing.B) {
	eachStore(b, func(b *testing.B, open func(testing.TB) charter.Store) {
		for _, n := range []int{1000, 100_000} {
			b.Run(fmt.Sprint(n), func(b *testing.B) {
				st := open(b)
				require.NoError(b, write(b.Context(), st, project(n)))
				for b.Loop() {
					require.NoError(b, st.View(b.Context(), func(ctx context.Context, r store.Reader) error {
						require.NoError(b, second(r.Documents(ctx, store.DocumentQuery{IDs: []string{id(1), id(500)}})))
						return second(r.Documents(ctx, store.DocumentQuery{ChangedAfter: int64(n - 3)}))
					}))
				}
			})
		}
	})
}
