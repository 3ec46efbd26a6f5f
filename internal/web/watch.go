package web

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/text"
)

// pollInterval is the least pause between two boards. Refreshes, starts and
// lapsing leases make no event, so there is nothing to wait on instead.
const pollInterval = 500 * time.Millisecond

// A watcher keeps the board that all visits share, so that none of them has to
// judge every open run.
type watcher struct {
	c      *charter.Charter
	latest atomic.Pointer[lastBoard]
	ready  chan struct{}
}

// A lastBoard is the last board that could be made.
type lastBoard struct {
	board *inspect.Board
	// fault says why it may be out of date.
	fault error
}

func newWatcher(c *charter.Charter) *watcher { return &watcher{c: c, ready: make(chan struct{})} }

func (w *watcher) watch(ctx context.Context) {
	announce := sync.OnceFunc(func() { close(w.ready) })
	var board *inspect.Board
	for observer := w.c.Observer(); ctx.Err() == nil; {
		began := time.Now()
		// A home that is away leaves the rest of the project worth showing.
		importErr := w.c.Sync(ctx)
		next, err := inspect.NewBoard(ctx, bridge.DB(observer), board)
		if err == nil {
			board = next
		}
		w.latest.Store(&lastBoard{board, cmp.Or(err, importErr, heldBack(ctx, observer))})
		announce()
		select {
		case <-ctx.Done():
		case <-time.After(max(pollInterval, time.Since(began))):
		}
	}
}

// heldBack says which tracked files are not being imported, if any.
func heldBack(ctx context.Context, observer *charter.Charter) error {
	project, err := observer.Project(ctx)
	for _, t := range project.Tracked {
		if t.Hold.Reason != "" {
			return fmt.Errorf("changes to %s are not imported, as %s", lo.FirstOr(t.Hold.DocumentIDs, t.Path), t.Hold.Reason)
		}
	}
	return err
}

func (w *watcher) current(ctx context.Context) lastBoard {
	select {
	case <-w.ready:
		return *w.latest.Load()
	case <-ctx.Done():
		return lastBoard{fault: ctx.Err()}
	}
}

// pulse changes whenever a page should be loaded again: also twice a minute, for
// the times that it gives in words.
func (o lastBoard) pulse() string {
	var stamp string
	if o.board != nil {
		stamp = o.board.Stamp
	}
	return text.Hash(fmt.Sprint(stamp, o.fault, time.Now().Unix()/30))[:16]
}
