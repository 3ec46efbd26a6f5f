package receipt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/receipt"
)

// A stack is a project at a ref whose topic was cut from the branch spec, which lengthens tokens.
type stack struct {
	project
	spec checkout
}

func newStack(t *testing.T) stack {
	p := newProject(t, atRef, nil)
	p.main.git("worktree", "add", "-q", "-b", "spec", "../spec")
	s := stack{p, p.main.at("spec")}
	s.spec.change(api, hour, "two hours")
	s.topic.git("merge", "-q", "spec")
	return s
}

func (s stack) holds() bool {
	s.t.Helper()
	report, err := receipt.Check(s.t.Context(), s.topic.dir, "spec")
	require.NoError(s.t, err)
	require.NotEmpty(s.t, report.Receipts)
	return len(report.Broken()) == 0
}

// open has the run read topic's file with its own tools.
func (p project) open(run *charter.Run, id string, partial bool) {
	p.t.Helper()
	read := charter.FileRead{File: charter.File{Worktree: p.topic.dir, Path: id}, Content: []byte(p.topic.read(id)), Partial: partial}
	require.NoError(p.t, run.NoteReads(p.t.Context(), []charter.FileRead{read}, discard()))
}

func TestStackedBranchHoldsIfItsRunReadTheBasesText(t *testing.T) {
	t.Parallel()
	const added = "docs/v2.md"
	addSuccessor := func(s stack) {
		s.spec.save(added, successor)
		s.spec.commit()
		s.topic.git("merge", "-q", "spec")
	}
	for name, test := range map[string]struct {
		then  func(stack, *charter.Run)
		holds bool
	}{
		"the file":       {func(s stack, run *charter.Run) { s.open(run, api, false) }, true},
		"the ref's text": {func(stack, *charter.Run) {}, false},
		"a part":         {func(s stack, run *charter.Run) { s.open(run, api, true) }, false},
		"a part, then all": {func(s stack, run *charter.Run) {
			s.open(run, api, true)
			s.open(run, api, false)
		}, true},
		"the file, with the branch's own edit": {func(s stack, run *charter.Run) {
			s.topic.change(api, "monthly", "weekly")
			s.open(run, api, false)
		}, true},
		"the file, and then the ref's change to that section": {func(s stack, run *charter.Run) {
			s.open(run, api, false)
			s.main.change(api, hour, "a day")
			s.refresh(run)
		}, false},
		"the file, but not its successor": {func(s stack, run *charter.Run) {
			addSuccessor(s)
			s.open(run, api, false)
		}, false},
		"the file, and a successor that the ref lacks": {func(s stack, run *charter.Run) {
			addSuccessor(s)
			s.open(run, api, false)
			s.open(run, added, false)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			run := s.start(auth)
			test.then(s, run)
			s.work(run)
			assert.Equal(t, test.holds, s.holds())
			assert.Empty(t, s.topic.broken(), "at main, all of these are the branch's own edits")
		})
	}
}

func TestStackedBranchFailsWhenItsBaseChangesAgain(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	run := s.start(auth)
	s.open(run, api, false)
	trailers, err := receipt.For(t.Context(), s.c, run, s.topic.dir, &receipt.Options{Base: "spec"})
	require.NoError(t, err)
	assert.Equal(t, s.receipt(run), lines(trailers))
	s.work(run)

	s.spec.change(api, "two hours", "a day")
	assert.False(t, s.holds())
	s.topic.git("rebase", "-q", "spec")
	report, err := receipt.Check(t.Context(), s.topic.dir, "spec")
	require.NoError(t, err)
	require.Len(t, report.Broken(), 1)
	assert.Contains(t, report.Broken()[0].Changes[0].Diff, "-Tokens last two hours.\n+Tokens last a day.\n")
	s.work(run)
	assert.False(t, s.holds(), "the file has changed since the run read it")

	s.open(run, api, false)
	s.work(run)
	assert.True(t, s.holds())

	s.spec.change(api, "a day", hour)
	assert.False(t, s.holds(), "the ref's text is not what the run worked on")
	s.topic.git("rebase", "-q", "spec")
	assert.False(t, s.holds())
	s.work(run)
	assert.False(t, s.holds())
	s.open(run, api, false)
	s.work(run)
	assert.True(t, s.holds())
}

func TestOwnEditHidesNoChangeInAStackedBase(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	run := s.start(auth)
	s.topic.change(api, "monthly", "weekly")
	s.open(run, api, false)
	s.work(run)
	s.spec.change(api, "monthly", "daily")
	s.topic.git("rebase", "-q", "-Xtheirs", "spec")
	assert.False(t, s.holds())
}

func TestFileThatWasBehindIsNoDraft(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	p.main.change(api, hour, "two hours")
	run := p.start(auth)
	p.open(run, api, false)
	p.topic.git("rebase", "-q", "main")
	p.work(run)
	assert.Empty(t, p.topic.broken())
	p.main.change(api, "two hours", hour)
	assert.Len(t, p.topic.broken(), 1)
}

func TestDraftThatRestoresAnOldTextIsTheBranchsOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	p.main.change(api, hour, "two hours")
	p.topic.git("merge", "-q", "main")
	run := p.start(auth)
	p.topic.replace(api, "two hours", hour)
	p.open(run, api, false)
	p.work(run)
	assert.Empty(t, p.topic.broken())
}

func TestOwnEditHidesNoEditThatTheBaseTookBack(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"as it stands":                {"status"},
		"a rebase":                    {"rebase", "-q", "spec"},
		"a merge":                     {"merge", "-q", "--no-edit", "spec"},
		"a merge that keeps the edit": {"merge", "-q", "--no-edit", "-s", "ours", "spec"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			run := s.start(auth)
			s.topic.change(api, "monthly", "weekly")
			s.open(run, api, false)
			s.work(run)
			require.True(t, s.holds())

			s.spec.change(api, "two hours", hour)
			s.topic.git(args...)
			report, err := receipt.Check(t.Context(), s.topic.dir, "spec")
			require.NoError(t, err)
			require.Len(t, report.Broken(), 1)
			broken := report.Broken()[0]
			require.NotNil(t, broken.BrokenBy)
			assert.Equal(t, s.spec.git("rev-parse", "HEAD"), broken.BrokenBy.Commit)
			assert.Equal(t, []string{"Auth"}, broken.Changes[0].Spans)
			s.work(run)
			assert.False(t, s.holds())

			s.topic.commit(lines(report.Acks))
			assert.True(t, s.holds())
		})
	}
}

func TestBranchsOwnDraftIsNoEditThatTheBaseTookBack(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(project){
		"an old text, restored within a merge": func(p project) {
			p.topic.change("src/main.go", "main", "other")
			p.topic.git("merge", "-q", "--no-commit", "main")
			p.topic.change(api, "two hours", hour)
		},
		"a conflict settled for the branch": func(p project) {
			p.topic.change(api, hour, "ten minutes")
			p.topic.git("merge", "-q", "--no-edit", "-Xours", "main")
		},
		"an edit of that section, while behind": func(p project) { p.topic.change(api, "never logged", "logged") },
		"an edit of another, while behind":      func(p project) { p.topic.change(api, "monthly", "weekly") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, atRef, nil)
			p.main.change(api, hour, "two hours")
			prepare(p)
			run := p.start(auth)
			p.open(run, api, false)
			p.work(run)
			assert.Empty(t, p.topic.broken())

			p.main.change(api, "Read and write", "Read")
			assert.Equal(t, []string{api}, p.topic.broken())
		})
	}
}
