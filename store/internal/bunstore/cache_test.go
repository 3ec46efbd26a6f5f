package bunstore_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// cachedKinds gives one key a record of each kind that is cached, all with the same number.
func cachedKinds(key string, n int) charter.Batch {
	return charter.Batch{
		Documents:     []charter.Document{{ID: key, Version: n, DependsOn: []string{"a"}, Supersedes: []string{}}},
		Consumers:     []charter.Consumer{{ID: key, Prompts: []string{id(n)}}},
		Subscriptions: []charter.Subscription{{ID: key, ConsumerID: key, Cursor: int64(n)}},
		Runs:          []charter.RunState{{ID: key, Budget: n, Progress: record.Progress{Cursors: map[string]int64{"a": 1}}}},
		Knowledge:     []record.Knowledge{{RunID: key, DocumentID: id(n % 3), Sightings: []record.Sighting{{Version: n, Part: &record.Part{End: 1}}}}},
		Deliveries:    []record.Delivery{{RunID: key, Step: 1, Position: int64(n)}},
	}
}

func byKey(ctx context.Context, r store.Reader, key string) charter.Batch {
	return charter.Batch{
		Documents:     lo.Must(r.Documents(ctx, store.DocumentQuery{IDs: []string{key}})),
		Consumers:     lo.Must(r.Consumers(ctx, []string{key})),
		Subscriptions: lo.Must(r.Subscriptions(ctx, []string{key})),
		Runs:          lo.Must(r.Runs(ctx, store.RunQuery{IDs: []string{key}})),
		Knowledge:     lo.Must(r.Knowledge(ctx, key)),
		Deliveries:    lo.Must(r.Deliveries(ctx, []store.StepKey{{RunID: key, Step: 1}})),
	}
}

// agreesWithScan compares reads by key with a scan, which is never cached.
func agreesWithScan(ctx context.Context, t *testing.T, r store.Reader, keys []string) {
	var got, want []any
	gather := func(all *[]any, b charter.Batch) {
		*all = lo.Flatten([][]any{*all, lo.ToAnySlice(b.Documents), lo.ToAnySlice(b.Consumers), lo.ToAnySlice(b.Subscriptions),
			lo.ToAnySlice(b.Runs), lo.ToAnySlice(b.Knowledge), lo.ToAnySlice(b.Deliveries)})
	}
	assert.NoError(t, r.Scan(ctx, func(b charter.Batch) error { gather(&want, b); return nil }))
	for _, key := range keys {
		gather(&got, byKey(ctx, r, key))
	}
	assert.ElementsMatch(t, want, got)
}

func TestCachedReadsAgreeWithTheirSnapshot(t *testing.T) {
	ours, theirs := chartertest.Twins(t)
	keys, undone := []string{"a", "b", "c"}, errors.New("undone")
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(worker), 0))
			for range 60 {
				key, dice := keys[random.IntN(len(keys))], random.IntN(20)
				b := lo.Ternary(dice == 2, charter.Batch{Remove: store.Removal{Runs: []string{key}, Subscriptions: []string{key}}}, cachedKinds(key, random.IntN(1000)))
				err := lo.Ternary(dice == 0, theirs, ours).Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
					assert.NoError(t, tx.Write(ctx, b))
					agreesWithScan(ctx, t, tx, keys)
					return lo.Ternary(dice == 1, undone, nil)
				})
				assert.True(t, err == nil || errors.Is(err, undone), err)
				assert.NoError(t, ours.View(t.Context(), func(ctx context.Context, r store.Reader) error {
					if dice > 15 { // It falls behind.
						assert.NoError(t, write(ctx, ours, cachedKinds(key, dice)))
					}
					agreesWithScan(ctx, t, r, keys)
					return nil
				}))
			}
		})
	}
	workers.Wait()
}

func TestCachedEmptyListsAreAsTheDatabaseGivesThem(t *testing.T) {
	ours, _ := chartertest.Twins(t)
	b := cachedKinds("a", 1)
	b.Runs[0].Progress.Owed, b.Knowledge[0].Sightings = []string{}, []record.Sighting{}
	require.NoError(t, write(t.Context(), ours, b))
	require.NoError(t, ours.View(t.Context(), func(ctx context.Context, r store.Reader) error {
		agreesWithScan(ctx, t, r, []string{"a"})
		return nil
	}))
}

func TestNoCallerCanAlterTheCache(t *testing.T) {
	st := chartertest.SQLite(t)
	alter := func(b charter.Batch) {
		b.Documents[0].DependsOn[0], b.Consumers[0].Prompts[0], b.Subscriptions[0].Cursor = "altered", "altered", 9
		b.Runs[0].Progress.Cursors["a"], b.Knowledge[0].Sightings[0].Part.End, b.Deliveries[0].Position = 9, 9, 9
	}
	for n := range 2 {
		written := cachedKinds("a", 3*n)
		require.NoError(t, write(t.Context(), st, written))
		alter(written)
		require.NoError(t, st.View(t.Context(), func(ctx context.Context, r store.Reader) error {
			alter(byKey(ctx, r, "a"))
			alter(byKey(ctx, r, "a"))
			assert.Equal(t, cachedKinds("a", 3*n), byKey(ctx, r, "a"))
			return nil
		}))
	}
}
