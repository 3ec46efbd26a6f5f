package bunstore

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/uptrace/bun"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Claims asks nothing if the header found none.
func (t *transaction) Claims(ctx context.Context, q store.ClaimQuery) (found []record.Claim, err error) {
	switch {
	case !t.hasClaims:
	case q.RunIDs != nil:
		found, err = claims.readBy(ctx, t, primary, "run_id", q.RunIDs)
	case q.Near != nil:
		found, err = readEach(ctx, t, claims, q.Near, t.claimsNear)
		found = lo.UniqBy(found, record.Claim.Key)
	default:
		found, err = claims.read(ctx, t, claims.from(t, "live").Where("taken_by = '' AND expires_at > ?", t.moment(q.ExpiringAfter)))
	}
	return found, err
}

// claimsNear looks up the heads that start with one that is wanted, and then each shorter
// head that this starts with. The tails are compared within the index.
func (t *transaction) claimsNear(wanted []record.Ends) *bun.SelectQuery {
	values := lo.Map(wanted, func(e record.Ends, _ int) string {
		head, tail := indexedEnds(e)
		return "(" + string(t.literal(head)+", "+t.literal(tail)) + ")"
	})
	const near = `(WITH RECURSIVE wanted(head, last, tail) AS (
	SELECT column1, column1 || ?, column2 FROM (VALUES ?) AS given
	UNION SELECT substr(head, 1, length(head) - 1), substr(head, 1, length(head) - 1), tail FROM wanted WHERE head <> ''
) SELECT DISTINCT e.run_id AS holder, e.scope_sha256 AS held FROM wanted CROSS JOIN ?) AS k CROSS JOIN ?`
	return t.tx.NewSelect().ColumnExpr(claims.selectList()).TableExpr(near, lastRune, bun.Safe(strings.Join(values, ", ")),
		t.eachMatch(claimEnds.name, "head", "e", "e.head BETWEEN wanted.head AND wanted.last AND substr(e.tail, 1, length(wanted.tail)) = substr(wanted.tail, 1, length(e.tail))"),
		t.eachMatch(claims.name, primary, "c", "c.run_id = k.holder AND c.scope_sha256 = k.held"))
}

// lastRune sorts after all that [indexedEnds] leaves in a head.
const lastRune = "\U0010FFFF"

// indexedEnds cuts ends to what an index can hold, which only makes them meet more.
// It turns the tail round, so that both are compared from their start.
func indexedEnds(e record.Ends) (head, tail string) {
	const most = 200
	head, _, _ = strings.Cut(e.Head, lastRune)
	backwards := []rune(e.Tail)
	slices.Reverse(backwards)
	return string(lo.Slice([]rune(head), 0, most)), string(lo.Slice(backwards, 0, most))
}

// A claimEnd is one of a claim's Ends. They follow from its key, and so never change.
type claimEnd struct {
	runID, scopeSHA256 string
	position           int
	head, tail         string
}

var claimEnds = table[claimEnd]{name: "claim_ends", keys: 3, conflict: keep, columns: func(e *claimEnd) []column {
	return []column{{"run_id", &e.runID}, {"scope_sha256", &e.scopeSHA256}, {"position", &e.position}, {"head", &e.head}, {"tail", &e.tail}}
}}

func (s *script) indexClaims(written []record.Claim) {
	s.hasClaims = s.hasClaims || len(written) > 0
	claimEnds.insert(s, lo.FlatMap(written, func(c record.Claim, _ int) []claimEnd {
		hash := scopeHash(c.Scope)
		return lo.Map(c.Ends(), func(e record.Ends, i int) claimEnd {
			head, tail := indexedEnds(e)
			return claimEnd{c.RunID, hash, i, head, tail}
		})
	}))
}

// indexOldClaims is for those that were written before format 2.
func (t *transaction) indexOldClaims(ctx context.Context) error {
	old, err := claims.read(ctx, t, claims.from(t, primary))
	if err != nil {
		return err
	}
	s := &script{transaction: t, ctx: ctx}
	s.indexClaims(old)
	s.send()
	return t.spoiled
}
