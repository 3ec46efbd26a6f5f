package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
)

func TestAPathIsAFolderAFileOrAPattern(t *testing.T) {
	for path, want := range map[string][]string{
		"docs":           {"docs/LOUD.MD", "docs/api.md", "docs/deep/x.mdx", "docs/plan.md"},
		"./docs/deep/":   {"docs/deep/x.mdx"},
		".":              {"a{b}/[c].md", "docs/LOUD.MD", "docs/api.md", "docs/deep/x.mdx", "docs/plan.md", "docs2/y.markdown"},
		"main.go":        {"main.go"},
		"**/*.{go,yaml}": {"docs/deep/spec.yaml", "main.go"},
		"docs/*/":        {"docs/deep/spec.yaml", "docs/deep/x.mdx"},
		"a{b}":           {"a{b}/[c].md"},
		"a{b}/[c].md":    {"a{b}/[c].md"},
	} {
		t.Run(path, func(t *testing.T) {
			inAndOutsideGit(t, func(t *testing.T, p *project) {
				for _, name := range []string{"docs/LOUD.MD", "docs/deep/x.mdx", "docs/deep/spec.yaml", "docs2/y.markdown", "a{b}/[c].md", ".charter/z.md"} {
					p.save(name, "Text.\n")
				}
				p.track(path)
				assert.Equal(t, want, p.ids())
				assert.Empty(t, p.warnings)
				require.NoError(t, p.put(want[0], "Written.\n"))
				assert.Equal(t, "Written.\n", p.file(want[0]))

				p.untrack(path)
				p.save(want[0], "No longer the truth.\n")
				assert.Equal(t, "Written.\n", p.get(want[0]).Text)
			})
		})
	}
}

func TestABadPathIsRefusedAndTracksNothing(t *testing.T) {
	p := repo(t)
	p.link("out", plain(t).dir)
	p.git("init", "-q", "nested")
	for path, want := range map[string]string{
		"doc": "no folder or file", "nowhere/*.md": "no folder or file", "": "empty", "..": "outside", "out": "outside", "out/main.go": "outside",
		".git": "git's", "docs/{a": "{", "docs/api.md#Auth": "span", "docs/*.md#Auth": "span", "nested": "repository of its own",
	} {
		require.ErrorContains(t, p.home.Track(t.Context(), p.c, p.dir, "docs", path), want, path)
	}
	require.ErrorIs(t, p.home.Untrack(t.Context(), p.c, p.dir, "docs"), charter.ErrNotFound)
	assert.Empty(t, p.ids())
}

func TestIDsCountFromTheRoot(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.track("main.go")
		link := filepath.Join(tempDir(t), "link")
		require.NoError(t, os.Symlink(p.path("docs"), link))
		p.from(link).track("a*.md", filepath.Join(link, "plan.md"), "../main.go")
		assert.Equal(t, []string{"docs/api.md", "docs/plan.md", "main.go"}, p.ids())
	})
	t.Run("where the store was made", func(t *testing.T) {
		p := plain(t)
		p.save(".charter/charter.db", "")
		p.from(p.path("docs")).track(".")
		assert.Equal(t, []string{"docs/api.md", "docs/plan.md"}, p.ids())
	})
}

func TestWhatGitIgnoresBelongsToTheStore(t *testing.T) {
	p := repo(t)
	p.save(".gitignore", "build/\n*.local.md\napi.md\n")
	p.save("docs/build/out.md", "Generated.\n")
	p.save("docs/mine.local.md", "Mine.\n")
	p.save("docs/loose.md", "Not in git.\n")
	p.git("init", "-q", "docs/nested")
	p.track("docs")
	assert.Equal(t, []string{"docs/api.md", "docs/loose.md", "docs/plan.md"}, p.ids(), "git ignores nothing in its index")

	for _, id := range []string{"docs/build/new.md", "docs/nested/new.md"} {
		require.NoError(t, p.put(id, "Stored.\n"))
		assert.Equal(t, "Stored.\n", p.get(id).Text)
	}
	assert.NoFileExists(t, p.path("docs/build/new.md"))
	require.ErrorIs(t, p.put("docs/build/out.md", "Stored.\n"), charter.ErrInvalid)
	assert.Equal(t, "Generated.\n", p.file("docs/build/out.md"))

	p.save(".git/info/exclude", "loose.md\n")
	assert.NotContains(t, p.ids(), "docs/loose.md")

	p.track("docs/mine.local.md")
	require.NoError(t, p.put("docs/mine.local.md", "Named, so tracked.\n"))
	assert.Equal(t, "Named, so tracked.\n", p.file("docs/mine.local.md"))
}

func TestOneHomeServesEveryWorktree(t *testing.T) {
	p := tracked(t)
	other := p.worktree()
	p.save("docs/api.md", "Newer.\n")
	other.save("docs/plan.md", "A draft.\n")
	other.save("notes/n.md", "Note.\n")
	other.track("docs", "docs/api.md", ".")
	assert.Contains(t, other.warned(), "docs keeps its home in "+p.dir)
	assert.Equal(t, "Newer.\n", other.get("docs/api.md").Text)
	assert.Equal(t, 1, other.get("docs/plan.md").Version)

	run := other.start(charter.Request{Write: []string{"docs/plan.md", "notes/n.md"}})
	_, err := run.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "docs/plan.md", Text: "Ship.\n"}, {Target: "notes/n.md", Text: "Noted.\n"}}})
	require.NoError(t, err)
	assert.Equal(t, "Ship.\n", p.file("docs/plan.md"))
	assert.Equal(t, "A draft.\n", other.file("docs/plan.md"))
	assert.Equal(t, api, other.file("docs/api.md"))
	assert.Equal(t, "Noted.\n", other.file("notes/n.md"))
	assert.NoDirExists(t, p.path("notes"))
}

