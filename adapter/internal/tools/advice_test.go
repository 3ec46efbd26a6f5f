package tools_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

func TestAdviceAlwaysHasAFirstStep(t *testing.T) {
	for remedy, want := range map[charter.Remedy]string{
		charter.RemedyNarrow: "1. Call edit again without",
		charter.RemedyCommit: "`charter patch abcd`",
		charter.RemedyWait:   "1. Work on something else",
		charter.RemedyRetry:  "1. Read the document again in a few seconds",
		"":                   "1. Stop",
	} {
		f := charter.RunFreshness{RequestID: "abcd", Status: charter.Rejected, Findings: []charter.Finding{{Remedy: remedy}}, Next: "Name the manifest."}
		words := tools.Advise(tools.Edit, f).String()
		assert.Contains(t, words, want)
		assert.NotContains(t, words, f.Next)
	}
}

func TestAnOutpacedModelIsToldToClaim(t *testing.T) {
	f := start(t)
	f.put("api.md", "Use keys.\n")
	for _, outpaced := range []bool{false, false, true} {
		r := f.call(tools.Edit, `{"writes":[{"target":"notes.md","text":"Tokens.\n","base":0}]}`)
		assert.Equal(t, outpaced, r.Verdict.Outpaced)
		assert.Equal(t, outpaced, strings.Contains(r.Text, "Call claim"), r.Text)
	}
}
