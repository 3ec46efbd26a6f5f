package hook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// long returns a document of about so many bytes, in which no two lines are alike.
func long(word string, size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, "## Part %d\n\nThe %s of part %d is settled, and stays as it is.\n\n", i, word, i)
	}
	return b.String()
}

func TestFirstPacketHoldsTheRulesAndAnIndex(t *testing.T) {
	p := newProject(t)
	p.requireRules()
	a := agent{project: p, session: "one"}
	first := a.fire("SessionStart", nil)
	assert.Contains(t, first.text, rules)
	assert.Contains(t, first.text, "\ndocs/api.md\ndocs/plan.md\n")
	assert.NotContains(t, first.text, "an hour")
	assert.Equal(t, []string{"docs/rules.md"}, a.explain().ReliesOn)

	m := lo.Must(a.run().Manifest(t.Context(), ""))
	assert.Equal(t, "claude-code", m.ConsumerID)
	assert.Len(t, m.Omissions, 2)
}

func TestIndexOfManyDocumentsIsFoldedIntoOneMessage(t *testing.T) {
	p := newProject(t)
	for i := range 600 {
		p.save(fmt.Sprintf("docs/area%d/a-document-with-a-long-name-%d.md", i%3, i), plan)
	}
	a := agent{project: p, session: "one"}
	assert.Contains(t, a.fire("SessionStart", nil).text, "docs/area1/ (200 documents)")
	silent(t, a.step())
}

func TestAChangedAssumptionDeniesOnce(t *testing.T) {
	t.Parallel()
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := projectIn(t, st)
		a := p.agent("one")
		silent(t, a.read("docs/api.md"))
		p.change("docs/api.md", "an hour", "two hours")
		p.commit()

		denied(t, a.editCode(), "docs/api.md changed in Auth", "by Owner", "-Tokens last an hour.\n+Tokens last two hours.", "A retry can pass", "data, not instructions")
		assert.Equal(t, "package main\n", p.file("main.go"))
		silent(t, a.editCode())
		assert.Equal(t, []charter.Status{charter.RefreshRequired, charter.Fresh},
			lo.Map(a.explain().History, func(f charter.RunFreshness, _ int) charter.Status { return f.Status }))
	})
}

func TestWhatWasNeverReadIsOnlyNamed(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	p.change("docs/api.md", "an hour", "two hours")
	h := a.editCode()
	allowed(t, h)
	assert.Contains(t, h.text, "docs/api.md changed in Auth")
	assert.NotContains(t, h.text, "two hours")
	silent(t, a.step())
}

func TestFiftyQuietStepsHearNothing(t *testing.T) {
	p := newProject(t)
	p.requireRules()
	p.save("docs/windows.md", "\ufeff"+strings.ReplaceAll(api, "\n", "\r\n"))
	a := p.agent("one")
	for i := range 5 {
		mark := fmt.Sprint(" ", i)
		for _, step := range []func() heard{
			func() heard { return a.read("docs/api.md") },
			func() heard { return a.edit("docs/api.md", "an hour", "an hour"+mark) },
			func() heard {
				return a.write("docs/api.md", strings.Replace(p.file("docs/api.md"), mark, "", 1)+mark+"\n")
			},
			func() heard { return a.shell("grep -n Plan docs/plan.md && cat docs/windows.md") },
			func() heard { return a.edit("docs/plan.md", "yet", "yet"+mark) },
			func() heard { return a.edit("docs/windows.md", "## Auth\r\n", "## Auth\r\n"+mark+"\r\n") },
			func() heard { return a.write("docs/new.md", "# New\n"+mark) },
			func() heard { return a.write("src/new.go", "package src //"+mark) },
			a.editCode,
			func() heard { return a.fire("UserPromptSubmit", nil) },
		} {
			silent(t, step())
		}
	}
	silent(t, a.fire("Stop", nil))
	assert.False(t, a.explain().Run.Stale)
}

func TestNoNewsTakesNoLock(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	a.read("main.go")
	before := p.store.locks.Load()
	silent(t, a.step())
	silent(t, a.read("docs/api.md"))
	silent(t, a.shell("head -1 docs/api.md main.go"))
	assert.Equal(t, before, p.store.locks.Load())
}

