package worktree_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
)

func (p *project) tryTrackRef(ref string, paths ...string) error {
	return p.home.TrackRef(p.t.Context(), p.c, p.dir, ref, paths...)
}

func (p *project) trackRef(ref string, paths ...string) {
	p.t.Helper()
	require.NoError(p.t, p.tryTrackRef(ref, paths...))
}

// atMain is repo with docs tracked at the branch main.
func atMain(t testing.TB) *project {
	p := repo(t)
	p.trackRef("main", "docs")
	return p
}

// clone shares p's store.
func (p *project) clone(options ...string) *project {
	dir := tempDir(p.t)
	p.git(append(append([]string{"clone", "-q"}, options...), "file://"+filepath.ToSlash(p.dir), dir)...)
	return p.from(dir)
}

// publish commits a new text of docs/plan.md.
func (p *project) publish(text string) {
	p.save("docs/plan.md", text)
	p.commit("Author", "Change the plan")
}

func (p *project) plan() string { return p.get("docs/plan.md").Text }

// gitCalls counts the processes of git that do starts.
func gitCalls(t *testing.T, do func()) int {
	if runtime.GOOS == "windows" {
		t.Skip("the calls are counted by a shell script")
	}
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	dir, path := t.TempDir(), os.Getenv("PATH")
	log := filepath.Join(dir, "calls")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\necho >>'"+log+"'\nexec '"+program+"' \"$@\"\n"), 0o755))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+path)
	do()
	t.Setenv("PATH", path)
	calls, _ := os.ReadFile(log)
	return len(calls)
}

func TestARefBindsOnlyWhatIsMerged(t *testing.T) {
	p := atMain(t)
	other := p.worktree()
	other.save("docs/new.md", "New.\n")
	other.remove("docs/api.md")
	commit := other.commit("Editor", "Replace the API")
	p.save("docs/plan.md", "Unsaved.\n")
	assert.Equal(t, []string{"docs/api.md", "docs/plan.md"}, other.ids())
	assert.Equal(t, plan, p.plan())

	p.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
	assert.Equal(t, []string{"docs/new.md", "docs/plan.md"}, other.ids())
	for _, id := range []string{"docs/new.md", "docs/api.md"} {
		assert.Equal(t, charter.Provenance{Actor: "Editor", Authority: charter.ByImport, Commit: commit, Summary: "Replace the API"}, p.latest(id).Provenance)
	}
}

func TestNothingIsWrittenToARef(t *testing.T) {
	p := atMain(t)
	assert.ErrorContains(t, p.put("docs/plan.md", "Mine.\n"), "main")
	assert.Error(t, p.put("docs/new.md", "Mine.\n"))
	assert.Equal(t, plan, p.plan())
	assert.Empty(t, p.git("status", "--porcelain"))
	require.NoError(t, p.put("notes.md", "In the store.\n"))

	holder, held, err := p.c.Holder(t.Context(), "./docs/unborn.md")
	require.NoError(t, err)
	assert.True(t, held)
	assert.Equal(t, "main", holder.Ref)
	_, held, _ = p.c.Holder(t.Context(), "notes.md")
	assert.False(t, held)
}

func TestFoldersAndRefsShareAProject(t *testing.T) {
	p := repo(t)
	p.track("docs/plan.md")
	p.trackRef("main", "docs")
	p.track("docs")
	assert.Contains(t, p.warned(), "docs keeps its home at main")
	p.save("docs/api.md", "Draft.\n")
	require.NoError(t, p.put("docs/plan.md", "Mine.\n"))
	assert.Equal(t, "Mine.\n", p.file("docs/plan.md"))
	assert.Equal(t, api, p.get("docs/api.md").Text)
}

func TestPathsAreTakenFromTheRef(t *testing.T) {
	p := repo(t)
	p.save("config/a.toml", "a\n")
	p.save("specs/b.md", "b\n")
	p.commit("Author", "More")
	p.git("checkout", "-q", "--detach", "HEAD~")
	p.trackRef("main", "specs", "config/*.toml")
	p.trackRef("refs/heads/main", "main.go")
	assert.Equal(t, []string{"config/a.toml", "main.go", "specs/b.md"}, p.ids())
	assert.ErrorIs(t, p.tryTrackRef("main", "nowhere"), charter.ErrNotFound)
}

