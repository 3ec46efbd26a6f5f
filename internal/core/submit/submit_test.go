package submit_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
)

func TestWriteMeetsTheirChange(t *testing.T) {
	const absent = "\x00"
	for name, c := range map[string]struct {
		write        []string
		theirs, mine string
		want         charter.Status
		// stored is the text afterwards, and rebased that after a rebase is applied.
		stored, rebased string
	}{
		"no change of theirs": {nil, fixture.Shop, fixture.Changed("ten", "six"), charter.Fresh, fixture.Changed("ten", "six"), ""},
		"theirs is in mine":   {nil, fixture.Changed("cards", "cash"), fixture.Changed("cards", "cash", "ten", "six"), charter.Stale, fixture.Changed("cards", "cash", "ten", "six"), ""},
		"outside the scope":   {[]string{"shop.md#Cart"}, fixture.Changed("cards", "cash"), fixture.Changed("ten", "six"), charter.Stale, fixture.Changed("cards", "cash", "ten", "six"), ""},
		"order joined":        {[]string{"shop.md#Cart"}, fixture.Reordered, fixture.Changed("ten", "six"), charter.Stale, strings.Replace(fixture.Reordered, "ten", "six", 1), ""},
		"field joined":        {[]string{"shop.md#@status"}, fixture.Changed("cards", "cash"), fixture.Changed("draft", "final"), charter.Stale, fixture.Changed("cards", "cash", "draft", "final"), ""},
		"another section":     {nil, fixture.Changed("cards", "cash"), fixture.Changed("ten", "six"), charter.RebaseRequired, "", fixture.Changed("cards", "cash", "ten", "six")},
		"other lines":         {[]string{"shop.md"}, fixture.Changed("Guests", "Visitors"), fixture.Changed("ten", "six"), charter.RebaseRequired, "", fixture.Changed("Guests", "Visitors", "ten", "six")},
		"the base again":      {nil, fixture.Changed("cards", "cash"), fixture.Shop, charter.RebaseRequired, "", fixture.Changed("cards", "cash")},
		"a named span":        {[]string{"shop.md#Cart"}, fixture.Changed("Guests", "Visitors"), fixture.Changed("ten", "six"), charter.Conflict, "", fixture.Changed("Guests", "Visitors", "ten", "six")},
		"the same line":       {nil, fixture.Changed("ten", "two"), fixture.Changed("ten", "six"), charter.Conflict, "", ""},
		"they deleted":        {nil, absent, fixture.Changed("ten", "six"), charter.Conflict, "", ""},
		"it deletes":          {nil, fixture.Changed("ten", "two"), absent, charter.Conflict, "", ""},
		"both delete":         {nil, absent, absent, charter.Stale, absent, ""},
		"edit out of scope":   {[]string{"shop.md#Cart"}, fixture.Shop, fixture.Changed("cards", "cash"), charter.Rejected, "", ""},
		"order out of scope":  {[]string{"shop.md#Payment", "shop.md#Shipping"}, fixture.Shop, fixture.Reordered, charter.Rejected, "", ""},
		"delete out of scope": {[]string{"shop.md#Shop"}, fixture.Shop, absent, charter.Rejected, "", ""},
		"blanks out of scope": {[]string{"todo.md"}, fixture.Shop, fixture.Shop + "\n", charter.Rejected, "", ""},
		"a new subsection":    {[]string{"shop.md#Cart"}, fixture.Shop, fixture.Changed("## Pay", "### Gifts\n\n## Pay"), charter.Fresh, fixture.Changed("## Pay", "### Gifts\n\n## Pay"), ""},
		"a new named section": {[]string{"shop.md#Returns"}, fixture.Shop, fixture.Shop + "\n## Returns\n", charter.Fresh, fixture.Shop + "\n## Returns\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := fixture.New(t)
			now := func() string {
				e, err := p.Get(p.Ctx, charter.Lookup{Target: "shop.md"})
				if err != nil {
					return absent
				}
				return e.Text
			}
			a := p.MustStart(charter.Request{Read: []string{"todo.md"}, Write: c.write})
			if c.theirs == absent {
				p.Remove("shop.md")
			} else {
				p.Save("shop.md", c.theirs)
			}
			w := charter.Write{Target: "shop.md", Text: strings.TrimPrefix(c.mine, absent), Delete: c.mine == absent}
			f := a.Propose(charter.Proposal{Writes: []charter.Write{w}})
			require.Equal(t, c.want, f.Status, f.Report())
			if f.Status.Accepted() {
				assert.Equal(t, c.stored, now())
				return
			}
			assert.Equal(t, c.theirs, now(), "a refusal applies nothing")
			if c.rebased == "" {
				assert.Equal(t, c.want, a.MustApplyRebase())
				assert.Equal(t, c.theirs, now())
			} else {
				assert.Equal(t, charter.Fresh, a.MustApplyRebase())
				assert.Equal(t, c.rebased, now())
			}
		})
	}
}

