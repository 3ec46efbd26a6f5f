package postgres

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/uptrace/bun"

	"github.com/charter/charter/store/record"
)

// Every transaction starts with these, which end with it. Bun's quoting and the
// driver's parsing of times and bytes rest on the first three. The rest hold
// queries to their indexes when statistics are missing or out of date.
const prelude = `SET LOCAL standard_conforming_strings = on; SET LOCAL datestyle = ISO; SET LOCAL bytea_output = hex;
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;`

// hostPlanner undoes the prelude's hold on the planner.
const hostPlanner = `SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT; SET LOCAL jit TO DEFAULT`

// engine is the [bunstore.Engine] for one schema.
type engine struct {
	settings
	name string
	key  string // of the project, in notifications
	// lock starts a write. Nothing in it outlasts the transaction, for a pooler
	// then gives the session to others.
	lock string
}

func newEngine(s settings, database string) *engine {
	// The lock is advisory because the first migration has no table to lock. Every
	// release must derive the same key.
	sum := sha256.Sum256([]byte("charter:" + s.schema))
	key := binary.BigEndian.Uint64(sum[:]) >> 1
	e := &engine{
		settings: s,
		name:     fmt.Sprintf("schema %q of %s", s.schema, database),
		key:      fmt.Sprintf("%x", key),
		lock: fmt.Sprintf(`SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d;
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') <> 'remote_apply';
SELECT pg_advisory_xact_lock(%d)`, s.lockWait.Milliseconds(), s.lockHold.Milliseconds(), key),
	}
	if s.searchPath != "" {
		// For the host's statements. In hex, it reads the same under any rules of quoting.
		e.lock += fmt.Sprintf(`; SELECT set_config('search_path', convert_from(decode('%x', 'hex'), 'UTF8'), true)`, s.searchPath)
	}
	return e
}

func (e *engine) Begin(ctx context.Context, conn bun.Conn, write bool) (bun.Tx, func(), error) {
	options, start := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, prelude
	if write {
		// A snapshot would date from before the wait for the lock.
		options, start = &sql.TxOptions{Isolation: sql.LevelReadCommitted}, prelude+e.lock
	}
	tx, err := conn.BeginTx(ctx, options)
	if err == nil {
		if _, err = tx.ExecContext(ctx, start); err != nil {
			_ = tx.Rollback()
		}
	}
	return tx, func() {}, err
}

// state is the server's SQLSTATE for err, or empty if the server gave none.
func state(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// lost reports whether err means that there is no working connection.
func lost(err error) bool {
	if code := state(err); code != "" {
		// A broken connection, a shutdown or restart, a full server, or an idle timeout.
		return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57P") || code == "53300" || code == "25P03"
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (e *engine) Patience(err error) time.Duration {
	if lost(err) {
		return e.reconnect
	}
	return 0
}

// InDoubt trusts only a plain refusal: a session may be ended after its commit
// is on disk.
func (*engine) InDoubt(err error) bool {
	refused := state(err) != "" && !lost(err)
	return !refused && !errors.Is(err, pgx.ErrTxCommitRollback) && !errors.Is(err, sql.ErrTxDone)
}

func (e *engine) Explain(err error) error {
	switch code := state(err); {
	case code == "08P01" && strings.Contains(err.Error(), "unsupported startup parameter"):
		return fmt.Errorf("%w: the pooler before %s refuses a setting (%w); take it out of the URL or PGOPTIONS, and set it with ALTER ROLE", record.ErrInvalid, e.name, err)
	case lost(err):
		return fmt.Errorf("%w: no connection to %s (%w); nothing was changed, so check the server and try again", record.ErrUnavailable, e.name, err)
	case code == "55P03" || code == "57014" || code == "40P01":
		return fmt.Errorf("%w: %s is locked by another writer, or too busy (%w); try again", record.ErrUnavailable, e.name, err)
	case strings.HasPrefix(code, "28"):
		return fmt.Errorf("the server refused the login for %s (%w); check the user and the password", e.name, err)
	case code == "3D000":
		return fmt.Errorf("%w: there is no database for %s (%w); check the URL, or create the database", record.ErrNotFound, e.name, err)
	case code == "25006":
		return fmt.Errorf("the store in %s is read-only (%w); connect to the primary server, as a user who may write", e.name, err)
	case code == "42501":
		return fmt.Errorf("this user lacks rights to %s (%w); grant them, or connect as the schema's owner", e.name, err)
	case code == "53100":
		return fmt.Errorf("the disk under %s is full (%w); nothing was changed, so free some space and try again", e.name, err)
	case code == "42P01" || code == "42703" || code == "XX001" || code == "XX002":
		return fmt.Errorf("%w: %s: %w; restore it from a backup", record.ErrDamaged, e.name, err)
	}
	return fmt.Errorf("the store in %s: %w", e.name, err)
}
