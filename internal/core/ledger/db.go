package ledger

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/onecall"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// DB is one project. It is safe for concurrent use, and callers that
// write at the same time share a commit.
type DB struct {
	Store       store.Store
	Home        store.Home
	CountTokens func(string) int
	// Report, if set, is told of each operation.
	Report func(context.Context, Report)

	queue   commitQueue
	feeds   feeds
	library library
	// lastScan is when the home was last scanned, in Unix nanoseconds.
	lastScan atomic.Int64
}

// Read runs fn on the store as it is.
func (db *DB) Read(ctx context.Context, fn func(*Ledger) error) error {
	_, observes := db.Store.(readOnlyStore)
	outdated := false
	err := db.Store.View(ctx, func(ctx context.Context, r store.Reader) error {
		l, err := db.openLedger(ctx, r)
		if outdated = l.Project.Reread && !observes; err == nil && !outdated {
			err = fn(l)
		}
		return cmp.Or(l.Err, err)
	})
	if err != nil || !outdated {
		return err
	}
	if err := db.reread(ctx); err != nil {
		return err
	}
	return db.Read(ctx, fn)
}

// ReadCurrent runs fn in a read transaction that holds what has changed at the home. If
// nothing has, that is the one in which it scanned.
func (db *DB) ReadCurrent(ctx context.Context, fn func(*Ledger) error) error {
	var behind *Ledger
	ctx = onecall.Begin(ctx)
	err := db.Read(ctx, func(l *Ledger) error {
		db.lastScan.Store(time.Now().UnixNano())
		if err := db.importHome(l); err != nil {
			return err
		}
		if behind = nil; l.writes > 0 {
			behind = l
			return nil
		}
		return fn(l)
	})
	if err != nil || behind == nil {
		return err
	}
	op := Operation{Name: "Sync", Apply: db.importHome}
	err = db.Measure(ctx, op, func(ctx context.Context) error {
		importing := &job{ctx: ctx, op: op, rehearsal: behind, done: make(chan struct{})}
		db.run(importing, true)
		return importing.err
	})
	if err != nil {
		return err
	}
	return db.Read(ctx, fn)
}

// Query runs one query in a read transaction of its own.
func Query[T any](ctx context.Context, db *DB, query func(context.Context, store.Reader) (T, error)) (result T, err error) {
	err = db.Store.View(ctx, func(ctx context.Context, r store.Reader) (err error) {
		result, err = query(ctx, r)
		return err
	})
	return result, err
}

// Observer implements charter.Charter.Observer.
func (db *DB) Observer() *DB {
	observer := &DB{Store: readOnlyStore{db.Store}, CountTokens: db.CountTokens, Report: db.Report}
	if db.Home != nil {
		observer.Home = stillHome{db.Home}
	}
	return observer
}

// IsObserver reports whether db can change nothing.
func (db *DB) IsObserver() bool {
	_, readOnly := db.Store.(readOnlyStore)
	return readOnly
}

type readOnlyStore struct{ store.Store }

func (readOnlyStore) Update(context.Context, func(context.Context, store.Tx) error) error {
	return check.Errorf(record.ErrInvalid, "an observer changes nothing; make this call on the project itself")
}

// A stillHome is always as it was imported.
type stillHome struct{ store.Home }

func (stillHome) Scan(context.Context, []record.Tracked, store.Reader, bool) (store.ScanResult, error) {
	return store.ScanResult{}, nil
}