func TestBothCreate(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.Save("new.md", "# A\n")
	assert.Equal(t, charter.Conflict, a.Write("new.md", "# A\n\n## B\n"))
	assert.Equal(t, charter.Conflict, a.MustApplyRebase())
	assert.Contains(t, a.News(), "# A")
	assert.Equal(t, charter.Conflict, a.MustApplyRebase(), "the refused text was still not made from theirs")
	assert.Equal(t, charter.Fresh, a.Write("new.md", "# A\n\nMore.\n"), "a refresh sets the base of a new document")
}

func TestBeingToldDoesNotMoveTheBase(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.Replace("shop.md", "ten", "two")
	a.News()
	a.MustPull("shop.md")
	f := a.Propose(charter.Proposal{Writes: []charter.Write{{Target: "shop.md", Text: fixture.Changed("ten", "six")}}})
	assert.Equal(t, charter.Conflict, f.Status)
	assert.Contains(t, f.Report(), "+A cart holds two items.", "the diff is shown though it was seen")
	assert.Equal(t, charter.Fresh, a.WriteFrom(2, "shop.md", fixture.Changed("ten", "six")))
}

func TestNamedBaseMustHaveBeenSeen(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.Replace("shop.md", "cards", "cash")
	mine := fixture.Changed("ten", "six", "cards", "cash")
	assert.Equal(t, charter.RefreshRequired, a.WriteFrom(9, "shop.md", mine))
	assert.Equal(t, charter.RefreshRequired, a.WriteFrom(2, "shop.md", mine))
	assert.Equal(t, charter.RefreshRequired, a.MustApplyRebase(), "a rebase does not take the unseen base on trust")
	a.News()
	assert.Equal(t, charter.Fresh, a.MustApplyRebase())
}

func TestRebaseMergesFromAnOlderNamedBase(t *testing.T) {
	p := fixture.New(t)
	p.Replace("shop.md", "cards", "cash")
	a := p.MustStart(charter.Request{})
	require.Equal(t, charter.RebaseRequired, a.WriteFrom(1, "shop.md", fixture.Changed("ten", "six")))
	assert.Equal(t, charter.Fresh, a.MustApplyRebase())
	assert.Equal(t, fixture.Changed("ten", "six", "cards", "cash"), p.Text("shop.md"))
}

func TestNamingTheDeletionWritesADocumentAnew(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.Remove("shop.md")
	require.Equal(t, charter.Conflict, a.Write("shop.md", "Again.\n"))
	assert.Equal(t, charter.Stale, a.WriteFrom(2, "shop.md", "Again.\n"))
}

func TestUnacknowledgedTextMayBeWhatTheRunWorkedFrom(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.Save("new.md", fixture.Shop)
	a.Outcome = charter.ErrAcknowledgeLater
	a.News()
	p.Replace("new.md", "cards", "cash")
	a.Outcome = nil
	a.News()
	assert.Equal(t, charter.RebaseRequired, a.Write("new.md", fixture.Changed("ten", "six")))
}

