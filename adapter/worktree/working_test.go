package worktree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store"
)

// hook returns a home that remembers nothing, as each hook is a new process.
func (p *project) hook() *worktree.Home {
	return worktree.New(&worktree.Options{Dir: p.dir, Warn: func(message string) { p.warnings = append(p.warnings, message) }})
}

func (p *project) at(name string) charter.File { return charter.File{Worktree: p.dir, Path: name} }

func (p *project) working(name string) []byte {
	p.t.Helper()
	content, err := p.hook().Read(p.at(name))
	require.NoError(p.t, err)
	return content
}

func (p *project) committed(names ...string) map[string]string {
	p.t.Helper()
	var files []charter.File
	for _, name := range names {
		files = append(files, p.at(name))
	}
	found, err := p.hook().Committed(p.t.Context(), files)
	require.NoError(p.t, err)
	texts := map[string]string{}
	for file, content := range found {
		texts[file.Path] = string(content)
	}
	return texts
}

func (p *project) renamed(name string) string {
	p.t.Helper()
	to, err := p.hook().Renamed(p.t.Context(), p.at(name))
	require.NoError(p.t, err)
	return to
}

func (p *project) merged(names ...string) []store.HomeCopy {
	p.t.Helper()
	copies, err := p.hook().Merged(p.t.Context(), nil, p.dir, names)
	require.NoError(p.t, err)
	require.Empty(p.t, p.warnings)
	return copies
}

func (p *project) workingDrafts(names ...string) []store.HomeCopy {
	p.t.Helper()
	copies, err := p.hook().Drafts(p.t.Context(), nil, p.dir, names)
	require.NoError(p.t, err)
	require.Empty(p.t, p.warnings)
	return copies
}

func (p *project) ignores(name string) bool {
	p.t.Helper()
	ignored, err := p.hook().Ignored(p.t.Context(), nil, []charter.File{p.at(name), p.at("main.go")})
	require.NoError(p.t, err)
	return len(ignored) > 0
}

const mainGo = "package main\n"

func TestReadGivesOnlyTheCheckoutsOwnFiles(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		outside := plain(t)
		p.save("empty", "")
		p.save("cafe\u0301.go", "decomposed")
		p.link("inner", "main.go")
		p.link("outer", outside.path("main.go"))
		p.link("folder", outside.dir)
		p.link("loop", "loop")

		assert.Equal(t, mainGo, string(p.working("inner")))
		assert.Equal(t, "decomposed", string(p.working("caf\u00e9.go")))
		assert.Equal(t, []byte{}, p.working("empty"))
		for _, name := range []string{"absent", "docs", "main.go/x", "outer", "folder/main.go", "loop", ".git/config", "", "../x", outside.path("main.go")} {
			assert.Nil(t, p.working(name), name)
		}
		here, err := p.hook().Read(charter.File{Path: "main.go"})
		require.NoError(t, err)
		assert.Equal(t, mainGo, string(here))
	})
}

func TestReadFollowsNoLinkToAnIgnoredFile(t *testing.T) {
	p := repo(t)
	p.save(".env", "secret")
	p.link("notes", ".env")
	assert.NotNil(t, p.working("notes"))
	p.save(".gitignore", ".env\n")
	assert.Nil(t, p.working("notes"))
	assert.Equal(t, "secret", string(p.working(".env")))
}

func TestOversizedFileIsItsHash(t *testing.T) {
	p := repo(t)
	line := strings.Repeat("x", 1023)
	p.save("big", strings.Repeat(line+"\n", charter.MaxFileSize>>10+1))
	p.commit("Author", "Add")
	before := string(p.working("big"))
	assert.Regexp(t, "^\x00[0-9a-f]{64}$", before)
	assert.Equal(t, map[string]string{"big": before, "main.go": mainGo}, p.committed("big", "main.go"))

	p.save("big", strings.Repeat(line+"\r\n", charter.MaxFileSize>>10+1))
	assert.Equal(t, before, string(p.working("big")))
	p.save("big", p.file("big")+"more")
	assert.NotEqual(t, before, string(p.working("big")))
}

