package resident_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const agentsText = "# Agents\n\nRun the tests.\n"

// tracking returns a project that tracks a path of a folder with AGENTS.md and docs/api.md.
func tracking(t *testing.T, path string) (c *charter.Charter, dir string) {
	t.Helper()
	dir, home := t.TempDir(), worktree.New(nil)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "docs"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "docs", "api.md"), []byte("Use tokens.\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "AGENTS.md"), []byte(agentsText), 0o600))
	c = charter.New(chartertest.SQLite(t), &charter.Options{Home: home})
	require.NoError(t, home.Track(t.Context(), c, dir, path))
	lo.Must(c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "agent", DocumentSelector: "**"}))
	return c, dir
}

func TestATrackedFileIsRefusedUntouched(t *testing.T) {
	for _, path := range []string{".", "AGENTS.md", "*.md"} {
		c, dir := tracking(t, path)
		file := &resident.File{Path: filepath.Join(dir, "AGENTS.md")}
		_, err := resident.Start(t.Context(), c, charter.Request{Consumer: "agent"}, file)
		require.ErrorContains(t, err, "the tracked document AGENTS.md")
		assert.Equal(t, agentsText, string(lo.Must(os.ReadFile(file.Path))))
	}
}

func TestANewFileUnderATrackedFolderDoesNotFeedBack(t *testing.T) {
	c, dir := tracking(t, "docs")
	r, err := resident.Start(t.Context(), c, charter.Request{Consumer: "agent"}, resident.File{Path: filepath.Join(dir, "docs", "NEW.md")})
	require.NoError(t, err)
	_, err = r.Refresh(t.Context(), nil)
	require.ErrorContains(t, err, "the tracked document docs/NEW.md")
	assert.Len(t, lo.Must(c.History(t.Context(), "docs/NEW.md", 0, 0)), 1)
}

func TestAFileBesideTheTrackedOnesFollowsThem(t *testing.T) {
	c, dir := tracking(t, "docs")
	// A document of the store may have the file's name, and be another thing.
	file := resident.File{Path: filepath.Join(dir, "AGENTS.md")}
	require.NoError(t, os.Remove(file.Path))
	lo.Must(c.Put(t.Context(), charter.Edit{DocumentID: "AGENTS.md", Text: agentsText}))
	require.NoError(t, os.WriteFile(file.Path, []byte(agentsText), 0o600))
	r, err := resident.Start(t.Context(), c, charter.Request{Consumer: "agent"}, file)
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "docs", "api.md"), []byte("Use certificates.\n"), 0o600))
	require.NotNil(t, lo.Must(r.Refresh(t.Context(), nil)))
	assert.Contains(t, lo.Must(file.Load(t.Context())), "Use certificates.")
	assert.Nil(t, lo.Must(r.Refresh(t.Context(), nil)))
}
