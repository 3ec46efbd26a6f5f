package postgres

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// opened(t)(Open(...)) is a store that is closed after the test.
func opened(t *testing.T) func(*Store, error) *Store {
	return func(st *Store, err error) *Store {
		t.Helper()
		require.NoError(t, err)
		t.Cleanup(func() { _ = st.Close() }) // its connections may have been cut
		return st
	}
}

func hostDB(t *testing.T, url string) *bun.DB {
	db := bun.NewDB(lo.Must(sql.Open("pgx", url)), pgdialect.New())
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func schemaIn(url string) string { return firstSchema(takeSearchPath(lo.Must(parse(url)))) }

func ask(ctx context.Context, t *testing.T, db bun.IConn, query string, args ...any) (answer string) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(ctx, query, args...).Scan(&answer))
	return answer
}

func appendEvent(ctx context.Context, tx store.Tx) error {
	p, err := tx.Project(ctx)
	if err != nil {
		return err
	}
	return tx.Write(ctx, charter.Batch{Events: []charter.Event{{Seq: p.Seq + 1}}})
}

func seq(t *testing.T, st *Store) int64 {
	t.Helper()
	var p charter.Project
	require.NoError(t, st.View(t.Context(), func(ctx context.Context, r store.Reader) (err error) {
		p, err = r.Project(ctx)
		return err
	}))
	return p.Seq
}

func TestOpenExistingCreatesNothing(t *testing.T) {
	url := pgtest.URL(t)
	_, err := OpenExisting(t.Context(), url)
	assert.ErrorIs(t, err, charter.ErrNotFound)
	assert.Equal(t, "0", ask(t.Context(), t, hostDB(t, url), "SELECT count(*) FROM pg_namespace WHERE nspname = ?", schemaIn(url)))

	require.NoError(t, opened(t)(Open(t.Context(), url)).Update(t.Context(), appendEvent))
	assert.EqualValues(t, 1, seq(t, opened(t)(OpenExisting(t.Context(), url))))

	lo.Must(hostDB(t, url).ExecContext(t.Context(), "INSERT INTO charter_migrations VALUES (999, now())"))
	_, err = Open(t.Context(), url)
	assert.ErrorContains(t, err, "upgrade Charter")
}

func TestTheLockIsPerSchemaAndItsWaitEnds(t *testing.T) {
	url := pgtest.URL(t)
	holder, other := opened(t)(Open(t.Context(), url)), opened(t)(Open(t.Context(), pgtest.URL(t)))
	require.NoError(t, holder.Update(t.Context(), func(context.Context, store.Tx) error {
		assert.NoError(t, other.Update(t.Context(), appendEvent))

		hasty := opened(t)(Open(t.Context(), url, func(s *settings) { s.lockWait = 50 * time.Millisecond }))
		err := hasty.Update(t.Context(), appendEvent)
		assert.ErrorIs(t, err, charter.ErrUnavailable)
		assert.ErrorContains(t, err, "is locked")

		brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, opened(t)(Open(t.Context(), url)).Update(brief, appendEvent), context.DeadlineExceeded)
		return nil
	}))
	assert.NoError(t, holder.Update(t.Context(), appendEvent))
}

func TestAStuckHolderLosesTheLock(t *testing.T) {
	url := pgtest.URL(t)
	next := opened(t)(Open(t.Context(), url))
	stuck := opened(t)(Open(t.Context(), url, func(s *settings) { s.lockHold = 300 * time.Millisecond }))
	err := stuck.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
		require.NoError(t, next.Update(t.Context(), appendEvent))
		return appendEvent(ctx, tx)
	})
	assert.ErrorIs(t, err, charter.ErrUnavailable)
	assert.EqualValues(t, 1, seq(t, stuck))
}

