// Package chartertest gives tests empty stores, which are closed afterwards, and
// a corpus of real edits.
package chartertest

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/sqlite"
)

// SQLite returns a store in memory.
func SQLite(t testing.TB) charter.Store {
	t.Helper()
	st, err := sqlite.Open(t.Context(), ":memory:")
	require.NoError(t, err)
	return closedAfter(t, st)
}

// SQLiteFile returns a store in a temporary file, for benchmarks and the store's own tests.
func SQLiteFile(t testing.TB) charter.Store {
	t.Helper()
	st, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "charter.db"))
	require.NoError(t, err)
	return closedAfter(t, st)
}

// Postgres returns a store in a schema of its own; see [pgtest.URL].
func Postgres(t testing.TB) charter.Store {
	t.Helper()
	st, err := postgres.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	return closedAfter(t, st)
}

// EachStore runs fn in the subtests "sqlite" and "postgres".
func EachStore(t *testing.T, fn func(t *testing.T, st charter.Store)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { fn(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { fn(t, Postgres(t)) })
}

// Twins returns two handles of one new SQLite file, which share no more than two processes would.
func Twins(t testing.TB) (a, b charter.Store) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "charter.db")
	return closedAfter(t, lo.Must(sqlite.Open(t.Context(), path))), closedAfter(t, lo.Must(sqlite.Open(t.Context(), path)))
}

// ReadingThrough returns st with its views served by another handle, which has cached none of its writes.
func ReadingThrough(st, reader charter.Store) charter.Store { return splitStore{st, reader} }

type splitStore struct {
	charter.Store
	reader charter.Store
}

func (s splitStore) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return s.reader.View(ctx, fn)
}

func (s splitStore) Close() error { return errors.Join(s.Store.Close(), s.reader.Close()) }

func closedAfter(t testing.TB, st charter.Store) charter.Store {
	t.Cleanup(func() { assert.NoError(t, st.Close()) })
	return st
}
