package compat_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

const menu = `---
kind: spec
---
# Café

## Drinks

Tea.

## Food

Toast.
`

var (
	arriving = transport(nil)
	onItsWay = transport(charter.ErrAcknowledgeLater)

	drinks = charter.Proposal{Key: "drinks", Writes: []charter.Write{{Target: "menu.md", Text: strings.Replace(menu, "Tea.", "Coffee.", 1)}}}
	notes  = charter.Proposal{Writes: []charter.Write{{Target: "notes.md", Text: "Order beans.\n"}}}
)

// prices is large enough for its old versions to be compressed.
func prices(version int) string {
	return strings.Repeat("Tea costs two coins.\n", 500) + strings.Repeat("And more.\n", version)
}

func transport(outcome error) charter.Transport {
	caps := charter.Capabilities{Adapter: "compat", Mode: charter.Pull}
	return charter.NewTransport(caps, func(context.Context, charter.Packet) error { return outcome })
}

// beginStory makes a record of every kind. It leaves the writer's run open, with
// a joined write, a spent key, a refusal, a pending packet and lapsed claims.
func beginStory(t *testing.T, st charter.Store) {
	ctx, c := t.Context(), charter.New(st, nil)
	put := func(id, text string) {
		lo.Must(c.Put(ctx, charter.Edit{DocumentID: id, Text: text, Delete: text == "", Force: true, Actor: "owner", Summary: "Edit " + id}))
	}
	put("menu.md", menu)
	put("rules.md", "Open at eight.\n")
	put("prompt.md", "Be brief.\n")
	put("work/drinks.md", "---\nkind: work\ndepends_on: menu.md\n---\nChoose the drinks.\n")
	put("decisions/1.md", "---\nkind: decision\nid: cash\n---\nCash only.\n")
	put("decisions/2.md", "---\nkind: decision\nsupersedes: cash\n---\nCards too.\n")
	put("draft.txt", "Gone soon.\n")
	put("draft.txt", "")
	for version := 1; version <= 4; version++ {
		put("prices.txt", prices(version))
	}
	lo.Must0(c.Require(ctx, "rules.md"))
	lo.Must(c.SetConsumer(ctx, "writer", func(c *charter.Consumer) { c.Prompts, c.Policy.RequireScopes = []string{"prompt.md"}, true }))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "writer", DocumentSelector: "kind:decision"}))
	lo.Must(c.SetConsumer(ctx, "coder", func(c *charter.Consumer) { c.MayWrite = []string{"src/**"} }))
	_, _ = lo.Must2(c.CreateToken(ctx, charter.Token{Name: "laptop", Role: charter.TokenConsumer, ConsumerID: "writer"}))
	event := lo.Must(c.Publish(ctx, charter.Event{Type: "ci.failed", Provenance: charter.Provenance{Summary: "The menu lacks coffee"}}))

	coder := lo.Must(c.Start(ctx, charter.Request{Consumer: "coder"}, arriving))
	lo.Must(coder.Submit(ctx, charter.Proposal{Touched: []string{"src/till.go"}, Done: true, Summary: "Built the till"}))

	// A reader that has had only the first part of a long document.
	put("history.txt", strings.Repeat("A year went by.\n", 100))
	narrow := charter.Capabilities{Adapter: "compat", Mode: charter.BetweenStep, MaxBytes: 1200}
	lo.Must(c.Start(ctx, charter.Request{Consumer: "coder", Attach: []string{"history.txt"}}, charter.NewTransport(narrow, arriving.Deliver)))

	writer := lo.Must(c.Start(ctx, charter.Request{
		Consumer: "writer", WorkItem: "work/drinks.md", SourceEvents: []int64{event.Seq}, Lease: time.Millisecond,
		Read: []string{"rules.md"}, Write: []string{"menu.md#Drinks", "notes.md"}, Claim: []string{"menu.md#Drinks"},
	}, arriving))
	lo.Must(writer.Pull(ctx, charter.Lookup{Target: "menu.md#Drinks"}, arriving))
	put("menu.md", strings.Replace(menu, "Toast.", "Soup.", 1))
	lo.Must(writer.Submit(ctx, drinks))
	put("rules.md", "Open at seven.\n")
	f, _ := writer.Submit(ctx, notes)
	require.Equal(t, charter.RefreshRequired, f.Status)
	lo.Must(writer.Refresh(ctx, onItsWay, nil))

	// Straight to the store, since the folder is on no machine.
	project := lo.Must(c.Project(ctx))
	project.Tracked = []charter.Tracked{{Path: "handbook", Home: "folder", Location: "/srv/cafe", Folder: true}}
	lo.Must0(st.Update(ctx, func(ctx context.Context, tx store.Tx) error { return tx.Write(ctx, charter.Batch{Project: &project}) }))
}

// finishStory has to work on the fixtures of every format.
func finishStory(t *testing.T, c *charter.Charter) {
	ctx := t.Context()
	text := func(id string) string { return lo.Must(c.Get(ctx, charter.Lookup{Target: id})).Text }
	require.NoError(t, c.Track(ctx, func(tracked []charter.Tracked) ([]charter.Tracked, error) {
		assert.Equal(t, "/srv/cafe", tracked[0].Location)
		return nil, nil
	}))
	assert.Equal(t, "laptop", lo.Must(c.Tokens(ctx))[0].Name)
	assert.Equal(t, strings.NewReplacer("Tea.", "Coffee.", "Toast.", "Soup.").Replace(menu), text("menu.md"))
	// The story of format 1 has no prices.
	if last, err := c.Get(ctx, charter.Lookup{Target: "prices.txt"}); !errors.Is(err, charter.ErrNotFound) {
		assert.Equal(t, prices(4), last.Text)
		assert.Equal(t, prices(3), lo.Must(c.Get(ctx, charter.Lookup{Target: "prices.txt", Version: 3})).Text)
	}

	open := func(consumer string) *charter.Run {
		runs := lo.Must(c.Runs(ctx, charter.RunQuery{ConsumerID: consumer, Phase: charter.Open}))
		require.Len(t, runs, 1)
		return lo.Must(c.Run(ctx, runs[0].ID))
	}
	rest := lo.Must(open("coder").Refresh(ctx, arriving, nil))
	assert.Positive(t, rest.Manifest.Entries[0].Part.Start, "the long document goes on where it broke off")

	writer := open("writer")
	assert.Empty(t, lo.Must(c.Claims(ctx)), "the leases have lapsed")
	assert.Len(t, lo.Must(writer.Claims(ctx)), 2)
	assert.Equal(t, map[string]int{"menu.md": 3}, lo.Must(writer.Submit(ctx, drinks)).Written, "the key's first verdict")
	f, _ := writer.Check(ctx)
	assert.Equal(t, charter.RefreshRequired, f.Status)

	pending := lo.Must(writer.Packet(ctx, lo.LastOrEmpty(lo.Must(writer.Manifests(ctx, 0, 0))).ID))
	assert.Contains(t, pending.Text, "Open at seven.")
	require.NoError(t, writer.Acknowledge(ctx, pending.Manifest.PacketID))
	_, err := writer.ApplyRebase(ctx, nil)
	require.NoError(t, err)
	assert.Equal(t, notes.Writes[0].Text, text("notes.md"))
	_, err = writer.Submit(ctx, charter.Proposal{Done: true})
	require.NoError(t, err)
}
