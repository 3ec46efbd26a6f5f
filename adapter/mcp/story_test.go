package mcp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// eachTransport covers the protocol with sessions, and the one without.
func eachTransport(t *testing.T, store func(testing.TB) charter.Store, fn func(*testing.T, project, model)) {
	for name, connect := range map[string]func(*testing.T, project) model{
		"memory":              func(_ *testing.T, p project) model { return p.connect(mcp.Options{}) },
		"pipes at 2025-06-18": func(t *testing.T, p project) model { return dial(t, overPipes(t, p), "2025-06-18") },
		"http": func(t *testing.T, p project) model {
			url, _ := p.listen(nil)
			_, secret := p.token(charter.TokenConsumer, "planner")
			return dial(t, overHTTP(url, secret), "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := projectOn(t, store(t))
			fn(t, p, connect(t, p))
		})
	}
}

func overPipes(t *testing.T, p project) sdk.Transport {
	stdin, toServer, err := os.Pipe()
	require.NoError(t, err)
	fromServer, stdout, err := os.Pipe()
	require.NoError(t, err)
	p.serve(&sdk.IOTransport{Reader: stdin, Writer: stdout}, mcp.Options{})
	return &sdk.IOTransport{Reader: fromServer, Writer: toServer}
}

func TestStory(t *testing.T) {
	story := func(t *testing.T, p project, m model) {
		assert.Contains(t, m.ok("get_context", `{}`), rules)
		assert.Equal(t, "api.md, version 1. All below this line is its text.\n"+api, m.ok("read_document", `{"target":"api.md"}`))

		p.put("api.md", strings.Replace(api, "keys", "tokens", 1))
		refusal := m.refused(charter.RefreshRequired, "submit", write("plan.md", "Issue keys.\n", 0))
		assert.Contains(t, refusal, "by editor")
		assert.Contains(t, refusal, "+Use tokens.")

		assert.Contains(t, m.follow(refusal), "Use tokens.")
		assert.Contains(t, m.ok("submit", write("plan.md", "Issue tokens.\n", 0)), "It made version 1 of plan.md.")
		assert.Equal(t, "Issue tokens.\n", p.text("plan.md"))
		assert.Contains(t, m.ok("explain", `{}`), "refresh-required\n  fresh")

		assert.Contains(t, m.ok("claim", `{"scope":"api.md#Auth"}`), "Documents in it: 1 (api.md)")
		require.NoError(t, m.Close())
		p.awaitNoOpenRun()
		claims, err := p.Claims(t.Context())
		require.NoError(t, err)
		assert.Empty(t, claims)
		_, err = p.Verify(t.Context())
		assert.NoError(t, err)
	}
	t.Run("sqlite", func(t *testing.T) { eachTransport(t, chartertest.SQLite, story) })
	t.Run("postgres", func(t *testing.T) { eachTransport(t, chartertest.Postgres, story) })
}

func TestEveryRefusalHasAWayOut(t *testing.T) {
	theirs := strings.Replace(api, "keys", "tokens", 1)
	for name, test := range map[string]struct {
		read, mine string
		status     charter.Status
		// redo is what the model submits after the advised calls, if they do not land the work.
		redo, want string
	}{
		"other lines merge": {
			read: "api.md", mine: strings.Replace(api, "codes", "names", 1), status: charter.RebaseRequired,
			want: strings.Replace(theirs, "codes", "names", 1),
		},
		"the same lines are redone": {
			read: "api.md", mine: strings.Replace(api, "keys", "passwords", 1), status: charter.Conflict,
			redo: write("api.md", theirs+"Or passwords.\n", 2), want: theirs + "Or passwords.\n",
		},
		"unread text is read": {
			read: "rules.md", mine: "# API\n", status: charter.Conflict,
			redo: write("api.md", "# API\n", 2), want: "# API\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			m := p.connect(mcp.Options{})
			m.ok("read_document", fmt.Sprintf(`{"target":%q}`, test.read))
			p.put("api.md", theirs)
			m.follow(m.refused(test.status, "submit", write("api.md", test.mine, 0)))
			if test.redo != "" {
				m.ok("submit", test.redo)
			}
			assert.Equal(t, test.want, p.text("api.md"))
		})
	}
}

