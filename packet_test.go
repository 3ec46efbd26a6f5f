package charter_test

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
)

// long is a document of about 40 bytes a line, whose lines all differ.
func long(word string, lines int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n## Part\n\n", word)
	for i := range lines {
		fmt.Fprintf(&b, "Line %05d of the long text about %s.\n", i, word)
	}
	return b.String()
}

func forms(m charter.Manifest) map[string]charter.Form {
	return lo.SliceToMap(m.Entries, func(e charter.Entry) (string, charter.Form) { return e.DocumentID, e.Form })
}

func omitted(m charter.Manifest) list {
	return lo.Map(m.Omissions, func(o charter.Omission, _ int) string { return o.DocumentID })
}

func TestFirstPacketHoldsEachKindInOrder(t *testing.T) {
	p := emptyProject(t, chartertest.SQLite(t))
	p.put("g-subscribed.md", "Subscribed.\n")
	p.put("f-deep.md", "---\nid: deep\ndepends_on: [e-scope.md, gone.md]\n---\n")
	p.put("e-scope.md", "---\ndepends_on: deep\n---\n# Scope\n\n## A\n\n## B\n")
	p.put("d-attached.md", "Attached.\n")
	p.put("c-work.md", "---\nkind: work\n---\n")
	p.put("b-rules.md", "Rules.\n")
	p.put("z-prompt.md", "Prompt.\n")
	p.put("unrelated.md", "Unrelated.\n")
	p.consumer("agent", func(c *charter.Consumer) { c.Prompts = list{"z-prompt.md"} })
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "g*", DeliveryMode: charter.PromptResident})
	require.NoError(t, p.Require(p.ctx, "b-rules.md"))
	event, err := p.Publish(p.ctx, charter.Event{Type: "ci.failed", Provenance: charter.Provenance{Summary: "The build is red"}})
	require.NoError(t, err)

	req := request{Attach: list{"d-attached.md"}, Read: list{"e-scope.md#A"}, SourceEvents: []int64{event.Seq}, Instructions: "Be quick.\n"}
	one, another := p.start(req), p.start(req)
	assert.Equal(t, one.last.Text, another.last.Text, "rendering is deterministic")
	req.WorkItem = "c-work.md"
	packet := p.start(req).last

	m := packet.Manifest
	assert.Equal(t, list{"z-prompt.md", "b-rules.md", "c-work.md", "d-attached.md", "e-scope.md", "f-deep.md", "g-subscribed.md"},
		lo.Map(m.Entries, func(e charter.Entry, _ int) string { return e.DocumentID }))
	assert.Equal(t, map[string]int{"z-prompt.md": 1}, m.PromptDocumentVersions)
	assert.Equal(t, list{"b-rules.md"}, m.MandatoryDocuments)
	assert.Equal(t, list{"gone.md"}, omitted(m))
	assert.Contains(t, m.Notes[0], "prompt-resident")
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(packet.Text))), m.PacketSHA256)
	assert.Regexp(t, `(?s)## B.*The build is red.*Be quick`, packet.Text)
}

func TestBudgetStepsDown(t *testing.T) {
	p := newProject(t)
	p.put("old.md", long("old", 50))
	p.put("plain.txt", long("plain", 500))
	p.put("new.md", long("new", 50))

	m := p.start(request{Budget: 3700}).last.Manifest
	assert.Equal(t, map[string]charter.Form{"new.md": "text", "old.md": "outline", "shop.md": "text", "todo.md": "text"}, forms(m))
	assert.Equal(t, list{"old.md", "plain.txt"}, omitted(m))
	assert.Equal(t, charter.FormText, forms(p.start(request{Budget: 3700, Read: list{"old.md"}}).last.Manifest)["old.md"])

	whole := p.start(request{}).last
	assert.Equal(t, whole.Text, p.start(request{Budget: len(whole.Text)}).last.Text, "a budget that is just enough is enough")
}

func TestNeverCutThatDoesNotFitFails(t *testing.T) {
	p := newProject(t)
	require.NoError(t, p.Require(p.ctx, "shop.md"))
	err := p.newAgent().tryStart(request{Budget: 300, Claim: list{"src/"}})
	require.ErrorIs(t, err, charter.ErrBudget)

	var needed, over int
	_, scanErr := fmt.Sscanf(err.Error(), "what is never cut takes %d bytes, %d more", &needed, &over)
	require.NoError(t, scanErr)
	assert.Contains(t, p.start(request{Budget: 300 + over, Claim: list{"src/"}}).last.Text, shop)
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
			p := newProject(t)
			c.sub.ConsumerID, c.sub.DocumentSelector = "reader", "kind:spec"
			p.subscribe(c.sub)
			a := p.start(request{Consumer: "reader", Read: list{"todo.md"}})
			assert.Equal(t, c.want, forms(a.last.Manifest)["shop.md"])

			p.edit("shop.md", "ten", "six")
			assert.Equal(t, stale, a.check())
			packet := a.refresh()
			assert.Contains(t, packet, "shop.md changed in Cart")
			assert.Equal(t, c.want == charter.FormText, strings.Contains(packet, "six"))
			assert.Equal(t, fresh, a.check())
		})
	}
}

