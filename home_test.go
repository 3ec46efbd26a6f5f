package charter_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A fixedHome always finds the same files. The tests of adapter/worktree use real ones.
type fixedHome []store.Import

func (h fixedHome) Scan(context.Context, []charter.Tracked, store.Reader, bool) (store.ScanResult, error) {
	return store.ScanResult{Imports: h}, nil
}

func (fixedHome) Holder(tracked []charter.Tracked, id string) (charter.Tracked, bool, error) {
	t, ok := lo.Find(tracked, func(t charter.Tracked) bool { return t.Path == id || strings.HasPrefix(id, t.Path+"/") })
	return t, ok, nil
}

func (fixedHome) Copies(context.Context, []charter.Tracked, store.Reader, charter.CopyQuery) ([]store.HomeCopy, error) {
	return nil, nil
}

func (fixedHome) Files(context.Context, []charter.Tracked, []string) ([]store.HomeFile, error) {
	return nil, nil
}

func (fixedHome) Ignored(context.Context, []charter.Tracked, []charter.File) ([]charter.File, error) {
	return nil, nil
}

func (fixedHome) Untracked(context.Context, []charter.Tracked, []string) ([]string, error) {
	return nil, nil
}

func (fixedHome) Write(context.Context, []charter.Tracked, []store.HomeWrite) (func(bool), error) {
	return nil, record.ErrHomeMoved
}

func (p *project) track(home fixedHome, paths ...string) *charter.Charter {
	c := charter.New(p.store, &charter.Options{Home: home})
	require.NoError(p.t, c.Track(p.ctx, func([]charter.Tracked) ([]charter.Tracked, error) {
		return lo.Map(paths, func(path string, _ int) charter.Tracked { return charter.Tracked{Path: path} }), nil
	}))
	return c
}

// importAll puts many documents in the store, in one transaction.
func (p *project) importAll(imports []store.Import) {
	p.track(imports, "docs")
	p.track(nil)
}

func manyID(i int) string { return fmt.Sprintf("docs/%03d/%d.md", i%1000, i) }

func (p *project) importMany(count int) {
	p.importAll(lo.Times(count, func(i int) store.Import {
		return store.Import{DocumentID: manyID(i), Content: fmt.Appendf(nil, "# Document %d\n\n## Notes\n\nSome text.\n", i)}
	}))
}

func TestTrackedProjectNeedsItsHome(t *testing.T) {
	p := newProject(t)
	a := p.start(request{})
	p.track(nil, "docs")
	_, err := a.Submit(p.ctx, charter.Proposal{Done: true})
	assert.ErrorContains(t, err, "adapter/worktree")
	assert.NoError(t, a.Cancel(p.ctx), "ending a run depends on no document")
}

func TestWriteThatTheHomeNeverTakesIsNotStored(t *testing.T) {
	p := newProject(t)
	_, err := p.track(nil, "todo.md").Put(p.ctx, charter.Edit{DocumentID: "todo.md", Text: "Mine.\n", Base: 1})
	require.ErrorIs(t, err, record.ErrHomeMoved)
	p.track(nil)
	assert.Equal(t, todo, p.text("todo.md"))
}

func TestUnreadableFileStopsOnlyWhatNeedsIt(t *testing.T) {
	p := newProject(t)
	relying, other := p.start(request{Read: list{"shop.md#Cart"}}), p.start(request{Read: list{"todo.md"}})
	p.importAll([]store.Import{
		{DocumentID: "shop.md", Content: []byte("caf\xe9")}, {DocumentID: "Todo.md", Content: []byte("Twin.\n")}, {DocumentID: "good.md", Content: []byte("Good.\n")},
	})
	assert.Equal(t, "Good.\n", p.text("good.md"))
	assert.Equal(t, stale, other.write("todo.md", "Mine.\n"))
	assert.Equal(t, list{"Todo.md", "shop.md"}, omitted(p.start(request{}).last.Manifest))

	relying.refresh()
	_, err := relying.Submit(p.ctx, charter.Proposal{Done: true})
	assert.ErrorIs(t, err, charter.ErrUnreadable)
	assert.ErrorContains(t, err, "UTF-8")
	assert.ErrorIs(t, p.newAgent().tryStart(request{Read: list{"s*"}}), charter.ErrUnreadable)

	p.importAll([]store.Import{{DocumentID: "shop.md", Content: []byte(shop)}})
	assert.Equal(t, fresh, relying.check())
}

// An askedHome remembers what was last asked of its copies.
type askedHome struct {
	fixedHome
	asked charter.CopyQuery
}

func (h *askedHome) Copies(_ context.Context, _ []charter.Tracked, _ store.Reader, q charter.CopyQuery) ([]store.HomeCopy, error) {
	h.asked = q
	return nil, nil
}

func TestARefreshLooksForDraftsByNameWhereItCan(t *testing.T) {
	p := newProject(t)
	home := &askedHome{fixedHome: fixedHome{{DocumentID: "docs/a.md", Content: []byte("A\n")}, {DocumentID: "docs/b.md", Content: []byte("B\n")}}}
	p.track(home.fixedHome, "docs")
	p.Charter = charter.New(p.store, &charter.Options{Home: home})

	for scope, want := range map[string]list{
		"docs/b.md":   {"docs/b.md"},
		"docs/new.md": {"docs/new.md"},
		// These could cover a file that only a draft has.
		"docs":    nil,
		"docs/b*": nil,
	} {
		a := p.start(request{Read: list{scope}})
		a.refreshWith(charter.RefreshOptions{})
		assert.Equal(t, want, home.asked.DocumentIDs, scope)
	}
}
