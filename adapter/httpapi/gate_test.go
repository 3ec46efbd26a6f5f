package httpapi_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

// An operation is a route, as the description gives it.
type operation struct {
	line        string
	OperationID string
	RequestBody json.RawMessage
}

func operations(c client) (all []operation) {
	c.t.Helper()
	description := ok[struct {
		Paths map[string]map[string]operation
	}](c.withSecret("").call("GET /openapi.json", ""))
	for path, methods := range description.Paths {
		for method, op := range methods {
			op.line = strings.ToUpper(method) + " " + path
			all = append(all, op)
		}
	}
	slices.SortFunc(all, func(a, b operation) int { return strings.Compare(a.line, b.line) })
	return all
}

// A scene gives every route something real to name: the planner has a run with
// a claim and a refused proposal.
type scene struct {
	*fixture
	planner client
	run     run
	// routes are those that need a token, with their paths filled in.
	routes []filledRoute
}

type filledRoute struct {
	operation
	call, body string
}

func newScene(t *testing.T) scene {
	t.Helper()
	s := scene{fixture: serve(t, chartertest.SQLite(t), nil)}
	s.planner = s.consumer("planner")
	s.put("specs/api.md", "one\n", 0)
	s.admin.call("POST /consumers/planner/subscriptions", `{"documentSelector": "specs"}`).expect(http.StatusOK)
	s.run = s.planner.begin(`{"claim": ["src"]}`)
	s.put("specs/api.md", "two\n", 1)
	s.run.write("plan.md", "plan\n").refusal()
	kept := s.admin.call("PUT /documents/specs/api.md", `{"text": "three\n"}`).refusal().KeptAs

	fill := strings.NewReplacer("{run}", s.run.first.RequestID, "{manifest}", s.run.first.Manifest.ID, "{consumer}", "planner",
		"{document}", "specs/api.md", "{subscription}", "specs", "{keptAs}", kept, "{scope}", "specs/")
	bodies := map[string]string{
		"start": `{"consumer": "planner"}`, "acknowledge": `{"packetId": "` + s.run.first.Manifest.PacketID + `"}`,
		"pull": `{"target": "specs/api.md"}`, "claim": `{"scope": "lib"}`, "release": `{"scope": "src"}`,
		"put-document": `{"text": "forced\n", "force": true}`, "publish": `{"type": "ci.failed"}`, "subscribe": `{"documentSelector": "notes"}`,
	}
	for _, op := range operations(s.admin) {
		if op.line != "GET /health" {
			s.routes = append(s.routes, filledRoute{op, fill.Replace(op.line), lo.ValueOr(bodies, op.OperationID, lo.Ternary(op.RequestBody != nil, "{}", ""))})
		}
	}
	require.Greater(t, len(s.routes), 40)
	return s
}

// records is all that the store holds.
func (f *fixture) records() (all []charter.Batch) {
	f.t.Helper()
	require.NoError(f.t, f.st.View(f.t.Context(), func(ctx context.Context, r store.Reader) error {
		return r.Scan(ctx, func(b charter.Batch) error {
			if b.Project != nil {
				b.Project.Now = time.Time{}
			}
			all = append(all, b)
			return nil
		})
	}))
	return all
}

func TestEveryRouteNeedsALiveToken(t *testing.T) {
	s := newScene(t)
	revoked := s.client(charter.Token{Role: charter.TokenAdmin})
	revoked.call("GET /project", "").expect(http.StatusOK)
	_, err := s.c.RevokeToken(t.Context(), revoked.tokenID)
	require.NoError(t, err)

	before := s.records()
	unknown := []filledRoute{{call: "GET /docs"}, {call: "PUT /documents"}, {call: "POST /health"}, {call: "GET /health/..%2Fproject"}}
	for _, rt := range slices.Concat(s.routes, unknown) {
		for _, stranger := range []client{s.admin.withSecret(""), revoked, s.admin.withSecret(s.admin.secret + "0")} {
			r := stranger.call(rt.call, rt.body)
			r.problem(http.StatusUnauthorized, "unauthenticated")
			assert.Contains(t, r.header.Get("WWW-Authenticate"), "Bearer")
			stranger.call(rt.call+"?limit=%zz", "{not JSON").problem(http.StatusUnauthorized, "unauthenticated")
		}
	}
	assert.Equal(t, before, s.records())
	s.admin.withSecret("").call("GET /health", "").expect(http.StatusOK)
}

func TestATokenSaysWhoseItIs(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	planner := f.consumer("planner")
	for c, want := range map[client]charter.Token{
		planner: {ID: planner.tokenID, Role: charter.TokenConsumer, ConsumerID: "planner"},
		f.admin: {ID: f.admin.tokenID, Role: charter.TokenAdmin, Name: "ops"},
	} {
		got := ok[charter.Token](c.call("GET /token", ""))
		want.CreatedAt = got.CreatedAt
		assert.Equal(t, want, got, "and no hash")
	}
}

