package resident_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// A fixture's consumer subscribes to notes/, and rules.md is mandatory. Each
// document takes about docSize bytes.
type fixture struct {
	*resident.Projection
	t       *testing.T
	c       *charter.Charter
	surface *resident.Memory
}

const docSize = 4000

// roomFor returns a limit that fits so many texts, and the outlines of the rest.
func roomFor(texts int) int { return texts*docSize + docSize*3/4 }

func body(id, remark string) string {
	return fmt.Sprintf("# About %s\n\n%s\n", id, remark) + strings.Repeat("Some of the text...\n", docSize/20)
}

// newFixture creates the documents in order, so the last is the most recent.
func newFixture(t *testing.T, limit int, ids ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, c: charter.New(chartertest.SQLite(t), nil), surface: &resident.Memory{MaxBytes: limit}}
	for _, id := range append([]string{"rules.md"}, ids...) {
		f.edit(id, "As first written.")
	}
	require.NoError(t, f.c.Require(t.Context(), "rules.md"))
	lo.Must(f.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "agent", DocumentSelector: "notes/", DeliveryMode: charter.PromptResident}))
	return f
}

func (f *fixture) edit(id, remark string) {
	f.t.Helper()
	_, err := f.c.Put(f.t.Context(), charter.Edit{DocumentID: id, Text: body(id, remark), Force: true, Actor: "editor"})
	assert.NoError(f.t, err)
}

// start declares that the run relies on nothing but the rules, unless req does.
func (f *fixture) start(req charter.Request) charter.Manifest {
	f.t.Helper()
	req.Consumer, req.Read = "agent", append(req.Read, "rules.md")
	var err error
	f.Projection, err = resident.Start(f.t.Context(), f.c, req, f.surface)
	require.NoError(f.t, err)
	return lo.Must(f.Manifest(f.t.Context(), ""))
}

// replaced checks that a refresh put its packet on the surface, and settled the matter.
func (f *fixture) replaced(p *charter.Packet, err error) charter.Manifest {
	f.t.Helper()
	require.NoError(f.t, err)
	require.NotNil(f.t, p)
	require.Equal(f.t, p.Text, f.surface.String())
	require.LessOrEqual(f.t, len(p.Text), f.surface.MaxBytes)
	again, err := f.Refresh(f.t.Context(), nil)
	require.NoError(f.t, err)
	require.Nil(f.t, again, "there is no more news")
	return p.Manifest
}

func (f *fixture) refresh() charter.Manifest {
	f.t.Helper()
	return f.replaced(f.Refresh(f.t.Context(), nil))
}

func (f *fixture) status() charter.Status { return lo.Must(f.Explain(f.t.Context())).Freshness.Status }

func texts(m charter.Manifest) []string { return slices.Sorted(maps.Keys(m.DocumentVersions)) }

func omitted(m charter.Manifest, is func(charter.Omission) bool) []string {
	return lo.FilterMap(m.Omissions, func(o charter.Omission, _ int) (string, bool) { return o.DocumentID, is(o) })
}

func evicted(m charter.Manifest) []string {
	return omitted(m, func(o charter.Omission) bool { return o.Evicted })
}

func TestRoomGoesToRequiredThenPinnedThenReliedOnThenRecent(t *testing.T) {
	priority := []string{"rules.md", "notes/pinned.md", "notes/relied.md", "notes/new.md", "notes/old.md"}
	for n := 1; n <= len(priority); n++ {
		f := newFixture(t, roomFor(n), "notes/pinned.md", "notes/relied.md", "notes/old.md", "notes/new.md")
		first := f.start(charter.Request{Attach: []string{"notes/pinned.md"}, Read: []string{"notes/relied.md"}})
		f.edit("notes/new.md", "Changed.")
		for _, m := range []charter.Manifest{first, f.refresh()} {
			assert.ElementsMatch(t, priority[:n], texts(m))
			assert.ElementsMatch(t, priority[n:], omitted(m, func(o charter.Omission) bool { return o.Outlined }))
		}
	}
}

