package bunstore

import (
	"context"
	"time"

	"github.com/samber/lo"
	"github.com/uptrace/bun"
)

// A session is one transaction of the database. It serves one Update, or some Views in turn.
type session struct {
	tx bun.Tx
	// conn runs its statements. On SQLite that is the connection itself, as the
	// transaction would start a goroutine for each query.
	conn   bun.IConn
	began  time.Time
	writes bool // it holds the lock
	// first is the header as it was first read.
	first header

	// kill gives up on the database's answer.
	kill      context.CancelFunc
	release   func()
	concluded bool // by a commit, or a try at one
	committed bool
}

// begin opens a session. Cancelling ctx ends the wait for the lock. Later on it neither
// frees the lock, nor cuts a commit short and leaves it in doubt.
func (s *Store) begin(ctx context.Context, write bool) (*session, error) {
	opened := &session{began: time.Now(), writes: write}
	conn, err := s.connect(ctx, write)
	if err != nil {
		return nil, err
	}
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	restore, ready := func() {}, false
	opened.kill, opened.release = kill, func() {
		restore()
		kill()
		s.giveBack(conn, opened.committed)
	}
	defer func() {
		if !ready {
			opened.release()
		}
	}()
	detach := context.AfterFunc(ctx, kill)
	defer detach()

	if opened.tx, restore, err = s.Engine.Begin(life, conn, write); err != nil {
		return nil, err
	}
	opened.conn, ready = lo.Ternary[bun.IConn](s.dialect.postgres, opened.tx.Tx, conn.Conn), true
	if !detach() {
		opened.end()
		return nil, ctx.Err()
	}
	return opened, nil
}

func (s *session) commit() error {
	defer time.AfterFunc(answerWait, s.kill).Stop()
	err := s.tx.Commit()
	s.concluded, s.committed = true, err == nil
	return err
}

// end undoes whatever was not committed. It may be called on nil.
func (s *session) end() {
	if s == nil {
		return
	}
	defer s.release()
	if !s.concluded {
		defer time.AfterFunc(answerWait, s.kill).Stop()
		_ = s.tx.Rollback() // if it fails, the pool drops the connection
	}
}

// A waiter is a View that has no turn yet. It is given one with a session, or with nil.
type waiter struct {
	arrived time.Time
	turn    chan *session
}

// awaitTurn waits until a View may run, and may return a session for it. Unless it fails, endTurn must follow.
//
// If there are more readers than connections, each hands its session to the next. A snapshot
// from after a caller's arrival is as good as a new one, and spares it four round trips.
func (s *Store) awaitTurn(ctx context.Context) (*session, error) {
	w := waiter{time.Now(), make(chan *session, 1)}
	select {
	case s.readers <- struct{}{}:
		return nil, nil
	case s.waiters <- w:
		return <-w.turn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// endTurn makes way for the next View. open is the session, if it can be used again.
func (s *Store) endTurn(open *session) {
	select {
	case w := <-s.waiters:
		if open != nil && open.began.After(w.arrived) {
			w.turn <- open
			return
		}
		w.turn <- nil
	default:
		defer func() { <-s.readers }()
	}
	open.end()
}

func (s *Store) connect(ctx context.Context, write bool) (bun.Conn, error) {
	select {
	case conn := <-lo.Ternary(write, s.kept, nil):
		return conn, nil
	default:
		return s.DB.Conn(ctx)
	}
}

// giveBack ends the use of a connection.
//
// A connection to SQLite drops all its cached pages once another has written, so the writers keep
// theirs. They do so only after the pool has grown: a process that makes one call at a
// time needs no second connection.
func (s *Store) giveBack(conn bun.Conn, wrote bool) {
	if !wrote || !s.Owned || s.dialect.postgres || s.DB.Stats().OpenConnections == 1 {
		_ = conn.Close() // It only goes back to the pool.
		return
	}
	s.kept <- conn
	select {
	case <-s.closed:
		s.releaseKept()
	default:
	}
}

func (s *Store) releaseKept() {
	select {
	case conn := <-s.kept:
		_ = conn.Close()
	default:
	}
}
