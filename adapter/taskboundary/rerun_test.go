//go:build unix

package taskboundary_test

import (
	"io"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/taskboundary"
)

func TestOutThatNamesNoSpanStartsNoRun(t *testing.T) {
	p := newProject(t)
	p.put("twice.md", "# T\n\n## A\n\n### Same\n\n## B\n\n### Same\n")
	for _, out := range []string{"api.md#New", "twice.md#Same", "none.md#New", "none.md#@status"} {
		p.task.Out = out
		_, err := p.run(t.Context(), "echo '## New'")
		assert.Error(t, err, out)
		assert.Empty(t, p.runs(), out)
	}
}

func TestRenamedHeadingIsRetriedOnlyIfTheProgramChoseIt(t *testing.T) {
	for out, script := range map[string]string{
		"api.md#Billing": `printf '## Billing\n\nMine.\n'`,
		"":               `h=$(grep -m1 -o -e Billing$ -e Fees$); printf '## %s\n\nMine.\n' $h > "$CHARTER_OUT/api.md#$h"`,
	} {
		t.Run(out, func(t *testing.T) {
			p := newProject(t)
			p.task.Out, p.task.Retries = out, 2
			p.meanwhile(func(*charter.Run) { p.put("api.md", "# API\n\n## Auth\n\nOne hour.\n\n## Fees\n\nWeekly.\n") })
			f, err := p.run(t.Context(), script)
			if out == "" {
				require.NoError(t, err)
				return
			}
			assert.Len(t, p.runs(), 1)
			assert.Regexp(t, "Change the request.*Fees", f.Next)
		})
	}
}

func TestRetryAsksForTheWholeIfItsSpanWasNotEnough(t *testing.T) {
	p := newTightProject(t)
	p.put("log.md", strings.Replace(p.text("log.md"), "## Old", "### A\n\n### B\n\n## Old", 1))
	p.task.Out, p.task.Retries = "log.md#New", 2
	f, _ := p.run(t.Context(), `printf '## New\n\n### B\n\n### A\n'`)
	require.Contains(t, f.Report(), "(order)")
	assert.Len(t, p.runs(), 1)
	assert.Greater(t, budgetIn(t, f.Next), len(p.text("log.md")))
}

func TestNoRerunIsOfferedWhileItsClaimIsHeld(t *testing.T) {
	p := newProject(t)
	p.task.Command = []string{"true"}
	p.task.OnRerunnable = func(charter.Request) { t.Error("a rerun was offered") }
	p.meanwhile(func(run *charter.Run) {
		p.put("api.md", "# API\n\n## Auth\n\nTwo hours.\n")
		lo.Must0(run.Release(t.Context(), "src"))
		lo.Must(p.Start(t.Context(), p.task.Request, taskboundary.NewTransport(io.Discard)))
	})
	f, _ := taskboundary.Run(t.Context(), p.Charter, p.task)
	assert.Equal(t, charter.RemedyWait, f.Remedy)
	assert.Contains(t, f.Next, "src")
}
