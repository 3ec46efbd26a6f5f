//go:build unix

package worktree_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/onecall"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

// restarted returns the project in a new process, for which every file is settled.
func (p *project) restarted() *project {
	next := p.from(p.dir)
	next.home.Later()
	return next
}

// requireSurvey shows that a scan has been recorded, by making one without git.
func requireSurvey(t *testing.T, p *project) {
	t.Helper()
	p.restarted().sync()
	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	err := p.restarted().c.Sync(t.Context())
	t.Setenv("PATH", path)
	require.NoError(t, err)
}

func TestASurveyEndsWithWhateverChangesTheListing(t *testing.T) {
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
			requireSurvey(t, p)
			require.NotContains(t, p.restarted().ids(), hidden)
			reveal()
			assert.Contains(t, p.restarted().ids(), hidden)
		})
	}
}

func TestASurveyEndsWithAChangeToAFile(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.save("notes/linked.txt", "One\n")
		p.link("docs/link.md", "../notes/linked.txt")
		p.track("docs")
		for file, id := range map[string]string{"docs/plan.md": "docs/plan.md", "notes/linked.txt": "docs/link.md", "docs/new.md": "docs/new.md"} {
			requireSurvey(t, p)
			p.save(file, "Two\n")
			assert.Equal(t, "Two\n", p.restarted().get(id).Text)
		}
		requireSurvey(t, p)
		p.remove("docs/api.md")
		assert.NotContains(t, p.restarted().ids(), "docs/api.md")
	})
}

func TestASurveyHoldsForOneHistoryOfOneStore(t *testing.T) {
	p := tracked(t)
	older := open(t, p.dir, chartertest.SQLite(t))
	older.track("docs")
	require.NoError(t, older.put("elsewhere.md", "So that both logs are as long.\n"))
	p.save("docs/plan.md", "Ship.\n")
	p.sync()
	requireSurvey(t, p)
	assert.Equal(t, "Ship.\n", older.restarted().get("docs/plan.md").Text)
}

