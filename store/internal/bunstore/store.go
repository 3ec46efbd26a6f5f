// Package bunstore implements [charter.Store] on bun, for SQLite and Postgres.
// An [Engine] supplies what differs between them: the lock, and the meaning of
// errors.
package bunstore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/uptrace/bun"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// LockWait is how long a writer waits for the write lock.
const LockWait = 20 * time.Second

// answerWait is how long the end of a transaction may go unanswered.
const answerWait = time.Minute

// An Engine is one kind of database.
type Engine interface {
	// Begin starts a transaction on conn: a snapshot or, to write, one that
	// holds the write lock. Release, even after an error, undoes what Begin did
	// to the connection.
	Begin(ctx context.Context, conn bun.Conn, write bool) (tx bun.Tx, release func(), err error)
	// Patience says for how long attempts that end in a driver's err are worth
	// repeating.
	Patience(err error) time.Duration
	// Explain gives a driver's error its kind and the next step.
	Explain(err error) error
	// InDoubt reports whether a commit that ended in err may have happened.
	InDoubt(err error) bool
}

// Config describes a store.
type Config struct {
	DB     *bun.DB
	Engine Engine
	// Name stands for the store in errors.
	Name string
	// Schema holds the tables, on Postgres.
	Schema string
	// Owned says that closing the store closes DB.
	Owned bool
	// LockWait bounds a writer's wait behind the others in this process.
	LockWait time.Duration
	// DriverOptions are the first arguments of each query, and of each statement
	// with parameters.
	DriverOptions []any

	// Poll is how often a waiting store looks for other processes' events. It is
	// zero if there can be none.
	Poll time.Duration
	// Announce, if set, is a statement that goes with each write of events, and
	// Listen calls wake whenever it hears one, until ctx ends.
	Announce string
	Listen   func(ctx context.Context, wake func())
}

// Store is a [charter.Store] in SQL tables.
type Store struct {
	Config
	dialect     dialect
	headerQuery bun.Safe
	writer      chan struct{}
	kept        chan bun.Conn // the writers' connection, between two writes
	readers     chan struct{}
	waiters     chan waiter
	watcher     *watcher

	cacheMu sync.Mutex
	cache   *cache

	closed chan struct{}
	close  func() error
}

// New returns the store that c describes. Call [Store.Migrate] before using it.
func New(c Config) *Store {
	// Readers leave one connection of a bounded pool to the writer.
	readers := math.MaxInt32
	if n := c.DB.Stats().MaxOpenConnections; n > 1 {
		readers = n - 1
	}
	s := &Store{
		Config:  c,
		dialect: newDialect(c.DB, c.Schema),
		writer:  make(chan struct{}, 1),
		kept:    make(chan bun.Conn, 1),
		readers: make(chan struct{}, readers),
		waiters: make(chan waiter),
		closed:  make(chan struct{}),
	}
	s.headerQuery, s.watcher = s.dialect.headerQuery(), newWatcher(s)
	s.close = sync.OnceValue(func() error {
		close(s.closed)
		s.watcher.stop()
		s.releaseKept()
		if s.Owned {
			return s.DB.Close()
		}
		return nil
	})
	return s
}

// Close ends every Wait, and closes the database if the store owns it.
func (s *Store) Close() error { return s.close() }

// View implements [charter.Store].
func (s *Store) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return s.afterHeader(ctx, s.view, func(t *transaction) error { return fn(ctx, t) })
}

// Update implements [charter.Store].
func (s *Store) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	return s.afterHeader(ctx, s.update, func(t *transaction) error {
		t.final = true
		return fn(context.WithValue(ctx, txKey{}, t), t)
	})
}

// afterHeader runs fn in a view or an update that has read the header. A header that
// cannot be read is no damage if a newer Charter has changed its tables.
func (s *Store) afterHeader(ctx context.Context, within func(context.Context, func(*transaction) error) error, fn func(*transaction) error) error {
	var headerErr error
	err := within(ctx, func(t *transaction) error {
		if t.cache == nil {
			if headerErr = t.readHeader(ctx); headerErr != nil {
				return headerErr
			}
		}
		return fn(t)
	})
	if errors.Is(headerErr, record.ErrDamaged) {
		if _, newer := s.Inspect(ctx); errors.Is(newer, record.ErrInvalid) {
			return newer
		}
	}
	return err
}

type txKey struct{}

// Tx returns the transaction of the Update that ctx came from, and its engine.
func Tx(ctx context.Context) (bun.Tx, Engine) {
	t, ok := ctx.Value(txKey{}).(*transaction)
	if !ok || t.ended.Load() {
		return bun.Tx{}, nil
	}
	return t.tx, t.store.Engine
}

func (s *Store) view(ctx context.Context, fn func(*transaction) error) error {
	open, err := s.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer func() { s.endTurn(open) }()
	return s.persist(ctx, time.Now(), func(t *transaction) error {
		t.inherit(open)
		open = nil
		reusable := false
		defer func() {
			if reusable {
				open = t.session
			} else {
				t.end()
			}
		}()
		err := t.run(ctx, false, fn)
		reusable = err == nil && t.spoiled == nil
		return err
	})
}

func (s *Store) update(ctx context.Context, fn func(*transaction) error) error {
	if t, ok := ctx.Value(txKey{}).(*transaction); ok && t.store == s && !t.ended.Load() {
		return fmt.Errorf("%w: a write to %s began inside another, and would wait for itself; OnAccept must not call Charter",
			record.ErrInvalid, s.Name)
	}
	start := time.Now()
	select {
	case s.writer <- struct{}{}:
		defer func() { <-s.writer }()
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(s.LockWait):
		return fmt.Errorf("%w: %s has been locked for %s by other writers in this process; try again",
			record.ErrUnavailable, s.Name, s.LockWait)
	}
	return s.persist(ctx, start, func(t *transaction) error {
		defer func() { t.end() }()
		return t.run(ctx, true, fn)
	})
}

// persist repeats a transaction that the database failed, while that is safe
// and the engine has patience.
func (s *Store) persist(ctx context.Context, start time.Time, attempt func(*transaction) error) error {
	for {
		select {
		case <-s.closed:
			return s.errClosed()
		default:
		}
		t := &transaction{store: s, dialect: s.dialect}
		err := attempt(t)
		if err == nil || t.final || t.cause == nil {
			return err
		}
		waited := time.Since(start)
		if waited >= s.Engine.Patience(t.cause) {
			return err
		}
		if err := Pause(ctx, waited); err != nil {
			return err
		}
	}
}

// Pause sleeps between attempts that have gone on for the given time. It stays
// short, so that a writer who has waited long is not overtaken for ever.
func Pause(ctx context.Context, waited time.Duration) error {
	select {
	case <-time.After(rand.N(time.Millisecond + min(waited/20, 20*time.Millisecond))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) errClosed() error {
	return errors.New("the store " + s.Name + " is closed")
}
