package mcp_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const apiURI = "charter://documents/api.md"

func (m model) resource(uri string) *sdk.ResourceContents {
	m.t.Helper()
	res, err := m.ReadResource(m.t.Context(), &sdk.ReadResourceParams{URI: uri})
	require.NoError(m.t, err, uri)
	require.Len(m.t, res.Contents, 1)
	return res.Contents[0]
}

func TestAResourceReadIsRecordedAndBringsNoContext(t *testing.T) {
	p := newProject(t)
	m := p.connect(mcp.Options{})
	assert.Equal(t, "## Auth\n\nUse keys.\n\n", m.resource(apiURI+"#Auth").Text)
	assert.Equal(t, map[string]int{"api.md": 1}, p.knows(m))
	assert.Contains(t, m.refused(charter.RefreshRequired, "submit", plan), rules)

	p.put("api.md", strings.Replace(api, "codes", "names", 1))
	m.ok("submit", plan)
	p.put("api.md", strings.Replace(api, "keys", "tokens", 1))
	m.refused(charter.RefreshRequired, "submit", write("plan.md", "More.\n", 1))
}

func TestEveryListedResourceCanBeRead(t *testing.T) {
	p := newProject(t)
	texts := map[string]string{"api.md": api, "rules.md": rules, "empty.md": ""}
	for _, id := range []string{"a b/ü.md", "100%.txt", "c#/what?.txt", "ab:c/[x]+y&z.md", "it's (new)!.md"} {
		texts[id] = id + "\n"
	}
	for id, text := range texts {
		p.put(id, text)
	}
	m := p.connect(mcp.Options{})
	read := map[string]string{}
	for resource, err := range m.Resources(t.Context(), nil) {
		require.NoError(t, err)
		read[resource.Name] = m.resource(resource.URI).Text
	}
	assert.Equal(t, texts, read)

	for _, uri := range []string{"charter://documents/nothing.md", "charter://documents/../x", apiURI + "?version=1", "file:///api.md"} {
		_, err := m.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri})
		assert.Error(t, err, uri)
	}
}

func TestListsArePaged(t *testing.T) {
	p := newProject(t)
	m := p.connect(mcp.Options{})
	m.ok("get_context", `{}`)
	writes := make([]string, 250)
	for i := range writes {
		writes[i] = fmt.Sprintf(`{"target":"n/%03d.md","text":"x"}`, i)
	}
	m.ok("submit", `{"writes":[`+strings.Join(writes, ",")+`]}`)

	first, err := m.ListResources(t.Context(), nil)
	require.NoError(t, err)
	second, err := m.ListResources(t.Context(), &sdk.ListResourcesParams{Cursor: first.NextCursor})
	require.NoError(t, err)
	assert.Len(t, first.Resources, 200)
	assert.Len(t, second.Resources, 52)
	assert.Empty(t, second.NextCursor)

	next := m.follow(m.ok("list_documents", `{"selector":"n/"}`))
	assert.True(t, strings.HasPrefix(next, "n/200.md: version 1"), next)
	assert.Equal(t, 50, strings.Count(next, ".md"))
}

func TestALargeResourceComesInParts(t *testing.T) {
	p := newProject(t)
	p.put("big.txt", numberedLines("Line", 1000))
	m := p.connect(mcp.Options{MaxResultBytes: limit})
	var whole strings.Builder
	for uri := "charter://documents/big.txt"; uri != ""; {
		part := m.resource(uri).Text
		require.LessOrEqual(t, len(part), limit)
		header, body, _ := strings.Cut(part, "\n")
		whole.WriteString(body)
		if uri = regexp.MustCompile(`charter://more/\d+`).FindString(header); uri != "" {
			require.Empty(t, p.knows(m))
		}
	}
	assert.Equal(t, p.text("big.txt"), whole.String())
	assert.Equal(t, map[string]int{"big.txt": 1}, p.knows(m))
}

func TestANoticeIsNoDelivery(t *testing.T) {
	eachTransport(t, chartertest.SQLite, func(t *testing.T, p project, m model) {
		m.ok("read_document", `{"target":"api.md"}`)
		require.NoError(t, m.Subscribe(t.Context(), &sdk.SubscribeParams{URI: apiURI}))
		// Without sessions, a client does not wait for its subscription to begin.
		edits := 0
		for len(m.updated) == 0 {
			edits++
			require.Less(t, edits, 500, "no notice came")
			p.put("other.md", fmt.Sprintln(edits))
			p.put("api.md", api+fmt.Sprintln(edits))
			time.Sleep(20 * time.Millisecond)
		}
		assert.Equal(t, apiURI, <-m.updated)
		m.refused(charter.RefreshRequired, "submit", plan)
	})
}
