package packet_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
)

func forms(m charter.Manifest) map[string]charter.Form {
	return lo.SliceToMap(m.Entries, func(e charter.Entry) (string, charter.Form) { return e.DocumentID, e.Form })
}

func TestFirstPacketHoldsEachKindInOrder(t *testing.T) {
	p := fixture.Empty(t, chartertest.SQLite(t))
	p.Save("g-subscribed.md", "Subscribed.\n")
	p.Save("f-deep.md", "---\nid: deep\ndepends_on: [e-scope.md, gone.md]\n---\n")
	p.Save("e-scope.md", "---\ndepends_on: deep\n---\n# Scope\n\n## A\n\n## B\n")
	p.Save("d-attached.md", "Attached.\n")
	p.Save("c-work.md", "---\nkind: work\n---\n")
	p.Save("b-rules.md", "Rules.\n")
	p.Save("z-prompt.md", "Prompt.\n")
	p.Save("unrelated.md", "Unrelated.\n")
	p.Configure("agent", func(c *charter.Consumer) { c.Prompts = []string{"z-prompt.md"} })
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "g*", DeliveryMode: charter.PromptResident})
	require.NoError(t, p.Require(p.Ctx, "b-rules.md"))
	event, err := p.Publish(p.Ctx, charter.Event{Type: "ci.failed", Provenance: charter.Provenance{Summary: "The build is red"}})
	require.NoError(t, err)

	req := charter.Request{Attach: []string{"d-attached.md"}, Read: []string{"e-scope.md#A"}, SourceEvents: []int64{event.Seq}, Instructions: "Be quick.\n"}
	one, another := p.MustStart(req), p.MustStart(req)
	assert.Equal(t, one.Last.Text, another.Last.Text, "rendering is deterministic")
	req.WorkItem = "c-work.md"
	packet := p.MustStart(req).Last

	m := packet.Manifest
	assert.Equal(t, []string{"z-prompt.md", "b-rules.md", "c-work.md", "d-attached.md", "e-scope.md", "f-deep.md", "g-subscribed.md"},
		lo.Map(m.Entries, func(e charter.Entry, _ int) string { return e.DocumentID }))
	assert.Equal(t, map[string]int{"z-prompt.md": 1}, m.PromptDocumentVersions)
	assert.Equal(t, []string{"b-rules.md"}, m.MandatoryDocuments)
	assert.Equal(t, []string{"gone.md"}, fixture.Omitted(m))
	assert.Contains(t, m.Notes[0], "prompt-resident")
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(packet.Text))), m.PacketSHA256)
	assert.Regexp(t, `(?s)## B.*The build is red.*Be quick`, packet.Text)
}

func TestBudgetStepsDown(t *testing.T) {
	p := fixture.New(t)
	p.Save("old.md", fixture.Long("old", 50))
	p.Save("plain.txt", fixture.Long("plain", 500))
	p.Save("new.md", fixture.Long("new", 50))

	m := p.MustStart(charter.Request{Budget: 3700}).Last.Manifest
	assert.Equal(t, map[string]charter.Form{"new.md": "text", "old.md": "outline", "shop.md": "text", "todo.md": "text"}, forms(m))
	assert.Equal(t, []string{"old.md", "plain.txt"}, fixture.Omitted(m))
	assert.Equal(t, charter.FormText, forms(p.MustStart(charter.Request{Budget: 3700, Read: []string{"old.md"}}).Last.Manifest)["old.md"])

	whole := p.MustStart(charter.Request{}).Last
	assert.Equal(t, whole.Text, p.MustStart(charter.Request{Budget: len(whole.Text)}).Last.Text, "a budget that is just enough is enough")
}

func TestNeverCutThatDoesNotFitFails(t *testing.T) {
	p := fixture.New(t)
	require.NoError(t, p.Require(p.Ctx, "shop.md"))
	err := p.NewAgent().TryStart(charter.Request{Budget: 300, Claim: []string{"src/"}})
	require.ErrorIs(t, err, charter.ErrBudget)

	var needed, over int
	_, scanErr := fmt.Sscanf(err.Error(), "what is never cut takes %d bytes, %d more", &needed, &over)
	require.NoError(t, scanErr)
	assert.Contains(t, p.MustStart(charter.Request{Budget: 300 + over, Claim: []string{"src/"}}).Last.Text, fixture.Shop)
}