func TestARefIsNeverAnOptionOrAGuess(t *testing.T) {
	p := repo(t)
	for _, ref := range []string{"--output=owned", "-h", "HEAD", "main~1", "m*", "", "absent", "../../HEAD", "main\nmain"} {
		assert.ErrorIs(t, p.tryTrackRef(ref, "docs"), charter.ErrNotFound, ref)
	}
	p.git("tag", "main")
	assert.ErrorContains(t, p.tryTrackRef("main", "docs"), "refs/heads/main or refs/tags/main")

	p.git("update-ref", "refs/heads/--all", "HEAD")
	p.trackRef("--all", "docs")
	p.publish("Later.\n")
	assert.Equal(t, plan, p.plan())
	p.git("update-ref", "refs/heads/--all", "HEAD")
	assert.Equal(t, "Later.\n", p.plan())
	assert.Empty(t, p.git("status", "--porcelain"))
}

func TestARefNeedsARepositoryWithACommit(t *testing.T) {
	p := plain(t)
	assert.ErrorContains(t, p.tryTrackRef("main", "docs"), "not in a git worktree")
	p.git("init", "-qb", "main")
	assert.ErrorContains(t, p.tryTrackRef("main", "docs"), "needs a commit")
}

func TestTagsAndSymbolicRefsAreFollowed(t *testing.T) {
	for ref, point := range map[string][]string{
		"release":     {"tag", "-fam", "Release", "release"},
		"origin/HEAD": {"update-ref", "refs/remotes/origin/trunk", "HEAD"},
	} {
		p := repo(t)
		p.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
		p.git(point...)
		p.trackRef(ref, "docs")
		p.publish("Later.\n")
		assert.Equal(t, plan, p.plan())
		p.git(point...)
		p.git("pack-refs", "--all")
		assert.Equal(t, "Later.\n", p.plan())
	}
}

func TestAMissingRefDeletesNothing(t *testing.T) {
	p := atMain(t)
	p.git("pack-refs", "--all")
	p.publish("Later.\n")
	p.sync()
	tip := p.git("rev-parse", "main")
	for _, broken := range []string{"", "--output=owned\n"} {
		p.save(".git/refs/heads/main", broken)
		assert.Contains(t, p.faults()["docs/plan.md"], "is missing")
		assert.Contains(t, p.warned(), "no such ref")
		p.start(charter.Request{})
		p.save(".git/refs/heads/main", tip)
		assert.Equal(t, 2, p.get("docs/plan.md").Version)
	}
	p.git("branch", "-m", "trunk")
	assert.True(t, p.hold().Missing)
	p.remove(".git")
	assert.True(t, p.hold().Missing)
	assert.Contains(t, p.warned(), "is missing")
	p.untrack("docs")
	assert.Equal(t, "Later.\n", p.plan())
}

func TestARepositoryMayHashWithSHA256(t *testing.T) {
	p := plain(t)
	p.git("init", "-qb", "main", "--object-format=sha256")
	p.commit("Author", "Start")
	p.trackRef("main", "docs")
	p.worktree()
	p.publish("# Plan\n")
	assert.Equal(t, "Author", p.latest("docs/plan.md").Actor)
	p.hasCopies("topic docs/plan.md behind (title)")
}

func TestAFolderThatTheRefLacksIsDeleted(t *testing.T) {
	p := atMain(t)
	p.remove("docs")
	assert.Len(t, p.ids(), 2)
	p.commit("Author", "Remove the documents")
	assert.Empty(t, p.ids())
}

func TestFaultsAtARefStopNoOtherFile(t *testing.T) {
	p := atMain(t)
	p.save("docs/latin.md", "caf\xe9")
	p.save("docs/huge.md", strings.Repeat("x", charter.MaxFileSize+1))
	p.save("NOTES.txt", "One.\n")
	p.link("docs/notes.md", "../NOTES.txt")
	p.link("docs/out.md", "../../outside")
	p.link("docs/nowhere.md", "absent")
	p.save("docs/tab\there.md", "Unfit.\n")
	p.publish("Later.\n")
	assert.Equal(t, []string{"docs/api.md", "docs/notes.md", "docs/plan.md"}, p.ids())
	for id, fault := range map[string]string{"docs/latin.md": "UTF-8", "docs/huge.md": "larger", "docs/out.md": "leads out", "docs/nowhere.md": "nowhere"} {
		assert.Contains(t, p.faults()[id], fault)
	}
	assert.Contains(t, p.warned(), "until it is renamed")

	p.save("NOTES.txt", "Two.\n")
	p.save("docs/latin.md", "café")
	p.remove("docs/huge.md")
	p.commit("Author", "Mend")
	assert.Equal(t, "Two.\n", p.get("docs/notes.md").Text)
	assert.Len(t, p.faults(), 2)
	p.untrack("docs")
	assert.Empty(t, p.faults())
}