func TestWrapLeavesTheHostAlone(t *testing.T) {
	url, schema := pgtest.URL(t), schemaIn(pgtest.URL(t))
	db := hostDB(t, url+"&synchronous_commit=off&timezone=Asia/Kolkata&datestyle=German&bytea_output=escape&default_transaction_isolation=serializable")
	db.SetMaxOpenConns(1)
	lo.Must(db.ExecContext(t.Context(), "CREATE SCHEMA ?; CREATE TABLE outbox (message text)", bun.Ident(schemaIn(url))))
	st := opened(t)(Wrap(t.Context(), db, WithSchema(schema)))

	for _, outcome := range []error{errors.New("undone"), nil} {
		assert.Equal(t, outcome, st.Update(t.Context(), func(ctx context.Context, charterTx store.Tx) error {
			tx, ok := Tx(ctx)
			require.True(t, ok)
			lo.Must(tx.ExecContext(ctx, "INSERT INTO outbox VALUES ('hello')"))
			for setting, want := range map[string]string{
				"search_path": schemaIn(url), "enable_seqscan": "on", "synchronous_commit": "on", "transaction_isolation": "read committed",
			} {
				assert.Equal(t, want, ask(ctx, t, tx, "SHOW "+setting))
			}
			require.NoError(t, appendEvent(ctx, charterTx))
			assert.Equal(t, []charter.Event{{Seq: 1}}, lo.Must(charterTx.Events(ctx, store.EventQuery{})), "the zero time, in any zone")
			texts := []record.Text{{SHA256: "a", Body: "é"}}
			require.NoError(t, charterTx.Write(ctx, charter.Batch{Texts: texts}))
			assert.Equal(t, texts, lo.Must(charterTx.Texts(ctx, []string{"a"})))
			return outcome
		}))
	}
	require.NoError(t, st.Wait(t.Context(), 0), "listening takes nothing from the pool")
	require.NoError(t, st.Close())
	assert.Equal(t, "1", ask(t.Context(), t, db, "SELECT count(*) FROM outbox"))
	assert.Equal(t, "off", ask(t.Context(), t, db, "SHOW synchronous_commit"))
	_, ok := Tx(t.Context())
	assert.False(t, ok)
}

func TestAHostsSwallowedErrorIsNoCommit(t *testing.T) {
	st := opened(t)(Open(t.Context(), pgtest.URL(t)))
	err := st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
		require.NoError(t, appendEvent(ctx, tx))
		host, _ := Tx(ctx)
		_, _ = host.ExecContext(ctx, "SELECT 1/0")
		return nil
	})
	assert.Error(t, err)
	assert.NotErrorIs(t, err, charter.ErrUnknownOutcome)
	assert.Zero(t, seq(t, st))
}

func TestNamesAndRights(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).URL()
	db := hostDB(t, url)
	for _, schema := range []string{"", `a.b ?0 "$1" '%s\`, "$KEY $.*"} {
		st := opened(t)(Open(t.Context(), url, WithSchema(schema)))
		require.NoError(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
			return tx.Write(ctx, charter.Batch{Events: []charter.Event{{Seq: 1}}, Texts: []record.Text{{SHA256: "a"}}})
		}))
		assert.EqualValues(t, 1, seq(t, st))
	}
	assert.Equal(t, "1", ask(t.Context(), t, db, "SELECT count(*) FROM charter.charter_events"))
	_, err := Open(t.Context(), url, WithSchema(strings.Repeat("a", 64)))
	assert.ErrorIs(t, err, charter.ErrInvalid)

	lo.Must(db.ExecContext(t.Context(), "CREATE USER guest; CREATE SCHEMA anns AUTHORIZATION guest"))
	as := func(user string) string { return strings.Replace(url, "postgres@", user+":secret@", 1) }
	opened(t)(Open(t.Context(), as("guest"), WithSchema("anns")))
	for url, says := range map[string]string{
		as("guest"): "lacks rights", as("nobody"): "check the user", as("guest") + "&dbname=absent": "create the database",
		as("postgres") + "&search_path=new&default_transaction_read_only=on": "read-only",
	} {
		_, err := Open(t.Context(), url)
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), "secret")
	}
}
