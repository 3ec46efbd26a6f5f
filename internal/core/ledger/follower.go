package ledger

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// An Interest says what a [Follower] waits for.
type Interest struct {
	// Concerns is called for every event, under a lock, and must read nothing.
	Concerns func(record.Event) bool
	// Run is the state that Concerns was worked out from, if it is a run's.
	Run *RunMark
}

// A RunMark differs once anything has changed that says which events concern a run, or how they are judged.
type RunMark struct {
	id                 string
	revision           int
	policies           [2]record.Policy
	prompts, mandatory []string
	subscriptions      []record.Subscription
	holds              []record.Tracked
}

// MarkOf returns a run's present mark.
func (l *Ledger) MarkOf(run record.RunState) *RunMark {
	consumer, _ := l.ConsumerOrNew(run.ConsumerID)
	subs := lo.Map(l.SubscriptionsOf(run.ConsumerID), func(s record.Subscription, _ int) record.Subscription {
		s.Cursor = 0 // The consumer's other runs move it.
		return s
	})
	holds := lo.Map(l.Project.Tracked, func(t record.Tracked, _ int) record.Tracked { return record.Tracked{Hold: t.Hold, Away: t.Away} })
	return &RunMark{run.ID, run.Progress.Revision, [2]record.Policy{l.Project.Policy, consumer.Policy}, consumer.Prompts, l.Project.Mandatory, subs, holds}
}

// Equal reports whether nothing has changed between two marks.
func (m *RunMark) Equal(other *RunMark) bool { return reflect.DeepEqual(m, other) }

// MayBeAboutKind reports whether an event's document may have a kind, or have had it just before.
// Only an event that makes a version says so.
func MayBeAboutKind(e record.Event, kind string) bool {
	if e.NewVersion == 0 {
		return e.DocumentID != ""
	}
	inFrontMatter := func(span string) bool { return markdown.IsField(span) || span == string(markdown.FrontMatter) }
	return strings.TrimSuffix(e.Type, "."+e.What()) == kind ||
		e.What() == record.EventUpdated && (len(e.Spans) > words.MaxSpanNames || slices.ContainsFunc(e.Spans, inFrontMatter))
}

// A Follower takes from the log, in order and with no gap, the events of some interest,
// whichever process caused them. It is for one goroutine.
type Follower struct {
	Interest
	feed     *feed
	woken    chan struct{}
	outdated atomic.Bool
	// seq is the last event that it has taken or let pass, under the lock of [feeds].
	seq int64
}

// Follow returns a follower of the events after seq, which the caller has to close.
func (db *DB) Follow(ctx context.Context, seq int64, interest Interest) *Follower {
	db.feeds.Lock()
	defer db.feeds.Unlock()
	if f := db.feeds.current; f == nil || f.err != nil {
		db.feeds.current = db.startFeed(ctx)
	}
	w := &Follower{Interest: interest, feed: db.feeds.current, woken: make(chan struct{}, 1), seq: max(seq, 0)}
	w.feed.followers[w] = true
	return w
}

// Close stops the feed, and waits for that, if no other follower is left.
func (w *Follower) Close() {
	f, all := w.feed, &w.feed.db.feeds
	all.Lock()
	delete(f.followers, w)
	last := len(f.followers) == 0
	if last && all.current == f {
		all.current = nil
	}
	all.Unlock()
	if last {
		f.cancel()
		f.running.Wait()
	}
}

// Next waits for events of interest, and for a store that is out of reach. It returns none only
// if the interest is out of date. seq is the last event that it has looked at.
func (w *Follower) Next(ctx context.Context) (events []record.Event, seq int64, err error) {
	for behind := false; ctx.Err() == nil; {
		if events, seq, behind, err = w.take(nil); behind {
			events, seq, err = w.catchUp(ctx, seq)
		}
		if err != nil || len(events) > 0 || w.outdated.Load() {
			return events, seq, err
		}
		if !behind {
			select {
			case <-w.woken:
			case <-ctx.Done():
			}
		}
	}
	return nil, seq, ctx.Err()
}

// catchUp reads a page of what the feed no longer has.
func (w *Follower) catchUp(ctx context.Context, after int64) (events []record.Event, seq int64, err error) {
	err = WhenAvailable(ctx, func() (err error) {
		events, err = Query(ctx, w.feed.db, func(ctx context.Context, r store.Reader) ([]record.Event, error) {
			return r.Events(ctx, store.EventQuery{After: after, Limit: followerPage})
		})
		return err
	})
	if err == nil && len(events) == 0 {
		err = check.Damaged("the log lacks event %d", after+1)
	}
	if err != nil {
		return nil, after, err
	}
	events, seq, _, err = w.take(events)
	return events, seq, err
}

// take moves past a page or, given none, past what the feed has. It gives the feed's error last.
func (w *Follower) take(page []record.Event) (events []record.Event, seq int64, behind bool, err error) {
	f := w.feed
	f.db.feeds.Lock()
	defer f.db.feeds.Unlock()
	switch unread := f.seq - w.seq; {
	case page != nil:
	case unread <= 0:
		return nil, w.seq, false, f.err
	case unread > int64(len(f.recent)):
		return nil, w.seq, true, nil
	default:
		page = lo.Subset(f.recent, -int(unread), followerPage)
	}
	for _, e := range page {
		if e.Seq > w.seq && w.Concerns(e) {
			e.Spans = slices.Clone(e.Spans)
			events = append(events, e)
		}
	}
	if w.moveTo(max(w.seq, page[len(page)-1].Seq)); w.seq < f.seq || f.err != nil {
		signal(w.woken)
	}
	return events, w.seq, false, nil
}

func (w *Follower) moveTo(seq int64) {
	if w.seq = seq; w.Run != nil {
		signal(w.feed.passed)
	}
}