// contrary gives the repository settings that change what git prints.
func (p *project) contrary() {
	for name, value := range map[string]string{
		"core.quotePath": "true", "core.autocrlf": "true", "core.abbrev": "5", "color.ui": "always", "diff.noprefix": "true",
		"diff.external": "false", "diff.odd.textconv": "false", "diff.renames": "copies", "log.showSignature": "true", "log.follow": "true",
		"format.pretty": "oneline", "i18n.logOutputEncoding": "UTF-16", "status.showUntrackedFiles": "no", "safe.bareRepository": "explicit",
	} {
		p.git("config", name, value)
	}
	p.save(".git/info/attributes", "*.md diff=odd\n")
}

var oddNames = []string{"docs/two words.md", "docs/日本語.md", "docs/cafe\u0301.md", "docs/-n.md", `docs/"quoted".md`, "docs/:(top)x.md", "docs/[a]*.md"}

func TestSettingsAndNamesChangeNothingAtARef(t *testing.T) {
	p := atMain(t)
	p.contrary()
	t.Setenv("LANGUAGE", "de")
	for _, name := range oddNames {
		p.save(name, "One.\r\n")
	}
	p.git("add", "-A")
	p.git("commit", "-qm", "Ajouté", "--author", "Rédaction <a@example.com>")
	require.Len(t, p.ids(), 2+len(oddNames))
	for _, name := range oddNames {
		assert.Equal(t, "One.\n", p.get(name).Text)
		assert.Equal(t, "Rédaction", p.latest(name).Actor)
	}
}

func TestABareRepositoryOutlastsItsWorktrees(t *testing.T) {
	bare := repo(t).clone("--bare")
	first := bare.worktree()
	first.trackRef("main", "docs")
	bare.git("worktree", "remove", first.dir)

	second := bare.from(tempDir(t))
	bare.git("worktree", "add", "-q", second.dir, "main")
	second.publish("Later.\n")
	second.save("docs/plan.md", "Draft.\n")
	assert.Equal(t, "Later.\n", bare.plan())
	assert.Equal(t, []string{"main docs/plan.md draft (intro)"}, bare.copies())
}

func TestAForcePushIsAnOrdinaryChange(t *testing.T) {
	origin := repo(t)
	origin.publish("Second.\n")
	p := origin.clone()
	p.trackRef("origin/main", "docs")

	origin.git("reset", "-q", "--hard", "HEAD~")
	assert.Equal(t, "Second.\n", p.plan(), "Charter never fetches")
	p.git("fetch", "-q")
	assert.Equal(t, plan, p.plan())

	origin.git("checkout", "-q", "--orphan", "fresh")
	origin.publish("Unrelated.\n")
	origin.git("branch", "-M", "main")
	p.git("pull", "-q", "--rebase", "-X", "ours")
	p.git("reflog", "expire", "--expire=all", "--all")
	p.git("gc", "-q", "--prune=now")
	assert.Equal(t, "Unrelated.\n", p.plan())
}

// twoClones share a store, in which the first has tracked origin/main.
func twoClones(t *testing.T) (origin, a, b *project) {
	origin = repo(t)
	origin.publish("Second.\n")
	a, b = origin.clone(), origin.clone()
	a.trackRef("origin/main", "docs")
	b.trackRef("origin/main", "docs")
	return origin, a, b
}

// agree has the clones scan in turn, twice, and each must find the text.
func agree(t *testing.T, text string, clones ...*project) {
	t.Helper()
	for _, p := range append(clones, clones...) {
		assert.Equal(t, text, p.plan())
	}
}

func TestACloneThatIsBehindImportsNothing(t *testing.T) {
	origin, a, b := twoClones(t)
	origin.publish("Third.\n")
	b.git("fetch", "-q")
	agree(t, "Third.\n", b, a)
	assert.ErrorContains(t, a.tryTrackRef("origin/main", "main.go"), "fetch it first")
	assert.Equal(t, []string{"main docs/plan.md behind (intro)"}, a.copies())

	origin.publish("Fourth.\n")
	a.git("fetch", "-q")
	agree(t, "Fourth.\n", a, b)
	b.git("update-ref", "refs/remotes/origin/main", "HEAD~")
	agree(t, "Fourth.\n", b, a)
	assert.Equal(t, 3, a.latest("docs/plan.md").Number)
	assert.Empty(t, a.warned()+b.warned())

	require.NoError(t, os.RemoveAll(a.dir))
	origin.publish("Fifth.\n")
	b.git("fetch", "-q")
	agree(t, "Fifth.\n", b)
}

func TestACloneThatMissedAForcePushDoesNotUndoIt(t *testing.T) {
	for name, text := range map[string]string{"rewound": plan, "rewritten": "Rewritten.\n"} {
		t.Run(name, func(t *testing.T) {
			origin, a, b := twoClones(t)
			origin.git("reset", "-q", "--hard", "HEAD~")
			if text != plan {
				origin.publish(text)
			}
			b.git("fetch", "-q")
			agree(t, text, b, a)
		})
	}
}

