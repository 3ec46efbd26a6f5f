package ledger_test

import (
	"context"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func TestVersionsAndEvents(t *testing.T) {
	p := fixture.New(t)
	assert.Equal(t, 1, p.Save(`.\shop.md`, "\ufeff"+fixture.Changed("\n", "\r\n")), "the same text is no change")
	assert.Equal(t, 2, p.Save("shop.md", fixture.Changed("ten", "six", "draft", "final")))
	p.Remove("shop.md")
	assert.Equal(t, 4, p.Save("shop.md", "Again.\n"))
	assert.Equal(t, []string{"spec.document.created", "document.created", "spec.document.updated", "spec.document.deleted", "document.created"}, p.EventTypes(0))

	change, err := p.Diff(p.Ctx, "shop.md", 0, 2)
	require.NoError(t, err)
	assert.Equal(t, []string{"@status", "Cart"}, change.Spans)
	assert.Contains(t, change.Diff, "+status: final")
	versions, err := p.History(p.Ctx, "shop.md", 4, 2)
	require.NoError(t, err)
	assert.Equal(t, []int{3, 2}, lo.Map(versions, func(v charter.Version, _ int) int { return v.Number }))

	old, err := p.Get(p.Ctx, charter.Lookup{Target: "shop.md#@status", Version: 1})
	require.NoError(t, err)
	assert.Equal(t, "status: draft\n", old.Text)
	for _, version := range []int{3, 5, -1} {
		_, err = p.Get(p.Ctx, charter.Lookup{Target: "shop.md", Version: version})
		assert.ErrorIs(t, err, charter.ErrNotFound)
	}
}

func TestPutNeedsTheCurrentBaseAndKeepsWhatItRefuses(t *testing.T) {
	p := fixture.New(t)
	p.Replace("todo.md", "Nothing", "Much")
	for _, base := range []int{0, 1, 3} {
		_, err := p.Put(p.Ctx, charter.Edit{DocumentID: "todo.md", Text: "Mine.\n", Base: base})
		var refusal *charter.RefusalError
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, charter.Conflict, refusal.Freshness.Status)
		kept, err := p.Kept(p.Ctx, refusal.Freshness.KeptAs)
		require.NoError(t, err)
		assert.Equal(t, "Mine.\n", kept)
	}
	v, err := p.Put(p.Ctx, charter.Edit{DocumentID: "todo.md", Text: "Mine.\n", Base: 2})
	require.NoError(t, err)
	assert.Equal(t, 3, v.Number)
}

func TestSupersessionFollowsTheGraph(t *testing.T) {
	p := fixture.New(t)
	supersededBy := func() []string {
		e, err := p.Get(p.Ctx, charter.Lookup{Target: "old.md"})
		require.NoError(t, err)
		return e.SupersededBy
	}
	p.Save("new.md", "---\nsupersedes: adr-1\n---\n")
	p.Save("old.md", "---\nkind: decision\nid: adr-1\nsupersedes: adr-1\n---\n")
	assert.Equal(t, []string{"new.md"}, supersededBy(), "a link may come before its target")
	assert.Contains(t, p.MustStart(charter.Request{}).Last.Text, "superseded by new.md")
	p.Replace("old.md", "id: adr-1", "id: adr-2")
	assert.Empty(t, supersededBy())
	assert.Equal(t, []string{"decision.superseded", "decision.document.updated", "decision.reinstated"}, p.EventTypes(4))
}

func TestFrontMatterStaysText(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st)
		text := "---\nkind: \"a\\0b\"\nid: \"\\xff'?\"\ndepends_on: [\"\\0\", ../x, a.md]\n---\n"
		p.Save("a.md", text)
		p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "a.md"})
		assert.Contains(t, p.MustStart(charter.Request{Attach: []string{"a.md"}}).Last.Text, text)
	})
}

func TestListingPages(t *testing.T) {
	p := fixture.New(t)
	p.Save("a/x.md", "X\n")
	p.Save("b/y.md", "Y\n")
	p.Remove("todo.md")
	p.MustStart(charter.Request{}).Propose(charter.Proposal{Touched: []string{"main.go"}})
	for _, c := range []struct {
		q    charter.Listing
		want []string
	}{
		{charter.Listing{}, []string{"a/x.md", "b/y.md", "shop.md"}},
		{charter.Listing{After: "a/x.md", Limit: 1}, []string{"b/y.md"}},
		{charter.Listing{Selector: "{b,a}/"}, []string{"a/x.md", "b/y.md"}},
		{charter.Listing{Selector: "kind:spec"}, []string{"shop.md"}},
		{charter.Listing{Selector: "*.md", Deleted: true}, []string{"shop.md", "todo.md"}},
	} {
		docs, err := p.Documents(p.Ctx, c.q)
		require.NoError(t, err)
		assert.Equal(t, c.want, lo.Map(docs, func(d charter.Document, _ int) string { return d.ID }))
	}
}

func TestHostsCannotPublishChartersOwnEvents(t *testing.T) {
	p := fixture.New(t)
	for _, eventType := range []string{"", "a b", "spec.document.updated", "work.completed", "decision.superseded"} {
		_, err := p.Publish(p.Ctx, charter.Event{Type: eventType})
		assert.ErrorIs(t, err, charter.ErrInvalid, eventType)
	}
}

func TestWatchFollowsAnotherWriter(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		var seqs []int64
		for e, err := range charter.New(st, nil).Watch(p.Ctx, 1) {
			require.NoError(t, err)
			if seqs = append(seqs, e.Seq); len(seqs) == 3 {
				break
			}
			go func() { _, _ = p.Publish(p.Ctx, charter.Event{Type: "tick"}) }()
		}
		assert.Equal(t, []int64{2, 3, 4}, seqs)
	})
}

func TestVerifyFindsDamage(t *testing.T) {
	for want, damage := range map[string]func(run charter.RunState) charter.Batch{
		"does not match its hash": func(charter.RunState) charter.Batch {
			return charter.Batch{Texts: []record.Text{{SHA256: "00", Body: "x"}}}
		},
		"follows event": func(charter.RunState) charter.Batch {
			return charter.Batch{Events: []charter.Event{{Seq: 9, Type: "x"}}}
		},
		"its last version": func(charter.RunState) charter.Batch {
			return charter.Batch{Documents: []charter.Document{{ID: "todo.md", Version: 2}}}
		},
		"does not match its manifest": func(run charter.RunState) charter.Batch {
			return charter.Batch{Packets: []record.PacketText{{RunID: run.ID, Step: 1, Text: "Forged."}}}
		},
		"chain": func(run charter.RunState) charter.Batch {
			return charter.Batch{Manifests: []charter.Manifest{{RequestID: run.ID, Step: 2}}}
		},
	} {
		st := chartertest.SQLite(t)
		p := fixture.Unverified(t, st).Seeded()
		run, err := p.MustStart(charter.Request{}).State(p.Ctx)
		require.NoError(t, err)
		require.NoError(t, st.Update(p.Ctx, func(ctx context.Context, tx store.Tx) error { return tx.Write(ctx, damage(run)) }))

		_, err = p.Verify(p.Ctx)
		assert.ErrorIs(t, err, charter.ErrDamaged)
		assert.ErrorContains(t, err, want)
	}
}
