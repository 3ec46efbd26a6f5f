package sqlite_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/sqlitedialect"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
	"github.com/charter/charter/store/sqlite"
)

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "charter.db") }

// opened(t)(sqlite.Open(...)) is a store that is closed after the test.
func opened(t *testing.T) func(*sqlite.Store, error) *sqlite.Store {
	return func(st *sqlite.Store, err error) *sqlite.Store {
		t.Helper()
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, st.Close()) })
		return st
	}
}

func hostDB(t *testing.T, dataSource string) *bun.DB {
	pool, err := sql.Open("sqlite", dataSource)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	return bun.NewDB(pool, sqlitedialect.New())
}

// alter runs statements on the file as another program would.
func alter(t *testing.T, path, statements string) {
	db := hostDB(t, path)
	_, err := db.ExecContext(t.Context(), statements)
	require.NoError(t, errors.Join(err, db.Close()))
}

func appendEvent(ctx context.Context, tx store.Tx) error {
	p, err := tx.Project(ctx)
	if err != nil {
		return err
	}
	return tx.Write(ctx, charter.Batch{Events: []charter.Event{{Seq: p.Seq + 1}}})
}

func readAll(ctx context.Context, r store.Reader) error {
	return r.Scan(ctx, func(charter.Batch) error { return nil })
}

// closedStore returns the path of a store with one event.
func closedStore(t *testing.T) string {
	path := newPath(t)
	st := opened(t)(sqlite.Open(t.Context(), path))
	require.NoError(t, st.Update(t.Context(), appendEvent))
	require.NoError(t, st.Close())
	return path
}

// explains checks that an error names the store, the cause and the next step.
func explains(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.ErrorContains(t, err, part)
	}
}

func TestAnyPathNamesItsOwnFile(t *testing.T) {
	names := []string{"a b.db", "a#b.db", "a%41.db", "100%.db", "é.db", "new/folder/a.db"}
	if runtime.GOOS != "windows" {
		names = append(names, "a?mode=memory", "./:memory:", "file:a.db", `a\b.db`)
	}
	t.Chdir(t.TempDir())
	for _, name := range names {
		require.NoError(t, opened(t)(sqlite.Open(t.Context(), name)).Update(t.Context(), appendEvent))
		assert.FileExists(t, name)
		assert.NoError(t, opened(t)(sqlite.OpenExisting(t.Context(), name)).Wait(t.Context(), 0))
	}
	_, err := sqlite.Open(t.Context(), "")
	assert.ErrorIs(t, err, charter.ErrInvalid)
	_, err = sqlite.Open(t.Context(), "new")
	explains(t, err, "new", "check that it is a file")
}

func TestOpenExistingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := sqlite.OpenExisting(t.Context(), filepath.Join(dir, "sub", "charter.db"))
	assert.ErrorIs(t, err, charter.ErrNotFound)
	assert.Empty(t, lo.Must(os.ReadDir(dir)))
}

func TestRefusedFilesAreUntouched(t *testing.T) {
	empty, text, foreign, newer := newPath(t), newPath(t), newPath(t), closedStore(t)
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	require.NoError(t, os.WriteFile(text, []byte("# Notes\n"), 0o600))
	alter(t, foreign, "CREATE TABLE notes (text)")
	alter(t, newer, "INSERT INTO charter_migrations VALUES (999, '2031-01-01'); PRAGMA journal_mode = DELETE")

	for _, c := range []struct {
		open func(context.Context, string) (*sqlite.Store, error)
		path string
		kind error
		says string
	}{
		{sqlite.OpenExisting, empty, charter.ErrNotFound, "not a Charter store"},
		{sqlite.OpenExisting, foreign, charter.ErrNotFound, "not a Charter store"},
		{sqlite.OpenExisting, text, charter.ErrDamaged, "not a Charter store"},
		{sqlite.Open, text, charter.ErrDamaged, "not a Charter store"},
		{sqlite.Open, newer, charter.ErrInvalid, "upgrade Charter"},
	} {
		before := lo.Must(os.ReadFile(c.path))
		_, err := c.open(t.Context(), c.path)
		assert.ErrorIs(t, err, c.kind)
		explains(t, err, c.path, c.says)
		assert.Equal(t, before, lo.Must(os.ReadFile(c.path)))
		assert.Len(t, lo.Must(os.ReadDir(filepath.Dir(c.path))), 1)
	}
}

func TestALockedStore(t *testing.T) {
	path := closedStore(t)
	lock, err := hostDB(t, path+"?_txlock=immediate").BeginTx(t.Context(), nil)
	require.NoError(t, err)

	hasty := opened(t)(sqlite.OpenWithLockWait(t.Context(), path, false, 50*time.Millisecond))
	assert.NoError(t, hasty.View(t.Context(), readAll), "opening and reading need no lock")
	err = hasty.Update(t.Context(), appendEvent)
	assert.ErrorIs(t, err, charter.ErrUnavailable)
	explains(t, err, path, "is locked", "try again")

	patient := opened(t)(sqlite.Open(t.Context(), path))
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, patient.Update(brief, appendEvent), context.DeadlineExceeded)

	time.AfterFunc(50*time.Millisecond, func() { assert.NoError(t, lock.Rollback()) })
	assert.NoError(t, patient.Update(t.Context(), appendEvent))

	require.NoError(t, hasty.Update(t.Context(), func(context.Context, store.Tx) error {
		assert.ErrorIs(t, hasty.Update(t.Context(), appendEvent), charter.ErrUnavailable, "behind a writer in this process")
		return nil
	}))
}

