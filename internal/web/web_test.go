package web_test

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func TestOnlyTheLinkLetsIn(t *testing.T) {
	p := newProject(t).serve()
	root, cookie := "http://"+p.address.String()+"/", "token="+token
	for name, test := range map[string]struct {
		method, url, host string
		header            http.Header
		want              int
	}{
		"the cookie":              {url: p.url("./"), header: http.Header{"Cookie": {cookie}}, want: http.StatusOK},
		"the link":                {url: p.link(), want: http.StatusSeeOther},
		"localhost":               {url: p.link(), host: "localhost:8000", want: http.StatusSeeOther},
		"no token":                {url: p.url("./"), want: http.StatusUnauthorized},
		"no token, at the root":   {url: root, want: http.StatusUnauthorized},
		"no token, for the pulse": {url: p.url("pulse"), want: http.StatusUnauthorized},
		"a wrong token":           {url: p.link() + "x", want: http.StatusUnauthorized},
		"a wrong cookie":          {url: p.url("./"), header: http.Header{"Cookie": {cookie + "x"}}, want: http.StatusUnauthorized},
		"a foreign host":          {url: p.link(), host: "localhost.example", want: http.StatusForbidden},
		"a foreign origin":        {url: p.link(), header: http.Header{"Origin": {"https://site.example"}}, want: http.StatusForbidden},
		"another port's origin":   {url: p.url("./"), header: http.Header{"Cookie": {cookie}, "Origin": {"http://127.0.0.1:1"}}, want: http.StatusForbidden},
		"a post":                  {method: http.MethodPost, url: p.url("./"), header: http.Header{"Cookie": {cookie}}, want: http.StatusMethodNotAllowed},
	} {
		req := lo.Must(http.NewRequestWithContext(t.Context(), test.method, test.url, nil))
		req.Host, req.Header = test.host, lo.Assign(test.header)
		reply, err := p.client.Transport.RoundTrip(req)
		require.NoError(t, err, name)
		require.NoError(t, reply.Body.Close())
		assert.Equal(t, test.want, reply.StatusCode, name)
		assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'", name)
	}
	assert.NotContains(t, p.base.String(), token)
	assert.Empty(t, p.client.Jar.Cookies(lo.Must(p.base.Parse("/"))), "no other local server is sent the token")
}

var links = regexp.MustCompile(`<a [^>]*?href="([^"#]*)`)

func TestEveryLinkLeadsSomewhereAndLookingChangesNothing(t *testing.T) {
	p := newProject(t)
	c := p.crew("decisions/")
	require.NoError(t, c.barred.Cancel(t.Context()))
	lo.Must(p.Put(t.Context(), charter.Edit{DocumentID: "guide.md", Delete: true, Force: true}))
	lo.Must(p.Publish(t.Context(), charter.Event{Type: "ci.failed", DocumentID: "src/main.go"}))
	p.put("notes/50% ready?.txt", "<b>plain</b>", "")
	p.put("empty.md", "", "")
	lo.Must(p.start(charter.Pull, "src/", charter.Request{Consumer: "coder"}).Submit(t.Context(), charter.Proposal{Touched: []string{"src/main.go"}, Done: true}))
	records := func() string {
		var export bytes.Buffer
		lo.Must(p.Export(t.Context(), &export))
		_, rest, _ := strings.Cut(export.String(), "\n")
		return rest
	}
	before := records()

	p.serve()
	visited := map[string]bool{}
	for queue := []string{"./"}; len(queue) > 0; queue = queue[1:] {
		if !visited[queue[0]] {
			visited[queue[0]] = true
			for _, link := range links.FindAllStringSubmatch(p.page(queue[0]), -1) {
				queue = append(queue, html.UnescapeString(link[1]))
			}
		}
	}
	assert.Greater(t, len(visited), 50)
	assert.Equal(t, before, records())
	assert.Equal(t, lo.Must(c.refused.Packet(t.Context(), "")).Text, p.page("runs/"+c.refused.ID()+"/packets/1/text"))
}

