package queue

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/work"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Next returns the id of the first ready item that a run's consumer subscribes to, apart
// from those to pass over. With none, the error is a refusal that [IsEmpty] knows. It
// does not see what is staged, so an operation that calls it commits alone.
//
// It goes by an index, so the length of the queue does not matter. But ready items of a
// higher priority that the consumer does not subscribe to are stepped over one by one.
func Next(l *ledger.Ledger, run record.RunState, passOver ...string) (string, error) {
	if _, err := l.Consumer(run.ConsumerID); err != nil {
		return "", err
	}
	subs := l.SubscriptionsOf(run.ConsumerID)
	var firsts []record.Document
	for _, sub := range subs {
		s := l.StoredScope(sub.DocumentSelector)
		free := func(d record.Document) bool {
			return s.Match(d.ID, d.Kind) && d.Fault == "" && !slices.Contains(passOver, d.ID) && len(l.ClaimsOn(d.ID, run.ID)) == 0 && len(l.Blockers(d)[d.ID]) == 0
		}
		if s.Kind() != "" && s.Kind() != work.Kind {
			continue
		}
		for _, prefix := range lo.Ternary(s.Kind() == "", s.Prefixes(), []string{""}) {
			if item, found := firstReady(l, prefix, len(passOver)+1, free); found {
				firsts = append(firsts, item)
			}
		}
	}
	if len(firsts) == 0 {
		return "", refusal(l, run, judge.Item{NoneFor: run.ConsumerID, Unsubscribed: len(subs) == 0})
	}
	return slices.MinFunc(firsts, work.Compare).ID, nil
}

func firstReady(l *ledger.Ledger, prefix string, page int, wanted func(record.Document) bool) (record.Document, bool) {
	for {
		ready := ledger.Fetch(l, store.DocumentQuery{Work: store.ReadyItems, Prefix: prefix, Limit: page}, store.Reader.Documents)
		if len(ready) == 0 {
			return record.Document{}, false
		}
		// Claimed items are stored as ready. Those that follow mostly lie in the same folders.
		l.LoadClaimsNear(lo.Map(ready, func(d record.Document, _ int) record.Ends {
			folder, _ := path.Split(d.ID)
			return record.Ends{Head: folder, Tail: path.Ext(d.ID)}
		})...)
		if item, found := lo.Find(ready, wanted); found || len(ready) < page {
			return item, found
		}
		const growth = 8
		page = page*growth + len(l.CachedClaims(func(c record.Claim) bool { return c.LiveAt(l.Project.Now) }))
	}
}

// IsEmpty reports whether err says that no item is ready.
func IsEmpty(err error) bool {
	refused, ok := errors.AsType[*record.RefusalError](err)
	return ok && slices.ContainsFunc(refused.Freshness.Findings, func(f record.Finding) bool { return f.Code == record.FoundNoWork })
}

// lookInterval bounds a wait, since no event tells of a claim that lapses, a new
// subscription, or a link that has come to name another document.
const lookInterval = time.Second

// Await returns once an item may have become ready after an event. It fails only when ctx ends.
func Await(ctx context.Context, db *ledger.DB, seq int64) error {
	wait, cancel := context.WithTimeout(ctx, lookInterval)
	defer cancel()
	log := db.Follow(wait, seq, ledger.Interest{Concerns: mayFreeItem})
	defer log.Close()
	if _, _, err := log.Next(wait); err != nil {
		<-wait.Done() // The next look tells what is wrong, if anything still is.
	}
	return ctx.Err()
}

var freeingEvents = []string{
	record.EventReleased, record.EventRunAbandoned, record.EventWorkCompleted, record.EventWorkReopened,
	record.EventReadable, record.EventSuperseded, record.EventReinstated,
}

func mayFreeItem(e record.Event) bool {
	return e.NewVersion > 0 && ledger.MayBeAboutKind(e, work.Kind) || slices.Contains(freeingEvents, e.What())
}
