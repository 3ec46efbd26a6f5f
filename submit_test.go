package charter_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

func TestWriteMeetsTheirChange(t *testing.T) {
	const absent = "\x00"
	for name, c := range map[string]struct {
		write        list
		theirs, mine string
		want         charter.Status
		// stored is the text afterwards, and rebased that after a rebase is applied.
		stored, rebased string
	}{
		"no change of theirs": {nil, shop, changed("ten", "six"), fresh, changed("ten", "six"), ""},
		"theirs is in mine":   {nil, changed("cards", "cash"), changed("cards", "cash", "ten", "six"), stale, changed("cards", "cash", "ten", "six"), ""},
		"outside the scope":   {list{"shop.md#Cart"}, changed("cards", "cash"), changed("ten", "six"), stale, changed("cards", "cash", "ten", "six"), ""},
		"order joined":        {list{"shop.md#Cart"}, reordered, changed("ten", "six"), stale, strings.Replace(reordered, "ten", "six", 1), ""},
		"field joined":        {list{"shop.md#@status"}, changed("cards", "cash"), changed("draft", "final"), stale, changed("cards", "cash", "draft", "final"), ""},
		"another section":     {nil, changed("cards", "cash"), changed("ten", "six"), rebase, "", changed("cards", "cash", "ten", "six")},
		"other lines":         {list{"shop.md"}, changed("Guests", "Visitors"), changed("ten", "six"), rebase, "", changed("Guests", "Visitors", "ten", "six")},
		"the base again":      {nil, changed("cards", "cash"), shop, rebase, "", changed("cards", "cash")},
		"a named span":        {list{"shop.md#Cart"}, changed("Guests", "Visitors"), changed("ten", "six"), conflict, "", changed("Guests", "Visitors", "ten", "six")},
		"the same line":       {nil, changed("ten", "two"), changed("ten", "six"), conflict, "", ""},
		"they deleted":        {nil, absent, changed("ten", "six"), conflict, "", ""},
		"it deletes":          {nil, changed("ten", "two"), absent, conflict, "", ""},
		"both delete":         {nil, absent, absent, stale, absent, ""},
		"edit out of scope":   {list{"shop.md#Cart"}, shop, changed("cards", "cash"), rejected, "", ""},
		"order out of scope":  {list{"shop.md#Payment", "shop.md#Shipping"}, shop, reordered, rejected, "", ""},
		"delete out of scope": {list{"shop.md#Shop"}, shop, absent, rejected, "", ""},
		"blanks out of scope": {list{"todo.md"}, shop, shop + "\n", rejected, "", ""},
		"a new subsection":    {list{"shop.md#Cart"}, shop, changed("## Pay", "### Gifts\n\n## Pay"), fresh, changed("## Pay", "### Gifts\n\n## Pay"), ""},
		"a new named section": {list{"shop.md#Returns"}, shop, shop + "\n## Returns\n", fresh, shop + "\n## Returns\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			now := func() string {
				e, err := p.Get(p.ctx, charter.Lookup{Target: "shop.md"})
				if err != nil {
					return absent
				}
				return e.Text
			}
			a := p.start(request{Read: list{"todo.md"}, Write: c.write})
			if c.theirs == absent {
				p.remove("shop.md")
			} else {
				p.put("shop.md", c.theirs)
			}
			w := charter.Write{Target: "shop.md", Text: strings.TrimPrefix(c.mine, absent), Delete: c.mine == absent}
			f := a.propose(charter.Proposal{Writes: []charter.Write{w}})
			require.Equal(t, c.want, f.Status, f.Report())
			if f.Status.Accepted() {
				assert.Equal(t, c.stored, now())
				return
			}
			assert.Equal(t, c.theirs, now(), "a refusal applies nothing")
			if c.rebased == "" {
				assert.Equal(t, c.want, a.applyRebase())
				assert.Equal(t, c.theirs, now())
			} else {
				assert.Equal(t, fresh, a.applyRebase())
				assert.Equal(t, c.rebased, now())
			}
		})
	}
}

