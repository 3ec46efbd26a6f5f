//go:build unix

package taskboundary_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func longLog(news string) string {
	return "# Log\n\n## New\n\n" + news + "\n\n## Old\n\n" + strings.Repeat("An old entry.\n", 400)
}

// newTightProject also has log.md, of which only the section New fits the budget.
func newTightProject(t *testing.T) *project {
	p := newProject(t)
	p.put("log.md", longLog("Nothing."))
	p.task.Request.Budget = 3000
	return p
}

func budgetIn(t *testing.T, advice string) int {
	found := regexp.MustCompile(`a budget of (\d+)`).FindStringSubmatch(advice)
	require.NotNil(t, found, advice)
	return lo.Must(strconv.Atoi(found[1]))
}

func TestOutThatCannotBeGivenStartsNoRun(t *testing.T) {
	for _, out := range []string{"log.md", "log.md#Old"} {
		t.Run(out, func(t *testing.T) {
			p := newTightProject(t)
			p.task.Out, p.task.Retries = out, 1
			_, err := p.run(t.Context(), "echo '## Old'")
			require.ErrorIs(t, err, charter.ErrBudget)
			assert.Empty(t, p.runs())

			p.task.Request.Budget = budgetIn(t, err.Error())
			_, err = p.run(t.Context(), `grep -q 'One hour' && echo '## Old'`)
			assert.NoError(t, err)
		})
	}
}

func TestSpanThatFitsIsGivenAlone(t *testing.T) {
	p := newTightProject(t)
	p.task.Out = "log.md#New"
	_, err := p.run(t.Context(), `grep -q Nothing && printf '## New\n\nMine.\n'`)
	require.NoError(t, err)
	assert.Equal(t, longLog("Mine."), p.text("log.md"))
}

func TestFieldIsAddedToADocumentThatDoesNotFit(t *testing.T) {
	p := newTightProject(t)
	p.task.Out = "log.md#@status"
	_, err := p.run(t.Context(), "echo status: done")
	assert.NoError(t, err)
}

func TestSpanThatWasGivenAloneIsNotOverwrittenOnceChanged(t *testing.T) {
	for name, read := range map[string][]string{"relied on": nil, "only written": {"api.md"}} {
		t.Run(name, func(t *testing.T) {
			p := newTightProject(t)
			p.task.Out, p.task.Retries, p.task.Request.Read = "log.md#New", 1, read
			var refusal charter.RunFreshness
			p.task.OnRetry = func(f charter.RunFreshness) { refusal = f }
			p.meanwhile(func(*charter.Run) { p.put("log.md", longLog("Theirs.")) })
			_, err := p.run(t.Context(), `printf '## New\n\n%s Mine.\n' "$(grep -m1 -e ^Nothing -e ^Theirs)"`)
			require.NoError(t, err)
			assert.Equal(t, longLog("Theirs. Mine."), p.text("log.md"))
			require.Len(t, refusal.ChangedRelevantDocuments, 1)
			assert.Equal(t, read == nil, refusal.ChangedRelevantDocuments[0].Assumption)
		})
	}
}

func TestRetryIsSpentOnlyIfItsTextFits(t *testing.T) {
	p := newTightProject(t)
	retries := 0
	p.task.Retries, p.task.OnRetry = 2, func(charter.RunFreshness) { retries++ }
	_, err := p.run(t.Context(), `echo '## New' > "$CHARTER_OUT/log.md#New"`)
	require.NoError(t, err)
	assert.Equal(t, 1, retries)

	f, err := p.run(t.Context(), `echo Short > "$CHARTER_OUT/log.md"`)
	require.ErrorAs(t, err, new(*charter.RefusalError))
	assert.Equal(t, 1, retries)
	assert.Greater(t, budgetIn(t, f.Next), len(p.text("log.md")))
}
