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
	// seen is the last event that it knows of. While looking is set, it will find the next
	// by itself, so a new waiter needs no look of its own.
	seen    int64
	looking bool
	cancel  context.CancelFunc // set once started or stopped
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
	if w.looking && w.seen > seq {
		done <- nil
		return
	}
	if w.waiters[done] = seq; !w.looking {
		w.wake()
	}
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

// keepLooking reports whether there are waiters to look for.
func (w *watcher) keepLooking() (seen int64, looking bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.looking = len(w.waiters) > 0
	return w.seen, w.looking
}

// committed tells the waiters of this store's own events, which takes no look.
func (w *watcher) committed(seq int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = max(w.seen, seq)
	w.release(nil)
}

// release ends the waits that are over, or all with an error. Its caller holds mu.
func (w *watcher) release(err error) {
	for done, seq := range w.waiters {
		if err != nil || w.seen > seq {
			done <- err
			delete(w.waiters, done)
		}
	}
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
		poll = nil
		if seen, looking := w.keepLooking(); looking {
			w.look(ctx, seen)
			if w.store.Poll > 0 {
				poll = time.After(w.store.Poll)
			}
		}
	}
}

func (w *watcher) look(ctx context.Context, seenBefore int64) {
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
	// The log is shorter only after a restore, or because a commit has overtaken this look.
	if p.Seq > w.seen || err == nil && w.seen == seenBefore {
		w.seen = p.Seq
	}
	w.looking = w.looking && err == nil
	w.release(err)
}
