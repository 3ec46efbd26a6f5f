package storetest

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// combinations returns a query for every subset of the fields that are set in full.
func combinations[Q any](full Q) []Q {
	fields := lo.Reject(lo.Range(reflect.TypeFor[Q]().NumField()), func(i, _ int) bool { return reflect.ValueOf(full).Field(i).IsZero() })
	return lo.Times(1<<len(fields), func(subset int) Q {
		q := full
		for i, field := range fields {
			if subset>>i&1 == 0 {
				reflect.ValueOf(&q).Elem().Field(field).SetZero()
			}
		}
		return q
	})
}

// agrees requires that a query's result is the first matches among all.
func agrees[R any](r reader, q any, got, all []R, limit int, matches func(R) bool) {
	r.t.Helper()
	var want []R
	for _, record := range all {
		if matches(record) && (limit == 0 || len(want) < limit) {
			want = append(want, record)
		}
	}
	require.Equal(r.t, want, append([]R(nil), got...), "%+v", q)
}

// in reports whether a list is unset or holds one of the values. A list that is
// empty but not nil is set.
func in[K comparable](list []K, values ...K) bool { return list == nil || lo.Some(list, values) }

// is reports whether a field is unset or equals the value.
func is[K comparable](field, value K) bool { return lo.IsEmpty(field) || field == value }

func reversed[R any](records []R) []R {
	records = slices.Clone(records)
	slices.Reverse(records)
	return records
}

func byID(a, b record.Document) int { return cmp.Compare(a.ID, b.ID) }

func (s suite) documents() {
	all := lo.Times(120, func(i int) record.Document {
		return record.Document{
			ID: fmt.Sprintf("%s/D%03d.md", []string{"a", "B", "a-b"}[i%3], i), Version: i % 4, Deleted: i%5 == 1,
			Kind: []string{"spec", "Spec"}[i/3%2], Name: fmt.Sprint("n", i%7),
			DependsOn: []string{fmt.Sprint("s", i%5)}, Supersedes: []string{fmt.Sprint("s", i%11), fmt.Sprint("s", i%4)}, Seq: int64(i*7%120 + 1),
			Basis: lo.Ternary(i%7 == 2, &record.Basis{RunID: "r"}, nil),
		}
	})
	s.write(store.Batch{Documents: all})
	ids := lo.Map(all, func(d record.Document, _ int) string { return d.ID })
	folded := lo.Map(all[10:], func(d record.Document, _ int) string { return d.FoldedID() })
	keys := func(links ...string) []string { return record.Document{DependsOn: links}.DependencyKeys() }
	// Each of a document's four names finds one more.
	names := append(keys("n1", "n2", "n3", "n5"), "N4", all[0].LinkNames()[0], all[4].LinkNames()[2], all[6].LinkNames()[3])
	slices.SortFunc(all, byID)

	queries := append(combinations(store.DocumentQuery{
		IDs: slices.Concat(ids[:100], []string{ids[0], "unknown"}), FoldedIDs: folded, Names: names,
		Superseding: keys("s0", "s1", "s2"), DependingOn: keys("s0", "s3", "s4"),
		Prefix: "a/", Prefixes: []string{"a/D01", "a/D0", "b"}, Kind: "spec", ChangedAfter: 8, After: "a/D018.md", Limit: 3,
	}), []store.DocumentQuery{{IDs: []string{}}, {FoldedIDs: []string{}}, {Names: []string{}}, {Superseding: []string{}}, {DependingOn: []string{}}, {Plans: true}, {Plans: true, Kind: "spec", Limit: 3}}...)
	s.view(func(r reader) {
		for _, q := range queries {
			agrees(r, q, get(r, r.Documents, q), all, q.Limit, func(d record.Document) bool {
				return (!q.Plans || d.Basis != nil) && in(q.IDs, d.ID) && in(q.FoldedIDs, d.FoldedID()) && in(q.Names, d.LinkNames()...) && in(q.Superseding, d.SupersessionKeys()...) &&
					in(q.DependingOn, d.DependencyKeys()...) && strings.HasPrefix(d.ID, q.Prefix) && hasAnyPrefix(d.ID, q.Prefixes) &&
					is(q.Kind, d.Kind) && d.Seq > q.ChangedAfter && d.ID > q.After
			})
		}
	})
}

