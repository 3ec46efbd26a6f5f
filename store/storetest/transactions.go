package storetest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// appendEvent takes the next seq as Charter does.
func appendEvent(ctx context.Context, tx store.Tx) error {
	p, err := tx.Project(ctx)
	if err != nil {
		return err
	}
	return tx.Write(ctx, store.Batch{Events: []record.Event{{Seq: p.Seq + 1, CreatedAt: p.Now}}})
}

func (s suite) seq() (seq int64) {
	s.view(func(r reader) { seq = r.project().Seq })
	return seq
}

// hold keeps an Update open, with an event written, until finish is called.
func (s suite) hold() (finish func()) {
	held, release, done := make(chan error, 1), make(chan struct{}), make(chan error, 1)
	go func() {
		done <- s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error {
			held <- appendEvent(ctx, tx)
			select {
			case <-release:
			case <-ctx.Done():
			}
			return nil
		})
	}()
	select {
	case err := <-held:
		require.NoError(s.t, err)
	case err := <-done:
		require.Fail(s.t, "Update did not call fn", "%v", err)
	}
	return func() {
		close(release)
		require.NoError(s.t, <-done)
	}
}

func (s suite) snapshot() {
	finish := s.hold()
	s.view(func(r reader) {
		assert.Zero(s.t, r.project().Seq, "a View neither waits for a writer nor sees its work")
		finish()
		s.write(store.Batch{Documents: []record.Document{{ID: "a.md"}}})
		assert.Zero(s.t, r.project().Seq)
		assert.Equal(s.t, store.Batch{Project: &record.Project{}}, r.all())
	})
	assert.EqualValues(s.t, 1, s.seq())

	failure := errors.New("from fn")
	assert.ErrorIs(s.t, s.st.View(s.ctx, func(context.Context, store.Reader) error { return failure }), failure)
}

// crowd has more callers than a store has connections. Some give up, and the others must not notice.
func (s suite) crowd() {
	var wg sync.WaitGroup
	for caller := range 48 {
		wg.Go(func() {
			for turn := range 6 {
				var written int64
				if (caller+turn)%4 == 0 {
					assert.NoError(s.t, s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error {
						p, err := tx.Project(ctx)
						written = p.Seq + 1
						return errors.Join(err, appendEvent(ctx, tx))
					}))
				}
				ctx, cancel := context.WithCancel(s.ctx)
				givesUp := caller%7 == 0
				err := s.st.View(ctx, func(ctx context.Context, r store.Reader) error {
					time.Sleep(time.Millisecond) // so that others wait for a connection
					if givesUp {
						cancel()
					}
					p, err := r.Project(ctx)
					if err != nil {
						return err
					}
					assert.GreaterOrEqual(s.t, p.Seq, written, "a View sees every Update that returned before it")
					_, err = r.Events(ctx, store.EventQuery{Limit: 1})
					return err
				})
				cancel()
				assert.True(s.t, err == nil || givesUp, err)
			}
		})
	}
	wg.Wait()
}

func (s suite) rollback() {
	f := &filler{truth: always}
	first := f.sample()
	s.write(first)
	change := func(ctx context.Context, tx store.Tx) {
		require.NoError(s.t, tx.Write(ctx, f.sample()))
		require.NoError(s.t, tx.Write(ctx, store.Batch{Remove: store.Removal{Runs: []string{first.Runs[0].ID}}}))
	}

	failure, calls := errors.New("from fn"), 0
	assert.ErrorIs(s.t, s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error {
		calls++
		change(ctx, tx)
		return failure
	}), failure)
	assert.Equal(s.t, 1, calls)

	assert.PanicsWithValue(s.t, "from fn", func() {
		_ = s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error {
			change(ctx, tx)
			panic("from fn")
		})
	})
	assert.Equal(s.t, first, s.all())
	s.keeps(f.sample()) // the lock is free
}

func (s suite) exclusion() {
	const writers, each = 8, 10
	var inside, calls atomic.Int32
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for range each {
				assert.NoError(s.t, s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error {
					calls.Add(1)
					assert.EqualValues(s.t, 1, inside.Add(1), "two Updates at once")
					defer inside.Add(-1)
					return appendEvent(ctx, tx)
				}))
			}
		})
	}
	wg.Wait()
	assert.EqualValues(s.t, writers*each, calls.Load())
	events := s.all().Events
	require.Len(s.t, events, writers*each)
	for i := 1; i < len(events); i++ {
		assert.False(s.t, events[i].CreatedAt.Before(events[i-1].CreatedAt), "the clock must be read under the lock")
	}
}

func (s suite) cancellation() {
	shutOut := func() {
		brief, cancel := context.WithTimeout(s.ctx, 20*time.Millisecond)
		defer cancel()
		assert.ErrorIs(s.t, s.st.Update(brief, func(context.Context, store.Tx) error {
			return errors.New("fn was called without the lock")
		}), context.DeadlineExceeded)
	}
	finish := s.hold()
	shutOut()
	finish()

	// The lock lasts as long as fn, which may be writing files. Either outcome is
	// right, so long as Update reports it.
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	want := int64(2)
	if err := s.st.Update(ctx, func(ctx context.Context, tx store.Tx) error {
		err := appendEvent(ctx, tx)
		cancel()
		shutOut()
		return err
	}); err != nil {
		assert.ErrorIs(s.t, err, context.Canceled)
		want = 1
	}
	assert.Equal(s.t, want, s.seq())
	require.NoError(s.t, s.st.Update(s.ctx, appendEvent))
}

func (s suite) wait() {
	// Wait may return early, so its callers look and wait again.
	await := func(ctx context.Context, after int64) error {
		for seq := int64(0); seq <= after; {
			err := errors.Join(s.st.Wait(ctx, after), s.st.View(ctx, func(ctx context.Context, r store.Reader) error {
				p, err := r.Project(ctx)
				seq = p.Seq
				return err
			}))
			if err != nil {
				return err
			}
		}
		return nil
	}
	const events = 5
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() { assert.NoError(s.t, await(s.ctx, int64(i%events))) })
	}
	for range events {
		assert.NoError(s.t, s.st.Update(s.ctx, appendEvent))
	}
	wg.Wait()
	assert.NoError(s.t, s.st.Wait(s.ctx, events-1), "the event is there already")

	brief, cancel := context.WithTimeout(s.ctx, 20*time.Millisecond)
	defer cancel()
	assert.ErrorIs(s.t, await(brief, events), context.DeadlineExceeded)
}
