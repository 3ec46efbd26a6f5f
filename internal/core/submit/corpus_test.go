package submit_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
)

// ample is a budget that cuts nothing of the corpus.
const ample = 16 << 20

func decoded(saved string) string { return lo.Must(charter.Decode([]byte(saved))) }

func TestRealForksEndAsGitWouldHaveThem(t *testing.T) {
	type outcome struct{ gitMerges, charterMerges bool }
	counts := map[outcome]int{}
	p, dir := fixture.Empty(t, chartertest.SQLite(t)), t.TempDir()
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "doc.md"})
	for n, fork := range chartertest.Forks(t) {
		p.Save("doc.md", fork.Base)
		a := p.MustStart(charter.Request{Budget: ample})
		p.Save("doc.md", fork.Ours)
		status := a.Write("doc.md", fork.Theirs)
		require.False(t, status.Accepted(), "fork %d", n)
		require.Equal(t, decoded(fork.Ours), p.Text("doc.md"), "fork %d", n)

		byGit, gitMerges := mergeFile(t, dir, fork)
		if counts[outcome{gitMerges, status != charter.Conflict}]++; status != charter.Conflict {
			require.Equal(t, charter.Fresh, a.MustApplyRebase(), "fork %d", n)
			require.Equal(t, byGit, p.Text("doc.md"), "fork %d", n)
		}
	}
	both, onlyGit := counts[outcome{true, true}], counts[outcome{true, false}]
	t.Logf("%d merged as by git, %d only by git, %d by neither", both, onlyGit, counts[outcome{}])
	assert.Less(t, onlyGit*100, both, "needless conflicts")
}

func mergeFile(t *testing.T, dir string, fork chartertest.Fork) (merged string, clean bool) {
	for name, saved := range map[string]string{"ours": fork.Ours, "base": fork.Base, "theirs": fork.Theirs} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(decoded(saved)), 0o600))
	}
	out, err := exec.CommandContext(t.Context(), "git", "-C", dir, "merge-file", "-p", "ours", "base", "theirs").Output()
	if _, conflicts := errors.AsType[*exec.ExitError](err); !conflicts {
		require.NoError(t, err)
	}
	return string(out), err == nil
}

func TestRealCommitsArriveAsSmallRefreshes(t *testing.T) {
	var refreshes, documents int
	commits := chartertest.History(t)
	for _, edits := range commits {
		p := fixture.Empty(t, chartertest.SQLite(t))
		p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**"})
		for _, e := range edits {
			p.Save(e.Path, e.Old)
		}
		a := p.MustStart(charter.Request{Budget: ample})
		for _, e := range edits {
			p.Save(e.Path, e.New)
		}
		news := a.News()
		refreshes += len(news)
		for _, e := range edits {
			documents += len(e.New)
			for _, added := range lo.Without(strings.Split(decoded(e.New), "\n"), strings.Split(decoded(e.Old), "\n")...) {
				require.Contains(t, news, added, e.Path)
			}
		}
	}
	t.Logf("%d refreshes took %.1f%% of the size of their documents", len(commits), 100*float64(refreshes)/float64(documents))
	assert.Less(t, refreshes, documents/8)
}
