package worktree_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/charter/charter"
)

func TestAFileIsTheSameDocumentHoweverItWasSaved(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(s))
			require.NoError(t, err)
			return encoded
		}
	}
	for name, as := range map[string]func(string) string{
		"clean": strings.Clone, "CRLF": crlf, "BOM": func(s string) string { return "\ufeff" + s },
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			p := tracked(t)
			p.save("docs/api.md", as(api))
			assert.Equal(t, charter.Excerpt{DocumentID: "docs/api.md", Version: 1, Text: api}, p.get("docs/api.md"))

			writer := p.start(charter.Request{Read: []string{"docs/api.md#Auth"}, Write: []string{"docs/api.md#Auth"}})
			reader := p.start(charter.Request{Read: []string{"docs/api.md#Billing"}})
			weekly := strings.Replace(api, "Monthly", "Weekly", 1)
			p.save("docs/api.md", as(weekly))

			f, _ := reader.Check(t.Context())
			assert.Equal(t, charter.RefreshRequired, f.Status)
			f, err := writer.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "docs/api.md", Text: strings.Replace(api, "an hour", "un été", 1)}}})
			require.NoError(t, err)
			assert.Equal(t, charter.Stale, f.Status)
			assert.Equal(t, as(strings.Replace(weekly, "an hour", "un été", 1)), p.file("docs/api.md"))
			assert.Equal(t, 3, p.get("docs/api.md").Version)
		})
	}
}

func TestWritesReachOnlyWhatTheHomeHolds(t *testing.T) {
	p := repo(t)
	p.track("docs", "**/*.yaml")
	for id, isFile := range map[string]bool{
		"docs/a/b/new.md": true, "docs/:odd *.md": true, "conf/new.yaml": true,
		"docs/notes.txt": false, "docs2/new.md": false, "docs/.git/x.md": false, ".GIT/x.yaml": false, ".charter-undo-x/x.yaml": false,
	} {
		require.NoError(t, p.put(id, "New.\n"))
		assert.Equal(t, charter.Excerpt{DocumentID: id, Version: 1, Text: "New.\n"}, p.get(id))
		_, err := os.Stat(p.path(id))
		assert.Equal(t, isFile, err == nil, id)
		require.NoError(t, p.delete(id))
		assert.NoFileExists(t, p.path(id))
	}
	assert.Empty(t, p.git("status", "--porcelain", "--ignored"))
}

func TestAWriteIsARename(t *testing.T) {
	p := tracked(t)
	require.NoError(t, os.Link(p.path("docs/plan.md"), p.path("before")))
	require.NoError(t, p.put("docs/plan.md", "Ship.\n"))
	assert.Equal(t, plan, p.file("before"))
}

func TestAWriteThatCannotLandChangesNothing(t *testing.T) {
	p, outside := tracked(t), plain(t)
	p.link("docs/out", outside.path("docs"))
	p.link("docs/git", "../.git")
	p.link("docs/alias.md", "api.md")
	p.save("docs/folder.md/x.txt", "")
	for id, want := range map[string]string{
		"docs/out/api.md": "symbolic link", "docs/out/new.md": "symbolic link", "docs/git/new.md": "symbolic link",
		"docs/alias.md": "link to the document docs/api.md", "docs/folder.md": "a folder has that name", "docs/api.md/x.md": "not a folder",
		"docs/new/" + strings.Repeat("n", 300) + ".md": "cannot write",
	} {
		run := p.start(charter.Request{Attach: []string{"docs/alias.md", "docs/plan.md"}})
		_, err := run.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "docs/plan.md", Text: "Ship.\n"}, {Target: "docs/a/new.md", Text: "New.\n"}, {Target: id, Text: "New.\n"}}})
		require.ErrorContains(t, err, want, id)
		assert.Equal(t, plan, p.file("docs/plan.md"))
		assert.NoDirExists(t, p.path("docs/a"))
		assert.Equal(t, []string{"docs/alias.md", "docs/api.md", "docs/plan.md"}, p.ids())
	}
	assert.Equal(t, api, p.file("docs/api.md"))
	assert.Equal(t, api, outside.file("docs/api.md"))
	assert.NoFileExists(t, outside.path("docs/new.md"))
}

func TestAFolderThatBecomesALinkOutIsNotRead(t *testing.T) {
	p, outside := repo(t), plain(t)
	p.save("docs/deep/api.md", "Inside.\n")
	p.track("docs")
	p.link("docs/deep", outside.path("docs"))
	assert.Contains(t, p.faults()["docs/deep/api.md"], "out of the checkout")
	p.link("docs", outside.path("docs"))
	assert.Contains(t, p.faults()["docs/api.md"], "is missing")
}

func TestALinkInsideTheCheckoutStaysALink(t *testing.T) {
	p := repo(t)
	p.save("README.md", "Read.\n")
	p.link("docs/readme.md", "../README.md")
	p.track("docs")
	require.NoError(t, p.put("docs/readme.md", "Written.\n"))
	assert.Equal(t, "Written.\n", p.file("README.md"))
	require.NoError(t, p.delete("docs/readme.md"))
	assert.NoFileExists(t, p.path("docs/readme.md"))
	assert.FileExists(t, p.path("README.md"))
}

func TestALinkLeadsToNothingThatGitIgnores(t *testing.T) {
	p := repo(t)
	p.save(".gitignore", "local/\nclone/\n*.key\n")
	p.save("nested/.gitignore", ".env\n")
	p.git("init", "-q", "nested")
	p.git("init", "-q", "clone")
	targets := map[string]bool{"local/deep/a.md": false, "clone/a.md": false, "nested/.env": false, "b.key": false, "named.key": true, "nested/a.md": true, "local.md": true}
	linkTo := func(target string) string { return "docs/" + strings.ReplaceAll(target, "/", "-") + ".md" }
	for target := range targets {
		p.save(target, "Text.\n")
		p.link(linkTo(target), p.path(target))
	}
	p.track("docs", "named.key")
	for target, read := range targets {
		assert.Equal(t, read, p.faults()[linkTo(target)] == "", target)
	}
}

func TestASaveJustBeforeTheWriteIsNotLost(t *testing.T) {
	for _, id := range []string{"docs/plan.md", "docs/new.md"} {
		p := tracked(t)
		run := p.start(charter.Request{Write: []string{id, "docs/api.md"}})
		_, err := run.Submit(t.Context(), charter.Proposal{
			Writes:   []charter.Write{{Target: "docs/api.md", Text: "The run's.\n"}, {Target: id, Text: "The run's.\n"}},
			OnAccept: func(context.Context, charter.RunFreshness) error { p.save(id, "A person's.\n"); return nil },
		})
		refusal, ok := errors.AsType[*charter.RefusalError](err)
		require.True(t, ok, err)
		assert.Equal(t, charter.Conflict, refusal.Freshness.Status)
		assert.Equal(t, "A person's.\n", p.file(id))
		assert.Equal(t, api, p.file("docs/api.md"))
	}
}
