package worktree_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

func (p *project) query(q charter.CopyQuery) []charter.Copy {
	p.t.Helper()
	copies, err := p.c.Copies(p.t.Context(), q)
	require.NoError(p.t, err)
	return copies
}

// copies describes them all, as "BRANCH ID draft SPANS behind SPANS".
func (p *project) copies() []string {
	p.t.Helper()
	return lo.Map(p.query(charter.CopyQuery{}), func(c charter.Copy, _ int) string {
		return strings.Join(lo.Compact([]string{
			c.Branch, c.DocumentID, lo.Ternary(c.Created, "created", ""), lo.Ternary(c.Deleted, "deleted", ""),
			lo.Ternary(c.Draft != nil, "draft", ""), strings.Join(c.Draft, ","), lo.Ternary(c.Behind != nil, "behind", ""), strings.Join(c.Behind, ","),
		}), " ")
	})
}

// hasCopies also asks by name, which reads the files where the other asks git.
func (p *project) hasCopies(want ...string) {
	p.t.Helper()
	assert.ElementsMatch(p.t, want, p.copies())
	ids := append([]string{"docs/api.md", "docs/plan.md", "docs/new.md", "docs/ignored.md", "main.go"}, oddNames...)
	assert.Equal(p.t, p.query(charter.CopyQuery{}), p.query(charter.CopyQuery{DocumentIDs: ids}))
	assert.Empty(p.t, p.warned())
}

func (p *project) editAPI(old, with string) {
	const name = "docs/api.md"
	p.t.Helper()
	require.Contains(p.t, p.file(name), old)
	p.save(name, strings.Replace(p.file(name), old, with, 1))
}

// atEachHome gives a test the main checkout, and a worktree on the branch topic.
func atEachHome(t *testing.T, test func(t *testing.T, p, other *project)) {
	for name, home := range map[string]func(testing.TB) *project{"folder": tracked, "ref": atMain} {
		t.Run(name, func(t *testing.T) {
			p := home(t)
			test(t, p, p.worktree())
		})
	}
}

func TestCopiesAreComparedSpanBySpan(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, other *project) {
		p.hasCopies()
		other.editAPI("an hour", "a day")
		p.hasCopies("topic docs/api.md draft Auth")
		other.commit("Author", "Lengthen")
		p.editAPI("Monthly", "Weekly")
		p.commit("Author", "Shorten")
		p.hasCopies("topic docs/api.md draft Auth behind Billing")
		assert.Equal(t, other.dir, p.query(charter.CopyQuery{Worktree: other.dir})[0].Worktree)
		assert.Empty(t, p.query(charter.CopyQuery{Worktree: p.dir}))
		assert.Empty(t, p.query(charter.CopyQuery{DocumentIDs: []string{}}))

		other.editAPI("Monthly", "Yearly")
		p.hasCopies("topic docs/api.md draft Auth,Billing behind Billing")
		other.editAPI("Yearly", "Weekly")
		other.commit("Author", "Agree")
		p.hasCopies("topic docs/api.md draft Auth")
		p.git("merge", "-q", "--no-edit", "topic")
		p.hasCopies()
	})
}

func TestEachWorktreeHasItsOwnBase(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, first *project) {
		branch := func(name string) *project {
			other := p.from(tempDir(t))
			p.git("worktree", "add", "-qb", name, other.dir)
			return other
		}
		p.publish("Second.\n")
		second := branch("second")
		p.save("docs/new.md", "New.\n")
		p.commit("Author", "Add")
		third := branch("third")
		p.publish("Third.\n")
		p.hasCopies("topic docs/plan.md behind (intro),(title)", "topic docs/new.md behind (intro)",
			"second docs/plan.md behind (intro)", "second docs/new.md behind (intro)", "third docs/plan.md behind (intro)")

		// A text that is staged is a draft, even if it is another's base.
		first.git("checkout", "second", "--", "docs/plan.md")
		second.git("checkout", "main", "--", "docs")
		third.git("rm", "-q", "docs/new.md")
		p.hasCopies("topic docs/plan.md draft (intro) behind (intro)", "topic docs/new.md behind (intro)",
			"third docs/plan.md behind (intro)", "third docs/new.md deleted draft (intro)")
	})
}

func TestCreatedAndDeletedFilesAreDrafts(t *testing.T) {
	atEachHome(t, func(_ *testing.T, p, other *project) {
		other.save(".gitignore", "ignored.md\n")
		other.save("docs/ignored.md", "Private.\n")
		other.save("docs/new.md", "")
		other.remove("docs/plan.md")
		p.hasCopies("topic docs/new.md created", "topic docs/plan.md deleted draft (title)")
		other.save("docs/new.md", "New.\n")
		other.commit("Author", "Swap")
		p.hasCopies("topic docs/new.md created draft (intro)", "topic docs/plan.md deleted draft (title)")

		p.git("merge", "-q", "topic")
		other.git("reset", "-q", "--hard", "HEAD~")
		other.remove("docs/ignored.md")
		p.hasCopies("topic docs/new.md behind (intro)", "topic docs/plan.md behind (title)")
	})
}

