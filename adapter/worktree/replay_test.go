package worktree_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// TestReplayOfRealCommits follows a real project's history at a ref. The checkout
// that tracks it stays at the first commit, and only fetches.
func TestReplayOfRealCommits(t *testing.T) {
	commits := chartertest.History(t)
	origin := open(t, tempDir(t), chartertest.SQLite(t))
	origin.git("init", "-qb", "main")
	want := map[string]string{} // each file's SHA-256
	save := func(path, text string) {
		origin.save(path, text)
		want[path] = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	for _, e := range lo.UniqBy(lo.Flatten(commits), func(e chartertest.Edit) string { return e.Path }) {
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