func TestSubscriptionsChooseWhatIsIncluded(t *testing.T) {
	for name, c := range map[string]struct {
		sub  charter.Subscription
		want charter.Form
	}{
		"full":    {charter.Subscription{}, charter.FormText},
		"summary": {charter.Subscription{Include: charter.IncludeSummary}, charter.FormOutline},
		"none":    {charter.Subscription{Include: charter.IncludeNone}, ""},
		"pulled":  {charter.Subscription{DeliveryMode: charter.Pull}, charter.FormOutline},
		"capped":  {charter.Subscription{ContextBudgetHint: 200}, charter.FormOutline},
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			c.sub.ConsumerID, c.sub.DocumentSelector = "reader", "kind:spec"
			p.MustSubscribe(c.sub)
			a := p.MustStart(charter.Request{Consumer: "reader", Read: []string{"todo.md"}})
			assert.Equal(t, c.want, forms(a.Last.Manifest)["shop.md"])

			p.Replace("shop.md", "ten", "six")
			assert.Equal(t, charter.Stale, a.Status())
			packet := a.News()
			assert.Contains(t, packet, "shop.md changed in Cart")
			assert.Equal(t, c.want == charter.FormText, strings.Contains(packet, "six"))
			assert.Equal(t, charter.Fresh, a.Status())
		})
	}
}

func TestEventTypesFilterWhatIsToldNotWhatIsChecked(t *testing.T) {
	p := fixture.New(t)
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**", EventTypes: []string{"*.created", "ci.*"}})
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.Replace("shop.md", "ten", "six")
	assert.Empty(t, a.News())

	p.Save("new.md", "New.\n")
	_, err := p.Publish(p.Ctx, charter.Event{Type: "ci.failed"})
	require.NoError(t, err)
	assert.Regexp(t, `(?s)new.md was created.*ci.failed`, a.News())
	assert.Equal(t, charter.Stale, a.Status())
	p.Replace("todo.md", "Nothing", "Much")
	assert.Contains(t, a.News(), "Much")
}

func TestCursors(t *testing.T) {
	p := fixture.New(t)
	note := func(summary string) {
		_, err := p.Put(p.Ctx, charter.Edit{DocumentID: "log.txt", Text: summary, Force: true, Summary: summary + " was noted"})
		require.NoError(t, err)
	}
	note("Before")
	p.MustSubscribe(charter.Subscription{ConsumerID: "reader", DocumentSelector: "log.txt", Include: charter.IncludeNone})
	req := charter.Request{Consumer: "reader"}
	first, second := p.MustStart(req), p.MustStart(req)
	assert.NotContains(t, first.Last.Text, "Before", "a new subscription starts at the present")

	note("One")
	note("Two")
	late := p.NewAgent()
	late.Outcome = charter.ErrAcknowledgeLater
	assert.Regexp(t, `(?s)One was noted.*Two was noted`, late.MustStart(req).Last.Text)
	assert.Contains(t, p.MustStart(req).Last.Text, "One was noted", "only an acknowledgement moves the cursor")
	assert.NotContains(t, p.MustStart(req).Last.Text, "was noted")
	for _, a := range []*fixture.Agent{first, second} {
		assert.Regexp(t, `(?s)One was noted.*Two was noted`, a.News(), "each run has its own position")
	}

	for i := range 100 {
		note(fmt.Sprint("Entry ", i))
	}
	req.Budget = 1000
	packet := p.MustStart(req).Last
	assert.Regexp(t, `(?s)checkpoint: events 6 to \d+ are skipped.*Entry 99 was noted`, packet.Text)
	assert.Contains(t, packet.Manifest.Notes[0], "checkpoint")
}

