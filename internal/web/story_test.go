package web_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

var screenshots = flag.String("screenshots", "", "save a picture of every view in this `folder`")

func TestAPersonFollowsARefusalUntilTheRunIsFresh(t *testing.T) {
	p := newProject(t)
	run := p.crew("decisions/").refused
	b := newTab(t, p.serve())
	row, link := "#run-"+run.ID(), "open-"+run.ID()

	assert.Equal(t, "4 of 10 open runs are in trouble", b.text("h1"))
	assert.Contains(t, b.text("#stopped "+row), "Refresh required")
	assert.Contains(t, b.text(row), "specs/api.md changed in Auth")
	assert.Contains(t, b.text(row), "Replace keys with tokens")

	// The keyboard is enough.
	for presses := 0; eval[string](b, "document.activeElement.id") != link; presses++ {
		require.Less(t, presses, 40)
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.follow(chromedp.KeyEvent(kb.Enter))
	assert.Contains(t, b.text("#answer"), "No")
	assert.Contains(t, b.text("#changes summary"), "Unseen")
	assert.Equal(t, "Clients send an API key with every request.", b.text("#changes .removed"))
	assert.Equal(t, "a short-lived token", b.text("#changes .added mark"))
	assert.Contains(t, b.text("#proposal-1"), "Not resolved yet")

	b.do(chromedp.Click("#proposal-1 summary"), chromedp.Evaluate[chromedp.Void]("window.neverReloaded = true"))
	p.refresh(run)
	b.await("#answer", "Fresh")
	assert.Contains(t, b.text("#changes summary"), "Seen")
	p.propose(run, charter.Fresh, "plans/login.md", "# Login\n\nHand out tokens.\n", "Plan for tokens")
	b.await("#proposal-1 .resolution", "Plan for tokens")
	assert.True(t, eval[bool](b, "window.neverReloaded"))
	assert.Contains(t, b.text("#proposal-1"), "Hand out keys.", "what was unfolded stays so")
	assert.Equal(t, "SUMMARY", eval[string](b, "document.activeElement.tagName"), "and so does the focus")

	b.follow(chromedp.Click("#proposal-1 .credit .quiet a"))
	assert.Contains(t, b.text(":target"), "owner updated specs/api.md")
	assert.Equal(t, 5, eval[int](b, "document.querySelectorAll('#chart .link').length"), "four refusals, one with two causes")
}

func TestThePageOutlivesItsServer(t *testing.T) {
	p := newProject(t).serve()
	b := newTab(t, p)
	assert.Contains(t, b.text("main"), "charter init docs", "an empty project says what to do")
	b.await("#connection", "Live")
	b.do(chromedp.Evaluate[chromedp.Void]("window.neverReloaded = true"))

	p.stop()
	b.await("#connection", "Reconnecting")
	run := p.crew("decisions/").stopped
	p.serve()
	b.await("#stopped #run-"+run.ID(), "Rebase required")
	b.await("#connection", "Live")
	require.NoError(t, run.Cancel(t.Context()))
	b.await("h1", "3 of 9")
	assert.True(t, eval[bool](b, "window.neverReloaded"))
	for _, message := range b.drainConsole() {
		assert.Contains(t, message.Text, "net::ERR_", "only the browser's own note of a poll that failed")
	}
}

func TestHostileTextDoesNothing(t *testing.T) {
	var fetched atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer elsewhere.Close()
	const markup = `"'><img src=x onerror=window.harmed=1>`
	id, summary := "javascript:harmed=1/"+markup+" %41&?.md", markup+"</q></main><script>window.harmed=1</script>"
	text := strings.NewReplacer("ELSEWHERE", elsewhere.URL, "MARKUP", markup).Replace(`---
kind: x" onclick="window.harmed=1
status: <script>window.harmed=1</script>
---
# Title MARKUP

<script>window.harmed=1</script>

<iframe src="ELSEWHERE"></iframe><style>@import "ELSEWHERE";</style><meta http-equiv="refresh" content="0;ELSEWHERE">

## Links MARKUP

[a](javascript:harmed=1) [b](JaVaScRiPt&#58;harmed=1) <javascript:harmed=1> [c](data:text/html,x) [d][ref] [e](<java	script:harmed=1>)
[f](//127.0.0.1/x) [g](ELSEWHERE/"onfocus="harmed=1 "MARKUP") [h](#"onfocus="harmed=1) <a href="javascript:harmed=1">i</a>
![remote](ELSEWHERE/x.png) ![own](static/icon.svg) <svg onload="window.harmed=1"></svg>

~~~"><script>window.harmed=1</script>
</pre><script>window.harmed=1</script>
~~~

| a |
|:-:|
| MARKUP |

[ref]: javascript:harmed=1
`)
	p := newProject(t)
	p.put(id, "# Title\n", summary)
	run := p.start(charter.Pull, "**", charter.Request{Consumer: "agent", Claim: []string{markup}, Branch: markup})
	lo.Must(p.Put(t.Context(), charter.Edit{DocumentID: id, Text: text, Base: 1, Actor: markup, Summary: summary}))
	p.propose(run, charter.RefreshRequired, "new"+markup+".md", text, summary)
	p.start(charter.Pull, "**", charter.Request{Consumer: "other"})

	b := newTab(t, p.serve())
	document, runView := (&url.URL{Path: "documents/" + id}).EscapedPath(), "runs/"+run.ID()
	for _, view := range []string{
		"./", "timeline", "documents", "documents?scope=" + url.QueryEscape(markup), document, strings.Replace(document, "documents/", "diff/", 1),
		runView, runView + "/packets/1", runView + "/proposals/1/0",
	} {
		b.do(chromedp.Navigate(p.url(view)))
		assert.Contains(t, eval[string](b, "document.body.textContent + (document.querySelector('#scope')?.value ?? '')"), markup, "%s shows it as text", view)
		assert.Empty(t, eval[[]string](b, `[...document.body.querySelectorAll("*")].filter(e =>
			e.matches("script, img, iframe, style, meta, object, [onclick], [onfocus], [onload]") ||
			e.matches("a[href]") && !new URL(e.getAttribute("href"), document.baseURI).href.startsWith(e.matches(".outward") ? %q : document.baseURI)
		).map(e => e.outerHTML)`, elsewhere.URL), view)
		assert.False(t, eval[bool](b, "'harmed' in window"), view)
	}
	assert.Zero(t, fetched.Load())
}

// With CHARTER_CORPUS, the project holds those documents too.
func TestEveryViewFitsEveryScreen(t *testing.T) {
	p, library, long := newProject(t), "decisions/", "specs/checkout.md"
	checkout := p.track()
	if p.putCorpus() != nil {
		library, long = "library/", "library/specification/trace/api.md"
	}
	p.put("gone.md", "# Gone\n", "")
	lo.Must(p.Put(t.Context(), charter.Edit{DocumentID: "gone.md", Delete: true, Base: 1, Actor: "owner"}))
	c := p.crew(library)
	p.put("work/receipts.md", "---\nkind: work\npriority: high\ndepends_on: work/refunds.md\n---\n# Send receipts\n", "")
	p.put("work/search.md", "---\nkind: work\n---\n# Build search\n", "")
	busy := p.busyCheckout(checkout)
	b := newTab(t, p.serve())
	for name, view := range map[string]string{
		"now": "./", "runs": "runs", "run": "runs/" + c.refused.ID(), "recovered": "runs/" + c.recovered.ID(), "packet": "runs/" + c.refused.ID() + "/packets/1",
		"conflict": "runs/" + c.conflicted.ID(), "loss": "runs/" + busy.ID(), "draft": "documents/docs/api.md", "plan": "documents/guide.md", "work": "work",
		"timeline": "timeline", "documents": "documents", "document": "documents/specs/api.md", "long": "documents/" + long,
		"superseded": "documents/decisions/files.md", "diff": "diff/specs/api.md", "barred": "runs/" + c.barred.ID(), "deleted": "documents/gone.md",
	} {
		b.do(chromedp.Navigate(p.url(view)))
		var backgrounds []string
		for _, theme := range []string{"light", "dark"} {
			lo.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}))
			backgrounds = append(backgrounds, eval[string](b, "getComputedStyle(document.body).backgroundColor"))
			for _, width := range []int64{1280, 360} {
				b.do(chromedp.EmulateViewport(width, 900))
				assert.LessOrEqual(t, eval[int64](b, "document.documentElement.scrollWidth"), width, "%s scrolls sideways", name)
				if *screenshots != "" {
					b.do(chromedp.EmulateViewport(width, min(eval[int64](b, "document.body.offsetHeight"), 2000)))
					picture := lo.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
					require.NoError(t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, theme, width)), picture, 0o666))
				}
			}
		}
		assert.NotEqual(t, backgrounds[0], backgrounds[1])
	}

	b.do(chromedp.Click("#theme"), chromedp.Reload())
	assert.Equal(t, "light", eval[string](b, "getComputedStyle(document.documentElement).colorScheme"), "the choice outlasts the page")
}