func TestBothCreate(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.put("new.md", "# A\n")
	assert.Equal(t, conflict, a.write("new.md", "# A\n\n## B\n"))
	assert.Equal(t, conflict, a.applyRebase())
	assert.Contains(t, a.refresh(), "# A")
	assert.Equal(t, conflict, a.applyRebase(), "the refused text was still not made from theirs")
	assert.Equal(t, fresh, a.write("new.md", "# A\n\nMore.\n"), "a refresh sets the base of a new document")
}

func TestBeingToldDoesNotMoveTheBase(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.edit("shop.md", "ten", "two")
	a.refresh()
	a.pull("shop.md")
	f := a.propose(charter.Proposal{Writes: []charter.Write{{Target: "shop.md", Text: changed("ten", "six")}}})
	assert.Equal(t, conflict, f.Status)
	assert.Contains(t, f.Report(), "+A cart holds two items.", "the diff is shown though it was seen")
	assert.Equal(t, fresh, a.writeFrom(2, "shop.md", changed("ten", "six")))
}

func TestNamedBaseMustHaveBeenSeen(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"todo.md"}})
	p.edit("shop.md", "cards", "cash")
	mine := changed("ten", "six", "cards", "cash")
	assert.Equal(t, refresh, a.writeFrom(9, "shop.md", mine))
	assert.Equal(t, refresh, a.writeFrom(2, "shop.md", mine))
	assert.Equal(t, refresh, a.applyRebase(), "a rebase does not take the unseen base on trust")
	a.refresh()
	assert.Equal(t, fresh, a.applyRebase())
}

func TestRebaseMergesFromAnOlderNamedBase(t *testing.T) {
	p := newProject(t)
	p.edit("shop.md", "cards", "cash")
	a := p.start(request{})
	require.Equal(t, rebase, a.writeFrom(1, "shop.md", changed("ten", "six")))
	assert.Equal(t, fresh, a.applyRebase())
	assert.Equal(t, changed("ten", "six", "cards", "cash"), p.text("shop.md"))
}

func TestNamingTheDeletionWritesADocumentAnew(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"todo.md"}})
	p.remove("shop.md")
	require.Equal(t, conflict, a.write("shop.md", "Again.\n"))
	assert.Equal(t, stale, a.writeFrom(2, "shop.md", "Again.\n"))
}

func TestUnacknowledgedTextMayBeWhatTheRunWorkedFrom(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.put("new.md", shop)
	a.outcome = charter.ErrAcknowledgeLater
	a.refresh()
	p.edit("new.md", "cards", "cash")
	a.outcome = nil
	a.refresh()
	assert.Equal(t, rebase, a.write("new.md", changed("ten", "six")))
}

func TestPullOfASpanDoesNotMoveTheBaseOfATextAlreadyGiven(t *testing.T) {
	p := newProject(t)
	p.consumer("bare", nil)
	a := p.start(request{Consumer: "bare"})
	a.refreshWith(charter.RefreshOptions{Attach: list{"shop.md"}})
	p.edit("shop.md", "cards", "cash")
	a.refresh()
	a.pull("shop.md#Shipping")
	assert.Equal(t, rebase, a.write("shop.md", changed("ten", "six")))
}

func TestUnseenRemovalOrReorderIsNotUndone(t *testing.T) {
	for _, theirs := range (list{changed("## Payment\n\nWe take cards.\n\n", ""), reordered}) {
		p := newProject(t)
		a := p.start(request{Read: list{"todo.md"}})
		p.put("shop.md", theirs)
		a.pull("shop.md#Coupons")
		require.Equal(t, stale, a.writeFrom(2, "shop.md#Coupons", "### Coupons\n\nNone.\n"))
		assert.Equal(t, refresh, a.write("shop.md", changed("One coupon per order", "None")))
	}
}

func TestOwnWriteDoesNotVouchForLaterDeliveries(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md#Payment"}})
	first := a.last.Manifest.ID
	p.edit("shop.md", "cards", "cash")
	a.refresh()
	require.Equal(t, fresh, a.writeFrom(2, "shop.md#Shipping", "## Shipping\n\nNever.\n"))
	assert.Equal(t, refresh, a.propose(charter.Proposal{ManifestID: first}).Status)
}

