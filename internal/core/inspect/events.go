package inspect

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Events implements charter.Charter.Events.
func Events(ctx context.Context, db *ledger.DB, after int64, limit int) (events []record.Event, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		events = append([]record.Event{}, ledger.Fetch(l, store.EventQuery{After: after, Limit: limit}, store.Reader.Events)...)
		return nil
	})
	return events, err
}

const (
	watchPage = 256
	// watchInterval is how often a watcher scans the home, or tries a store
	// that was out of reach.
	watchInterval = time.Second
)

// Watch implements charter.Charter.Watch.
func Watch(ctx context.Context, db *ledger.DB, after int64) iter.Seq2[record.Event, error] {
	return func(yield func(record.Event, error) bool) {
		for after := after; ctx.Err() == nil; {
			events, err := nextEvents(ctx, db, after)
			if errors.Is(err, record.ErrUnavailable) {
				select {
				case <-ctx.Done():
				case <-time.After(watchInterval):
				}
			} else if err != nil && ctx.Err() == nil {
				yield(record.Event{}, err)
				return
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
				after = e.Seq
			}
		}
	}
}

// nextEvents returns the events after seq or, if there are none, waits a while.
func nextEvents(ctx context.Context, db *ledger.DB, after int64) (events []record.Event, err error) {
	var tracked bool
	err = db.Read(ctx, func(l *ledger.Ledger) error {
		tracked = len(l.Project.Tracked) > 0
		events = ledger.Fetch(l, store.EventQuery{After: after, Limit: watchPage}, store.Reader.Events)
		return nil
	})
	if err != nil || len(events) > 0 {
		return events, err
	}
	if db.Home == nil && !tracked {
		return nil, db.Store.Wait(ctx, after)
	}
	// All watchers share one scan of the home.
	if db.ClaimScan(watchInterval) {
		return nil, db.Sync(ctx)
	}
	wait, cancel := context.WithTimeout(ctx, watchInterval)
	defer cancel()
	if err := db.Store.Wait(wait, after); wait.Err() == nil {
		return nil, err
	}
	return nil, nil
}
