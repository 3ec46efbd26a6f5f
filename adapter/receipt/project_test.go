package receipt_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/receipt"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const (
	api      = "docs/api.md"
	auth     = "docs/api.md#Auth"
	apiText  = "---\nid: api\nstatus: accepted\n---\n# API\n\n## Auth\n\nTokens last one hour.\n\nThey are opaque.\n\nThey are never logged.\n\n### Scopes\n\nRead and write.\n\n## Billing\n\nInvoices go monthly.\n"
	hour     = "one hour"
	planText = "# Plan\n\nNothing yet.\n"
)

// TestMain keeps the developer's own git settings out of the tests.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_NAME": "Editor", "GIT_AUTHOR_EMAIL": "editor@example.com",
		"GIT_COMMITTER_NAME": "Editor", "GIT_COMMITTER_EMAIL": "editor@example.com", "GIT_EDITOR": "true",
	} {
		lo.Must0(os.Setenv(name, value))
	}
	os.Exit(m.Run())
}

// A checkout is a git worktree. Its commits are a minute apart, by a clock that
// all of a test's checkouts share.
type checkout struct {
	t     testing.TB
	dir   string
	clock *time.Time
}

func (w checkout) try(args ...string) (string, error) {
	*w.clock = w.clock.Add(time.Minute)
	date := fmt.Sprintf("@%d +0000", w.clock.Unix())
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (w checkout) git(args ...string) string {
	w.t.Helper()
	out, err := w.try(args...)
	require.NoError(w.t, err, "git %q: %s", args, out)
	return out
}

func (w checkout) save(name, text string) {
	path := filepath.Join(w.dir, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o644))
}

func (w checkout) read(name string) string {
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	require.NoError(w.t, err)
	return string(content)
}

func (w checkout) replace(name, old, now string) {
	w.t.Helper()
	require.Contains(w.t, w.read(name), old)
	w.save(name, strings.Replace(w.read(name), old, now, 1))
}

// commit commits all, with each of paragraphs after the subject.
func (w checkout) commit(paragraphs ...string) {
	w.t.Helper()
	w.git("add", "-A")
	w.git("commit", "-q", "--allow-empty", "-m", strings.Join(append([]string{"Work"}, paragraphs...), "\n\n"))
}

func (w checkout) change(name, old, now string) {
	w.t.Helper()
	w.replace(name, old, now)
	w.commit()
}

func (w checkout) at(dir string) checkout {
	w.dir = filepath.Join(filepath.Dir(w.dir), dir)
	return w
}

func (w checkout) check() receipt.Report {
	w.t.Helper()
	report, err := receipt.Check(w.t.Context(), w.dir, "main")
	require.NoError(w.t, err)
	return report
}

// broken lists the scopes that fail, and insists that something was checked.
func (w checkout) broken() []string {
	w.t.Helper()
	report := w.check()
	require.NotEmpty(w.t, report.Receipts)
	return lo.Map(report.Broken(), func(r receipt.Receipt, _ int) string { return r.Scope })
}

// A project has the branch main in one worktree, and topic in another.
type project struct {
	t           testing.TB
	main, topic checkout
	c           *charter.Charter
	home        *worktree.Home
}

// A home is one of the ways to track a path.
type home func(p project, paths ...string) error

func atRef(p project, paths ...string) error {
	return p.home.TrackRef(p.t.Context(), p.c, p.main.dir, "main", paths...)
}

func inMain(p project, paths ...string) error {
	return p.home.Track(p.t.Context(), p.c, p.main.dir, paths...)
}

// inTopic makes the branch's own files the truth.
func inTopic(p project, paths ...string) error {
	return p.home.Track(p.t.Context(), p.c, p.topic.dir, paths...)
}

func newRepository(t testing.TB) checkout {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := checkout{t, filepath.Join(dir, "main"), new(time.Now().Add(-365 * 24 * time.Hour))}
	require.NoError(t, os.Mkdir(w.dir, 0o755))
	w.git("init", "-q", "-b", "main")
	return w
}

// newProject tracks docs, which holds api.md, plan.md and any more files.
func newProject(t testing.TB, track home, more map[string]string) project {
	p := project{t: t, main: newRepository(t), home: worktree.New(nil)}
	for name, text := range lo.Assign(map[string]string{api: apiText, "docs/plan.md": planText, "src/main.go": "package main\n"}, more) {
		p.main.save(name, text)
	}
	p.main.commit()
	p.main.git("worktree", "add", "-q", "-b", "topic", "../topic")
	p.topic = p.main.at("topic")
	p.c = charter.New(chartertest.SQLite(t), &charter.Options{Home: p.home})
	require.NoError(t, track(p, "docs"))
	_, err := p.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "agent", DocumentSelector: "docs/", Include: charter.IncludeNone})
	require.NoError(t, err)
	return p
}

func discard() charter.Transport {
	return charter.NewTransport(charter.Capabilities{Adapter: "test", Mode: charter.Pull}, func(context.Context, charter.Packet) error { return nil })
}

func (p project) start(read ...string) *charter.Run {
	p.t.Helper()
	run, err := p.c.Start(p.t.Context(), charter.Request{Consumer: "agent", Read: read, Worktree: p.topic.dir, Branch: "topic"}, discard())
	require.NoError(p.t, err)
	return run
}

func (p project) refresh(run *charter.Run) {
	p.t.Helper()
	_, err := run.Refresh(p.t.Context(), discard(), nil)
	require.NoError(p.t, err)
}

func (p project) write(run *charter.Run, id, text string) {
	p.t.Helper()
	_, err := run.Submit(p.t.Context(), charter.Proposal{Writes: []charter.Write{{Target: id, Text: text}}})
	require.NoError(p.t, err)
}

func (p project) receipt(run *charter.Run) string {
	p.t.Helper()
	trailers, err := receipt.For(p.t.Context(), p.c, run, p.topic.dir, nil)
	require.NoError(p.t, err)
	return lines(trailers)
}

func lines(trailers []receipt.Trailer) string {
	return strings.Join(lo.Map(trailers, func(t receipt.Trailer, _ int) string { return t.String() }), "\n")
}

// rely commits, on topic, the receipt of a new run.
func (p project) rely(read ...string) *charter.Run {
	p.t.Helper()
	run := p.start(read...)
	p.topic.commit(p.receipt(run))
	return run
}