func TestHandingBackTheBaseWritesNothing(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Write: list{"todo.md"}})
	p.edit("shop.md", "cards.\n", "cards.\n\n")
	assert.Equal(t, map[string]int{"shop.md": 2}, a.propose(writing("shop.md", shop)).Written)
}

func TestSpanOfAVersionDoesNotVouchForTheRest(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"todo.md"}})
	p.edit("shop.md", "cards", "cash")
	a.pull("shop.md#Cart")
	assert.Equal(t, refresh, a.writeFrom(2, "shop.md", changed("ten", "six")))
	assert.Equal(t, stale, a.writeFrom(2, "shop.md#Coupons", "### Coupons\n\nNone.\n"))
	assert.Equal(t, changed("cards", "cash", "One coupon per order.", "None."), p.text("shop.md"))
}

func TestOwnTextIsTheNextBase(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md#Cart"}, Write: list{"shop.md#Cart"}})
	p.edit("shop.md", "cards", "cash")
	for _, count := range []string{"six", "five", "four"} {
		require.Equal(t, stale, a.write("shop.md", changed("ten", count)))
		assert.Equal(t, changed("ten", count, "cards", "cash"), p.text("shop.md"))
	}
	assert.Equal(t, rejected, a.writeFrom(5, "shop.md", changed("ten", "one")), "it has not seen what the join added")
	assert.Contains(t, a.refresh(), "+We take cash.")
	assert.Equal(t, fresh, a.write("shop.md", changed("ten", "two", "cards", "cash")))
}

func TestRunThatWritesOnAndOnCarriesLittle(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	for i := range 50 {
		require.Equal(t, fresh, a.write("todo.md", strings.Repeat("x", i)))
	}
	require.NoError(t, p.store.View(p.ctx, func(ctx context.Context, r store.Reader) error {
		knowledge, err := r.Knowledge(ctx, a.ID())
		for _, k := range knowledge {
			assert.Less(t, len(k.Sightings), 40)
		}
		return err
	}))
	assert.Equal(t, fresh, a.writeFrom(51, "todo.md", "Done.\n"))
}

func TestRevertIsNotUndone(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.edit("shop.md", "cards", "cash")
	a.refresh()
	p.put("shop.md", shop)
	a.refresh()
	mine := changed("cards", "cash", "ten", "six")
	assert.Equal(t, conflict, a.write("shop.md", mine))
	assert.Equal(t, conflict, a.applyRebase())
	assert.Equal(t, fresh, a.writeFrom(3, "shop.md", mine), "naming the base says that it is meant")
}

func TestTextNeverGivenIsNotReplaced(t *testing.T) {
	p := newProject(t)
	p.subscribe(charter.Subscription{ConsumerID: "skimmer", DocumentSelector: "**", Include: charter.IncludeSummary})
	a := p.start(request{Consumer: "skimmer"})
	assert.Equal(t, refresh, a.propose(charter.Proposal{Writes: []charter.Write{{Target: "todo.md", Delete: true}}}).Status)
	assert.Equal(t, refresh, a.applyRebase())

	a.pull("shop.md#Payment")
	assert.Equal(t, fresh, a.write("shop.md#Payment", "## Payment\n\nCash only.\n"))
	assert.Equal(t, refresh, a.write("shop.md#Shipping", "## Shipping\n\nNever.\n"))
	assert.Contains(t, a.refresh(), "Parcels leave")
	assert.Equal(t, fresh, a.write("shop.md#Shipping", "## Shipping\n\nNever.\n"))
}

func TestFirstPullIsTheBaseOfWhatThePacketLacked(t *testing.T) {
	p := newProject(t)
	p.consumer("bare", nil)
	a := p.start(request{Consumer: "bare"})
	p.edit("shop.md", "ten", "two")
	assert.Equal(t, conflict, a.write("shop.md", changed("ten", "six")))
	a.pull("shop.md")
	assert.Equal(t, conflict, a.applyRebase(), "the refused text was made before the pull")
	assert.Equal(t, fresh, a.write("shop.md", changed("ten", "six")))
}

