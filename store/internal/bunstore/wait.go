package bunstore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A watcher looks at the log on behalf of all of a store's waiters. It starts
// with the first of them, and asks nothing of the database while there are none.
type watcher struct {
	store *Store
	woken chan struct{}

	mu      sync.Mutex
	waiters map[chan error]int64 // each waits for an event after this seq
	cancel  context.CancelFunc   // set once started or stopped
	running sync.WaitGroup
}

func newWatcher(s *Store) *watcher {
	return &watcher{store: s, woken: make(chan struct{}, 1), waiters: map[chan error]int64{}}
}

// Wait implements [charter.Store]. It outlasts a database that is unavailable.
func (s *Store) Wait(ctx context.Context, seq int64) error {
	done := make(chan error, 1)
	s.watcher.add(done, seq)
	defer s.watcher.remove(done)
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closed:
		return s.errClosed()
	}
}

func (w *watcher) add(done chan error, seq int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiters[done] = seq
	w.wake()
	if w.cancel != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	w.running.Go(func() { w.watch(ctx) })
	if listen := w.store.Listen; listen != nil {
		w.running.Go(func() { listen(ctx, w.wake) })
	}
}

func (w *watcher) remove(done chan error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.waiters, done)
}

func (w *watcher) idle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.waiters) == 0
}

// wake makes the watcher look now.
func (w *watcher) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

func (w *watcher) stop() {
	w.mu.Lock()
	if w.cancel == nil {
		w.cancel = func() {}
	}
	w.cancel()
	w.mu.Unlock()
	w.running.Wait()
}

func (w *watcher) watch(ctx context.Context) {
	var poll <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.woken:
		case <-poll:
		}
		if poll = nil; !w.idle() {
			w.look(ctx)
			if w.store.Poll > 0 {
				poll = time.After(w.store.Poll)
			}
		}
	}
}

func (w *watcher) look(ctx context.Context) {
	var p record.Project
	err := w.store.View(ctx, func(ctx context.Context, r store.Reader) (err error) {
		p, err = r.Project(ctx)
		return err
	})
	if ctx.Err() != nil || errors.Is(err, record.ErrUnavailable) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for done, seq := range w.waiters {
		if err != nil || p.Seq > seq {
			done <- err
			delete(w.waiters, done)
		}
	}
}
