// Package pgtest gives tests a real Postgres, and a real PgBouncer.
//
// Without one a test is skipped or, when CI=true, fails.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// ServerVariable names the environment variable that may hold the URL of a
// server for [URL] to use.
const ServerVariable = "CHARTER_TEST_POSTGRES"

var errNoPostgres = errors.New("found no initdb and postgres to run")

// shared lasts until the test binary exits. Nothing crashes it, so it need not sync.
var shared = sync.OnceValues(func() (*cluster, error) { return newCluster("", "fsync=off") })

// URL returns a URL whose search_path is a schema that does not exist yet, and
// that is dropped after the test. The server is the one in [ServerVariable], or
// else a throwaway that the test binary shares.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv(ServerVariable)
	if server == "" {
		c, err := shared()
		check(t, err)
		server = c.url()
	}
	schema := "test_" + strings.ToLower(rand.Text())
	t.Cleanup(func() {
		if err := execute(server, "SET lock_timeout = '10s'; DROP SCHEMA IF EXISTS "+schema+" CASCADE"); err != nil {
			t.Errorf("dropping the test's schema: %v", err)
		}
	})
	separator := "?"
	if strings.Contains(server, "?") {
		separator = "&"
	}
	return server + separator + "search_path=" + schema
}

// A Server is one test's own Postgres, for faults that would disturb others.
type Server struct {
	t testing.TB
	c *cluster
}

// An Option changes how a [Server] is made.
type Option func(*options)

type options struct{ dataParent string }

// DataIn puts the server's data in a new folder within dir, such as a small
// file system that the test means to fill. When tests run as root, dir must be
// within reach of the user nobody.
func DataIn(dir string) Option { return func(o *options) { o.dataParent = dir } }

// Start starts a server that is removed after the test.
func Start(t testing.TB, opts ...Option) *Server {
	t.Helper()
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	c, err := newCluster(o.dataParent)
	check(t, err)
	t.Cleanup(c.remove)
	return &Server{t, c}
}

// URL is the same for the server's whole life, and names no schema.
func (s *Server) URL() string { return s.c.url() }

// Stop shuts the server down cleanly, and leaves it down until [Server.Restart].
func (s *Server) Stop() { s.c.stop(fast) }

// Restart shuts the server down cleanly, and returns once it is back.
func (s *Server) Restart() {
	s.t.Helper()
	s.c.stop(fast)
	check(s.t, s.c.start())
}

// Kill ends every process of the server with no checkpoint, as a crash would,
// and returns once it has recovered from its log.
func (s *Server) Kill() {
	s.t.Helper()
	s.c.stop(immediate)
	check(s.t, s.c.start())
}

// CutConnections ends every client's session, and returns once they are gone.
func (s *Server) CutConnections() {
	s.t.Helper()
	check(s.t, execute(s.URL(), `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`))
}

func check(t testing.TB, err error) {
	t.Helper()
	if (errors.Is(err, errNoPostgres) || errors.Is(err, errNoPgBouncer)) && os.Getenv("CI") != "true" {
		t.Skipf("this test needs a program that is not installed: %v", err)
	}
	if err != nil {
		t.Fatalf("Postgres for tests: %v", err)
	}
}

func execute(url, statements string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statements)
	return errors.Join(err, conn.Close(ctx))
}