func TestCommittedFollowsHead(t *testing.T) {
	p := repo(t)
	p.save("main.go", "edited")
	p.save("empty", "")
	names := []string{"main.go", "empty", "docs", "a\nb", "../x"}
	assert.Equal(t, map[string]string{"main.go": mainGo}, p.committed(names...))
	assert.Zero(t, gitCalls(t, func() { assert.Equal(t, map[string]string{"main.go": mainGo}, p.committed(names...)) }))
	p.commit("Author", "Edit")
	assert.Equal(t, map[string]string{"main.go": "edited", "empty": ""}, p.committed(names...))

	answers, err := filepath.Glob(p.path(".git/charter-answers/*"))
	require.NoError(t, err)
	require.NotEmpty(t, answers)
	for _, file := range answers {
		require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("damage", 9)), 0o600))
	}
	assert.Equal(t, map[string]string{"main.go": "edited", "empty": ""}, p.committed(names...))
}

func TestRenamedFollowsStagedAndCommittedRenames(t *testing.T) {
	p := repo(t)
	assert.Empty(t, p.renamed("main.go"))
	require.NoError(t, os.Rename(p.path("main.go"), p.path("a.go")))
	assert.Empty(t, p.renamed("main.go"))
	p.git("add", "-A")
	assert.Equal(t, "a.go", p.renamed("main.go"))
	p.commit("Author", "Rename")
	p.git("mv", "a.go", "b c.go")
	p.commit("Author", "Again")
	p.git("mv", "b c.go", "docs/d.go")
	assert.Equal(t, "docs/d.go", p.renamed("main.go"))
	assert.Zero(t, gitCalls(t, func() { assert.Equal(t, "docs/d.go", p.renamed("main.go")) }))

	p.save("main.go", "another")
	p.commit("Author", "Reuse the name")
	p.remove("main.go")
	assert.Empty(t, p.renamed("main.go"))
	p.remove("docs/d.go")
	assert.Empty(t, p.renamed("a.go"))
	assert.Empty(t, p.renamed("never"))
}

func TestMergedIsWhatTheMainBranchChanged(t *testing.T) {
	p := repo(t)
	p.link("link.go", "main.go")
	p.commit("Author", "Link")
	w := p.worktree()
	w.save("docs/api.md", "ours")
	w.commit("Author", "Ours")
	p.save("main.go", "theirs")
	p.save("new.go", "new")
	p.remove("docs/plan.md")
	p.commit("Author", "Theirs")

	names := []string{"main.go", "link.go", "new.go", "docs/plan.md", "docs/api.md", "absent"}
	want := []store.HomeCopy{
		{DocumentID: "main.go", Branch: "main", File: []byte("theirs"), Base: []byte(mainGo)},
		{DocumentID: "link.go", Branch: "main", File: []byte("theirs"), Base: []byte(mainGo)},
		{DocumentID: "new.go", Branch: "main", File: []byte("new")},
		{DocumentID: "docs/plan.md", Branch: "main", Base: []byte(plan)},
	}
	assert.Equal(t, want, w.merged(names...))
	assert.Zero(t, gitCalls(t, func() { assert.Equal(t, want, w.merged(append(names, "more")...)) }))
	w.git("merge", "-q", "--no-edit", "main")
	assert.Empty(t, w.merged(names...))
}

func TestMergedStartsNoProcessOnOrAheadOfTheMainBranch(t *testing.T) {
	p := repo(t)
	w := p.worktree()
	for i := range 3 {
		assert.Zero(t, gitCalls(t, func() { assert.Empty(t, append(p.merged("main.go"), w.merged("main.go")...)) }))
		w.save("main.go", fmt.Sprint(i))
		w.commit("Author", "Edit")
	}
	p.git("gc", "-q")
	assert.Equal(t, 1, gitCalls(t, func() { w.merged("main.go") }))
	w.save("main.go", "after packing")
	w.commit("Author", "Edit")
	assert.Zero(t, gitCalls(t, func() { assert.Empty(t, w.merged("main.go")) }))
}

