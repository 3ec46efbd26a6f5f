package tools_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/tools"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const plan = "# Plan\n\n## Build\n\nSoon.\n\n## Ship\n\nLater.\n"

// A fixture is a runner that acknowledges all that it is handed.
type fixture struct {
	*testing.T
	c        *charter.Charter
	run      *pull.Session
	set      *tools.Set
	manifest string
}

func start(t *testing.T) *fixture {
	f := &fixture{T: t, c: charter.New(chartertest.SQLite(t), nil)}
	f.put("plan.md", plan)
	f.put("api.md", "Use tokens.\n")
	_, err := f.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "planner", DocumentSelector: "*.md"})
	require.NoError(t, err)
	run, first, err := pull.Start(t.Context(), f.c, charter.Request{Consumer: "planner"}, nil)
	require.NoError(t, err)
	f.run, f.set, f.manifest = run, tools.New(f.c, run.Run, &tools.Options{Style: tools.Push, AcknowledgeLater: true}), first.Manifest.ID
	return f
}

func (f *fixture) put(id, text string) {
	_, err := f.c.Put(f.Context(), charter.Edit{DocumentID: id, Text: text, Force: true})
	require.NoError(f, err)
}

func (f *fixture) get(id string) charter.Excerpt {
	return lo.Must(f.c.Get(f.Context(), charter.Lookup{Target: id}))
}

func (f *fixture) refresh() { f.manifest = lo.Must(f.run.Refresh(f.Context(), nil)).Manifest.ID }

func (f *fixture) call(name, arguments string) tools.Result {
	r := f.set.Call(f.Context(), tools.Call{ID: rand.Text(), Name: name, Arguments: arguments, ManifestID: f.manifest, MaxBytes: 2 << 10})
	assert.LessOrEqual(f, len(r.Text), 2<<10)
	if r.Packet != nil {
		require.True(f, strings.HasSuffix(r.Text, r.Packet.Text))
		require.NoError(f, f.run.Acknowledge(f.Context(), r.Packet.Manifest.PacketID))
		f.manifest = r.Packet.Manifest.ID
	}
	return r
}

const buildNow = `{"writes":[{"target":"plan.md#Build","text":"## Build\n\nNow.\n\n","base":1}],"summary":"Hurry"}`

func TestBadArgumentsWriteNothing(t *testing.T) {
	f := start(t)
	for _, arguments := range []string{
		"", "null", "[]", `"text"`, buildNow[:40], buildNow + "{}",
		`{"writes":[{"target":"plan.md","base":1}]}`,
		`{"writes":[{"target":"plan.md","text":null,"base":1}]}`,
		`{"writes":[{"target":"plan.md","content":"x","base":1}]}`,
		`{"writes":[{"target":"plan.md","Text":"x","base":1}]}`,
		`{"writes":[{"target":"plan.md","text":"x"}]}`,
		`{"writes":[{"target":"plan.md","text":"x","base":"1"}]}`,
		`{"writes":[{"target":"plan.md","text":"x","delete":true,"base":1}]}`,
		`{"writes":[{"target":"plan.md#Build","text":"## Build\n","base":0}]}`,
		`{"writes":[{"target":"plan.md","text":"x","base":0}]}`,
		`{"writes":[{"target":"plan.md","delete":true,"base":0}]}`,
		`{"writes":[{"target":"plan.md#@status","text":"status: done\n","base":0}]}`,
		`{"writes":[{"target":"plan.md","text":"half of \ud83d","base":1}]}`,
		`{"writes":[{"target":"plan.md","text":"x","text":"y","base":1}]}`,
		`{"writes":[{"target":"api.md","delete":true,"base":1}],"writes":[{"target":"plan.md","base":1}]}`,
		`{"writes":[{"target":"plan.md","text":"` + "\xff" + `","base":1}]}`,
	} {
		r := f.call("edit", arguments)
		assert.True(t, r.Failed, arguments)
		assert.Nil(t, r.Verdict, arguments)
	}
	assert.Contains(t, f.call("write", buildNow).Text, "use list, read, take_work, claim, edit, rebase, finish")
	assert.Equal(t, 1, f.get("plan.md").Version)
}

func TestAnyCharacterIsWrittenAsItWasGiven(t *testing.T) {
	f := start(t)
	r := f.call("edit", `{"writes":[{"target":"new.md","text":"\ud83d\ude00 \uFFFD `+"\uFFFD"+`","base":0},{"target":"other.md","text":"","base":0}]}`)
	require.False(t, r.Failed, r.Text)
	assert.Equal(t, "\U0001F600 \uFFFD \uFFFD", f.get("new.md").Text)
}

