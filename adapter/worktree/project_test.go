package worktree_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

const (
	api  = "# API\n\n## Auth\n\nTokens last an hour.\n\n## Billing\n\nMonthly.\n"
	plan = "# Plan\n\nNothing yet.\n"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(childRole); role != "" {
		os.Exit(child(role))
	}
	// Neither the developer's git settings nor their cache take part.
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			_ = os.Unsetenv(name)
		}
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		_ = os.Setenv(name, home)
	}
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	_ = os.Setenv("GIT_DEFAULT_REF_FORMAT", "files") // A reftable takes more calls to git, which tests count.
	code := m.Run()
	_ = os.RemoveAll(home)
	os.Exit(code)
}

// A project is a folder with a store, as one process sees them.
type project struct {
	t     testing.TB
	dir   string
	store *countingStore
	home  *worktree.Home
	c     *charter.Charter

	warnings []string
	reads    int // files opened outside the lock
}

type countingStore struct {
	charter.Store
	locks atomic.Int64
}

func (s *countingStore) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	s.locks.Add(1)
	return s.Store.Update(ctx, fn)
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func open(t testing.TB, dir string, st charter.Store) *project {
	p := &project{t: t, dir: dir, store: &countingStore{Store: st}}
	p.home = worktree.New(&worktree.Options{
		Dir:      dir,
		Warn:     func(message string) { p.warnings = append(p.warnings, message) },
		Progress: func(int, int) { p.reads++ },
	})
	p.c = charter.New(p.store, &charter.Options{Home: p.home})
	return p
}

// plain returns a folder outside git, with two documents and nothing tracked.
func plain(t testing.TB) *project {
	p := open(t, tempDir(t), chartertest.SQLite(t))
	p.save("docs/api.md", api)
	p.save("docs/plan.md", plan)
	p.save("main.go", "package main\n")
	return p
}

// repo is plain, committed to git.
func repo(t testing.TB) *project {
	p := plain(t)
	p.git("init", "-qb", "main")
	p.commit("Author", "Start")
	return p
}

// tracked is repo with docs tracked.
func tracked(t testing.TB) *project {
	p := repo(t)
	p.track("docs")
	return p
}

func inAndOutsideGit(t *testing.T, test func(*testing.T, *project)) {
	t.Run("git", func(t *testing.T) { test(t, repo(t)) })
	t.Run("plain", func(t *testing.T) { test(t, plain(t)) })
}

// from returns the project as a new process in dir sees it.
func (p *project) from(dir string) *project { return open(p.t, dir, p.store.Store) }

func (p *project) worktree() *project {
	dir := tempDir(p.t)
	p.git("worktree", "add", "-qb", "topic", dir)
	return p.from(dir)
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) save(name, content string) {
	p.t.Helper()
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	require.NoError(p.t, os.WriteFile(p.path(name), []byte(content), 0o666))
}

func (p *project) remove(name string) {
	p.t.Helper()
	require.NoError(p.t, os.RemoveAll(p.path(name)))
}

func (p *project) link(name, target string) {
	p.t.Helper()
	p.remove(name)
	require.NoError(p.t, os.Symlink(target, p.path(name)))
}

func (p *project) file(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.path(name))
	require.NoError(p.t, err)
	return string(content)
}

func (p *project) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (p *project) git(args ...string) string {
	p.t.Helper()
	out, err := p.tryGit(args...)
	require.NoError(p.t, err, out)
	return out
}

func (p *project) commit(author, subject string) string {
	p.t.Helper()
	p.git("add", "-A")
	p.git("commit", "-qm", subject, "--author", author+" <a@example.com>")
	return p.git("rev-parse", "HEAD")
}

func (p *project) track(paths ...string) {
	p.t.Helper()
	require.NoError(p.t, p.home.Track(p.t.Context(), p.c, p.dir, paths...))
}

func (p *project) untrack(paths ...string) {
	p.t.Helper()
	require.NoError(p.t, p.home.Untrack(p.t.Context(), p.c, p.dir, paths...))
}

func (p *project) sync() {
	p.t.Helper()
	require.NoError(p.t, p.c.Sync(p.t.Context()))
}

func (p *project) get(id string) charter.Excerpt {
	p.t.Helper()
	excerpt, err := p.c.Get(p.t.Context(), charter.Lookup{Target: id})
	require.NoError(p.t, err)
	return excerpt
}

func (p *project) put(id, text string) error {
	_, err := p.c.Put(p.t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true})
	return err
}

func (p *project) delete(id string) error {
	_, err := p.c.Put(p.t.Context(), charter.Edit{DocumentID: id, Delete: true, Force: true})
	return err
}

func (p *project) documents() []charter.Document {
	p.t.Helper()
	docs, err := p.c.Documents(p.t.Context(), charter.Listing{})
	require.NoError(p.t, err)
	return docs
}

// ids lists the documents that exist.
func (p *project) ids() (ids []string) {
	p.t.Helper()
	for _, doc := range p.documents() {
		if doc.Exists() {
			ids = append(ids, doc.ID)
		}
	}
	return ids
}

func (p *project) faults() map[string]string {
	p.t.Helper()
	faults := map[string]string{}
	for _, doc := range p.documents() {
		if doc.Fault != "" {
			faults[doc.ID] = doc.Fault
		}
	}
	return faults
}

func (p *project) latest(id string) charter.Version {
	p.t.Helper()
	p.sync()
	versions, err := p.c.History(p.t.Context(), id, 0, 1)
	require.NoError(p.t, err)
	return versions[0]
}

func (p *project) warned() string { return strings.Join(p.warnings, "\n") }

var discard = charter.NewTransport(charter.Capabilities{Adapter: "test", Mode: charter.Pull}, func(context.Context, charter.Packet) error { return nil })

func (p *project) start(req charter.Request) *charter.Run {
	p.t.Helper()
	run, err := start(p.t.Context(), p.c, req)
	require.NoError(p.t, err)
	return run
}

func start(ctx context.Context, c *charter.Charter, req charter.Request) (*charter.Run, error) {
	req.Consumer = "agent"
	if _, err := c.SetConsumer(ctx, req.Consumer, nil); err != nil {
		return nil, err
	}
	return c.Start(ctx, req, discard)
}

// fill adds n documents of about size bytes.
func (p *project) fill(n, size int) {
	for i := range n {
		p.save(fmt.Sprintf("docs/%02d/%d.md", i%50, i), fmt.Sprintf("# %d\n\n%s", i, strings.Repeat("Some words here.\n", size/17)))
	}
}
