package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/testkit/pgtest"
)

func TestAnExportFileIsPrivateAndWhole(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "backup.jsonl")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o644))
	writeThen := func(outcome error) error {
		return writeWhole(path, func(w io.Writer) error {
			lo.Must(io.WriteString(w, "new"))
			return outcome
		})
	}

	assert.ErrorContains(t, writeThen(errors.New("the disk is full")), "backup.jsonl was not written: the disk is full")
	assert.Equal(t, "old", string(lo.Must(os.ReadFile(path))))
	assert.Len(t, lo.Must(os.ReadDir(dir)), 1)

	require.NoError(t, writeThen(nil))
	assert.Equal(t, "new", string(lo.Must(os.ReadFile(path))))
	if runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), lo.Must(os.Stat(path)).Mode())
	}
}

func TestExportKnowsTheStoreByAnyName(t *testing.T) {
	s := seeded(t)
	require.NoError(t, os.Link(s.storePath(), filepath.Join(s.dir, "link")))
	assert.Contains(t, s.call("export", "link").stderr, "the store itself")

	appended := lo.Must(os.OpenFile(s.storePath(), os.O_WRONLY|os.O_APPEND, 0))
	cmd := s.command("charter", "export")
	cmd.Stdout = appended
	assert.Contains(t, finish(cmd).stderr, "the store itself")
	require.NoError(t, appended.Close())
	s.ok("verify")
}

func TestAProjectMovesToPostgresAndToAnotherFolder(t *testing.T) {
	s, url := newSandbox(t), pgtest.URL(t)
	s.save("old/docs/api.md", "# API\n")
	old, moved := s.in("old"), s.in("moved")
	old.ok("init", "docs")
	old.ok("subscribe", "agent", "docs/")
	run := old.start()
	old.ok("export", "backup.jsonl")
	require.NoError(t, os.Rename(old.dir, moved.dir))

	moved.ok("import", "backup.jsonl", "--store", url)
	moved.env = append(moved.env, storeVariable+"="+url)
	assert.Equal(t, string(lo.Must(os.ReadFile(filepath.Join(moved.dir, "backup.jsonl")))), moved.ok("export"))
	assert.Contains(t, moved.call("ls").stderr, "is missing")
	moved.ok("untrack", "docs")
	moved.ok("init", "docs")
	assert.Contains(t, moved.ok("submit", run, "--put", "docs/api.md="+moved.save("new.md", "# New\n"), "--json"), `"docs/api.md":2`)
	assert.Equal(t, "# New\n", string(lo.Must(os.ReadFile(filepath.Join(moved.dir, "docs", "api.md")))))
}