func TestAFullStore(t *testing.T) {
	path := closedStore(t)
	st := opened(t)(sqlite.Wrap(t.Context(), hostDB(t, path+"?_pragma=max_page_count(100)")))
	err := st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
		require.NoError(t, appendEvent(ctx, tx))
		_ = tx.Write(ctx, charter.Batch{Texts: []record.Text{{SHA256: "a", Body: strings.Repeat("a", 1<<20)}}})
		// SQLite may have rolled back already; this must not be committed alone.
		return tx.Write(ctx, charter.Batch{Events: []charter.Event{{Seq: 3}}})
	})
	explains(t, err, filepath.Base(path), "is full", "free some space")
	require.NoError(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
		assert.EqualValues(t, 1, lo.Must(tx.Project(ctx)).Seq)
		return appendEvent(ctx, tx)
	}))
}

func TestADamagedStore(t *testing.T) {
	const page = 4096
	for name, damage := range map[string]func([]byte) []byte{
		"cut short":   func(b []byte) []byte { return b[:len(b)/2] },
		"overwritten": func(b []byte) []byte { return append(b[:3*page], bytes.Repeat([]byte{0xa5}, len(b)-3*page)...) },
		"no header":   func(b []byte) []byte { return append(make([]byte, 100), b[100:]...) },
	} {
		path := closedStore(t)
		require.NoError(t, os.WriteFile(path, damage(lo.Must(os.ReadFile(path))), 0o600))
		st, err := sqlite.Open(t.Context(), path)
		if err == nil {
			err = errors.Join(st.View(t.Context(), readAll), st.Close())
		}
		assert.ErrorIs(t, err, charter.ErrDamaged, name)
		explains(t, err, path, "restore it from a backup")
	}
}

func pragma(ctx context.Context, t *testing.T, db bun.IConn, name string) (value string) {
	require.NoError(t, db.QueryRowContext(ctx, "PRAGMA "+name).Scan(&value))
	return value
}

func TestCommitsAreSynced(t *testing.T) {
	db := hostDB(t, newPath(t)+"?_pragma=synchronous(OFF)")
	db.SetMaxOpenConns(1)
	for _, st := range []*sqlite.Store{opened(t)(sqlite.Open(t.Context(), newPath(t))), opened(t)(sqlite.Wrap(t.Context(), db))} {
		require.NoError(t, st.Update(t.Context(), func(ctx context.Context, _ store.Tx) error {
			tx, _ := sqlite.Tx(ctx)
			assert.Equal(t, "2", pragma(ctx, t, tx, "synchronous"))
			assert.Equal(t, "wal", pragma(ctx, t, tx, "journal_mode"))
			return nil
		}))
	}
	assert.Equal(t, "0", pragma(t.Context(), t, db, "synchronous"), "the host's setting is put back")
}

func TestWrapLocksFirstWhateverTheHostSet(t *testing.T) {
	path := newPath(t)
	var wg sync.WaitGroup
	for _, settings := range []string{"", "?_txlock=deferred", "?_txlock=immediate", "?_txlock=exclusive&_pragma=busy_timeout(5000)"} {
		st := opened(t)(sqlite.Wrap(t.Context(), hostDB(t, path+settings)))
		wg.Go(func() {
			for range 25 {
				assert.NoError(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
					return errors.Join(st.View(ctx, readAll), appendEvent(ctx, tx))
				}))
			}
		})
	}
	wg.Wait()
	assert.Equal(t, 100, count(t, hostDB(t, path), "charter_events"))
}

func count(t *testing.T, db *bun.DB, table string) (n int) {
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+table).Scan(&n))
	return n
}

func TestAHostsRowsShareTheTransaction(t *testing.T) {
	path := newPath(t)
	alter(t, path, "CREATE TABLE outbox (message)")
	db := hostDB(t, path)
	st := opened(t)(sqlite.Wrap(t.Context(), db))
	for _, outcome := range []error{errors.New("undone"), nil} {
		assert.Equal(t, outcome, st.Update(t.Context(), func(ctx context.Context, _ store.Tx) error {
			tx, ok := sqlite.Tx(ctx)
			require.True(t, ok)
			lo.Must(tx.ExecContext(ctx, "INSERT INTO outbox VALUES ('hello')"))
			return outcome
		}))
	}
	require.NoError(t, st.Close())
	assert.Equal(t, 1, count(t, db, "outbox"))
	_, ok := sqlite.Tx(t.Context())
	assert.False(t, ok)
}
