package betweenstep

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/charter/charter"
)

// Watch pushes news in the background, until the run ends (it then returns nil)
// or ctx does. When something concerns the run, it cuts a packet for the next
// step and calls wake, which may rouse an idle agent, interrupt a model call, or
// take that step itself. The packet is unseen until a step has carried it.
//
// While one packet is waiting, Watch cuts no other: the step brings all that
// has changed by then, once. Watching renews no claim.
func (l *LoopOf[R]) Watch(ctx context.Context, wake func(charter.Packet)) error {
	if wake == nil {
		return fmt.Errorf("%w: Watch has no function to wake; give one, even if it does nothing", charter.ErrInvalid)
	}
	project, err := l.c.Project(ctx)
	if err != nil {
		return err
	}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	happened := make(chan struct{}, 1)
	watcher.Go(func() {
		for seq, err := project.Seq, error(nil); err == nil; signal(happened) {
			if seq, err = l.Wait(ctx, seq); err != nil && !errors.Is(err, charter.ErrEnded) {
				stop(err)
			}
		}
	})

	for {
		switch p, err := l.push(ctx); {
		case errors.Is(err, charter.ErrEnded):
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		case p != nil:
			wake(*p)
		}
		select {
		case <-happened:
		case <-l.acknowledged:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// push returns the packet that it cut, if any.
func (l *LoopOf[R]) push(ctx context.Context) (*charter.Packet, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == nil {
		err := l.cut(ctx, true)
		return l.waiting, err
	}
	state, err := l.State(ctx)
	if err == nil && state.Phase != charter.Open {
		err = charter.ErrEnded
	}
	return nil, err
}

// signal never blocks: signals that nobody has taken count as one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
