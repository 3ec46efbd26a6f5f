package ledger

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

const (
	// feedPage is how many events the feed reads at once, and keeps. A follower takes
	// fewer, since each that is slow holds on to its own.
	feedPage, followerPage = 256, 64
	// feedInterval is how often the home is scanned while anything follows the log, and
	// how often a store that was out of reach is tried.
	feedInterval = time.Second
)

// A feed reads the log once for all that follow it in this process, and wakes only
// those whom an event concerns. It runs for as long as it has followers.
type feed struct {
	db      *DB
	cancel  context.CancelFunc
	running sync.WaitGroup
	// passed says that a run's interest has let an event pass since the last review.
	passed chan struct{}

	// The rest is under the lock of [feeds].
	followers map[*Follower]bool
	// recent are the last events up to seq, which is -1 until the first read.
	recent []record.Event
	seq    int64
	err    error
}

// feeds holds a project's feed, while it has one.
type feeds struct {
	sync.Mutex
	current *feed
}

func (db *DB) startFeed(ctx context.Context) *feed {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f := &feed{db: db, cancel: cancel, passed: make(chan struct{}, 1), followers: map[*Follower]bool{}, seq: -1}
	f.running.Go(func() { f.read(ctx) })
	f.running.Go(func() { f.review(ctx) })
	return f
}

// read rests after each page for a multiple of the time that it took. So the first event
// after a lull goes out at once, and those of a busy project go out together.
func (f *feed) read(ctx context.Context) {
	const restFactor, longestRest = 20, 20 * time.Millisecond
	for ctx.Err() == nil {
		began := time.Now()
		more, hasHome, err := f.readPage(ctx)
		if err == nil && !more {
			rest(ctx, min(restFactor*time.Since(began), longestRest))
			err = f.wait(ctx, hasHome)
		}
		if errors.Is(err, record.ErrUnavailable) {
			rest(ctx, feedInterval)
		} else if err != nil {
			f.fail(err)
			return
		}
	}
}

func (f *feed) readPage(ctx context.Context) (more, hasHome bool, err error) {
	var events []record.Event
	var last int64
	err = f.db.Read(ctx, func(l *Ledger) error {
		events, last, hasHome = nil, l.Project.Seq, l.Home != nil || len(l.Project.Tracked) > 0
		if f.seq >= 0 && f.seq < last {
			events = Fetch(l, store.EventQuery{After: f.seq, Limit: feedPage}, store.Reader.Events)
		}
		return nil
	})
	if err == nil {
		f.publish(events, lo.LastOr(events, record.Event{Seq: last}).Seq)
	}
	return f.seq < last, hasHome, err
}

// wait returns once the log may have grown. Changes at a home reach it only by a scan.
func (f *feed) wait(ctx context.Context, hasHome bool) error {
	if !hasHome {
		return f.db.Store.Wait(ctx, f.seq)
	}
	if time.Since(time.Unix(0, f.db.lastScan.Load())) >= feedInterval {
		return f.db.Sync(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, feedInterval)
	defer cancel()
	if err := f.db.Store.Wait(ctx, f.seq); ctx.Err() == nil {
		return err
	}
	return nil
}

// publish adds the events that lead up to seq. It moves on the followers whom none concerns.
func (f *feed) publish(events []record.Event, seq int64) {
	f.db.feeds.Lock()
	defer f.db.feeds.Unlock()
	before := seq - int64(len(events))
	if before != f.seq {
		f.recent = nil
	}
	f.recent, f.seq = lo.Subset(append(f.recent, events...), -feedPage, feedPage), seq
	for w := range f.followers {
		switch {
		case w.seq >= seq:
		case w.seq < before || slices.ContainsFunc(events[w.seq-before:], w.Concerns):
			signal(w.woken)
		default:
			w.moveTo(seq)
		}
	}
}

// review wakes the followers whose run has changed, since what they let pass may concern it
// by now. Such a change makes no event. It rests as read does, but for longer.
func (f *feed) review(ctx context.Context) {
	const restFactor = 300
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.passed:
		case <-again:
		}
		began := time.Now()
		switch err := f.reviewRuns(ctx); {
		case err == nil:
			again = time.After(feedInterval) // A pull that read before the event may commit after this review.
			rest(ctx, min(restFactor*time.Since(began), feedInterval))
		case errors.Is(err, record.ErrUnavailable):
			signal(f.passed)
			rest(ctx, feedInterval)
		default:
			f.fail(err)
			return
		}
	}
}

func (f *feed) reviewRuns(ctx context.Context) error {
	f.db.feeds.Lock()
	followers := lo.Filter(lo.Keys(f.followers), func(w *Follower, _ int) bool { return w.Run != nil })
	select {
	case <-f.passed: // This review covers that too.
	default:
	}
	f.db.feeds.Unlock()
	if len(followers) == 0 {
		return nil
	}
	return f.db.Read(ctx, func(l *Ledger) error {
		l.LoadRuns(lo.Map(followers, func(w *Follower, _ int) string { return w.Run.id }))
		l.LoadConsumersOf(slices.Collect(l.Runs.All()))
		for _, w := range followers {
			if run, _ := l.Runs.Get(w.Run.id); l.Err == nil && (run.ID == "" || !w.Run.Equal(l.MarkOf(run))) {
				w.outdated.Store(true)
				signal(w.woken)
			}
		}
		return nil
	})
}

// fail ends the feed for its followers. The next to come starts another.
func (f *feed) fail(err error) {
	f.db.feeds.Lock()
	defer f.db.feeds.Unlock()
	if f.err == nil {
		f.err = err
	}
	for w := range f.followers {
		signal(w.woken)
	}
}

// signal never blocks: signals that nobody has taken count as one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func rest(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// WhenAvailable repeats try for as long as the store is out of reach.
func WhenAvailable(ctx context.Context, try func() error) error {
	for ; ctx.Err() == nil; rest(ctx, feedInterval) {
		if err := try(); !errors.Is(err, record.ErrUnavailable) {
			return err
		}
	}
	return ctx.Err()
}
