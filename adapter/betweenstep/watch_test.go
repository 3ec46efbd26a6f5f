package betweenstep_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// watch pushes until the test ends.
func (f fixture) watch() <-chan charter.Packet {
	pushes, done := make(chan charter.Packet, 1000), make(chan error, 1)
	go func() { done <- f.Watch(f.t.Context(), func(p charter.Packet) { pushes <- p }) }()
	f.t.Cleanup(func() { assert.ErrorIs(f.t, <-done, context.Canceled) })
	return pushes
}

func TestAPushIsUnseenAndRenewsNoClaim(t *testing.T) {
	f := running(t)
	leaseEnd, pushes := f.leaseEnd(), f.watch()
	f.edit("Use cookies.")
	pushed := <-pushes
	assert.Equal(t, 1, f.knows())
	assert.Equal(t, leaseEnd, f.leaseEnd())

	news, step := f.step()
	assert.Equal(t, pushed.Text, news)
	assert.Equal(t, pushed.Manifest.ID, step.ManifestID)
	assert.Equal(t, 2, f.knows())
	assert.True(t, f.leaseEnd().After(leaseEnd), "a step renews")
}

func TestPushesDoNotPileUp(t *testing.T) {
	f := running(t)
	pushes := f.watch()
	f.edit("Use cookies.")
	<-pushes
	for i := range 20 {
		f.edit(fmt.Sprintf("Use scheme %d.", i))
	}
	assert.Equal(t, 2, f.deliveries())
	assert.Empty(t, pushes)
	assert.Contains(t, f.news(), "Use scheme 19.")
	assert.Empty(t, f.news())
}

func TestAPushDuringACallDoesNotCountForItsProposal(t *testing.T) {
	f := running(t)
	pushes := f.watch()
	step, err := f.Step(t.Context(), func(context.Context, string) error {
		f.edit("Use cookies.")
		<-pushes
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, charter.RefreshRequired, statusOf(f.Submit(t.Context(), plan)))
	assert.Contains(t, f.news(), "cookies")
	assert.Equal(t, charter.RefreshRequired, statusOf(step.Submit(t.Context(), plan)))
}

func TestAChangeBehindAWaitingPacketIsPushedAfterIt(t *testing.T) {
	f := running(t)
	pushes := f.watch()
	f.edit("Use cookies.")
	<-pushes
	lo.Must(f.Step(t.Context(), func(context.Context, string) error {
		f.edit("Use certificates.")
		return nil
	}))
	assert.Contains(t, (<-pushes).Text, "-Use cookies.\n+Use certificates.")
}

func TestWakeMayTakeTheStepAndEndTheRun(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	require.NoError(t, f.Watch(t.Context(), func(charter.Packet) {
		assert.Contains(t, f.news(), "cookies")
		assert.Equal(t, charter.Fresh, statusOf(f.Submit(t.Context(), charter.Proposal{Done: true})))
	}))
}

func TestWatchEndsWithTheRunWhileAPacketWaits(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	require.NoError(t, f.Watch(t.Context(), func(charter.Packet) { assert.NoError(t, f.Cancel(t.Context())) }))
}

func TestConcurrentStepsAndPushesTellEachVersionAtMostOnce(t *testing.T) {
	const edits = 30
	told := regexp.MustCompile(`(?m)^\+?Use scheme (\d+)\.$`)
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		f := newFixture(t, st)
		f.watch()
		var schemes []string // Steps take turns, which the race detector checks.
		calls := 0
		call := func(_ context.Context, news string) error {
			if calls++; calls%3 == 0 && calls < 2*edits {
				return errModel
			}
			for _, m := range told.FindAllStringSubmatch(news, -1) {
				schemes = append(schemes, m[1])
			}
			return nil
		}

		var all sync.WaitGroup
		all.Go(func() {
			for i := range edits {
				f.edit(fmt.Sprintf("Use scheme %02d.", i+1))
			}
		})
		for range 2 {
			all.Go(func() {
				for range edits {
					if _, err := f.Step(t.Context(), call); err != nil {
						assert.ErrorIs(t, err, errModel)
					}
				}
			})
		}
		all.Wait()
		lo.Must(f.Step(t.Context(), call))

		assert.True(t, slices.IsSorted(schemes), schemes)
		assert.Empty(t, lo.FindDuplicates(schemes))
		assert.Equal(t, fmt.Sprint(edits), lo.LastOrEmpty(schemes))
		assert.Equal(t, charter.Fresh, statusOf(f.Submit(t.Context(), plan)))
	})
}

func TestWatchNeedsAFunctionToWake(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	assert.ErrorIs(t, f.Watch(t.Context(), nil), charter.ErrInvalid)
}
