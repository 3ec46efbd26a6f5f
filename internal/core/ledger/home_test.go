package ledger_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func TestTrackedProjectNeedsItsHome(t *testing.T) {
	p := fixture.New(t)
	a := p.MustStart(charter.Request{})
	p.TrackWith(nil, "docs")
	_, err := a.Submit(p.Ctx, charter.Proposal{Done: true})
	assert.ErrorContains(t, err, "adapter/worktree")
	assert.NoError(t, a.Cancel(p.Ctx), "ending a run depends on no document")
}

func TestWriteThatTheHomeNeverTakesIsNotStored(t *testing.T) {
	p := fixture.New(t)
	_, err := p.TrackWith(nil, "todo.md").Put(p.Ctx, charter.Edit{DocumentID: "todo.md", Text: "Mine.\n", Base: 1})
	require.ErrorIs(t, err, record.ErrHomeMoved)
	p.TrackWith(nil)
	assert.Equal(t, fixture.Todo, p.Text("todo.md"))
}

func TestUnreadableFileStopsOnlyWhatNeedsIt(t *testing.T) {
	p := fixture.New(t)
	relying, other := p.MustStart(charter.Request{Read: []string{"shop.md#Cart"}}), p.MustStart(charter.Request{Read: []string{"todo.md"}})
	p.ImportAll([]store.Import{
		{DocumentID: "shop.md", Content: []byte("caf\xe9")}, {DocumentID: "Todo.md", Content: []byte("Twin.\n")}, {DocumentID: "good.md", Content: []byte("Good.\n")},
	})
	assert.Equal(t, "Good.\n", p.Text("good.md"))
	assert.Equal(t, charter.Stale, other.Write("todo.md", "Mine.\n"))
	assert.Equal(t, []string{"Todo.md", "shop.md"}, fixture.Omitted(p.MustStart(charter.Request{}).Last.Manifest))

	relying.News()
	_, err := relying.Submit(p.Ctx, charter.Proposal{Done: true})
	assert.ErrorIs(t, err, charter.ErrUnreadable)
	assert.ErrorContains(t, err, "UTF-8")
	assert.ErrorIs(t, p.NewAgent().TryStart(charter.Request{Read: []string{"s*"}}), charter.ErrUnreadable)

	p.ImportAll([]store.Import{{DocumentID: "shop.md", Content: []byte(fixture.Shop)}})
	assert.Equal(t, charter.Fresh, relying.Status())
}

// An askedHome remembers what was last asked of its copies.
type askedHome struct {
	fixture.Home
	asked charter.CopyQuery
}

func (h *askedHome) Copies(_ context.Context, _ []charter.Tracked, _ store.Reader, q charter.CopyQuery) ([]store.HomeCopy, error) {
	h.asked = q
	return nil, nil
}

func TestARefreshLooksForDraftsByNameWhereItCan(t *testing.T) {
	p := fixture.New(t)
	home := &askedHome{Home: fixture.Home{{DocumentID: "docs/a.md", Content: []byte("A\n")}, {DocumentID: "docs/b.md", Content: []byte("B\n")}}}
	p.TrackWith(home.Home, "docs")
	p.Charter = charter.New(p.Store, &charter.Options{Home: home})

	for scope, want := range map[string][]string{
		"docs/b.md":   {"docs/b.md"},
		"docs/new.md": {"docs/new.md"},
		// These could cover a file that only a draft has.
		"docs":    nil,
		"docs/b*": nil,
	} {
		a := p.MustStart(charter.Request{Read: []string{scope}})
		a.RefreshWith(charter.RefreshOptions{})
		assert.Equal(t, want, home.asked.DocumentIDs, scope)
	}
}