func TestTheBudgetBindsIfItIsBelowTheLimit(t *testing.T) {
	f := newFixture(t, roomFor(3), "notes/a.md", "notes/b.md")
	f.start(charter.Request{Budget: roomFor(2)})
	f.edit("notes/a.md", "Changed.")
	assert.Equal(t, []string{"notes/a.md", "rules.md"}, texts(f.refresh()))
}

func TestEachEvictionIsRecordedOnce(t *testing.T) {
	f := newFixture(t, roomFor(3), "notes/a.md", "notes/b.md", "notes/c.md")
	assert.Empty(t, evicted(f.start(charter.Request{})))

	f.edit("notes/a.md", "Changed.")
	m := f.refresh()
	assert.Equal(t, []string{"notes/a.md", "notes/c.md", "rules.md"}, texts(m))
	assert.Equal(t, []string{"notes/b.md"}, evicted(m))
	assert.Contains(t, f.surface.String(), "outline of notes/b.md")

	f.edit("notes/c.md", "Changed.")
	assert.Empty(t, evicted(f.refresh()))
}

func TestPinReplacesThePins(t *testing.T) {
	f := newFixture(t, roomFor(2), "one.md", "two.md", "notes/a.md")
	f.start(charter.Request{Attach: []string{"one.md"}})

	m := f.replaced(f.Pin(t.Context(), "two.md"))
	assert.Equal(t, []string{"rules.md", "two.md"}, texts(m))
	assert.Equal(t, []string{"one.md"}, evicted(m))
	f.edit("notes/a.md", "Changed.")
	assert.Equal(t, []string{"rules.md", "two.md"}, texts(f.refresh()), "a pin lasts")

	_, err := f.Pin(t.Context(), "missing.md")
	require.ErrorIs(t, err, charter.ErrNotFound)
	assert.Equal(t, []string{"notes/a.md", "rules.md"}, texts(f.replaced(f.Pin(t.Context()))))
}

func TestAChangeLeavesAllBeforeItAsItWas(t *testing.T) {
	ids := []string{"notes/a.md", "notes/b.md", "notes/c.md"}
	for _, id := range ids {
		f := newFixture(t, roomFor(4), ids...)
		f.start(charter.Request{Read: ids[:1]})
		before, _, found := strings.Cut(f.surface.String(), id)
		require.True(t, found)
		f.edit(id, "Changed.")
		f.refresh()
		assert.True(t, strings.HasPrefix(f.surface.String(), before+id), id)
	}
}

func TestRequiredTextIsNeverCut(t *testing.T) {
	f := newFixture(t, docSize/2)
	_, err := resident.Start(t.Context(), f.c, charter.Request{Consumer: "agent"}, f.surface)
	require.ErrorIs(t, err, charter.ErrBudget)
	assert.Empty(t, f.surface.String())

	f.surface.MaxBytes = roomFor(1)
	f.start(charter.Request{})
	before := f.surface.String()
	f.edit("rules.md", strings.Repeat("More rules.\n", docSize))
	_, err = f.Refresh(t.Context(), nil)
	require.ErrorIs(t, err, charter.ErrBudget)
	assert.Equal(t, before, f.surface.String())
	assert.Equal(t, charter.RefreshRequired, f.status())
}

func TestWhatHasNoRoomCanBeRead(t *testing.T) {
	f := newFixture(t, roomFor(1), "api.md")
	f.start(charter.Request{Read: []string{"api.md"}})
	f.edit("api.md", "Changed.")
	lo.Must(f.Refresh(t.Context(), nil))
	assert.Equal(t, charter.RefreshRequired, f.status(), "an outline is not the text")
	_, err := f.Refresh(t.Context(), nil)
	require.ErrorContains(t, err, "pull that document")

	before := f.surface.String()
	assert.Equal(t, body("api.md", "Changed."), lo.Must(f.Read(t.Context(), "api.md")).Text)
	assert.Equal(t, before, f.surface.String())
	assert.Equal(t, charter.Fresh, f.status())
	assert.Equal(t, charter.Pull, lo.LastOrEmpty(lo.Must(f.Manifests(t.Context(), 0, 0))).Mode)
}

