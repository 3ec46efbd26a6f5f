package worktree_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/adapter/worktree"
)

func (p *project) branch() string {
	p.t.Helper()
	checkout, _, err := worktree.Locate(p.t.Context(), p.dir)
	require.NoError(p.t, err)
	branch, err := checkout.Branch(p.t.Context())
	require.NoError(p.t, err)
	return branch
}

func TestBranch(t *testing.T) {
	p := repo(t)
	other := p.worktree()
	other.git("branch", "-m", "team/topic")
	assert.Equal(t, "main", p.branch())
	assert.Equal(t, "team/topic", other.branch())

	for _, side := range []*project{p, other} {
		side.save("docs/plan.md", side.dir)
		side.commit("Author", "Disagree")
	}
	for _, backend := range []string{"--merge", "--apply"} {
		_, err := other.tryGit("rebase", backend, "main")
		require.Error(t, err)
		assert.Equal(t, "team/topic", other.branch(), backend)
		other.git("rebase", "--abort")
	}

	other.git("switch", "-q", "--detach")
	assert.Empty(t, other.branch())
	_, err := other.tryGit("rebase", "main")
	require.Error(t, err)
	assert.Empty(t, other.branch())
}

func TestLocateAgreesWithGitOnUnusualCheckouts(t *testing.T) {
	for name, arrange := range map[string]func(*project) (root string){
		"bare":         func(p *project) string { p.git("config", "core.bare", "true"); return "" },
		"broken":       func(p *project) string { p.remove(".git/HEAD"); return "" },
		"stray folder": func(p *project) string { p.save("docs/.git/stray", ""); return p.dir },
		"moved files":  func(p *project) string { p.git("config", "core.worktree", p.path("docs")); return p.path("docs") },
		"ceiling":      func(p *project) string { p.t.Setenv("GIT_CEILING_DIRECTORIES", p.dir); return "" },
	} {
		t.Run(name, func(t *testing.T) {
			p := repo(t)
			root := arrange(p)
			checkout, ok, err := worktree.Locate(t.Context(), p.path("docs"))
			require.NoError(t, err)
			assert.Equal(t, root != "", ok)
			assert.Equal(t, root, checkout.Root)
		})
	}
}
