package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
)

const limit = 4096

func numberedLines(word string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s number %d\n", word, i)
	}
	return b.String()
}

// rest asks for the parts that follow a result, and returns all of them joined.
func (m model) rest(first string) (whole string) {
	m.t.Helper()
	for part := first; ; {
		require.LessOrEqual(m.t, len(part), limit)
		_, paged, _ := strings.Cut(part, "[Bytes ")
		header, body, found := strings.Cut(paged, "]\n")
		require.True(m.t, found, part)
		whole += body
		next := advisedCall.FindStringSubmatch(header)
		if next == nil {
			return whole
		}
		part = m.ok(next[1], next[2])
	}
}

func TestALargeDocumentCountsOnlyOnceAllOfItIsRead(t *testing.T) {
	for name, text := range map[string]string{"lines": numberedLines("Line", 1500), "one line": strings.Repeat("日本語", 3000)} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.put("big.txt", text)
			m := p.connect(mcp.Options{MaxResultBytes: limit})
			first := m.ok("read_document", `{"target":"big.txt"}`)
			assert.Equal(t, map[string]int{"rules.md": 1}, p.knows(m))
			m.refused(charter.RefreshRequired, "submit", write("big.txt", "Shorter.\n", 1))

			assert.Equal(t, "big.txt, version 1. All below this line is its text.\n"+text, m.rest(first))
			m.ok("submit", write("big.txt", "Shorter.\n", 1))
		})
	}
}

func TestALargeContextFollowsByRefresh(t *testing.T) {
	p := newProject(t)
	p.put("rules.md", numberedLines("Rule", 800))
	m := p.connect(mcp.Options{MaxResultBytes: limit})
	got := m.ok("list_documents", `{}`)
	require.LessOrEqual(t, len(got), limit)
	assert.Contains(t, m.refused(charter.RefreshRequired, "submit", write("plan.md", "Plan.\n", 0)), "yet to reach the run")

	for part := got; strings.Contains(part, "more is waiting"); got += part {
		part = m.ok("refresh", `{}`)
		require.LessOrEqual(t, len(part), limit)
	}
	for line := range strings.Lines(p.text("rules.md")) {
		require.Equal(t, 1, strings.Count(got, line), line)
	}
	m.ok("submit", write("plan.md", "Plan.\n", 0))
}

func TestALargeRefusalAndItsRebaseFit(t *testing.T) {
	p := newProject(t)
	tail := numberedLines("Kept", 10)
	p.put("big.txt", numberedLines("Old", 600)+tail)
	m := p.connect(mcp.Options{MaxResultBytes: limit})
	m.rest(m.ok("read_document", `{"target":"big.txt"}`))
	p.put("big.txt", numberedLines("New", 600)+tail)

	r := m.call("submit", write("big.txt", numberedLines("Old", 600)+tail+"Mine.\n", 1))
	assert.True(t, r.failed)
	assert.True(t, r.structured.Abridged)
	assert.Equal(t, charter.RebaseRequired, r.structured.Freshness.Status)
	assert.Less(t, r.structuredSize, limit*3/2)
	assert.Contains(t, r.text, "Call rebase {}")
	assert.Contains(t, m.rest(r.text), "+New number 599")

	assert.Contains(t, m.rest(m.ok("rebase", `{}`)), tail+"Mine.\n")
	m.ok("rebase", `{"apply":true}`)
	assert.Equal(t, numberedLines("New", 600)+tail+"Mine.\n", p.text("big.txt"))
}
