package charter

import "github.com/samber/lo"

// loadVersions takes only keys of versions that exist, or of version 0.
func (l *ledger) loadVersions(keys []VersionKey) {
	l.versions.load(lo.Filter(keys, func(k VersionKey, _ int) bool { return k.Number > 0 }), l.reader.Versions)
}

// version returns the zero Version for number 0.
func (l *ledger) version(id string, number int) Version {
	key := VersionKey{id, number}
	if v, cached := l.versions.get(key); cached || number <= 0 {
		return v
	}
	l.loadVersions([]VersionKey{key})
	v, ok := l.versions.get(key)
	if !ok {
		l.fail(damaged("%s lacks its version %d", id, number))
	}
	return v
}

// versionsAt returns the number that each document had just after an event. It
// searches by number, which spares every write an index by event.
func (l *ledger) versionsAt(docs []Document, seq int64) []int {
	brackets := lo.Map(docs, func(doc Document, _ int) bracket { return l.bracket(doc, seq) })
	for l.err == nil {
		probes := lo.FlatMap(brackets, func(b bracket, _ int) []VersionKey { return b.probes() })
		if len(probes) == 0 {
			break
		}
		l.loadVersions(probes)
		for i, b := range brackets {
			brackets[i] = l.narrow(b)
		}
	}
	return lo.Map(brackets, func(b bracket, _ int) int { return b.low })
}

// A bracket bounds the number that a document had at a moment.
type bracket struct {
	moment
	low, high int
}

// bracket returns the bounds that take no query.
func (l *ledger) bracket(doc Document, seq int64) bracket {
	at := moment{doc.ID, seq}
	if doc.Seq <= seq {
		return bracket{at, doc.Version, doc.Version}
	}
	if number, known := l.memo.numbers[at]; known {
		return bracket{at, number, number}
	}
	// The earlier callers of a shared commit leave their versions in the cache.
	for number := doc.Version; number > 0; number-- {
		if v, cached := l.versions.get(VersionKey{doc.ID, number}); !cached {
			return bracket{at, 0, number}
		} else if v.Seq <= seq {
			return bracket{at, number, number}
		}
	}
	return bracket{moment: at}
}

// probes go back in strides that double, as the version is nearly always a recent one.
func (b bracket) probes() []VersionKey {
	var keys []VersionKey
	for back := 0; b.high-back > b.low; back = max(1, 2*back) {
		keys = append(keys, VersionKey{b.id, b.high - back})
	}
	return keys
}

func (l *ledger) narrow(b bracket) bracket {
	for _, key := range b.probes() {
		if l.version(key.DocumentID, key.Number).Seq <= b.seq {
			b.low = key.Number
			break
		}
		b.high = key.Number - 1
	}
	if b.low == b.high {
		l.memo.numbers[b.moment] = b.low
	}
	return b
}
