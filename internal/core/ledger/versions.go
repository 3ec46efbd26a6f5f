package ledger

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Version returns one version, and the zero Version for number 0.
func (l *Ledger) Version(id string, number int) record.Version {
	key := store.VersionKey{DocumentID: id, Number: number}
	if v, cached := l.versions.Get(key); cached || number <= 0 {
		return v
	}
	l.LoadVersions([]store.VersionKey{key})
	v, ok := l.versions.Get(key)
	if !ok {
		l.Fail(check.Damaged("%s lacks its version %d", id, number))
	}
	return v
}

// LoadVersions reads in one query those that are not cached. Each must exist, or be version 0.
func (l *Ledger) LoadVersions(keys []store.VersionKey) {
	l.versions.load(lo.Filter(keys, func(k store.VersionKey, _ int) bool { return k.Number > 0 }), l.reader.Versions)
}

// CheckVersion fails unless a document has a version with this number.
func CheckVersion(doc record.Document, number int) error {
	if number < 1 || number > doc.Version {
		return check.Errorf(record.ErrNotFound, "%s has no version %d; its versions are 1 to %d", doc.ID, number, doc.Version)
	}
	return nil
}

// VersionKeys names the versions after one number, up to another.
func VersionKeys(id string, after, upTo int) []store.VersionKey {
	var keys []store.VersionKey
	for number := max(after, 0) + 1; number <= upTo; number++ {
		keys = append(keys, store.VersionKey{DocumentID: id, Number: number})
	}
	return keys
}

// RecentVersions names up to limit of a document's last versions after a number.
func RecentVersions(doc record.Document, after, limit int) []store.VersionKey {
	return VersionKeys(doc.ID, max(after, doc.Version-limit), doc.Version)
}

// VersionSeqs returns the events that made these versions.
func (l *Ledger) VersionSeqs(keys []store.VersionKey) []int64 {
	l.LoadVersions(keys)
	return lo.Map(keys, func(k store.VersionKey, _ int) int64 { return l.Version(k.DocumentID, k.Number).Seq })
}

// VersionsAt returns the number that each document had just after an event. It
// searches by number, which spares every write an index by event.
func (l *Ledger) VersionsAt(docs []record.Document, seq int64) []int {
	brackets := lo.Map(docs, func(doc record.Document, _ int) bracket { return l.bracket(doc, seq) })
	for l.Err == nil {
		probes := lo.FlatMap(brackets, func(b bracket, _ int) []store.VersionKey { return b.probes() })
		if len(probes) == 0 {
			break
		}
		l.LoadVersions(probes)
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
func (l *Ledger) bracket(doc record.Document, seq int64) bracket {
	at := moment{doc.ID, seq}
	if doc.Seq <= seq {
		return bracket{at, doc.Version, doc.Version}
	}
	if number, known := l.memo.numbers[at]; known {
		return bracket{at, number, number}
	}
	// The earlier callers of a shared commit leave their versions in the cache.
	for number := doc.Version; number > 0; number-- {
		if v, cached := l.versions.Get(store.VersionKey{DocumentID: doc.ID, Number: number}); !cached {
			return bracket{at, 0, number}
		} else if v.Seq <= seq {
			return bracket{at, number, number}
		}
	}
	return bracket{moment: at}
}

// probes go back in strides that double, as the version is nearly always a recent one.
func (b bracket) probes() []store.VersionKey {
	var keys []store.VersionKey
	for back := 0; b.high-back > b.low; back = max(1, 2*back) {
		keys = append(keys, store.VersionKey{DocumentID: b.id, Number: b.high - back})
	}
	return keys
}

func (l *Ledger) narrow(b bracket) bracket {
	for _, key := range b.probes() {
		if l.Version(key.DocumentID, key.Number).Seq <= b.seq {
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