func TestEventTypesFilterWhatIsToldNotWhatIsChecked(t *testing.T) {
	p := newProject(t)
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**", EventTypes: list{"*.created", "ci.*"}})
	a := p.start(request{Read: list{"todo.md"}})
	p.edit("shop.md", "ten", "six")
	assert.Empty(t, a.refresh())

	p.put("new.md", "New.\n")
	_, err := p.Publish(p.ctx, charter.Event{Type: "ci.failed"})
	require.NoError(t, err)
	assert.Regexp(t, `(?s)new.md was created.*ci.failed`, a.refresh())
	assert.Equal(t, stale, a.check())
	p.edit("todo.md", "Nothing", "Much")
	assert.Contains(t, a.refresh(), "Much")
}

func TestCursors(t *testing.T) {
	p := newProject(t)
	note := func(summary string) {
		_, err := p.Put(p.ctx, charter.Edit{DocumentID: "log.txt", Text: summary, Force: true, Summary: summary + " was noted"})
		require.NoError(t, err)
	}
	note("Before")
	p.subscribe(charter.Subscription{ConsumerID: "reader", DocumentSelector: "log.txt", Include: charter.IncludeNone})
	req := request{Consumer: "reader"}
	first, second := p.start(req), p.start(req)
	assert.NotContains(t, first.last.Text, "Before", "a new subscription starts at the present")

	note("One")
	note("Two")
	late := p.newAgent()
	late.outcome = charter.ErrAcknowledgeLater
	assert.Regexp(t, `(?s)One was noted.*Two was noted`, late.start(req).last.Text)
	assert.Contains(t, p.start(req).last.Text, "One was noted", "only an acknowledgement moves the cursor")
	assert.NotContains(t, p.start(req).last.Text, "was noted")
	for _, a := range []*agent{first, second} {
		assert.Regexp(t, `(?s)One was noted.*Two was noted`, a.refresh(), "each run has its own position")
	}

	for i := range 100 {
		note(fmt.Sprint("Entry ", i))
	}
	req.Budget = 1000
	packet := p.start(req).last
	assert.Regexp(t, `(?s)checkpoint: events 6 to \d+ are skipped.*Entry 99 was noted`, packet.Text)
	assert.Contains(t, packet.Manifest.Notes[0], "checkpoint")
}

func TestRefreshSendsTheNetChangeInItsShortestForm(t *testing.T) {
	p := newProject(t)
	p.put("long.md", long("it", 100))
	a := p.start(request{})
	p.edit("long.md", "Line 00050", "First try")
	p.edit("long.md", "First try", "Second try")
	p.put("todo.md", "All new.\n")
	p.remove("shop.md")

	packet := a.refreshWith(charter.RefreshOptions{})
	assert.Equal(t, map[string]charter.Form{"long.md": "diff", "todo.md": "text", "shop.md": "notice"}, forms(packet.Manifest))
	assert.Contains(t, packet.Text, "+Second try")
	assert.NotContains(t, packet.Text, "First try")

	before := p.store.updates.Load()
	assert.Empty(t, a.refresh())
	assert.Equal(t, before, p.store.updates.Load(), "no news stores nothing")

	chain, err := a.Manifests(p.ctx, 0, 0)
	require.NoError(t, err)
	require.Len(t, chain, 2)
	assert.Equal(t, packet.Manifest, chain[1])
	assert.Equal(t, chain[0].ManifestSHA256, chain[1].ParentSHA256)
}

func TestRefreshTellsEverySummaryThatFits(t *testing.T) {
	p := newProject(t)
	roomy, tight := p.start(request{}), p.start(request{Budget: 1200})
	for i := range 60 {
		_, err := p.Put(p.ctx, charter.Edit{DocumentID: "todo.md", Text: fmt.Sprintln("Text", i), Force: true, Summary: lo.Ternary(i < 40, fmt.Sprint("Step ", i, "."), "")})
		require.NoError(t, err)
	}
	assert.Regexp(t, `(?s)Step 0\..*Step 39\..*v42 to v61 by.*Text 59`, roomy.refresh())
	assert.Regexp(t, `(?s)checkpoint: v2 to .*Step 39\..*Text 59`, tight.refresh())
}

