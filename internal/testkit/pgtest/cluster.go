package pgtest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// The signals for two of Postgres's ways to shut down, and for any program's end.
const (
	fast      = "INT"
	immediate = "QUIT"
	kill      = "KILL"
)

// The shell scripts below each wait on a pipe from the test binary. However
// that ends, the pipe closes: the server is stopped, and its files removed.
const (
	// supervise runs a command, and sends it the signal that it reads, or else the
	// one that comes before the command.
	supervise = `exec 3<&0
last=$1; shift
"$@" & server=$!
{ read -r signal <&3; kill -s "${signal:-$last}" $server; } & watch=$!
wait $server
kill $watch`
	// sweep removes the data and the socket's folder once the server has gone.
	sweep = `read -r _
for _ in 1 2 3 4 5 6 7 8 9 10; do [ -e "$1/postmaster.pid" ] && sleep 1; done
rm -rf "$1" "$2"`
)

// A cluster is a data directory, and the server that runs on it.
type cluster struct {
	bin, data string
	dir       string // of the socket and the log; short, as a socket's path must be
	settings  []string
	user      *account

	sweeper, server *child
}

// A child is a script that waits on its standard input.
type child struct {
	input io.WriteCloser
	done  chan struct{}
}

func newCluster(dataParent string, settings ...string) (_ *cluster, err error) {
	c := &cluster{settings: settings}
	if c.user, err = serverAccount(); err != nil {
		return nil, err
	}
	if c.bin, err = findBinaries(); err != nil {
		return nil, err
	}
	if c.dir, err = c.user.tempDir("/tmp"); err != nil {
		return nil, err
	}
	if c.data, err = c.user.tempDir(cmp.Or(dataParent, c.dir)); err != nil {
		return nil, errors.Join(err, os.Remove(c.dir))
	}
	if c.sweeper, err = c.spawn(sweep, c.data, c.dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.remove()
		}
	}()
	initdb := c.command(filepath.Join(c.bin, "initdb"), "--pgdata", c.data, "--username", "postgres",
		"--auth", "trust", "--encoding", "UTF8", "--locale", "C", "--no-sync", "--wal-segsize", "1")
	if out, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return c, c.start()
}

func findBinaries() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	slices.Reverse(found)
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = slices.Insert(found, 0, onPath)
	}
	for _, initdb := range found {
		if _, err := exec.LookPath(filepath.Join(filepath.Dir(initdb), "postgres")); err == nil {
			return filepath.Dir(initdb), nil
		}
	}
	return "", errNoPostgres
}

func (c *cluster) url() string {
	return "postgres://postgres@/postgres?port=5432&host=" + url.QueryEscape(c.dir)
}

func (c *cluster) logPath() string { return filepath.Join(c.dir, "log") }

func (c *cluster) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	cmd.SysProcAttr = c.user.attributes()
	return cmd
}

func (c *cluster) spawn(script string, args ...string) (*child, error) {
	log, err := os.OpenFile(c.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // the child has its own copy
	cmd := c.command("sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Stdout, cmd.Stderr = log, log
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ch := &child{input, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the log says why
		close(ch.done)
	}()
	return ch, nil
}

// tell gives the script its line, and waits for it to end.
func (ch *child) tell(line string) {
	fmt.Fprintln(ch.input, line)
	<-ch.done
}

func (c *cluster) start() (err error) {
	args := []string{immediate, filepath.Join(c.bin, "postgres"), "-D", c.data, "-k", c.dir, "-p", "5432"}
	for _, setting := range append([]string{"listen_addresses=", "max_connections=300", "shared_buffers=64MB"}, c.settings...) {
		args = append(args, "-c", setting)
	}
	if c.server, err = c.spawn(supervise, args...); err != nil {
		return err
	}
	return c.await(c.server, c.url())
}

// await returns once the server answers at url.
func (c *cluster) await(server *child, url string) error {
	for giveUp := time.After(2 * time.Minute); ; {
		err := execute(url, "SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-server.done:
		case <-giveUp:
		}
		log, _ := os.ReadFile(c.logPath())
		return fmt.Errorf("the server did not start: %w\n%s", err, log[max(0, len(log)-4096):])
	}
}

func (c *cluster) stop(signal string) {
	if c.server != nil {
		c.server.tell(signal)
		c.server = nil
	}
}

func (c *cluster) remove() {
	c.stop(immediate)
	c.sweeper.tell("")
}
