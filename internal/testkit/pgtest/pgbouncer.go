package pgtest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var errNoPgBouncer = errors.New("found no pgbouncer to run")

// Taking the server's connections in turn shows up whatever a client leaves in
// a session, or expects to find there.
const pgBouncerConfig = `[databases]
postgres = host=%[1]s port=5432 user=postgres
[pgbouncer]
unix_socket_dir = %[1]s
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`

// PgBouncer puts a PgBouncer in transaction mode before the server, for the rest
// of the test, and returns its URL. It opens at most four connections to the server.
func (s *Server) PgBouncer() string {
	s.t.Helper()
	onPath, _ := exec.LookPath("pgbouncer")
	program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/pgbouncer"))
	if err != nil {
		check(s.t, errNoPgBouncer)
	}
	config := filepath.Join(s.c.dir, "pgbouncer.ini")
	check(s.t, os.WriteFile(config, fmt.Appendf(nil, pgBouncerConfig, s.c.dir), 0o644))
	check(s.t, os.Chmod(config, 0o644)) // whatever the umask, for it may run as another user
	pooler, err := s.c.spawn(supervise, kill, program, config)
	check(s.t, err)
	s.t.Cleanup(func() { pooler.tell(kill) })
	url := strings.Replace(s.URL(), "port=5432", "port=6432", 1)
	check(s.t, s.c.await(pooler, url))
	return url
}