func TestTrackingLosesNoDocumentOfTheStore(t *testing.T) {
	p := repo(t)
	p.save(".gitignore", "build/\n")
	p.remove("docs")
	stored := map[string]string{"docs/deep/only.md": "Only.\n", "docs/build/x.md": "Ignored.\n", "docs/plan.md/under.md": "Under a file.\n", "docs/plan.md": plan}
	for id, text := range stored {
		require.NoError(t, p.put(id, text))
	}
	require.NoError(t, p.put("docs/api.md", "The store's.\n"))
	p.git("restore", "docs")
	p.track("docs")
	p.track("docs")

	for id, text := range stored {
		assert.Equal(t, charter.Excerpt{DocumentID: id, Version: 1, Text: text}, p.get(id))
	}
	assert.Contains(t, p.warned(), "docs/plan.md/under.md stays in the store")
	assert.Equal(t, "Only.\n", p.file("docs/deep/only.md"))
	assert.Contains(t, p.warned(), "docs/deep/only.md was only in the store")
	assert.Equal(t, api, p.get("docs/api.md").Text)
	assert.Contains(t, p.warned(), "docs/api.md now has its file's text; the store's is kept as version 1")
}

func TestUntrackImportsALastTime(t *testing.T) {
	p := tracked(t)
	p.save("docs/plan.md", "\xff")
	p.sync()
	p.save("docs/api.md", "Last.\n")
	p.untrack("docs")
	p.remove("docs")
	assert.Equal(t, "Last.\n", p.get("docs/api.md").Text)
	assert.Equal(t, plan, p.get("docs/plan.md").Text, "a fault goes with its file")
	require.NoError(t, p.put("docs/plan.md", "Stored.\n"))
	assert.NoDirExists(t, p.path("docs"))
}

func TestUntrackOfAPart(t *testing.T) {
	for _, part := range []string{"docs/deep/x.md", "docs/deep", "docs/**/x.md"} {
		t.Run(part, func(t *testing.T) {
			p := repo(t)
			p.save("docs/deep/x.md", "One.\n")
			p.track("docs", "docs/**/*.md")
			p.untrack(part)
			require.ErrorIs(t, p.home.Untrack(t.Context(), p.c, p.dir, part), charter.ErrNotFound)
			p.track("docs")
			p.save("docs/deep/x.md", "Two.\n")
			p.save("docs/api.md", "Two.\n")
			assert.Equal(t, "One.\n", p.get("docs/deep/x.md").Text)
			assert.Equal(t, "Two.\n", p.get("docs/api.md").Text)

			p.track(part)
			assert.Equal(t, "Two.\n", p.get("docs/deep/x.md").Text)
		})
	}
}

func TestAMovedCheckoutIsUntrackedAndTrackedAgain(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.track("docs", "main.go")
		moved := p.from(filepath.Join(tempDir(t), "moved"))
		require.NoError(t, os.Rename(p.dir, moved.dir))
		require.ErrorContains(t, moved.home.Track(t.Context(), moved.c, moved.dir, "docs"), "untrack")
		moved.untrack("docs")
		moved.untrack(p.path("main.go"))
		moved.track("docs")
		assert.Equal(t, 1, moved.get("docs/api.md").Version)
		moved.save("docs/api.md", "Moved.\n")
		assert.Equal(t, "Moved.\n", moved.get("docs/api.md").Text)
	})
}

func TestDecomposedNamesAreComposedIDs(t *testing.T) {
	const folderOnDisk, folder = "cafe\u0301", "caf\u00e9"
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.save(folderOnDisk+"/re\u0301sume\u0301.md", "Old.\n")
		p.track(folderOnDisk)
		require.NoError(t, p.put(folder+"/r\u00e9sum\u00e9.md", "New.\n"))
		require.NoError(t, p.put(folder+"/added.md", "Added.\n"))
		assert.Equal(t, "New.\n", p.file(folderOnDisk+"/re\u0301sume\u0301.md"))
		assert.Equal(t, "Added.\n", p.file(folderOnDisk+"/added.md"))
		assert.Equal(t, []string{folder + "/added.md", folder + "/r\u00e9sum\u00e9.md"}, p.ids())
	})
}

func TestLocate(t *testing.T) {
	p, elsewhere, outside := repo(t), repo(t), plain(t)
	other := p.worktree()
	outside.link("link", other.path("docs"))
	t.Setenv("GIT_DIR", elsewhere.path(".git"))
	t.Setenv("GIT_WORK_TREE", elsewhere.dir)
	t.Setenv("GIT_INDEX_FILE", elsewhere.path("main.go"))

	for dir, root := range map[string]string{p.dir: p.dir, p.path("docs"): p.dir, outside.path("link"): other.dir, outside.dir: "", p.path(".git"): ""} {
		got, ok, err := worktree.Locate(t.Context(), dir)
		require.NoError(t, err)
		if assert.Equal(t, root != "", ok, dir) && ok {
			assert.Equal(t, worktree.Checkout{Root: root, CommonDir: p.path(".git")}, got)
		}
	}
	p.track("docs")
	assert.Equal(t, "Author", p.latest("docs/api.md").Actor)
	_, _, err := worktree.Locate(t.Context(), p.path("nowhere"))
	require.ErrorIs(t, err, os.ErrNotExist)

	t.Setenv("PATH", "")
	require.ErrorContains(t, p.c.Sync(t.Context()), "install it", "a walk would import what git ignores")
	outside.track("docs")
	assert.Len(t, outside.ids(), 2)
}
