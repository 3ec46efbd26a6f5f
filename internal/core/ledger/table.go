package ledger

import (
	"context"
	"iter"
	"maps"

	"github.com/samber/lo"
)

// A Table caches records of one kind, and keeps the writes that are staged
// apart from what was read.
type Table[K comparable, V any] struct {
	ledger  *Ledger
	key     func(V) K
	stored  map[K]V
	asked   map[K]bool // keys whose record, or absence, is known
	staged  map[K]V
	removed map[K]bool
}

func newTable[K comparable, V any](l *Ledger, key func(V) K) *Table[K, V] {
	return &Table[K, V]{ledger: l, key: key, stored: map[K]V{}, asked: map[K]bool{}, staged: map[K]V{}, removed: map[K]bool{}}
}

// Get returns a record that is cached or staged. It reads nothing.
func (t *Table[K, V]) Get(key K) (V, bool) {
	if row, ok := t.staged[key]; ok || t.removed[key] {
		return row, ok
	}
	row, ok := t.stored[key]
	return row, ok
}

// All yields the records that are cached or staged.
func (t *Table[K, V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, row := range t.staged {
			if !yield(row) {
				return
			}
		}
		for key, row := range t.stored {
			if _, replaced := t.staged[key]; !replaced && !t.removed[key] && !yield(row) {
				return
			}
		}
	}
}

// absorb caches rows that came from the store.
func (t *Table[K, V]) absorb(rows []V) {
	for _, row := range rows {
		key := t.key(row)
		t.stored[key], t.asked[key] = row, true
	}
}

// adopt takes over what another table read, and nothing that it staged.
func (t *Table[K, V]) adopt(other *Table[K, V]) {
	maps.Copy(t.stored, other.stored)
	maps.Copy(t.asked, other.asked)
}

// load reads, in one query, those of keys that are not known yet.
func (t *Table[K, V]) load(keys []K, query func(context.Context, []K) ([]V, error)) {
	var unknown []K
	for _, key := range keys {
		if !t.asked[key] && !lo.HasKey(t.staged, key) {
			unknown = append(unknown, key)
		}
	}
	if len(unknown) == 0 {
		return
	}
	t.absorb(fetch(t.ledger, lo.Uniq(unknown), query))
	for _, key := range unknown {
		t.asked[key] = true
	}
}

// Put stages a record.
func (t *Table[K, V]) Put(row V) {
	key := t.key(row)
	t.staged[key] = row
	delete(t.removed, key)
	t.ledger.writes++
}

// Remove stages the removal of a record.
func (t *Table[K, V]) Remove(key K) {
	delete(t.staged, key)
	t.removed[key] = true
	t.ledger.writes++
}
