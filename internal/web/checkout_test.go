package web_test

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
)

// track gives the project a git repository, with docs/api.md committed and tracked.
func (p *project) track() (checkout string) {
	home, checkout := worktree.New(nil), lo.Must(filepath.EvalSymlinks(p.t.TempDir()))
	p.Charter = charter.New(p.store, &charter.Options{Home: home})
	p.git(checkout, "init", "-b", "main")
	p.save(checkout, "docs/api.md", "# API\n\n## Auth\n\nKeys.\n\n## Limits\n\nSixty.\n")
	p.git(checkout, "add", ".")
	p.git(checkout, "commit", "-m", "Describe the API")
	require.NoError(p.t, home.Track(p.t.Context(), p.Charter, checkout, "docs"))
	return checkout
}

func (p *project) git(dir string, args ...string) {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", out)
}

// save replaces a file in one step, so that no scan finds it half written.
func (p *project) save(checkout, name, text string) {
	path := filepath.Join(checkout, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(p.t, os.WriteFile(path+".tmp", []byte(text), 0o666))
	require.NoError(p.t, os.Rename(path+".tmp", path))
}

// draft changes docs/api.md in a new worktree.
func (p *project) draft(checkout string) (other string) {
	other = filepath.Join(lo.Must(filepath.EvalSymlinks(p.t.TempDir())), "shop-limits")
	p.git(checkout, "worktree", "add", "-b", "raise-limits", other)
	p.save(other, "docs/api.md", "# API\n\n## Auth\n\nKeys.\n\n## Limits\n\nNinety.\n")
	return other
}

// busyCheckout adds a draft, and a run in that worktree whose write has undone a change.
func (p *project) busyCheckout(checkout string) *charter.Run {
	ctx, other := p.t.Context(), p.draft(checkout)
	run := p.start(charter.BetweenStep, "docs/", charter.Request{Consumer: "codex", Worktree: other, Branch: "raise-limits"})
	const read, theirs, mine = "Tea.\n\nCups.\n\nSpoons.\n", "Coffee.\n\nCups.\n\nSpoons.\n", "Tea.\n\nCups.\n\nForks.\n"
	file := charter.File{Worktree: other, Path: "menu.txt"}
	p.save(other, file.Path, read)
	require.NoError(p.t, run.NoteReads(ctx, []charter.FileRead{{File: file, Content: []byte(read)}}, transport(charter.BetweenStep)))
	edits := []charter.FileEdit{{File: file, Whole: true, Apply: func(string) (string, bool) { return mine, true }}}
	lo.Must(run.Permit(ctx, edits))
	p.save(other, file.Path, mine)
	edits[0].Replaced = new(theirs)
	require.NoError(p.t, run.Settle(ctx, edits, true))
	p.edit("specs/checkout.md", "Friday", "Saturday", "Ship at the weekend")
	return run
}
