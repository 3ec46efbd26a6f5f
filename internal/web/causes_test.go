package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

func (b *tab) open(p *project, view string) { b.t.Helper(); b.do(chromedp.Navigate(p.url(view))) }

// search types into a field, and submits its form.
func (b *tab) search(field, text string) {
	b.t.Helper()
	eval[bool](b, "(e => { e.value = %q; e.focus(); return true })(document.querySelector(%q))", text, field)
	b.follow(chromedp.KeyEvent(kb.Enter))
}

func (p *project) lastVerdict(run *charter.Run) charter.RunFreshness {
	return lo.LastOrEmpty(lo.Must(run.Verdicts(p.t.Context()))).Freshness
}

func TestTheCauseIsTheEditThatStopsTheRun(t *testing.T) {
	p := newProject(t)
	p.put("api.md", api, "")
	writer := p.start(charter.Pull, "api.md", charter.Request{Consumer: "writer"})
	reader := p.start(charter.Pull, "api.md", charter.Request{Consumer: "reader", Read: []string{"api.md#Errors"}})
	p.edit("api.md", "is JSON", "is XML", "Use XML")
	for range 21 {
		p.edit("api.md", "lasts a", "lasts a long", "Elsewhere")
	}
	p.propose(writer, charter.Conflict, "api.md#Errors", "## Errors\n\nAn error is text.\n", "")
	p.propose(reader, charter.RefreshRequired, "notes.md", "JSON.\n", "")

	b := newTab(t, p.serve())
	for _, run := range []*charter.Run{writer, reader} {
		report := p.lastVerdict(run).Report()
		assert.Contains(t, report, "Use XML")
		assert.NotContains(t, report, "Elsewhere")
		b.open(p, "runs/"+run.ID())
		assert.Contains(t, b.text("#proposal-1"), "Use XML")
		assert.NotContains(t, b.text("#proposal-1"), "Elsewhere")
	}
	b.open(p, "./")
	assert.Contains(t, b.text("#run-"+reader.ID()), "Use XML")
}

func TestWhatStopsTheRunLeadsALongDiff(t *testing.T) {
	text := func(word string) string {
		return strings.Join(lo.Times(120, func(i int) string { return fmt.Sprintf("## Part %d\n%s%d\n", i, strings.Repeat(word+" ", 50), i) }), "")
	}
	p := newProject(t)
	p.put("long.md", text("old"), "")
	run := p.start(charter.Pull, "none/", charter.Request{Consumer: "agent", Read: []string{"long.md#Part 115"}})
	p.put("long.md", text("new"), "Reword all")
	p.edit("long.md", "new 3\n", "newer 3\n", "Elsewhere")
	p.propose(run, charter.RefreshRequired, "notes.md", "Old.\n", "")
	change := p.lastVerdict(run).ChangedRelevantDocuments[0]
	assert.Contains(t, change.Phrase(), "changed in Part 115, ")
	assert.Contains(t, change.Diff[:1000], "new 115")
	assert.Equal(t, []string{"Reword all"}, lo.Map(change.Events, func(e charter.Event, _ int) string { return e.Summary }))

	b := newTab(t, p.serve())
	b.open(p, "runs/"+run.ID())
	assert.Equal(t, "Part 115", b.text("#changes summary code"))
	assert.Contains(t, b.text("#changes .added"), "new 115")
	assert.Less(t, eval[float64](b, "document.querySelector('#present').getBoundingClientRect().bottom"), 600.0, "the reason is on the first screen")
	assert.Less(t, eval[float64](b, "document.querySelector('#changes').offsetHeight"), 900.0, "the diff does not bury what follows")
	assert.NotContains(t, b.text("#changes summary"), "Part 50")
	b.do(chromedp.Click("#changes summary .rest > button"))
	assert.Contains(t, b.text("#changes summary"), "Part 50")
	assert.NotContains(t, b.text("#changes .diff"), "new 119")
	b.follow(chromedp.Click("#changes .actions a"))
	assert.Contains(t, b.text(".diff"), "new 119")
}

