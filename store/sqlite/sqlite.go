// Package sqlite keeps a Charter project in one SQLite file. It needs no server
// and no cgo, and many processes on one machine may use the file at once. The
// file must be on a local disk. For tests, the path ":memory:" needs no file.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect"
	"github.com/uptrace/bun/dialect/sqlitedialect"
	modernc "modernc.org/sqlite"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/internal/bunstore"
	"github.com/charter/charter/store/record"
)

const (
	inMemory     = ":memory:"
	poolSize     = 16
	pollInterval = 50 * time.Millisecond
)

// Store is a [charter.Store] in a SQLite database. It is safe for concurrent use.
type Store struct {
	core *bunstore.Store
}

var _ store.Store = (*Store)(nil)

// Open opens the store at path. If need be it creates the folder, and a file that
// only its owner can read. It migrates a store that an older Charter wrote.
//
// The path ":memory:" gives a new, empty store that no other call shares, and
// that is lost when it is closed. It may be used within [testing/synctest].
func Open(ctx context.Context, path string) (*Store, error) {
	if path == inMemory {
		return open(ctx, newPool(newMemory()), engine{path: inMemory, owned: true, lockWait: bunstore.LockWait}, true)
	}
	if meansMemory(path) {
		return nil, fmt.Errorf("%w: %s would name a file, for a store's path is not a URI; for a store in memory, open %q", record.ErrInvalid, path, inMemory)
	}
	if path != "" {
		if err := createPrivately(path); err != nil {
			return nil, fmt.Errorf("cannot create the store %s: %w; choose a folder that you may write to", path, err)
		}
	}
	return openFile(ctx, path, true, bunstore.LockWait)
}

// meansMemory reports whether SQLite's drivers would take path for a database in memory.
func meansMemory(path string) bool {
	name, query, _ := strings.Cut(path, "?")
	name, uri := strings.CutPrefix(name, "file:")
	return name == inMemory || uri && slices.Contains(strings.Split(query, "&"), "mode=memory")
}

// creating keeps SQLite from a new file until that is closed, for closing a file
// drops all of the process's locks on it.
var creating sync.Mutex

// createPrivately leaves the rest to SQLite, which gives the log the file's mode.
func createPrivately(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return lo.Ternary(errors.Is(err, fs.ErrExist), nil, err)
	}
	return file.Close()
}

// OpenExisting is like [Open], but creates nothing. If there is no file, or it
// is a database without a store, the error wraps [charter.ErrNotFound].
func OpenExisting(ctx context.Context, path string) (*Store, error) {
	if path == inMemory {
		return nil, fmt.Errorf("%w: a store in memory cannot be opened again; pass on the one that Open returned", record.ErrNotFound)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: there is no store at %s; check the path, or create one with charter init", record.ErrNotFound, path)
	}
	return openFile(ctx, path, false, bunstore.LockWait)
}

