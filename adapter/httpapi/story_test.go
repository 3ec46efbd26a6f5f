package httpapi_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
)

func TestStory(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		f := serve(t, st, nil)
		planner := f.consumer("planner")
		f.put("specs/api.md", "# API\n\n## Auth\n\nUse keys.\n", 0)
		f.admin.call("POST /consumers/planner/subscriptions", `{"documentSelector": "specs/"}`).expect(http.StatusOK)

		r := planner.begin(`{"write": ["plan.md"]}`)
		assert.Contains(t, r.first.Packet, "Use keys.")
		assert.Nil(t, ok[delivery](r.call("POST /refresh", "")).Manifest, "there is no news")
		f.put("specs/api.md", "# API\n\n## Auth\n\nUse tokens.\n", 1)

		refusal := r.write("plan.md", "Hand out keys.\n").refusal()
		assert.Equal(t, charter.RefreshRequired, refusal.Status)
		require.Len(t, refusal.ChangedRelevantDocuments, 1)
		assert.Contains(t, refusal.ChangedRelevantDocuments[0].Diff, "+Use tokens.")
		assert.Equal(t, "ops", refusal.ChangedRelevantDocuments[0].Events[0].Actor)
		assert.Equal(t, refusal, ok[page[charter.Verdict]](r.call("GET /verdicts", "")).Items[0].Freshness, "the whole verdict")

		news := ok[delivery](r.call("POST /refresh", ""))
		assert.Contains(t, news.Packet, "Use tokens.")
		assert.Equal(t, charter.RefreshRequired, r.call("POST /check", "").refusal().Status, "it is not yet acknowledged")
		assert.Equal(t, charter.RefreshRequired, ok[charter.RunFreshness](r.call("GET /freshness", "")).Status)
		r.acknowledge(news)

		const proposal = `{"writes": [{"target": "plan.md", "text": "Hand out tokens.\n"}], "done": true, "key": "k"}`
		for range 2 {
			accepted := ok[charter.RunFreshness](r.call("POST /submit", proposal))
			assert.Equal(t, charter.Fresh, accepted.Status)
			assert.Equal(t, map[string]int{"plan.md": 1}, accepted.Written)
		}
		assert.Equal(t, "Hand out tokens.\n", ok[charter.Excerpt](f.admin.call("GET /documents/plan.md", "")).Text)
		assert.Equal(t, charter.Completed, ok[charter.RunState](r.call("GET ", "")).Phase)
		assert.Equal(t, *news.Manifest, ok[charter.Manifest](r.call("GET /manifests/"+news.Manifest.ID, "")))
		assert.Equal(t, news, ok[delivery](r.call("GET /manifests/"+news.Manifest.ID+"/packet", "")))
		r.call("POST /refresh", "").problem(http.StatusConflict, "ended")
		_, err := f.c.Verify(t.Context())
		assert.NoError(t, err)
	})
}

func TestNoPacketIsSeenUntilItIsAcknowledged(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.put("a.md", "one\n\ntwo\n\nthree\n", 0)
	f.put("b.md", "# B\n", 0)
	r := f.consumer("planner").start(`{"attach": ["a.md"], "read": ["b.md"], "mode": "between-step"}`)
	seen := func(d delivery, id string, before, after int) {
		t.Helper()
		knows := func() int { return ok[charter.Explanation](r.call("GET /explain", "")).Knows[id] }
		assert.Equal(t, charter.BetweenStep, d.Manifest.Mode)
		assert.Equal(t, before, knows())
		r.acknowledge(d)
		assert.Equal(t, after, knows())
	}
	seen(r.first, "a.md", 0, 1)

	f.put("c.md", "# C\n", 0)
	pulled := ok[delivery](r.call("POST /pull", `{"target": "c.md"}`))
	assert.Equal(t, "# C\n", pulled.Text)
	seen(pulled, "c.md", 0, 1)

	f.put("a.md", "ONE\n\ntwo\n\nthree\n", 1)
	assert.Equal(t, charter.RebaseRequired, r.write("a.md", "one\n\ntwo\n\nTHREE\n").refusal().Status)
	rebased := ok[delivery](r.call("POST /rebase", ""))
	assert.Equal(t, []charter.Merged{{DocumentID: "a.md", Base: 2, Text: "ONE\n\ntwo\n\nTHREE\n", Clean: true}}, rebased.Documents)
	seen(rebased, "a.md", 1, 2)

	assert.Equal(t, 3, ok[charter.RunFreshness](r.call("POST /apply-rebase", "")).Written["a.md"])
}

