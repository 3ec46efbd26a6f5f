package bunstore

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/samber/lo"
	"github.com/uptrace/bun"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A header is what a session reads first.
type header struct {
	place
	project record.Project
	readAt  time.Time
	// Each of these is false only if there are none.
	hasClaims, hasLinks bool
}

// readHeader starts a session's work. In one round trip it fixes the
// snapshot, checks that no newer Charter has migrated the store, and reads the
// project, which nearly every caller wants.
func (t *transaction) readHeader(ctx context.Context) error {
	var p record.Project
	var format int
	var stamp int64
	dest := append(targets(project.columns(&p)), &stamp, &p.Seq, &format, &t.hasClaims, &t.hasLinks)
	if t.postgres {
		dest = append(dest, at(&p.Now))
	}
	found, err := t.one(ctx, t.store.headerQuery, dest...)
	if err != nil {
		return err
	}
	if !found {
		return t.damaged(errors.New("the project's settings are missing"))
	}
	if !t.postgres {
		p.Now = time.Now().UTC().Truncate(time.Microsecond)
	}
	if err := t.checkFormat(format); err != nil {
		return err
	}
	if t.project, t.readAt = p, time.Now(); t.cache == nil {
		t.place = t.store.placeAt(stamp, t.writes)
		t.first = t.header
	}
	return nil
}

func (d dialect) headerQuery() bun.Safe {
	return bun.Safe(d.gen.FormatQuery("SELECT ?, stamp, (SELECT coalesce(max(seq), 0) FROM ?), (?), EXISTS (SELECT 1 FROM ?), EXISTS (SELECT 1 FROM ?)? FROM ? WHERE id = 'project'",
		bun.Safe(project.selectList()), d.table(events.name), d.formatQuery(), d.table(claims.name), d.table(links.name),
		lo.Ternary[bun.Safe](d.postgres, ", clock_timestamp()", ""), d.indexed(project.name, primary)))
}

func (t *transaction) Project(ctx context.Context) (record.Project, error) {
	if t.headerSpent {
		if err := t.readHeader(ctx); err != nil {
			return record.Project{}, err
		}
	}
	t.headerSpent = true
	return detached([]record.Project{t.project})[0], nil
}

func (t *transaction) Versions(ctx context.Context, keys []store.VersionKey) ([]record.Version, error) {
	return versions.readKeys(ctx, t, lo.Map(keys, func(k store.VersionKey, _ int) pair { return pair{k.DocumentID, int64(k.Number)} }))
}

func (t *transaction) Events(ctx context.Context, q store.EventQuery) ([]record.Event, error) {
	index, seq := primary, "seq"
	if q.SkipVersions && q.Seqs == nil {
		index, seq = "unversioned", "seq + 0"
	}
	query := func() *bun.SelectQuery {
		s := events.from(t, index).Where(seq+" > ?", t.number(q.After))
		if q.Before != 0 {
			s.Where(seq+" < ?", t.number(q.Before))
		}
		return limited(s.OrderExpr(seq+lo.Ternary(q.Newest, " DESC", "")), q.Limit)
	}
	if q.Seqs == nil {
		s := query()
		if q.SkipVersions {
			s.Where("new_version = 0")
		}
		return events.read(ctx, t, s)
	}

	seqs := slices.Sorted(slices.Values(q.Seqs))
	if q.Newest {
		slices.Reverse(seqs)
	}
	found, err := readEach(ctx, t, events, seqs, func(seqs []int64) *bun.SelectQuery {
		s := query().Where("seq IN (?)", bun.List(lo.Map(seqs, func(seq int64, _ int) bun.Safe { return t.number(seq) })))
		if q.SkipVersions {
			s.Where("new_version + 0 = 0") // not through the partial index
		}
		return s
	})
	return first(found, q.Limit), err
}

func (t *transaction) Consumers(ctx context.Context, ids []string) ([]record.Consumer, error) {
	return consumers.readCachedOrAll(ctx, t, &t.consumers, primary, "id", ids, consumerID)
}

func (t *transaction) Subscriptions(ctx context.Context, consumerIDs []string) ([]record.Subscription, error) {
	return subscriptions.readCachedOrAll(ctx, t, &t.subscriptions, "consumer_id", "consumer_id", consumerIDs, subscriberID)
}

func (t *transaction) Tokens(ctx context.Context, ids []string) ([]record.Token, error) {
	if len(ids) == 0 {
		return tokens.readAll(ctx, t)
	}
	return tokens.readBy(ctx, t, primary, "id", ids)
}

func (t *transaction) Knowledge(ctx context.Context, runID string) ([]record.Knowledge, error) {
	return knowledge.readCached(ctx, t, &t.knowledge, primary, "run_id", []string{runID}, knowerID)
}

func steps(keys []store.StepKey) []pair {
	return lo.Map(keys, func(k store.StepKey, _ int) pair { return pair{k.RunID, int64(k.Step)} })
}

func (t *transaction) Manifests(ctx context.Context, keys []store.StepKey) ([]record.Manifest, error) {
	return manifests.readKeys(ctx, t, steps(keys))
}