// drain refreshes until there is no news, and puts together the parts of a text.
func (a *agent) drain(id string) string {
	var text strings.Builder
	for packets := 0; a.refresh() != ""; packets++ {
		require.Less(a.p.t, packets, 200, "the refreshes make no progress")
		for i, e := range a.last.Manifest.Entries {
			if e.DocumentID == id {
				text.WriteString(a.last.Texts[i])
			}
		}
	}
	return text.String()
}

func TestWhatDoesNotFitComesInParts(t *testing.T) {
	for name, text := range map[string]string{"lines": long("parts", 200), "one line": strings.Repeat("é", 3000)} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			a := p.start(request{Read: list{"big/"}, Budget: 1500})
			p.put("big/a.md", text)
			p.put("later.md", "Only subscribed.\n")

			first := a.refreshWith(charter.RefreshOptions{})
			assert.Equal(t, "big/a.md", first.Manifest.Entries[0].DocumentID, "what stops the run comes first")
			assert.Empty(t, first.Manifest.DocumentVersions)
			assert.Equal(t, refresh, a.check())
			rest := a.drain("big/a.md")
			assert.Equal(t, text, first.Texts[0]+rest)
			assert.Equal(t, fresh, a.check())
		})
	}
}

func TestPartsGoOnWhileTheDocumentMoves(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"big.md"}, Budget: 1500})
	for i := range 12 {
		p.put("big.md", long("moving", 200)+fmt.Sprintln("Edit", i))
		a.refresh()
	}
	assert.Equal(t, charter.FormDiff, forms(a.last.Manifest)["big.md"])
	assert.Equal(t, fresh, a.check())
}

func TestTransportLimitSplitsAPacket(t *testing.T) {
	p := newProject(t)
	rules := long("rules", 100)
	p.put("rules.md", rules)
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "rules.md", Required: true})
	p.put("shop.md", changed("ten", "six"))
	a := p.newAgent()
	a.caps.MaxBytes = 1000
	a.start(request{})
	assert.LessOrEqual(t, len(a.last.Text), 1000)
	assert.Equal(t, refresh, a.check(), "what is never cut has not all arrived")

	first := a.last.Texts[0]
	rest := a.drain("rules.md")
	assert.Equal(t, rules, first+rest)
	assert.Equal(t, fresh, a.write("todo.md", "Mine.\n"))
	p.edit("shop.md", "six", "two")
	assert.Equal(t, refresh, a.check(), "the later parts were still the first packet")
}

func TestOutlinesOfASplitPacketFollow(t *testing.T) {
	p := emptyProject(t, chartertest.SQLite(t))
	p.importMany(20)
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "docs/", Include: charter.IncludeSummary})
	a := p.newAgent()
	a.caps.MaxBytes = 700
	a.start(request{})
	assert.NotContains(t, a.last.Text, "Document 19")
	assert.Contains(t, a.drain(manyID(19)), "Document 19")
}

func TestResidentSurfaceGetsWholeSnapshots(t *testing.T) {
	p := emptyProject(t, chartertest.SQLite(t))
	for _, name := range (list{"a", "b", "c"}) {
		p.put(name+".md", long(name, 20))
	}
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**"})
	a := p.newAgent()
	a.caps.Mode, a.caps.MaxBytes = charter.PromptResident, 2500
	a.start(request{Read: list{"none.md"}})
	assert.Equal(t, map[string]int{"b.md": 1, "c.md": 1}, a.last.Manifest.DocumentVersions)
	assert.Empty(t, a.refresh())

	p.edit("a.md", "Line 00001", "Changed")
	m := a.refreshWith(charter.RefreshOptions{}).Manifest
	assert.Equal(t, map[string]int{"a.md": 2, "c.md": 1}, m.DocumentVersions)
	assert.Equal(t, []charter.Omission{{DocumentID: "b.md", Version: 1, Reason: "over the budget", Outlined: true, Evicted: true}}, m.Omissions)
	assert.Empty(t, a.refresh())
	assert.Equal(t, map[string]int{"a.md": 2, "b.md": 1}, a.refreshWith(charter.RefreshOptions{Attach: list{"b.md"}}).Manifest.DocumentVersions)
}

func TestResidentSurfaceTooSmallForWhatTheRunReliesOn(t *testing.T) {
	p := newProject(t)
	p.put("big.md", long("big", 200)+"\n## Short\n\nOne.\n")
	a := p.newAgent()
	a.caps.Mode, a.caps.MaxBytes = charter.PromptResident, 3000
	a.start(request{Read: list{"big.md"}})
	p.edit("big.md", "One.", "Two.")
	assert.Contains(t, a.refresh(), "Two.")
	assert.Equal(t, fresh, a.check())

	p.edit("big.md", "Line 00007", "Changed")
	a.refresh()
	_, err := a.Refresh(p.ctx, a, nil)
	assert.ErrorIs(t, err, charter.ErrBudget)
	assert.ErrorContains(t, err, "big.md")
}