func TestSpanWrites(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	f := a.propose(charter.Proposal{Writes: []charter.Write{
		{Target: "shop.md#Cart", Text: "## Cart\r\n\r\nGone.\r\n"},
		{Target: "shop.md#Payment", Delete: true},
		{Target: "shop.md#@owner", Text: "owner: ops\n"},
	}})
	assert.Equal(t, map[string]int{"shop.md": 2}, f.Written)
	assert.Equal(t, "---\nkind: spec\nstatus: draft\nowner: ops\n---\n# Shop\n\nWhat we sell, and how.\n\n## Cart\n\nGone.\n\n## Shipping\n\nParcels leave on Monday.\n", p.text("shop.md"))
}

func TestRebaseOffersAndClearsNoDeclaredRead(t *testing.T) {
	p := newProject(t)
	a := p.start(request{Read: list{"shop.md"}})
	p.edit("shop.md", "cards", "cash")
	require.Equal(t, rebase, a.propose(charter.Proposal{Writes: []charter.Write{{Target: "shop.md", Text: changed("ten", "six")}}, Done: true}).Status)

	packet, err := a.Rebase(p.ctx, a)
	require.NoError(t, err)
	both := changed("cards", "cash", "ten", "six")
	assert.Equal(t, []charter.Merged{{DocumentID: "shop.md", Base: 2, Text: both, Clean: true}}, packet.Merged)
	assert.Contains(t, packet.Text, "+We take cash.")
	assert.Equal(t, refresh, a.applyRebase())

	assert.Contains(t, a.refresh(), "+We take cash.")
	assert.Equal(t, fresh, a.applyRebase())
	assert.Equal(t, both, p.text("shop.md"))
	state, err := a.State(p.ctx)
	require.NoError(t, err)
	assert.Equal(t, charter.Completed, state.Phase, "the rest of the proposal comes along")
	_, err = a.ApplyRebase(p.ctx, nil)
	assert.ErrorIs(t, err, charter.ErrInvalid)
}

func TestAuthority(t *testing.T) {
	p := newProject(t)
	p.put("prompt.md", "Be kind.\n")
	p.consumer("other", func(c *charter.Consumer) { c.Prompts = list{"prompt.md"} })
	require.NoError(t, p.Require(p.ctx, "todo.md"))
	a := p.start(request{})
	assert.Equal(t, rejected, a.write("prompt.md", "Be rude.\n"))
	assert.Equal(t, rejected, a.write("todo.md", todo+"\n"))
	assert.Equal(t, rejected, a.propose(charter.Proposal{Touched: list{"todo.md"}}).Status)

	p.consumer("agent", func(c *charter.Consumer) { c.MayWrite = list{"todo.md", "shop.md#Cart"} })
	assert.Equal(t, fresh, a.write("todo.md", "Mine.\n"))
	assert.Equal(t, rejected, a.write("shop.md", changed("cards", "cash")))
	assert.Equal(t, fresh, a.write("shop.md", changed("ten", "six")))
}

func TestTouches(t *testing.T) {
	p := newProject(t)
	touch := func(a *agent, path string) charter.Status {
		return a.propose(charter.Proposal{Touched: list{path}}).Status
	}
	p.consumer("coder", nil)
	a, b := p.start(request{Consumer: "coder", Write: list{"src/**"}}), p.start(request{Consumer: "coder"})
	assert.Equal(t, rejected, touch(a, "lib/x.go"))
	assert.Equal(t, fresh, touch(a, "src/x.go"))
	assert.Equal(t, fresh, touch(a, "src/x.go"))
	assert.Equal(t, fresh, touch(b, "src/y.go"))
	assert.Equal(t, stale, touch(a, "src/x.go"))
	assert.Equal(t, conflict, touch(b, "src/x.go"))
	assert.Contains(t, b.refresh(), "src/x.go was touched")
	assert.Equal(t, fresh, touch(b, "src/x.go"))
}

func TestOwnSupersessionIsSeen(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	require.Equal(t, fresh, a.write("shop2.md", "---\nsupersedes: shop.md\n---\n"))
	assert.Equal(t, fresh, a.check())
}