func TestAReaderReadsEverythingAndChangesNothing(t *testing.T) {
	s := newScene(t)
	reader := s.client(charter.Token{Role: charter.TokenReader})
	before := s.records()
	for _, rt := range s.routes {
		reader.call(rt.call, rt.body).expect(lo.Ternary(strings.HasPrefix(rt.call, "GET "), http.StatusOK, http.StatusForbidden))
	}
	assert.Equal(t, before, s.records())
}

// projectWide is all that a consumer may do beyond its own runs and record.
var projectWide = []string{
	"GET /project", "GET /mandatory", "GET /documents", "GET /history/{document}", "GET /events", "GET /events/stream", "GET /claims", "GET /runs",
	"GET /token", "GET /work", "GET /board",
}

func TestAConsumerReachesNothingOfAnother(t *testing.T) {
	s := newScene(t)
	coder := s.consumer("coder")
	before := s.records()
	for _, rt := range s.routes {
		coder.call(rt.call, rt.body).expect(lo.Ternary(slices.Contains(projectWide, rt.line), http.StatusOK, http.StatusForbidden))
	}
	id := s.run.first.RequestID
	coder.call("GET /runs/"+id[:8], "").problem(http.StatusForbidden, "forbidden")
	coder.call("GET /runs?consumer=planner", "").problem(http.StatusForbidden, "forbidden")
	coder.call("POST /runs", `{"replaces": "`+id+`"}`).problem(http.StatusForbidden, "forbidden")
	coder.call("POST /runs", `{"parent": "`+id+`"}`).problem(http.StatusForbidden, "forbidden")
	assert.Empty(t, ok[page[charter.RunState]](coder.call("GET /runs", "")).Items)
	assert.Equal(t, before, s.records())

	coder.start("").call("GET /manifests/"+s.run.first.Manifest.ID+"/packet", "").problem(http.StatusNotFound, "not-found")
	assert.Contains(t, s.planner.start(`{"replaces": "`+id+`"}`).first.Packet, "refresh-required")
}

func TestAConsumerActsOnlyThroughItsRuns(t *testing.T) {
	s := newScene(t)
	for _, rt := range s.routes {
		own := strings.Contains(rt.line, " /runs") || strings.HasPrefix(rt.line, "GET /consumers/{consumer}") || slices.Contains(projectWide, rt.line)
		// The run is cancelled along the way, so some steps find it ended.
		allowed := []int{http.StatusOK, http.StatusCreated, http.StatusNoContent, http.StatusConflict, http.StatusNotFound}
		assert.Contains(t, lo.Ternary(own, allowed, []int{http.StatusForbidden}), s.planner.call(rt.call, rt.body).status, rt.line)
	}
	s.planner.begin("").call("POST /submit", `{"writes": [{"target": "specs/api.md", "text": "x", "force": true}]}`).problem(http.StatusUnprocessableEntity, "invalid")
}

// raw sends the head of a request and the start of its body, and returns the
// reply that comes while the rest is outstanding.
func (c client) raw(line, headers, start string, hangUp bool) reply {
	c.t.Helper()
	req := c.request(line, nil)
	conn, err := net.Dial("tcp", req.URL.Host)
	require.NoError(c.t, err)
	defer func() { _ = conn.Close() }()
	require.NoError(c.t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: charter\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s", req.Method, req.URL.Path, c.secret, headers, start)
	require.NoError(c.t, err)
	if hangUp {
		require.NoError(c.t, conn.(*net.TCPConn).CloseWrite())
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	require.NoError(c.t, err)
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	require.NoError(c.t, err)
	return reply{c.t, line, resp.StatusCode, resp.Header, body}
}

func TestTheTokenIsCheckedBeforeTheBodyArrives(t *testing.T) {
	s := newScene(t)
	submit := "POST /runs/" + s.run.first.RequestID + "/submit"
	s.admin.withSecret("").raw(submit, "Content-Length: 100", "{", false).problem(http.StatusUnauthorized, "unauthenticated")
	s.consumer("coder").raw(submit, "Content-Length: 100", "{", false).problem(http.StatusForbidden, "forbidden")
}

func TestWhatOneTokenWasGivenDoesNotCountForAnother(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.put("api.md", "Use tokens.\n", 0)
	worker := f.consumer("planner").begin(`{"read": ["api.md"]}`)
	f.put("api.md", "Use passkeys.\n", 1)
	other := worker
	other.secret = f.client(charter.Token{Role: charter.TokenAdmin}).secret
	other.acknowledge(ok[delivery](other.call("POST /refresh", "{}")))

	assert.Equal(t, charter.RefreshRequired, worker.write("plan.md", "Tokens.\n").refusal().Status)
	assert.Contains(t, ok[delivery](worker.call("POST /refresh", "{}")).Packet, "Use passkeys.")
}

func TestASessionBelongsToItsConsumer(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	planner, builder := f.consumer("planner"), f.consumer("builder")
	planner.call("POST /runs", `{"session": "s"}`).expect(http.StatusCreated)
	builder.call("POST /runs", `{"session": "s"}`).expect(http.StatusForbidden)
}