func TestPullOfASpanDoesNotMoveTheBaseOfATextAlreadyGiven(t *testing.T) {
	p := fixture.New(t)
	p.Configure("bare", nil)
	a := p.MustStart(charter.Request{Consumer: "bare"})
	a.RefreshWith(charter.RefreshOptions{Attach: []string{"shop.md"}})
	p.Replace("shop.md", "cards", "cash")
	a.News()
	a.MustPull("shop.md#Shipping")
	assert.Equal(t, charter.RebaseRequired, a.Write("shop.md", fixture.Changed("ten", "six")))
}

func TestUnseenRemovalOrReorderIsNotUndone(t *testing.T) {
	for _, theirs := range []string{fixture.Changed("## Payment\n\nWe take cards.\n\n", ""), fixture.Reordered} {
		p := fixture.New(t)
		a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
		p.Save("shop.md", theirs)
		a.MustPull("shop.md#Coupons")
		require.Equal(t, charter.Stale, a.WriteFrom(2, "shop.md#Coupons", "### Coupons\n\nNone.\n"))
		assert.Equal(t, charter.RefreshRequired, a.Write("shop.md", fixture.Changed("One coupon per order", "None")))
	}
}

func TestOwnWriteDoesNotVouchForLaterDeliveries(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md#Payment"}})
	first := a.Last.Manifest.ID
	p.Replace("shop.md", "cards", "cash")
	a.News()
	require.Equal(t, charter.Fresh, a.WriteFrom(2, "shop.md#Shipping", "## Shipping\n\nNever.\n"))
	assert.Equal(t, charter.RefreshRequired, a.Propose(charter.Proposal{ManifestID: first}).Status)
}

func TestHandingBackTheBaseWritesNothing(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Write: []string{"todo.md"}})
	p.Replace("shop.md", "cards.\n", "cards.\n\n")
	assert.Equal(t, map[string]int{"shop.md": 2}, a.Propose(fixture.Writing("shop.md", fixture.Shop)).Written)
}

func TestSpanOfAVersionDoesNotVouchForTheRest(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.Replace("shop.md", "cards", "cash")
	a.MustPull("shop.md#Cart")
	assert.Equal(t, charter.RefreshRequired, a.WriteFrom(2, "shop.md", fixture.Changed("ten", "six")))
	assert.Equal(t, charter.Stale, a.WriteFrom(2, "shop.md#Coupons", "### Coupons\n\nNone.\n"))
	assert.Equal(t, fixture.Changed("cards", "cash", "One coupon per order.", "None."), p.Text("shop.md"))
}

func TestOwnTextIsTheNextBase(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md#Cart"}, Write: []string{"shop.md#Cart"}})
	p.Replace("shop.md", "cards", "cash")
	for _, count := range []string{"six", "five", "four"} {
		require.Equal(t, charter.Stale, a.Write("shop.md", fixture.Changed("ten", count)))
		assert.Equal(t, fixture.Changed("ten", count, "cards", "cash"), p.Text("shop.md"))
	}
	assert.Equal(t, charter.Rejected, a.WriteFrom(5, "shop.md", fixture.Changed("ten", "one")), "it has not seen what the join added")
	assert.Contains(t, a.News(), "+We take cash.")
	assert.Equal(t, charter.Fresh, a.Write("shop.md", fixture.Changed("ten", "two", "cards", "cash")))
}

func TestRunThatWritesOnAndOnCarriesLittle(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	for i := range 50 {
		require.Equal(t, charter.Fresh, a.Write("todo.md", strings.Repeat("x", i)))
	}
	require.NoError(t, p.Store.View(p.Ctx, func(ctx context.Context, r store.Reader) error {
		knowledge, err := r.Knowledge(ctx, a.ID())
		for _, k := range knowledge {
			assert.Less(t, len(k.Sightings), 40)
		}
		return err
	}))
	assert.Equal(t, charter.Fresh, a.WriteFrom(51, "todo.md", "Done.\n"))
}

