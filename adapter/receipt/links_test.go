package receipt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	files, tables = "docs/0001-files.md", "docs/0002-tables.md"
	decision      = "# Files\n\n## Status\n\nAccepted\n\n## Decision\n\nOne for each user.\n"
)

func TestReceiptsReadLinksAndStatusAsTheStoreDoes(t *testing.T) {
	for name, change := range map[string][3]string{
		"a number":    {tables, "# Tables\n", "---\nreplaces: ADR-1\n---\n"},
		"a status":    {files, "Accepted", "Deprecated"},
		"a successor": {files, "Accepted", "Accepted\n\nSuperseded by [Tables](0002-tables.md)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, atRef, map[string]string{files: decision, tables: "# Tables\n"})
			run := p.rely(files + "#Decision")
			p.main.save("docs/0003.md", "Status: proposed (supersedes ADR-1)\n")
			p.main.commit()
			assert.Empty(t, p.topic.broken(), "a proposal supersedes nothing")
			p.main.change(change[0], change[1], change[2])
			assert.Equal(t, []string{files + "#Decision"}, p.topic.broken())
			p.refresh(run)
			p.topic.commit(p.receipt(run))
			assert.Empty(t, p.topic.broken())
		})
	}
}

func TestABranchMayRetireWhatItReliesOn(t *testing.T) {
	for _, status := range []string{"Deprecated", "Superseded by ADR-2"} {
		p := newProject(t, inTopic, map[string]string{files: decision, tables: "# Tables\n"})
		run := p.start(files + "#Decision")
		p.topic.replace(files, "Accepted", status)
		p.refresh(run)
		p.topic.commit(p.receipt(run))
		assert.Empty(t, p.topic.broken(), status)
	}
}

func TestReceiptsOfTheFirstReleaseKeepTheirMeaning(t *testing.T) {
	p := newProject(t, atRef, map[string]string{
		files: decision, tables: "---\nreplaces: ADR-1\nstatus: deprecated\n---\n", "docs/style.mdc": "# Style\n\n## Names\n",
		"docs/0003.md": "---\nstatus: proposed\nsupersedes: docs/plan.md\n---\n",
	})
	// That release wrote these, for the same files.
	p.topic.commit(`Charter-Relied: 08ff1e9a0057f7d1 6c6462f292da4ab7 docs/
Charter-Relied: 1e294092a58fa44c d03673ada8c839de docs/style.mdc`)
	assert.Len(t, p.topic.check().Receipts, 2)
	assert.Empty(t, p.topic.broken())
	p.main.change(files, "each user", "each team")
	assert.Equal(t, []string{"docs/"}, p.topic.broken())
}
