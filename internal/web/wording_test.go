package web_test

import (
	"html"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
)

var tags = regexp.MustCompile(`<[^>]*>`)

// words is a view's text, on one line.
func (p *project) words(view string) string {
	p.t.Helper()
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(p.page(view), ""))), " ")
}

func TestViewsSayWhatHappened(t *testing.T) {
	p := newProject(t)
	c := p.crew("decisions/")
	lo.Must(p.Put(t.Context(), charter.Edit{DocumentID: "guide.md", Delete: true, Force: true}))
	p.serve()

	assert.Contains(t, p.words("runs/"+c.barred.ID()), "It was told: "+lo.Must(inspect.VerdictPage(t.Context(), bridge.Handle(c.barred), 0, 1))[0].Freshness.Next)
	assert.NotContains(t, p.words("runs/"+c.recovered.ID()), "not applied")
	assert.Regexp(t, `See the holder architect \w+ claimed specs/api.md#Limits`, p.words("timeline"))
	assert.Contains(t, p.words("documents/guide.md?version=1"), "Deleted in version 2")
	assert.Contains(t, p.words("documents/specs/api.md"), "relied on by builder "+c.refused.ID()[:8], "the runs of one consumer are told apart")
}

func TestADraftIsNoVersion(t *testing.T) {
	p, home, checkout := newProject(t), worktree.New(nil), t.TempDir()
	p.Charter = charter.New(p.store, &charter.Options{Home: home})
	require.NoError(t, os.WriteFile(filepath.Join(checkout, "plan.md"), []byte("Tea.\n"), 0o666))
	require.NoError(t, home.Track(t.Context(), p.Charter, checkout, "plan.md"))
	run := p.start(charter.BetweenStep, "plan.md", charter.Request{Consumer: "agent"})
	other := t.TempDir()
	p.save(other, "plan.md", "Tea.\n")
	edits := []charter.FileEdit{{
		File:  charter.File{Worktree: other, Path: "plan.md"},
		Apply: func(string) (string, bool) { return "Coffee.\n", true },
	}}
	lo.Must(run.Permit(t.Context(), edits))
	p.save(other, "plan.md", "Coffee.\n")
	require.NoError(t, run.Settle(t.Context(), edits, true))
	p.propose(run, charter.Fresh, "notes.md", "Note.\n", "")
	words := p.serve().words("runs/" + run.ID())
	assert.Contains(t, words, "Wrote plan.md That made no version")
	assert.Equal(t, 1, strings.Count(words, "no version"))
}

func TestWhatWasPrunedSaysSo(t *testing.T) {
	p := newProject(t)
	c := p.crew("decisions/")
	require.NoError(t, c.barred.Cancel(t.Context()))
	for _, day := range []string{"Saturday", "Sunday"} {
		p.put("specs/checkout.md", day, "")
		p.refresh(c.recovered)
	}
	lo.Must(p.Prune(t.Context(), 0, func(charter.Pruning) bool { return true }))
	p.serve()

	status, body := p.get("runs/" + c.barred.ID())
	assert.Equal(t, http.StatusNotFound, status)
	assert.Contains(t, body, "may have been pruned")
	assert.Contains(t, p.words("timeline"), "fixer run pruned")
	assert.Contains(t, p.words("runs/"+c.recovered.ID()+"/packets/2"), "The text was pruned")
}

func TestADeniedRunThatHasCaughtUpIsOnCourse(t *testing.T) {
	p := newProject(t)
	p.put("api.md", "Keys.\n", "")
	run := p.start(charter.BetweenStep, "api.md", charter.Request{Consumer: "agent"})
	p.put("api.md", "Tokens.\n", "")
	_, err := run.Permit(t.Context(), []charter.FileEdit{{File: charter.File{Worktree: t.TempDir(), Path: "main.go"}, Read: func() ([]byte, error) { return nil, nil }}})
	require.ErrorAs(t, err, new(*charter.RefusalError))
	p.refresh(run)
	p.serve()

	assert.Regexp(t, `none in trouble On course A result would be accepted now. Fresh agent \w+ It was refused .*, and has caught up since`, p.words("./"))
	assert.Regexp(t, `it has caught up since .* Proposal 1 was refused`, p.words("runs/"+run.ID()))
}

