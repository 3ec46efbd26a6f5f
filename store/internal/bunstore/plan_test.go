package bunstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
	"github.com/uptrace/bun/dialect/sqlitedialect"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/internal/bunstore"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/record"
	"github.com/charter/charter/store/sqlite"
)

const rows = 3000

var epoch = time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)

func id(i int) string { return fmt.Sprintf("d/%06d", i) }

// records makes rows of each large table. If alike, they all hold the values
// that the queries ask for, which makes statistics on them mislead.
func records(from, to int, alike bool) (b charter.Batch) {
	for i := from; i < to; i++ {
		isRare := alike || i%1000 == 0
		rare := lo.Ternary(isRare, "rare", id(i))
		seq, at := int64(i+1), epoch.Add(time.Duration(i)*time.Second)
		b.Documents = append(b.Documents, charter.Document{ID: id(i), Kind: lo.Ternary(isRare, rare, "common"), Name: rare, DependsOn: []string{rare, "hub"}, Supersedes: []string{rare}, Seq: seq})
		b.Versions = append(b.Versions, charter.Version{DocumentID: id(i % 2), Number: i, Seq: seq})
		b.Events = append(b.Events, charter.Event{Seq: seq, NewVersion: lo.Ternary(isRare, 0, 1)})
		b.Texts = append(b.Texts, record.Text{SHA256: id(i)})
		b.Subscriptions = append(b.Subscriptions, charter.Subscription{ID: id(i), ConsumerID: rare})
		b.Runs = append(b.Runs, charter.RunState{ID: id(i), Key: rare, ConsumerID: rare, Phase: charter.Phase(rare), CreatedAt: at})
		b.Knowledge = append(b.Knowledge, record.Knowledge{RunID: id(i)})
		b.Deliveries = append(b.Deliveries, record.Delivery{RunID: id(0), Step: i})
		b.Verdicts = append(b.Verdicts, charter.Verdict{RunID: id(0), Number: i, Key: rare})
		b.Claims = append(b.Claims, charter.Claim{RunID: id(i), Scope: rare, ExpiresAt: at})
	}
	return b
}

type query struct {
	index string // the one that it must use, less "charter_"
	run   func(context.Context, store.Reader) error
}

func ask[Q, R any](index string, method func(store.Reader, context.Context, Q) (R, error), q Q) query {
	return query{index, func(ctx context.Context, r store.Reader) error {
		_, err := method(r, ctx, q)
		return err
	}}
}

func keys(links ...string) []string { return charter.Document{DependsOn: links}.DependencyKeys() }

