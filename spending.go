package charter

import (
	"context"

	"github.com/samber/lo"
)

// Spending says how many bytes of a packet went to the text of documents, by
// role. The rest of it is diffs, outlines, news and framing. The id is as for
// [Run.Manifest].
func (r *Run) Spending(ctx context.Context, id string) (spent map[Role]int, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		m, err := l.manifest(run, id)
		texts := lo.Filter(m.Entries, func(e Entry, _ int) bool { return e.Form == FormText })
		l.loadVersions(lo.Map(texts, func(e Entry, _ int) VersionKey { return VersionKey{e.DocumentID, e.Version} }))
		spent = map[Role]int{}
		for _, e := range texts {
			switch {
			case e.Part != nil:
				spent[e.Role] += e.Part.End - e.Part.Start
			case len(e.Spans) > 0:
				spent[e.Role] += len(l.bodyAt(e.DocumentID, e.Version).spans.Extract(spanKeys(e.Spans)))
			default:
				spent[e.Role] += l.version(e.DocumentID, e.Version).Size
			}
		}
		return err
	})
	return spent, err
}
