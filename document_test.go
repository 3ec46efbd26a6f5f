package charter_test

import (
	"context"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func TestVersionsAndEvents(t *testing.T) {
	p := newProject(t)
	assert.Equal(t, 1, p.put(`.\shop.md`, "\ufeff"+changed("\n", "\r\n")), "the same text is no change")
	assert.Equal(t, 2, p.put("shop.md", changed("ten", "six", "draft", "final")))
	p.remove("shop.md")
	assert.Equal(t, 4, p.put("shop.md", "Again.\n"))
	assert.Equal(t, list{"spec.document.created", "document.created", "spec.document.updated", "spec.document.deleted", "document.created"}, p.eventTypes(0))

	change, err := p.Diff(p.ctx, "shop.md", 0, 2)
	require.NoError(t, err)
	assert.Equal(t, list{"@status", "Cart"}, change.Spans)
	assert.Contains(t, change.Diff, "+status: final")
	versions, err := p.History(p.ctx, "shop.md", 4, 2)
	require.NoError(t, err)
	assert.Equal(t, []int{3, 2}, lo.Map(versions, func(v charter.Version, _ int) int { return v.Number }))

	old, err := p.Get(p.ctx, charter.Lookup{Target: "shop.md#@status", Version: 1})
	require.NoError(t, err)
	assert.Equal(t, "status: draft\n", old.Text)
	for _, version := range []int{3, 5, -1} {
		_, err = p.Get(p.ctx, charter.Lookup{Target: "shop.md", Version: version})
		assert.ErrorIs(t, err, charter.ErrNotFound)
	}
}

func TestPutNeedsTheCurrentBaseAndKeepsWhatItRefuses(t *testing.T) {
	p := newProject(t)
	p.edit("todo.md", "Nothing", "Much")
	for _, base := range []int{0, 1, 3} {
		_, err := p.Put(p.ctx, charter.Edit{DocumentID: "todo.md", Text: "Mine.\n", Base: base})
		var refusal *charter.RefusalError
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, conflict, refusal.Freshness.Status)
		kept, err := p.Kept(p.ctx, refusal.Freshness.KeptAs)
		require.NoError(t, err)
		assert.Equal(t, "Mine.\n", kept)
	}
	v, err := p.Put(p.ctx, charter.Edit{DocumentID: "todo.md", Text: "Mine.\n", Base: 2})
	require.NoError(t, err)
	assert.Equal(t, 3, v.Number)
}

func TestSupersessionFollowsTheGraph(t *testing.T) {
	p := newProject(t)
	supersededBy := func() list {
		e, err := p.Get(p.ctx, charter.Lookup{Target: "old.md"})
		require.NoError(t, err)
		return e.SupersededBy
	}
	p.put("new.md", "---\nsupersedes: adr-1\n---\n")
	p.put("old.md", "---\nkind: decision\nid: adr-1\nsupersedes: adr-1\n---\n")
	assert.Equal(t, list{"new.md"}, supersededBy(), "a link may come before its target")
	assert.Contains(t, p.start(request{}).last.Text, "superseded by new.md")
	p.edit("old.md", "id: adr-1", "id: adr-2")
	assert.Empty(t, supersededBy())
	assert.Equal(t, list{"decision.superseded", "decision.document.updated", "decision.reinstated"}, p.eventTypes(4))
}

func TestFrontMatterStaysText(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st)
		text := "---\nkind: \"a\\0b\"\nid: \"\\xff'?\"\ndepends_on: [\"\\0\", ../x, a.md]\n---\n"
		p.put("a.md", text)
		p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "a.md"})
		assert.Contains(t, p.start(request{Attach: list{"a.md"}}).last.Text, text)
	})
}

func TestListingPages(t *testing.T) {
	p := newProject(t)
	p.put("a/x.md", "X\n")
	p.put("b/y.md", "Y\n")
	p.remove("todo.md")
	p.start(request{}).propose(charter.Proposal{Touched: list{"main.go"}})
	for _, c := range []struct {
		q    charter.Listing
		want list
	}{
		{charter.Listing{}, list{"a/x.md", "b/y.md", "shop.md"}},
		{charter.Listing{After: "a/x.md", Limit: 1}, list{"b/y.md"}},
		{charter.Listing{Selector: "{b,a}/"}, list{"a/x.md", "b/y.md"}},
		{charter.Listing{Selector: "kind:spec"}, list{"shop.md"}},
		{charter.Listing{Selector: "*.md", Deleted: true}, list{"shop.md", "todo.md"}},
	} {
		docs, err := p.Documents(p.ctx, c.q)
		require.NoError(t, err)
		assert.Equal(t, c.want, lo.Map(docs, func(d charter.Document, _ int) string { return d.ID }))
	}
}

func TestHostsCannotPublishChartersOwnEvents(t *testing.T) {
	p := newProject(t)
	for _, eventType := range (list{"", "a b", "spec.document.updated", "work.completed", "decision.superseded"}) {
		_, err := p.Publish(p.ctx, charter.Event{Type: eventType})
		assert.ErrorIs(t, err, charter.ErrInvalid, eventType)
	}
}

func TestWatchFollowsAnotherWriter(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		var seqs []int64
		for e, err := range charter.New(st, nil).Watch(p.ctx, 1) {
			require.NoError(t, err)
			if seqs = append(seqs, e.Seq); len(seqs) == 3 {
				break
			}
			go func() { _, _ = p.Publish(p.ctx, charter.Event{Type: "tick"}) }()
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
		watched := &watchedStore{Store: st}
		p := (&project{charter.New(watched, nil), t, t.Context(), watched}).seeded()
		run, err := p.start(request{}).State(p.ctx)
		require.NoError(t, err)
		require.NoError(t, st.Update(p.ctx, func(ctx context.Context, tx store.Tx) error { return tx.Write(ctx, damage(run)) }))

		_, err = p.Verify(p.ctx)
		assert.ErrorIs(t, err, charter.ErrDamaged)
		assert.ErrorContains(t, err, want)
	}
}