func TestAnEditGetsTheAuthorOfItsLaterCommit(t *testing.T) {
	p := newProject(t)
	ctx, checkout := t.Context(), p.track()
	run := p.start(charter.Pull, "docs/", charter.Request{Consumer: "agent"})
	b, row := newTab(t, p.serve()), "#run-"+run.ID()
	p.save(checkout, "docs/api.md", "# API\n\nTokens.\n")
	b.await(row, "A file edit")
	p.propose(run, charter.RefreshRequired, "notes.md", "Keys.\n", "")
	before := lo.Must(p.Events(ctx, 0, 0))

	p.git(checkout, "commit", "-am", "Replace keys with tokens")
	b.await(row, "Replace keys with tokens")
	after := lo.Must(p.Events(ctx, 0, 0))
	require.Len(t, after, len(before)+1)
	assert.Equal(t, before, after[:len(before)], "what was stored stays")
	assert.Equal(t, charter.EventCommitted, after[len(before)].Type)
	for _, view := range []string{"timeline", "documents/docs/api.md", "runs/" + run.ID()} {
		b.open(p, view)
		assert.Contains(t, b.text("main"), "Replace keys with tokens", view)
		assert.NotContains(t, b.text("main"), "A file edit", view)
	}

	b.do(chromedp.Navigate("about:blank"))
	p.stop()
	p.save(checkout, "docs/api.md", "# API\n\nPasskeys.\n")
	require.NoError(t, p.Sync(ctx))
	p.git(checkout, "commit", "-am", "Use passkeys")
	p.save(checkout, "docs/api.md", "# API\n\nNever committed.\n")
	p.save(checkout, "docs/other.md", "# Other\n")
	require.NoError(t, p.Sync(ctx))
	p.git(checkout, "checkout", "docs/api.md")
	require.NoError(t, p.Sync(ctx))
	p.git(checkout, "rm", "docs/api.md")
	require.NoError(t, p.Sync(ctx))
	p.git(checkout, "commit", "-m", "Drop the API")
	assert.Equal(t, []string{"Ann Drop the API", "Ann Use passkeys", " ", "Ann Use passkeys", "Ann Replace keys with tokens", "Ann Describe the API"},
		lo.Map(lo.Must(p.History(ctx, "docs/api.md", 0, 0)), func(v charter.Version, _ int) string { return v.Actor + " " + v.Summary }))
}

func TestThePageVouchesForNothingThatItCannotSee(t *testing.T) {
	p := &project{t: t, storeFile: filepath.Join(t.TempDir(), "charter.db")}
	p.store = lo.Must(sqlite.Open(t.Context(), p.storeFile))
	t.Cleanup(func() { assert.NoError(t, p.store.Close()) })
	rebase := filepath.Join(p.track(), ".git", "rebase-merge")
	run := p.start(charter.Pull, "docs/", charter.Request{Consumer: "agent"})
	b := newTab(t, p.serve())
	unsure := func(why string) {
		t.Helper()
		b.await("#fault", why)
		b.await("#connection", "Out of date")
		assert.NotContains(t, b.text("main"), "Fresh")
	}

	require.NoError(t, os.Mkdir(rebase, 0o777))
	unsure("in the middle of a rebase")
	b.open(p, "runs/"+run.ID())
	assert.Contains(t, b.text("#answer"), "Not known")
	require.NoError(t, os.Remove(rebase))
	b.await("#answer", "Fresh")
	b.await("#connection", "Live")

	require.NoError(t, os.Remove(p.storeFile))
	require.NoError(t, os.WriteFile(p.storeFile, nil, 0o600))
	unsure("was deleted or replaced")
}

func TestARefusalCountsWhileItsCauseStands(t *testing.T) {
	p := newProject(t)
	c := p.crew("decisions/")
	barred := p.start(charter.Pull, "specs/", charter.Request{Consumer: "latecomer"})
	for i := range 45 {
		p.put(fmt.Sprintf("filler/%d.md", i), "", "")
	}
	p.propose(barred, charter.Rejected, "specs/api.md#Limits", "## Limits\n\nNone at all.\n", "")
	holder := p.lastVerdict(barred).Findings[0].HeldBy
	b := newTab(t, p.serve())

	b.open(p, "runs/"+c.conflicted.ID())
	assert.Regexp(t, `No\s+Conflict`, b.text("#answer"))
	assert.NotContains(t, b.text("#present"), "Yes")

	b.open(p, "timeline")
	b.follow(chromedp.Click("#events .stopped .credit .quiet a"))
	assert.Contains(t, b.text(":target"), "claimed specs/api.md#Limits", "the claim is on an earlier page")

	b.open(p, "./")
	assert.Contains(t, b.text("#refused #run-"+barred.ID()), "See the holder")
	require.NoError(t, lo.Must(p.Run(t.Context(), holder)).Cancel(t.Context()))
	b.await("#on-course #run-"+barred.ID(), "what was in its way has gone")
}