func (s suite) workItems() {
	all := lo.Times(60, func(i int) record.Document {
		d := record.Document{ID: fmt.Sprintf("%s/%02d.md", []string{"a", "B", "a-b"}[i%3], i), Kind: []string{"work", ""}[i/4%2], Seq: int64(i + 1)}
		if state := []record.WorkState{"", record.WorkReady, record.WorkDone, record.WorkReady, record.WorkBlocked}[i%5]; state != "" {
			d.Work = record.Work{State: state, Priority: "high", Attempts: i, Rank: fmt.Sprint(i * 3 % 7)}
		}
		return d
	})
	s.write(store.Batch{Documents: all})
	slices.SortFunc(all, byID)
	ranked := slices.SortedStableFunc(slices.Values(all), func(a, b record.Document) int { return cmp.Compare(a.Work.Rank, b.Work.Rank) })
	s.view(func(r reader) {
		for _, q := range combinations(store.DocumentQuery{Prefix: "a/", Kind: "work", ChangedAfter: 8, Limit: 3}) {
			for _, q.Work = range []store.WorkFilter{store.Items, store.NoItems} {
				agrees(r, q, get(r, r.Documents, q), all, q.Limit, func(d record.Document) bool {
					return (d.Work.State != "") == (q.Work == store.Items) && strings.HasPrefix(d.ID, q.Prefix) && is(q.Kind, d.Kind) && d.Seq > q.ChangedAfter
				})
			}
			q = store.DocumentQuery{Work: store.ReadyItems, Prefix: q.Prefix, Limit: q.Limit}
			agrees(r, q, get(r, r.Documents, q), ranked, q.Limit, func(d record.Document) bool {
				return d.Work.State == record.WorkReady && strings.HasPrefix(d.ID, q.Prefix)
			})
		}
	})
}

func hasAnyPrefix(id string, prefixes []string) bool {
	return prefixes == nil || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
}