func TestRevertIsNotUndone(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.Replace("shop.md", "cards", "cash")
	a.News()
	p.Save("shop.md", fixture.Shop)
	a.News()
	mine := fixture.Changed("cards", "cash", "ten", "six")
	assert.Equal(t, charter.Conflict, a.Write("shop.md", mine))
	assert.Equal(t, charter.Conflict, a.MustApplyRebase())
	assert.Equal(t, charter.Fresh, a.WriteFrom(3, "shop.md", mine), "naming the base says that it is meant")
}

func TestTextNeverGivenIsNotReplaced(t *testing.T) {
	p := fixture.New(t)
	p.MustSubscribe(charter.Subscription{ConsumerID: "skimmer", DocumentSelector: "**", Include: charter.IncludeSummary})
	a := p.MustStart(charter.Request{Consumer: "skimmer"})
	assert.Equal(t, charter.RefreshRequired, a.Propose(charter.Proposal{Writes: []charter.Write{{Target: "todo.md", Delete: true}}}).Status)
	assert.Equal(t, charter.RefreshRequired, a.MustApplyRebase())

	a.MustPull("shop.md#Payment")
	assert.Equal(t, charter.Fresh, a.Write("shop.md#Payment", "## Payment\n\nCash only.\n"))
	assert.Equal(t, charter.RefreshRequired, a.Write("shop.md#Shipping", "## Shipping\n\nNever.\n"))
	assert.Contains(t, a.News(), "Parcels leave")
	assert.Equal(t, charter.Fresh, a.Write("shop.md#Shipping", "## Shipping\n\nNever.\n"))
}

func TestFirstPullIsTheBaseOfWhatThePacketLacked(t *testing.T) {
	p := fixture.New(t)
	p.Configure("bare", nil)
	a := p.MustStart(charter.Request{Consumer: "bare"})
	p.Replace("shop.md", "ten", "two")
	assert.Equal(t, charter.Conflict, a.Write("shop.md", fixture.Changed("ten", "six")))
	a.MustPull("shop.md")
	assert.Equal(t, charter.Conflict, a.MustApplyRebase(), "the refused text was made before the pull")
	assert.Equal(t, charter.Fresh, a.Write("shop.md", fixture.Changed("ten", "six")))
}

func TestSpanWrites(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	f := a.Propose(charter.Proposal{Writes: []charter.Write{
		{Target: "shop.md#Cart", Text: "## Cart\r\n\r\nGone.\r\n"},
		{Target: "shop.md#Payment", Delete: true},
		{Target: "shop.md#@owner", Text: "owner: ops\n"},
	}})
	assert.Equal(t, map[string]int{"shop.md": 2}, f.Written)
	assert.Equal(t, "---\nkind: spec\nstatus: draft\nowner: ops\n---\n# Shop\n\nWhat we sell, and how.\n\n## Cart\n\nGone.\n\n## Shipping\n\nParcels leave on Monday.\n", p.Text("shop.md"))
}

func TestRebaseOffersAndClearsNoDeclaredRead(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{Read: []string{"shop.md"}})
	p.Replace("shop.md", "cards", "cash")
	require.Equal(t, charter.RebaseRequired, a.Propose(charter.Proposal{Writes: []charter.Write{{Target: "shop.md", Text: fixture.Changed("ten", "six")}}, Done: true}).Status)

	packet, err := a.Rebase(p.Ctx, a)
	require.NoError(t, err)
	both := fixture.Changed("cards", "cash", "ten", "six")
	assert.Equal(t, []charter.Merged{{DocumentID: "shop.md", Base: 2, Text: both, Clean: true}}, packet.Merged)
	assert.Contains(t, packet.Text, "+We take cash.")
	assert.Equal(t, charter.RefreshRequired, a.MustApplyRebase())

	assert.Contains(t, a.News(), "+We take cash.")
	assert.Equal(t, charter.Fresh, a.MustApplyRebase())
	assert.Equal(t, both, p.Text("shop.md"))
	state, err := a.State(p.Ctx)
	require.NoError(t, err)
	assert.Equal(t, charter.Completed, state.Phase, "the rest of the proposal comes along")
	_, err = a.ApplyRebase(p.Ctx, nil)
	assert.ErrorIs(t, err, charter.ErrInvalid)
}

