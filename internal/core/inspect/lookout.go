package inspect

import (
	"context"
	"sync/atomic"
	"time"
)

// A Lookout shares among its callers one view of a project, such as a [Board]. Starts,
// deliveries and lapsing leases make no event, so those who wait for a change have to look
// again and again. It is safe for concurrent use.
type Lookout[T any] struct {
	look  func(ctx context.Context, last T) (T, error)
	pause time.Duration
	// turn is a lock that a caller can give up waiting for.
	turn   chan struct{}
	latest atomic.Pointer[sight[T]]
}

type sight[T any] struct {
	view T
	// due leaves a pause at least as long as the look took, which bounds the load.
	due time.Time
}

// NewLookout returns a lookout that pauses between the looks of those who wait.
// At first, look is given the zero T.
func NewLookout[T any](pause time.Duration, look func(ctx context.Context, last T) (T, error)) *Lookout[T] {
	return &Lookout[T]{look: look, pause: pause, turn: make(chan struct{}, 1)}
}

// Now takes a look.
func (l *Lookout[T]) Now(ctx context.Context) (T, error) {
	return l.lookUnless(ctx, func(*sight[T]) bool { return false })
}

// Recent returns the last view, unless the next look is due.
func (l *Lookout[T]) Recent(ctx context.Context) (T, error) {
	return l.lookUnless(ctx, func(s *sight[T]) bool { return time.Now().Before(s.due) })
}

// Latest returns the last view, and looks only if there is none yet.
func (l *Lookout[T]) Latest(ctx context.Context) (T, error) {
	if s := l.latest.Load(); s != nil {
		return s.view, nil
	}
	return l.lookUnless(ctx, func(*sight[T]) bool { return true })
}

// Next waits for the next look to be due, and takes it unless another caller has.
func (l *Lookout[T]) Next(ctx context.Context) (view T, err error) {
	last := l.latest.Load()
	if last != nil {
		select {
		case <-time.After(time.Until(last.due)):
		case <-ctx.Done():
			return view, ctx.Err()
		}
	}
	return l.lookUnless(ctx, func(s *sight[T]) bool { return s != last })
}

func (l *Lookout[T]) lookUnless(ctx context.Context, willDo func(*sight[T]) bool) (view T, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return view, ctx.Err()
	}
	if s := l.latest.Load(); s != nil {
		if view = s.view; willDo(s) {
			return view, nil
		}
	}
	began := time.Now()
	if view, err = l.look(ctx, view); err == nil {
		l.latest.Store(&sight[T]{view, time.Now().Add(max(l.pause, time.Since(began)))})
	}
	return view, err
}
