package tools_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/tools"
)

func TestAdviceAlwaysHasAFirstStep(t *testing.T) {
	for remedy, want := range map[charter.Remedy]string{
		charter.RemedyNarrow:  "1. Call edit again without",
		charter.RemedyCommit:  "`charter patch abcd`",
		charter.RemedyMend:    "1. Mend",
		charter.RemedyRestart: "1. Stop",
		charter.RemedyReclaim: "1. Claim or release",
		charter.RemedyWait:    "1. Work on something else",
		charter.RemedyRetry:   "1. Read the document again in a few seconds",
		"":                    "1. Stop",
	} {
		f := charter.RunFreshness{RequestID: "abcd", Status: charter.Rejected, Findings: []charter.Finding{{Remedy: remedy}}, Next: "Name the manifest."}
		words := tools.New(nil, nil, nil).Failure("edit", &charter.RefusalError{Freshness: f}).Text
		assert.Contains(t, words, want)
		assert.NotContains(t, words, f.Next)
	}
}

func TestAnOutpacedModelIsToldToClaim(t *testing.T) {
	f := start(t)
	f.put("api.md", "Use keys.\n")
	for _, outpaced := range []bool{false, false, true} {
		r := f.call("edit", `{"writes":[{"target":"notes.md","text":"Tokens.\n","base":0}]}`)
		assert.Equal(t, outpaced, r.Verdict.Outpaced)
		assert.Equal(t, outpaced, strings.Contains(r.Text, "Call claim"), r.Text)
	}
}
