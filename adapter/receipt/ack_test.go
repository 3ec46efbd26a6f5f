package receipt_test

import (
	"fmt"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

const billing = "docs/api.md#Billing"

// work commits a change to code, with the run's receipt.
func (p project) work(run *charter.Run) {
	p.t.Helper()
	p.topic.save("src/work.go", "package main // "+p.topic.clock.String()+"\n")
	p.topic.commit(p.receipt(run))
}

// ack commits a person's word after the run's receipt, as the hook has it.
func (p project) ack(run *charter.Run) {
	p.t.Helper()
	p.topic.commit(p.receipt(run), lines(p.topic.check().Acks))
	require.Empty(p.t, p.topic.broken())
}

func (p project) merge(run *charter.Run, branch string) {
	p.t.Helper()
	p.topic.git("merge", "-q", "--no-ff", "-m", "Merge", "-m", p.receipt(run), branch)
}

func TestWhatEndsAnAcknowledgement(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		then   func(project, *charter.Run)
		breaks []string
	}{
		"an empty commit":     {func(p project, run *charter.Run) { p.topic.commit(p.receipt(run)) }, nil},
		"a merge of the base": {func(p project, run *charter.Run) { p.merge(run, "main") }, nil},
		"a merge within one file": {func(p project, run *charter.Run) {
			p.main.change("src/list.txt", "a", "first")
			p.merge(run, "main")
		}, nil},
		"a merge of somebody else's work": {func(p project, run *charter.Run) {
			p.topic.git("switch", "-qc", "side", "topic^")
			p.topic.change("src/list.txt", "a", "first")
			p.topic.git("switch", "-q", "topic")
			p.merge(run, "side")
		}, nil},
		"another acknowledgement, and a rebase": {func(p project, run *charter.Run) {
			p.main.change(api, "monthly", "weekly")
			p.ack(run)
			p.topic.git("rebase", "-q", "main")
		}, nil},
		"a refresh after a further change": {func(p project, run *charter.Run) {
			p.main.change(api, "two hours", "a day")
			p.refresh(run)
			p.topic.commit(p.receipt(run))
		}, nil},

		"a further change": {func(p project, run *charter.Run) {
			p.merge(run, "main")
			p.main.change(api, "two hours", "a day")
		}, []string{auth}},
		"a change elsewhere": {func(p project, run *charter.Run) {
			p.main.change(api, "monthly", "weekly")
			p.merge(run, "main")
		}, []string{billing}},
		"more work": {project.work, []string{auth}},
		"more work, and a merge": {func(p project, run *charter.Run) {
			p.work(run)
			p.merge(run, "main")
		}, []string{auth}},
		"work whose receipt comes after it": {func(p project, run *charter.Run) {
			p.topic.change("src/list.txt", "a", "first")
			p.topic.commit(p.receipt(run))
		}, []string{auth}},
		"work whose receipt came before it": {func(p project, run *charter.Run) {
			p.topic.commit(p.receipt(run))
			p.topic.change("src/list.txt", "a", "first")
		}, []string{auth}},
		"a merge of the run's other work": {func(p project, run *charter.Run) {
			p.topic.git("switch", "-qc", "side", "topic^")
			p.work(run)
			p.topic.git("switch", "-q", "topic")
			p.merge(run, "side")
		}, []string{auth}},
		"work within a merge": {func(p project, run *charter.Run) {
			p.topic.git("merge", "-q", "--no-commit", "main")
			p.work(run)
		}, []string{auth}},
		"a merge that drops the base's side": {func(p project, run *charter.Run) {
			p.topic.git("merge", "-q", "-s", "ours", "-m", "Merge", "-m", p.receipt(run), "main")
		}, []string{auth}},
		"a conflict that was settled": {func(p project, run *charter.Run) {
			p.main.change("src/list.txt", "c", "third")
			p.topic.git("merge", "-q", "-Xours", "-m", "Merge", "-m", p.receipt(run), "main")
		}, []string{auth}},
		"another run's receipt": {func(p project, _ *charter.Run) {
			p.main.change(api, "two hours", "a day")
			other := p.start(auth)
			p.main.change(api, "a day", "two hours")
			p.topic.commit(p.receipt(other))
		}, []string{auth}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, atRef, map[string]string{"src/list.txt": "a\nb\nc\n"})
			run := p.start(auth, billing)
			p.topic.replace("src/list.txt", "c", "last")
			p.work(run)
			p.main.change(api, hour, "two hours")
			p.ack(run)

			test.then(p, run)
			assert.ElementsMatch(t, test.breaks, p.topic.broken())
			p.ack(run)
		})
	}
}

func TestAcknowledgementOfManyFilesOutlastsTheirRegrouping(t *testing.T) {
	t.Parallel()
	ids := lo.Times(13, func(i int) string { return fmt.Sprintf("docs/%d.md", i) })
	p := newProject(t, atRef, lo.SliceToMap(ids, func(id string) (string, string) { return id, "# Page\n" }))
	run := p.start(append([]string{auth}, ids[1:]...)...)
	p.work(run)
	p.main.change(ids[1], "Page", "Leaf")
	p.ack(run)

	p.main.save("docs/new.md", "# New\n")
	p.main.change(api, hour, "two hours")
	p.ack(run)
	_, err := run.Pull(t.Context(), charter.Lookup{Target: ids[0]}, discard())
	require.NoError(t, err)
	p.merge(run, "main")
	assert.Empty(t, p.topic.broken())

	p.work(run)
	assert.Len(t, p.topic.broken(), 2)
}

func TestAcknowledgementOfASpanLeavesAWiderReceipt(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	run := p.start(auth)
	p.work(run)
	p.open(run, api, false)
	p.topic.change("src/main.go", "main", "other")
	p.main.change(api, hour, "two hours")
	p.topic.commit(p.receipt(run), lines(p.topic.check().Acks))

	p.main.change(api, "monthly", "weekly")
	assert.Equal(t, []string{api}, p.topic.broken())
	p.ack(run)
}

func TestAcknowledgementsCoverOnlyTheirOwnAmongManyFiles(t *testing.T) {
	t.Parallel()
	ids := lo.Times(12, func(i int) string { return fmt.Sprintf("docs/%d.md", i) })
	p := newProject(t, atRef, lo.SliceToMap(ids, func(id string) (string, string) { return id, "# Page\n" }))
	run := p.start(ids[:2]...)
	p.work(run)
	before := p.receipt(run)
	for _, id := range ids[2:] {
		p.open(run, id, false)
	}
	for _, id := range ids[:2] {
		p.main.change(id, "Page", "Leaf")
		p.topic.commit(before, lines(p.topic.check().Acks))
	}
	require.Contains(t, p.receipt(run), "(12 files: ")
	p.merge(run, "main")
	assert.Empty(t, p.topic.broken())

	p.main.change(ids[2], "Page", "Leaf")
	assert.Len(t, p.topic.broken(), 1)
	p.ack(run)
}
