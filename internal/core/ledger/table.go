package ledger

import (
	"context"
	"iter"
	"maps"

	"github.com/samber/lo"
)

// A Table caches records of one kind, and keeps the writes that are staged
// apart from what was read. Nothing that its maps point to is ever changed.
type Table[K comparable, V any] struct {
	ledger *Ledger
	key    func(*V) K
	// Each of these hides those after it. In staged, nil is a removal, and in stored a record that is known to be absent.
	staged, stored, implied map[K]*V
}

func newTable[K comparable, V any](l *Ledger, key func(*V) K) *Table[K, V] {
	return &Table[K, V]{ledger: l, key: key, staged: map[K]*V{}, stored: map[K]*V{}}
}

func (t *Table[K, V]) row(key K) *V {
	if row, ok := t.staged[key]; ok {
		return row
	}
	if row := t.stored[key]; row != nil {
		return row
	}
	return t.implied[key]
}

// Get returns a record that is cached or staged. It reads nothing.
func (t *Table[K, V]) Get(key K) (row V, ok bool) {
	if found := t.row(key); found != nil {
		return *found, true
	}
	return row, false
}

// Has reports whether [Table.Get] would find a record.
func (t *Table[K, V]) Has(key K) bool { return t.row(key) != nil }

func (t *Table[K, V]) rows(yield func(K, *V) bool) {
	for _, layer := range []map[K]*V{t.staged, t.stored, t.implied} {
		for key, row := range layer {
			if row != nil && row == t.row(key) && !yield(key, row) {
				return
			}
		}
	}
}

// All yields the records that are cached or staged.
func (t *Table[K, V]) All() iter.Seq[V] {
	return func(yield func(V) bool) { t.rows(func(_ K, row *V) bool { return yield(*row) }) }
}

// Keys returns those of [Table.All]. Unlike that, they can be gone through while records are staged.
func (t *Table[K, V]) Keys() []K {
	keys := make([]K, 0, len(t.stored)+len(t.implied))
	for key := range t.rows {
		keys = append(keys, key)
	}
	return keys
}

// absorb takes over rows that came from the store.
func (t *Table[K, V]) absorb(rows []V) {
	for i := range rows {
		t.stored[t.key(&rows[i])] = &rows[i]
	}
}

// adopt takes over what another table read, and nothing that it staged.
func (t *Table[K, V]) adopt(other *Table[K, V]) { maps.Copy(t.stored, other.stored) }

// load reads, in one query, those of keys that are not known yet.
func (t *Table[K, V]) load(keys []K, query func(context.Context, []K) ([]V, error)) {
	var unknown []K
	for _, key := range keys {
		if !lo.HasKey(t.stored, key) && t.staged[key] == nil {
			unknown, t.stored[key] = append(unknown, key), nil
		}
	}
	if len(unknown) > 0 {
		t.absorb(fetch(t.ledger, unknown, query))
	}
}

// Put stages a record.
func (t *Table[K, V]) Put(row V) {
	t.staged[t.key(&row)] = &row
	t.ledger.writes++
}

// Remove stages the removal of a record.
func (t *Table[K, V]) Remove(key K) {
	t.staged[key] = nil
	t.ledger.writes++
}

// changes returns what is staged.
func (t *Table[K, V]) changes() (written []V, removed []K) {
	for key, row := range t.staged {
		if row == nil {
			removed = append(removed, key)
		} else {
			written = append(written, *row)
		}
	}
	return written, removed
}

func (t *Table[K, V]) written() []V {
	written, _ := t.changes()
	return written
}
