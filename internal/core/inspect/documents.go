package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Get implements charter.Charter.Get.
func Get(ctx context.Context, db *ledger.DB, q ledger.Lookup) (excerpt record.Excerpt, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) (err error) {
		excerpt, _, err = l.LookUp(q)
		return err
	})
	return excerpt, err
}

// Listing is charter.Listing, which has the comments.
type Listing struct {
	Selector   string
	Containing string
	Deleted    bool
	After      string
	Limit      int
}

// Documents implements charter.Charter.Documents.
func Documents(ctx context.Context, db *ledger.DB, q Listing) (docs []record.Document, err error) {
	s, err := check.ParseSelector(cmp.Or(q.Selector, "**"))
	if err != nil {
		return nil, err
	}
	if q.After != "" {
		if _, err := check.CleanID(q.After); err != nil {
			return nil, err
		}
	}
	const growth, largestPage = 4, 1000
	query := store.DocumentQuery{Kind: s.Kind(), Limit: min(cmp.Or(max(q.Limit, 0), largestPage), largestPage)}
	if extensions := s.Extensions(); len(extensions) == 1 && !q.Deleted {
		query.Extension = extensions[0]
	}
	part := scope.Fold(q.Containing)
	matches := func(d record.Document) bool {
		return s.Match(d.ID, d.Kind) && (part == "" || strings.Contains(d.FoldedID(), part))
	}
	full := func() bool { return q.Limit > 0 && len(docs) >= q.Limit }
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		docs = []record.Document{}
		for _, query.Prefix = range s.Prefixes() {
			for query.After = q.After; !full(); {
				page := ledger.Fetch(l, query, store.Reader.Documents)
				for _, d := range page {
					if listed := d.IsPresent() || d.Deleted && q.Deleted; listed && !full() && matches(d) {
						docs = append(docs, d)
					}
				}
				if len(page) < query.Limit {
					break
				}
				query.After, query.Limit = page[len(page)-1].ID, min(growth*query.Limit, largestPage)
			}
		}
		return nil
	})
	return docs, err
}

// History implements charter.Charter.History.
func History(ctx context.Context, db *ledger.DB, id string, before, limit int) (versions []record.Version, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		doc, err := l.EverWritten(id)
		if err != nil {
			return err
		}
		newest := doc.Version
		if before > 0 {
			newest = min(newest, before-1)
		}
		keys := ledger.VersionKeys(doc.ID, lo.Ternary(limit > 0, newest-limit, 0), newest)
		l.LoadVersions(keys)
		versions = lo.Map(keys, func(k store.VersionKey, _ int) record.Version { return l.VersionWithCommit(k.DocumentID, k.Number) })
		slices.Reverse(versions)
		return nil
	})
	return versions, err
}

// Diff implements charter.Charter.Diff.
func Diff(ctx context.Context, db *ledger.DB, id string, from, to int) (change record.Change, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		doc, err := l.EverWritten(id)
		if err != nil {
			return err
		}
		to := cmp.Or(to, doc.Version)
		if err := cmp.Or(ledger.CheckVersion(doc, to), ledger.CheckVersion(doc, cmp.Or(from, to))); err != nil {
			return err
		}
		from := cmp.Or(from, to-1)
		old, then := l.BodyAt(doc.ID, from), l.Version(doc.ID, to)
		doc.Version, doc.SHA256, doc.Kind = to, then.SHA256, then.Kind
		change = l.ChangeFrom(doc, from, old)
		change.Diff = l.Diff(old.Spans, l.Current(doc))
		return nil
	})
	return change, err
}

// Copies implements charter.Charter.Copies.
func Copies(ctx context.Context, db *ledger.DB, q store.CopyQuery) (copies []record.Copy, err error) {
	if len(q.DocumentIDs) > 0 {
		if q.DocumentIDs, err = check.CleanIDs(q.DocumentIDs); err != nil {
			return nil, err
		}
	}
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		copies = ledger.PlainCopies(l.Copies(q))
		return nil
	})
	return copies, err
}

// CopiesOfRun implements charter.Run.Copies.
func CopiesOfRun(ctx context.Context, r *ledger.Handle) (copies []record.Copy, err error) {
	err = r.ReadCurrent(ctx, func(l *ledger.Ledger, run record.RunState) error {
		copies = ledger.PlainCopies(runview.Of(l, run).CopiesReliedOn(false))
		return nil
	})
	return copies, err
}

// Kept implements charter.Charter.Kept.
func Kept(ctx context.Context, db *ledger.DB, keptAs string) (string, error) {
	if !ident.IsHex(keptAs) {
		return "", check.Errorf(record.ErrInvalid, "%.80q names no kept text; copy the name from the refusal", keptAs)
	}
	texts, err := ledger.Query(ctx, db, func(ctx context.Context, r store.Reader) ([]record.Text, error) {
		return r.Texts(ctx, []string{keptAs})
	})
	if err != nil {
		return "", fmt.Errorf("read the kept text: %w", err)
	}
	if len(texts) == 0 {
		return "", check.Errorf(record.ErrNotFound, "no text is kept as %s; copy the whole name from the refusal", keptAs)
	}
	return texts[0].Body, nil
}
