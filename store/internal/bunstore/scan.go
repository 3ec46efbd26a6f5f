package bunstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/samber/lo"
	"github.com/uptrace/bun"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// pageBytes bounds a batch of large records, unless it holds only one.
const pageBytes = 4 << 20

// A kind ties a table to its field of a batch.
type kind struct {
	write func(*script, *store.Batch)
	scan  func(context.Context, *transaction, func(store.Batch) error) error
}

// kinds are in the order of the fields of a batch.
var kinds = []kind{
	{write: func(s *script, b *store.Batch) { texts.insert(s, plain(b.Texts)) }, scan: scanTexts},
	kindOf(events, func(b *store.Batch) *[]record.Event { return &b.Events }),
	kindOf(versions, func(b *store.Batch) *[]record.Version { return &b.Versions }),
	kindOf(documents, func(b *store.Batch) *[]record.Document { return &b.Documents }),
	kindOf(consumers, func(b *store.Batch) *[]record.Consumer { return &b.Consumers }),
	kindOf(subscriptions, func(b *store.Batch) *[]record.Subscription { return &b.Subscriptions }),
	kindOf(tokens, func(b *store.Batch) *[]record.Token { return &b.Tokens }),
	kindOf(runs, func(b *store.Batch) *[]record.RunState { return &b.Runs }),
	kindOf(knowledge, func(b *store.Batch) *[]record.Knowledge { return &b.Knowledge }),
	kindOf(manifests, func(b *store.Batch) *[]record.Manifest { return &b.Manifests }),
	kindOf(packets, func(b *store.Batch) *[]record.PacketText { return &b.Packets }),
	kindOf(deliveries, func(b *store.Batch) *[]record.Delivery { return &b.Deliveries }),
	kindOf(verdicts, func(b *store.Batch) *[]record.Verdict { return &b.Verdicts }),
	kindOf(claims, func(b *store.Batch) *[]record.Claim { return &b.Claims }),
}

func kindOf[R any](tb table[R], field func(*store.Batch) *[]R) kind {
	return kind{
		write: func(s *script, b *store.Batch) { tb.insert(s, *field(b)) },
		scan: func(ctx context.Context, t *transaction, fn func(store.Batch) error) error {
			return tb.scan(ctx, t, func(records []R) error {
				var b store.Batch
				*field(&b) = records
				return fn(b)
			})
		},
	}
}

// scanTexts leaves empty a text that cannot be put together, so that the rest can be verified and exported.
func scanTexts(ctx context.Context, t *transaction, fn func(store.Batch) error) error {
	return texts.scan(ctx, t, func(rows []storedText) error {
		c, err := t.chainsOf(ctx, rows)
		if err != nil {
			return err
		}
		return fn(store.Batch{Texts: lo.Map(rows, func(row storedText, _ int) record.Text {
			text, _ := c.text(row)
			return text
		})})
	})
}

func (t *transaction) Scan(ctx context.Context, fn func(store.Batch) error) error {
	p, err := t.Project(ctx)
	if err != nil {
		return err
	}
	p.Now = time.Time{} // so that two scans of the same records are equal
	if err := fn(store.Batch{Project: &p}); err != nil {
		return err
	}
	for _, k := range kinds {
		if err := k.scan(ctx, t, fn); err != nil {
			return err
		}
	}
	return nil
}

// scan reads a page at a time, by key, so that no query is open while fn runs.
func (tb table[R]) scan(ctx context.Context, t *transaction, fn func([]R) error) error {
	after := bun.Safe("TRUE")
	for {
		size, err := tb.pageSize(ctx, t, after)
		if err != nil || size == 0 {
			return err
		}
		page, err := tb.read(ctx, t, tb.from(t, primary).Where("?", after).OrderExpr(tb.keyList()).Limit(int64(size)))
		if err != nil || len(page) == 0 {
			return err
		}
		key := lo.Map(tb.columns(&page[len(page)-1])[:tb.keys], func(c column, _ int) any { return c.field })
		after = bun.Safe(t.gen.FormatQuery("("+tb.keyList()+") > (?)", bun.List(key)))
		if err := fn(page); err != nil {
			return err
		}
	}
}

// pageSize is how many of the next rows fit a batch.
func (tb table[R]) pageSize(ctx context.Context, t *transaction, after bun.Safe) (int, error) {
	if tb.bulk == "" {
		return chunk, nil
	}
	const most = 200
	var size sql.NullInt64
	var sizes []int64
	q := t.tx.NewSelect().ColumnExpr(tb.bulk).TableExpr("?", t.indexed(tb.name, primary)).
		Where("?", after).OrderExpr(tb.keyList()).Limit(most)
	err := t.each(ctx, q, []any{&size}, func() { sizes = append(sizes, size.Int64) })
	var total int64
	for i, size := range sizes {
		if total += size; total > pageBytes {
			return max(i, 1), err
		}
	}
	return len(sizes), err
}
