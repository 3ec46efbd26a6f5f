package worktree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
)

func TestEditsAndDeletionsAreImportedInOneTransaction(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.track("docs")
		p.save("docs/api.md", "Edited.\n")
		p.save("docs/deep/new.md", "New.\n")
		p.remove("docs/plan.md")
		locks := p.store.locks.Load()
		assert.Equal(t, []string{"docs/api.md", "docs/deep/new.md"}, p.ids())
		assert.Equal(t, "Edited.\n", p.get("docs/api.md").Text)
		assert.Equal(t, locks+1, p.store.locks.Load())
	})
}

func TestRevertsStashesAndSwitchesAreOrdinaryChanges(t *testing.T) {
	p := tracked(t)
	for n, step := range []struct {
		do   func()
		want string
	}{
		{func() { p.save("docs/api.md", "Draft.\n") }, "Draft.\n"},
		{func() { p.git("stash", "-q") }, api},
		{func() { p.git("stash", "pop", "-q") }, "Draft.\n"},
		{func() { p.git("restore", ".") }, api},
		{func() { p.git("switch", "-qc", "next"); p.save("docs/api.md", "Next.\n"); p.commit("Author", "Next") }, "Next.\n"},
		{func() { p.git("switch", "-q", "main") }, api},
	} {
		step.do()
		got := p.get("docs/api.md")
		assert.Equal(t, step.want, got.Text)
		assert.Equal(t, n+2, got.Version)
	}
}

func TestAnEditStopsARunWhateverItHasClaimed(t *testing.T) {
	p := tracked(t)
	run := p.start(charter.Request{Read: []string{"docs/api.md#Auth"}, Write: []string{"docs/plan.md"}, Claim: []string{"docs/"}})
	p.save("docs/api.md", strings.Replace(api, "an hour", "a day", 1))

	f, err := run.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "docs/plan.md", Text: "Ship.\n"}}})
	require.ErrorAs(t, err, new(*charter.RefusalError))
	assert.Equal(t, charter.RefreshRequired, f.Status)
	assert.Equal(t, plan, p.file("docs/plan.md"))
	assert.Equal(t, charter.ByImport, p.latest("docs/api.md").Authority)
}

func TestAWatcherSeesASave(t *testing.T) {
	p := tracked(t)
	after := p.latest("docs/plan.md").Seq
	p.save("docs/plan.md", "Saved.\n")
	for event, err := range p.c.Watch(t.Context(), after) {
		require.NoError(t, err)
		assert.Equal(t, "docs/plan.md", event.DocumentID)
		break
	}
}

func TestAuthorAndCommitAreRecordedWhereGitKnowsThem(t *testing.T) {
	p := repo(t)
	first := p.git("rev-parse", "HEAD")
	p.save("docs/plan.md", "Ship.\n")
	second := p.commit("Editor", "Decide to ship")
	p.save("docs/loose.md", "Never committed.\n")
	p.track("docs")
	by := func(id string) [3]string {
		v := p.latest(id)
		return [3]string{v.Actor, v.Commit, v.Summary}
	}
	assert.Equal(t, [3]string{"Author", first, "Start"}, by("docs/api.md"))
	assert.Equal(t, [3]string{"Editor", second, "Decide to ship"}, by("docs/plan.md"))
	assert.Zero(t, by("docs/loose.md"))

	p.save("docs/api.md", "Staged.\n")
	p.git("add", "docs/api.md")
	p.remove("docs/loose.md")
	assert.Zero(t, by("docs/api.md"), "an edit that is not committed")
	assert.Zero(t, by("docs/loose.md"))

	p.remove("docs/plan.md")
	third := p.commit("Lin", "Drop the plan")
	assert.Equal(t, [3]string{"Lin", third, "Drop the plan"}, by("docs/plan.md"))

	p.git("config", "core.autocrlf", "true")
	p.save("docs/api.md", "On Windows.\r\n")
	fourth := p.commit("Kim", "Edit on Windows")
	assert.Equal(t, [3]string{"Kim", fourth, "Edit on Windows"}, by("docs/api.md"))
}

func TestAuthorsFollowMerges(t *testing.T) {
	p := repo(t)
	p.git("switch", "-qc", "side")
	p.save("docs/api.md", strings.Replace(api, "an hour", "a day", 1))
	p.save("docs/side.md", "Side.\n")
	side := p.commit("Editor", "Side")
	p.git("switch", "-q", "main")
	p.save("docs/api.md", strings.Replace(api, "Monthly", "Weekly", 1))
	p.commit("Lin", "Main")
	p.git("merge", "-qm", "Merge", "side")
	p.track("docs")
	assert.Equal(t, side, p.latest("docs/side.md").Commit)
	assert.Equal(t, p.git("rev-parse", "HEAD"), p.latest("docs/api.md").Commit, "only the merge has this text")
	assert.Equal(t, "Author", p.latest("docs/plan.md").Actor)
}

