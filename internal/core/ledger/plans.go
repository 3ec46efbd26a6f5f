package ledger

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Plans returns the documents that have a basis.
func (l *Ledger) Plans() []record.Document {
	return lo.Filter(fetch(l, store.DocumentQuery{Plans: true}, l.reader.Documents), func(doc record.Document, _ int) bool { return doc.Exists() })
}

// ChangedSources returns what has changed of a plan's sources since its last edit. It
// needs only versions, so it still works once the run has been pruned.
func (l *Ledger) ChangedSources(plan record.Document) (changed []record.Source) {
	if plan.Basis == nil || !plan.Exists() {
		return nil
	}
	since := plan.Basis.Seq
	if plan.SHA256 != plan.Basis.SHA256 {
		since = max(since, l.Version(plan.ID, plan.Version).Seq)
	}
	sources := lo.KeyBy(plan.Basis.Sources, func(s record.Source) string { return s.DocumentID })
	moved := lo.Filter(l.DocumentsByID(lo.Map(plan.Basis.Sources, func(s record.Source, _ int) string { return s.DocumentID })),
		func(doc record.Document, _ int) bool { return doc.Seq > since })
	for i, then := range l.VersionsAt(moved, since) {
		doc := moved[i]
		before, now := l.BodyAt(doc.ID, then).Spans, l.Current(doc).Spans
		relied := region.Region{Whole: len(sources[doc.ID].Spans) == 0, Keys: markdown.Keys(sources[doc.ID].Spans)}
		keys := lo.Reject(relied.Among(markdown.Changed(before, now)), func(key markdown.Key, _ int) bool {
			old, was := before.Span(key)
			updated, is := now.Span(key)
			return was && is && lines.Cosmetic(old.Text, updated.Text, true)
		})
		switch superseded := len(doc.SupersededByAmong(func(s record.Supersession) bool { return s.Seq <= since })) < len(doc.SupersededBy()); {
		case superseded, before != nil && now == nil:
			changed = append(changed, record.Source{DocumentID: doc.ID})
		case len(keys) > 0:
			changed = append(changed, record.Source{DocumentID: doc.ID, Spans: words.SpanNames(keys)})
		}
	}
	return changed
}
