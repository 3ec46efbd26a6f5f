package bunstore

import (
	"context"

	"github.com/uptrace/bun"
)

// connect lends a transaction its connection.
//
// A SQLite connection drops all its cached pages once another has written, so the writers
// keep one among themselves. They do so only after the pool has grown: a process that makes
// one call at a time needs no second connection.
func (s *Store) connect(ctx context.Context, write bool) (conn bun.Conn, release func(failed bool), err error) {
	keeps := write && s.Owned && !s.dialect.postgres
	if keeps {
		select {
		case conn = <-s.kept:
		default:
		}
	}
	if conn.Conn == nil {
		if conn, err = s.DB.Conn(ctx); err != nil {
			return conn, nil, err
		}
	}
	return conn, func(failed bool) {
		if !keeps || failed || s.DB.Stats().OpenConnections == 1 {
			_ = conn.Close() // It only goes back to the pool.
			return
		}
		s.kept <- conn
		select {
		case <-s.closed:
			s.releaseKept()
		default:
		}
	}, nil
}

func (s *Store) releaseKept() {
	select {
	case conn := <-s.kept:
		_ = conn.Close()
	default:
	}
}