func TestARefreshDoesNotMakeOldTextSafe(t *testing.T) {
	p := newProject(t)
	m := p.connect(mcp.Options{})
	m.ok("read_document", `{"target":"api.md"}`)
	p.put("api.md", strings.Replace(api, "keys", "tokens", 1))
	m.ok("refresh", `{}`)
	m.refused(charter.Conflict, "submit", write("api.md", strings.Replace(api, "keys", "passwords", 1), 0))

	preview := m.ok("rebase", `{}`)
	assert.Contains(t, preview, "has conflicts")
	assert.Contains(t, preview, "<<<<<<<")
	assert.Contains(t, m.fails("rebase", `{"apply":true}`), "has conflicts")
	m.ok("submit", write("api.md#Auth", "## Auth\n\nUse both.\n", 2))
	assert.Contains(t, p.text("api.md"), "Use both.")
}

func TestClaims(t *testing.T) {
	p := newProject(t)
	holder, other := p.connect(mcp.Options{}), p.connect(mcp.Options{})
	holder.ok("claim", `{"scope":"api.md"}`)
	assert.Contains(t, other.refused(charter.Rejected, "claim", `{"scope":"api.md#Auth"}`), "call claim again once that claim has ended")
	holder.ok("release", `{"scope":"api.md"}`)
	other.ok("claim", `{"scope":"api.md#Auth"}`)
	assert.Contains(t, other.ok("claim", `{"scope":"src/**"}`), "matches no document")
}

func TestBadInputIsAToolResult(t *testing.T) {
	p := newProject(t)
	m := p.connect(mcp.Options{})
	m.ok("read_document", `{"target":"api.md"}`)
	for _, test := range [][3]string{
		{"read_document", `{}`, "target"},
		{"read_document", `{"target":7}`, "target"},
		{"read_document", `{"target":"nothing.md"}`, "list_documents"},
		{"read_document", `{"target":"api.md#Nothing"}`, "Errors"},
		{"read_document", `{"target":"../api.md"}`, ".."},
		{"list_documents", `{"selector":"{a"}`, "{a"},
		{"submit", `{"writes":[{"target":"api.md"}]}`, "either text or delete"},
		{"submit", `{"writes":[{"target":"api.md","text":"x","delete":true}]}`, "either text or delete"},
		{"submit", `{"writes":[{"target":"api.md","content":"x"}]}`, "content"},
		{"rebase", `{}`, "no refused proposal"},
		{"more", `{"reply":4}`, "repeat the call"},
		{"get_context", `{"workItem":"api.md","restart":true}`, "not a work item"},
	} {
		assert.Contains(t, m.fails(test[0], test[1]), test[2], test[1])
	}
	assert.Equal(t, api, p.text("api.md"))
	assert.Equal(t, map[string]int{"rules.md": 1, "api.md": 1}, p.knows(m), "the run is as it was")
}

func TestToolsAreFewAndPlainlyTyped(t *testing.T) {
	p := newProject(t)
	m := p.connect(mcp.Options{})
	listed, err := m.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(listed.Tools), 12)
	manual, err := os.ReadFile("../../docs/mcp.md")
	require.NoError(t, err)
	for _, tool := range listed.Tools {
		assert.NotContains(t, fmt.Sprint(tool.InputSchema), "null", tool.Name)
		assert.Contains(t, string(manual), "| `"+tool.Name+"` |")
	}
	assert.Contains(t, m.InitializeResult().Instructions, "get_context")
	assert.Empty(t, p.runs(""), "connecting starts no run")
}

func TestADeclarationIsATarget(t *testing.T) {
	p := newProject(t)
	p.put("auth.py", "def renew(): pass\n\ndef close(): pass\n")
	m := p.connect(mcp.Options{})
	m.ok("get_context", `{}`)
	assert.NotContains(t, m.ok("read_document", `{"target":"auth.py#renew"}`), "close")
	assert.Contains(t, m.fails("read_document", `{"target":"auth.py#gone"}`), "unknown declaration")
	m.ok("submit", write("auth.py#renew", "def renew(hours): pass", 1))
	assert.Equal(t, "def renew(hours): pass\n\ndef close(): pass\n", p.text("auth.py"))
}