func TestRefreshWithNoNewsPassesALongRunOfEventsOnce(t *testing.T) {
	p := newProject(t)
	p.subscribe(charter.Subscription{ConsumerID: "reader", DocumentSelector: "todo.md"})
	a := p.start(request{Consumer: "reader"})
	p.importMany(1000)
	assert.Empty(t, a.refresh())
	state, err := a.State(p.ctx)
	require.NoError(t, err)
	assert.Equal(t, int64(1002), state.Progress.Position)
	p.edit("todo.md", "Nothing", "Much")
	assert.Contains(t, a.refresh(), "Much")
}

func TestAttachingSendsAndAddsNoAssumption(t *testing.T) {
	p := newProject(t)
	p.consumer("bare", nil)
	a := p.start(request{Consumer: "bare"})
	assert.Contains(t, a.refreshWith(charter.RefreshOptions{Attach: list{"shop.md"}}).Text, shop)
	p.edit("shop.md", "ten", "six")
	assert.Equal(t, stale, a.check())
}

func TestFullRefreshIsASnapshot(t *testing.T) {
	p := newProject(t)
	p.put("gone.md", "Gone.\n")
	a := p.start(request{Instructions: "Be quick.\n"})
	p.edit("shop.md", "ten", "six")
	p.remove("gone.md")
	text := a.refreshWith(charter.RefreshOptions{Full: true}).Text
	for _, want := range []string{changed("ten", "six"), todo, "gone.md was deleted", "Be quick."} {
		assert.Contains(t, text, want)
	}
	assert.Equal(t, fresh, a.check())
	assert.Equal(t, conflict, a.write("shop.md", changed("ten", "two")), "it does not move the base")
}

func TestAcknowledgementsComeLateTwiceAndOutOfOrder(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	a.outcome = charter.ErrAcknowledgeLater
	var ids list
	for _, count := range []string{"six", "two"} {
		p.put("shop.md", changed("ten", count))
		ids = append(ids, a.refreshWith(charter.RefreshOptions{}).Manifest.PacketID)
	}
	assert.Equal(t, refresh, a.check())
	for _, id := range (list{ids[1], ids[0], ids[1]}) {
		require.NoError(t, a.Acknowledge(p.ctx, id))
		assert.Equal(t, fresh, a.check())
	}
	kept, err := a.Packet(p.ctx, ids[0])
	require.NoError(t, err)
	assert.Contains(t, kept.Text, "six")
}

func TestManyOmissionsAreCountedAndListedOnRequest(t *testing.T) {
	p := emptyProject(t, chartertest.SQLite(t))
	const count = charter.MaxOmissions + 200
	p.importMany(count)
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "docs/", Include: charter.IncludeNone})
	a := p.start(request{})
	p.put("docs/later.md", "Later.\n")
	p.remove(manyID(0))

	m := a.last.Manifest
	assert.Len(t, m.Omissions, charter.MaxOmissions)
	require.Len(t, m.OmissionGroups, 1)
	assert.Equal(t, 200, m.OmissionGroups[0].Count)
	all, err := a.Omissions(p.ctx, "")
	require.NoError(t, err)
	assert.ElementsMatch(t, lo.Times(count, manyID), lo.Map(all, func(o charter.Omission, _ int) string { return o.DocumentID }))
}

func TestBadRequests(t *testing.T) {
	p := newProject(t)
	p.put("twice.md", "## A\n\n### Notes\n\n## B\n\n### Notes\n")
	for want, req := range map[string]request{
		"known: agent":  {Consumer: "agnet"},
		"Shipping":      {Read: list{"shop.md#Post"}},
		"B/Notes":       {Write: list{"twice.md#Notes"}},
		"src/{a":        {Claim: list{"src/{a"}},
		"by kind":       {Write: list{"kind:spec"}},
		"mean shop.md?": {Attach: list{"Shop.md"}},
		"no event 99":   {SourceEvents: []int64{99}},
		"lease":         {Lease: -1},
		"budget":        {Budget: -1},
	} {
		assert.ErrorContains(t, p.newAgent().tryStart(req), want)
	}
	runs, err := p.Runs(p.ctx, charter.RunQuery{})
	require.NoError(t, err)
	assert.Empty(t, runs)
}

func TestATransportNeedsAMode(t *testing.T) {
	a := newProject(t).newAgent()
	a.caps.Mode = ""
	err := a.tryStart(request{Consumer: "agent"})
	assert.ErrorIs(t, err, charter.ErrInvalid)
	assert.ErrorContains(t, err, "Capabilities.Mode")
}