func TestTheRunsOwnWriteReachesTheSurface(t *testing.T) {
	f := newFixture(t, roomFor(2), "notes/a.md")
	f.start(charter.Request{})
	lo.Must(f.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "notes/a.md", Text: body("notes/a.md", "My own.")}}}))
	f.refresh()
	assert.Contains(t, f.surface.String(), "My own.")
}

func TestADeletedDocumentLeavesTheSurface(t *testing.T) {
	f := newFixture(t, roomFor(2), "notes/a.md")
	f.start(charter.Request{Attach: []string{"notes/a.md"}})
	lo.Must(f.c.Put(t.Context(), charter.Edit{DocumentID: "notes/a.md", Delete: true, Force: true}))
	assert.Equal(t, []string{"rules.md"}, texts(f.refresh()))
	assert.Contains(t, f.surface.String(), "document.deleted")
}

func TestASurfaceThatLostItsTextIsFilledAgain(t *testing.T) {
	f := newFixture(t, roomFor(1))
	f.start(charter.Request{Instructions: "Keep to the rules."})
	require.NoError(t, f.surface.Replace(t.Context(), "something else"))
	f.refresh()
	assert.Contains(t, f.surface.String(), "Keep to the rules.")

	f.surface = &resident.Memory{MaxBytes: roomFor(1)}
	f.Projection = lo.Must(resident.Resume(t.Context(), f.c, f.ID(), f.surface))
	assert.Equal(t, []string{"rules.md"}, texts(f.refresh()))
}

func TestConcurrentRefreshesLeaveTheNewestSnapshot(t *testing.T) {
	f := newFixture(t, roomFor(2), "notes/a.md")
	f.start(charter.Request{})
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			f.edit("notes/a.md", fmt.Sprint("Edit ", i))
			_, err := f.Refresh(t.Context(), nil)
			assert.NoError(t, err)
		})
	}
	all.Wait()
	assert.Contains(t, f.surface.String(), lo.Must(f.c.Get(t.Context(), charter.Lookup{Target: "notes/a.md"})).Text)
}

// A jammable surface fails on demand.
type jammable struct {
	*resident.Memory
	jammed bool
}

func (s *jammable) Replace(ctx context.Context, text string) error {
	if s.jammed {
		return errors.New("the surface is jammed")
	}
	return s.Memory.Replace(ctx, text)
}

func TestAnEvictionIsRecordedThoughADeliveryFailed(t *testing.T) {
	f := newFixture(t, roomFor(2), "notes/a.md", "notes/b.md")
	surface := &jammable{Memory: f.surface}
	f.Projection = lo.Must(resident.Start(t.Context(), f.c, charter.Request{Consumer: "agent", Read: []string{"rules.md"}}, surface))
	f.edit("notes/a.md", "Changed.")
	surface.jammed = true
	_, err := f.Refresh(t.Context(), nil)
	require.Error(t, err)

	surface.jammed = false
	assert.Equal(t, []string{"notes/b.md"}, evicted(f.refresh()))
}

func TestNilSurfaceIsAnError(t *testing.T) {
	f := newFixture(t, 0)
	req := charter.Request{Consumer: "agent"}
	_, err := resident.Start(t.Context(), f.c, req, nil)
	require.ErrorIs(t, err, charter.ErrInvalid)
	assert.ErrorContains(t, err, "surface")

	started := lo.Must(resident.Start(t.Context(), f.c, req, f.surface))
	_, err = resident.Resume(t.Context(), f.c, started.ID(), nil)
	assert.ErrorIs(t, err, charter.ErrInvalid)
	_, err = f.c.Start(t.Context(), req, resident.Transport(nil))
	assert.ErrorIs(t, err, charter.ErrInvalid)
}