func TestRefreshSendsTheNetChangeInItsShortestForm(t *testing.T) {
	p := fixture.New(t)
	p.Save("long.md", fixture.Long("it", 100))
	a := p.MustStart(charter.Request{})
	p.Replace("long.md", "Line 00050", "First try")
	p.Replace("long.md", "First try", "Second try")
	p.Save("todo.md", "All new.\n")
	p.Remove("shop.md")

	packet := a.RefreshWith(charter.RefreshOptions{})
	assert.Equal(t, map[string]charter.Form{"long.md": "diff", "todo.md": "text", "shop.md": "notice"}, forms(packet.Manifest))
	assert.Contains(t, packet.Text, "+Second try")
	assert.NotContains(t, packet.Text, "First try")

	before := p.Store.Updates.Load()
	assert.Empty(t, a.News())
	assert.Equal(t, before, p.Store.Updates.Load(), "no news stores nothing")

	chain, err := a.Manifests(p.Ctx, 0, 0)
	require.NoError(t, err)
	require.Len(t, chain, 2)
	assert.Equal(t, packet.Manifest, chain[1])
	assert.Equal(t, chain[0].ManifestSHA256, chain[1].ParentSHA256)
}

func TestRefreshTellsEverySummaryThatFits(t *testing.T) {
	p := fixture.New(t)
	roomy, tight := p.MustStart(charter.Request{}), p.MustStart(charter.Request{Budget: 1200})
	for i := range 60 {
		_, err := p.Put(p.Ctx, charter.Edit{DocumentID: "todo.md", Text: fmt.Sprintln("Text", i), Force: true, Summary: lo.Ternary(i < 40, fmt.Sprint("Step ", i, "."), "")})
		require.NoError(t, err)
	}
	assert.Regexp(t, `(?s)Step 0\..*Step 39\..*v42 to v61 by.*Text 59`, roomy.News())
	assert.Regexp(t, `(?s)earlier edits \(v2 to v\d+\) are not listed here.*Step 39\..*Text 59`, tight.News())
}

// drain refreshes until there is no news, and puts together the parts of a text.
func drain(a *fixture.Agent, id string) string {
	var text strings.Builder
	for packets := 0; a.News() != ""; packets++ {
		require.Less(a.Project.T, packets, 200, "the refreshes make no progress")
		for i, e := range a.Last.Manifest.Entries {
			if e.DocumentID == id {
				text.WriteString(a.Last.Texts[i])
			}
		}
	}
	return text.String()
}

func TestWhatDoesNotFitComesInParts(t *testing.T) {
	for name, text := range map[string]string{"lines": fixture.Long("parts", 200), "one line": strings.Repeat("é", 3000)} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			a := p.MustStart(charter.Request{Read: []string{"big/"}, Budget: 1500})
			p.Save("big/a.md", text)
			p.Save("later.md", "Only subscribed.\n")

			first := a.RefreshWith(charter.RefreshOptions{})
			assert.Equal(t, "big/a.md", first.Manifest.Entries[0].DocumentID, "what stops the run comes first")
			assert.Empty(t, first.Manifest.DocumentVersions)
			assert.Equal(t, charter.RefreshRequired, a.Status())
			rest := drain(a, "big/a.md")
			assert.Equal(t, text, first.Texts[0]+rest)
			assert.Equal(t, charter.Fresh, a.Status())
		})
	}
}

func TestPartsGoOnWhileTheDocumentMoves(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"big.md"}, Budget: 1500})
	for i := range 12 {
		p.Save("big.md", fixture.Long("moving", 200)+fmt.Sprintln("Edit", i))
		a.News()
	}
	assert.Equal(t, charter.FormDiff, forms(a.Last.Manifest)["big.md"])
	assert.Equal(t, charter.Fresh, a.Status())
}

