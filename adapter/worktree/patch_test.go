package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/charter/charter"
)

// refused returns a run whose proposal was refused, at any home, for touching what it may not.
func (p *project) refused(writes ...charter.Write) *charter.Run {
	p.t.Helper()
	run := p.start(charter.Request{Write: []string{"docs/", "notes.md"}})
	_, err := run.Submit(p.t.Context(), charter.Proposal{Writes: writes, Touched: []string{"main.go"}})
	require.ErrorAs(p.t, err, new(*charter.RefusalError))
	return run
}

func (p *project) apply(run *charter.Run) charter.Patch {
	p.t.Helper()
	patch, err := run.Patch(p.t.Context())
	require.NoError(p.t, err)
	file := filepath.Join(p.t.TempDir(), "patch")
	require.NoError(p.t, os.WriteFile(file, []byte(patch.Text), 0o600))
	assert.NotContains(p.t, p.git("apply", "--whitespace=nowarn", file), "warning")
	return patch
}

func TestAPatchKeepsEachFileAsItWasSaved(t *testing.T) {
	utf16 := func(text string) string {
		return lo.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	}
	type file struct{ before, text, after string }
	files := map[string]file{
		"docs/crlf.md":     {"One.\r\nTwo.\r\n", "One.\n2\n", "One.\r\n2\r\n"},
		"docs/mixed.md":    {"One.\r\nTwo.\nThree.\n", "One.\nTwo.\n3\n", "One.\r\nTwo.\n3\n"},
		"docs/bom.md":      {"\ufeffOne.\n", "1\n", "\ufeff1\n"},
		"docs/utf16.md":    {utf16("One.\r\nTwo.\r\n"), "One.\n2\n", utf16("One.\r\n2\r\n")},
		"docs/unended.md":  {"One.\nTwo.", "One.\n2", "One.\n2"},
		"docs/ended.md":    {"One.", "One.\n", "One.\n"},
		"docs/emptied.md":  {"One.\n", "", ""},
		"docs/filled.md":   {"", "One.\n", "One.\n"},
		"docs/markings.md": {"-- a\n", "++ b\n\\ c\n", "++ b\n\\ c\n"},
	}
	for _, name := range oddNames {
		files[name] = file{"One.\n", "1\n", "1\n"}
	}
	atEachHome(t, func(t *testing.T, p, other *project) {
		for name, f := range files {
			p.save(name, f.before)
		}
		p.commit("Author", "Add")
		other.git("merge", "-q", "main")
		patch := other.apply(p.refused(lo.MapToSlice(files, func(name string, f file) charter.Write { return charter.Write{Target: name, Text: f.text} })...))
		assert.Len(t, patch.DocumentIDs, len(files))
		for name, f := range files {
			assert.Equal(t, f.after, other.file(name), name)
		}
	})
}

func TestAPatchCreatesAndDeletesFiles(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, other *project) {
		p.save("docs/was empty.md", "")
		require.NoError(t, os.Chmod(p.path("docs/plan.md"), 0o755))
		p.commit("Author", "Add")
		other.git("merge", "-q", "main")
		patch := other.apply(p.refused(
			charter.Write{Target: "docs/a/new one.md", Text: "New."}, charter.Write{Target: "docs/empty one.md"}, charter.Write{Target: "notes.md", Text: "Stored.\n"},
			charter.Write{Target: "docs/plan.md", Delete: true}, charter.Write{Target: "docs/was empty.md", Delete: true},
		))
		assert.Equal(t, []string{"notes.md"}, patch.InStore)
		assert.Equal(t, "New.", other.file("docs/a/new one.md"))
		assert.Empty(t, other.file("docs/empty one.md"))
		for _, name := range []string{"docs/plan.md", "docs/was empty.md", "notes.md"} {
			assert.NoFileExists(t, other.path(name))
		}
	})
}

func TestAPatchAppliesWhereGitConvertsLineEnds(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, other *project) {
		p.contrary()
		other.remove("docs")
		other.git("checkout", "docs")
		other.apply(p.refused(charter.Write{Target: "docs/plan.md", Text: "# Plan\n\nShip.\n"}))
		assert.Equal(t, "# Plan\r\n\r\nShip.\r\n", other.file("docs/plan.md"))
	})
}

func TestAPatchUndoesNoLaterChange(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, other *project) {
		spans := p.refused(charter.Write{Target: "docs/api.md#Auth", Text: "## Auth\n\nTokens last a day.\n"}, charter.Write{Target: "docs/api.md#@status", Text: "status: draft\n"})
		whole := p.refused(charter.Write{Target: "docs/api.md", Text: strings.Replace(api, "an hour", "a week", 1)})
		p.editAPI("Monthly", "Weekly")
		p.commit("Author", "Bill weekly")
		_, err := whole.Refresh(t.Context(), discard, nil)
		require.NoError(t, err)

		other.git("merge", "-q", "main")
		other.apply(whole)
		assert.Equal(t, strings.NewReplacer("an hour", "a week", "Monthly", "Weekly").Replace(api), other.file("docs/api.md"))
		other.git("checkout", "docs")
		other.apply(spans)
		assert.Equal(t, "---\nstatus: draft\n---\n"+strings.NewReplacer("an hour", "a day", "Monthly", "Weekly").Replace(api), other.file("docs/api.md"))

		other.commit("Author", "Apply")
		p.git("merge", "-q", "topic")
		patch, err := spans.Patch(t.Context())
		require.NoError(t, err)
		assert.Empty(t, patch.Text)
		_, err = whole.Patch(t.Context())
		assert.ErrorContains(t, err, "docs/api.md has changed since")
	})
}

func TestAPatchOutlastsTheRunButNotItsOwnLaterWrite(t *testing.T) {
	p := tracked(t)
	run := p.refused(charter.Write{Target: "docs/plan.md", Text: "First try.\n"}, charter.Write{Target: "docs/new.md", Text: "New.\n"})
	_, err := run.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "docs/plan.md", Text: "Second try.\n"}}, Done: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"docs/new.md"}, p.apply(run).DocumentIDs)
	assert.Equal(t, "Second try.\n", p.file("docs/plan.md"))
}

func TestWhatGivesNoPatchSaysWhy(t *testing.T) {
	p := atMain(t)
	p.link("docs/link.md", "plan.md")
	p.commit("Author", "Link")
	for why, run := range map[string]*charter.Run{
		"no proposal refused":        p.start(charter.Request{}),
		"no write to a tracked file": p.refused(charter.Write{Target: "notes.md", Text: "Stored.\n"}),
		"symbolic link":              p.refused(charter.Write{Target: "docs/link.md", Text: "Mine.\n"}),
	} {
		_, err := run.Patch(t.Context())
		assert.ErrorContains(t, err, why)
	}
}