func TestARebaseMayNameALaterManifest(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.put("a.md", "one\n", 0)
	r := f.consumer("coder").start(`{"read": ["a.md"]}`)
	r.acknowledge(r.first)
	f.put("a.md", "two\n", 1)
	r.call("POST /submit", `{"manifestId": "`+r.first.Manifest.ID+`", "writes": [{"target": "b.md", "text": "B\n"}]}`).refusal()
	news := ok[delivery](r.call("POST /refresh", ""))
	r.acknowledge(news)

	assert.Equal(t, charter.RefreshRequired, r.call("POST /apply-rebase", "").refusal().Status)
	assert.Equal(t, 1, ok[charter.RunFreshness](r.call("POST /apply-rebase", `{"manifestId": "`+news.Manifest.ID+`"}`)).Written["b.md"])
}

func TestClaims(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	coder := f.consumer("coder")
	first, second := coder.begin(`{"claim": ["src/**"], "lease": "1h"}`), coder.begin("")
	const auth = `{"scope": "src/auth/**"}`
	assert.Equal(t, first.first.RequestID, second.call("POST /claim", auth).refusal().Findings[0].HeldBy)
	assert.Equal(t, charter.Rejected, coder.call("POST /runs", `{"claim": ["src/a.go"]}`).refusal().Status)

	first.call("POST /renew", "{}").expect(http.StatusNoContent)
	first.call("POST /release", `{"scope": "src/**"}`).expect(http.StatusNoContent)
	granted := ok[charter.Grant](second.call("POST /claim", auth))
	assert.Equal(t, []charter.Claim{granted.Claim}, ok[page[charter.Claim]](coder.call("GET /claims", "")).Items)

	second.call("POST /cancel", "").expect(http.StatusNoContent)
	assert.JSONEq(t, `{"items": []}`, string(coder.call("GET /claims", "").body))
}

func TestDocumentsUnderAwkwardIDs(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	for _, id := range []string{"a/b/c.md", "notes/c#/intro.md", "100% sure.md", "a%2Fb.md", "c++ & more;=.md", "größe/日本.md", "history/[x].md"} {
		escaped := url.PathEscape(id)
		withSlashes := strings.ReplaceAll(escaped, "%2F", "/")
		f.put(escaped, "# T\n\n## A/B\n\nold\n", 0)
		f.put(withSlashes, "# T\n\n## Auth\n\nnew 😀 \uFFFD\n", 1)

		span := ok[charter.Excerpt](f.admin.call("GET /documents/"+withSlashes+"%23Auth", ""))
		assert.Equal(t, id, span.DocumentID)
		assert.Equal(t, "## Auth\n\nnew 😀 \uFFFD\n", span.Text)
		assert.Contains(t, ok[charter.Excerpt](f.admin.call("GET /documents/"+escaped+"?version=1", "")).Text, "old")
		assert.Contains(t, ok[charter.Change](f.admin.call("GET /diff/"+escaped, "")).Diff, "-old")

		f.admin.call("PUT /mandatory/"+escaped, "").expect(http.StatusNoContent)
		assert.Equal(t, []string{id}, ok[page[string]](f.admin.call("GET /mandatory", "")).Items)
		f.admin.call("DELETE /mandatory/"+escaped, "").expect(http.StatusNoContent)

		assert.Equal(t, charter.Conflict, f.admin.call("DELETE /documents/"+escaped, "").refusal().Status)
		assert.True(t, ok[charter.Version](f.admin.call("DELETE /documents/"+escaped+"?base=2", "")).Deleted)
		assert.Len(t, ok[page[charter.Version]](f.admin.call("GET /history/"+escaped, "")).Items, 3)
		f.admin.call("GET /documents/"+escaped, "").problem(http.StatusNotFound, "not-found")
	}
}

