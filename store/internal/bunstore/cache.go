package bunstore

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

const (
	// maxCached is the number of records at which a cache gives way to an empty one.
	maxCached = 20_000
	// givenPerRecord is how many of a delivery's versions take the room of a record.
	givenPerRecord = 16
)

// A cache spares a process from reading again the small records that it has read or written.
//
// Every write leaves a new stamp in the project's row, and every transaction starts by
// reading that. A cache knows the stamp at which it began, and those of this process's
// writes since, which are its steps. Any other stamp begins a new cache. So a write by
// another process, a rollback and a restored backup need no handling of their own.
type cache struct {
	mu sync.Mutex
	// Step 0 has the stamp first, and each later one the stamp series plus its number.
	first, series int64
	steps         int64
	size          int

	documents     shelf[string, record.Document]
	consumers     shelf[string, record.Consumer]
	subscriptions shelf[string, record.Subscription] // by consumer
	runs          shelf[string, record.RunState]
	knowledge     shelf[string, record.Knowledge] // by run
	deliveries    shelf[store.StepKey, record.Delivery]
}

// A shelf holds the records of one table, by the key that they are asked for with.
type shelf[K comparable, R any] struct {
	// A key with no entry has not been written since the step from.
	from    int64
	entries map[K]entry[R]
}

// An entry is all the records of a key, from the step of its last write on. It is never changed in place.
type entry[R any] struct {
	records []R
	known   bool
	from    int64
}

// A place is the step of a cache that a transaction is at.
type place struct {
	*cache
	step int64
}

// placeAt returns the place of a transaction that has found a stamp.
func (s *Store) placeAt(stamp int64, writes bool) place {
	s.cacheMu.Lock()
	defer s.cacheMu.Unlock()
	if s.cache != nil {
		if step, ok := s.cache.stepOf(stamp, writes); ok {
			return place{s.cache, step}
		}
	}
	s.cache = &cache{first: stamp, series: rand.Int64N(1 << 62)}
	return place{s.cache, 0}
}

// stepOf gives a writer only the last step. If it finds an earlier one, the rest were rolled back.
func (c *cache) stepOf(stamp int64, writes bool) (step int64, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	step = lo.Ternary(stamp == c.first, 0, stamp-c.series)
	return step, 0 <= step && step <= c.steps && (!writes || step == c.steps && c.size < maxCached)
}

// cached returns the records of some keys, and reads those that the shelf lacks.
func cached[K comparable, R any](ctx context.Context, t *transaction, s *shelf[K, R], keys []K, keyOf func(R) K, read func([]K) ([]R, error)) ([]R, error) {
	if len(keys) > chunk || t.spoiled != nil || ctx.Err() != nil || t.ended.Load() {
		return read(keys)
	}
	found, missing := s.take(t.place, lo.Uniq(keys))
	if len(missing) > 0 {
		records, err := read(missing)
		if err != nil {
			return nil, err
		}
		s.fill(t.place, missing, lo.GroupBy(copies(records), keyOf))
		found = append(found, records...)
	}
	return lo.Ternary(len(found) > 0, found, nil), nil
}

func (s *shelf[K, R]) entry(key K) entry[R] {
	if e, ok := s.entries[key]; ok {
		return e
	}
	return entry[R]{from: s.from}
}

func (s *shelf[K, R]) take(at place, keys []K) (found []R, missing []K) {
	found = make([]R, 0, len(keys))
	at.mu.Lock()
	for _, key := range keys {
		if e := s.entry(key); e.known && e.from <= at.step {
			found = append(found, e.records...)
		} else {
			missing = append(missing, key)
		}
	}
	at.mu.Unlock()
	return detached(found), missing
}

// fill keeps what was read, unless a later step has written it.
func (s *shelf[K, R]) fill(at place, keys []K, read map[K][]R) {
	at.mu.Lock()
	defer at.mu.Unlock()
	for _, key := range keys {
		if from := s.entry(key).from; from <= at.step && at.size < maxCached {
			s.set(at.cache, key, entry[R]{read[key], true, from})
		}
	}
}

func (s *shelf[K, R]) set(c *cache, key K, e entry[R]) {
	if s.entries == nil {
		s.entries = map[K]entry[R]{}
	}
	old, had := s.entries[key]
	c.size += len(e.records) - len(old.records) + lo.Ternary(had, 0, 1)
	s.entries[key] = e
}

// put replaces records that each have a key to themselves.
func (s *shelf[K, R]) put(c *cache, records []R, keyOf func(R) K) {
	if len(records) > chunk {
		s.forget(c)
		return
	}
	for i := range records {
		s.set(c, keyOf(records[i]), entry[R]{copies(records[i : i+1]), true, c.steps})
	}
}

func (s *shelf[K, R]) forget(c *cache) { *s = shelf[K, R]{from: c.steps} }

// advance takes a batch as the next step, and returns its stamp. It must come before
// the commit, so that no reader finds the stamp unknown.
func (at *place) advance(b store.Batch) (stamp int64) {
	c := at.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps++
	if len(b.Remove.Runs) > 0 {
		c.runs.forget(c)
		c.knowledge.forget(c)
		c.deliveries.forget(c)
	}
	if len(b.Subscriptions)+len(b.Remove.Subscriptions) > 0 {
		c.subscriptions.forget(c)
	}
	c.documents.put(c, b.Documents, documentID)
	c.consumers.put(c, b.Consumers, consumerID)
	c.runs.put(c, b.Runs, runID)
	c.deliveries.put(c, b.Deliveries, deliveryKey)
	c.size += lo.SumBy(b.Deliveries, func(d record.Delivery) int { return len(d.Given) / givenPerRecord })
	for _, id := range b.NewRuns {
		c.knowledge.set(c, id, entry[record.Knowledge]{nil, true, c.steps})
	}
	for id, written := range lo.GroupBy(b.Knowledge, knowerID) {
		c.learn(id, written)
	}
	at.step = c.steps
	return c.series + c.steps
}

// learn adds to what a run knows. If the rest of that is not cached, the entry only marks the write.
func (c *cache) learn(runID string, written []record.Knowledge) {
	e := c.knowledge.entry(runID)
	e.from = c.steps
	if e.known {
		replaced := lo.Keyify(lo.Map(written, func(k record.Knowledge, _ int) string { return k.DocumentID }))
		e.records = lo.Filter(e.records, func(k record.Knowledge, _ int) bool { return !lo.HasKey(replaced, k.DocumentID) })
		e.records = append(e.records, detached(written)...)
	}
	c.knowledge.set(c, runID, e)
}

func documentID(d record.Document) string       { return d.ID }
func consumerID(c record.Consumer) string       { return c.ID }
func subscriberID(s record.Subscription) string { return s.ConsumerID }
func runID(r record.RunState) string            { return r.ID }
func knowerID(k record.Knowledge) string        { return k.RunID }
func deliveryKey(d record.Delivery) store.StepKey {
	return store.StepKey{RunID: d.RunID, Step: d.Step}
}