func TestMainBranchIsTheTrackedRefOrElseTheRemotes(t *testing.T) {
	origin := repo(t)
	p := origin.clone()
	origin.save("main.go", "pushed")
	origin.commit("Author", "Push")
	p.git("fetch", "-q")
	assert.Equal(t, []store.HomeCopy{{DocumentID: "main.go", Branch: "origin/main", File: []byte("pushed"), Base: []byte(mainGo)}}, p.merged("main.go"))

	w := p.worktree()
	w.save("main.go", "released")
	w.commit("Author", "Release")
	p.trackRef("topic", "docs")
	project, err := p.c.Project(t.Context())
	require.NoError(t, err)
	copies, err := p.hook().Merged(t.Context(), project.Tracked, p.dir, []string{"main.go"})
	require.NoError(t, err)
	assert.Equal(t, []store.HomeCopy{{DocumentID: "main.go", Branch: "topic", File: []byte("released"), Base: []byte(mainGo)}}, copies)
}

func TestDraftsOfWorkingFiles(t *testing.T) {
	p := repo(t)
	names := []string{"main.go", "new.go", ".env", "docs/plan.md", "docs/api.md"}
	assert.Zero(t, gitCalls(t, func() { assert.Empty(t, p.workingDrafts(names...)) }))
	w := p.worktree()
	assert.Zero(t, gitCalls(t, func() { assert.Empty(t, p.workingDrafts(names...)) }))

	p.save("docs/api.md", "only ours")
	w.save("main.go", "committed")
	w.commit("Author", "Draft")
	w.save("new.go", "saved")
	w.save(".gitignore", ".env\n")
	w.save(".env", "secret")
	w.remove("docs/plan.md")
	want := []store.HomeCopy{
		{DocumentID: "main.go", Worktree: w.dir, Branch: "topic", File: []byte("committed"), Base: []byte(mainGo)},
		{DocumentID: "new.go", Worktree: w.dir, Branch: "topic", File: []byte("saved")},
		{DocumentID: "docs/plan.md", Worktree: w.dir, Branch: "topic", Base: []byte(plan)},
	}
	assert.Equal(t, want, p.workingDrafts(names...))
	assert.Zero(t, gitCalls(t, func() { assert.Equal(t, want, p.workingDrafts(names...)) }))

	assert.Len(t, w.workingDrafts("docs/api.md"), 1)
	p.commit("Author", "Land")
	assert.Empty(t, w.workingDrafts("docs/api.md"), "what the main branch has is no draft")

	require.NoError(t, os.RemoveAll(w.dir))
	assert.Empty(t, p.workingDrafts(names...))
	assert.Empty(t, w.merged(names...))
	assert.Empty(t, w.committed(names...))
	assert.Nil(t, w.working("main.go"))
}

func TestConflictsRebasesAndSparseCheckoutsArePassedOver(t *testing.T) {
	p := repo(t)
	w := p.worktree()
	w.save("docs/api.md", "draft")
	w.save("docs/plan.md", "kept")
	p.remove("docs/plan.md")
	p.save("new.go", "new")
	for _, side := range []*project{p, w} {
		side.save("main.go", side.dir)
		side.commit("Author", "Disagree")
	}
	names := []string{"main.go", "docs/plan.md", "docs/api.md", "new.go"}
	only := func(id string, copies []store.HomeCopy) {
		t.Helper()
		require.Len(t, copies, 1)
		assert.Equal(t, id, copies[0].DocumentID)
	}

	_, err := w.tryGit("merge", "main")
	require.Error(t, err)
	only("docs/api.md", p.workingDrafts(names...))
	only("new.go", w.merged(names...))
	w.git("merge", "--abort")

	_, err = w.tryGit("rebase", "main")
	require.Error(t, err)
	assert.Empty(t, p.workingDrafts(names...))
	assert.Empty(t, w.merged(names...))
	w.git("rebase", "--abort")

	w.git("sparse-checkout", "set", "elsewhere")
	only("main.go", p.workingDrafts(names...))
}

