package ledger

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

const (
	// MaxChangeEvents is how many of a document's versions a verdict tells one by one.
	MaxChangeEvents = 20
	// causesPage is how many versions are searched for causes at a time.
	causesPage = 200
	// glanceSize is the longest diff that is left in the order of its document.
	glanceSize = 4 << 10
)

// ChangeFrom describes what became of a document since one version. If the change
// stops a run in some spans, those come first, and the events are their causes.
func (l *Ledger) ChangeFrom(doc record.Document, number int, old Body, stops ...markdown.Key) record.Change {
	now := l.Current(doc)
	return record.Change{
		DocumentID: doc.ID,
		Type:       VersionEventType(doc.Kind, old.Exists(), now.Exists()),
		OldVersion: number,
		NewVersion: doc.Version,
		Spans:      words.SpanNames(StopsFirst(markdown.Changed(old.Spans, now.Spans), stops)),
		Events:     l.WithCommits(l.EventsAt(l.Causes(doc, number, stops, MaxChangeEvents))),
		Diff:       l.ShortDiff(old.Spans, now, stops),
	}
}

// StopsFirst returns the changed spans, led by those in which a run is stopped.
func StopsFirst(changed, stops []markdown.Key) []markdown.Key {
	isChanged := lo.Keyify(changed)
	return lo.Union(lo.Filter(stops, func(key markdown.Key, _ int) bool { return lo.HasKey(isChanged, key) }), changed)
}

// Causes returns the events of up to limit versions after a number, oldest first. With
// no spans those are the latest. Otherwise they are versions that changed one of the
// spans, and each span's last change is chosen before any other.
func (l *Ledger) Causes(doc record.Document, after int, spans []markdown.Key, limit int) []int64 {
	var last, others []int64
	wanted, unexplained := lo.Keyify(spans), spans
	for upTo := doc.Version; upTo > after && len(unexplained) > 0 && l.Err == nil; upTo -= causesPage {
		for _, e := range slices.Backward(l.EventsAt(l.VersionSeqs(VersionKeys(doc.ID, max(after, upTo-causesPage), upTo)))) {
			changed := l.changedBy(e)
			if left := lo.Without(unexplained, changed...); len(left) < len(unexplained) {
				last, unexplained = append(last, e.Seq), left
			} else if slices.ContainsFunc(changed, func(key markdown.Key) bool { return lo.HasKey(wanted, key) }) {
				others = append(others, e.Seq)
			}
		}
	}
	if len(last) == 0 {
		return l.VersionSeqs(RecentVersions(doc, after, limit))
	}
	return slices.Sorted(slices.Values(lo.Slice(append(last, others...), 0, limit)))
}

// changedBy returns all the spans that a version changed, of which its event may name only some.
func (l *Ledger) changedBy(e record.Event) []markdown.Key {
	if len(e.Spans) > words.MaxSpanNames {
		return markdown.Changed(l.BodyAt(e.DocumentID, e.OldVersion).Spans, l.BodyAt(e.DocumentID, e.NewVersion).Spans)
	}
	return markdown.Keys(e.Spans)
}

// ShortDiff is a diff of bounded size. A long one starts with the spans that stop a run.
func (l *Ledger) ShortDiff(before *markdown.Doc, after Body, stops []markdown.Key) string {
	diff := l.Diff(before, after)
	if len(diff) > glanceSize && len(stops) > 0 && before != nil && after.Exists() {
		diff = remember(l.memo.diffs, text.Hash(fmt.Sprint(diff, stops)), func() string {
			rest := lo.Without(lo.Union(before.Keys(), after.Spans.Keys()), stops...)
			first := merge.Diff(before.Only(stops), after.Spans.Only(stops))
			if first == "" { // They have only moved.
				return diff
			}
			return first + merge.Diff(before.Only(rest), after.Spans.Only(rest))
		})
	}
	return words.ClipDiff(diff)
}