func TestAuthority(t *testing.T) {
	p := fixture.New(t)
	p.Save("prompt.md", "Be kind.\n")
	p.Configure("other", func(c *charter.Consumer) { c.Prompts = []string{"prompt.md"} })
	require.NoError(t, p.Require(p.Ctx, "todo.md"))
	a := p.MustStart(charter.Request{})
	assert.Equal(t, charter.Rejected, a.Write("prompt.md", "Be rude.\n"))
	assert.Equal(t, charter.Rejected, a.Write("todo.md", fixture.Todo+"\n"))
	assert.Equal(t, charter.Rejected, a.Propose(charter.Proposal{Touched: []string{"todo.md"}}).Status)

	p.Configure("agent", func(c *charter.Consumer) { c.MayWrite = []string{"todo.md", "shop.md#Cart"} })
	assert.Equal(t, charter.Fresh, a.Write("todo.md", "Mine.\n"))
	assert.Equal(t, charter.Rejected, a.Write("shop.md", fixture.Changed("cards", "cash")))
	assert.Equal(t, charter.Fresh, a.Write("shop.md", fixture.Changed("ten", "six")))
}

func TestTouches(t *testing.T) {
	p := fixture.New(t)
	touch := func(a *fixture.Agent, path string) charter.Status {
		return a.Propose(charter.Proposal{Touched: []string{path}}).Status
	}
	p.Configure("coder", nil)
	a, b := p.MustStart(charter.Request{Consumer: "coder", Write: []string{"src/**"}}), p.MustStart(charter.Request{Consumer: "coder"})
	assert.Equal(t, charter.Rejected, touch(a, "lib/x.go"))
	assert.Equal(t, charter.Fresh, touch(a, "src/x.go"))
	assert.Equal(t, charter.Fresh, touch(a, "src/x.go"))
	assert.Equal(t, charter.Fresh, touch(b, "src/y.go"))
	assert.Equal(t, charter.Stale, touch(a, "src/x.go"))
	assert.Equal(t, charter.Conflict, touch(b, "src/x.go"))
	assert.Contains(t, b.News(), "src/x.go was touched")
	assert.Equal(t, charter.Fresh, touch(b, "src/x.go"))
}

func TestOwnSupersessionIsSeen(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	require.Equal(t, charter.Fresh, a.Write("shop2.md", "---\nsupersedes: shop.md\n---\n"))
	assert.Equal(t, charter.Fresh, a.Status())
}

func TestKeys(t *testing.T) {
	p := fixture.New(t)
	a, calls := p.MustStart(charter.Request{}), 0
	proposal := charter.Proposal{
		Writes: []charter.Write{{Target: "todo.md", Text: "Done.\n"}}, Done: true, Key: "k",
		OnAccept: func(context.Context, charter.RunFreshness) error { calls++; return nil },
	}
	p.Replace("shop.md", "ten", "six")
	require.Equal(t, charter.RefreshRequired, a.Propose(proposal).Status)
	a.News()
	first := a.Propose(proposal)
	require.Equal(t, charter.Fresh, first.Status, "a refusal does not spend the key")

	p.Save("todo.md", "Later.\n")
	assert.Equal(t, first, a.Propose(proposal))
	assert.Equal(t, 1, calls)
	assert.Equal(t, "Later.\n", p.Text("todo.md"))
	proposal.Summary = "Another"
	_, err := a.Submit(p.Ctx, proposal)
	assert.ErrorContains(t, err, "spent on another proposal")
	assert.Equal(t, charter.Fresh, p.MustStart(charter.Request{}).Propose(proposal).Status, "a key belongs to its run")
}

