package ledger

import (
	"context"
	"sync/atomic"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// DB is one project. It is safe for concurrent use, and callers that
// write at the same time share a commit.
type DB struct {
	Store       store.Store
	Home        store.Home
	CountTokens func(string) int

	queue commitQueue
	// lastScan is when the home was last scanned, in Unix nanoseconds.
	lastScan atomic.Int64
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
	observer := &DB{Store: readOnlyStore{db.Store}, CountTokens: db.CountTokens}
	if db.Home != nil {
		observer.Home = stillHome{db.Home}
	}
	return observer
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