func queries() []query {
	type reader = store.Reader
	ids, rare := []string{id(1), id(7)}, []string{"rare", "absent"}
	return []query{
		ask("documents_pkey", reader.Documents, store.DocumentQuery{IDs: ids, Kind: "rare"}),
		ask("documents_pkey", reader.Documents, store.DocumentQuery{Prefix: "d/00150"}),
		ask("documents_pkey", reader.Documents, store.DocumentQuery{After: id(1500), Limit: 5}),
		ask("documents_pkey", reader.Documents, store.DocumentQuery{Prefixes: []string{"d/00150", id(7)}}),
		ask("documents_folded_id", reader.Documents, store.DocumentQuery{FoldedIDs: ids}),
		ask("documents_link_name_2", reader.Documents, store.DocumentQuery{Names: keys("rare", "absent")}),
		ask("documents_kind", reader.Documents, store.DocumentQuery{Kind: "rare", Limit: 20}),
		ask("documents_kind", reader.Documents, store.DocumentQuery{Kind: "common", After: id(1500), Limit: 20}),
		ask("documents_seq", reader.Documents, store.DocumentQuery{ChangedAfter: rows - 5}),
		ask("documents_seq", reader.Documents, store.DocumentQuery{ChangedAfter: rows - 5, Prefix: "d/", After: id(1), Limit: 1}),
		ask("documents_extension", reader.Documents, store.DocumentQuery{Prefix: "d/", Extension: ".go", Work: store.NoItems, Limit: 5}),
		ask("documents_extension", reader.Paths, store.PathQuery{Suffix: "_test.go"}),
		ask("documents_extension", reader.Paths, store.PathQuery{Prefix: "d/", Suffix: ".go", Limit: 5}),
		ask("documents_pkey", reader.Paths, store.PathQuery{Prefix: "d/00150", Limit: 5}),
		ask("links_target", reader.Documents, store.DocumentQuery{Superseding: keys("rare", "absent")}),
		ask("links_target", reader.Documents, store.DocumentQuery{DependingOn: keys("rare", "absent")}),
		ask("links_target", reader.Documents, store.DocumentQuery{DependingOn: keys("hub"), After: id(1500), Limit: 20}),
		ask("versions_pkey", reader.Versions, []store.VersionKey{{DocumentID: id(0), Number: 1500}, {DocumentID: id(1), Number: 1501}}),
		ask("texts_pkey", reader.Texts, ids),
		ask("events_pkey", reader.Events, store.EventQuery{Seqs: []int64{5, 2500}, SkipVersions: true}),
		ask("events_pkey", reader.Events, store.EventQuery{After: 9, Limit: 5}),
		ask("events_pkey", reader.Events, store.EventQuery{Before: 1500, Newest: true, Limit: 5}),
		ask("events_unversioned", reader.Events, store.EventQuery{After: 9, SkipVersions: true}),
		ask("subscriptions_consumer_id", reader.Subscriptions, rare),
		ask("runs_pkey", reader.Runs, charter.RunQuery{IDs: ids}),
		ask("runs_pkey", reader.Runs, charter.RunQuery{IDPrefix: "d/00150", Limit: 2}),
		ask("runs_created_at", reader.Runs, charter.RunQuery{After: id(1500), Limit: 5}),
		ask("runs_phase", reader.Runs, charter.RunQuery{Phase: "rare", ConsumerID: "rare", Limit: 20}),
		ask("runs_start_key", reader.Runs, charter.RunQuery{Key: "rare", ConsumerID: "rare"}),
		ask("runs_consumer_id", reader.Runs, charter.RunQuery{ConsumerID: "rare", After: id(2500), Limit: 20}),
		ask("knowledge_pkey", reader.Knowledge, id(7)),
		ask("deliveries_pkey", reader.Deliveries, []store.StepKey{{RunID: id(0), Step: 1500}, {RunID: id(0), Step: 7}}),
		ask("verdicts_pkey", reader.Verdicts, store.VerdictQuery{RunID: id(0), From: 1500, Limit: 1}),
		ask("verdicts_spent_key", reader.Verdicts, store.VerdictQuery{RunID: id(0), Key: id(1501)}),
		ask("claims_pkey", reader.Claims, store.ClaimQuery{RunIDs: ids}),
		ask("claims_live", reader.Claims, store.ClaimQuery{ExpiringAfter: epoch.Add((rows - 5) * time.Second)}),
		ask("claim_ends_head", reader.Claims, store.ClaimQuery{Near: []record.Ends{{Head: id(7) + "/a", Tail: ".go"}, {Head: "d/00150"}}}),
		{"events_pkey", func(ctx context.Context, r reader) error { return second(r.Project(ctx)) }},
	}
}

func second[R any](_ R, err error) error { return err }

// queryLog is a hook that remembers them.
type queryLog struct{ sql []string }

func (*queryLog) BeforeQuery(ctx context.Context, _ *bun.QueryEvent) context.Context { return ctx }
func (h *queryLog) AfterQuery(_ context.Context, e *bun.QueryEvent)                  { h.sql = append(h.sql, e.Query) }

// A planner shows how one database answers queries.
type planner struct {
	open             func(*testing.T, bun.QueryHook) charter.Store
	analyze, explain string
	check            func(t *testing.T, index, plan string)
}