func TestAShallowCloneNamesNoFalseAuthor(t *testing.T) {
	origin := repo(t)
	origin.save("main.go", "package other\n")
	head := origin.commit("Editor", "Touch no document")
	p := origin.from(tempDir(t))
	p.git("clone", "-q", "--depth=1", "--no-local", origin.dir, ".")
	p.track("docs")
	v := p.latest("docs/api.md")
	assert.Equal(t, head, v.Commit)
	assert.Empty(t, v.Actor)
}

func TestGitIsCalledOnceWhenIdleAndAFewTimesForAnyImport(t *testing.T) {
	p := repo(t)
	p.fill(120, 100)
	p.commit("Editor", "Many")
	trace := filepath.Join(tempDir(t), "trace")
	t.Setenv("GIT_TRACE", trace)
	calls := func(do func()) int {
		require.NoError(t, os.WriteFile(trace, nil, 0o666))
		do()
		log, err := os.ReadFile(trace)
		require.NoError(t, err)
		return strings.Count(string(log), "built-in: git ")
	}
	assert.LessOrEqual(t, calls(func() { p.track("docs") }), 10)
	assert.Equal(t, 1, calls(p.sync))
	assert.Equal(t, "Editor", p.latest("docs/07/107.md").Actor)
}

func TestAnIdleScanOpensNoFileEvenInANewProcess(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.fill(60, 100)
		p.home.Later()
		p.track("docs")
		assert.Equal(t, 62, p.reads, "the progress of the first import")

		next := p.from(p.dir)
		next.home.Later()
		next.sync()
		assert.Zero(t, next.reads)
		assert.Zero(t, next.store.locks.Load())
	})
}

func TestTwoQuickSavesOfOneLengthAreBothNoticed(t *testing.T) {
	p := tracked(t)
	info, err := os.Stat(p.path("docs/plan.md"))
	require.NoError(t, err)
	for i := range 10 {
		text := fmt.Sprintf("Save %d.\n", i)
		p.save("docs/plan.md", text)
		require.NoError(t, os.Chtimes(p.path("docs/plan.md"), info.ModTime(), info.ModTime()))
		require.Equal(t, text, p.get("docs/plan.md").Text)
	}
	p.reads = 0
	p.sync()
	assert.Positive(t, p.reads, "a file as new as the last scan is hashed again")
}

func TestAScanLeavesGitAloneAndNeedsNoCache(t *testing.T) {
	p := repo(t)
	p.fill(60, 100)
	p.commit("Author", "Many")
	p.save("docs/api.md", api) // git status would now refresh the index
	index, refs := p.file(".git/index"), p.git("for-each-ref")
	p.home.Later()
	p.track("docs")
	require.NoError(t, p.put("docs/plan.md", "Ship.\n"))
	assert.Equal(t, index, p.file(".git/index"))
	assert.Equal(t, refs, p.git("for-each-ref"))
	assert.Equal(t, "M docs/plan.md", p.git("status", "--porcelain", "--ignored"))

	const cache = ".git/charter-survey"
	saved := p.file(cache)
	for name, spoil := range map[string]func(){
		"old":        func() { p.save(cache, saved) },
		"cut short":  func() { p.save(cache, saved[:len(saved)/2]) },
		"garbage":    func() { p.save(cache, "garbage") },
		"unwritable": func() { p.save(cache+"/in-the-way", "") },
	} {
		p.remove(cache)
		spoil()
		p.save("docs/api.md", name)
		next := p.from(p.dir)
		next.home.Later()
		assert.Equal(t, name, next.get("docs/api.md").Text)
		assert.Len(t, next.ids(), 62)
	}
}

// inConflict returns a project in which a command of git's has stopped at a conflict in docs/api.md.
func inConflict(t *testing.T, command string) *project {
	p := repo(t)
	p.git("switch", "-qc", "side")
	p.save("docs/api.md", "Side.\n")
	p.commit("Editor", "Side")
	p.git("switch", "-q", "main")
	for _, text := range []string{"Early.\n", "Main.\n"} {
		p.save("docs/api.md", text)
		p.commit("Author", "Main")
	}
	p.track("docs")
	_, err := p.tryGit(strings.Fields(command)...)
	require.Error(t, err)
	require.Contains(t, p.file("docs/api.md"), "<<<<<<<")
	return p
}

// hold returns what is held back of the first tracked path.
func (p *project) hold() charter.Hold {
	p.t.Helper()
	p.sync()
	project, err := p.c.Project(p.t.Context())
	require.NoError(p.t, err)
	return project.Tracked[0].Hold
}

