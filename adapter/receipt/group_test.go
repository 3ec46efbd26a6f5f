package receipt_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/core/reliance"
)

func TestReceiptOf200DocumentsIsShortAndExact(t *testing.T) {
	t.Parallel()
	ids := lo.Times(500, func(i int) string { return fmt.Sprintf("docs/part %d/page-%d.md", i%7, i) })
	files := lo.SliceToMap(ids, func(id string) (string, string) {
		return id, "# Page\n\n## Rule\n\nOld rule.\n\n## Note\n\nOld note.\n"
	})
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	relied, others := ids[:200], ids[200:]

	for _, span := range []string{"", "#Rule"} {
		p := newProject(t, atRef, files)
		run := p.start(lo.Map(relied, func(id string, _ int) string { return id + span })...)
		trailers := p.receipt(run)
		t.Logf("%d bytes: %s", len(trailers), trailers)
		assert.NotContains(t, trailers, "\n")
		assert.Less(t, len(trailers), 250)
		p.topic.commit(trailers)

		p.main.replace(others[0], "Old rule", "New rule")
		p.main.git("rm", "-q", others[1])
		p.main.save("docs/a new page.md", "# New\n")
		p.main.commit()
		p.topic.git("rebase", "-q", "main")
		assert.Empty(t, p.topic.broken())
		p.main.change(relied[0], "Old note", "New note")
		assert.Equal(t, span == "", len(p.topic.broken()) > 0)

		p.main.git("rm", "-q", relied[1])
		p.main.change(relied[0], "Old rule", "New rule")
		broken := p.topic.check().Broken()
		require.Len(t, broken, 1)
		assert.Equal(t, 200, broken[0].Files)
		assert.ElementsMatch(t, relied[:2], lo.Map(broken[0].Changes, func(d reliance.Difference, _ int) string { return d.DocumentID }))

		p.refresh(run)
		p.topic.commit(p.receipt(run))
		assert.Empty(t, p.topic.broken())

		p.main.change(relied[199], "Old rule", "New rule")
		acks := lines(p.topic.check().Acks)
		assert.Len(t, strings.Split(acks, "\n"), 1)
		p.topic.commit(acks)
		assert.Empty(t, p.topic.broken())
	}
}

func TestReceiptOfAnotherSectionInEachDocumentIsOneLine(t *testing.T) {
	t.Parallel()
	files, read := map[string]string{}, []string{"docs/0.md#Note"}
	for i := range 200 {
		id := fmt.Sprintf("docs/%d.md", i)
		files[id] = fmt.Sprintf("# Page\n\n## Rule %d\n\nOld rule.\n\n## Note\n\nOld note.\n", i)
		read = append(read, fmt.Sprintf("%s#Rule %d", id, i))
	}
	p := newProject(t, atRef, files)
	run := p.start(read...)
	trailers := p.receipt(run)
	assert.NotContains(t, trailers, "\n")
	assert.Less(t, len(trailers), 1000)
	p.topic.commit(trailers)

	p.main.change("docs/7.md", "Old note", "New note")
	assert.Empty(t, p.topic.broken())
	p.main.change("docs/0.md", "Old note", "New note")
	require.Len(t, p.topic.broken(), 1)
	p.refresh(run)
	p.topic.commit(p.receipt(run))
	assert.Empty(t, p.topic.broken())

	p.main.change("docs/7.md", "Old rule", "New rule")
	report := p.topic.check()
	require.Len(t, report.Broken(), 1)
	assert.Equal(t, []string{"Rule 7"}, report.Broken()[0].Changes[0].Spans)
	p.topic.commit(lines(report.Acks))
	assert.Empty(t, p.topic.broken())
}

func TestGroupWhoseFilesAreLostNeedsAReview(t *testing.T) {
	t.Parallel()
	ids := lo.Times(12, func(i int) string { return fmt.Sprintf("docs/%d.md", i) })
	p := newProject(t, atRef, lo.SliceToMap(ids, func(id string) (string, string) { return id, "# Page\n" }))
	p.rely(ids...)
	p.main.git("rm", "-q", api)
	p.main.git("commit", "-q", "--amend", "--no-edit")
	assert.Empty(t, p.topic.broken())
	p.topic.git("rebase", "-q", "--onto", "main", "HEAD^")
	assert.Equal(t, []string{"docs/**/*.md"}, p.topic.broken())
	p.topic.commit(lines(p.topic.check().Acks))
	assert.Empty(t, p.topic.broken())
}