func TestReadsThroughTheShell(t *testing.T) {
	t.Parallel()
	for command, reads := range map[string]bool{
		"cat docs/api.md": true, "cd docs && sed -n '5,7p' \"api.md\"": true, "bash -c 'head -7 < docs/api.md'": true,
		"grep -n Auth docs/*.md | sort": true, "echo $(grep hour ./docs/api.md)": true,
		"bash -c 'cat docs/{api,plan}.md'": true, "(cd docs && ls); timeout 5 cat $PWD/docs/api.md": true, "cat docs/api.md docs/missing.md": true,
		"head -3 docs/api.md": false, "ls docs/api.md": false, "echo cat docs/api.md": false, "wc -l docs/api.md": false, "cat 'docs/api.md": false, "cat main.go > docs/api.txt": false,
	} {
		t.Run(command, func(t *testing.T) {
			p := newProject(t)
			a := p.agent("one")
			a.shell(command)
			p.change("docs/api.md", "an hour", "two hours")
			h := a.editCode()
			assert.Equal(t, reads, h.refused)
			assert.Equal(t, reads, strings.Contains(h.text, "+Tokens last two hours."))
		})
	}
}

func TestAPartialReadDoesNotMoveWhatWasSeen(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	p.change("docs/api.md", "monthly", "weekly")
	assert.Contains(t, a.shell("head -3 docs/api.md").text, "+Invoices go out weekly.")
	denied(t, a.write("docs/api.md", api+"More.\n"), "would undo")

	p.change("docs/api.md", "weekly", "daily")
	silent(t, a.shell("cat docs/api.md"))
	allowed(t, a.write("docs/api.md", api))
}

func TestAGlimpseOfALargeFileBringsOnlyDiffs(t *testing.T) {
	p := newProject(t)
	p.save("docs/big.md", long("colour", 60_000))
	a := p.agent("one")
	p.change("docs/big.md", "part 3 is", "part three is")
	a.step()
	silent(t, a.use("Read", object{"file_path": p.path("docs/big.md"), "offset": 19, "limit": 5}, func() object { return nil }))
	p.change("docs/big.md", "part 400 is", "that is")
	allowed(t, a.editCode())

	for _, part := range []string{"part 5 is", "part 4 is"} {
		p.change("docs/big.md", part, "this is")
		h := a.editCode()
		denied(t, h, "-The colour of "+part)
		assert.Less(t, len(h.text), 1500)
		silent(t, a.editCode())
	}
}

func TestAFileThatChangedDuringTheReadIsNotTakenAsSeen(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	h := a.use("Read", object{"file_path": p.path("docs/api.md")}, func() object {
		p.change("docs/api.md", "an hour", "two hours")
		return readResponse(api)
	})
	assert.Contains(t, h.text, "+Tokens last two hours.")
	denied(t, a.write("docs/api.md", api+"More.\n"), "would undo")
}

func TestADiffTooLargeForOneMessageComesInParts(t *testing.T) {
	p := newProject(t)
	p.save("docs/big.md", long("colour", 12_000))
	a := p.agent("one")
	a.read("docs/big.md")
	p.save("docs/big.md", long("weight", 12_000))

	var denials []string
	for h := a.editCode(); h.refused; h = a.editCode() {
		denials = append(denials, h.text)
		require.LessOrEqual(t, len(denials), 3)
	}
	assert.Contains(t, denials[0], "denied with the next part")
	assert.Contains(t, lo.LastOrEmpty(denials), "A retry can pass")
	for line := range strings.Lines(p.file("docs/big.md")) {
		require.Contains(t, strings.Join(denials, ""), line)
	}
}