func TestAnUncommittedEditIsTruthInAFolderAndADraftOfARef(t *testing.T) {
	for want, p := range map[string]*project{"topic docs/api.md behind Auth": tracked(t), "main docs/api.md draft Auth": atMain(t)} {
		p.worktree()
		p.editAPI("an hour", "a day")
		p.hasCopies(want)
	}
}

func TestADocumentInTheStoreHasNoCopies(t *testing.T) {
	p := tracked(t)
	p.worktree()
	p.save(".gitignore", "ignored.md\n")
	require.NoError(t, p.put("docs/ignored.md", "In the store.\n"))
	p.hasCopies()
}

func TestSettingsAndNamesChangeNoCopy(t *testing.T) {
	atEachHome(t, func(_ *testing.T, p, other *project) {
		p.contrary()
		for _, name := range oddNames {
			p.save(name, "One.\n")
		}
		p.commit("Author", "Add")
		other.git("merge", "-q", "main")
		other.save("docs/plan.md", "\ufeff"+strings.ReplaceAll(plan, "\n", "\r\n"))
		other.save("docs/new.md", "caf\xe9")
		p.hasCopies()

		for _, name := range oddNames {
			other.save(name, "Two.\r\n")
		}
		other.remove(oddNames[2])
		other.git("update-index", "--assume-unchanged", oddNames[0])
		p.hasCopies(lo.Map(oddNames, func(name string, i int) string {
			return "topic " + lo.Must(charter.CleanID(name)) + lo.Ternary(i == 2, " deleted", "") + " draft (intro)"
		})...)
	})
}

func TestAWorktreeOnNoBranchIsNamedByItsCommit(t *testing.T) {
	atEachHome(t, func(_ *testing.T, p, other *project) {
		other.git("checkout", "-q", "--detach")
		other.publish("# Plan\n")
		p.hasCopies(other.git("rev-parse", "--short=7", "HEAD") + " docs/plan.md draft (title)")

		other.git("checkout", "-q", "--orphan", "unborn")
		p.hasCopies("unborn docs/plan.md draft (title) behind (title)")
		other.commit("Author", "Unrelated")
		p.hasCopies("unborn docs/plan.md draft (title) behind (title)")
	})
}

func TestAWorktreeInNoStateToCompareIsPassedOver(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, other *project) {
		p.git("worktree", "add", "-q", "--no-checkout", "--detach", tempDir(t))
		other.publish("Theirs.\n")
		p.publish("Ours.\n")
		for _, conflict := range [][]string{{"merge", "main"}, {"merge", "--squash", "main"}, {"rebase", "main"}} {
			_, err := other.tryGit(conflict...)
			require.Error(t, err)
			p.hasCopies()
			other.git("reset", "-q", "--hard")
		}
		other.git("rebase", "--abort")
		require.NotEmpty(t, p.copies())

		require.NoError(t, os.RemoveAll(other.dir))
		p.hasCopies()
		other.save("docs/api.md", "Another project's.\n")
		other.git("init", "-q")
		p.hasCopies()
	})
}

func TestASparseWorktreeIsNoDraft(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, other *project) {
		other.git("sparse-checkout", "set", "src")
		require.NoFileExists(t, other.path("docs/api.md"))
		p.hasCopies()
	})
}

func TestARepositoryThatWasMadeBareHasNoFiles(t *testing.T) {
	p := atMain(t)
	other := p.worktree()
	p.git("config", "core.bare", "true")
	p.remove("docs")
	other.hasCopies()
}

func TestNamedCopiesTakeAtMostTwoCallsToGit(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, _ *project) {
		others := lo.Times(4, func(i int) *project {
			other := p.from(tempDir(t))
			p.git("worktree", "add", "-qb", fmt.Sprint("topic", i), other.dir)
			other.publish(fmt.Sprintln("Plan", i))
			return other
		})
		ask := func(id string, want int) func() {
			return func() {
				require.NoError(t, p.store.View(t.Context(), func(ctx context.Context, r store.Reader) error {
					copies, err := p.home.Copies(ctx, lo.Must(r.Project(ctx)).Tracked, r, charter.CopyQuery{DocumentIDs: []string{id}})
					assert.Len(t, copies, want)
					return err
				}))
			}
		}
		assert.Zero(t, gitCalls(t, ask("docs/api.md", 0)))
		assert.Equal(t, 2, gitCalls(t, ask("docs/plan.md", len(others))))
	})
}

func TestARunsCopiesAreOfWhatItReliesOn(t *testing.T) {
	atEachHome(t, func(t *testing.T, p, other *project) {
		run := p.start(charter.Request{Read: []string{"docs/api.md#Auth"}})
		other.save("docs/api.md", strings.NewReplacer("an hour", "a day", "Monthly", "Weekly").Replace(api))
		other.remove("docs/plan.md")
		copies, err := run.Copies(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []charter.Copy{{DocumentID: "docs/api.md", Worktree: other.dir, Branch: "topic", Draft: []string{"Auth"}}}, copies)
		_, err = run.Check(t.Context())
		assert.NoError(t, err, "a draft never blocks")
	})
}