func TestLineEndsThatGitConvertsAreNoDraft(t *testing.T) {
	p := repo(t)
	p.save("latin.txt", "caf\xe9\n")
	p.commit("Author", "Add")
	p.git("config", "core.autocrlf", "true")
	w := p.worktree()
	require.Equal(t, "package main\r\n", w.file("main.go"))
	assert.Zero(t, gitCalls(t, func() { assert.Empty(t, p.workingDrafts("main.go", "latin.txt")) }))
	p.save("main.go", "ours")
	assert.Empty(t, p.workingDrafts("main.go"))
}

func TestWithoutHistoryThereIsNothing(t *testing.T) {
	for name, arrange := range map[string]func(*testing.T) *project{
		"outside git": func(t *testing.T) *project { return plain(t) },
		"no commit":   func(t *testing.T) *project { p := plain(t); p.git("init", "-qb", "main"); return p },
		"no main branch": func(t *testing.T) *project {
			p := repo(t)
			p.git("branch", "-m", "trunk")
			p.worktree().save("main.go", "draft")
			return p
		},
		"shallow": func(t *testing.T) *project {
			origin := repo(t)
			p := origin.from(tempDir(t))
			p.git("clone", "-q", "--depth=1", "file://"+origin.dir, ".")
			for _, text := range []string{"one", "two"} {
				origin.save("main.go", text)
				origin.commit("Author", "Edit")
			}
			p.git("fetch", "-q", "--depth=1")
			return p
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := arrange(t)
			assert.Empty(t, p.merged("main.go"))
			assert.Empty(t, p.workingDrafts("main.go"))
			assert.Empty(t, p.renamed("gone.go"))
			assert.Empty(t, p.committed("gone.go"))
			if name == "shallow" {
				p.git("fetch", "-q", "--unshallow")
				assert.Len(t, p.merged("main.go"), 1)
			}
		})
	}
}

func TestPartialCloneInventsNoDeletion(t *testing.T) {
	origin := repo(t)
	origin.git("config", "uploadpack.allowFilter", "true")
	p := origin.from(tempDir(t))
	p.git("clone", "-q", "--filter=blob:none", "file://"+origin.dir, ".")
	origin.save("main.go", "pushed")
	origin.commit("Author", "Push")
	p.git("fetch", "-q")
	copies, err := p.hook().Merged(t.Context(), nil, p.dir, []string{"main.go"})
	require.NoError(t, err)
	assert.Empty(t, copies)
	assert.Contains(t, p.warned(), "are not shown")
}

func TestIgnoredAsksGitOnlyWhenARuleChanges(t *testing.T) {
	const name = "docs/deep/key"
	for rule, file := range map[string]func(p *project) string{
		"at the root":  func(*project) string { return ".gitignore" },
		"in a folder":  func(*project) string { return "docs/.gitignore" },
		"in the clone": func(*project) string { return ".git/info/exclude" },
		"of the user":  func(p *project) string { p.t.Setenv("XDG_CONFIG_HOME", p.path("user")); return "user/git/ignore" },
		"included": func(p *project) string {
			p.git("config", "include.path", "more")
			p.save(".git/more", "[core] excludesFile = rules\n")
			return "rules"
		},
	} {
		t.Run(rule, func(t *testing.T) {
			p := repo(t)
			p.save(name, "secret")
			rules := file(p)
			is := func(want bool, processes int) {
				t.Helper()
				calls := gitCalls(t, func() {
					assert.Equal(t, want, p.ignores(name))
					assert.Equal(t, want, p.ignores(name))
				})
				assert.Equal(t, processes, calls)
			}
			is(false, 2) // One is for the index.
			p.save(rules, "key\n")
			is(true, 1)
			p.git("add", "-f", name)
			is(false, 1)
			assert.Zero(t, gitCalls(t, func() { assert.False(t, p.ignores("main.go")) }))
			p.git("rm", "-q", "--cached", name)
			is(true, 2)
			p.save(rules, "kex\n")
			is(false, 1)
		})
	}
}

func TestIgnoredAsksGitWhereOnlyGitCanFindTheRules(t *testing.T) {
	p := repo(t)
	p.git("config", "core.excludesFile", "my;rules")
	assert.False(t, p.ignores("key"))
	p.save("my;rules", "key\n")
	assert.True(t, p.ignores("key"))
}