func TestKeys(t *testing.T) {
	p := newProject(t)
	a, calls := p.start(request{}), 0
	proposal := charter.Proposal{
		Writes: []charter.Write{{Target: "todo.md", Text: "Done.\n"}}, Done: true, Key: "k",
		OnAccept: func(context.Context, charter.RunFreshness) error { calls++; return nil },
	}
	p.edit("shop.md", "ten", "six")
	require.Equal(t, refresh, a.propose(proposal).Status)
	a.refresh()
	first := a.propose(proposal)
	require.Equal(t, fresh, first.Status, "a refusal does not spend the key")

	p.put("todo.md", "Later.\n")
	assert.Equal(t, first, a.propose(proposal))
	assert.Equal(t, 1, calls)
	assert.Equal(t, "Later.\n", p.text("todo.md"))
	proposal.Summary = "Another"
	_, err := a.Submit(p.ctx, proposal)
	assert.ErrorContains(t, err, "spent on another proposal")
	assert.Equal(t, fresh, p.start(request{}).propose(proposal).Status, "a key belongs to its run")
}

func TestOnAcceptErrorUndoesTheProposal(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	_, err := a.Submit(p.ctx, charter.Proposal{
		Writes: []charter.Write{{Target: "todo.md", Text: "Done.\n"}}, Done: true, Key: "k",
		OnAccept: func(context.Context, charter.RunFreshness) error { return errLost },
	})
	require.ErrorIs(t, err, errLost)
	assert.Equal(t, todo, p.text("todo.md"))
	assert.Equal(t, fresh, a.propose(charter.Proposal{Key: "k"}).Status)
}

func TestBadProposals(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	type writes = []charter.Write
	for want, proposal := range map[string]charter.Proposal{
		"UTF-8":          {Writes: writes{{Target: "todo.md", Text: "ok"}, {Target: "b.md", Text: "caf\xe9"}}},
		"../up.md":       {Touched: list{"../up.md"}},
		"more than once": {Writes: writes{{Target: "todo.md"}, {Target: "./todo.md"}}},
		"overlap":        {Writes: writes{{Target: "shop.md#Cart"}, {Target: "shop.md#Coupons"}}},
		"Shipping":       {Writes: writes{{Target: "shop.md#Post"}}},
		"shop.md only":   {Writes: writes{{Target: "Shop.md", Text: "x"}}},
		"no document":    {Writes: writes{{Target: "none.md", Delete: true}}},
		"names no one":   {ManifestID: "0123"},
		"NUL":            {Summary: "a\x00"},
		"16 MiB":         {Writes: writes{{Target: "big.txt", Text: strings.Repeat("x", charter.MaxDocumentSize+1)}}},
	} {
		_, err := a.Submit(p.ctx, proposal)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, p.eventTypes(2), "nothing was applied")
}

func TestARebaseIsJudgedUnderItsProposalsManifestUntilItNamesAnother(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	m, err := a.Manifest(p.ctx, "")
	require.NoError(t, err)
	first := m.ID
	p.edit("shop.md", "cards", "cash")
	require.Equal(t, refresh, a.propose(charter.Proposal{ManifestID: first, Writes: []charter.Write{{Target: "todo.md", Text: "# To do\n"}}}).Status)

	later := a.refreshWith(charter.RefreshOptions{}).Manifest.ID
	assert.Equal(t, refresh, a.applyRebase())
	assert.Equal(t, charter.Fresh, p.judged(a.ApplyRebase(p.ctx, &charter.RebaseOptions{ManifestID: later})).Status)
}

func TestSupersedingTheRulesTakesAuthorityOverThem(t *testing.T) {
	for name, c := range map[string]struct {
		mayWrite list
		link     string
		want     charter.Status
	}{
		"by id":                {nil, "rules.md", rejected},
		"by short name":        {list{"notes/"}, "law", rejected},
		"with a part of them":  {list{"notes/", "rules.md#@id"}, "rules.md", rejected},
		"with all of them":     {list{"notes/", "rules.md"}, "law", fresh},
		"an ordinary document": {list{"notes/"}, "todo.md", fresh},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.put("rules.md", "---\nid: law\n---\n# Rules\n")
			require.NoError(t, p.Require(p.ctx, "rules.md"))
			p.consumer("agent", func(consumer *charter.Consumer) { consumer.MayWrite = c.mayWrite })
			assert.Equal(t, c.want, p.start(request{}).write("notes/a.md", "---\nsupersedes: "+c.link+"\n---\n"))
		})
	}
}
