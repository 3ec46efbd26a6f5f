package worktree_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
)

// An editor is a runner with file tools of its own.
type editor struct {
	*project
	run *charter.Run
}

var hooks = charter.NewTransport(charter.Capabilities{Adapter: "test", Mode: charter.BetweenStep}, func(context.Context, charter.Packet) error { return nil })

func (p *project) editor() editor {
	_, err := p.c.SetConsumer(p.t.Context(), "editor", func(*charter.Consumer) {})
	require.NoError(p.t, err)
	run, err := p.c.Start(p.t.Context(), charter.Request{Consumer: "editor", Worktree: p.dir}, hooks)
	require.NoError(p.t, err)
	return editor{p, run}
}

func (e editor) read(name string) {
	read := charter.FileRead{File: charter.File{Worktree: e.dir, Path: name}, Content: []byte(e.file(name))}
	require.NoError(e.t, e.run.NoteReads(e.t.Context(), []charter.FileRead{read}, hooks))
}

func (e editor) edit(name string, whole bool, apply func(string) string) error {
	edits := []charter.FileEdit{{
		File: charter.File{Worktree: e.dir, Path: name}, Whole: whole,
		Apply: func(text string) (string, bool) { return apply(text), true },
		Read: func() ([]byte, error) {
			content, err := os.ReadFile(e.path(name))
			if errors.Is(err, fs.ErrNotExist) {
				return nil, nil
			}
			return content, err
		},
	}}
	if _, err := e.run.Permit(e.t.Context(), edits); err != nil {
		return err
	}
	before, _ := edits[0].Read()
	e.save(name, apply(string(before)))
	return e.run.Settle(e.t.Context(), edits, true)
}

func (e editor) write(name, text string) error {
	return e.edit(name, true, func(string) string { return text })
}

func (p *project) export() string {
	var out strings.Builder
	_, err := p.c.Export(p.t.Context(), &out)
	require.NoError(p.t, err)
	v, err := p.c.Verify(p.t.Context())
	require.NoError(p.t, err)
	require.Empty(p.t, v.Problems)
	return out.String()
}

func TestIgnoredFileIsGuardedByItsHashAlone(t *testing.T) {
	for kind, name := range map[string]string{
		"file": "docs/merger.local.md", "folder": "docs/private/merger.md", "nested repository": "docs/private/nested/merger.md", "no tracked path": "merger.env",
	} {
		for where, in := range map[string]func(*project) *project{"home": func(p *project) *project { return p }, "worktree": (*project).worktree} {
			t.Run(where+"/"+kind, func(t *testing.T) {
				p := tracked(t)
				p.save(".gitignore", "*.local.md\n*.env\nprivate/\n")
				p.commit("Author", "Ignore")
				p = in(p)
				p.git("init", "-q", "docs/private/nested")
				p.save(name, "swordfish 1\n")

				a, b := p.editor(), p.editor()
				a.read(name)
				require.NoError(t, a.edit(name, false, func(text string) string { return text + "swordfish 2\n" }))
				require.NoError(t, a.write(name, "swordfish 3\n"), "its own edit is no change")
				require.ErrorContains(t, b.write(name, "swordfish 4\n"), name+", which the run has never read")

				p.save(name, "swordfish 5\n")
				require.NoError(t, a.edit(name, false, func(text string) string { return text + "swordfish 6\n" }))
				for range 2 {
					require.ErrorContains(t, a.write(name, "swordfish 7\n"), "would undo a change to "+name)
				}
				a.read(name)
				require.NoError(t, a.write(name, "swordfish 8\n"))

				assert.NotRegexp(t, "swordfish|merger", p.export())
			})
		}
	}
}

func TestIgnoredFileThatIsTrackedByNameIsADocument(t *testing.T) {
	p := repo(t)
	p.save(".gitignore", "*.local.md\n")
	p.save("docs/keys.local.md", "One.\n")
	p.track("docs", "docs/keys.local.md")
	a := p.editor()
	a.read("docs/keys.local.md")
	require.NoError(t, a.write("docs/keys.local.md", "Two.\n"))
	assert.Equal(t, a.run.ID(), p.latest("docs/keys.local.md").RunID)
}

// A carelessHome leaves a store as the first release did.
type carelessHome struct{ *worktree.Home }

func (carelessHome) Ignored(context.Context, []charter.Tracked, []charter.File) ([]charter.File, error) {
	return nil, nil
}

func TestPruneRemovesTheTextsOfIgnoredFiles(t *testing.T) {
	const name = "docs/keys.local.md"
	p := tracked(t)
	p.save(".gitignore", "*.local.md\n")
	old := p.from(p.dir)
	old.c = charter.New(p.store, &charter.Options{Home: carelessHome{p.home}})
	a := old.editor()
	p.save(name, "Soon public.\n")
	a.read(name)
	p.save(name, "swordfish 1\n")
	a.read(name)
	require.NoError(t, a.write(name, "swordfish 2\n"))
	p.save(name, "swordfish 3\n")
	require.Error(t, a.write(name, "swordfish 4\n"))
	require.Contains(t, p.export(), "swordfish")

	pruning, err := p.c.Prune(t.Context(), time.Hour, func(charter.Pruning) bool {
		require.NoError(t, p.put("docs/new.md", "Soon public.\n"))
		return true
	})
	require.NoError(t, err)
	assert.Equal(t, 3, pruning.Texts)
	assert.NotContains(t, p.export(), "swordfish")
	assert.Equal(t, "Soon public.\n", p.get("docs/new.md").Text, "a text that came into use after the plan")
	_, err = a.run.Check(t.Context())
	require.NoError(t, err)

	// With no ignored file left, a text of unknown age goes only if all is old.
	_, err = p.c.Put(t.Context(), charter.Edit{DocumentID: "docs/api.md", Text: "Refused.\n"})
	require.Error(t, err)
	for _, age := range []time.Duration{time.Hour, 0} {
		_, err = p.c.Prune(t.Context(), age, func(charter.Pruning) bool { return true })
		require.NoError(t, err)
		assert.Equal(t, age > 0, strings.Contains(p.export(), "Refused."))
	}
}

func TestNoDocumentIsCreatedBehindAFile(t *testing.T) {
	p := repo(t)
	p.save(".gitignore", "*.local.md\n")
	p.save("docs/keys.local.md", "Old.\n")
	p.save("README.md", "Old.\n")
	require.ErrorContains(t, p.put("README.md", "New.\n"), "README.md is a file that is not tracked", "with nothing tracked")

	p.track("docs")
	for _, id := range []string{"README.md", "docs/keys.local.md"} {
		require.ErrorContains(t, p.from(tempDir(t)).put(id, "New.\n"), id+" is a file that is not tracked")
		_, err := p.editor().run.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: id, Text: "New.\n"}}})
		require.ErrorContains(t, err, id+" is a file that is not tracked")
		_, err = p.c.Start(t.Context(), charter.Request{Consumer: "editor", Rewrites: []string{id}}, discard)
		require.ErrorContains(t, err, id+" is a file that is not tracked")
	}
	assert.Equal(t, []string{"docs/api.md", "docs/plan.md"}, p.ids())

	p.track("README.md")
	require.NoError(t, p.put("README.md", "New.\n"))
	assert.Equal(t, "New.\n", p.file("README.md"))
	p.untrack("README.md")
	require.NoError(t, p.put("README.md", "Newer.\n"), "a document that was given to the store")
}