func TestAConflictHoldsBackOnlyItsFile(t *testing.T) {
	for _, command := range []string{"merge side", "cherry-pick side", "revert HEAD~", "merge --squash side"} {
		t.Run(command, func(t *testing.T) {
			p := inConflict(t, command)
			p.save("docs/plan.md", "Saved.\n")
			assert.Equal(t, "Main.\n", p.get("docs/api.md").Text)
			assert.Equal(t, "Saved.\n", p.get("docs/plan.md").Text)
			assert.Equal(t, []string{"docs/api.md"}, p.hold().DocumentIDs)
			assert.Contains(t, p.warned(), "docs/api.md: it has a conflict")
			require.ErrorContains(t, p.put("docs/api.md", "Over it.\n"), "git add")
			require.NoError(t, p.put("docs/plan.md", "Ship.\n"))
			p.track("main.go")

			locks := p.store.locks.Load()
			p.sync()
			assert.Equal(t, locks, p.store.locks.Load(), "the lock was taken")

			p.save("docs/api.md", "Settled.\n")
			p.git("add", "docs/api.md")
			assert.Equal(t, "Settled.\n", p.get("docs/api.md").Text)
			assert.Zero(t, p.hold())
		})
	}
}

func TestAConflictInAnotherWorktreeHidesNoOtherDraft(t *testing.T) {
	p := tracked(t)
	other := p.worktree()
	other.publish("Theirs.\n")
	p.publish("Ours.\n")
	_, err := other.tryGit("merge", "main")
	require.Error(t, err)
	other.editAPI("an hour", "a day")
	p.hasCopies("topic docs/api.md draft Auth")
}

func TestNothingIsImportedOrWrittenInTheMiddleOfARebase(t *testing.T) {
	for _, command := range []string{"rebase side", "rebase --apply side"} {
		t.Run(command, func(t *testing.T) {
			p := inConflict(t, command)
			assert.Equal(t, "Main.\n", p.get("docs/api.md").Text)
			assert.True(t, p.hold().Covers("docs/plan.md"))
			assert.Contains(t, p.warned(), "in the middle of")
			require.ErrorContains(t, p.put("docs/plan.md", "Ship.\n"), "finish or abort")
			require.ErrorContains(t, p.home.Track(t.Context(), p.c, p.dir, "main.go"), "finish or abort")
			require.NoError(t, p.put("notes.md", "The store still takes writes.\n"))
			assert.Equal(t, plan, p.get("docs/plan.md").Text)

			p.save("docs/api.md", "Settled.\n")
			p.commit("Author", "Settle")
			p.git("rebase", "--quit")
			assert.Equal(t, "Settled.\n", p.get("docs/api.md").Text)
			assert.Zero(t, p.hold())
		})
	}
}

func TestAMissingHomeStopsOnlyThoseWhoRelyOnItAndDeletesNothing(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.track("docs")
		reader := p.start(charter.Request{Read: []string{"docs/"}})
		for _, gone := range []string{p.path("docs"), p.dir} {
			away := filepath.Join(tempDir(t), "away")
			require.NoError(t, os.Rename(gone, away))
			_, err := reader.Check(t.Context())
			require.ErrorIs(t, err, charter.ErrUnreadable)
			require.ErrorContains(t, err, "untrack")
			assert.Contains(t, p.warned(), gone+" is missing")
			require.ErrorContains(t, p.put("docs/new.md", "New.\n"), gone+" is missing")
			_, err = p.start(charter.Request{}).Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: filepath.Base(gone) + ".md", Text: "Noted.\n"}}})
			require.NoError(t, err)

			require.NoError(t, os.Rename(away, gone))
			assert.Equal(t, 1, p.get("docs/api.md").Version)
			_, err = reader.Check(t.Context())
			require.NoError(t, err)
		}
	})
}

func TestAMissingFolderHoldsBackNoOtherPath(t *testing.T) {
	p := tracked(t)
	p.git("mv", "docs", "manual")
	p.track("manual")
	p.save("manual/plan.md", "Saved.\n")
	assert.Equal(t, "Saved.\n", p.get("manual/plan.md").Text)
	require.NoError(t, p.put("manual/plan.md", "Ship.\n"))
	assert.Len(t, p.faults(), 2)
	p.untrack("docs")
	assert.Equal(t, api, p.get("docs/api.md").Text)
}

func TestAnEmptyMountPointDeletesNothing(t *testing.T) {
	p := repo(t)
	p.track(".")
	p.remove(".")
	require.NoError(t, os.Mkdir(p.dir, 0o777))
	assert.Contains(t, p.faults()["docs/api.md"], "is missing")
}

