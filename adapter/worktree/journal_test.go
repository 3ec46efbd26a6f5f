package worktree_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
	"github.com/charter/charter/store/sqlite"
)

// An interruptedHome stops after its files are written, as a crash would: before
// the commit if fail is set, and otherwise after it.
type interruptedHome struct {
	*worktree.Home
	fail   error
	settle func(committed bool)
}

func (h *interruptedHome) Write(ctx context.Context, tracked []charter.Tracked, writes []store.HomeWrite) (_ func(bool), err error) {
	h.settle, err = h.Home.Write(ctx, tracked, writes)
	return nil, errors.Join(err, h.fail)
}

var errCrash = errors.New("crash")

// interrupt leaves a write of four files with its journal, and returns its settle.
func (p *project) interrupt(fail error) func(committed bool) {
	home := &interruptedHome{Home: worktree.New(nil), fail: fail}
	run, err := start(p.t.Context(), charter.New(p.store, &charter.Options{Home: home}), charter.Request{Write: []string{"docs/"}})
	require.NoError(p.t, err)
	_, err = run.Submit(p.t.Context(), charter.Proposal{Writes: []charter.Write{
		{Target: "docs/api.md", Text: "Written.\n"}, {Target: "docs/plan.md", Delete: true}, {Target: "docs/link.md", Delete: true}, {Target: "docs/a/b/new.md", Text: "New.\n"},
	}})
	require.ErrorIs(p.t, err, fail)
	require.Equal(p.t, "Written.\r\n", p.file("docs/api.md"))
	require.Len(p.t, p.journals(), 1)
	require.NotContains(p.t, p.git("status", "--porcelain"), "charter")
	return home.settle
}

func (p *project) journals() []string {
	found, err := filepath.Glob(p.path(".git/.charter-undo-*"))
	require.NoError(p.t, err)
	return found
}

func beforeInterruption(t *testing.T, st charter.Store) *project {
	p := open(t, repo(t).dir, st)
	p.save("docs/api.md", "Saved.\r\n")
	p.link("docs/link.md", "../main.go")
	p.commit("Author", "More")
	p.track("docs")
	return p
}

func TestAWriteThatWasNotCommittedIsUndone(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := beforeInterruption(t, st)
		p.interrupt(errCrash)(false)
		for _, doc := range p.documents() {
			assert.Equal(t, 1, doc.Version, doc.ID)
		}
		assert.Empty(t, p.git("status", "--porcelain", "--ignored"))
		assert.NoDirExists(t, p.path("docs/a"))
	})
}

func TestAnUndoSurvivesGitClean(t *testing.T) {
	p := beforeInterruption(t, chartertest.SQLite(t))
	p.interrupt(errCrash)(false)
	p.git("clean", "-ffdx")
	assert.Equal(t, "Saved.\n", p.get("docs/api.md").Text)
	assert.Empty(t, p.git("status", "--porcelain", "--ignored"))
}

func TestAnUndoFolderOfAnEarlierReleaseIsRecovered(t *testing.T) {
	p := tracked(t)
	p.save("docs/plan.md", "x")
	p.save(".charter-undo-x/.gitignore", "*\n")
	p.save(".charter-undo-x/journal.json", fmt.Sprintf(
		`[{"Name": "docs/plan.md", "Version": {"documentId": "docs/plan.md", "number": 2}, "Old": {"Content": %q, "Mode": 420}, "NewSHA256": "%x"}]`,
		base64.StdEncoding.EncodeToString([]byte(plan)), sha256.Sum256([]byte("x"))))
	assert.Equal(t, 1, p.get("docs/plan.md").Version)
	assert.Empty(t, p.git("status", "--porcelain", "--ignored"))
}

func TestAnUndoSparesWhatWasEditedSince(t *testing.T) {
	p := beforeInterruption(t, chartertest.SQLite(t))
	p.interrupt(errCrash)(false)
	edited := []string{"docs/api.md", "docs/plan.md", "docs/a/b/new.md"}
	for _, id := range edited {
		p.save(id, "A person's.\n")
	}
	for _, id := range edited {
		assert.Equal(t, "A person's.\n", p.get(id).Text)
	}
	assert.Equal(t, 1, p.get("docs/link.md").Version)
}

func TestAWriteThatWasCommittedStaysAndSettlesOnlyItself(t *testing.T) {
	p := beforeInterruption(t, chartertest.SQLite(t))
	settle := p.interrupt(nil)
	assert.Equal(t, []string{"docs/a/b/new.md", "docs/api.md"}, p.ids())
	assert.Empty(t, p.journals())
	assert.Equal(t, charter.ByAgent, p.latest("docs/api.md").Authority)

	next := &interruptedHome{Home: worktree.New(nil), fail: errCrash}
	_, err := charter.New(p.store, &charter.Options{Home: next}).Put(t.Context(), charter.Edit{DocumentID: "docs/api.md", Text: "Next.\n", Force: true})
	require.ErrorIs(t, err, errCrash)
	next.settle(false)
	settle(true)
	assert.Len(t, p.journals(), 1)

	project, err := p.c.Project(t.Context())
	require.NoError(t, err)
	_, err = p.home.Write(t.Context(), project.Tracked, []store.HomeWrite{{Version: charter.Version{DocumentID: "docs/other.md"}}})
	require.ErrorIs(t, err, record.ErrHomeMoved)
	assert.Equal(t, "Written.\n", p.get("docs/api.md").Text)
}

