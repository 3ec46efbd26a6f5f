package receipt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/reliance"
	"github.com/charter/charter/internal/text/lazy"
)

// A maker is a run whose work a commit holds.
type maker struct {
	charter.RunState
	// edited has, for each of its files in the commit, the event of its last edit there.
	edited map[string]int64
	// names are what its new lines use.
	names reliance.Names
}

// committedItself stands for the event of a change that only its commit makes a session's.
const committedItself = math.MaxInt64

// makers returns the runs that stamp a commit with these changes, oldest first.
func (b *branch) makers(tip commit, work map[string]reliance.Change) []maker {
	byID := map[string]maker{}
	credit := func(run charter.RunState, id string, seq int64) {
		if !lo.HasKey(byID, run.ID) {
			byID[run.ID] = maker{run, map[string]int64{}, reliance.Names{}}
		}
		if m := byID[run.ID]; id != "" {
			m.edited[id] = max(m.edited[id], seq)
			m.names.Add(id, work[id])
		}
	}
	for _, run := range b.startedByHand(tip) {
		credit(run, "", 0)
	}
	if len(work) > 0 {
		edits, err := reliance.Edits(b.ctx, bridge.DB(b.c), b.dir, work)
		b.fail(err)
		for _, e := range edits {
			if (e.Run.Session != "" || lo.HasKey(byID, e.Run.ID)) && !b.wasCommitted(e) {
				credit(e.Run, e.Path, e.Seq)
			}
		}
		unclaimed := lo.Without(lo.Keys(work), lo.Map(edits, func(e reliance.Edit, _ int) string { return e.Path })...)
		for _, run := range b.committers() {
			for _, id := range unclaimed {
				credit(run, id, committedItself)
			}
		}
	}
	return slices.SortedFunc(slices.Values(lo.Values(byID)), func(a, b maker) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), strings.Compare(a.ID, b.ID))
	})
}

// wasCommitted reports whether a commit of the branch has had all of an edit. To make it
// again, after that was undone, is someone else's work.
func (b *branch) wasCommitted(e reliance.Edit) bool {
	if b.tip == "" || strings.Contains(e.Path, "\n") {
		return false
	}
	since := strings.Fields(b.run("rev-list", fmt.Sprintf("--max-age=%d", e.At.Unix()), b.tip, "--", ":(literal)"+e.Path))
	names := lo.Map(since, func(commit string, _ int) string { return commit + ":" + e.Path })
	texts := b.read(names)
	return slices.ContainsFunc(names, func(name string) bool { return e.Unknown || e.MadeIn(texts[name]) })
}

var callsCommit = lazy.Regexp(`\bgit\b[^\n;&|]*\scommit(\s|$|[;&|)])`)

// Commits reports whether a shell command seems to call git commit.
// A commit from inside a script, or in another worktree, is taken for a person's.
func Commits(command string) bool { return callsCommit().MatchString(command) }

// committing is where a checkout's sessions leave a file while they commit.
func committing(checkout worktree.Checkout) string {
	return filepath.Join(checkout.CommonDir, "charter-committing-"+hashOf([]string{checkout.Root}))
}

// NoteCommand says which shell command a session is about to run in the checkout that
// holds dir or, with "", that it runs none. If the command commits changes that have no
// known author, they count as the session's edits.
func NoteCommand(ctx context.Context, run *charter.Run, dir, command string) error {
	checkout, inGit, err := worktree.Locate(ctx, dir)
	if err != nil || !inGit {
		return nil //nolint:nilerr // No commit can be made there.
	}
	name := filepath.Join(committing(checkout), run.ID())
	if Commits(command) {
		return errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, nil, 0o666))
	}
	if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// commitTime is how long the file of a session that was killed goes on counting.
const commitTime = 10 * time.Minute

// committers returns the open sessions that are in the middle of a command which commits.
func (b *branch) committers() []charter.RunState {
	files, _ := os.ReadDir(committing(b.checkout)) // Mostly there is no such folder.
	ids := lo.FilterMap(files, func(f fs.DirEntry, _ int) (string, bool) {
		info, err := f.Info()
		return f.Name(), err == nil && time.Since(info.ModTime()) < commitTime
	})
	if len(ids) == 0 {
		return nil
	}
	runs, err := b.c.Runs(b.ctx, charter.RunQuery{IDs: ids, Phase: charter.Open})
	b.fail(err)
	return runs
}
