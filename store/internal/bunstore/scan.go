package bunstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/samber/lo"
	"github.com/uptrace/bun"

	"github.com/charter/charter"
)

// pageBytes bounds a batch of large records, unless it holds only one.
const pageBytes = 4 << 20

// A kind ties a table to its field of a batch.
type kind struct {
	write func(*script, *charter.Batch)
	scan  func(context.Context, *transaction, func(charter.Batch) error) error
}

// kinds are in the order of the fields of a batch.
var kinds = []kind{
	kindOf(texts, func(b *charter.Batch) *[]charter.Text { return &b.Texts }),
	kindOf(events, func(b *charter.Batch) *[]charter.Event { return &b.Events }),
	kindOf(versions, func(b *charter.Batch) *[]charter.Version { return &b.Versions }),
	kindOf(documents, func(b *charter.Batch) *[]charter.Document { return &b.Documents }),
	kindOf(consumers, func(b *charter.Batch) *[]charter.Consumer { return &b.Consumers }),
	kindOf(subscriptions, func(b *charter.Batch) *[]charter.Subscription { return &b.Subscriptions }),
	kindOf(tokens, func(b *charter.Batch) *[]charter.Token { return &b.Tokens }),
	kindOf(runs, func(b *charter.Batch) *[]charter.RunState { return &b.Runs }),
	kindOf(knowledge, func(b *charter.Batch) *[]charter.Knowledge { return &b.Knowledge }),
	kindOf(manifests, func(b *charter.Batch) *[]charter.Manifest { return &b.Manifests }),
	kindOf(packets, func(b *charter.Batch) *[]charter.PacketText { return &b.Packets }),
	kindOf(deliveries, func(b *charter.Batch) *[]charter.Delivery { return &b.Deliveries }),
	kindOf(verdicts, func(b *charter.Batch) *[]charter.Verdict { return &b.Verdicts }),
	kindOf(claims, func(b *charter.Batch) *[]charter.Claim { return &b.Claims }),
}

func kindOf[R any](tb table[R], field func(*charter.Batch) *[]R) kind {
	return kind{
		write: func(s *script, b *charter.Batch) { tb.insert(s, *field(b)) },
		scan: func(ctx context.Context, t *transaction, fn func(charter.Batch) error) error {
			return tb.scan(ctx, t, func(records []R) error {
				var b charter.Batch
				*field(&b) = records
				return fn(b)
			})
		},
	}
}

func (t *transaction) Scan(ctx context.Context, fn func(charter.Batch) error) error {
	p, err := t.Project(ctx)
	if err != nil {
		return err
	}
	p.Now = time.Time{} // so that two scans of the same records are equal
	if err := fn(charter.Batch{Project: &p}); err != nil {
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
