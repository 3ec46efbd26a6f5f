package bunstore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/charter/charter/store/record"
)

// A transaction is one attempt at a View or an Update.
type transaction struct {
	dialect
	store *Store
	*session
	header

	// headerSpent says that the header cannot answer a call of Project: it has answered one, or a write followed it.
	headerSpent bool
	// final says that the attempt has had effects, and cannot be repeated.
	final bool
	// cause is the driver's first error.
	cause error
	// spoiled is the error after which nothing more may be written or committed:
	// half a batch may stand, or SQLite may have rolled back by itself.
	spoiled error
	logged  int64 // the last event that it wrote, if any
	ended   atomic.Bool
}

// inherit lets t go on in another View's session, if there is one.
func (t *transaction) inherit(open *session) {
	if open != nil {
		t.session, t.header = open, open.first
		t.project.Now = t.project.Now.Add(time.Since(t.readAt)).Truncate(time.Microsecond)
	}
}

// checkOpen fails once the View or Update has returned, for its connection may be serving another.
func (t *transaction) checkOpen() error {
	if t.ended.Load() {
		return t.store.Engine.Explain(sql.ErrTxDone)
	}
	return nil
}

// run calls fn in t's session, or else in a new one. The caller ends the session.
func (t *transaction) run(ctx context.Context, write bool, fn func(*transaction) error) (err error) {
	defer t.ended.Store(true)
	if t.session == nil {
		if t.session, err = t.store.begin(ctx, write); err != nil {
			return t.fail(ctx, err)
		}
	}
	if err := fn(t); err != nil || !write {
		return err
	}
	if t.spoiled != nil {
		return t.spoiled
	}
	t.ended.Store(true)
	switch err := t.commit(); {
	case err == nil:
		if t.logged > 0 {
			t.store.watcher.committed(t.logged)
		}
		return nil
	case t.store.Engine.InDoubt(err):
		t.final = true
		return fmt.Errorf("%w: %s did not confirm it (%w); a retry with the same key settles it",
			record.ErrUnknownOutcome, t.store.Name, err)
	default:
		return t.fail(context.WithoutCancel(ctx), err)
	}
}

// fail records and explains the driver's error, if there is one.
func (t *transaction) fail(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return t.spoil(ctx.Err())
	}
	if t.cause == nil {
		t.cause = err
	}
	return t.spoil(t.store.Engine.Explain(err))
}

func (t *transaction) spoil(err error) error {
	if t.spoiled == nil {
		t.spoiled = err
	}
	return err
}

func (t *transaction) damaged(cause error) error {
	return fmt.Errorf("%w: %s: %w; restore it from a backup", record.ErrDamaged, t.store.Name, cause)
}

// exec runs statements that are already formatted.
func (t *transaction) exec(ctx context.Context, statements string) error {
	_, err := t.tx.ExecContext(ctx, "?", bun.Safe(statements))
	return t.fail(ctx, err)
}

// brief is the context for a statement that waits for nothing. To interrupt
// SQLite costs more than such a statement, so the caller checks ctx between them.
func (t *transaction) brief(ctx context.Context) context.Context {
	if t.postgres {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

// each runs q. It scans each row into dest, and then calls scanned.
func (t *transaction) each(ctx context.Context, q schema.QueryAppender, dest []any, scanned func()) error {
	if err := t.checkOpen(); err != nil {
		return err
	}
	marked, err := q.AppendQuery(t.gen, make([]byte, 0, 512))
	if err != nil {
		return err
	}
	statement, values := liftValues(string(marked))
	var damage error
	err = t.tx.NewRaw("?", bun.Safe(statement)).Conn(bindingConn{t.conn, slices.Concat(t.store.DriverOptions, values)}).Scan(t.brief(ctx), rowsModel(func(rows *sql.Rows) error {
		for damage == nil && ctx.Err() == nil && rows.Next() {
			if damage = rows.Scan(dest...); damage == nil {
				scanned()
			}
		}
		return rows.Err()
	}))
	if err = cmp.Or(err, ctx.Err()); err == nil && damage != nil {
		return t.damaged(damage)
	}
	return t.fail(ctx, err)
}

// A bindingConn adds its arguments below bun, which would take them for values to inline.
type bindingConn struct {
	bun.IConn
	args []any
}

func (c bindingConn) QueryContext(ctx context.Context, query string, _ ...any) (*sql.Rows, error) {
	return c.IConn.QueryContext(ctx, query, c.args...)
}

// A rowsModel is a [bun.Model] that reads the rows itself.
type rowsModel func(*sql.Rows) error

func (m rowsModel) ScanRows(_ context.Context, rows *sql.Rows) (int, error) { return 0, m(rows) }
func (rowsModel) Value() any                                                { return nil }

// one scans the row that q selects, if there is one, into dest.
func (t *transaction) one(ctx context.Context, q schema.QueryAppender, dest ...any) (found bool, err error) {
	err = t.each(ctx, q, dest, func() { found = true })
	return found, err
}