func TestAFolderThatHeadLacksIsAnOrdinaryDeletion(t *testing.T) {
	p := tracked(t)
	p.remove("docs")
	p.commit("Author", "Drop the documents")
	assert.Empty(t, p.ids())
	require.NoError(t, p.put("docs/again.md", "Again.\n"))
	assert.Equal(t, "Again.\n", p.file("docs/again.md"))
}

func TestASparseCheckoutDeletesNothing(t *testing.T) {
	p := tracked(t)
	p.git("sparse-checkout", "set", "--no-cone", "/*", "!/docs/plan.md")
	require.NoFileExists(t, p.path("docs/plan.md"))
	assert.Contains(t, p.faults()["docs/plan.md"], "sparse checkout")
	p.git("sparse-checkout", "disable")
	assert.Equal(t, 1, p.get("docs/plan.md").Version)
}

func TestAFaultyFileIsNamedAndStopsNoOther(t *testing.T) {
	links := "---\ndepends_on: ["
	for i := range charter.MaxScopes {
		links += fmt.Sprintf("d%d.md,", i)
	}
	for cause, spoil := range map[string]func(p *project){
		"not valid UTF-8":     func(p *project) { p.save("docs/api.md", "caf\xe9\n") },
		"NUL":                 func(p *project) { p.save("docs/api.md", "a\x00b") },
		"larger than":         func(p *project) { require.NoError(p.t, os.Truncate(p.path("docs/api.md"), 1<<30)) },
		"links in":            func(p *project) { p.save("docs/api.md", links+"z.md]\n---\n") },
		"leads nowhere":       func(p *project) { p.link("docs/api.md", "gone.md") },
		"out of the checkout": func(p *project) { p.link("docs/api.md", plain(p.t).path("main.go")) },
		"checkout's files":    func(p *project) { p.link("docs/api.md", "../.git/config") },
		"git ignores": func(p *project) {
			p.save(".gitignore", ".env\n")
			p.save(".env", "KEY=secret\n")
			p.link("docs/api.md", "../.env")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			p := tracked(t)
			p.home.Later()
			run := p.start(charter.Request{Read: []string{"docs/api.md"}})
			spoil(p)
			p.save("docs/plan.md", "Ship.\n")
			assert.Equal(t, "Ship.\n", p.get("docs/plan.md").Text)
			assert.Contains(t, p.faults()["docs/api.md"], cause)
			require.Len(t, p.warnings, 1)
			assert.Contains(t, p.warned(), "docs/api.md")
			assert.Contains(t, p.warned(), cause)

			reads, locks := p.reads, p.store.locks.Load()
			p.sync()
			assert.Equal(t, reads, p.reads, "it was read again")
			assert.Equal(t, locks, p.store.locks.Load(), "the lock was taken")

			_, err := run.Submit(t.Context(), charter.Proposal{Done: true})
			require.ErrorIs(t, err, charter.ErrUnreadable)
			require.Error(t, p.put("docs/api.md", "Over it.\n"))

			p.remove("docs/api.md")
			p.save("docs/api.md", api)
			assert.Empty(t, p.faults())
			assert.Equal(t, 1, p.get("docs/api.md").Version)
		})
	}
}

func TestAFaultyMandatoryFileStopsStartsUntilItIsRemoved(t *testing.T) {
	p := tracked(t)
	require.NoError(t, p.c.Require(t.Context(), "docs/api.md"))
	p.save("docs/api.md", "\xff")
	p.save("docs/never.md", "\xff")
	_, err := start(t.Context(), p.c, charter.Request{})
	require.ErrorIs(t, err, charter.ErrUnreadable)
	p.remove("docs/api.md")
	p.remove("docs/never.md")
	assert.Empty(t, p.faults())
}

func TestSavesDuringScansAreOrdinaryChanges(t *testing.T) {
	p := tracked(t)
	c := charter.New(p.store, &charter.Options{Home: worktree.New(nil).Later()})
	done := make(chan struct{})
	var scanners sync.WaitGroup
	for range 4 {
		scanners.Go(func() {
			for range 10 {
				assert.NoError(t, c.Sync(t.Context()))
			}
		})
	}
	go func() { scanners.Wait(); close(done) }()
	for i := 0; ; i++ {
		text := fmt.Sprintf("Save %d.\n", i)
		p.save("docs/api.md", text)
		require.NoError(t, os.Rename(p.path("docs/plan.md"), p.path("docs/plan.md~")))
		p.save("docs/.plan.swp", text)
		require.NoError(t, os.Rename(p.path("docs/.plan.swp"), p.path("docs/plan.md")))
		select {
		case <-done:
			assert.Equal(t, text, p.get("docs/api.md").Text)
			assert.Equal(t, text, p.get("docs/plan.md").Text)
			assert.Empty(t, p.faults())
			return
		default:
		}
	}
}
