package postgres

import (
	"context"
	"crypto/rand"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/storetest"
)

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url, direct := server.PgBouncer(), hostDB(t, server.URL())

	t.Run("Open", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) charter.Store {
			return opened(t)(Open(t.Context(), url+"&search_path=s"+rand.Text()))
		})
	})

	// By default, pgx prepares each query under a name that only one session knows.
	t.Run("Wrap", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) charter.Store {
			return opened(t)(Wrap(t.Context(), hostDB(t, url), WithSchema(rand.Text())))
		})
	})

	t.Run("a host finds its tables by the URL's search_path", func(t *testing.T) {
		lo.Must(direct.ExecContext(t.Context(), `CREATE SCHEMA "it's\?"; CREATE TABLE "it's\?".outbox (message text)`))
		for _, path := range []string{"search_path=team,%22it's%5C%3F%22", "options=-c%20search_path%3Dteam,%5C%20%22it's%5C%5C%3F%22"} {
			require.NoError(t, opened(t)(Open(t.Context(), url+"&"+path)).Update(t.Context(), func(ctx context.Context, charterTx store.Tx) error {
				tx, _ := Tx(ctx)
				assert.Equal(t, "hello", ask(ctx, t, tx, "INSERT INTO outbox VALUES ('hello') RETURNING message"))
				return appendEvent(ctx, charterTx)
			}))
		}
		assert.Equal(t, "2", ask(t.Context(), t, direct, "SELECT count(*) FROM team.charter_events"))
	})

	t.Run("writers take turns, and a watcher hears them", func(t *testing.T) {
		const writers, each = 8, 10
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		open := func() *Store { return opened(t)(Open(ctx, url, WithSchema("turns"))) }
		watcher := open()
		var wg sync.WaitGroup
		wg.Go(func() { assert.NoError(t, watcher.Wait(ctx, writers*each-1)) })
		for range writers {
			st := open()
			wg.Go(func() {
				for range each {
					assert.NoError(t, st.Update(ctx, appendEvent))
				}
			})
		}
		wg.Wait()
		assert.EqualValues(t, writers*each, seq(t, watcher))
	})

	t.Run("nothing is left in the sessions that others share", func(t *testing.T) {
		db := hostDB(t, url+"&default_query_exec_mode=exec")
		for range 4 {
			tx := lo.Must(db.BeginTx(t.Context(), nil)) // holds one session until the test ends
			for _, left := range []string{
				"pg_listening_channels()", "pg_prepared_statements", "pg_locks WHERE locktype = 'advisory'",
				"pg_settings WHERE name IN ('search_path', 'lock_timeout', 'enable_seqscan') AND setting <> boot_val",
			} {
				assert.Equal(t, "0", ask(t.Context(), t, tx, "SELECT count(*) FROM "+left), left)
			}
		}
	})

	t.Run("a setting that it refuses is explained", func(t *testing.T) {
		_, err := Open(t.Context(), url+"&work_mem=8MB")
		assert.ErrorIs(t, err, charter.ErrInvalid)
		assert.ErrorContains(t, err, "work_mem")
		assert.ErrorContains(t, err, "ALTER ROLE")
	})
}