func TestAFreshCloneBringsAForcePush(t *testing.T) {
	origin, a, _ := twoClones(t)
	origin.git("reset", "-q", "--hard", "HEAD~")
	t.Setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
	origin.publish("Rewritten.\n")
	agree(t, "Rewritten.\n", origin.clone(), a)
}

func TestOfTwoPartedLinesTheOneFetchedLastStands(t *testing.T) {
	origin, a, b := twoClones(t)
	stale := origin.clone()
	rewrite := func(text, date string) {
		origin.save("docs/plan.md", text)
		t.Setenv("GIT_COMMITTER_DATE", date)
		origin.git("commit", "-qa", "--amend", "--no-edit")
		require.NoError(t, os.Unsetenv("GIT_COMMITTER_DATE"))
	}
	origin.publish("Third.\n")
	a.git("fetch", "-q")
	agree(t, "Third.\n", a, b)

	rewrite("Never imported.\n", "2090-01-01T00:00:00Z")
	stale.git("fetch", "-q")
	rewrite("Dated earlier.\n", "2001-01-01T00:00:00Z")
	b.git("fetch", "-q")
	agree(t, "Dated earlier.\n", b, a, stale)

	rewrite("Of the same date.\n", "2001-01-01T00:00:00Z")
	agree(t, "Of the same date.\n", origin.clone(), a, b, stale)
}

func TestAnotherProjectsRefIsNotImported(t *testing.T) {
	p := atMain(t)
	other := open(t, tempDir(t), p.store.Store)
	other.git("init", "-qb", "main")
	other.publish("Another project.\n")
	p.publish("Later.\n")
	agree(t, "Later.\n", other)

	require.NoError(t, os.RemoveAll(p.dir))
	agree(t, "Later.\n", other)
	assert.Contains(t, other.warned(), "nothing is imported")
}

func TestAPartialCloneSaysHowToFetchTheTexts(t *testing.T) {
	origin := repo(t)
	origin.git("config", "uploadpack.allowFilter", "true")
	p := origin.clone("--filter=blob:none")
	p.trackRef("origin/main", "docs")
	origin.publish("Later.\n")
	p.git("fetch", "-q")
	require.ErrorContains(t, p.c.Sync(t.Context()), "git archive refs/remotes/origin/main")
	p.git("archive", "refs/remotes/origin/main")
	assert.Equal(t, "Later.\n", p.plan())
}

func TestMovingAHomeToARefLosesNoText(t *testing.T) {
	p := tracked(t)
	p.save("docs/plan.md", "Uncommitted.\n")
	p.save("docs/loose.md", "Uncommitted.\n")
	p.untrack("docs")
	require.NoError(t, p.put("docs/stored.md", "Only in the store.\n"))

	p.trackRef("main", "docs")
	assert.Equal(t, []string{"docs/api.md", "docs/plan.md", "docs/stored.md"}, p.ids())
	for _, warning := range []string{"docs/plan.md now has its text at main", "docs/loose.md is not at main", "docs/stored.md stays in the store"} {
		assert.Contains(t, p.warned(), warning)
	}
	p.save("docs/stored.md", "Merged.\n")
	p.commit("Author", "Add all")
	p.trackRef("main", "docs/stored.md")
	assert.Equal(t, "Merged.\n", p.get("docs/stored.md").Text)

	p.publish("Last.\n")
	p.untrack("docs/plan.md")
	p.publish("Too late.\n")
	assert.Equal(t, "Last.\n", p.plan())
}

func TestTheCallsToGitDoNotGrowWithTheFiles(t *testing.T) {
	calls := map[int][3]int{}
	for _, files := range []int{3, 150} {
		p := repo(t)
		p.fill(files, 20)
		p.commit("Author", "Fill")
		p = open(t, p.dir, chartertest.SQLite(t))
		other := p.worktree()
		tracking := gitCalls(t, func() { p.trackRef("main", "docs") })
		p.fill(files, 40)
		p.commit("Author", "Change all")
		calls[files] = [3]int{tracking, gitCalls(t, p.sync), gitCalls(t, func() { require.Len(t, other.copies(), files) })}

		p.git("pack-refs", "--all")
		locks := p.store.locks.Load()
		assert.Zero(t, gitCalls(t, p.from(p.dir).sync), "an idle scan")
		p.sync()
		assert.Equal(t, locks, p.store.locks.Load())
	}
	assert.Equal(t, calls[3], calls[150])
}