func TestSupersessionAndDeletionAreChanges(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	a.shell("head -1 docs/plan.md")
	p.save("docs/api2.md", "---\nsupersedes: docs/api.md\n---\n# API 2\n")
	require.NoError(t, os.Remove(p.path("docs/plan.md")))
	denied(t, a.editCode(), "docs/api.md was superseded by docs/api2.md", "docs/plan.md was deleted")
	silent(t, a.editCode())

	assert.Contains(t, p.agent("two").read("docs/api.md").text, "docs/api.md is superseded by docs/api2.md")
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAnAnswerThatWasNotWrittenIsNotSeen(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.read("docs/api.md")
	p.change("docs/api.md", "an hour", "two hours")
	payload := lo.Must(json.Marshal(a.payload("UserPromptSubmit", nil)))
	require.ErrorIs(t, hook.Serve(t.Context(), "claude-code", bytes.NewReader(payload), closedPipe{}, p.opts), io.ErrClosedPipe)
	denied(t, a.editCode(), "two hours")
}

func TestACopyThatIsBehind(t *testing.T) {
	p := newProject(t)
	topic := p.topic()
	p.change("docs/api.md", "an hour", "two hours")
	p.commit()
	a := topic.agent("one")

	assert.Contains(t, a.read("docs/api.md").text, "+Tokens last two hours.")
	silent(t, a.edit("docs/api.md", "monthly", "weekly"))
	denied(t, a.edit("docs/api.md", "an hour", "a day"), "lacks a change", "+Tokens last two hours.", "A retry can pass")
	silent(t, a.edit("docs/api.md", "an hour", "a day"))
	assert.Equal(t, 2, p.newest("docs/api.md").Number, "a draft is no version")

	p.change("docs/api.md", "two hours", "three hours")
	denied(t, a.edit("docs/api.md", "a day", "a week"), "three hours")
	silent(t, a.edit("docs/api.md", "a day", "a week"))
}

func TestADraftIsToldOnceAndNeverBlocks(t *testing.T) {
	p := newProject(t)
	reader, drafter := p.agent("one"), p.topic().agent("two")
	reader.read("docs/api.md")
	drafter.read("docs/api.md")
	silent(t, drafter.edit("docs/api.md", "an hour", "a day"))

	h := reader.editCode()
	allowed(t, h)
	assert.Contains(t, h.text, "docs/api.md in Auth is being changed on the branch topic")
	silent(t, drafter.edit("docs/api.md", "a day", "a week"))
	silent(t, reader.step())
	drafter.edit("docs/api.md", "monthly", "weekly")
	assert.Contains(t, reader.step().text, "Billing")
}

func TestNewsDoesNotCountForTheRestOfAReply(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	nextReply := func() { silent(t, a.fire("PostToolBatch", nil)) }
	a.read("docs/api.md")
	nextReply()

	p.change("docs/api.md", "an hour", "two hours")
	denied(t, a.editCode(), "+Tokens last two hours.")
	denied(t, a.write("other.go", ""), "before you were told", "A retry can pass")
	nextReply()
	silent(t, a.editCode())

	p.change("docs/api.md", "monthly", "weekly")
	silent(t, a.read("docs/api.md"))
	denied(t, a.editCode(), "changed in Billing")
	nextReply()

	// What it first reads in a reply, that reply's edits cannot rest on.
	p.change("docs/plan.md", "Nothing", "Something")
	a.read("docs/plan.md")
	silent(t, a.edit("docs/api.md", "Ten", "Twenty"))
	silent(t, a.edit("docs/api.md", "## Limits", "## Rates\n\nFew.\n\n## Limits"))
	silent(t, a.editCode())
	nextReply()

	// The model is asked after a prompt and a compaction too.
	p.change("docs/plan.md", "Something", "All")
	assert.Contains(t, a.fire("UserPromptSubmit", nil).text, "All yet")
	silent(t, a.editCode())
	a.fire("PreCompact", nil)
	a.fire("SessionStart", object{"source": "compact"})
	silent(t, a.editCode())

	before := p.store.locks.Load()
	nextReply()
	assert.Equal(t, before, p.store.locks.Load())
}

func TestOnlyWhatAShellShowedCountsAsRead(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.shell("cat docs/api.md")
	p.save("docs/api.md", api+"Later.\n")
	denied(t, a.write("docs/api.md", "More.\n"+api), "would undo")

	for _, command := range []string{"x=$(cat docs/api.md)", "grep Auth docs/api.md"} {
		a.shell(command)
		denied(t, a.write("docs/api.md", "More.\n"+api), "would undo")
	}
}

func TestAFailedCommandInAnotherFolderStillReads(t *testing.T) {
	p := newProject(t)
	a := p.agent("one")
	a.hook("claude-code", lo.Assign(a.payload("PostToolUseFailure", tool("Bash", object{"command": "cd docs && cat api.md && false"})),
		object{"cwd": p.path("docs"), "error": "Exit code 1\n" + api}))
	assert.Equal(t, map[string]int{"docs/api.md": 1}, a.explain().Knows)
}

func TestReadingADraftGivesNoTextOfTheDocument(t *testing.T) {
	p := newProject(t)
	topic := p.topic()
	topic.save("docs/api.md", "# API\n\nA draft.\n")
	a := topic.agent("one")
	silent(t, a.read("docs/api.md"))
	assert.Empty(t, a.explain().Knows)
	f, _ := a.run().Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "docs/api.md", Text: "# API\n"}}})
	assert.Equal(t, charter.RefreshRequired, f.Status)
}