func TestABadAddressSaysWhatIsWrong(t *testing.T) {
	p := newProject(t)
	run := "runs/" + p.crew("decisions/").refused.ID()
	p.serve()
	for view, want := range map[string]string{
		"nowhere": "no page", "kept/00": "no text is kept", "runs/0000": "no run", run + "/packets/0": "no delivery 0", run + "/proposals/1/1": "no such refused write",
		"documents/specs/API.md": "did you mean specs/api.md", "documents/specs/api.md?version=9": "no version 9", "diff/specs/api.md?from=9": "1 to 2",
		"timeline?before=-1": "whole number", "documents?scope=%7B": "{", "documents/specs/api.md?dependents=%00&history=x": "whole number",
	} {
		status, body := p.get(view)
		assert.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound}, status, view)
		assert.Contains(t, body, want, view)
	}
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	const n = 110
	p := newProject(t)
	p.put("long.md", strings.Join(lo.Times(n, func(i int) string { return fmt.Sprintf("## Part %d\n\n%s\n", i, strings.Repeat("word ", 500)) }), "\n"), "")
	watcher := p.start(charter.Pull, "notes/", charter.Request{Consumer: "watcher"})
	for i := range n {
		p.put(fmt.Sprintf("notes/%03d.md", i), "---\ndepends_on: long.md\n---\n", "")
		p.start(charter.Pull, "none/", charter.Request{Consumer: "agent"})
	}
	p.serve()
	next := regexp.MustCompile(`href="([^"]*)#(?:open|after|before|changes|text)" rel="next"`)
	for view, item := range map[string]string{
		"./": `>agent</bdi> <span class="id">\w+`, "runs": `>agent</bdi> <span class="id">\w+`, "documents": `>notes/<wbr>\d+`, "timeline": `>notes/<wbr>\d+`,
		"runs/" + watcher.ID(): `id="unseen-notes/\d+`, "documents/long.md?text=0": `Part \d+</h3>`,
	} {
		var found []string
		pages := 0
		for address := view; address != ""; pages++ {
			body := p.page(address)
			found = append(found, regexp.MustCompile(item).FindAllString(body, -1)...)
			address = html.UnescapeString(lo.LastOrEmpty(next.FindStringSubmatch(body)))
		}
		assert.Len(t, lo.Uniq(found), n, view)
		assert.Len(t, found, n, view)
		assert.Greater(t, pages, 1, view)
	}
	assert.Regexp(t, `id="span"[^/]*Part 109`, p.page("documents/long.md?span=part-109"), "a link finds its section on a later page")
}

func TestADocumentShowsWhoHoldsEachSection(t *testing.T) {
	p := newProject(t)
	p.crew("decisions/")
	p.put("refs.md", "# One\n\nSee [the API][api].\n\n## Two\n\n[api]: specs/api.md\n", "")
	page := p.serve().page("documents/specs/api.md")
	_, article, _ := strings.Cut(page, "<article")
	sections := strings.Split(article, "<section")
	holders := func(marker string) []string {
		section, _ := lo.Find(sections, func(s string) bool { return strings.Contains(s, marker) })
		return lo.Map(regexp.MustCompile(`>(\w+)[a-z ]* by <bdi class="who">(\w+)`).FindAllStringSubmatch(section, -1), func(m []string, _ int) string { return m[1] + " " + m[2] })
	}
	assert.Equal(t, []string{"relied reviewer"}, holders("Every section"))
	assert.Equal(t, []string{"relied builder"}, holders(">Rotation<"))
	assert.Equal(t, []string{"claimed architect", "relied architect"}, holders(">Limits<"))
	assert.Regexp(t, `decisions/<wbr>files.md</a> <span class="tag warn">superseded`, p.page("documents/decisions/storage.md"))
	assert.Contains(t, p.page("documents/refs.md"), `<a href="documents/specs/api.md">the API</a>`)
}

func TestSourceIsShownAsItIs(t *testing.T) {
	p := newProject(t)
	p.put("auth.py", "# Renews.\ndef __renew__(): pass\n", "")
	assert.Contains(t, p.serve().page("documents/auth.py"), "# Renews.\ndef __renew__(): pass")
}