func TestTransportLimitSplitsAPacket(t *testing.T) {
	p := fixture.New(t)
	rules := fixture.Long("rules", 100)
	p.Save("rules.md", rules)
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "rules.md", Required: true})
	p.Save("shop.md", fixture.Changed("ten", "six"))
	a := p.NewAgent()
	a.Caps.MaxBytes = 1000
	a.MustStart(charter.Request{})
	assert.LessOrEqual(t, len(a.Last.Text), 1000)
	assert.Equal(t, charter.RefreshRequired, a.Status(), "what is never cut has not all arrived")

	first := a.Last.Texts[0]
	rest := drain(a, "rules.md")
	assert.Equal(t, rules, first+rest)
	assert.Equal(t, charter.Fresh, a.Write("todo.md", "Mine.\n"))
	p.Replace("shop.md", "six", "two")
	assert.Equal(t, charter.RefreshRequired, a.Status(), "the later parts were still the first packet")
}

func TestOutlinesOfASplitPacketFollow(t *testing.T) {
	p := fixture.Empty(t, chartertest.SQLite(t))
	p.ImportMany(20)
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "docs/", Include: charter.IncludeSummary})
	a := p.NewAgent()
	a.Caps.MaxBytes = 700
	a.MustStart(charter.Request{})
	assert.NotContains(t, a.Last.Text, "Document 19")
	assert.Contains(t, drain(a, fixture.ManyID(19)), "Document 19")
}

func TestResidentSurfaceGetsWholeSnapshots(t *testing.T) {
	p := fixture.Empty(t, chartertest.SQLite(t))
	for _, name := range []string{"a", "b", "c"} {
		p.Save(name+".md", fixture.Long(name, 20))
	}
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**"})
	a := p.NewAgent()
	a.Caps.Mode, a.Caps.MaxBytes = charter.PromptResident, 2500
	a.MustStart(charter.Request{Read: []string{"none.md"}})
	assert.Equal(t, map[string]int{"b.md": 1, "c.md": 1}, a.Last.Manifest.DocumentVersions)
	assert.Empty(t, a.News())

	p.Replace("a.md", "Line 00001", "Changed")
	m := a.RefreshWith(charter.RefreshOptions{}).Manifest
	assert.Equal(t, map[string]int{"a.md": 2, "c.md": 1}, m.DocumentVersions)
	assert.Equal(t, []charter.Omission{{DocumentID: "b.md", Version: 1, Reason: "over the budget", Outlined: true, Evicted: true}}, m.Omissions)
	assert.Empty(t, a.News())
	assert.Equal(t, map[string]int{"a.md": 2, "b.md": 1}, a.RefreshWith(charter.RefreshOptions{Attach: []string{"b.md"}}).Manifest.DocumentVersions)
}

func TestResidentSurfaceTooSmallForWhatTheRunReliesOn(t *testing.T) {
	p := fixture.New(t)
	p.Save("big.md", fixture.Long("big", 200)+"\n## Short\n\nOne.\n")
	a := p.NewAgent()
	a.Caps.Mode, a.Caps.MaxBytes = charter.PromptResident, 3000
	a.MustStart(charter.Request{Read: []string{"big.md"}})
	p.Replace("big.md", "One.", "Two.")
	assert.Contains(t, a.News(), "Two.")
	assert.Equal(t, charter.Fresh, a.Status())

	p.Replace("big.md", "Line 00007", "Changed")
	a.News()
	_, err := a.Refresh(p.Ctx, a, nil)
	assert.ErrorIs(t, err, charter.ErrBudget)
	assert.ErrorContains(t, err, "big.md")
}

func TestRefreshWithNoNewsPassesALongRunOfEventsOnce(t *testing.T) {
	p := fixture.New(t)
	p.MustSubscribe(charter.Subscription{ConsumerID: "reader", DocumentSelector: "todo.md"})
	a := p.MustStart(charter.Request{Consumer: "reader"})
	p.ImportMany(1000)
	assert.Empty(t, a.News())
	state, err := a.State(p.Ctx)
	require.NoError(t, err)
	assert.Equal(t, int64(1002), state.Progress.Position)
	p.Replace("todo.md", "Nothing", "Much")
	assert.Contains(t, a.News(), "Much")
}