func TestASurveyOutlastsChangesElsewhereButNotToItsDocuments(t *testing.T) {
	p := tracked(t)
	requireSurvey(t, p)
	file := p.file(".git/charter-survey")
	require.NoError(t, p.restarted().put("elsewhere.md", "In the store.\n"))
	p.restarted().sync()
	assert.Equal(t, file, p.file(".git/charter-survey"))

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

func TestNoSurveyHidesAWarningOrTrustsANewFile(t *testing.T) {
	p := tracked(t)
	p.sync()
	next := p.from(p.dir)
	next.sync()
	assert.Equal(t, 2, next.reads, "the files have just been saved")

	requireSurvey(t, p)
	p.save(".git/rebase-merge/head-name", "refs/heads/main")
	next = p.restarted()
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

// tick outlasts a step of the clock of the file systems that tests run on.
const tick = 25 * time.Millisecond

// replace saves a file as an editor does.
func (p *project) replace(name, content string) {
	p.save(name+".tmp", content)
	require.NoError(p.t, os.Rename(p.path(name+".tmp"), p.path(name)))
}

func TestAScanAfterASaveReadsThatFileAndListsNone(t *testing.T) {
	p := repo(t)
	p.fill(60, 100)
	p.commit("Author", "Many")
	p.track("**/*.md")
	requireSurvey(t, p)
	time.Sleep(tick)

	p.replace("docs/plan.md", "Saved.\n")
	p.save("new.go", "package main\n")
	next := p.restarted()
	assert.Equal(t, 1, gitCalls(t, next.sync), "only whether HEAD has that text")
	assert.Equal(t, 1, next.reads)
	assert.Equal(t, "Saved.\n", next.get("docs/plan.md").Text)

	p.git("add", "docs/plan.md")
	next = p.restarted()
	assert.Equal(t, 1, gitCalls(t, next.sync), "only what the index has")
	assert.Zero(t, next.reads)

	p.git("add", "new.go")
	assert.Equal(t, 1, gitCalls(t, p.restarted().sync), "only what the index has")
}

func TestAScanLeavesNothingForOneThatHasNoSurvey(t *testing.T) {
	names := []string{"docs/plan.md", "docs/a/one.md", "docs/a/b/two.md", "docs/c/three.md", "docs/c/four.md"}
	for seed := range uint64(4) {
		p, random := tracked(t), rand.New(rand.NewPCG(seed, 0))
		fresh := func() *project {
			next := p.from(p.dir)
			next.home.WithTick(tick)
			return next
		}
		var done []string
		if seed%2 == 1 {
			p.track("**/*.md")
		}
		for step := range 40 {
			name, text := names[random.IntN(len(names))], fmt.Sprintf("Step %02d.\n", step)
			dir := filepath.Dir(name)
			// A change that cannot be made now is as good as any other.
			changes := map[string]func(){
				"save":     func() { p.replace(name, text) },
				"save too": func() { p.save(name, text) },
				"spoil":    func() { p.replace(name, "caf\xe9") },
				"remove":   func() { p.remove(name) },
				"link":     func() { p.remove(name); _ = os.Symlink(p.path("main.go"), p.path(name)) },
				"move": func() {
					_ = errors.Join(os.Rename(p.path("aside"), p.path(dir+"/b")), os.Rename(p.path(dir), p.path("aside")))
				},
				"return":  func() { _ = os.Rename(p.path("aside"), p.path(dir)) },
				"ignore":  func() { p.save(".gitignore", []string{name, dir + "/", ""}[step%3]) },
				"add":     func() { _, _ = p.tryGit("add", "-f", name) },
				"unstage": func() { _, _ = p.tryGit("rm", "-q", "--cached", name) },
				"commit":  func() { _, _ = p.tryGit("commit", "-qam", text) },
				"put":     func() { _ = fresh().put(name, text) },
			}
			kind := slices.Sorted(maps.Keys(changes))[random.IntN(len(changes))]
			changes[kind]()
			done = append(done, kind+" "+name)
			time.Sleep(time.Duration(random.IntN(2)) * tick)
			fresh().sync()
			fresh().sync() // An import may leave a commit to be found.

			survey := p.file(".git/charter-survey")
			p.remove(".git/charter-survey")
			thorough := fresh()
			thorough.sync()
			require.Zero(t, thorough.store.locks.Load(), "seed %d: %q", seed, done)
			p.save(".git/charter-survey", survey)
		}
	}
}

func TestHashesFollowTheFiles(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		large := strings.Repeat("Enough to be worth keeping.\n", 10_000)
		p.save("large.txt", large)
		p.save("binary", "\x00")
		p.link("link.go", "main.go")
		sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
		for _, text := range []string{"One\n", "One\n", "Two\n"} {
			if p.file("main.go") != text {
				p.save("main.go", text)
				time.Sleep(tick)
			}
			hashes := p.hook().WithTick(tick).Hashes(p.dir, []string{"main.go", "large.txt", "binary", "link.go", "gone", ".git/HEAD"})
			assert.Equal(t, map[string]string{"main.go": sum(text), "large.txt": sum(large), "gone": ""}, hashes)
		}
	})
}

func TestAWorktreeThatIsOnlyBehindHasNoDraftsAndCostsNoProcess(t *testing.T) {
	p := tracked(t)
	side := p.worktree()
	p.save("docs/api.md", "Newer.\n")
	p.save("docs/new.md", "New.\n")
	p.commit("Author", "Go on")
	side.save("docs/plan.md", "A draft.\n")
	copies := func(draftsOnly bool) []string {
		found, err := p.restarted().c.Copies(t.Context(), charter.CopyQuery{DocumentIDs: p.restarted().ids(), DraftsOnly: draftsOnly})
		require.NoError(t, err)
		return lo.Map(found, func(c charter.Copy, _ int) string { return c.DocumentID })
	}
	assert.Equal(t, []string{"docs/plan.md"}, copies(true))
	assert.Equal(t, []string{"docs/api.md", "docs/new.md", "docs/plan.md"}, copies(false))
	assert.Zero(t, gitCalls(t, func() { assert.Len(t, copies(true), 1) }))
}

func TestTheStepsOfOneCallShareALookButNeverImportAnOldText(t *testing.T) {
	p := tracked(t)
	requireSurvey(t, p)
	time.Sleep(tick)
	call, hook := onecall.Begin(t.Context()), p.restarted()
	text := func(ctx context.Context, id string) string {
		excerpt, err := hook.c.Get(ctx, charter.Lookup{Target: id})
		require.NoError(t, err)
		return excerpt.Text
	}
	p.save("docs/plan.md", "First.\n")
	assert.Equal(t, "First.\n", text(call, "docs/plan.md"))

	require.NoError(t, p.restarted().put("docs/plan.md", "By another process.\n"))
	p.save("docs/api.md", "Saved during the call.\n")
	assert.Equal(t, "By another process.\n", text(call, "docs/plan.md"))
	assert.Equal(t, api, text(call, "docs/api.md"))
	assert.Equal(t, "Saved during the call.\n", text(t.Context(), "docs/api.md"))
}
