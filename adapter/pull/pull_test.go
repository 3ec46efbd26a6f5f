package pull_test

import (
	"context"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const (
	authSection   = "## Auth\n\nUse tokens.\n\n"
	pagingSection = "## Paging\n\nUse cursors.\n"
	api           = "# API\n\n" + authSection + pagingSection
)

var request = charter.Request{Consumer: "agent"}

func project(t *testing.T, docs map[string]string) *charter.Charter {
	t.Helper()
	c := charter.New(chartertest.SQLite(t), nil)
	_, err := c.SetConsumer(t.Context(), request.Consumer, func(*charter.Consumer) {})
	require.NoError(t, err)
	for id, text := range docs {
		put(t, c, id, text)
	}
	return c
}

func put(t *testing.T, c *charter.Charter, id, text string) {
	t.Helper()
	_, err := c.Put(t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	require.NoError(t, err)
}

func start(t *testing.T, c *charter.Charter, req charter.Request, via charter.Transport) (*pull.Session, charter.Packet) {
	t.Helper()
	s, first, err := pull.Start(t.Context(), c, req, via)
	require.NoError(t, err)
	return s, first
}

func status(t *testing.T, s *pull.Session) charter.Status {
	t.Helper()
	e, err := s.Explain(t.Context())
	require.NoError(t, err)
	return e.Freshness.Status
}

func TestARunReliesOnWhatItRead(t *testing.T) {
	for name, tc := range map[string]struct {
		read    charter.Lookup
		edited  string
		stopped bool
	}{
		"a document":      {charter.Lookup{Target: "api.md"}, api + "More.\n", true},
		"the span":        {charter.Lookup{Target: "api.md#Paging"}, api + "More.\n", true},
		"another span":    {charter.Lookup{Target: "api.md#Auth"}, api + "More.\n", false},
		"only an outline": {charter.Lookup{Target: "api.md", Outline: true}, "# Gone\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			c := project(t, map[string]string{"api.md": api})
			s, _ := start(t, c, request, nil)
			_, err := s.Pull(t.Context(), tc.read)
			require.NoError(t, err)
			put(t, c, "api.md", tc.edited)
			assert.Equal(t, tc.stopped, !status(t, s).Accepted())
		})
	}
}

func TestEveryReadIsOnTheChain(t *testing.T) {
	ctx, c := t.Context(), project(t, map[string]string{"api.md": api})
	s, first := start(t, c, request, nil)

	outline, err := s.Outline(ctx, "api.md")
	require.NoError(t, err)
	assert.Contains(t, outline.Text, "Paging")
	assert.NotContains(t, outline.Text, "cursors")
	span, err := s.Read(ctx, "api.md#Paging")
	require.NoError(t, err)
	assert.Equal(t, pagingSection, span.Text)
	_, err = s.Read(ctx, "missing.md")
	require.ErrorIs(t, err, charter.ErrNotFound)

	chain, err := s.Manifests(ctx, 0, 0)
	require.NoError(t, err)
	require.Len(t, chain, 3)
	assert.Equal(t, first.Manifest.ManifestSHA256, chain[1].ParentSHA256)
	assert.Equal(t, charter.FormOutline, chain[1].Entries[0].Form)
	assert.Equal(t, span.Spans, chain[2].Entries[0].Spans)
}

func TestListingsAndEventsAreNotSightings(t *testing.T) {
	ctx, c := t.Context(), project(t, map[string]string{"api.md": api})
	s, first := start(t, c, charter.Request{Consumer: "agent", Read: []string{"api.md"}}, nil)
	put(t, c, "api.md", api+"More.\n")

	events, err := s.Events(ctx, first.Manifest.Seq, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"document.updated"}, lo.Map(events, func(e charter.Event, _ int) string { return e.Type }))
	docs, err := s.Documents(ctx, charter.Listing{})
	require.NoError(t, err)
	assert.Equal(t, 2, docs[0].Version)
	assert.Equal(t, charter.RefreshRequired, status(t, s))

	news, err := s.Refresh(ctx, nil)
	require.NoError(t, err)
	assert.Contains(t, news.Text, "More.")
	assert.Equal(t, charter.Fresh, status(t, s))
}

func TestResumeContinuesTheRun(t *testing.T) {
	ctx, c := t.Context(), project(t, map[string]string{"api.md": api})
	s, _ := start(t, c, request, nil)
	_, err := s.Read(ctx, "api.md")
	require.NoError(t, err)
	put(t, c, "api.md", api+"Theirs.\n")

	resumed, err := pull.Resume(ctx, c, s.ID(), nil)
	require.NoError(t, err)
	_, err = resumed.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "api.md", Text: "Mine.\n\n" + api}}})
	require.ErrorAs(t, err, new(*charter.RefusalError))
	merged, err := resumed.Rebase(ctx)
	require.NoError(t, err)
	assert.Equal(t, "Mine.\n\n"+api+"Theirs.\n", merged.Merged[0].Text)

	_, err = pull.Resume(ctx, c, "0123456789abcdef", nil)
	require.ErrorIs(t, err, charter.ErrNotFound)
}

func TestAReadWaitsForItsTransportsAcknowledgement(t *testing.T) {
	ctx, c := t.Context(), project(t, map[string]string{"api.md": api})
	s, _ := start(t, c, request, nil)
	var taken charter.Packet
	s, err := pull.Resume(ctx, c, s.ID(), charter.NewTransport(charter.Capabilities{Adapter: "queue", Mode: charter.Pull},
		func(_ context.Context, p charter.Packet) error {
			taken = p
			return charter.ErrAcknowledgeLater
		}))
	require.NoError(t, err)

	_, err = s.Read(ctx, "api.md")
	require.NoError(t, err)
	assert.Empty(t, lo.Must(s.Explain(ctx)).Knows)
	require.NoError(t, s.Acknowledge(ctx, taken.Manifest.PacketID))
	assert.Equal(t, map[string]int{"api.md": 1}, lo.Must(s.Explain(ctx)).Knows)
}
