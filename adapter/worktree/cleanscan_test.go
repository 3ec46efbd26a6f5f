//go:build unix

package worktree_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

// restarted returns the project in a new process, for which every file is settled.
func (p *project) restarted() *project {
	next := p.from(p.dir)
	next.home.Later()
	return next
}

// requireCleanScan shows that a scan has been recorded, by making one without git.
func requireCleanScan(t *testing.T, p *project) {
	t.Helper()
	p.restarted().sync()
	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	err := p.restarted().c.Sync(t.Context())
	t.Setenv("PATH", path)
	require.NoError(t, err)
}

func TestACleanScanEndsWithWhateverChangesTheListing(t *testing.T) {
	const hidden, ignoreHidden = "docs/deep/hidden.md", "hidden.md\n"
	rewrite := func(name, before, after string) func(*project) func() {
		return func(p *project) func() {
			p.save(hidden, "Text\n")
			p.save(name, before)
			return func() { p.save(name, after) }
		}
	}
	setting := func(args ...string) func(*project) func() {
		return func(p *project) func() {
			p.git(append([]string{"config"}, args...)...)
			p.save(".git/none", "")
			p.save(".git/rules", ignoreHidden)
			return rewrite(".git/included", "[core]\nexcludesFile = .git/rules\n", "[core]\nexcludesFile = .git/none\n")(p)
		}
	}
	// Each prepares a project, and returns what then brings the hidden file to light.
	for name, prepare := range map[string]func(*project) func(){
		"a new folder": func(p *project) func() { return func() { p.save(hidden, "Text\n") } },
		"an empty folder": func(p *project) func() {
			require.NoError(p.t, os.Mkdir(p.path("docs/deep"), 0o777))
			return func() { p.save(hidden, "Text\n") }
		},
		"a folder of ignored files": func(p *project) func() {
			p.save(".gitignore", "*.log\n")
			p.save("docs/deep/build.log", "")
			return func() { p.save(hidden, "Text\n") }
		},
		"rules above":       rewrite(".gitignore", ignoreHidden, "hidder.md\n"),
		"rules beside":      rewrite("docs/deep/.gitignore", ignoreHidden, ""),
		"an ignored folder": rewrite("docs/.gitignore", "deep/\n", ""),
		"the clone's rules": rewrite(".git/info/exclude", ignoreHidden, ""),
		"new rules": func(p *project) func() {
			rewrite(".gitignore", ignoreHidden, "")(p)
			return func() { p.save("docs/deep/.gitignore", "!"+ignoreHidden) }
		},
		"the user's rules": func(p *project) func() {
			p.t.Setenv("XDG_CONFIG_HOME", p.path(".git/user"))
			return rewrite(".git/user/git/ignore", ignoreHidden, "")(p)
		},
		"another user's rules": func(p *project) func() {
			p.t.Setenv("XDG_CONFIG_HOME", p.path(".git/user"))
			rewrite(".git/user/git/ignore", ignoreHidden, "")(p)
			return func() { p.t.Setenv("XDG_CONFIG_HOME", p.path(".git/other")) }
		},
		"rules that a setting names": func(p *project) func() {
			p.git("config", "core.excludesFile", p.path(".git/rules"))
			return rewrite(".git/rules", ignoreHidden, "")(p)
		},
		"included settings": setting("include.path", "included"),
		"settings of a branch": func(p *project) func() {
			setting("includeIf.onbranch:main.path", "included")(p)
			return func() { p.git("symbolic-ref", "HEAD", "refs/heads/other") }
		},
		"the index": func(p *project) func() {
			rewrite(".gitignore", "deep\n", "")(p)
			return func() { p.git("add", "--force", hidden) }
		},
		"a nested repository": func(p *project) func() {
			p.save(hidden, "Text\n")
			p.git("init", "-q", "docs/deep")
			return func() { p.remove("docs/deep/.git") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := repo(t)
			reveal := prepare(p)
			p.track("docs")
			requireCleanScan(t, p)
			require.NotContains(t, p.restarted().ids(), hidden)
			reveal()
			assert.Contains(t, p.restarted().ids(), hidden)
		})
	}
}

func TestACleanScanEndsWithAChangeToAFile(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.save("notes/linked.txt", "One\n")
		p.link("docs/link.md", "../notes/linked.txt")
		p.track("docs")
		for file, id := range map[string]string{"docs/plan.md": "docs/plan.md", "notes/linked.txt": "docs/link.md", "docs/new.md": "docs/new.md"} {
			requireCleanScan(t, p)
			p.save(file, "Two\n")
			assert.Equal(t, "Two\n", p.restarted().get(id).Text)
		}
		requireCleanScan(t, p)
		p.remove("docs/api.md")
		assert.NotContains(t, p.restarted().ids(), "docs/api.md")
	})
}

func TestACleanScanHoldsForOneHistoryOfOneStore(t *testing.T) {
	p := tracked(t)
	older := open(t, p.dir, chartertest.SQLite(t))
	older.track("docs")
	require.NoError(t, older.put("elsewhere.md", "So that both logs are as long.\n"))
	p.save("docs/plan.md", "Ship.\n")
	p.sync()
	requireCleanScan(t, p)
	assert.Equal(t, "Ship.\n", older.restarted().get("docs/plan.md").Text)
}

func TestACleanScanOutlastsChangesElsewhereButNotToItsDocuments(t *testing.T) {
	p := tracked(t)
	requireCleanScan(t, p)
	file := p.file(".git/charter-lull")
	require.NoError(t, p.restarted().put("elsewhere.md", "In the store.\n"))
	p.restarted().sync()
	assert.Equal(t, file, p.file(".git/charter-lull"))

	// The store takes a text that the file never had.
	liar := charter.New(p.store, &charter.Options{Home: importing{p.home, store.Import{DocumentID: "docs/plan.md", Content: []byte("Other.\n")}}})
	require.NoError(t, liar.Sync(t.Context()))
	assert.Equal(t, plan, p.restarted().get("docs/plan.md").Text)
}

type importing struct {
	charter.Home
	found store.Import
}

func (h importing) Scan(context.Context, []charter.Tracked, store.Reader, bool) (store.ScanResult, error) {
	return store.ScanResult{Imports: []store.Import{h.found}}, nil
}

func TestNoCleanScanHidesAWarningOrTrustsANewFile(t *testing.T) {
	p := tracked(t)
	p.sync()
	assert.NoFileExists(t, p.path(".git/charter-lull"), "the files have just been saved")

	requireCleanScan(t, p)
	p.save(".git/rebase-merge/head-name", "refs/heads/main")
	next := p.restarted()
	next.sync()
	assert.Contains(t, next.warned(), "middle of a rebase")
	p.remove(".git/rebase-merge")

	p.save("docs/latin.md", "caf\xe9")
	for range 3 {
		next = p.restarted()
		next.sync()
		assert.Contains(t, next.warned(), "docs/latin.md")
	}
}
