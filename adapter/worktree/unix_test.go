//go:build unix

package worktree_test

import (
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWriteKeepsModeAndOwner(t *testing.T) {
	p := tracked(t)
	file := p.path("docs/plan.md")
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
		require.NoError(t, os.Chown(file, owner, -1))
	}
	for _, mode := range []fs.FileMode{0o600, 0o775, 0o444} {
		require.NoError(t, os.Chmod(file, mode))
		require.NoError(t, p.put("docs/plan.md", mode.String()))
		info, err := os.Stat(file)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
		assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid)
	}
}

func TestANamedPipeIsAFault(t *testing.T) {
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		p.save("docs/loose.md", "Not in git.\n")
		p.track("docs")
		for _, id := range []string{"docs/api.md", "docs/loose.md"} {
			p.remove(id)
			require.NoError(t, syscall.Mkfifo(p.path(id), 0o666))
			assert.Contains(t, p.faults()[id], "not a regular file")
		}
	})
}

func TestPermissionsDeleteNothing(t *testing.T) {
	if os.Getuid() == 0 {
		t.Log("permissions do not bind root, so a loop of links stands in for them")
		p := tracked(t)
		p.link("docs/api.md", "api.md")
		assert.Contains(t, p.faults()["docs/api.md"], "links")
		return
	}
	p := repo(t)
	p.save("docs/deep/loose.md", "Not in git.\n")
	p.fill(40, 100)
	p.track("docs")
	for name, mode := range map[string]fs.FileMode{"docs/api.md": 0, "docs/deep": 0, ".git": 0o555, "docs/00": 0o555} {
		require.NoError(t, os.Chmod(p.path(name), mode))
		t.Cleanup(func() { assert.NoError(t, os.Chmod(p.path(name), 0o755)) })
	}
	p.home.Later()
	assert.Contains(t, p.faults()["docs/api.md"], "permission denied")
	assert.Contains(t, p.faults()["docs/deep/loose.md"], "permission denied")
	require.ErrorContains(t, p.put("docs/00/0.md", "New.\n"), "permission denied")
	require.NoError(t, p.put("docs/plan.md", "Ship.\n"))
	assert.Len(t, p.ids(), 43)
}

func TestNamesThatCannotBeIDsAreWarnedOf(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse or merge some of these names")
	}
	inAndOutsideGit(t, func(t *testing.T, p *project) {
		for _, name := range []string{"docs/a\nb.md", "docs/a\\b.md", "docs/\xff.md", "docs/a.md#b.md", "docs/e\u0301.md", "docs/\u00e9.md", "docs/API.md"} {
			p.save(name, name[len("docs/"):][:1]+"\n")
		}
		p.save("docs/\u00e9.md", "Composed.\n")
		p.track("docs")
		for _, want := range []string{"control character", "backslash", "UTF-8", "span", "another file has the id", "only by case"} {
			assert.Contains(t, p.warned(), want)
		}
		assert.Len(t, p.ids(), 3)
		assert.Equal(t, "Composed.\n", p.get("docs/\u00e9.md").Text)
		locks := p.store.locks.Load()
		p.sync()
		assert.Equal(t, locks, p.store.locks.Load())
	})
}
