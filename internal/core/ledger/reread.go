package ledger

import (
	"context"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// rereadAtOnce is how many documents' texts are held at a time.
const rereadAtOnce = 64

// reread works out afresh, from their texts, all that is on record of documents
// which an earlier Charter read. It makes no version. See [record.Project.Reread].
func (db *DB) reread(ctx context.Context) error {
	return db.Lock(ctx, func(ctx context.Context, tx store.Tx) error {
		l, err := db.openLedger(ctx, tx)
		if err != nil || !l.Project.Reread {
			return err
		}
		l.Project.Reread = false
		l.SaveProject()

		var relinks []relink
		for _, docs := range lo.Chunk(fetch(l, store.DocumentQuery{}, tx.Documents), rereadAtOnce) {
			l.memo = newMemo(&db.library)
			l.LoadTexts(lo.Map(docs, func(d record.Document, _ int) string { return d.SHA256 }))
			for _, doc := range docs {
				// A file that was not Markdown before may be past the limits for it.
				if spans, err := markdown.Parse(doc.ID, l.Text(doc.SHA256)); err == nil && doc.Exists() {
					doc = described(doc, doc, spans.Meta)
					relinks = append(relinks, relink{now: doc, by: record.Provenance{Authority: record.ByImport}})
				}
				l.Documents.Put(doc) // A store indexes it as it writes it.
			}
		}
		l.updateSupersessions(relinks)
		l.updateBlocked(relinks)
		if l.Err != nil {
			return l.Err
		}
		return tx.Write(ctx, l.batch())
	})
}