func TestRefusedPutIsKeptAndCanBeForced(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.put("a.md", "theirs\n", 0)
	refusal := f.admin.call("PUT /documents/a.md", `{"text": "mine\n"}`).refusal()
	assert.Equal(t, "mine\n", ok[charter.Excerpt](f.admin.call("GET /kept/"+refusal.KeptAs, "")).Text)

	forced := ok[charter.Version](f.admin.call("PUT /documents/a.md", `{"text": "mine\n", "force": true, "actor": "bo", "summary": "why"}`))
	assert.Equal(t, charter.Provenance{Actor: "bo", Authority: charter.ByForce, Summary: "why"}, forced.Provenance)
}

func TestPatchesChangeOnlyWhatTheyName(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.put("prompt.md", "Plan.\n", 0)
	patch := func(body string) charter.Consumer {
		return ok[charter.Consumer](f.admin.call("PATCH /consumers/planner", body))
	}
	patch(`{"mayWrite": ["plan.md"], "policy": {"refuseStale": true}}`)
	patched := patch(`{"prompts": ["prompt.md"], "policy": {"requireScopes": true}}`)
	assert.Equal(t, []string{"plan.md"}, patched.MayWrite)
	assert.Equal(t, charter.Policy{RefuseStale: true, RequireScopes: true}, patched.Policy)
	assert.Empty(t, patch(`{"mayWrite": []}`).MayWrite)
	assert.Equal(t, []string{"prompt.md"}, ok[charter.Consumer](f.admin.call("GET /consumers/planner", "")).Prompts)

	f.admin.call("PATCH /policy", `{"refuseStale": true, "requireScopes": true}`).expect(http.StatusOK)
	f.admin.call("PATCH /policy", `{"requireScopes": false}`).expect(http.StatusOK)
	assert.Equal(t, charter.Policy{RefuseStale: true}, ok[charter.Project](f.admin.call("GET /project", "")).Policy)

	subscribed := ok[charter.Subscription](f.admin.call("POST /consumers/planner/subscriptions", `{"documentSelector": "specs/*.md", "include": "none"}`))
	assert.Equal(t, charter.IncludeNone, subscribed.Include)
	assert.Equal(t, subscribed, ok[charter.Subscription](f.admin.call("DELETE /consumers/planner/subscriptions/specs%2F*.md", "")))
}

func TestEveryListIsPaged(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	for i := range 5 {
		n := strconv.Itoa(i)
		f.consumer("c" + n)
		f.put("big/"+n+".md", strings.Repeat("text\n", 2000), 0)
		f.put("rule "+n+".md", "rule\n", 0)
		f.put("log.md", n, i)
		f.put("item"+n+".md", "---\nkind: work\n---\n", 0)
		f.admin.call("PUT /mandatory/rule%20"+n+".md", "").expect(http.StatusNoContent)
		f.admin.call("POST /consumers/c0/subscriptions", `{"documentSelector": "big/`+n+`.md"}`).expect(http.StatusOK)
		f.admin.start(`{"consumer": "c0", "claim": ["src/` + n + `"]}`)
	}
	r := f.admin.begin(`{"consumer": "c0", "budget": 6000}`)
	for i := range 5 {
		r.call("POST /pull", `{"target": "log.md", "outline": true}`).expect(http.StatusOK)
		r.write("out.md", strconv.Itoa(i)).expect(http.StatusOK)
	}

	fill := strings.NewReplacer("{run}", r.first.RequestID, "{manifest}", r.first.Manifest.ID, "{consumer}", "c0", "{document}", "log.md")
	lists := lo.Filter(operations(f.admin), func(op operation, _ int) bool { return strings.HasPrefix(op.OperationID, "list-") })
	require.NotEmpty(t, lists)
	for _, op := range lists {
		line := fill.Replace(op.line)
		whole := ok[page[json.RawMessage]](f.admin.call(line, ""))
		require.GreaterOrEqual(t, len(whole.Items), 5, line)

		var gathered []json.RawMessage
		for p := (page[json.RawMessage]{}); gathered == nil || p.Next != ""; gathered = append(gathered, p.Items...) {
			p = ok[page[json.RawMessage]](f.admin.call(line+"?limit=2&after="+url.QueryEscape(p.Next), ""))
			require.Contains(t, []int{1, 2}, len(p.Items), line)
			require.Less(t, len(gathered), len(whole.Items), line)
		}
		assert.Equal(t, whole.Items, gathered, line)
	}
}
