package storetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func key(i int) string { return fmt.Sprintf("k%06d", i) }

func (s suite) manyKeys() {
	const stored, asked = 1100, 4400
	const tooManyParameters = 66_000 // for a statement, in SQLite or Postgres
	var b store.Batch
	for i := range stored {
		id, seq := key(i*asked/stored), int64(i*asked/stored+1)
		add(&b, store.Batch{
			Documents: []record.Document{{ID: id, Supersedes: []string{id, key(0)}}},
			Texts:     []record.Text{{SHA256: id, Body: id}},
			Versions:  []record.Version{{DocumentID: id, Number: 1}},
			Events:    []record.Event{{Seq: seq}},
			Runs:      []record.RunState{{ID: id}},
			Claims:    []record.Claim{{RunID: id, ExpiresAt: epoch.AddDate(i%2, 0, 0)}},
		})
	}
	s.write(b)
	ids := reversed(lo.Times(asked, key))
	s.view(func(r reader) {
		assert.Equal(s.t, b.Documents, get(r, r.Documents, store.DocumentQuery{IDs: reversed(lo.Times(tooManyParameters, key))}))
		assert.Equal(s.t, b.Documents[:50], get(r, r.Documents, store.DocumentQuery{Superseding: record.Document{Supersedes: ids}.SupersessionKeys(), Limit: 50}))
		assert.Equal(s.t, reversed(b.Runs), get(r, r.Runs, store.RunQuery{IDs: reversed(ids)}))
		assert.Equal(s.t, reversed(b.Events)[:50], get(r, r.Events, store.EventQuery{Seqs: lo.RangeFrom[int64](1, asked), Newest: true, Limit: 50}))
		assert.Len(s.t, get(r, r.Texts, ids), stored)
		assert.Len(s.t, get(r, r.Versions, lo.Map(ids, func(id string, _ int) store.VersionKey { return store.VersionKey{DocumentID: id, Number: 1} })), stored)
		assert.Len(s.t, get(r, r.Claims, store.ClaimQuery{RunIDs: ids}), stored)
	})
	s.write(store.Batch{Remove: store.Removal{Runs: ids[:asked/2]}})
	assert.Equal(s.t, b.Runs[:stored/2], s.all().Runs)
}

func (s suite) scan() {
	const large, largeSize = 6, 3 << 20
	want := (&filler{truth: always}).sample()
	want.Texts, want.Knowledge, want.Packets = nil, nil, nil
	for i := range 2500 {
		want.Knowledge = append(want.Knowledge, record.Knowledge{RunID: key(i / 7), DocumentID: key(i)})
	}
	for i := range 300 {
		want.Packets = append(want.Packets, record.PacketText{RunID: key(i / 30), Step: i % 30})
	}
	for i := range large {
		want.Texts = append(want.Texts, record.Text{SHA256: key(i), Body: strings.Repeat(fmt.Sprint(i), largeSize)})
	}
	backwards := want
	backwards.Texts, backwards.Knowledge, backwards.Packets = reversed(want.Texts), reversed(want.Knowledge), reversed(want.Packets)
	s.write(backwards)

	s.view(func(r reader) {
		var got store.Batch
		var kinds []int
		require.NoError(s.t, r.Scan(r.ctx, func(b store.Batch) error {
			add(&got, b)
			if b.Project != nil {
				kinds = append(kinds, -1)
			}
			for i, list := range lists(&b) {
				if list.Len() > 0 {
					kinds = append(kinds, i)
				}
			}
			assert.Less(s.t, len(b.Texts), large, "a batch is bounded in bytes")
			assert.Less(s.t, len(b.Knowledge), len(want.Knowledge), "a batch is bounded in records")
			assert.Equal(s.t, want.Tokens, get(r, r.Tokens, nil), "fn may read")
			return nil
		}))
		assert.True(s.t, slices.IsSorted(kinds), "kinds came in the order %v", kinds)
		assert.True(s.t, slices.Equal(want.Texts, got.Texts), "the large texts differ")
		want.Texts, got.Texts, got.Project = nil, nil, settings(*got.Project)
		assert.Equal(s.t, want, got)

		stop, calls := errors.New("stop"), 0
		assert.ErrorIs(s.t, r.Scan(r.ctx, func(store.Batch) error {
			calls++
			return lo.Ternary(calls == 2, stop, nil)
		}), stop)
		assert.Equal(s.t, 2, calls)
	})
}
