package ledger

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/samber/lo"
)

// A Table caches records of one kind, and keeps the writes that are staged
// apart from what was read. Nothing that its maps point to is ever changed.
type Table[K comparable, V any] struct {
	ledger *Ledger
	key    func(*V) K
	// In staged, nil is a removal, and in stored a record that is known to be absent.
	staged, stored map[K]*V
	// implied, if set, gives the records that others stand for. A record of its own hides one.
	implied func() map[K]*V
}

func newTable[K comparable, V any](l *Ledger, key func(*V) K) *Table[K, V] {
	return &Table[K, V]{ledger: l, key: key, staged: map[K]*V{}, stored: map[K]*V{}}
}

func (t *Table[K, V]) row(key K) *V {
	if row, ok := t.staged[key]; ok {
		return row
	}
	if row := t.stored[key]; row != nil || t.implied == nil {
		return row
	}
	return t.implied()[key]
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

// rows yields the records of some layers, less those that an earlier one hides.
func rows[K comparable, V any](layers ...map[K]*V) iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for i, layer := range layers {
			for key, row := range layer {
				hides := func(above map[K]*V) bool { return lo.HasKey(above, key) }
				if row != nil && !slices.ContainsFunc(layers[:i], hides) && !yield(key, row) {
					return
				}
			}
		}
	}
}

func (t *Table[K, V]) rows() iter.Seq2[K, *V] {
	if t.implied == nil {
		return rows(t.staged, t.stored)
	}
	return rows(t.staged, t.stored, t.implied())
}

// All yields the records that are cached or staged.
func (t *Table[K, V]) All() iter.Seq[V] {
	return func(yield func(V) bool) { t.rows()(func(_ K, row *V) bool { return yield(*row) }) }
}

// Keys returns those of [Table.All].
func (t *Table[K, V]) Keys() []K { return keysIn(t.rows()) }

// OwnKeys leaves out the records that are only implied.
func (t *Table[K, V]) OwnKeys() []K { return keysIn(rows(t.staged, t.stored)) }

func keysIn[K comparable, V any](rows iter.Seq2[K, V]) (keys []K) {
	for key := range rows {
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
