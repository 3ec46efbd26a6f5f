package inspect

import (
	"context"
	"iter"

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

// Watch implements charter.Charter.Watch.
func Watch(ctx context.Context, db *ledger.DB, after int64) iter.Seq2[record.Event, error] {
	return func(yield func(record.Event, error) bool) {
		log := db.Follow(ctx, after, ledger.Interest{Concerns: func(record.Event) bool { return true }})
		defer log.Close()
		for {
			events, _, err := log.Next(ctx)
			if err != nil {
				if ctx.Err() == nil {
					yield(record.Event{}, err)
				}
				return
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}
