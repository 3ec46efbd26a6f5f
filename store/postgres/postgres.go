// Package postgres keeps a Charter project in one schema of a Postgres
// database, which processes on many machines may share.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/internal/bunstore"
	"github.com/charter/charter/store/record"
)

const (
	defaultSchema = "charter"
	poolSize      = 8
)

// Store is a [charter.Store] in a Postgres schema. It is safe for concurrent use.
type Store struct {
	core *bunstore.Store
}

var _ store.Store = (*Store)(nil)

// An Option changes how a store is opened.
type Option func(*settings)

// WithSchema names the schema that holds the project, exactly as it is spelled.
// The default is the first in the URL's search_path, or else "charter".
func WithSchema(name string) Option { return func(s *settings) { s.schema = name } }

type settings struct {
	schema string
	// searchPath is the URL's, if it has one.
	searchPath string
	// lockWait bounds the wait for the write lock, and lockHold how long its
	// holder may stay silent before the server ends that session.
	lockWait, lockHold time.Duration
	// reconnect is how long a call goes on trying to reach the server.
	reconnect time.Duration
	poll      time.Duration
}

func settle(searchPath string, options []Option) (settings, error) {
	s := settings{searchPath: searchPath, lockWait: bunstore.LockWait, lockHold: time.Minute, reconnect: 5 * time.Second, poll: 500 * time.Millisecond}
	for _, option := range options {
		option(&s)
	}
	s.schema = cmp.Or(s.schema, firstSchema(searchPath), defaultSchema)
	// Postgres would cut a longer name, and two projects could become one.
	if len(s.schema) > 63 || !utf8.ValidString(s.schema) || strings.Contains(s.schema, "\x00") {
		return s, fmt.Errorf("%w: %q cannot name a schema; use at most 63 bytes of text", record.ErrInvalid, s.schema)
	}
	return s, nil
}

// Open opens the store at a postgres:// URL. It creates the schema and its
// tables if need be, and migrates a store that an older Charter wrote. The URL
// may be that of a PgBouncer in transaction mode.
func Open(ctx context.Context, url string, options ...Option) (*Store, error) {
	return openURL(ctx, url, options, true)
}

// OpenExisting is like [Open], but creates nothing. If the schema holds no
// store, the error wraps [charter.ErrNotFound].
func OpenExisting(ctx context.Context, url string, options ...Option) (*Store, error) {
	return openURL(ctx, url, options, false)
}

func openURL(ctx context.Context, url string, options []Option, create bool) (*Store, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	s, err := settle(takeSearchPath(config), options)
	if err != nil {
		return nil, err
	}
	e := newEngine(s, Redact(url))
	pool := stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(poolSize)
	pool.SetMaxIdleConns(poolSize)
	pool.SetConnMaxIdleTime(time.Minute)
	// A wrong address fails here, at once, and not after tries to reconnect.
	if err := pool.PingContext(ctx); err != nil {
		_ = pool.Close()
		return nil, cmp.Or(ctx.Err(), e.Explain(err))
	}
	return open(ctx, bun.NewDB(pool, pgdialect.New()), e, true, create)
}

// Wrap keeps a store in a host's database, in the schema "charter" unless an
// option names another. It neither reads nor changes the host's search_path.
// Closing the store leaves db open.
//
// The store is tested with pgx's stdlib driver. With that, the first Wait opens
// one more connection, outside the host's pool, to listen on. All the stores on
// one pool share it.
func Wrap(ctx context.Context, db *bun.DB, options ...Option) (*Store, error) {
	if name := db.Dialect().Name(); name != dialect.PG {
		return nil, fmt.Errorf("%w: postgres.Wrap was given a database with the %s dialect", record.ErrInvalid, name)
	}
	s, err := settle("", options)
	if err != nil {
		return nil, err
	}
	return open(ctx, db, newEngine(s, "the host's database"), false, true)
}

func open(ctx context.Context, db *bun.DB, e *engine, owned, create bool) (*Store, error) {
	// Bun inlines values, so no two statements are alike. To prepare one, as pgx does
	// by default, would add a round trip, and leave a name in a pooler's session.
	var unprepared []any
	if _, ok := db.Driver().(*stdlib.Driver); ok {
		unprepared = []any{pgx.QueryExecModeExec}
	}
	sender := rand.Text()
	core := bunstore.New(bunstore.Config{
		DB: db, Engine: e, Name: e.name, Schema: e.schema, Owned: owned, LockWait: e.lockWait,
		DriverOptions: unprepared, Poll: e.poll, Announce: fmt.Sprintf("NOTIFY %s, '%s %s'", channel, e.key, sender),
		Listen: func(ctx context.Context, wake func()) { listen(ctx, db.DB, e.key, sender, wake) },
	})
	format, err := core.Inspect(ctx)
	switch {
	case err != nil:
	case format == 0 && !create:
		err = fmt.Errorf("%w: there is no store in %s; check the URL, or create one with charter init", record.ErrNotFound, e.name)
	default:
		err = core.Migrate(ctx, format)
	}
	if err != nil {
		_ = core.Close()
		return nil, err
	}
	return &Store{core}, nil
}

// Tx returns the transaction that ctx carries within [Store.Update], and so
// within [charter.Proposal.OnAccept]. What a host writes there commits with the
// verdict. The host must neither commit it nor roll it back.
func Tx(ctx context.Context) (bun.Tx, bool) {
	tx, e := bunstore.Tx(ctx)
	if _, ok := e.(*engine); !ok {
		return bun.Tx{}, false
	}
	// If this fails, so does the host's first statement.
	_, _ = tx.ExecContext(ctx, hostPlanner)
	return tx, true
}

// View implements [charter.Store]. It starts again if the connection is lost.
func (s *Store) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return s.core.View(ctx, fn)
}

// Update implements [charter.Store]. It gives [charter.ErrUnavailable] after 20
// seconds without the lock, or if the connection is lost while fn runs, and
// [charter.ErrUnknownOutcome] if its commit gets no answer. If fn leaves the
// transaction idle for a minute, the server ends it and frees the lock.
func (s *Store) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	return s.core.Update(ctx, fn)
}

// Wait implements [charter.Store]. All waiters on one pool share one listening
// connection, with polling behind it, and go on waiting while the server is away.
// Behind a pooler they only poll.
func (s *Store) Wait(ctx context.Context, seq int64) error { return s.core.Wait(ctx, seq) }

// Close ends every Wait and, unless the store came from [Wrap], its connections.
func (s *Store) Close() error { return s.core.Close() }
