package web

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/text"
)

// pollInterval is the least pause between two boards.
const pollInterval = 500 * time.Millisecond

// draftsInterval is the least pause between two searches of the other worktrees.
const draftsInterval = 2 * time.Second

// A watcher keeps the board that all visits share, so that none of them has to
// judge every open run.
type watcher struct {
	c, observer *charter.Charter
	// opened is the file that was at storeFile at the start, if any.
	storeFile string
	opened    fs.FileInfo
	draftsDue time.Time
	lookout   *inspect.Lookout[lastBoard]
}

// A lastBoard is the last board that could be made.
type lastBoard struct {
	board *inspect.Board
	// fault says why it may be out of date.
	fault  error
	drafts drafts
	// consumer is one with which to start a run, while none is open.
	consumer string
}

// drafts are what the other worktrees are changing.
type drafts struct {
	Copies []charter.Copy
	Fault  error
}

func newWatcher(c *charter.Charter, storeFile string) *watcher {
	opened, _ := os.Stat(storeFile)
	w := &watcher{c: c, observer: c.Observer(), storeFile: storeFile, opened: opened}
	w.lookout = inspect.NewLookout(pollInterval, func(ctx context.Context, last lastBoard) (lastBoard, error) { return w.look(ctx, last), ctx.Err() })
	return w
}

// watch keeps the board up to date, until ctx ends.
func (w *watcher) watch(ctx context.Context) {
	for err := error(nil); err == nil; {
		_, err = w.lookout.Next(ctx)
	}
}

// look brings up to date what it can, and keeps the rest.
func (w *watcher) look(ctx context.Context, b lastBoard) lastBoard {
	if b.fault = w.checkStore(); b.fault != nil {
		return b
	}
	// A home that is away leaves the rest of the project worth showing.
	importErr := w.c.Sync(ctx)
	board, err := inspect.NewBoard(ctx, bridge.DB(w.observer), b.board)
	if err == nil {
		b.board = board
	}
	if err == nil && len(board.Runs) == 0 {
		var consumers []charter.Consumer
		consumers, err = w.observer.Consumers(ctx)
		b.consumer = lo.FirstOrEmpty(consumers).ID
	}
	b.fault = cmp.Or(err, importErr, heldBack(ctx, w.observer))

	if began := time.Now(); began.After(w.draftsDue) {
		copies, err := w.observer.Copies(ctx, charter.CopyQuery{})
		b.drafts = drafts{lo.Filter(copies, func(c charter.Copy, _ int) bool { return c.IsDraft() }), err}
		w.draftsDue = time.Now().Add(max(draftsInterval, 4*time.Since(began)))
	}
	return b
}

// checkStore notices that the store's file has gone, which an open connection does not.
func (w *watcher) checkStore() error {
	if now, _ := os.Stat(w.storeFile); w.opened != nil && !os.SameFile(w.opened, now) {
		return fmt.Errorf("the store %s was deleted or replaced, and this is the old one; start charter ui again", w.storeFile)
	}
	return nil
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
	b, err := w.lookout.Latest(ctx)
	b.fault = cmp.Or(err, b.fault)
	return b
}

// pulse changes whenever a page should be loaded again: also twice a minute, for
// the times that it gives in words.
func (o lastBoard) pulse() string {
	var stamp string
	if o.board != nil {
		stamp = o.board.Stamp
	}
	return text.Hash(fmt.Sprint(stamp, o.fault, o.drafts.Copies, o.drafts.Fault, o.consumer, time.Now().Unix()/30))[:16]
}
