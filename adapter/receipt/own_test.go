package receipt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func (p project) shorten(run *charter.Run) {
	p.write(run, api, strings.Replace(p.topic.read(api), hour, "ten minutes", 1))
}

func TestOwnEditsOfTheVerySection(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		track home
		work  func(project) *charter.Run
	}{
		"a draft": {atRef, func(p project) *charter.Run {
			p.topic.replace(api, hour, "ten minutes")
			return p.start(auth)
		}},
		"a draft beside a folder": {inMain, func(p project) *charter.Run {
			p.topic.replace(api, hour, "ten minutes")
			return p.start(auth)
		}},
		"the run's write": {inTopic, func(p project) *charter.Run {
			run := p.start(auth)
			p.shorten(run)
			return run
		}},
		"the run's write, touched up": {inTopic, func(p project) *charter.Run {
			run := p.start(auth)
			p.shorten(run)
			p.topic.replace(api, "ten", "10")
			return run
		}},
		"an earlier commit, and the run's write": {inTopic, func(p project) *charter.Run {
			p.topic.change(api, hour, "about one hour")
			run := p.start(auth)
			p.shorten(run)
			return run
		}},
		"a person's edit, not yet committed": {inTopic, func(p project) *charter.Run {
			run := p.start(auth)
			p.topic.replace(api, hour, "ten minutes")
			p.refresh(run)
			return run
		}},
		"a new successor": {inTopic, func(p project) *charter.Run {
			p.topic.save("docs/v2.md", successor)
			return p.start(auth)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, test.track, nil)
			run := test.work(p)
			p.topic.commit(p.receipt(run))
			assert.Empty(t, p.topic.broken())

			p.main.change(api, "monthly", "weekly")
			p.topic.git("rebase", "-q", "main")
			assert.Empty(t, p.topic.broken())

			p.main.change(api, "never logged", "logged")
			assert.Equal(t, []string{auth}, p.topic.broken())
			p.topic.git("rebase", "-q", "main")
			p.topic.commit(p.receipt(run))
			broken := p.topic.check().Broken()
			require.Len(t, broken, 1, "git merged the two, and the run has not seen that")
			assert.Contains(t, broken[0].Changes[0].Diff, "+They are logged.")

			p.refresh(run)
			p.topic.commit(p.receipt(run))
			assert.Empty(t, p.topic.broken())
		})
	}
}

func TestBranchAddsAndDeletesMatches(t *testing.T) {
	t.Parallel()
	p := newProject(t, inTopic, nil)
	run := p.start("docs/")
	p.write(run, "docs/mine.md", "# Mine\n")
	p.topic.save("docs/theirs.md", "# Theirs\n")
	p.topic.git("rm", "-q", "docs/plan.md")
	p.refresh(run)
	p.topic.commit(p.receipt(run))
	assert.Empty(t, p.topic.broken())

	p.main.save("docs/new.md", "# New\n")
	p.main.commit()
	p.topic.git("rebase", "-q", "main")
	p.topic.commit(p.receipt(run))
	assert.Len(t, p.topic.broken(), 1)
}

func TestUndoingTheTrunksChangeIsNoOwnEdit(t *testing.T) {
	t.Parallel()
	for name, undo := range map[string]func(project, *charter.Run){
		"a soft reset": func(p project, _ *charter.Run) { p.topic.git("reset", "--soft", "main") },
		"a conflict settled for the branch": func(p project, run *charter.Run) {
			p.shorten(run)
			p.topic.commit()
			p.topic.git("rebase", "-q", "-Xtheirs", "main")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, inTopic, nil)
			run := p.start(auth)
			p.main.change(api, hour, "two hours")
			undo(p, run)
			p.topic.commit(p.receipt(run))
			assert.Equal(t, []string{auth}, p.topic.broken())
		})
	}
}

func TestOwnEditThatReachedTheBaseIsNoChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	p.topic.replace(api, hour, "ten minutes")
	p.rely(auth)
	p.main.git("cherry-pick", "topic")
	assert.Empty(t, p.topic.broken())
	p.main.change(api, "Read and write", "Read")
	assert.Equal(t, []string{auth}, p.topic.broken())
}

func TestCopyOfTheBasesChangeInTheSameSecondIsNoOwnEdit(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	run := p.start(auth)
	before := *p.main.clock
	p.main.change(api, hour, "two hours")
	*p.main.clock = before
	p.topic.replace(api, hour, "two hours")
	p.topic.commit(p.receipt(run))
	assert.Equal(t, []string{auth}, p.topic.broken())
}

func TestOwnEditsWithNoTrunkToBeFound(t *testing.T) {
	t.Parallel()
	p := newProject(t, inTopic, nil)
	p.topic.change(api, hour, "ten minutes")
	p.main.git("branch", "-m", "main", "develop")
	p.rely(auth)
	p.main.git("branch", "-m", "develop", "main")
	p.topic.change(api, "ten", "five")
	p.main.change(api, "monthly", "weekly")
	assert.Empty(t, p.topic.broken())

	p.main.change(api, "never logged", "logged")
	assert.Equal(t, []string{auth}, p.topic.broken())
	p.topic.git("merge", "-q", "--no-edit", "main")
	assert.Equal(t, []string{auth}, p.topic.broken())
}

func TestStackedBranch(t *testing.T) {
	t.Parallel()
	p := newProject(t, inTopic, nil)
	p.topic.change(api, hour, "ten minutes")
	p.topic.git("branch", "parent")
	p.rely(auth)
	p.main.git("merge", "-q", "parent")
	assert.Empty(t, p.topic.broken())
}

func TestTextThatWasNeverMergedDoesNotHold(t *testing.T) {
	t.Parallel()
	p := newProject(t, inMain, nil)
	p.main.replace(api, hour, "two hours")
	p.rely(auth)
	assert.Equal(t, []string{auth}, p.topic.broken())
	p.main.commit()
	assert.Empty(t, p.topic.broken())
}