func TestOnAcceptErrorUndoesTheProposal(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	_, err := a.Submit(p.Ctx, charter.Proposal{
		Writes: []charter.Write{{Target: "todo.md", Text: "Done.\n"}}, Done: true, Key: "k",
		OnAccept: func(context.Context, charter.RunFreshness) error { return fixture.ErrLost },
	})
	require.ErrorIs(t, err, fixture.ErrLost)
	assert.Equal(t, fixture.Todo, p.Text("todo.md"))
	assert.Equal(t, charter.Fresh, a.Propose(charter.Proposal{Key: "k"}).Status)
}

func TestBadProposals(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	type writes = []charter.Write
	for want, proposal := range map[string]charter.Proposal{
		"UTF-8":          {Writes: writes{{Target: "todo.md", Text: "ok"}, {Target: "b.md", Text: "caf\xe9"}}},
		"../up.md":       {Touched: []string{"../up.md"}},
		"more than once": {Writes: writes{{Target: "todo.md"}, {Target: "./todo.md"}}},
		"overlap":        {Writes: writes{{Target: "shop.md#Cart"}, {Target: "shop.md#Coupons"}}},
		"Shipping":       {Writes: writes{{Target: "shop.md#Post"}}},
		"shop.md only":   {Writes: writes{{Target: "Shop.md", Text: "x"}}},
		"no document":    {Writes: writes{{Target: "none.md", Delete: true}}},
		"names no one":   {ManifestID: "0123"},
		"NUL":            {Summary: "a\x00"},
		"16 MiB":         {Writes: writes{{Target: "big.txt", Text: strings.Repeat("x", charter.MaxDocumentSize+1)}}},
	} {
		_, err := a.Submit(p.Ctx, proposal)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, p.EventTypes(2), "nothing was applied")
}

func TestARebaseIsJudgedUnderItsProposalsManifestUntilItNamesAnother(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	m, err := a.Manifest(p.Ctx, "")
	require.NoError(t, err)
	first := m.ID
	p.Replace("shop.md", "cards", "cash")
	require.Equal(t, charter.RefreshRequired, a.Propose(charter.Proposal{ManifestID: first, Writes: []charter.Write{{Target: "todo.md", Text: "# To do\n"}}}).Status)

	later := a.RefreshWith(charter.RefreshOptions{}).Manifest.ID
	assert.Equal(t, charter.RefreshRequired, a.MustApplyRebase())
	assert.Equal(t, charter.Fresh, p.Judged(a.ApplyRebase(p.Ctx, &charter.RebaseOptions{ManifestID: later})).Status)
}

func TestSupersedingTheRulesTakesAuthorityOverThem(t *testing.T) {
	for name, c := range map[string]struct {
		mayWrite []string
		link     string
		want     charter.Status
	}{
		"by id":                {nil, "rules.md", charter.Rejected},
		"by short name":        {[]string{"notes/"}, "law", charter.Rejected},
		"with a part of them":  {[]string{"notes/", "rules.md#@id"}, "rules.md", charter.Rejected},
		"with all of them":     {[]string{"notes/", "rules.md"}, "law", charter.Fresh},
		"an ordinary document": {[]string{"notes/"}, "todo.md", charter.Fresh},
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			p.Save("rules.md", "---\nid: law\n---\n# Rules\n")
			require.NoError(t, p.Require(p.Ctx, "rules.md"))
			p.Configure("agent", func(consumer *charter.Consumer) { consumer.MayWrite = c.mayWrite })
			assert.Equal(t, c.want, p.MustStart(charter.Request{}).Write("notes/a.md", "---\nsupersedes: "+c.link+"\n---\n"))
		})
	}
}
