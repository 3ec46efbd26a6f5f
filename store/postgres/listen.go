package postgres

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// channel tells of every project's events. A notification's payload is its project's key.
const channel = "charter_events"

// listeners has one listener for each pool with a store that is being watched.
var listeners = struct {
	sync.Mutex
	byPool map[*sql.DB]*listener
}{byPool: map[*sql.DB]*listener{}}

// A listener is one connection that hears for all the stores on a pool. Its
// errors need no report: polling finds whatever it misses.
type listener struct {
	pool     *sql.DB
	audience map[*hearer]struct{} // under the lock of listeners
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// A hearer is a store that waits for the events of the project with this key.
type hearer struct {
	key string
	// name tells its own notifications from those of others. It knows of those events already.
	name string
	wake func()
}

// listen calls wake for each notification that another store sends about a project, until ctx ends.
func listen(ctx context.Context, pool *sql.DB, key, name string, wake func()) {
	h := &hearer{key, name, wake}
	l := join(context.WithoutCancel(ctx), pool, h)
	wake() // for the time before it joined
	<-ctx.Done()
	if last := l.leave(h); last {
		l.cancel()
		l.running.Wait()
	}
}

func join(ctx context.Context, pool *sql.DB, h *hearer) *listener {
	listeners.Lock()
	defer listeners.Unlock()
	l := listeners.byPool[pool]
	if l == nil {
		l = &listener{pool: pool, audience: map[*hearer]struct{}{}}
		ctx, l.cancel = context.WithCancel(ctx)
		l.running.Go(func() { l.run(ctx) })
		listeners.byPool[pool] = l
	}
	l.audience[h] = struct{}{}
	return l
}

func (l *listener) leave(h *hearer) (last bool) {
	listeners.Lock()
	defer listeners.Unlock()
	if delete(l.audience, h); len(l.audience) == 0 {
		delete(listeners.byPool, l.pool)
	}
	return len(l.audience) == 0
}

const everyProject = ""

func (l *listener) wake(payload string) {
	key, sender, _ := strings.Cut(payload, " ")
	listeners.Lock()
	defer listeners.Unlock()
	for h := range l.audience {
		if key == h.key && sender != h.name || key == everyProject {
			h.wake()
		}
	}
}

func (l *listener) run(ctx context.Context) {
	for l.hear(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// hear listens for as long as one connection lasts, and reports whether another
// is worth making.
func (l *listener) hear(ctx context.Context) (again bool) {
	config, err := configOf(ctx, l.pool)
	if config == nil {
		return err != nil // or else it is another driver's pool
	}
	config.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) { l.wake(n.Payload) }
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return true
	}
	defer conn.Close(ctx) //nolint:errcheck // it is lost, or no longer wanted

	// A pooler makes up the process id that it gives a client. Behind one, LISTEN
	// would stay in a session that others share, and they would get what it hears.
	backend := conn.ExecParams(ctx, "SELECT pg_catalog.pg_backend_pid()", nil, nil, nil, nil).Read()
	if backend.Err != nil {
		return true
	}
	if string(backend.Rows[0][0]) != strconv.FormatUint(uint64(conn.PID()), 10) {
		return false
	}

	if err = conn.Exec(ctx, "LISTEN "+channel).Close(); err == nil {
		l.wake(everyProject) // for the time in which nobody listened
	}
	for err == nil {
		err = conn.WaitForNotification(ctx)
	}
	return true
}

// configOf copies the settings of one of the pool's connections, so that
// listening does not keep one from it.
func configOf(ctx context.Context, pool *sql.DB) (config *pgconn.Config, err error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // it only goes back to the pool
	err = conn.Raw(func(driverConn any) error {
		if c, ok := driverConn.(*stdlib.Conn); ok {
			config = &c.Conn().Config().Config
		}
		return nil
	})
	return config, err
}