func (t *transaction) Packets(ctx context.Context, keys []store.StepKey) ([]record.PacketText, error) {
	return packets.readKeys(ctx, t, steps(keys))
}

func (t *transaction) Deliveries(ctx context.Context, keys []store.StepKey) ([]record.Delivery, error) {
	return cached(ctx, t, &t.deliveries, keys, deliveryKey, func(keys []store.StepKey) ([]record.Delivery, error) {
		return deliveries.readKeys(ctx, t, steps(keys))
	})
}

func (t *transaction) Verdicts(ctx context.Context, q store.VerdictQuery) ([]record.Verdict, error) {
	tb := verdicts
	if !q.WithProposal {
		tb = tb.without("proposal")
	}
	s := tb.from(t, primary).Where("run_id = ?", t.literal(q.RunID))
	if q.Key != "" {
		s = tb.among(t, t.rows(tb.name, "spent_key").
			Where("run_id || '' = ? AND spent_key <> '' AND ?", t.literal(q.RunID), t.inByStub("spent_key", []string{q.Key})))
	}
	return tb.read(ctx, t, limited(s.Where("number >= ?", t.number(int64(q.From))).OrderExpr("number"), q.Limit))
}

func (t *transaction) Runs(ctx context.Context, q store.RunQuery) ([]record.RunState, error) {
	if q.IDs == nil && q.IDPrefix == "" {
		return runs.read(ctx, t, t.newestRuns(q))
	}
	among := func(condition bun.Safe) *bun.SelectQuery {
		s := t.matchRuns(runs.among(t, t.rows(runs.name, primary).Where("?", condition)), q)
		if q.After != "" {
			s.Where("(created_at, id) < (?)", t.placeOf(q.After))
		}
		return limited(s.OrderExpr("created_at DESC, id DESC"), q.Limit)
	}
	if q.IDs == nil {
		return runs.read(ctx, t, among(t.hasPrefix("id", q.IDPrefix)))
	}
	var found []record.RunState
	var err error
	if reflect.DeepEqual(q, store.RunQuery{IDs: q.IDs}) {
		found, err = runs.readCached(ctx, t, &t.runs, primary, "id", q.IDs, runID)
	} else {
		found, err = readEach(ctx, t, runs, q.IDs, func(ids []string) *bun.SelectQuery { return among(t.in("id", ids)) })
	}
	slices.SortFunc(found, func(a, b record.RunState) int {
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID))
	})
	return first(found, q.Limit), err
}

// newestRuns walks an index backwards. Its first column is bounded by a range
// and kept in the order, which leaves a planner no other index to prefer.
func (t *transaction) newestRuns(q store.RunQuery) *bun.SelectQuery {
	column, value := "created_at", bun.Safe("")
	switch {
	case q.Key != "":
		column, value, q.Key = "start_key", t.literal(q.Key), ""
	case q.Session != "":
		column, value, q.Session = "session", t.literal(q.Session), ""
	case q.Phase != "":
		column, value, q.Phase = "phase", t.literal(string(q.Phase)), ""
	case q.ConsumerID != "":
		column, value, q.ConsumerID = "consumer_id", t.literal(q.ConsumerID), ""
	}
	s := t.matchRuns(runs.from(t, column), q)
	key, place := "created_at, id || ''", t.placeOf(q.After)
	if value != "" {
		s.Where(column+" BETWEEN ? AND ? AND "+column+" <> ''", value, value).OrderExpr(column + " DESC")
		key, place = column+", "+key, value+", "+place
	}
	if q.After != "" {
		s.Where("("+key+") < (?)", place)
	}
	return limited(s.OrderExpr("created_at DESC, id || '' DESC"), q.Limit)
}

// matchRuns adds conditions that no index is to be chosen for.
func (t *transaction) matchRuns(s *bun.SelectQuery, q store.RunQuery) *bun.SelectQuery {
	if q.IDPrefix != "" {
		s.Where("?", t.hasPrefix("id", q.IDPrefix))
	}
	if q.ConsumerID != "" {
		s.Where("consumer_id || '' = ?", t.literal(q.ConsumerID))
	}
	if q.Phase != "" {
		s.Where("phase || '' = ?", t.literal(string(q.Phase)))
	}
	if q.Session != "" {
		s.Where("session || '' = ?", t.literal(q.Session))
	}
	if q.NoSession {
		s.Where("session || '' = ''")
	}
	if q.Key != "" {
		s.Where("start_key || '' = ?", t.literal(q.Key))
	}
	if q.Worktree != "" {
		s.Where("worktree = ?", t.literal(q.Worktree))
	}
	if !q.IdleSince.IsZero() {
		s.Where("ends_when_idle AND (active_at IS NULL OR active_at <= ?)", t.moment(q.IdleSince))
	}
	return s
}

// placeOf is a run's creation time and id.
func (t *transaction) placeOf(runID string) bun.Safe {
	id := t.literal(runID)
	return bun.Safe(t.gen.FormatQuery("(SELECT created_at FROM ? WHERE id = ?), ?", t.indexed(runs.name, primary), id, id))
}