func TestThePageSaysThatARebasePausesTheImports(t *testing.T) {
	p, home, checkout := newProject(t), worktree.New(nil), t.TempDir()
	p.Charter = charter.New(p.store, &charter.Options{Home: home})
	require.NoError(t, exec.Command("git", "init", checkout).Run())
	require.NoError(t, os.WriteFile(filepath.Join(checkout, "plan.md"), []byte("# Plan\n"), 0o666))
	require.NoError(t, home.Track(t.Context(), p.Charter, checkout, "plan.md"))
	require.NoError(t, os.Mkdir(filepath.Join(checkout, ".git", "rebase-merge"), 0o777))
	assert.Contains(t, p.serve().page(""), "Changes to plan.md are not imported, as its checkout is in the middle of a rebase")
}

func TestWorkShowsTheQueue(t *testing.T) {
	p := newProject(t)
	p.put("tasks/dig.md", "---\nstatus: To Do\npriority: <b>\n---\n", "")
	p.put("tasks/egg.md", "---\nstatus: To Do\ndepends_on: tasks/hen.md\n---\n", "")
	p.put("tasks/hen.md", "---\nstatus: To Do\ndepends_on: tasks/egg.md\n---\n", "")
	p.serve()
	assert.Regexp(t, `none becomes ready: tasks/egg.md ?, tasks/hen.md .*tasks/dig.md ready .*tasks/egg.md blocked waits for tasks/hen.md`, p.words("work"))
	assert.Contains(t, p.page("work"), "<bdi>&lt;b&gt;</bdi>")
}

func TestALostTextIsALinkAndNoHash(t *testing.T) {
	p := newProject(t)
	checkout := p.track()
	p.put("specs/checkout.md", "Friday.\n", "")
	run := p.busyCheckout(checkout)
	p.put("docs/news.md", "News.\n", "")
	assert.NotContains(t, p.serve().words("runs/"+run.ID()), "outside what the run relied on", "that is not its trouble")
	p.stop()
	p.edit("docs/api.md", "Keys", "Tokens", "")
	p.serve()

	assert.Regexp(t, `Stopped .* It undid a change to menu.txt`, p.words("./"), "being stopped does not hide it")
	assert.Contains(t, p.words("timeline"), "undid a change to menu.txt Text lost")
	for _, view := range []string{"./", "timeline", "runs/" + run.ID()} {
		assert.NotRegexp(t, `[0-9a-f]{64}`, p.words(view))
		link := regexp.MustCompile(`kept/\w+`).FindString(p.page(view))
		assert.Equal(t, "Coffee.\n\nCups.\n\nSpoons.\n", p.page(link), view)
	}
	assert.NotRegexp(t, `[0-9a-f]{64}`, p.words("runs/"+run.ID()+"/packets/1"))
	assert.Contains(t, p.words("documents/docs/api.md"), "Another worktree has a draft.")
}

func TestARunThatHasEndedIsAskedForNothing(t *testing.T) {
	p := newProject(t)
	p.put("api.md", "Keys.\n", "")
	cancelled, completed := p.start(charter.Pull, "api.md", charter.Request{Consumer: "a"}), p.start(charter.Pull, "api.md", charter.Request{Consumer: "b"})
	require.NoError(t, cancelled.Cancel(t.Context()))
	lo.Must(completed.Submit(t.Context(), charter.Proposal{Done: true}))
	p.put("api.md", "Tokens.\n", "")
	p.serve()

	assert.Contains(t, p.words("runs/"+cancelled.ID()), "How did it end? Cancelled")
	assert.Regexp(t, `still hold\? No Outdated .* was accepted, but would be refused now. api.md changed`, p.words("runs/"+completed.ID()))
	for _, run := range []*charter.Run{cancelled, completed} {
		assert.NotRegexp(t, `Rejected|Refresh required|so far`, p.words("runs/"+run.ID()))
	}
}

func TestListsSayWhoAndHowThingsStandNow(t *testing.T) {
	p := newProject(t)
	c := p.crew("decisions/")
	p.edit("specs/checkout.md", "Friday", "Saturday", "")
	p.serve()

	assert.Contains(t, p.words("work"), "work/login.md claimed by builder "+c.refused.ID()[:8])
	assert.Contains(t, p.words("runs"), c.recovered.ID()[:8]+" Refresh required last proposal accepted")
	assert.Regexp(t, `lease runs until \d\d:\d\d `, p.words("./"))
	assert.Contains(t, p.words("documents"), "guide.md may be out of date")
	assert.NotContains(t, p.words("documents?scope=login"), "guide.md")
}