func openFile(ctx context.Context, path string, create bool, lockWait time.Duration) (*Store, error) {
	if path == "" {
		return nil, fmt.Errorf("%w: the store's path is empty", record.ErrInvalid)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	connector, err := modernc.NewConnector(dataSource(path, create))
	if err != nil {
		return nil, err
	}
	return open(ctx, newPool(connector), engine{path: path, owned: true, lockWait: lockWait}, create)
}

func newPool(connector driver.Connector) *bun.DB {
	pool := sql.OpenDB(preparingConnector{connector})
	pool.SetMaxOpenConns(poolSize)
	pool.SetMaxIdleConns(poolSize)
	return bun.NewDB(pool, sqlitedialect.New())
}

func dataSource(path string, create bool) string {
	// SQLite's own wait is kept short: it backs off, so newcomers would overtake
	// a writer that has waited long. The store tries again instead.
	query := url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": {"busy_timeout(10)", "synchronous(FULL)"}}
	// A commit writes a dozen pages for a few small rows, so small pages make it
	// quicker. So do fewer checkpoints: one for each 8 MiB.
	query.Add("_pragma", "wal_autocheckpoint(4096)")
	if create {
		query.Set("mode", "rwc")
		query.Add("_pragma", "page_size(2048)")
	}
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // a drive letter needs the slash
	return (&url.URL{Scheme: "file", Path: rooted, RawQuery: query.Encode()}).String()
}

// Wrap keeps a store in a host's database, which must use the modernc.org/sqlite
// driver. It adds tables whose names start with charter_, and switches the file
// to write-ahead logging. Whatever the host's settings, the store's own writes
// lock first and are synced to disk. Closing the store leaves db open.
//
// For the host's own writes to wait for the store's, open db with
// ?_pragma=busy_timeout(20000)&_txlock=immediate after the path.
func Wrap(ctx context.Context, db *bun.DB) (*Store, error) {
	if name := db.Dialect().Name(); name != dialect.SQLite {
		return nil, fmt.Errorf("%w: sqlite.Wrap was given a database with the %s dialect", record.ErrInvalid, name)
	}
	e := engine{path: "the host's database", lockWait: bunstore.LockWait}
	var file string
	err := e.retry(ctx, func() error {
		return db.QueryRowContext(ctx, "PRAGMA database_list").Scan(new(int), new(string), &file)
	})
	if err != nil {
		return nil, e.Explain(err)
	}
	e.path = cmp.Or(file, e.path)
	st, err := open(ctx, db, e, true)
	if err != nil || file != "" || db.Stats().MaxOpenConnections == 1 {
		return st, err
	}
	if err := st.checkOneDatabase(ctx); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return st, nil
}

// checkOneDatabase refuses a pool in which each connection has a database of its own.
func (s *Store) checkOneDatabase(ctx context.Context) error {
	first, err := s.core.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer first.Close() //nolint:errcheck // it only goes back to the pool
	if format, err := s.core.Inspect(ctx); err != nil || format != 0 {
		return err
	}
	return fmt.Errorf("%w: the host's database has no file, and each of its connections has different tables; call SetMaxOpenConns(1) on it, or use sqlite.Open with %q",
		record.ErrInvalid, inMemory)
}

func open(ctx context.Context, db *bun.DB, e engine, create bool) (_ *Store, err error) {
	poll := lo.Ternary(e.path == inMemory, 0, pollInterval)
	core := bunstore.New(bunstore.Config{DB: db, Engine: e, Name: e.path, Owned: e.owned, LockWait: e.lockWait, Poll: poll})
	defer func() {
		if err != nil {
			_ = core.Close()
		}
	}()
	format, err := core.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	if format == 0 && !create {
		return nil, fmt.Errorf("%w: %s is not a Charter store; check the path, or create one with charter init", record.ErrNotFound, e.path)
	}
	if err := e.useWAL(ctx, db); err != nil {
		return nil, err
	}
	if err := core.Migrate(ctx, format); err != nil {
		return nil, err
	}
	return &Store{core}, nil
}

// Tx returns the transaction that ctx carries within [Store.Update], and so
// within [charter.Proposal.OnAccept]. What a host writes there commits with the
// verdict. The host must neither commit it nor roll it back.
func Tx(ctx context.Context) (bun.Tx, bool) {
	tx, e := bunstore.Tx(ctx)
	if _, ok := e.(engine); !ok {
		return bun.Tx{}, false
	}
	return tx, true
}

// View implements [charter.Store].
func (s *Store) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return s.core.View(ctx, fn)
}

// Update implements [charter.Store]. After 20 seconds without the lock it gives
// up, with [charter.ErrUnavailable].
func (s *Store) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	return s.core.Update(ctx, fn)
}

// Wait implements [charter.Store]. It notices this store's writes at once, and
// polls for those of other processes.
func (s *Store) Wait(ctx context.Context, seq int64) error { return s.core.Wait(ctx, seq) }

// Close ends every Wait and, unless the store came from [Wrap], closes the file.
func (s *Store) Close() error { return s.core.Close() }