func TestListsCanBeSearchedAndUnfolded(t *testing.T) {
	p := newProject(t)
	p.put("spec/metrics/SDK.md", "---\nkind: spec\n---\n", "")
	for i := range 30 {
		p.put(fmt.Sprintf("notes/%02d.md", i), strings.Repeat("word ", 4000), "")
	}
	run := p.start(charter.Pull, "notes/", charter.Request{Consumer: "agent"})
	reader := p.start(charter.Pull, "none/", charter.Request{Consumer: "reader", Read: []string{"plans/"}})
	for i := range 4 {
		p.put(fmt.Sprintf("plans/%d.md", i), "Plan.\n", "")
	}
	b := newTab(t, p.serve())

	row := "#run-" + reader.ID()
	assert.NotContains(t, b.text(row), "plans/0.md")
	b.do(chromedp.Click(row + " .rest > button"))
	p.put("plans/4.md", "Plan.\n", "")
	b.await(row, "plans/4.md")
	assert.Contains(t, b.text(row), "plans/0.md", "it stays unfolded")

	b.open(p, "documents")
	for _, sought := range []string{"sdk", "Metrics/sdk.md", "spec/**", "kind:spec"} {
		b.search("#scope", sought)
		assert.Contains(t, b.text("tbody"), "spec/metrics/SDK.md", sought)
		assert.NotContains(t, b.text("tbody"), "notes/", sought)
	}

	b.open(p, "runs/"+run.ID())
	omitted := lo.Must(run.Manifests(t.Context(), 0, 1))[0].Omissions
	require.Greater(t, len(omitted), 20)
	const rows = "document.querySelectorAll('#omitted-list a').length"
	assert.Equal(t, 20, eval[int](b, rows))
	b.search("#omitted", strings.ToUpper(omitted[20].DocumentID))
	assert.Equal(t, 1, eval[int](b, rows))
	assert.Equal(t, omitted[20].DocumentID, b.text("#omitted-list a"))
}

func TestThePageKeepsUpWithoutMovingTheFocus(t *testing.T) {
	p := newProject(t)
	checkout := p.track()
	b := newTab(t, p.serve())
	assert.Contains(t, b.text("#steps"), "charter subscribe")
	lo.Must(p.Subscribe(t.Context(), charter.Subscription{ConsumerID: "writer", DocumentSelector: "docs/"}))
	b.await("#steps", "charter start writer")

	p.draft(checkout)
	b.await("#drafts", "docs/api.md is being changed in Limits on branch raise-limits")
	b.follow(chromedp.Click("#drafts a"))
	assert.Contains(t, b.text(".banner.draft"), "raise-limits")

	b.open(p, "documents")
	const focused = "document.activeElement.getAttribute('href') ?? ''"
	b.do(chromedp.Evaluate[chromedp.Void]("document.querySelector('tbody a').focus()"))
	p.put("a.md", "First.\n", "")
	b.await("tbody", "a.md")
	assert.Equal(t, "documents/docs/api.md", eval[string](b, focused))
}

func TestARefusalOfStaleResultsNamesTheChange(t *testing.T) {
	p := newProject(t)
	p.put("api.md", api, "")
	require.NoError(t, p.SetPolicy(t.Context(), func(policy *charter.Policy) { policy.RefuseStale = true }))
	run := p.start(charter.Pull, "api.md", charter.Request{Consumer: "agent", Read: []string{"api.md#Errors"}})
	p.edit("api.md", "a year", "a month", "Rotate monthly")
	b := newTab(t, p.serve())
	assert.Regexp(t, `(?s)api.md changed in .*Rotation.*policy refuses stale results.*Rotate monthly`, b.text("#stopped #run-"+run.ID()))
}