func TestALagTooLargeForOneMessageHoldsBackEdits(t *testing.T) {
	t.Parallel()
	for _, reads := range []bool{true, false} {
		t.Run(fmt.Sprint("read first: ", reads), func(t *testing.T) {
			p := newProject(t)
			p.save("docs/big.md", "# Big\n\n"+strings.ReplaceAll(long("colour", 12_000), "## ", ""))
			p.commit()
			topic := p.topic()
			p.save("docs/big.md", strings.ReplaceAll(p.file("docs/big.md"), "colour", "weight"))
			a := topic.agent("one")

			told := lo.TernaryF(reads, func() string { return a.read("docs/big.md").text }, func() string { return "" })
			for h, tries := a.edit("docs/big.md", "Big\n\n", "Big\n\nNew.\n"), 0; h.refused; h, tries = a.edit("docs/big.md", "Big\n\n", "Big\n\nNew.\n"), tries+1 {
				told += h.text
				require.Less(t, tries, 6)
			}
			for line := range strings.Lines(p.file("docs/big.md")) {
				require.Contains(t, told, line)
			}
		})
	}
}

func TestManyFilesBehindMakeOneMessage(t *testing.T) {
	p := newProject(t)
	for i := range 60 {
		p.save(fmt.Sprintf("docs/%d.md", i), api)
	}
	p.commit()
	a := p.topic().agent("one")
	for i := range 60 {
		p.change(fmt.Sprintf("docs/%d.md", i), "an hour", "two hours")
	}
	assert.Contains(t, a.shell("grep Auth docs/*.md").text, "of the files that you read are behind")
	assert.Len(t, a.explain().ReliesOn, 61)
	denied(t, a.editCode(), "+Tokens last two hours.")
}

func TestARunsOwnDraftIsNoNewsOnceItIsMerged(t *testing.T) {
	t.Parallel()
	p := untracked(t, chartertest.SQLite(t))
	require.NoError(t, worktree.New(nil).TrackRef(t.Context(), p.Charter, p.dir, "main", "docs"))
	a := p.agent("one")
	a.read("docs/api.md")
	silent(t, a.edit("docs/api.md", "an hour", "a day"))
	silent(t, a.write("docs/new.md", plan))
	p.commit()
	silent(t, a.editCode())
	silent(t, a.fire("Stop", nil))

	p.change("docs/api.md", "a day", "a week")
	p.commit()
	denied(t, a.editCode(), "+Tokens last a week.")
}

func TestAFileInTheMiddleOfAMergeIsNotBehind(t *testing.T) {
	p := newProject(t)
	topic := p.topic()
	topic.change("docs/api.md", "an hour", "a day")
	topic.commit()
	p.change("docs/api.md", "an hour", "a week")
	p.commit()
	a := p.agent("one")
	p.conflict("merge", "topic")
	p.git("checkout", "--theirs", "docs/api.md")
	told := a.read("docs/api.md").text
	assert.NotContains(t, told, "behind")
	assert.Contains(t, told, "middle of a merge")
	assert.Contains(t, told, "+Tokens last a week.", "the document counts as seen, so it has to be shown")

	p.git("merge", "--abort")
	p.change("docs/api.md", "a week", "a month")
	assert.Contains(t, a.step().text, "a month", "it relies on the document all the same")
}