func TestAttachingSendsAndAddsNoAssumption(t *testing.T) {
	p := fixture.New(t)
	p.Configure("bare", nil)
	a := p.MustStart(charter.Request{Consumer: "bare"})
	assert.Contains(t, a.RefreshWith(charter.RefreshOptions{Attach: []string{"shop.md"}}).Text, fixture.Shop)
	p.Replace("shop.md", "ten", "six")
	assert.Equal(t, charter.Stale, a.Status())
}

func TestFullRefreshIsASnapshot(t *testing.T) {
	p := fixture.New(t)
	p.Save("gone.md", "Gone.\n")
	a := p.MustStart(charter.Request{Instructions: "Be quick.\n"})
	p.Replace("shop.md", "ten", "six")
	p.Remove("gone.md")
	text := a.RefreshWith(charter.RefreshOptions{Full: true}).Text
	for _, want := range []string{fixture.Changed("ten", "six"), fixture.Todo, "gone.md was deleted", "Be quick."} {
		assert.Contains(t, text, want)
	}
	assert.Equal(t, charter.Fresh, a.Status())
	assert.Equal(t, charter.Conflict, a.Write("shop.md", fixture.Changed("ten", "two")), "it does not move the base")
}

func TestAcknowledgementsComeLateTwiceAndOutOfOrder(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	a.Outcome = charter.ErrAcknowledgeLater
	var ids []string
	for _, count := range []string{"six", "two"} {
		p.Save("shop.md", fixture.Changed("ten", count))
		ids = append(ids, a.RefreshWith(charter.RefreshOptions{}).Manifest.PacketID)
	}
	assert.Equal(t, charter.RefreshRequired, a.Status())
	for _, id := range []string{ids[1], ids[0], ids[1]} {
		require.NoError(t, a.Acknowledge(p.Ctx, id))
		assert.Equal(t, charter.Fresh, a.Status())
	}
	kept, err := a.Packet(p.Ctx, ids[0])
	require.NoError(t, err)
	assert.Contains(t, kept.Text, "six")
}

func TestManyOmissionsAreCountedAndListedOnRequest(t *testing.T) {
	p := fixture.Empty(t, chartertest.SQLite(t))
	const count = charter.MaxOmissions + 200
	p.ImportMany(count)
	p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "docs/", Include: charter.IncludeNone})
	a := p.MustStart(charter.Request{})
	p.Save("docs/later.md", "Later.\n")
	p.Remove(fixture.ManyID(0))

	m := a.Last.Manifest
	assert.Len(t, m.Omissions, charter.MaxOmissions)
	require.Len(t, m.OmissionGroups, 1)
	assert.Equal(t, 200, m.OmissionGroups[0].Count)
	all, err := a.Omissions(p.Ctx, "")
	require.NoError(t, err)
	assert.ElementsMatch(t, lo.Times(count, fixture.ManyID), lo.Map(all, func(o charter.Omission, _ int) string { return o.DocumentID }))
}

func TestBadRequests(t *testing.T) {
	p := fixture.New(t)
	p.Save("twice.md", "## A\n\n### Notes\n\n## B\n\n### Notes\n")
	for want, req := range map[string]charter.Request{
		"known: agent":  {Consumer: "agnet"},
		"Shipping":      {Read: []string{"shop.md#Post"}},
		"B/Notes":       {Write: []string{"twice.md#Notes"}},
		"src/{a":        {Claim: []string{"src/{a"}},
		"by kind":       {Write: []string{"kind:spec"}},
		"mean shop.md?": {Attach: []string{"Shop.md"}},
		"no event 99":   {SourceEvents: []int64{99}},
		"lease":         {Lease: -1},
		"budget":        {Budget: -1},
	} {
		assert.ErrorContains(t, p.NewAgent().TryStart(req), want)
	}
	runs, err := p.Runs(p.Ctx, charter.RunQuery{})
	require.NoError(t, err)
	assert.Empty(t, runs)
}

func TestATransportNeedsAMode(t *testing.T) {
	a := fixture.New(t).NewAgent()
	a.Caps.Mode = ""
	err := a.TryStart(charter.Request{Consumer: "agent"})
	assert.ErrorIs(t, err, charter.ErrInvalid)
	assert.ErrorContains(t, err, "Capabilities.Mode")
}
