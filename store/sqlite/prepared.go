package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
)

// SQLite takes several times longer to compile a statement than to run it, so
// each connection keeps those that it has compiled, within these limits.
const (
	maxPrepared    = 128
	maxPreparedSQL = 16 << 10
)

// A preparingConnector makes connections that keep their statements.
type preparingConnector struct{ driver.Connector }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{conn.(baseConn), map[string]baseStmt{}}, nil
}

// baseConn leaves out the driver's own Exec and Query, so that database/sql
// prepares every statement.
type baseConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type baseStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type preparingConn struct {
	baseConn
	// idle holds, by their SQL, the statements that nobody is using.
	idle map[string]baseStmt
}

func (c *preparingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if stmt, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return lentStmt{stmt, query, c}, nil
	}
	stmt, err := c.baseConn.PrepareContext(ctx, query)
	if err != nil || len(query) > maxPreparedSQL {
		return stmt, err
	}
	return lentStmt{stmt.(baseStmt), query, c}, nil
}

func (c *preparingConn) Close() error { return errors.Join(c.forget(), c.baseConn.Close()) }

func (c *preparingConn) forget() (err error) {
	for _, stmt := range c.idle {
		err = errors.Join(err, stmt.Close())
	}
	clear(c.idle)
	return err
}

// A lentStmt goes back to its connection when it is closed.
type lentStmt struct {
	baseStmt
	query string
	conn  *preparingConn
}

func (s lentStmt) Close() (err error) {
	if s.conn.idle[s.query] != nil {
		return s.baseStmt.Close()
	}
	if len(s.conn.idle) == maxPrepared {
		err = s.conn.forget()
	}
	s.conn.idle[s.query] = s.baseStmt
	return err
}
