package worktree_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/chartertest"
)

// An edit names its two texts in the corpus's folder of blobs.
type edit struct{ Path, Old, New string }

// TestReplayOfRealCommits follows a real project's history at a ref. The checkout
// that tracks it stays at the first commit, and only fetches.
func TestReplayOfRealCommits(t *testing.T) {
	corpus := os.Getenv("CHARTER_CORPUS")
	if corpus == "" {
		t.Skip("set CHARTER_CORPUS to a folder with history.jsonl and blobs/")
	}
	read := func(name ...string) []byte {
		content, err := os.ReadFile(filepath.Join(corpus, filepath.Join(name...)))
		require.NoError(t, err)
		return content
	}
	var commits [][]edit
	for line := range bytes.Lines(read("history.jsonl")) {
		var commit struct{ Changes []edit }
		require.NoError(t, json.Unmarshal(line, &commit))
		commits = append(commits, commit.Changes)
	}

	origin := open(t, tempDir(t), chartertest.SQLite(t))
	origin.git("init", "-qb", "main")
	want := map[string]string{} // each file's SHA-256
	save := func(path, blob string) {
		origin.save(path, string(read("blobs", blob)))
		want[path] = fmt.Sprintf("%x", sha256.Sum256(read("blobs", blob)))
	}
	for _, e := range lo.UniqBy(lo.Flatten(commits), func(e edit) string { return e.Path }) {
		save(e.Path, e.Old)
	}
	origin.commit("Founder", "Start")
	p := origin.clone()
	p.trackRef("origin/main", ".")

	for n, edits := range commits {
		for _, e := range edits {
			save(e.Path, e.New)
		}
		author := fmt.Sprint("Author ", n)
		commit := origin.commit(author, "Edit")
		p.git("fetch", "-q")

		// Verify holds each stored text to its hash.
		got := lo.SliceToMap(p.documents(), func(d charter.Document) (string, string) { return d.ID, d.SHA256 })
		require.Equal(t, want, got, "after commit %d", n)
		for _, e := range edits {
			v := p.latest(e.Path)
			require.Equal(t, []string{author, commit}, []string{v.Actor, v.Commit}, e.Path)
		}
	}
	verified, err := p.c.Verify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, len(want)+len(lo.Flatten(commits)), verified.Versions)
	assert.Empty(t, p.warned())
	t.Logf("%d commits, %d documents, %d versions, %d problems", len(commits), verified.Documents, verified.Versions, len(verified.Problems))
}