// Prefixes and order go by bytes: no locale, no case folding, no wildcards.
func (s suite) prefixes() {
	ids := []string{
		"A", "a", "a b", "a%", "a%b", "a-b", "a/b", "a0", `a\`, `a\b`, "a_", "a_b", "ab", "a\u007f", "b", "z", "é", "éa", "ê",
		"\ud7ff", "\ud7ffa", "\ue000", "\uffff", "😀", "a\U0010ffff", "a\U0010ffffz", "\U0010ffff", "\U0010ffffz",
	}
	all := lo.Map(ids, func(id string, _ int) record.Document { return record.Document{ID: id} })
	s.write(store.Batch{Documents: all})
	slices.SortFunc(all, byID)
	s.view(func(r reader) {
		for _, id := range ids {
			for _, q := range []store.DocumentQuery{{Prefix: id}, {Prefixes: []string{id}}, {After: id}} {
				agrees(r, q, get(r, r.Documents, q), all, 0, func(d record.Document) bool {
					return strings.HasPrefix(d.ID, q.Prefix) && hasAnyPrefix(d.ID, q.Prefixes) && d.ID > q.After
				})
			}
		}
	})
}

func (s suite) versions() {
	a1 := record.Version{DocumentID: "a", Number: 1, Seq: 2}
	b1 := record.Version{DocumentID: "b", Number: 1, Seq: 3}
	a2 := record.Version{DocumentID: "a", Number: 2, Seq: 9, Deleted: true}
	a3 := record.Version{DocumentID: "a", Number: 3, Seq: 10}
	s.write(store.Batch{Versions: []record.Version{a3, a1, b1, a2}})
	s.view(func(r reader) {
		assert.ElementsMatch(s.t, []record.Version{a2, b1}, get(r, r.Versions, []store.VersionKey{
			{DocumentID: "a", Number: 2}, {DocumentID: "a", Number: 2}, {DocumentID: "b", Number: 1}, {DocumentID: "b", Number: 2},
		}))
		assert.Empty(s.t, get(r, r.Versions, nil))
	})
}

func (s suite) events() {
	all := lo.Times(30, func(i int) record.Event { return record.Event{Seq: int64(i + 1), NewVersion: i % 2} })
	s.write(store.Batch{Events: reversed(all)})
	queries := append(combinations(store.EventQuery{
		Seqs: []int64{21, 3, 3, 5, 6, 9, 11, 12, 19, 25, 99}, After: 5, Before: 21, SkipVersions: true, Newest: true, Limit: 2,
	}), store.EventQuery{Seqs: []int64{}})
	s.view(func(r reader) {
		for _, q := range queries {
			agrees(r, q, get(r, r.Events, q), lo.Ternary(q.Newest, reversed(all), all), q.Limit, func(e record.Event) bool {
				return in(q.Seqs, e.Seq) && e.Seq > q.After && (q.Before == 0 || e.Seq < q.Before) && (!q.SkipVersions || e.NewVersion == 0)
			})
		}
	})
}

func (s suite) settings() {
	b := store.Batch{
		Consumers:     []record.Consumer{{ID: "a"}, {ID: "b"}},
		Subscriptions: []record.Subscription{{ID: "x", ConsumerID: "a"}, {ID: "y", ConsumerID: "a"}, {ID: "a", ConsumerID: "b"}},
		Tokens:        []record.Token{{ID: "a"}, {ID: "b"}},
		Texts:         []record.Text{{SHA256: "a"}},
	}
	s.write(b)
	s.view(func(r reader) {
		for _, none := range [][]string{nil, {}} {
			assert.ElementsMatch(s.t, b.Consumers, get(r, r.Consumers, none))
			assert.ElementsMatch(s.t, b.Subscriptions, get(r, r.Subscriptions, none))
			assert.ElementsMatch(s.t, b.Tokens, get(r, r.Tokens, none))
			assert.Empty(s.t, get(r, r.Texts, none))
		}
		ids := []string{"a", "a", "unknown"}
		assert.Equal(s.t, b.Consumers[:1], get(r, r.Consumers, ids))
		assert.ElementsMatch(s.t, b.Subscriptions[:2], get(r, r.Subscriptions, ids))
		assert.Equal(s.t, b.Tokens[:1], get(r, r.Tokens, ids))
	})
}

func (s suite) runs() {
	// Times tie, and have fractions of different lengths, which sort badly as text.
	offsets := []time.Duration{0, 500 * time.Millisecond, time.Microsecond, 510 * time.Millisecond, time.Second}
	all := lo.Times(60, func(i int) record.RunState {
		return record.RunState{
			ID: fmt.Sprintf("%c%02d", "aB_a"[i%4], i), ConsumerID: fmt.Sprint("c", i%3), Phase: lo.Ternary(i%7 < 5, record.Open, record.Failed),
			Session: []string{"s0", "s1", "s0", ""}[i%4], Worktree: fmt.Sprint("/w", i%9/6), CreatedAt: epoch.Truncate(time.Second).Add(offsets[i%5]),
			Key: fmt.Sprint("k", i%11), EndsWhenIdle: i%4 > 0, ActiveAt: epoch.Add(time.Duration(i%3-1) * time.Microsecond),
		}
	})
	s.write(store.Batch{Runs: all})
	ids := lo.Map(all[5:], func(r record.RunState, _ int) string { return r.ID })
	order := func(a, b record.RunState) int {
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID))
	}
	slices.SortFunc(all, order)
	after := all[17]

	queries := append(combinations(store.RunQuery{IDs: ids, IDPrefix: "a", ConsumerID: "c0", Phase: record.Open, Session: "s0", Worktree: "/w0", After: after.ID, Limit: 2}),
		store.RunQuery{IDs: []string{}}, store.RunQuery{IDPrefix: "_"}, store.RunQuery{Phase: record.Open, IdleSince: epoch},
		store.RunQuery{Key: "k1", ConsumerID: "c1"}, store.RunQuery{Key: "k2", IDs: ids}, store.RunQuery{NoSession: true, Worktree: "/w0"})
	s.view(func(r reader) {
		for _, q := range queries {
			agrees(r, q, get(r, r.Runs, q), all, q.Limit, func(run record.RunState) bool {
				return in(q.IDs, run.ID) && strings.HasPrefix(run.ID, q.IDPrefix) && is(q.ConsumerID, run.ConsumerID) &&
					is(q.Phase, run.Phase) && is(q.Session, run.Session) && (!q.NoSession || run.Session == "") && is(q.Key, run.Key) && is(q.Worktree, run.Worktree) &&
					(q.IdleSince.IsZero() || run.IsIdleSince(q.IdleSince)) && (q.After == "" || order(after, run) < 0)
			})
			q.After = "unknown"
			assert.Empty(s.t, get(r, r.Runs, q), "%+v", q)
		}
	})
}

func (s suite) verdicts() {
	all := lo.Times(24, func(i int) record.Verdict {
		return record.Verdict{
			RunID: []string{"a", "b"}[i%2], Number: i/2 + 1, Key: lo.Ternary(i/2%3 == 0, fmt.Sprint("k", i/2), ""),
			Proposal: record.Proposal{Summary: "kept", Key: "k9"},
		}
	})
	s.write(store.Batch{Verdicts: reversed(all)})
	bare := lo.Map(all, func(v record.Verdict, _ int) record.Verdict {
		v.Proposal = record.Proposal{}
		return v
	})
	queries := append(combinations(store.VerdictQuery{RunID: "a", From: 9, Key: "k9", WithProposal: true, Limit: 2}),
		store.VerdictQuery{RunID: "a", From: 9, Key: "k3"})
	s.view(func(r reader) {
		for _, q := range queries {
			agrees(r, q, get(r, r.Verdicts, q), lo.Ternary(q.WithProposal, all, bare), q.Limit, func(v record.Verdict) bool {
				return v.RunID == q.RunID && v.Number >= q.From && is(q.Key, v.Key)
			})
		}
	})
}

func (s suite) paths() {
	present := []string{".md", "a.go", "a.md", "a.md/b", "a/%.md", "a/b.go", "a/b_test.go", "a/c.", "a/é.md", "ab/Makefile", "ab/a.MD", "b.md"}
	docs := lo.Map(present, func(id string, _ int) record.Document { return record.Document{ID: id, Version: 1} })
	s.write(store.Batch{Documents: append(docs[1:], record.Document{ID: "a/gone.md", Version: 1})})
	s.write(store.Batch{Documents: []record.Document{{ID: present[0], Fault: "too large"}, {ID: "a/gone.md", Version: 2, Deleted: true}, {ID: "a/touched.go"}}})
	s.view(func(r reader) {
		for _, q := range combinations(store.DocumentQuery{IDs: append(present[3:], "a/gone.md"), Prefix: "a", After: "a.md", Work: store.NoItems, Limit: 2}) {
			q.Extension = ".md"
			ids := lo.Map(get(r, r.Documents, q), func(d record.Document, _ int) string { return d.ID })
			agrees(r, q, ids, present, q.Limit, func(id string) bool {
				return strings.HasSuffix(id, ".md") && in(q.IDs, id) && strings.HasPrefix(id, q.Prefix) && id > q.After
			})
		}
		for _, ends := range lo.CrossJoin2([]string{"", "a", "a/", "z"}, []string{"", ".", ".md", "é.md", "%.md", "_test.go", "file", ".md/b", "longer than any.md"}) {
			want := lo.Filter(present, func(id string, _ int) bool { return strings.HasPrefix(id, ends.A) && strings.HasSuffix(id, ends.B) })
			for _, limit := range []int{0, 2} {
				q := store.PathQuery{Prefix: ends.A, Suffix: ends.B, Limit: limit}
				found, err := r.Paths(r.ctx, q)
				require.NoError(s.t, err)
				assert.Equal(s.t, len(want), found.Count, "%+v", q)
				assert.Equal(s.t, lo.Slice(want, 0, cmp.Or(limit, len(want))), append([]string{}, found.IDs...), "%+v", q)
			}
		}
	})
}

func (s suite) claims() {
	now := epoch.Truncate(time.Second)
	of := func(run string) []record.Claim {
		return []record.Claim{
			{RunID: run, Scope: "live", ExpiresAt: now.Add(time.Microsecond)},
			{RunID: run, Scope: "just lapsed", ExpiresAt: now},
			{RunID: run, Scope: "lapsed", ExpiresAt: now.Add(-time.Microsecond)},
			{RunID: run, Scope: "taken", ExpiresAt: now.Add(time.Hour), TakenBy: "c"},
		}
	}
	a, b := of("a"), of("b")
	s.write(store.Batch{Claims: slices.Concat(a, b)})
	s.view(func(r reader) {
		after := func(t time.Time) []record.Claim { return get(r, r.Claims, store.ClaimQuery{ExpiringAfter: t}) }
		assert.ElementsMatch(s.t, slices.Concat(a[:1], b[:1]), after(now))
		assert.ElementsMatch(s.t, slices.Concat(a[:1], b[:1]), after(now.In(time.FixedZone("", 3600))))
		assert.ElementsMatch(s.t, slices.Concat(a[:3], b[:3]), after(time.Time{}))
		assert.ElementsMatch(s.t, a, get(r, r.Claims, store.ClaimQuery{RunIDs: []string{"a", "a", "unknown"}}))
		assert.Empty(s.t, get(r, r.Claims, store.ClaimQuery{RunIDs: []string{}}))
		assert.Empty(s.t, get(r, r.Claims, store.ClaimQuery{Near: []record.Ends{}}))
	})
}

func (s suite) claimsNear() {
	long := strings.Repeat("é", 300)
	all := lo.Map([]string{
		".", "src", "src/", "src/a.go", "src/a*", "src/ab/**/*.go", "**/*.go", "**/*_test.go", "{docs,src}/*.md", "docs/a.md#Auth", "it's?/%_.md",
		long + "/a.md", long + "/b*", "*" + long, "src/\U0010FFFF\U0010FFFFa",
	}, func(scope string, _ int) record.Claim {
		return record.Claim{RunID: "a", Scope: scope, ExpiresAt: epoch}
	})
	all = append(all,
		record.Claim{RunID: "b", Scope: "src/a.go", TakenBy: "a", ExpiresAt: epoch}, record.Claim{RunID: "b", Scope: "{item}.md", WorkItem: true, ExpiresAt: epoch},
		record.Claim{RunID: "b", Scope: "/reserved", Reservation: &record.Reservation{File: record.File{Path: "src/b.go"}}, ExpiresAt: epoch})
	check := func(r reader, stored []record.Claim) {
		for _, wanted := range all {
			found := get(r, r.Claims, store.ClaimQuery{Near: wanted.Ends()})
			assert.Empty(s.t, lo.FindDuplicatesBy(found, record.Claim.Key))
			assert.Subset(s.t, stored, found)
			assert.Subset(s.t, found, lo.Filter(stored, func(c record.Claim, _ int) bool {
				return lo.SomeBy(c.Ends(), func(e record.Ends) bool { return lo.SomeBy(wanted.Ends(), e.Meet) })
			}), "near %.40s", wanted.Scope)
		}
	}
	require.NoError(s.t, s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error {
		require.NoError(s.t, tx.Write(ctx, store.Batch{Claims: all}))
		check(reader{tx, s.t, ctx}, all)
		return nil
	}))
	s.write(store.Batch{Claims: all[1:3], Remove: store.Removal{Claims: []record.ClaimKey{all[0].Key(), all[1].Key()}, Runs: []string{"b"}}})
	s.view(func(r reader) { check(r, all[1:len(all)-3]) })
}