func TestAJournalCannotReachGit(t *testing.T) {
	p := tracked(t)
	p.link("alias", ".git")
	removal := `{"Name": %q, "Version": {"deleted": true}, "Old": {"Content": "eA==", "Mode": 420}}`
	p.save(".charter-undo-x/journal.json", fmt.Sprintf("["+removal+","+removal+"]", ".git/planted", "alias/planted"))
	p.sync()
	assert.NoFileExists(t, p.path(".git/planted"))

	p.save(".charter-undo-y/journal.json", "[{")
	require.ErrorContains(t, p.c.Sync(t.Context()), "remove that folder")
}

const (
	childRole  = "WORKTREE_TEST_ROLE"
	childStore = "WORKTREE_TEST_STORE"
	// Each round writes this many files, and renames one more.
	roundFiles = 6
	increments = 4
)

// shared returns a tracked project whose store child processes can open.
func shared(t *testing.T) (p *project, spawn func(role string) *exec.Cmd) {
	file := filepath.Join(tempDir(t), "charter.db")
	st, err := sqlite.Open(t.Context(), file)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, st.Close()) })
	p = open(t, repo(t).dir, st)
	for _, w := range round(0) {
		if !w.Delete {
			p.save(w.Target, w.Text)
		}
	}
	p.track("docs")
	return p, func(role string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env = append(os.Environ(), childRole+"="+role, childStore+"="+file, "GORACE=atexit_sleep_ms=0")
		cmd.Stderr = os.Stderr
		return cmd
	}
}

func round(n int) []charter.Write {
	text := strconv.Itoa(n)
	writes := []charter.Write{{Target: fmt.Sprintf("docs/n/at%d/x.md", n), Text: text}, {Target: fmt.Sprintf("docs/n/at%d/x.md", n-1), Delete: true}}
	for i := range roundFiles {
		writes = append(writes, charter.Write{Target: fmt.Sprintf("docs/n/%d.md", i), Text: text})
	}
	return writes
}

// A timedHome prints when a write begins.
type timedHome struct{ *worktree.Home }

func (h timedHome) Write(ctx context.Context, tracked []charter.Tracked, writes []store.HomeWrite) (func(bool), error) {
	fmt.Println("writing")
	return h.Home.Write(ctx, tracked, writes)
}

// child moves the project on by rounds: a few, or until it is killed.
func child(role string) int {
	ctx := context.Background()
	st, err := sqlite.Open(ctx, os.Getenv(childStore))
	c := charter.New(st, &charter.Options{Home: timedHome{worktree.New(nil)}})
	for done := 0; err == nil && (role == "endless" || done < increments); {
		if err = nextRound(ctx, c); err == nil {
			done++
			fmt.Println("accepted")
		} else if _, refused := errors.AsType[*charter.RefusalError](err); refused {
			err = nil
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func nextRound(ctx context.Context, c *charter.Charter) error {
	run, err := start(ctx, c, charter.Request{Read: []string{"docs/n/"}})
	if err != nil {
		return err
	}
	first, err := run.Manifest(ctx, "")
	if err != nil {
		return err
	}
	// Round n makes version n+1. Naming the run keeps two writers' texts apart.
	writes := round(first.DocumentVersions["docs/n/0.md"])
	writes = append(writes, charter.Write{Target: "docs/n/writer.md", Text: run.ID()})
	_, err = run.Submit(ctx, charter.Proposal{Writes: writes, Done: true})
	return err
}

// wholeRound checks that files and store hold one round, which no import has
// had a part in, and returns its number.
func (p *project) wholeRound() int {
	p.t.Helper()
	n := p.get("docs/n/0.md").Version - 1
	for _, w := range round(n) {
		if w.Delete {
			require.NoFileExists(p.t, p.path(w.Target))
			continue
		}
		require.Equal(p.t, w.Text, p.file(w.Target))
	}
	events, err := p.c.Events(p.t.Context(), 0, 0)
	require.NoError(p.t, err)
	for _, e := range events[roundFiles+3:] {
		require.NotEqual(p.t, charter.ByImport, e.Authority, "%+v", e)
	}
	require.Empty(p.t, p.journals())
	require.NotContains(p.t, p.git("status", "--porcelain", "--untracked-files=all"), ".charter")
	return n
}

func TestAProposalIsWholeOrAbsentAfterAKill(t *testing.T) {
	p, spawn := shared(t)
	random := rand.New(rand.NewPCG(1, 2))
	const wantMidway, most = 8, 200
	midway, last := 0, 0
	for kills := 0; midway < wantMidway; kills++ {
		require.Less(t, kills, most, "too few kills fell within a write")
		cmd := spawn("endless")
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		lines := bufio.NewScanner(out)

		// The first write tells how long the second will take.
		require.True(t, lines.Scan())
		began := time.Now()
		require.True(t, lines.Scan())
		took := time.Since(began)
		require.True(t, lines.Scan())
		time.Sleep(time.Duration(random.Float64() * float64(took)))
		require.NoError(t, cmd.Process.Kill())
		accepted := 1
		for lines.Scan() {
			accepted += strings.Count(lines.Text(), "accepted")
		}
		require.Error(t, cmd.Wait())

		midway += len(p.journals())
		n := p.wholeRound()
		require.Contains(t, []int{last + accepted, last + accepted + 1}, n)
		last = n
	}
}

func TestManyProcessesWriteAtOnce(t *testing.T) {
	p, spawn := shared(t)
	writers := make([]*exec.Cmd, 4)
	for i := range writers {
		writers[i] = spawn("few")
		require.NoError(t, writers[i].Start())
	}
	for _, cmd := range writers {
		require.NoError(t, cmd.Wait())
	}
	assert.Empty(t, p.journals())
	assert.Equal(t, len(writers)*increments, p.wholeRound())
	_, err := p.c.Verify(t.Context())
	require.NoError(t, err)
}