func TestACallIsJudgedByItsManifest(t *testing.T) {
	f := start(t)
	madeUnder := f.manifest
	f.put("api.md", "Use certificates.\n")
	f.refresh()

	r := f.set.Call(t.Context(), tools.Call{Name: "edit", Arguments: buildNow, ManifestID: madeUnder})
	require.Equal(t, charter.RefreshRequired, r.Verdict.Status)
	assert.Contains(t, r.Text, "+Use certificates.")
	assert.Equal(t, charter.Fresh, f.call("edit", buildNow).Verdict.Status)
}

func TestAnEditAppliesOnce(t *testing.T) {
	f := start(t)
	require.False(t, f.call("edit", buildNow).Failed)
	f.put("plan.md", plan)
	f.refresh()
	assert.Contains(t, f.call("edit", buildNow).Text, "accepted earlier")
	assert.Equal(t, plan, f.get("plan.md").Text)
}

func TestADocumentCanBeCreatedAgain(t *testing.T) {
	f := start(t)
	create := `{"writes":[{"target":"new.md","text":"New.\n","base":0}]}`
	for _, arguments := range []string{create, `{"writes":[{"target":"new.md","delete":true,"base":1}]}`, create} {
		r := f.call("edit", arguments)
		require.False(t, r.Failed, r.Text)
	}
	assert.Equal(t, 3, f.get("new.md").Version)
}

func TestRebaseAppliesOnlyWhatItShowed(t *testing.T) {
	f := start(t)
	f.put("plan.md", strings.Replace(plan, "Later.", "Friday.", 1))
	assert.Contains(t, f.call("edit", buildNow).Text, "Call rebase")
	f.refresh()

	oneReply := f.manifest
	for range 2 {
		f.manifest = oneReply
		assert.Contains(t, f.call("rebase", `{"apply":true}`).Text, "not yet applied")
	}
	assert.Equal(t, 2, f.get("plan.md").Version)

	r := f.call("rebase", `{"apply":true}`)
	require.False(t, r.Failed, r.Text)
	assert.Equal(t, "# Plan\n\n## Build\n\nNow.\n\n## Ship\n\nFriday.\n", f.get("plan.md").Text)
	assert.Equal(t, "Hurry", lo.Must(f.c.History(t.Context(), "plan.md", 0, 1))[0].Summary)
}

func TestFinishWaitsForAFailedCall(t *testing.T) {
	f := start(t)
	finish := tools.Call{Name: "finish", Arguments: `{"summary":"Done"}`, ManifestID: f.manifest, AfterFailure: true}
	assert.True(t, f.set.Call(t.Context(), finish).Failed)
	finish.AfterFailure = false
	assert.True(t, f.set.Call(t.Context(), finish).Done)
	assert.Equal(t, "Done", lo.Must(f.run.State(t.Context())).Report)
}

func TestClaims(t *testing.T) {
	f := start(t)
	require.False(t, f.call("claim", `{"scope":"plan.md"}`).Failed)
	assert.Len(t, lo.Must(f.c.Claims(t.Context())), 1)
	require.False(t, f.call("claim", `{"scope":"plan.md","release":true}`).Failed)

	_, _, err := pull.Start(t.Context(), f.c, charter.Request{Consumer: "planner", Claim: []string{"plan.md"}}, nil)
	require.NoError(t, err)
	assert.Contains(t, f.call("claim", `{"scope":"plan.md"}`).Text, "once that claim has ended")
}

func TestResultsKeepWithinTheirLimit(t *testing.T) {
	f := start(t)
	f.put("large.txt", strings.Repeat("line\n", 1000))
	r := f.call("read", `{"target":"large.txt"}`)
	assert.True(t, r.Failed)
	assert.Nil(t, r.Packet, "a document is never cut")

	for i := range 60 {
		f.put(fmt.Sprintf("notes/%02d-%s.txt", i, strings.Repeat("x", 30)), "")
	}
	listed := 0
	for arguments, more := `{"selector":"notes/"}`, true; more; {
		var page string
		page, arguments, more = strings.Cut(f.call("list", strings.TrimSuffix(arguments, ".")).Text, "For the next page, call list ")
		listed += strings.Count(page, "\n")
	}
	assert.Equal(t, 60, listed)
}
