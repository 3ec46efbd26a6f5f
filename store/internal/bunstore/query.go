package bunstore

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
	"github.com/uptrace/bun"

	"github.com/charter/charter/internal/text/scope"
)

// chunk is how many keys or rows go into one statement.
const chunk = 1000

// from starts a query that reads a table through one of its indexes.
func (tb table[R]) from(t *transaction, index string) *bun.SelectQuery {
	return t.tx.NewSelect().ColumnExpr(tb.selectList()).TableExpr("?", t.indexed(tb.name, index))
}

// among starts a query over the rows that inner finds. The conditions and the
// order that it is then given cannot sway which index inner uses.
func (tb table[R]) among(t *transaction, inner *bun.SelectQuery) *bun.SelectQuery {
	return t.tx.NewSelect().ColumnExpr(tb.selectList()).
		TableExpr("(WITH found AS MATERIALIZED (?) SELECT * FROM found) AS found", inner)
}

// rows starts a query for whole rows, to be used within another.
func (t *transaction) rows(table, index string) *bun.SelectQuery {
	return t.tx.NewSelect().ColumnExpr("*").TableExpr("?", t.indexed(table, index))
}

func (tb table[R]) read(ctx context.Context, t *transaction, q *bun.SelectQuery) ([]R, error) {
	var records []R
	var row, blank R
	err := t.each(ctx, q, targets(tb.columns(&row)), func() { records, row = append(records, row), blank })
	if err != nil {
		return nil, err
	}
	return records, nil
}

// readEach reads what one query for each chunk of the keys finds.
func readEach[R any, K comparable](ctx context.Context, t *transaction, tb table[R], keys []K, query func([]K) *bun.SelectQuery) ([]R, error) {
	var records []R
	for keys := range slices.Chunk(lo.Uniq(keys), chunk) {
		found, err := tb.read(ctx, t, query(keys))
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	return records, nil
}

// readBy reads the rows whose column, the first of index, has one of the values.
func (tb table[R]) readBy(ctx context.Context, t *transaction, index, column string, values []string) ([]R, error) {
	return readEach(ctx, t, tb, values, func(values []string) *bun.SelectQuery {
		return tb.from(t, index).Where("?", t.in(column, values))
	})
}

func (tb table[R]) readAll(ctx context.Context, t *transaction) ([]R, error) {
	return tb.read(ctx, t, tb.from(t, primary).OrderExpr(tb.keyList()))
}

// readCached is readBy through the cache. valueOf gives a record's column.
func (tb table[R]) readCached(ctx context.Context, t *transaction, s *shelf[string, R], index, column string, values []string, valueOf func(R) string) ([]R, error) {
	return cached(ctx, t, s, values, valueOf, func(values []string) ([]R, error) { return tb.readBy(ctx, t, index, column, values) })
}

// readCachedOrAll is readCached, with no values standing for all.
func (tb table[R]) readCachedOrAll(ctx context.Context, t *transaction, s *shelf[string, R], index, column string, values []string, valueOf func(R) string) ([]R, error) {
	if len(values) == 0 {
		return tb.readAll(ctx, t)
	}
	return tb.readCached(ctx, t, s, index, column, values, valueOf)
}

// A pair is a key of two columns.
type pair struct {
	id string
	n  int64
}

// readKeys reads rows by a primary key of two columns.
func (tb table[R]) readKeys(ctx context.Context, t *transaction, keys []pair) ([]R, error) {
	keys = slices.DeleteFunc(keys, func(k pair) bool { return !storable(k.id) })
	return readEach(ctx, t, tb, keys, func(keys []pair) *bun.SelectQuery {
		values := lo.Map(keys, func(k pair, _ int) string { return string("(" + t.literal(k.id) + ", " + t.number(k.n) + ")") })
		return t.lookUp(t.tx.NewSelect().ColumnExpr(tb.selectList()), tb.name, bun.Safe(strings.Join(values, ", ")), "("+tb.keyList()+") = (k.column1, k.column2)")
	})
}

// moment formats a time to compare with. Given one, bun would take it for a model.
func (d dialect) moment(t time.Time) bun.Safe { return d.literal(t.UTC().Format(timeLayout)) }

// in is the condition that expr has one of the values, of which there are some.
func (d dialect) in(expr string, values []string) bun.Safe {
	list := lo.Map(values, func(v string, _ int) string { return string(d.literal(v)) })
	return bun.Safe(expr + " IN (" + strings.Join(list, ", ") + ")")
}

// inByStub is in for a column that is indexed by its stub.
func (d dialect) inByStub(column string, values []string) bun.Safe {
	stubs := lo.Map(values, func(v string, _ int) string { return stub(string(d.literal(v))) })
	return bun.Safe(stub(column)+" IN ("+strings.Join(stubs, ", ")+") AND ") + d.in(column, values)
}

// eachKey names the rows of a table that match one of some keys, which the condition calls k.column1.
// SQLite would build a table for an IN of several values, which takes longer than looking them up.
func (d dialect) eachKey(keys []string, table, index, matches string) bun.Safe {
	list := lo.Map(keys, func(key string, _ int) string { return "(" + string(d.literal(key)) + ")" })
	return bun.Safe("(VALUES "+strings.Join(list, ", ")+") AS k CROSS JOIN ") + d.eachMatch(table, index, "found", matches)
}

// isKey is the condition of eachKey for a column that is indexed by its stub.
func isKey(column string) string {
	return stub(column) + " = " + stub("k.column1") + " AND " + column + " = k.column1"
}

// hasPrefix is the condition that expr starts with prefix, as a range.
func (d dialect) hasPrefix(expr, prefix string) bun.Safe {
	return bun.Safe(expr+" >= ") + d.literal(prefix) + bun.Safe(" AND "+expr+" < ") + d.literal(prefixEnd(prefix))
}

// prefixEnd returns a string that follows all those with the prefix, and comes before any other that does.
func prefixEnd(prefix string) string {
	stem := strings.TrimRight(prefix, string(unicode.MaxRune))
	if stem == "" {
		return strings.Repeat(string(unicode.MaxRune), scope.MaxIDLength) // It is longer than any id.
	}
	last, size := utf8.DecodeLastRuneInString(stem)
	next := last + 1
	for !utf8.ValidRune(next) { // a surrogate
		next++
	}
	return stem[:len(stem)-size] + string(next)
}

// limited applies a query's Limit, where 0 is none.
func limited(q *bun.SelectQuery, limit int) *bun.SelectQuery {
	return q.Limit(int64(max(limit, 0)))
}

// first applies a query's Limit to results that were put together from chunks.
func first[R any](records []R, limit int) []R {
	if limit > 0 && limit < len(records) {
		return records[:limit]
	}
	return records
}

// none reports whether a list in a query is set, but can match nothing.
func none[K any](list []K) bool { return list != nil && len(list) == 0 }
