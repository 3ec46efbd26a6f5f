package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/uptrace/bun"
	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/charter/charter/store/internal/bunstore"
	"github.com/charter/charter/store/record"
)

// engine is the [bunstore.Engine] for one file.
type engine struct {
	path     string
	owned    bool // its connections have Charter's settings, not a host's
	lockWait time.Duration
}

func (e engine) Begin(ctx context.Context, conn bun.Conn, write bool) (tx bun.Tx, release func(), err error) {
	release = func() {}
	if e.owned {
		// The wait for the lock is too short to be worth interrupting.
		tx, err = conn.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: !write})
		return tx, release, err
	}
	if write {
		if release, err = syncFully(ctx, conn); err != nil {
			return tx, release, err
		}
	}
	// ReadOnly makes the driver send a plain BEGIN, whatever the data source says
	// of _txlock. A writer swaps that for one which takes the lock at once.
	tx, err = conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil || !write {
		return tx, release, err
	}
	if _, err = tx.ExecContext(ctx, "ROLLBACK; BEGIN IMMEDIATE"); err != nil {
		_ = tx.Rollback() // frees the connection; there is nothing to undo
	}
	return tx, release, err
}

// syncFully makes commits on a host's connection durable, until restore.
func syncFully(ctx context.Context, conn bun.Conn) (restore func(), err error) {
	const full = 2
	var level int
	if err := conn.QueryRowContext(ctx, "PRAGMA synchronous").Scan(&level); err != nil || level >= full {
		return func() {}, err
	}
	_, err = conn.ExecContext(ctx, "PRAGMA synchronous = ?", full)
	return func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA synchronous = ?", level) }, err
}

// useWAL lets readers and the writer work side by side. A file that cannot be
// written has no writer, and is read as it is.
func (e engine) useWAL(ctx context.Context, db *bun.DB) error {
	err := e.retry(ctx, func() error {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	})
	if err == nil || code(err) == codes.SQLITE_READONLY {
		return nil
	}
	return e.Explain(err)
}

// retry repeats a statement outside any transaction while the file is locked.
func (e engine) retry(ctx context.Context, attempt func() error) error {
	for start := time.Now(); ; {
		err := attempt()
		if err == nil || time.Since(start) >= e.Patience(err) {
			return err
		}
		if err := bunstore.Pause(ctx, time.Since(start)); err != nil {
			return err
		}
	}
}

func extendedCode(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code()
	}
	return 0
}

func code(err error) int { return extendedCode(err) & 0xff }

func locked(err error) bool {
	c := code(err)
	return c == codes.SQLITE_BUSY || c == codes.SQLITE_LOCKED || c == codes.SQLITE_PROTOCOL
}

func (e engine) Patience(err error) time.Duration {
	if locked(err) {
		return e.lockWait
	}
	return 0
}

func (engine) InDoubt(err error) bool {
	return extendedCode(err) == codes.SQLITE_IOERR_FSYNC
}

func (e engine) Explain(err error) error {
	switch c := code(err); {
	case locked(err):
		return fmt.Errorf("%w: %s is locked by another writer (%w); try again, or end the process that holds it",
			record.ErrUnavailable, e.path, err)
	case c == codes.SQLITE_READONLY || c == codes.SQLITE_PERM:
		return fmt.Errorf("the store %s is read-only (%w); get write access to it, its folder and any -wal and -shm files beside it", e.path, err)
	case c == codes.SQLITE_CANTOPEN:
		return fmt.Errorf("the store %s cannot be opened (%w); check that it is a file, and that you have write access to it and its folder", e.path, err)
	case c == codes.SQLITE_FULL:
		return fmt.Errorf("the store %s or its disk is full (%w); nothing was changed, so free some space and try again", e.path, err)
	case c == codes.SQLITE_IOERR:
		return fmt.Errorf("the disk under the store %s failed, or is full (%w); free some space or check the disk, and try again", e.path, err)
	case c == codes.SQLITE_NOTADB:
		return fmt.Errorf("%w: %s is not a Charter store, or has lost its header (%w); check the path, or restore it from a backup",
			record.ErrDamaged, e.path, err)
	case c == codes.SQLITE_CORRUPT || c == codes.SQLITE_ERROR && strings.Contains(err.Error(), "no such "):
		return fmt.Errorf("%w: %s: %w; restore it from a backup", record.ErrDamaged, e.path, err)
	}
	return fmt.Errorf("the store %s: %w", e.path, err)
}
