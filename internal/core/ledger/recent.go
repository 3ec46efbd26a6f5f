package ledger

import "sync"

// recentBytes is the size of the texts at which a generation of a [recent] is full.
const recentBytes = 16 << 20

// A recent keeps, across transactions, what never changes under its key. It holds two
// generations, and so forgets whatever was not used while the newer one filled.
type recent[K comparable, V any] struct {
	mu           sync.Mutex
	newer, older map[K]sized[V]
	bytes        int // of newer
}

type sized[V any] struct {
	value V
	bytes int
}

func (r *recent[K, V]) get(key K) (V, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, ok := r.newer[key]
	if !ok {
		if found, ok = r.older[key]; ok {
			r.add(key, found)
		}
	}
	return found.value, ok
}

func (r *recent[K, V]) put(key K, value V, bytes int) {
	const overhead = 256 // so that small texts are bounded in number
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(key, sized[V]{value, bytes + overhead})
}

func (r *recent[K, V]) add(key K, value sized[V]) {
	if r.bytes += value.bytes; r.newer == nil || r.bytes > recentBytes {
		r.newer, r.older, r.bytes = map[K]sized[V]{}, r.newer, value.bytes
	}
	r.newer[key] = value
}