var sqlitePlanner = planner{
	open: func(t *testing.T, hook bun.QueryHook) charter.Store {
		db := bun.NewDB(lo.Must(sql.Open("sqlite", filepath.Join(t.TempDir(), "charter.db"))), sqlitedialect.New())
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		return lo.Must(sqlite.Wrap(t.Context(), db.WithQueryHook(hook)))
	},
	analyze: "ANALYZE",
	explain: "EXPLAIN QUERY PLAN ",
	check: func(t *testing.T, index, plan string) {
		if index == "events_pkey" {
			assert.Regexp(t, `(?m)SEARCH charter_events( USING INTEGER PRIMARY KEY|$)`, plan)
		} else {
			assert.Regexp(t, `SEARCH .*INDEX \w*charter_`+strings.Replace(index, "_pkey", "_1", 1), plan)
		}
		assert.NotRegexp(t, `SCAN (charter_|[ce]\b)`, strings.NewReplacer("SCAN charter_claims USING COVERING", "", "SCAN charter_links USING COVERING", "").Replace(plan)) // The header stops at the first.
	},
}

var postgresPlanner = planner{
	open: func(t *testing.T, hook bun.QueryHook) charter.Store {
		url := pgtest.URL(t)
		_, schema, _ := strings.Cut(url, "search_path=")
		db := bun.NewDB(lo.Must(sql.Open("pgx", url)), pgdialect.New())
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		return lo.Must(postgres.Wrap(t.Context(), db.WithQueryHook(hook), postgres.WithSchema(schema)))
	},
	analyze: `ANALYZE charter_documents, charter_links, charter_versions, charter_events, charter_texts, charter_runs,
		charter_subscriptions, charter_knowledge, charter_deliveries, charter_verdicts, charter_claims, charter_claim_ends`,
	explain: "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) ",
	check: func(t *testing.T, index, plan string) {
		assert.Contains(t, plan, "using charter_"+index)
		assert.NotContains(t, plan, "Seq Scan")
		assert.NotRegexp(t, manyRows, plan)
	},
}

var manyRows = regexp.MustCompile(`(rows=|loops=|Filter: )\d{3}`)

func TestQueriesUseTheirIndexes(t *testing.T) {
	for name, p := range map[string]planner{"sqlite": sqlitePlanner, "postgres": postgresPlanner} {
		for statistics, analyzeAfter := range map[string]int{"no": -1, "empty": 0, "misleading": 1, "fresh": 2} {
			t.Run(name+"/"+statistics+" statistics", func(t *testing.T) {
				log := new(queryLog)
				require.NoError(t, p.open(t, log).Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
					raw, _ := bunstore.Tx(ctx)
					for step, b := range []charter.Batch{{}, records(0, 15, true), records(15, rows, false)} {
						require.NoError(t, tx.Write(ctx, b))
						if step == analyzeAfter {
							require.NoError(t, second(raw.ExecContext(ctx, p.analyze)))
						}
					}
					for _, q := range queries() {
						log.sql = nil
						require.NoError(t, q.run(ctx, tx))
						plans := lo.Map(log.sql, func(asked string, _ int) string { return plan(ctx, t, raw, p.explain+asked) + "\nof " + asked })
						p.check(t, q.index, strings.Join(plans, "\n"))
					}
					return nil
				}))
			})
		}
	}
}

// plan joins the last column of the statement's rows.
func plan(ctx context.Context, t *testing.T, tx bun.Tx, statement string) string {
	found, err := tx.Tx.QueryContext(ctx, statement, make([]any, strings.Count(statement, "?"))...)
	require.NoError(t, err)
	var lines []string
	for found.Next() {
		var line string
		require.NoError(t, found.Scan(lo.Map(lo.Must(found.Columns()), func(string, int) any { return &line })...))
		lines = append(lines, line)
	}
	require.NoError(t, found.Err())
	return strings.Join(lines, "\n")
}
